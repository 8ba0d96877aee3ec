"""Folds, repeats and trials as tasks, run here or on a Dask cluster.

Here they run one after another on the job's own monitor. Compiled functions already use every core
within a fold, so several folds at once would only multiply the memory.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from joblib import Parallel, delayed

from .cluster.address import require_dask
from .errors import Cancelled
from .monitor import ChildMonitor, Monitor
from .threads import thread_count, threads_limited_to

Item = TypeVar("Item")
Value = TypeVar("Value")

Advance: TypeAlias = Callable[[float], None]
# Takes an item, the monitor to count on, and where to say what share of the item is done.
TaskFunction: TypeAlias = Callable[[Item, Monitor, Advance], Value]


def ignore_progress(done: float) -> None:
    """For work whose progress the monitor's counts show already."""


def run_tasks(
    work: TaskFunction[Item, Value],
    items: Sequence[Item],
    monitor: Monitor,
    scheduler: str | None = None,
    progress: Advance = ignore_progress,
) -> Iterator[Value]:
    """Each item's value, in order. `progress` is called with the number done, such as 2.5.

    All must be picklable. `work` holds the data and goes to each worker once; items are small.
    """
    if scheduler is not None:
        require_dask(scheduler)
        from .cluster.client import on_cluster

        return on_cluster(work, items, monitor, scheduler, progress)

    def perform(number: int) -> Value:
        monitor.check()
        progress(number)
        return work(items[number], monitor, lambda done: progress(number + done))

    if len(items) == 1:  # joblib's set-up would show in a run of a millisecond
        return iter([perform(0)])
    # One job, unless the caller's `parallel_config` asks for the threading backend.
    parallel = Parallel(prefer="threads", require="sharedmem", return_as="generator", verbose=0)
    if parallel.n_jobs != 1:
        return _side_by_side(parallel, work, items, monitor, progress)
    return map(perform, range(len(items)))


def _side_by_side(
    parallel: Any,
    work: TaskFunction[Item, Value],
    items: Sequence[Item],
    monitor: Monitor,
    progress: Advance,
) -> Iterator[Value]:
    """Each task has a monitor of its own, since two threads must not count in one lane."""
    threads = max(1, thread_count(-1) // min(thread_count(parallel.n_jobs), len(items)))
    errors: list[BaseException] = []

    def perform(item: Item) -> tuple[Value, Monitor] | None:
        try:
            own = ChildMonitor(monitor)
            own.check()
            with threads_limited_to(threads):
                return work(item, own, ignore_progress), own
        except BaseException as error:
            # joblib would raise at once, and leave the other threads running.
            errors.append(error)
            monitor.cancel()
            return None

    try:
        for done, outcome in enumerate(parallel(map(delayed(perform), items)), 1):
            if not errors:
                value, own = outcome
                monitor.add_counts(own.snapshot().trace[-1])
                monitor.post_all(own.posted)
                yield value
                with suppress(Cancelled):  # the tasks raise it, too
                    progress(done)
    except KeyboardInterrupt:
        monitor.cancel()
        raise
    if errors:
        raise errors[0]
