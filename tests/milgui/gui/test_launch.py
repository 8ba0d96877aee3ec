import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtGui import QImage

from engine.evaluation import running
from engine.storage.project import load_project
from milgui.gui.launch import launch
from milgui.gui.self_test import self_test
from tests.milgui.gui.user import PATIENCE_MS

pytestmark = pytest.mark.slow

DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")

# Reports what was loaded when the window first showed, and closes it while a worker is stuck.
LAUNCH_AND_CLOSE = """
import sys, time
from PySide6.QtCore import QSettings
from milgui.gui import launch
from milgui.gui import main_window

def stuck(monitor):
    monitor.post("started", True)
    time.sleep(600)

def show(window):
    main_window.QMainWindow.show(window)
    print(sorted({"numba", "sklearn", "pandas", "scipy"} & set(sys.modules)), flush=True)
    window.warming.polled.connect(lambda: window.warming.monitor.posted and window.close())

main_window.warm_up, main_window.MainWindow.show = stuck, show
launch.CLOSING_SECONDS = 0.1
sys.exit(launch.launch(settings=QSettings(sys.argv[1], QSettings.Format.IniFormat)))
"""


def python(*arguments, **environment):
    kept = {name: value for name, value in os.environ.items() if name not in DISPLAYS}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=Path(__file__).parents[3],
        env=kept | environment,
        capture_output=True,
        text=True,
        timeout=180,
    )


def test_the_window_shows_before_the_big_libraries_and_closes_despite_a_stuck_worker(tmp_path):
    done = python("-c", LAUNCH_AND_CLOSE, tmp_path / "settings.ini", QT_QPA_PLATFORM="offscreen")
    assert (done.returncode, done.stdout.strip()) == (0, "[]")
    assert "Traceback" not in done.stderr


# Uses the window from a cold start, and reports the big libraries' modules that its thread loads.
USE_FROM_COLD = """
import sys, threading, time

class Watcher:
    def find_spec(self, name, *_):
        big = name.partition(".")[0] in ("numba", "sklearn", "pandas", "scipy")
        if big and threading.current_thread() is threading.main_thread():
            print(name)

sys.meta_path.insert(0, Watcher())
from PySide6.QtCore import QSettings
from milgui.gui import launch
from milgui.gui.help.topics import SETTINGS
from milgui.gui.help.window import HelpWindow

def wait_for(done):
    while not done():
        app.processEvents()
        time.sleep(0.005)

with launch.application() as app:
    settings = QSettings(sys.argv[1], QSettings.Format.IniFormat)
    settings.setValue("job", '{"method": "stk", "evaluation": "k-fold"}')
    first = launch.make_window(settings)
    first.show()
    first.close()
    window = launch.make_window(settings)
    window.show()
    window.help_menu.show_place(SETTINGS)
    window.opening.open_path(sys.argv[2])
    reader = window.findChild(HelpWindow).reader
    wait_for(lambda: not window.busy and "Instances sampled" in reader.toPlainText())
    for _ in range(2):
        window.run_button.click()
        wait_for(lambda: not window.busy)
    for place in range(window.tabs.count()):
        window.tabs.setCurrentIndex(place)
    window.results_view.pages.setCurrentWidget(window.results_view.panel.curves)
    print(window.session.run.result.job.method, window.session.run.result.job.protocol.folds)
    window.opening.open_sample("musk1")  # which sets up a run of its own
    wait_for(lambda: not window.busy)
    window.run_button.click()
    wait_for(lambda: not window.busy)
    window.close_without_asking()
    launch.leave_if_stuck(0)
"""


def test_the_windows_thread_loads_no_big_library_and_a_start_without_data_forgets_nothing(tmp_path):
    files = tmp_path / "settings.ini", tmp_path / "bags.csv"
    rows = [f"b{n // 2},{n % 7},{n % 5},{n // 2 % 2}" for n in range(80)]
    files[1].write_text("\n".join(["bag,x,z,label", *rows]))
    done = python("-c", USE_FROM_COLD, *files, QT_QPA_PLATFORM="offscreen")
    assert (done.returncode, done.stdout.strip()) == (0, "stk 10"), done.stderr
    assert "Traceback" not in done.stderr


@ON_LINUX
def test_the_self_test_needs_no_display_and_leaves_no_settings(tmp_path):
    picture, config = tmp_path / "window.png", tmp_path / "config"
    done = python("-m", "milgui", "self-test", "--screenshot", picture, XDG_CONFIG_HOME=str(config))
    assert done.returncode == 0, done.stderr
    assert QImage(str(picture)).width() == 1280
    assert not config.exists()


@pytest.mark.usefixtures("no_leaks")
def test_the_self_test_fails_on_wrong_votes(monkeypatch, capsys):
    real = running.run

    def faulty(job, monitor):
        return real(replace(job, settings={**job.settings, "references": 3}), monitor)

    monkeypatch.setattr(running, "run", faulty)
    assert self_test() == 1
    assert "votes differ" in capsys.readouterr().err


@ON_LINUX
def test_without_a_display_launching_says_so(monkeypatch, capsys):
    for name in DISPLAYS:
        monkeypatch.delenv(name, raising=False)
    assert launch(None) == 2
    assert "no display" in capsys.readouterr().err


def test_warming_up_is_announced_and_gives_way_to_a_run(user, window, qtbot):
    window.warm_up()
    assert "Starting" in window.status.message.text()
    qtbot.waitUntil(lambda: not window.warming.busy, timeout=PATIENCE_MS)
    user.open_sample("musk1")
    window.warm_up()
    assert user.run() is not None
    assert not window.warming.busy


# Sends the event that macOS sends for a double-clicked file.
LAUNCH_AND_SEND_FILE = """
import sys
from PySide6.QtCore import QCoreApplication, QSettings
from PySide6.QtGui import QFileOpenEvent
from milgui.gui import launch, main_window
from milgui.gui.controllers.opening import Opening

def show(window):
    QCoreApplication.sendEvent(QCoreApplication.instance(), QFileOpenEvent("my work.milgui"))
    sys.exit()

Opening.open_path = lambda self, path: print(path)
main_window.MainWindow.show = show
launch.launch(settings=QSettings(sys.argv[1], QSettings.Format.IniFormat))
"""


def test_a_file_that_the_system_sends_is_opened(tmp_path):
    done = python("-c", LAUNCH_AND_SEND_FILE, tmp_path / "a.ini", QT_QPA_PLATFORM="offscreen")
    assert done.stdout.strip() == "my work.milgui", done.stderr


# Opens a project as `milgui FILE` does, changes it, closes, and answers the question with Save.
LAUNCH_AND_SAVE = """
import sys
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QMessageBox
from milgui.gui import launch
from milgui.gui import main_window

def change_and_close(window):
    window.session.remove(window.session.run)
    window.close()
    window.findChild(QMessageBox).defaultButton().click()

def show(window):
    main_window.QMainWindow.show(window)
    later = lambda: QTimer.singleShot(0, lambda: change_and_close(window))
    window.project_files.opened.connect(later)

main_window.warm_up, main_window.MainWindow.show = lambda monitor: None, show
sys.exit(launch.launch(sys.argv[2], settings=QSettings(sys.argv[1], QSettings.Format.IniFormat)))
"""


def test_a_project_opens_as_an_argument_and_the_program_ends_after_saving_it(
    user, window, molecules, tmp_path
):
    path = tmp_path / "work.milgui"
    user.run()
    user.run()
    window.project_files.save_to(path)
    user.wait()
    done = python("-c", LAUNCH_AND_SAVE, tmp_path / "other.ini", path, QT_QPA_PLATFORM="offscreen")
    assert done.returncode == 0, done.stderr
    assert [run.number for run in load_project(path).runs] == [1]
