"""Compiles the first run's kernels while the user is still choosing."""

import gc
from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from engine.data.absent import is_absent
from engine.data.bags import BagSet
from engine.data.splits import places_by_number
from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags, Protocol
from engine.methods.registry import FIRST_METHOD, METHODS
from engine.runtime.arrays import offsets_of
from engine.runtime.errors import MilError
from engine.runtime.monitor import ChildMonitor, Monitor
from milgui.gui.forms.job_form import JobForm
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import SCHEDULER, TaskQueue
from milgui.gui.state.session import Session
from milgui.samples import load_sample

# The compiler cannot be stopped, so wait until the user has stayed on a method for this long.
SETTLING_MS = 700
_MOST_BAGS, _INSTANCES_PER_BAG, _MOST_VALUES = 40, 12, 4_000_000


def warm_up(monitor: Monitor) -> None:
    # A full garbage collection would otherwise walk the libraries, and stall the window each time.
    gc.freeze()
    from engine.evaluation.running import run

    # Only the first run's method: a run that wants another would have to wait for the compiler.
    monitor.report("Warming up in the background")
    run(Job(load_sample("musk1"), FIRST_METHOD, protocol=HoldOut()), ChildMonitor(monitor))


class Precompiler(QObject):
    """Runs what the form has chosen on a few of the bags, which compiles what it will need."""

    settled = Signal(object)  # the Method that the user has stayed on

    def __init__(self, parent: QObject, session: Session, form: JobForm, tasks: TaskQueue) -> None:
        super().__init__(parent)
        self._session, self._form, self._tasks = session, form, tasks
        self._compiled: set[object] = set()
        self._timer = QTimer(self, singleShot=True, interval=SETTLING_MS)
        self._timer.timeout.connect(self._start)
        session.source_changed.connect(self._compiled.clear)
        for signal in (
            session.source_changed,
            form.method.currentIndexChanged,
            form.parameters.changed,
            form.protocol.changed,
        ):
            signal.connect(self._wait)

    @property
    def waiting(self) -> bool:
        return self._timer.isActive()

    def _wait(self) -> None:
        if self._session.source is not None:
            self._timer.start()

    def _start(self) -> None:
        if not self._form.window().isVisible():
            return
        self.settled.emit(METHODS[self._form.method.currentData()])
        if SCHEDULER.busy:
            self._timer.start()
            return
        try:
            job = self._form.job()
        except MilError:
            return
        # Numbers change the amount of work, but not the code that does it.
        choices = {name: value for name, value in job.settings.items() if isinstance(value, str)}
        kind = (job.method, job.prediction_task.name, type(job.protocol), *choices.values())
        if kind not in self._compiled:
            title = f"Preparing {job.declaration.title} in the background"
            work = partial(_precompile, job, choices)
            self._tasks.start(title, work, lambda _: self._compiled.add(kind), explain)


def _precompile(job: Job, choices: dict[str, str], monitor: Monitor) -> None:
    from engine.evaluation.running import run

    with suppress(MilError):  # what is wrong with a few bags need not be wrong with them all
        if (few := _small_subset(job)) is not None:
            protocols: list[Protocol] = [HoldOut(), LeaveOneOut(), KFold(2)]
            alike = (each for each in protocols if type(each) is type(job.protocol))
            protocol = next(alike, NewBags(few))
            task = job.prediction_task.name
            run(Job(few, job.method, choices, protocol, task=task), ChildMonitor(monitor))


def _small_subset(job: Job) -> BagSet | None:
    """A few short bags, dense or sparse like the data, since each kind compiles apart."""
    if (data := job.data).labels is None or is_absent(data.store):
        return None
    labelled = np.flatnonzero(data.labelled)
    strata = places_by_number(job.prediction_task.target(data, labelled).codes)[:2]
    bags = labelled[np.sort(np.concatenate([at[: _MOST_BAGS // len(strata)] for at in strata]))]
    sizes = np.minimum(data.sizes[bags], _INSTANCES_PER_BAG)
    if not data.is_sparse and sizes.sum() * data.n_features > _MOST_VALUES:
        return None
    offsets = offsets_of(sizes)
    rows = np.repeat(data.offsets[bags] - offsets[:-1], sizes) + np.arange(offsets[-1])
    return BagSet.from_arrays(data.rows(rows), offsets, data.labels[bags], allow_missing=True)
