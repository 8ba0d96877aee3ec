"""Runs one task at a time off the window's thread.

The worker never touches Qt. A timer on the window's thread looks at its monitor and picks up its
outcome, so no slot can run on the wrong thread and no late result can land.

The first task loads the methods, and with them numba and scikit-learn. Data is only ever opened by
a task, so once any is open, looking a method up costs nothing.
"""

import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from time import monotonic, sleep, thread_time
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.methods.registry import METHODS
from engine.runtime.errors import Cancelled
from engine.runtime.monitor import Monitor

T = TypeVar("T")
TICK_MS = 30
QUIET_CPU_SECONDS = 0.008  # per tick
LONGEST_DELAY_SECONDS = 0.2

_LIBRARIES = (
    "engine.evaluation.running",
    "engine.evaluation.forecast.estimate",
    "engine.evaluation.learner",
    "sklearn.model_selection",
    "scipy.linalg",
)
# One task loads them while the others wait: two threads importing a library can see it half made.
_loading = threading.Lock()
libraries_loaded = threading.Event()  # from then on, the window's thread may look methods up


def _load_libraries(monitor: Monitor) -> None:
    while not libraries_loaded.is_set():
        monitor.report("Loading the numerical libraries")
        if _loading.acquire(timeout=0.02):
            try:
                METHODS.all()
                for name in _LIBRARIES:
                    import_module(name)
                libraries_loaded.set()
            finally:
                _loading.release()


def leave_note(text: str) -> None:
    """From within a task: a sentence to show for as long as it runs."""
    task = threading.current_thread()
    if isinstance(task, _Task):
        task.note = text


def workers() -> list["_Task"]:
    """Every background thread that has not ended, stopped ones included."""
    return [thread for thread in threading.enumerate() if isinstance(thread, _Task)]


def wait_for_workers(seconds: float) -> bool:
    """Whether they all ended in time. One that is compiling cannot be hurried."""
    deadline = monotonic() + seconds
    for thread in workers():
        thread.join(max(0, deadline - monotonic()))
    return not workers()


class _Task(threading.Thread):
    def __init__(self, work: Callable[[Monitor], Any], earlier: Sequence["_Task"]) -> None:
        super().__init__(name="milgui-background", daemon=True)
        self.monitor = Monitor()
        self.note = ""
        self.value: Any = None
        self.error: BaseException | None = None
        self._work, self._earlier = work, earlier

    def run(self) -> None:
        try:
            self._wait_for_turn()
            self.value = self._work(self.monitor)
        except Cancelled:
            self.error = Cancelled()  # without the traceback, which holds all the work's arrays
        except BaseException as error:
            self.error = error

    @property
    def pending(self) -> bool:
        """Running, or about to."""
        return self.is_alive() or (self.ident is None and not self.monitor.cancelled)

    def _wait_for_turn(self) -> None:
        _load_libraries(self.monitor)
        # Work that is still winding down would share the cores, and spoil this task's timing.
        for task in self._earlier:
            while task.pending:
                self.monitor.compiling = task.monitor.compiling
                self.monitor.report("Waiting to start")
                sleep(0.02)
        self._earlier = ()
        self.monitor.compiling = False
        self.monitor.report("")


class Runner(QObject):
    """A newer task replaces the older one. Callbacks are called on the window's thread."""

    changed = Signal()  # it became busy, or idle
    ticked = Signal()  # about 30 times a second while a task runs

    def __init__(self, parent: QObject, *, after: Sequence["Runner"] = ()) -> None:
        """Starting a task also stops the runners `after`, and waits for their tasks to end."""
        super().__init__(parent)
        self.title = ""
        self.waits_for: list[Runner] = []  # whose tasks, if under way, are left to end first
        self._after = after
        self._task: _Task | None = None
        self._dropped: list[_Task] = []
        self._done: Callable[[Any], object] | None = None
        self._failed: Callable[[BaseException], object] | None = None
        self._began = self._window_cpu = 0.0
        self._timer = QTimer(self, interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def busy(self) -> bool:
        return self._task is not None

    @property
    def monitor(self) -> Monitor | None:
        return self._task.monitor if self._task else None

    @property
    def note(self) -> str:
        return self._task.note if self._task else ""

    @property
    def seconds(self) -> float:
        """How long the task has been running."""
        return monotonic() - self._began

    def start(
        self,
        title: str,
        work: Callable[[Monitor], T],
        done: Callable[[T], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        """`work` must be given all it needs beforehand, and must not look at widgets."""
        self._drop()
        earlier = [*self._dropped, *(each._task for each in self.waits_for if each._task)]
        for runner in self._after:
            runner.stop()
            earlier += runner._dropped
        self._task = _Task(work, earlier)
        self.title, self._done, self._failed, self._began = title, done, failed, monotonic()
        self._window_cpu = thread_time()
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        """Idle at once. The task is asked to end, and whatever it still returns is dropped."""
        if self._task:
            self._drop()
            self.changed.emit()

    def _drop(self) -> None:
        if self._task:
            self._task.monitor.cancel()
            self._dropped.append(self._task)
        self._dropped = [task for task in self._dropped if task.is_alive()]
        self._task = self._done = self._failed = None
        self._timer.stop()

    def _window_is_quiet(self) -> bool:
        """The repainting that a click sets off would show in the time of a short run."""
        before, self._window_cpu = self._window_cpu, thread_time()
        return self._window_cpu - before < QUIET_CPU_SECONDS or self.seconds > LONGEST_DELAY_SECONDS

    def _tick(self) -> None:
        task, done, failed = self._task, self._done, self._failed
        if task is None or done is None or failed is None:
            return
        if task.ident is None and task.error is None:
            if self._window_is_quiet():
                self._began = monotonic()
                try:
                    task.start()
                except RuntimeError as error:  # the system has no thread to spare
                    task.error = error
        elif task.is_alive():
            self.ticked.emit()
        else:
            self._task = None
            self._drop()
            try:
                if task.error is None:
                    done(task.value)
                elif not isinstance(task.error, Cancelled):
                    failed(task.error)
            finally:  # or an error in a view would leave the window looking busy for good
                self.changed.emit()
