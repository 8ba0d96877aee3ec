"""The tab's background work: one task at a time, the most urgent first."""

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from engine.runtime.monitor import Monitor
from milgui.gui.state.background import Runner
from milgui.gui.state.errors import explain

T = TypeVar("T")
_TICK_MS = 4
AHEAD_MS = 5000  # then work that nobody has asked for is given up


class Kind(IntEnum):
    """By urgency. There is at most one task of each kind."""

    MAP = 1
    EXPLANATION = 2
    DETAIL = 3
    WHOLE_RUN = 4
    AHEAD = 5


class _Task(NamedTuple):
    work: Callable[[Monitor], Any]
    done: Callable[[Any], object]


class _PromptRunner(Runner):
    """Its tasks are not timed, and a click is waiting for them."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer.setInterval(_TICK_MS)

    def _window_is_quiet(self) -> bool:
        return True


class TaskQueue(QObject):
    """A task that is interrupted starts again later, so it should keep what it has finished."""

    failed = Signal(object, str)  # the kind, and what to tell the user

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runner = _PromptRunner(self)
        self._waiting: dict[Kind, _Task] = {}
        self._running: _Task | None = None
        self._allowed = False
        self._patience = QTimer(self, singleShot=True)
        self._patience.timeout.connect(self._give_up_working_ahead)

    @property
    def kinds(self) -> set[Kind]:
        """Of the tasks that are not done yet."""
        return set(self._waiting)

    def add(self, kind: Kind, work: Callable[[Monitor], T], done: Callable[[T], object]) -> None:
        self._waiting[kind] = _Task(work, done)
        self._carry_on()

    def drop(self, *kinds: Kind) -> None:
        for kind in kinds:
            self._waiting.pop(kind, None)
        if Kind.AHEAD in kinds:
            self._patience.stop()
        self._carry_on()

    def allow(self, allowed: bool) -> None:
        self._allowed = allowed
        self._carry_on()

    def _give_up_working_ahead(self) -> None:
        self.drop(Kind.AHEAD)

    def _carry_on(self) -> None:
        kind = min(self._waiting, default=None)
        if kind is None or not self._allowed:
            self.runner.stop()
            return
        if self._waiting[kind] is not self._running or not self.runner.busy:
            if kind == Kind.AHEAD and not self._patience.isActive():
                self._patience.start(AHEAD_MS)
            self._running = task = self._waiting[kind]
            done, failed = partial(self._finish, kind), partial(self._fail, kind)
            self.runner.start("Inspecting", task.work, done, failed)

    def _finish(self, kind: Kind, value: object) -> None:
        task, self._running = self._waiting.pop(kind), None
        task.done(value)
        self._carry_on()

    def _fail(self, kind: Kind, error: BaseException) -> None:
        del self._waiting[kind]
        self._running = None
        self.failed.emit(kind, explain(error))
        self._carry_on()
