"""The threads and the monitor of one run, and the queue from which its kernels take tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..arrays import Ints
from ..compiled.atomics import atomic_add
from ..compiled.decorators import inlined
from ..compiled.metering import stopped
from ..monitor import Meter, Monitor
from ..threads import on_threads

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    threads: int
    monitor: Monitor

    def share(self, work: Callable[[Ints, Meter], T], at_most: int) -> list[T]:
        """Call `work(queue, meter)` on each thread. The queue deals out 0, 1, 2 and so on."""
        queue = np.zeros(1, np.int64)
        threads = min(self.threads, at_most)
        return on_threads(lambda lane: work(queue, self.monitor.meter(lane)), threads, self.monitor)


@inlined
def next_task(queue: Ints, tasks: int, meter: Meter) -> int:
    """A task that no other thread has, or -1 once there is none or the run is stopped."""
    task: int = atomic_add(queue, 0, 1)
    return -1 if task >= tasks or stopped(meter) else task
