"""Times a run apart from the compiling that its first call sets off."""

import threading
from time import perf_counter
from typing import Any, Self

from numba.core import event

from engine.runtime.monitor import Monitor
from engine.runtime.threads import find_cores_and_blas


class Stopwatch:
    """Times the thread that enters it, and tells the monitor when that thread compiles."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.seconds = 0.0
        self.compile_seconds = 0.0  # includes loading from the cache
        self._depth = 0

    def __enter__(self) -> Self:
        find_cores_and_blas()
        _running.stopwatch = self
        self._start = perf_counter()
        return self

    def __exit__(self, *error: object) -> None:
        self.seconds = perf_counter() - self._start - self.compile_seconds
        _running.stopwatch = None

    def enter_compiler(self) -> None:
        if self._depth == 0:
            self._paused_at = perf_counter()
            self.monitor.compiling = True
        self._depth += 1

    def leave_compiler(self) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.compile_seconds += perf_counter() - self._paused_at
            self.monitor.compiling = False


class _CompilerListener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        if stopwatch := getattr(_running, "stopwatch", None):
            stopwatch.enter_compiler()

    def on_end(self, _: Any) -> None:
        if stopwatch := getattr(_running, "stopwatch", None):
            stopwatch.leave_compiler()


_running = threading.local()
event.register("numba:compiler_lock", _CompilerListener())
