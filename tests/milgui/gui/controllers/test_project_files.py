import errno
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from engine.evaluation.protocols import KFold, NewBags
from engine.storage.model import Model
from engine.storage.project import load_project
from milgui.gui.controllers import models
from milgui.gui.controllers.projects import project_files
from tests.milgui.gui.chemist import write_molecules
from tests.milgui.unwritable import unwritable

RUN_AND_DIE = """
import os, sys
from PySide6.QtCore import QSettings
from milgui.gui.launch import application
from milgui.gui.self_test import wait_until_idle
from milgui.gui.main_window import MainWindow

with application() as app:
    window = MainWindow(QSettings(sys.argv[1], QSettings.Format.IniFormat))
    for button in (window.welcome.sample_buttons["musk1"], window.run_button):
        button.click()
        wait_until_idle(window)
    while window.project_files.autosave.busy:
        app.processEvents()
    print(window.session.run.result.work.distance_calculations, flush=True)
    os._exit(9)
"""


def save(user, path):
    user.click_tool(user.window.project_files.save_action)
    user.answer_file_dialog(path)
    return path


def recovery_files(user, tmp_path):
    user.qtbot.waitUntil(lambda: not user.window.project_files.autosave.busy, timeout=60_000)
    return list((tmp_path / "recovery").glob("*.milgui"))


def test_a_project_brings_back_runs_on_several_files_and_the_form(
    user, window, molecules, another_user, tmp_path
):
    race = user.race()
    window.opening.open_sample("musk1")
    user.wait()
    last = user.run()
    user.configure("famer", gamma=0.25, repeats=4)
    assert window.isWindowModified()
    save(user, tmp_path / "gamma 0.25")
    assert not window.isWindowModified()
    molecules.unlink()
    other = another_user()
    other.window.opening.recent_menu.actions()[0].trigger()
    other.wait()
    assert "gamma 0.25.milgui" in other.window.windowTitle()
    assert not other.window.project_files.unsaved
    assert other.window.form.choices() == window.form.choices()
    assert np.array_equal(other.window.session.run.result.answers.votes, last.answers.votes)
    assert other.window.data_view.credit.text() == window.data_view.credit.text()
    other.click_cell(other.window.history.list, 1)
    seconds = [each.seconds for each in other.window.session.run.race.results]
    assert seconds == [each.seconds for each in race.results]


def test_closing_asks_only_about_unsaved_work(user, window, molecules, tmp_path, qtbot):
    assert not window.project_files.unsaved
    user.run()
    assert not window.close()
    user.answer("Cancel")
    assert window.isVisible()
    window.close()
    user.answer("Save")
    user.answer_file_dialog(tmp_path / "work.milgui")
    qtbot.waitUntil(lambda: not window.isVisible())
    assert len(load_project(tmp_path / "work.milgui").runs) == 1
    assert recovery_files(user, tmp_path) == []


@pytest.mark.slow
def test_discarding_closes_and_leaves_nothing_to_recover(user, window, molecules, tmp_path, qtbot):
    user.run()
    assert len(recovery_files(user, tmp_path)) == 1
    window.close()
    user.answer("Discard")
    qtbot.waitUntil(lambda: not window.isVisible())
    assert list((tmp_path / "recovery").iterdir()) == []


@pytest.mark.slow
def test_a_failed_save_keeps_the_window_the_work_and_the_old_file(
    user, window, molecules, tmp_path, monkeypatch
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    user.run()
    before = save(user, tmp_path / "work.milgui").read_bytes()
    user.run()
    recovery_files(user, tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    window.close()
    user.answer("Save")
    assert "Could not save work.milgui" in window.notice.text
    assert user.question is None
    assert window.isVisible()
    assert window.project_files.unsaved
    assert (tmp_path / "work.milgui").read_bytes() == before


@pytest.mark.slow
def test_a_slow_save_is_waited_for_and_misses_no_later_change(
    user, window, molecules, tmp_path, monkeypatch
):
    release, real = threading.Event(), project_files.save_project
    monkeypatch.setattr(
        project_files, "save_project", lambda *a, **k: release.wait(60) and real(*a, **k)
    )
    result = user.run()
    window.project_files.save_to(tmp_path / "first.milgui")
    window.project_files.save_to(tmp_path / "second.milgui")
    window.session.record(window.session.source, result)
    assert not window.close()
    assert user.question is None
    release.set()
    user.wait()
    assert (tmp_path / "first.milgui").exists()
    assert "second.milgui" in user.question.text()


@pytest.mark.slow
def test_opening_a_project_asks_first_and_a_damaged_one_loses_nothing(
    user, window, molecules, tmp_path
):
    user.run()
    path, damaged = save(user, tmp_path / "work.milgui"), tmp_path / "cut.milgui"
    damaged.write_bytes(path.read_bytes()[:-200])
    user.run()
    user.drop(damaged)
    assert "cut.milgui" in window.notice.text
    assert user.question is None
    user.drop(path)
    user.answer("Cancel")
    assert len(window.session.history) == 2
    user.drop(path)
    user.answer("Discard")
    assert len(window.session.history) == 1


@pytest.mark.slow
def test_a_new_project_keeps_the_data_and_never_overwrites_the_last(
    user, window, molecules, tmp_path
):
    user.run()
    save(user, tmp_path / "work.milgui")
    user.pick(window.file_menu, window.project_files.new_action)
    assert (window.session.history, window.project_files.path) == ([], None)
    assert not window.project_files.unsaved
    assert user.run() is not None


def test_data_that_has_moved_can_be_found(user, window, molecules, tmp_path):
    user.run()
    window.project_files.save_to(tmp_path / "work.milgui", embed=False)
    user.wait()
    moved, before = molecules.rename(tmp_path / "moved.csv"), window.session.source
    user.drop(tmp_path / "work.milgui")
    assert molecules.name in window.notice.text
    user.click(window.notice.offer_button)
    user.answer_file_dialog(moved)
    assert window.session.source is not before
    assert window.session.source.path == moved


@pytest.mark.slow
def test_one_search_finds_every_file_for_good_and_unsaved_runs_survive_it(user, window, tmp_path):
    def numbers():
        return [run.number for run in window.session.history]

    files, path = window.project_files, tmp_path / "work.milgui"
    for seed, name in enumerate("abcd"):
        window.opening.open_path(
            write_molecules(tmp_path / f"{name}.csv", 9, seed), group="scaffold"
        )
        user.wait()
        user.run()
    files.save_to(path, embed=False)
    user.wait()
    for name, folder in zip("abcd", ("new", "new", "new", "far"), strict=True):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").rename(tmp_path / folder / f"{name}.csv")
    user.drop(path)
    user.click_cell(window.history.list, 3)
    user.click(window.notice.offer_button)
    user.answer_file_dialog(tmp_path / "new" / "a.csv")
    assert "d.csv is no longer there" in window.notice.text
    user.drop(path)
    assert numbers() == [4, 3, 2, 1]
    assert "other file" not in window.notice.text
    user.click_cell(window.history.list, 1)
    user.run()
    user.pick(window.file_menu, files.find_action, tmp_path / "far" / "d.csv")
    assert numbers() == [5, 4, 3, 2, 1]
    assert (files.path, files.unsaved, files.find_action.isEnabled()) == (path, True, False)


@pytest.mark.slow
def test_a_model_that_cannot_be_written_is_not_trained(user, window, molecules, monkeypatch):
    folder = unwritable(molecules.parent / "locked", monkeypatch)
    monkeypatch.setattr(models, "train", lambda *_, **__: pytest.fail("It was trained."))
    user.pick(window.file_menu, window.models.save_action, folder / "m.milmodel")
    assert "m.milmodel cannot be written: Permission denied" in window.notice.text


@pytest.mark.slow
def test_a_crashed_process_is_recovered_by_one_window_only(
    user, window, another_user, settings, tmp_path
):
    crashed = subprocess.run(
        [sys.executable, "-c", RUN_AND_DIE, settings.fileName()],
        cwd=Path(__file__).parents[4],
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert crashed.returncode == 9, crashed.stderr
    other = another_user().window
    assert window.project_files.offer_recovery()
    assert not other.project_files.offer_recovery()
    user.answer("Later")
    assert window.project_files.offer_recovery()
    user.answer("Recover")
    assert window.session.run.result.work.distance_calculations == int(crashed.stdout)
    assert window.project_files.unsaved
    assert not other.project_files.offer_recovery()
    save(user, tmp_path / "work.milgui")
    assert recovery_files(user, tmp_path) == []


@pytest.mark.slow
def test_two_windows_keep_their_recovery_files_apart(
    user, window, molecules, another_user, tmp_path
):
    user.run()
    (ours,) = recovery_files(user, tmp_path)
    other = another_user()
    assert not other.window.project_files.offer_recovery()
    other.open_sample("musk1")
    other.run()
    assert len(recovery_files(other, tmp_path)) == 2
    other.window.close_without_asking()
    assert recovery_files(user, tmp_path) == [ours]


@pytest.mark.slow
def test_without_a_place_for_recovery_files_the_user_is_told(user, window, molecules, tmp_path):
    (tmp_path / "recovery").write_text("in the way")
    user.run()
    user.qtbot.waitUntil(lambda: "save your work soon" in window.notice.text)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_a_saved_model_classifies_as_its_job_would(
    user, window, molecules, another_user, tmp_path, monkeypatch, method
):
    new = write_molecules(tmp_path / "new.csv", n_bags=10, seed=1)
    user.configure(method, NewBags)
    user.click(window.form.protocol.choose_button)
    user.answer_file_dialog(new)
    expected = user.run().answers.probabilities
    path = user.pick(window.file_menu, window.models.save_action, tmp_path / "m.milmodel")
    used, real = [], Model.classify
    monkeypatch.setattr(Model, "classify", lambda *a, **k: used.append(1) or real(*a, **k))
    other = another_user()
    other.pick(other.window.file_menu, other.window.models.classify_action, path)
    other.click(other.window.notice.offer_button)
    other.answer_file_dialog(new)
    assert used
    assert np.allclose(other.window.session.run.result.answers.probabilities, expected)
    assert other.window.results_view.isVisible()
    other.export(other.window.exporting.command)
    assert "m.milmodel" in QGuiApplication.clipboard().text()
    other.window.project_files.save_to(tmp_path / "classified.milgui", embed=False)
    other.wait()
    (run,) = load_project(tmp_path / "classified.milgui").runs
    assert np.allclose(run.result.answers.probabilities, expected)


@pytest.mark.slow
def test_results_open_without_their_data_and_the_rest_says_why(user, window, molecules, tmp_path):
    user.configure("stk")
    result, path = user.run(), tmp_path / "work.milgui"
    window.project_files.save_to(path, embed=False)
    user.wait()
    moved = molecules.rename(tmp_path / "moved.csv")
    user.drop(path)
    assert window.session.run.result.ids.tolist() == result.ids.tolist()
    assert window.results_view.isVisible()
    for action, name in (
        (window.exporting.predictions, "p.csv"),
        (window.exporting.report, "r.html"),
    ):
        assert result.ids[0] in user.export(action, tmp_path / name).read_text("utf-8")
    assert user.run() is None
    assert "needs the feature values" in window.notice.text
    user.show_tab(window.inspect_view)
    assert "no longer there" in window.inspect_view.missing.text
    user.click(window.inspect_view.missing.offer_button)
    user.answer_file_dialog(moved)
    assert window.notice.text == ""
    user.show_tab(window.inspect_view)
    assert not window.inspect_view.missing.isVisible()
    assert np.array_equal(user.run().answers.scores, result.answers.scores)


@pytest.mark.slow
def test_one_more_slide_in_a_folder_is_left_out_and_named(user, window, tmp_path):
    def add_slide(number):
        folder = tmp_path / "slides" / ("normal", "tumour")[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"slide{number}.npy", np.random.default_rng(number).normal(size=(5, 4)))

    for number in range(1, 9):
        add_slide(number)
    user.drop(tmp_path / "slides")
    user.configure("stk", KFold, folds=2)
    result = user.run()
    window.project_files.save_to(tmp_path / "work.milgui", embed=False)
    user.wait()
    add_slide(0)
    user.drop(tmp_path / "work.milgui")
    assert "now has 9 bags" in window.notice.text
    assert np.array_equal(user.run().answers.scores, result.answers.scores)
