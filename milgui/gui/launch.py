"""Starts the window."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from engine.runtime.free_memory import release_free_memory, share_one_heap
from milgui.gui.state.errors import explain
from milgui.log_file import record, unexpected, where_logged
from .controllers.error_reports import ErrorReports
from .controllers.warm_up import Precompiler
from .main_window import MainWindow
from .state.scheduler import SCHEDULER

# Qt gives the interpreter up at many calls. At Python's usual 5 ms, winning it back each time
# from a thread that imports or compiles would freeze the window. Windows waits in whole
# milliseconds, so with less the threads would spin.
SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0002
CLOSING_SECONDS = 1.0
RELEASE_MS = 2000  # how often an idle window gives its freed memory back


class _Application(QApplication):
    file_given = Signal(str)  # macOS sends a double-clicked file as an event, not as an argument

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_given.emit(event.file())
            return True
        return super().event(event)


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))


@contextmanager
def application() -> Iterator[QApplication]:
    """The Qt application, with the interpreter set up to share time with background threads."""
    share_one_heap()
    # macOS also sends the arguments as events, which Qt drops if it knows them.
    app = QApplication.instance() or _Application(["milgui", *sys.argv[1:]])
    assert isinstance(app, QApplication)
    app.setApplicationName("milgui")
    interval, collecting = sys.getswitchinterval(), gc.isenabled()
    sys.setswitchinterval(SWITCH_SECONDS)
    # Collects on this thread only: a worker that destroyed a discarded widget would crash.
    collector = GarbageCollector(interval=0.5)
    releaser = QTimer(interval=RELEASE_MS)
    releaser.timeout.connect(lambda: None if SCHEDULER.workers() else release_free_memory())
    releaser.start()
    try:
        yield app
    finally:
        collector.timer.stop()
        releaser.stop()
        sys.setswitchinterval(interval)
        if collecting and SCHEDULER.wait_for_workers(0):
            gc.enable()


def launch(path: str | None = None, *, settings: QSettings | None = None) -> int:
    """Shows the window until it is closed, and returns the exit code."""
    if not has_display():
        print(
            "milgui: there is no display to show the window on. "
            "`milgui --help` lists the commands that need none.",
            file=sys.stderr,
        )
        return 2
    with application() as app:
        try:
            window = make_window(settings or QSettings("milgui", "milgui"))
        except Exception as error:
            _say_without_a_window(error)
            raise
        with ErrorReports(window, window.notice).watching():
            if isinstance(app, _Application):
                app.file_given.connect(window.opening.open_path)
            window.show()
            app.processEvents()
            _begin(window, path)
            interrupt = signal.signal(
                signal.SIGINT, lambda *_: window.close_without_asking(recoverable=True)
            )
            code = app.exec()
            signal.signal(signal.SIGINT, interrupt)
        window.settings.sync()
        leave_if_stuck(code)
    return code


def make_window(settings: QSettings) -> MainWindow:
    """Settings that no window can be made with are reset. The half-made one stays out of sight."""
    try:
        window = MainWindow(settings)
    except Exception as error:
        record(error)
        if not settings.allKeys():
            raise
        settings.clear()
        window = MainWindow(settings)
        window.notice.say("The saved settings could not be used, and were reset.", "warning")
    precompiler = Precompiler(window, window.session, window.form, window.warming)
    precompiler.settled.connect(window.live_view.prepare)
    return window


def _begin(window: MainWindow, path: str | None) -> None:
    """The window is of use even if one of these steps fails."""
    steps: list[Callable[[], object]] = [window.warm_up, window.project_files.offer_recovery]
    if path is not None:
        steps.insert(0, partial(window.opening.open_path, path))
    for step in steps:
        try:
            step()
        except Exception as error:
            window.notice.say(explain(error), "error")


def _say_without_a_window(error: Exception) -> None:
    """Somebody who started the program with a click has no terminal to read."""
    if QApplication.platformName() != "offscreen" and not (sys.stderr and sys.stderr.isatty()):
        box = QMessageBox(QMessageBox.Icon.Critical, "milgui could not start", "")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{unexpected(error)}\n{where_logged()}")
        box.exec()


def leave_if_stuck(code: int) -> None:
    """A worker that is compiling cannot be stopped, nor can Python safely shut down around it."""
    if not SCHEDULER.wait_for_workers(CLOSING_SECONDS):
        for stream in (sys.stdout, sys.stderr):
            if stream:
                stream.flush()
        os._exit(code)
