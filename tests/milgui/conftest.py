import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from engine.evaluation.protocols import KFold
from milgui.gui.launch import application
from milgui.gui.main_window import MainWindow
from milgui.gui.state.scheduler import SCHEDULER
from milgui.log_file import log_path
from tests.milgui.gui.chemist import write_molecules
from tests.milgui.gui.user import User


def discard_deleted_widgets():
    for _ in range(2):  # deleting one thing can schedule the deletion of another
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()


@pytest.fixture(autouse=True)
def scratch_log(tmp_path_factory, monkeypatch):
    """Each test has a log of its own, and leaves the user's alone."""
    monkeypatch.setenv("MILGUI_LOG_DIR", str(tmp_path_factory.mktemp("log")))
    log_path.cache_clear()


@pytest.fixture(scope="session")
def scratch_qt_settings(tmp_path_factory):
    """Qt's file dialog would otherwise note its folders among the user's own settings."""
    folder = str(tmp_path_factory.mktemp("qt"))
    for kind in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):
        QSettings.setPath(kind, QSettings.Scope.UserScope, folder)


@pytest.fixture
def no_leaks(scratch_qt_settings, qapp):
    """Fails a test that leaves a thread or a widget behind."""
    threads, widgets = set(threading.enumerate()), set(qapp.allWidgets())
    with application():
        yield
        SCHEDULER.wait_for_workers(60)
        discard_deleted_widgets()
    gc.freeze()  # or every test's collections would walk all of numba again
    left = set(threading.enumerate()) - threads
    # The engine keeps its pool of threads for the life of the process.
    assert [each.name for each in left if not each.name.startswith("milgui-engine")] == []
    # Qt keeps one tooltip widget for the whole application.
    kinds = {each.metaObject().className() for each in set(qapp.allWidgets()) - widgets}
    assert kinds <= {"QTipLabel"}


@pytest.fixture
def settings(tmp_path):
    return QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)


@pytest.fixture
def window(no_leaks, qtbot, settings):
    window = MainWindow(settings)
    window.resize(1280, 720)
    with qtbot.waitExposed(window):
        window.show()
    yield window
    window.close_without_asking()
    window.deleteLater()


@pytest.fixture
def user(window, qtbot):
    return User(window, qtbot)


@pytest.fixture
def another_user(no_leaks, qtbot, settings):
    """Opens one more window on the same settings, each time it is called."""
    windows = []

    def start():
        windows.append(window := MainWindow(settings))
        window.resize(1280, 720)
        with qtbot.waitExposed(window):
            window.show()
        return User(window, qtbot)

    yield start
    for window in windows:
        window.close_without_asking()
        window.deleteLater()


@pytest.fixture
def molecules(user, tmp_path):
    """The chemist's file, opened, with three folds chosen."""
    path = write_molecules(tmp_path / "my $molecules & more.csv")
    user.window.opening.open_path(path, group="scaffold")
    user.wait()
    user.configure("falcon+", KFold, folds=3)
    return path
