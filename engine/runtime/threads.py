"""`Workers`: serial compiled functions on several threads.

numba's own `prange` aborts the process when two threads enter it under its default threading
layer, so our functions stay serial, release the interpreter lock, and share a queue of tasks.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from .errors import Cancelled
from .monitor import MAX_THREADS, Meter, Monitor

T = TypeVar("T")

_most_threads = ContextVar("most_threads", default=MAX_THREADS)


def thread_count(n_jobs: int | None) -> int:
    """Threads for an `n_jobs` in scikit-learn's sense: -1 is every core, None is one."""
    if n_jobs is None:
        return 1
    return min(_most_threads.get(), n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs))


@contextmanager
def threads_limited_to(threads: int) -> Iterator[None]:
    """For a task that shares the machine with others. It holds only in the calling thread."""
    token = _most_threads.set(min(threads, MAX_THREADS))
    try:
        yield
    finally:
        _most_threads.reset(token)


def find_cores_and_blas() -> None:
    """Call it before a clock starts. It is done once, but takes longer than a small run."""
    _cores()
    _blas_controller()


@dataclass(frozen=True)
class Workers:
    """The threads that work on a job, and its monitor. Each thread counts in a lane of its own."""

    threads: int
    monitor: Monitor
    first_lane: int = 0

    @classmethod
    def of(cls, n_jobs: int | None, monitor: Monitor | None) -> Workers:
        return cls(thread_count(n_jobs), monitor or Monitor(traced=False))

    def at_most(self, threads: int) -> Workers:
        return Workers(max(1, min(self.threads, threads)), self.monitor, self.first_lane)

    def one_thread(self, lane: int) -> Workers:
        """The thread with this lane, as `Workers` of its own."""
        return Workers(1, self.monitor, self.first_lane + lane)

    def meter(self, lane: int = 0) -> Meter:
        return self.monitor.meter(self.first_lane + lane)

    def on_threads(self, work: Callable[[int], T]) -> list[T]:
        """Call `work(lane)` on each thread, the caller's among them."""
        self.monitor.check()
        others = [_pool().submit(work, lane) for lane in range(1, self.threads)]
        try:
            results = [work(0), *(other.result() for other in others)]
        except BaseException:
            if others:
                self.monitor.cancel()
                wait(others)
            for other in others:
                if not isinstance(error := other.exception(), Cancelled | None):
                    raise error from None
            raise
        self.monitor.check()
        return results

    def share(self, work: Callable[[Meter], T]) -> list[T]:
        """Call `work(meter)` on each thread. The meters share a queue of tasks: see `my_tasks`."""
        queue = np.zeros(1, np.int64)
        return self.on_threads(lambda lane: work(self.meter(lane)._replace(queue=queue)))

    def run(self, function: Callable[..., None], *arguments: Any) -> None:
        """Like `share`, for a `function(*arguments, meter)` that needs no scratch space."""
        self.share(partial(function, *arguments))

    def for_each(self, items: Iterable[T], work: Callable[[T, Workers], object]) -> None:
        """Call `work(item, one thread)` for each item, on whichever thread is free."""
        waiting, lock = iter(items), threading.Lock()

        def take_turns(lane: int) -> None:
            while True:
                with lock:
                    self.monitor.check()
                    taken = list(islice(waiting, 1))
                if not taken:
                    return
                work(taken.pop(), self.one_thread(lane))

        self.on_threads(take_turns)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS from starting threads of its own under ours. Overlapping uses share one limit."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            # threadpoolctl's own `limit` would take a twentieth of a small run.
            for library in _blas_controller().lib_controllers:
                _blas_threads[library] = library.get_num_threads()
                library.set_num_threads(1)
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                for library, threads in _blas_threads.items():
                    library.set_num_threads(threads)
                _blas_threads.clear()


_blas_lock = threading.Lock()
_blas_users = 0
_blas_threads: dict[Any, int] = {}  # to be restored


def _blas_controller() -> Any:
    return _controller_of_loaded_blas(with_scipy="scipy.linalg" in sys.modules)


@cache
def _controller_of_loaded_blas(*, with_scipy: bool) -> Any:
    """SciPy brings a BLAS of its own, so the search is repeated once that has been loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _cores() -> int:
    from joblib import cpu_count  # knows affinity masks and container quotas

    return int(cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    # Kept for the life of the process: starting threads would show in runs of a millisecond.
    return ThreadPoolExecutor(4 * MAX_THREADS, thread_name_prefix="milgui-engine")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a fork copies no threads
