"""Writes files in the background, one after another, so that no save displaces another."""

from collections.abc import Callable
from pathlib import Path

from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import require_writable
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from .controller import Context, Controller, Then
from .preflight import Objection, ask_to_go_on

Write = Callable[[Monitor], object]


class Writing(Controller):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tasks = TaskQueue(self, Policy.SAVING)
        self._after_all_writes: Then | None = None

    def write(
        self, path: Path, write: Write, then: Then | None = None, *, folder: bool = False
    ) -> None:
        """`then` is called only if the file, or the `folder` of files, was written."""

        def work(monitor: Monitor) -> None:
            require_writable(path, folder=folder)  # before any training or scoring
            write(monitor)

        def done(_: None) -> None:
            self._say(f"Saved {path}")
            try:
                if then:
                    then()
            finally:
                self._continue_if_all_written()

        def failed(error: BaseException) -> None:
            if isinstance(error, Objection):
                ask_to_go_on(self._window, error, enqueue)
            else:
                self._notice.say(f"Could not save {path.name}. {explain(error)}", "error")
            self._after_all_writes = None

        def enqueue() -> None:
            self.tasks.append(f"Saving {path.name}", work, done, failed)

        enqueue()

    def when_all_written(self, then: Then) -> None:
        """`then` is not called if a write fails or is stopped, so that the user sees why."""
        self._after_all_writes = then
        self._continue_if_all_written()

    def stop(self) -> None:
        self._after_all_writes = None
        if self.tasks.busy:
            self.tasks.stop()
            self._say("Stopped. The file is either as it was or written in full.")

    def _continue_if_all_written(self) -> None:
        if self._after_all_writes and not self.tasks.unfinished:
            then, self._after_all_writes = self._after_all_writes, None
            then()
