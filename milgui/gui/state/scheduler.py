"""Schedules all of the window's background work.

A part of the window that has slow work to do owns a `TaskQueue`, which runs one task at a time on
a worker thread. The queue's `Policy` says how it shares the cores with the other queues, and the
one `SCHEDULER` applies the policies.

A worker never touches Qt. A timer on the window's thread polls it and collects its outcome, so no
callback runs on the wrong thread, and the result of a stopped task never arrives.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from math import inf
from time import monotonic, sleep, thread_time
from typing import Any, TypeVar
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from engine.methods.registry import METHODS
from engine.runtime.errors import Cancelled
from engine.runtime.monitor import Monitor

T = TypeVar("T")
POLL_MS = 30
INTERACTIVE_POLL_MS = 4
# A task starts once the window uses less CPU time than this between polls, or after the delay.
QUIET_CPU_SECONDS = 0.008
LONGEST_DELAY_SECONDS = 0.2


class Policy(Enum):
    """How a queue's tasks share the cores with those of other queues."""

    NORMAL = auto()  # runs beside anything
    TIMED = auto()  # the user is shown its time, so the scheduler clears the cores for it
    SAVING = auto()  # a timed task waits until it has finished
    OPTIONAL = auto()  # nobody asked for it, so a timed task stops it
    INTERACTIVE = auto()  # a click is waiting for it, so it starts at once and is polled often


@dataclass(eq=False)
class _Task:
    title: str
    work: Callable[[Monitor], Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object]
    time_limit: float
    deadline: float = inf  # set when the task first gets its turn


class TaskQueue(QObject):
    """Runs the task with the lowest rank. Callbacks are called on the window's thread.

    A task that is paused, or overtaken by one of a lower rank, later starts again from its
    beginning. So a long one should cache what it has finished.
    """

    changed = Signal()  # a task started, ended or was stopped
    polled = Signal()  # about 30 times a second while a task runs

    def __init__(self, parent: QObject, policy: Policy = Policy.NORMAL) -> None:
        super().__init__(parent)
        self.policy = policy
        self._tasks: dict[int, _Task] = {}  # by rank, including the current one
        self._current: _Task | None = None
        self._worker: _Worker | None = None
        self._stopped_workers: list[_Worker] = []
        self._paused = False
        self._began = self._window_cpu = 0.0
        interval = INTERACTIVE_POLL_MS if policy is Policy.INTERACTIVE else POLL_MS
        self._timer = QTimer(self, interval=interval, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        SCHEDULER.register(self)

    @property
    def busy(self) -> bool:
        """Whether a task is running. A paused queue is not busy."""
        return self._current is not None

    @property
    def unfinished(self) -> set[int]:
        """The ranks of the running task and the waiting ones."""
        return set(self._tasks)

    @property
    def title(self) -> str:
        return self._current.title if self._current else ""

    @property
    def monitor(self) -> Monitor | None:
        return self._worker.monitor if self._worker else None

    @property
    def note(self) -> str:
        """What the running task passed to `set_task_note`."""
        return self._worker.note if self._worker else ""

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
        *,
        rank: int = 0,
        time_limit: float = inf,
    ) -> None:
        """Replaces the task of the same rank, so by default the latest request wins.

        `work` must be given all it needs beforehand, and must not look at widgets. It is dropped
        without a callback `time_limit` seconds after it first got its turn.
        """
        self._tasks[rank] = _Task(title, work, done, failed, time_limit)
        self._reschedule()

    def append(
        self,
        title: str,
        work: Callable[[Monitor], T],
        done: Callable[[T], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        """Replaces nothing: the task runs after all that are already in the queue."""
        self.start(title, work, done, failed, rank=max(self._tasks, default=0) + 1)

    def drop(self, *ranks: int) -> None:
        for rank in ranks:
            self._tasks.pop(rank, None)
        self._reschedule()

    def stop(self) -> None:
        """Drops every task. The queue is idle at once, though its worker may take time to end."""
        self.drop(*self._tasks)

    def set_paused(self, paused: bool) -> None:
        """A paused queue keeps its tasks, but runs none."""
        self._paused = paused
        self._reschedule()

    def _reschedule(self) -> None:
        first = self._tasks[min(self._tasks)] if self._tasks and not self._paused else None
        if first is self._current:
            return
        self._release_worker()
        if first is not None:
            self._prepare_worker(first)
        self.changed.emit()

    def _prepare_worker(self, task: _Task) -> None:
        """Its thread is started by a later poll."""
        SCHEDULER.make_room_for(self.policy)
        self._current, self._worker = task, _Worker(task.work)
        self._began, self._window_cpu = monotonic(), thread_time()
        task.deadline = min(task.deadline, self._began + task.time_limit)
        self._timer.start()

    def _release_worker(self) -> None:
        if self._worker:
            if self._worker.pending:
                self._worker.monitor.cancel()
            self._stopped_workers.append(self._worker)
        self._stopped_workers = [each for each in self._stopped_workers if each.is_alive()]
        self._current = self._worker = None
        self._timer.stop()

    def _poll(self) -> None:
        task, worker = self._current, self._worker
        if task is None or worker is None:
            return
        if monotonic() > task.deadline:
            self._forget(task)
            self._reschedule()
        elif not worker.launched:
            if self.policy is Policy.INTERACTIVE or self._window_is_quiet():
                self._began = monotonic()
                worker.launch(after=SCHEDULER.workers_ahead_of(self))
        elif worker.is_alive():
            self.polled.emit()
        else:
            self._deliver(task, worker)

    def _window_is_quiet(self) -> bool:
        """The repainting that follows a click would add to the measured time of a short run."""
        before, self._window_cpu = self._window_cpu, thread_time()
        return self._window_cpu - before < QUIET_CPU_SECONDS or self.seconds > LONGEST_DELAY_SECONDS

    def _forget(self, task: _Task) -> None:
        self._tasks = {rank: each for rank, each in self._tasks.items() if each is not task}

    def _deliver(self, task: _Task, worker: "_Worker") -> None:
        self._forget(task)
        self._release_worker()
        try:
            if worker.error is None:
                task.done(worker.value)
            elif not isinstance(worker.error, Cancelled):
                task.failed(worker.error)
        finally:  # an error in a callback must not block the queue, or leave it looking busy
            self._reschedule()
            self.changed.emit()


class Scheduler:
    """Knows every queue and worker thread, and decides which work gives way to which."""

    def __init__(self) -> None:
        self._registered: WeakSet[TaskQueue] = WeakSet()

    def register(self, queue: TaskQueue) -> None:
        self._registered.add(queue)

    @property
    def queues(self) -> list[TaskQueue]:
        """Without those that Qt has deleted along with their parents."""
        return [queue for queue in self._registered if isValid(queue)]

    @property
    def busy(self) -> bool:
        return any(queue.busy for queue in self.queues)

    def make_room_for(self, policy: Policy) -> None:
        if policy is Policy.TIMED:
            for queue in self.queues:
                if queue.policy is Policy.OPTIONAL:
                    queue.stop()

    def workers_ahead_of(self, queue: TaskQueue) -> list["_Worker"]:
        """The workers that must end before the queue's task may begin."""
        ahead = list(queue._stopped_workers)
        if queue.policy is Policy.TIMED:
            for other in self.queues:
                if other.policy in (Policy.OPTIONAL, Policy.INTERACTIVE):
                    ahead += other._stopped_workers
                elif other.policy is Policy.SAVING and other._worker:
                    ahead.append(other._worker)
        return ahead

    def workers(self) -> list["_Worker"]:
        """Every worker thread that has not ended, including stopped ones."""
        return [thread for thread in threading.enumerate() if isinstance(thread, _Worker)]

    def wait_for_workers(self, seconds: float) -> bool:
        """Returns whether they all ended in time. One that is compiling cannot be interrupted."""
        deadline = monotonic() + seconds
        for worker in self.workers():
            worker.join(max(0, deadline - monotonic()))
        return not self.workers()


SCHEDULER = Scheduler()


def set_task_note(text: str) -> None:
    """Called from within a task: shows `text` in the status bar for as long as the task runs."""
    thread = threading.current_thread()
    if isinstance(thread, _Worker):
        thread.note = text


class _Worker(threading.Thread):
    def __init__(self, work: Callable[[Monitor], Any]) -> None:
        super().__init__(name="milgui-background", daemon=True)
        self.monitor = Monitor()
        self.note = ""
        self.launched = False
        self.value: Any = None
        self.error: BaseException | None = None
        self._work = work
        self._ahead: Sequence[_Worker] = ()

    @property
    def pending(self) -> bool:
        """Running, or about to."""
        return self.is_alive() if self.launched else not self.monitor.cancelled

    def launch(self, after: Sequence["_Worker"]) -> None:
        self._ahead = after
        try:
            self.start()
        except RuntimeError as error:  # the system has no thread to spare
            self.error = error
        self.launched = True

    def run(self) -> None:
        try:
            _load_libraries(self.monitor)
            self._wait_for_turn()
            self.value = self._work(self.monitor)
        except Cancelled:
            self.error = Cancelled()  # without the traceback, which holds all the work's arrays
        except BaseException as error:
            self.error = error

    def _wait_for_turn(self) -> None:
        for worker in self._ahead:
            while worker.pending:
                self.monitor.compiling = worker.monitor.compiling
                self.monitor.report("Waiting to start")
                sleep(0.02)
        self._ahead = ()
        self.monitor.compiling = False
        self.monitor.report("")


# The window opens before the methods, numba and scikit-learn are imported, and the first task
# imports them. Only tasks open data, so once data is open, looking a method up costs nothing.
_LIBRARIES = (
    "engine.evaluation.running",
    "engine.evaluation.forecast.estimate",
    "engine.evaluation.learner",
    "sklearn.model_selection",
    "scipy.linalg",
)
_loading = threading.Lock()  # two threads that import one library can see it half initialised
libraries_loaded = threading.Event()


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
