import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QByteArray, QPoint, QSettings, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog

import engine.formats
from engine.evaluation import running, search
from engine.inspection import projection
from engine.storage.project import load_project
from milgui.gui import launch, main_window
from milgui.gui.controllers import exporting
from milgui.gui.controllers.error_reports import DetailsDialog, ErrorReports
from milgui.gui.controllers.projects import project_files, recovery, snapshots
from milgui.gui.tabs.data import view as data_view
from milgui.log_file import log_path

# The program as a click starts it: no console. It opens a sample, and reports through a file.
START_AND_CLOSE = """
import sys
from PySide6.QtCore import QTimer
from milgui import cli
from milgui.log_file import log_path
from milgui.gui import main_window
from milgui.gui.controllers import opening

def report(window):
    with open(sys.report, "w") as file:
        print(len(window.session.source.bags), log_path(), window.notice.text, sep="\\n", file=file)
    window.close()

def warm_up(window):
    assert "settings could not be used" in window.notice.text
    window.opening.open_sample("musk1")
    window.session.source_changed.connect(lambda: 1 / 0)
    window.session.source_changed.connect(lambda: QTimer.singleShot(100, lambda: report(window)))

main_window.MainWindow.warm_up = warm_up
opening.menu_text = lambda path: {}[path]  # so that no window can be made with a recent file
sys.report, sys.stdout, sys.stderr = sys.argv.pop(), None, None
sys.exit(cli.main())
"""


def failing(kind):
    def fail(*_, **__):
        raise RuntimeError(f"<b>planted</b> in {kind}")

    return fail


@pytest.fixture
def watched(window):
    with ErrorReports(window, window.notice).watching():
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("watched")
def test_every_kind_of_work_fails_into_a_message_with_details(
    user, window, molecules, tmp_path, monkeypatch
):
    result = user.run()
    table = tmp_path / "a.csv"
    for kind, module, name, begin in [
        ("run", running, "run", user.run),
        ("search", search, "search", window.commands.search.trigger),
        ("load", engine.formats, "load", lambda: user.drop(molecules)),
        (
            "save",
            project_files,
            "save_project",
            lambda: window.project_files.save_to(tmp_path / "a.milgui"),
        ),
        ("export", exporting, "export_matrix", lambda: user.export(window.exporting.matrix, table)),
        ("inspection", projection, "project", lambda: user.show_tab(window.inspect_view)),
        ("warm-up", main_window, "warm_up", window.warm_up),
        ("diagnosis", data_view, "examine", window.session.source_changed.emit),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(module, name, failing(kind))
            begin()
            user.qtbot.waitUntil(
                lambda kind=kind: (
                    f"planted</b> in {kind}" in window.notice.text
                    and window.notice.offer_button.isVisible()
                ),
                timeout=60_000,
            )
        assert f"planted</b> in {kind}" in log_path().read_text()
        assert window.session.run.result is result
    user.click(window.notice.offer_button)
    dialog = window.findChild(DetailsDialog)
    user.click(dialog.copy_button)
    assert "Traceback" in QGuiApplication.clipboard().text()
    assert QGuiApplication.clipboard().text() in log_path().read_text()
    dialog.close()
    assert user.run() is not None


@pytest.mark.usefixtures("watched")
def test_errors_in_slots_and_threads_are_told_once_and_leave_the_window_ready(
    user, window, molecules, qtbot, monkeypatch
):
    timer = QTimer(window, interval=0)
    timer.timeout.connect(failing("a timer"))
    timer.start()
    qtbot.waitSignals([timer.timeout] * 50).wait()
    timer.stop()
    assert "in a timer" in window.notice.text
    assert log_path().read_text().count("Traceback") == 1
    assert not [each for each in window.findChildren(QDialog) if each.isVisible()]
    thread = threading.Thread(target=lambda: {}["in a thread"])
    thread.start()
    thread.join()
    qtbot.waitUntil(lambda: "in a thread" in window.notice.text)
    monkeypatch.setattr(window.session, "add", lambda *_: 1 / 0)
    assert user.run() is None
    assert window.run_button.text() == "Run"
    monkeypatch.setattr(running, "run", lambda *_: bytearray(2**62))
    user.run()
    assert "use fewer bags" in window.notice.text
    assert not window.notice.offer_button.isVisible()


@pytest.mark.slow_after_first
@pytest.mark.usefixtures("no_leaks")
@pytest.mark.parametrize("damage", ["junk", "wrong types", "a folder"])
def test_damaged_settings_do_not_stop_the_start(tmp_path, damage):
    def start(path):
        window = launch.make_window(QSettings(str(path), QSettings.Format.IniFormat))
        window.show()
        window.opening.remember(tmp_path / "a.csv")
        assert window.opening.folder() == tmp_path
        window.close_without_asking()
        window.settings.sync()
        window.deleteLater()
        return window.settings

    path = tmp_path / "damaged.ini"
    if damage == "junk":
        path.write_bytes(b"[General\ntheme=@Variant(\\0\\xff\nrecent=@@\0" + bytes(range(256)) * 9)
    elif damage == "a folder":
        path.mkdir()
    else:
        settings = QSettings(str(path), QSettings.Format.IniFormat)
        wrong = [QPoint(1, 2), QByteArray(b"\xff\0"), [1, [None]]]
        for at, key in enumerate(["theme", *start(tmp_path / "sound.ini").allKeys()]):
            settings.setValue(key, wrong[at % len(wrong)])
        settings.sync()
    start(path)
    assert log_path().read_text() == ""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere HOME does not decide")
def test_the_program_starts_with_no_console_no_writable_home_and_ruinous_settings(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "milgui").mkdir()
    (tmp_path / "milgui" / "milgui.conf").write_text("[General]\nrecent=poison\n")
    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    places = {"HOME": str(tmp_path / "file" / "home"), "XDG_RUNTIME_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", START_AND_CLOSE, tmp_path / "report"],
        cwd=Path(__file__).parents[4],
        env=kept | places | {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)},
        timeout=300,
        check=True,
    )
    bags, log, notice = (tmp_path / "report").read_text().splitlines()
    assert bags == "92"
    assert "ZeroDivisionError" in notice
    assert Path(log).is_relative_to(tmp_path)
    assert "ZeroDivisionError" in Path(log).read_text()


def test_damaged_recovery_files_are_offered_explained_and_discarded(user, window, tmp_path):
    folder = tmp_path / "recovery"
    (folder / "a folder.milgui").mkdir(parents=True)
    for name, content in (("empty", b""), ("cut short", b"PK\3\4junk")):
        (folder / f"{name}.milgui").write_bytes(content)
        (folder / f"{name}.lock").write_bytes(content)
    assert window.project_files.offer_recovery()
    for _ in range(2):
        user.answer("Recover")
        assert "could not be recovered" in window.notice.text
        user.click(window.notice.offer_button)
    assert user.question is None
    assert [each.name for each in folder.iterdir()] == ["a folder.milgui"]


@pytest.mark.slow
def test_large_data_is_never_copied_unasked(user, window, molecules, tmp_path, monkeypatch):
    for module in (snapshots, recovery):
        monkeypatch.setattr(module, "MOST_UNASKED_BYTES", 100)
    path = tmp_path / "work.milgui"
    user.pick(window.file_menu, window.project_files.save_as_action, path)
    assert not path.exists()
    user.answer("Refer to the files")
    assert not load_project(path).embedded
    path.unlink()
    user.pick(window.file_menu, window.project_files.save_as_action, tmp_path / "all.milgui")
    user.answer("Copy the data")
    assert load_project(tmp_path / "all.milgui").embedded
    window.project_files.save_action.trigger()
    assert user.question is None
    molecules.unlink()
    user.run()
    user.qtbot.waitUntil(lambda: "no file of its own" in window.notice.text, timeout=60_000)
