"""Starts the window."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from .window.background import wait_for_workers
from .window.main_window import MainWindow

# Qt gives the interpreter up at many calls. At Python's usual 5 ms, winning it back each time
# from a thread that imports or compiles would freeze the window.
SWITCH_SECONDS = 0.0002
CLOSING_SECONDS = 1.0


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))


@contextmanager
def application() -> Iterator[QApplication]:
    """The Qt application, with the interpreter set up to share time with background threads."""
    app = QApplication.instance() or QApplication(["milgui"])
    assert isinstance(app, QApplication)
    app.setApplicationName("milgui")
    interval, collecting = sys.getswitchinterval(), gc.isenabled()
    sys.setswitchinterval(SWITCH_SECONDS)
    # Collects on this thread only: a worker that destroyed a discarded widget would crash.
    collector = GarbageCollector(interval=0.5)
    try:
        yield app
    finally:
        collector.timer.stop()
        sys.setswitchinterval(interval)
        if collecting and wait_for_workers(0):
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
        window = MainWindow(settings or QSettings("milgui", "milgui"))
        window.show()
        app.processEvents()
        if path is not None:
            window.opening.open_path(path)
        window.warm_up()
        window.keeping.offer_recovery()
        interrupt = signal.signal(
            signal.SIGINT, lambda *_: window.close_without_asking(recoverable=True)
        )
        code = app.exec()
        signal.signal(signal.SIGINT, interrupt)
        window.settings.sync()
        leave_if_stuck(code)
    return code


def leave_if_stuck(code: int) -> None:
    """A worker that is compiling cannot be stopped, nor can Python safely shut down around it."""
    if not wait_for_workers(CLOSING_SECONDS):
        for stream in (sys.stdout, sys.stderr):
            if stream:
                stream.flush()
        os._exit(code)
