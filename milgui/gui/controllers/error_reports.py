"""Turns errors that nobody expected into a message, with details to copy and a log."""

import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from engine.runtime.errors import Cancelled, MilError
from milgui.gui.state.errors import explain, listeners
from milgui.gui.widgets.basics import Notice, label
from milgui.gui.widgets.prompts import ReadingDialog, fixed_width_text
from milgui.log_file import where_logged

# An error in a timer or in painting comes many times a second.
QUIET_SECONDS = 30.0


class DetailsDialog(ReadingDialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        advice = label("Your runs so far are kept. Please send this with a bug report.", wrap=True)
        text, place = (
            fixed_width_text("Details", details),
            label(where_logged(), "muted", wrap=True),
        )
        place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        super().__init__(parent, "Details of the error", QSize(760, 480), advice, text, place)
        self.copy_button = self.buttons.addButton("&Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.clicked.connect(lambda: QGuiApplication.clipboard().setText(details))


class ErrorReports(QObject):
    """Uses the window's notice, so that no number of errors can pile dialogs up."""

    happened = Signal(str, str)  # a sentence, and the details

    def __init__(self, window: QWidget, notice: Notice) -> None:
        super().__init__(window)
        self._window, self._notice = window, notice
        self._last_seen: dict[object, float] = {}
        # Queued, since it may come from any thread or during painting. That also lets the code
        # that caught the error show its own message first.
        self.happened.connect(self._show, Qt.ConnectionType.QueuedConnection)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Also takes the errors that escape from slots and threads."""
        hooks = sys.excepthook, threading.excepthook
        sys.excepthook = lambda _, error, __: self._report_uncaught(error)
        threading.excepthook = lambda caught: self._report_uncaught(caught.exc_value)
        listeners.append(listener := self.happened.emit)
        try:
            yield
        finally:
            listeners.remove(listener)
            sys.excepthook, threading.excepthook = hooks

    def _report_uncaught(self, error: BaseException | None) -> None:
        if error is None or isinstance(error, Cancelled | SystemExit):
            return
        steps = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        place, now = (type(error), *steps[-1:]), monotonic()
        if now - self._last_seen.get(place, -QUIET_SECONDS) < QUIET_SECONDS:
            return
        self._last_seen[place] = now
        sentence = explain(error)
        if isinstance(error, MilError | MemoryError):
            self.happened.emit(sentence, "")

    def _show(self, sentence: str, details: str) -> None:
        said = self._notice.text  # which may also say what was being done
        offer = ("Show the details…", partial(self._open, details)) if details else None
        self._notice.say(said if sentence in said else sentence, "error", offer)

    def _open(self, details: str) -> None:
        DetailsDialog(self._window, details).open()
