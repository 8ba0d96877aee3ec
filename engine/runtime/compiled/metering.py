"""A compiled function's side of the monitor.

It counts with `meter.counts[Counter.X] += n` and calls `stopped` at least every few
milliseconds. That call also publishes the counts, since no store moves across an atomic.
"""

from collections.abc import Iterator

from engine.runtime.counters import N_COUNTERS, Counter
from engine.runtime.monitor import NEXT_MARK, ROW_WRITTEN, ROWS_TAKEN, STOP_FLAG, TRACE_STEP, Meter
from .atomics import atomic_add, atomic_load, atomic_swap
from .decorators import compiled, inlined, routine
from .references import by_reference

by_reference(Meter)


@inlined
def stopped(meter: Meter) -> bool:
    """Whether the run has been cancelled."""
    return bool(atomic_load(meter.shared, STOP_FLAG) != 0)


@inlined
def my_tasks(n_tasks: int, meter: Meter) -> Iterator[int]:
    """Take task numbers from the threads' shared queue, until it is empty or the run stops."""
    task = atomic_add(meter.queue, 0, 1)
    while task < n_tasks and not stopped(meter):
        yield task
        task = atomic_add(meter.queue, 0, 1)


@inlined
def settle(meter: Meter, pairs: int) -> None:
    """Advance the progress by `pairs` of instances, and record the counts if a trace row is due."""
    meter.counts[Counter.SETTLED] += pairs
    if meter.counts[Counter.SETTLED] >= meter.counts[NEXT_MARK]:
        _trace(meter)


@inlined
def part_of(total: int, start: float, stop: float) -> int:
    """The part of `total` between two fractions. Parts that tile 0 to 1 sum to it exactly."""
    return (total if stop >= 1 else int(total * stop)) - int(total * start)


@compiled
def settle_from_python(meter: Meter, pairs: int) -> None:
    settle(meter, pairs)


@routine
def _trace(meter: Meter) -> None:
    meter.counts[NEXT_MARK] = meter.counts[Counter.SETTLED] + meter.shared[TRACE_STEP]
    taken = atomic_add(meter.shared, ROWS_TAKEN, 1)
    if taken < len(meter.trace):
        row = meter.trace[taken]
        for lane in range(len(meter.lanes)):
            for counter in range(N_COUNTERS):
                row[counter] += meter.lanes[lane, counter]
        atomic_swap(row, ROW_WRITTEN, 1)
