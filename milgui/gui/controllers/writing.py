"""Writes files in the background, one after another, so that no save displaces another."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import require_writable
from milgui.gui.state.background import Runner
from milgui.gui.state.errors import explain
from .controller import Context, Controller, Then
from .preflight import LongJob, ask_to_go_on

Write = Callable[[Monitor], object]


class Writing(Controller):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._waiting: deque[tuple[Path, Write, Then | None]] = deque()
        self._afterwards: Then | None = None
        self.runner = Runner(self)

    def write(
        self, path: Path, write: Write, then: Then | None = None, *, folder: bool = False
    ) -> None:
        """`then` is called only if the file, or the `folder` of files, was written."""

        def checked(monitor: Monitor) -> None:
            require_writable(path, folder=folder)  # before any training or scoring
            write(monitor)

        self._add(path, checked, then)

    def once_done(self, then: Then) -> None:
        """Not called if a write fails or is stopped: the user must get to see that."""
        self._afterwards = then
        self._start_next()

    def stop(self) -> None:
        self._waiting.clear()
        self._afterwards = None
        if self.runner.busy:
            self.runner.stop()
            self._say("Stopped. The file is either as it was or written in full.")

    def _add(self, path: Path, write: Write, then: Then | None) -> None:
        self._waiting.append((path, write, then))
        self._start_next()

    def _start_next(self) -> None:
        if self.runner.busy:
            return
        if self._waiting:
            path, write, then = self._waiting.popleft()
            again = partial(self._add, path, write, then)
            done, failed = partial(self._done, path, then), partial(self._failed, path, again)
            self.runner.start(f"Saving {path.name}", write, done, failed)
        elif afterwards := self._afterwards:
            self._afterwards = None
            afterwards()

    def _done(self, path: Path, then: Then | None, _: object) -> None:
        self._say(f"Saved {path}")
        try:
            if then:
                then()
        finally:
            self._start_next()

    def _failed(self, path: Path, again: Then, error: BaseException) -> None:
        if isinstance(error, LongJob):
            ask_to_go_on(self._window, error, again)
        else:
            self._notice.say(f"Could not save {path.name}. {explain(error)}", "error")
        self._afterwards = None
        self._start_next()
