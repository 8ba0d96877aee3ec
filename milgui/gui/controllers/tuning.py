"""Edits and searches grids of settings, and remembers which settings were picked from one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, HoldOut, NewBags
from engine.evaluation.tuning.grid import GRID_SO_FAR, Grid, default_axes
from engine.methods.contract.method import Axes
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from milgui.gui.forms.grid_dialog import GridDialog
from milgui.gui.state.scheduler import Policy, TaskQueue
from .controller import Context, Controller, Then
from .preflight import Objection, Preflight, ask_to_go_on

_REDRAW_SECONDS = 0.25  # more often, drawing would slow the search that is being timed


def _search(axes: Axes, job: Job, monitor: Monitor) -> Grid:
    from engine.evaluation.search import search

    return search(job, axes, monitor)


def _as_costly_as_a_search(axes: Axes | None, job: Job) -> Job:
    """Tuning for one held-out bag is one search, on all the others."""
    counts = job.data.class_counts()
    commonest = job.data.labels == max(counts, key=counts.__getitem__)
    return replace(job, tune=axes or True, protocol=HoldOut(int(np.argmax(commonest))))


def _usual_axes(job: Job) -> Axes:
    """The method's own grid. Empty if it has none, as with a user's own estimator."""
    with suppress(SettingsError):
        return default_axes(replace(job, tune=False))
    return {}


class Tuning(Controller):
    failed = Signal(object)  # the error
    advanced = Signal(object)  # the Grid of the running search so far, or None once it is over

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._adopted: list[Job] = []
        self._so_far: Grid | None = None
        self._stopped: list[Grid] = []  # unfinished, but the user has seen some of their scores
        self._drawn_at = 0.0
        self.tasks = TaskQueue(self, Policy.TIMED)
        self.tasks.polled.connect(self._show_progress)
        self.tasks.changed.connect(self._end_progress)
        self._session.work_replaced.connect(self._stopped.clear)

    def axes_for(self, job: Job) -> Axes:
        """The grid as the user edited it, or else the method's own."""
        return self._form.edited_grids.get(job.method) or _usual_axes(job)

    def edit_grid(self, job: Job, then: Then | None = None) -> None:
        """`then` is called unless the user cancels."""
        usual = _usual_axes(job)

        def keep(axes: Axes) -> None:
            self._form.set_grid(job.method, None if axes == usual else axes)
            self._say("Search the settings and nested cross-validation will use this grid.")
            if then:
                then()

        dialog = GridDialog(self._window, job.declaration, self.axes_for(job), usual)
        dialog.edited.connect(keep)
        dialog.open()

    def search(self, job: Job) -> None:
        job = replace(job, tune=False)
        stand_in = partial(_as_costly_as_a_search, self._form.edited_grids.get(job.method))
        work = partial(Preflight([job], stand_in).then, partial(_search, self.axes_for(job)), job)

        def start() -> None:
            self.tasks.start("Searching the settings", work, finished, failed)

        def finished(grid: Grid) -> None:
            self._so_far = None
            self._session.add_grid(grid)

        def failed(error: BaseException) -> None:
            if isinstance(error, Objection):
                ask_to_go_on(self._window, error, start)
            else:
                self.failed.emit(error)

        start()

    def note_adopted(self, job: Job) -> None:
        self._adopted.append(job)

    def is_optimistic(self, job: Job) -> bool:
        """Whether the job's settings or its grid were picked on the bags that will score it.

        A best cell counts even if it was typed in. Other folds of the same bags do not cure it.
        """
        if isinstance(job.protocol, NewBags):
            return False
        if job.tune:
            searches = [grid for grid in self._searches() if _saw_test_bags(grid.job, job)]
            return any(_narrows(job, grid) for grid in searches)
        return any(_same_model(job, each) and _saw_test_bags(each, job) for each in self._picked())

    def nested(self, job: Job) -> Job:
        """The job with nested tuning. Settings that were picked from a grid return to defaults.

        Nested tuning may not vary them all, and any that stayed would have seen the test bags.
        """
        picked = [e for e in self._picked() if e.data is job.data and e.method == job.method]
        searched = set(_usual_axes(job))
        for grid in self._searches():
            if grid.job.data is job.data and grid.job.method == job.method:
                searched.update(grid.axes)
        leaked = {
            name
            for name in searched
            if any(each.settings[name] == job.settings[name] for each in picked)
        }
        settings = {name: value for name, value in job.settings.items() if name not in leaked}
        return replace(job, settings=settings, tune=self._form.edited_grids.get(job.method, True))

    def _searches(self) -> list[Grid]:
        return [*self._session.grids, *self._stopped]

    def _picked(self) -> list[Job]:
        earlier = (run.result.job for run in self._session.history if run.from_grid)
        return [
            *self._adopted,
            *(grid.job_at(grid.best) for grid in self._searches()),
            *(job for job in earlier if not job.tune),
        ]

    def _show_progress(self) -> None:
        monitor, seconds = self.tasks.monitor, self.tasks.seconds
        grid: Grid | None = monitor.posted.get(GRID_SO_FAR) if monitor else None
        is_due = self._so_far is None or seconds - self._drawn_at >= _REDRAW_SECONDS
        if grid is not None and grid is not self._so_far and is_due:
            self._so_far, self._drawn_at = grid, seconds
            self.advanced.emit(grid)

    def _end_progress(self) -> None:
        if self._so_far is not None and self._so_far.n_scored:
            self._stopped.append(self._so_far)
        self._so_far = None
        self.advanced.emit(None)


def _saw_test_bags(searched: Job, job: Job) -> bool:
    """A search on given splits scores only their training and validation bags."""
    protocol = job.protocol
    keeps_tests_apart = isinstance(protocol, GivenSplits) and protocol.keeps_tests_apart
    return searched.data is job.data and not (keeps_tests_apart and searched.protocol is protocol)


def _narrows(job: Job, grid: Grid) -> bool:
    """Whether the job's edited grid leaves out values whose scores the search has shown."""
    if not (isinstance(job.tune, Mapping) and job.declaration.answers_like(grid.job.declaration)):
        return False
    return any(not set(values) <= set(job.tune.get(name, ())) for name, values in grid.axes.items())


def _same_model(job: Job, other: Job) -> bool:
    method = job.declaration
    if not method.answers_like(other.declaration):
        return False
    deciding = {each.name for each in method.parameters if each.changes_answers}
    return all(job.settings[n] == other.settings[n] for n in deciding & other.settings.keys())
