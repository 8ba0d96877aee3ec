"""Searches a grid of settings, and remembers which settings were picked from one."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, HoldOut, NewBags
from engine.evaluation.tuning.grid import Grid, default_axes
from engine.runtime.monitor import Monitor
from milgui.gui.state.scheduler import Policy, TaskQueue
from .controller import Context, Controller
from .preflight import LongJob, Preflight, ask_to_go_on


def _search(job: Job, monitor: Monitor) -> Grid:
    from engine.evaluation.search import search

    return search(job, monitor=monitor)


def _as_costly_as_a_search(job: Job) -> Job:
    """Tuning for one held-out bag is one search, on all the others."""
    counts = job.data.class_counts()
    commonest = job.data.labels == max(counts, key=counts.__getitem__)
    return replace(job, tune=True, protocol=HoldOut(int(np.argmax(commonest))))


class Tuning(Controller):
    failed = Signal(object)  # the error

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._adopted: list[Job] = []
        self.tasks = TaskQueue(self, Policy.TIMED)

    def search(self, job: Job) -> None:
        job = replace(job, tune=False)
        work = partial(Preflight([job], _as_costly_as_a_search).then, _search, job)

        def start() -> None:
            self.tasks.start("Searching the settings", work, self._session.add_grid, failed)

        def failed(error: BaseException) -> None:
            if isinstance(error, LongJob):
                ask_to_go_on(self._window, error, start)
            else:
                self.failed.emit(error)

        start()

    def note_adopted(self, job: Job) -> None:
        self._adopted.append(job)

    def is_optimistic(self, job: Job) -> bool:
        """Whether the job's settings were picked from a grid, on the bags that will score it.

        A best cell counts even if it was typed in. Other folds of the same bags do not cure it.
        """
        if job.tune or isinstance(job.protocol, NewBags):
            return False
        picked = self._picked()
        if isinstance(job.protocol, GivenSplits) and job.protocol.keeps_tests_apart:
            picked = [each for each in picked if each.protocol is not job.protocol]
        return any(_same_model(job, each) for each in picked)

    def nested(self, job: Job) -> Job:
        """Nested tuning leaves some of a grid's settings alone, so picked ones must not stay."""
        picked = [e for e in self._picked() if e.data is job.data and e.method == job.method]
        leaked = {
            name
            for name in default_axes(job)
            if any(each.settings[name] == job.settings[name] for each in picked)
        }
        settings = {name: value for name, value in job.settings.items() if name not in leaked}
        return replace(job, settings=settings, tune=True)

    def _picked(self) -> list[Job]:
        return [
            *self._adopted,
            *(grid.job_at(grid.best) for grid in self._session.grids),
            *(run.result.job for run in self._session.history if run.from_grid),
        ]


def _same_model(job: Job, other: Job) -> bool:
    method = job.declaration
    if job.data is not other.data or not method.answers_like(other.declaration):
        return False
    deciding = {each.name for each in method.parameters if each.changes_answers}
    return all(job.settings[n] == other.settings[n] for n in deciding & other.settings.keys())
