"""Runs the cells that a study lacks, one after another, so that their times compare."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from time import monotonic
from typing import Protocol

from engine.data.absent import require_values
from engine.evaluation.forecast.estimate import forecast
from engine.evaluation.job import Job
from engine.evaluation.result import Result
from engine.evaluation.running import run
from engine.runtime.cluster.address import ClusterError, JobFailed
from engine.runtime.errors import Cancelled, MilError
from engine.runtime.limits import MayNotFit
from engine.runtime.monitor import ChildMonitor, Monitor
from .design import PROGRESS, Cell, Progress, Study

_LOOK_EVERY = 0.02  # seconds


class CellStore(Protocol):
    def find(self, job: Job, time_limit: float | None, monitor: Monitor) -> Result | float | None:
        """The job's result, or a limit at least as long that it ran out of, or neither."""

    def keep(self, job: Job, outcome: Result | float, monitor: Monitor) -> None:
        """A number is the limit that it ran out of."""


def plain_cause(error: Exception) -> str:
    return str(error) if isinstance(error, MilError) else f"{type(error).__name__}: {error}"


def filled(
    study: Study,
    store: CellStore,
    monitor: Monitor,
    explain: Callable[[Exception], str] = plain_cause,
    *,
    memory_check: bool = True,
) -> Study:
    """It posts its `Progress`. Only Stop, or a cluster that cannot be used, ends it early."""
    places = list(product(study.data, study.entries))
    for number, (data, entry) in enumerate(places):
        if study.result(data, entry):
            continue
        place, stage = (data.name, entry.name), f"{entry.title} on {data.name}"
        monitor.post(PROGRESS, Progress(study, place))
        monitor.report(f"Cell {number + 1} of {len(places)}: {stage}", number / len(places))
        try:
            job = study.job(data, entry)
            job = job if memory_check else job._without_memory_check()
            outcome = store.find(job, study.time_limit, monitor)
            if outcome is None:
                outcome = _outcome(job, study.time_limit, monitor, 1 / len(places))
                store.keep(job, outcome, monitor)
            cell = _cell(outcome)
        except Exception as error:
            if isinstance(error, ClusterError) and not isinstance(error, JobFailed):
                raise
            cell = Cell(error=explain(error), may_not_fit=isinstance(error, MayNotFit))
        study = replace(study, cells={**study.cells, place: cell})
    monitor.post(PROGRESS, Progress(study, None))
    monitor.fraction = 1.0
    return study


def _cell(outcome: Result | float) -> Cell:
    if isinstance(outcome, Result):
        return Cell(outcome.with_scores())
    return Cell(error=f"It ran out of time, at the limit of {outcome:g} s.", out_of_time=True)


def _outcome(job: Job, limit: float | None, monitor: Monitor, share: float) -> Result | float:
    """`share` is the job's part of the monitor's progress."""
    require_values(job.data.store)
    expected = forecast(job, ChildMonitor(monitor))
    if expected.warning and limit is None:
        monitor.note([f"{monitor.stage}. {expected.warning} A time limit would cut it short."])
    if expected.summary:
        monitor.stage += f". {expected.summary.removesuffix('.')}"
    try:
        for _ in range(2):  # a run that had to load code is repeated, for a fair time
            with _watched(monitor, limit or math.inf, share) as own:
                result = run(job, own)
            if not result.was_cold:
                break
    except Cancelled:
        monitor.check()
        assert limit is not None
        return limit
    return limit if limit is not None and result.seconds > limit else result


@contextmanager
def _watched(parent: Monitor, limit: float, share: float) -> Iterator[Monitor]:
    """A monitor that stops with its parent, or after so many seconds without compiling."""
    own, ended, start = Monitor(), threading.Event(), parent.fraction or 0.0

    def watch() -> None:
        used, before = 0.0, monotonic()
        while not ended.wait(_LOOK_EVERY):
            now, parent.compiling = monotonic(), own.compiling
            used, before = used + (now - before) * (not own.compiling), now
            parent.fraction = start + share * (own.fraction or own.snapshot().progress)
            if parent.cancelled or used > limit:
                own.cancel()

    watcher = threading.Thread(target=watch, name="milgui-study", daemon=True)
    watcher.start()
    try:
        yield own
    finally:
        ended.set()
        watcher.join()
        parent.compiling, parent.fraction = False, start
