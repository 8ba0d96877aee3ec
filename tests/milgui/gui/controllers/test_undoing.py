"""No click loses finished work."""

import gc
import weakref

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from engine.evaluation.protocols import GivenSplits
from engine.evaluation.study import filling
from milgui import save
from milgui.gui.state.undo import MOST_STEPS
from tests.engine.made_up import made_up
from tests.milgui.gui.tabs.study.test_study_tab import pick, run_study


def remove(user, text):
    menu = user.window.studies.editing.remove_menu
    menu.aboutToShow.emit()
    menu.popup(user.window.rect().center())
    entry = next(each for each in menu.actions() if each.text().startswith(text))
    user.click(menu, menu.actionGeometry(entry).center())


def begin_study(user):
    user.configure("stk")
    user.show_tab(user.window.studies.view)
    user.window.studies.editing.begin.trigger()
    pick(user, user.window.studies.editing.method_menu, "Kernel SVM", "NSK")


def set_evaluation(user, **values):
    form = user.window.studies.view.evaluation
    form.more.setChecked(True)
    for name, value in values.items():
        user.type(form.control(name), value)


def evaluation(window):
    return [form.values() for form in window.studies.view.evaluation.forms.values()]


@pytest.fixture
def finished(user, molecules):
    """The results of STK and NSK, with three folds."""
    begin_study(user)
    return run_study(user).results


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", [{"folds": 2}, {"repeats": 2}, {"random_state": 5}, {"n_jobs": 1}]
)
def test_other_settings_set_the_cells_aside_until_undo(user, window, finished, change):
    before = evaluation(window)
    set_evaluation(user, **change)
    newer = run_study(user).results
    assert len(newer) == 2
    assert not set(newer) & set(finished)
    user.click(window.notice.offer_button)
    assert window.session.study.results == finished
    assert (evaluation(window), window.notice.text) == (before, "")
    user.pick(window.edit_menu, window.undoing.redo)
    assert window.session.study.results == newer


@pytest.mark.slow
def test_going_back_to_earlier_settings_brings_their_cells_back(user, finished):
    set_evaluation(user, folds=2)
    newer = run_study(user).results
    for folds, results in ((3, finished), (2, newer)):
        set_evaluation(user, folds=folds)
        assert run_study(user).results == results


@pytest.mark.slow
def test_undo_stops_the_study_that_set_the_cells_aside(user, window, finished, monkeypatch):
    def endless(job, monitor):
        while True:
            monitor.check()

    monkeypatch.setattr(filling, "run", endless)
    set_evaluation(user, folds=2, repeats=3)
    user.click(window.studies.view.run_button)
    user.click(window.notice.offer_button)
    user.wait()
    assert window.session.study.results == finished


@pytest.mark.slow_after_first
@pytest.mark.parametrize("what", ["NSK", "my $molecules", "Everything"])
def test_removing_from_the_study_is_undone_by_the_shortcut(user, window, finished, what, qtbot):
    remove(user, what)
    assert len(window.session.study.results) < 2
    assert "finished cell" in window.notice.text
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.tabs.setFocus()
    QTest.keySequence(window, QKeySequence(QKeySequence.StandardKey.Undo))
    assert window.session.study.results == finished
    user.click_cell(window.studies.view.table, 1, 1)
    assert window.session.run.result is finished[1]


@pytest.mark.slow
def test_undo_keeps_what_was_added_since_and_adding_again_restores(user, window, finished):
    remove(user, "NSK")
    user.configure("stk", degree=3)
    pick(user, window.studies.editing.method_menu, "As set up")
    added = run_study(user).results[1]
    user.pick(window.edit_menu, window.undoing.undo)
    assert window.session.study.results == [*finished, added]
    remove(user, "NSK")
    pick(user, window.studies.editing.method_menu, "Kernel SVM", "NSK")
    assert set(window.session.study.results) == {*finished, added}


@pytest.mark.slow
def test_running_again_on_given_splits_keeps_the_cells(user, window, tmp_path):
    save(made_up(12, bag_columns={"split": ["train"] * 8 + ["test"] * 4}), tmp_path / "a.npz")
    user.drop(tmp_path / "a.npz")
    user.configure(protocol=GivenSplits)
    begin_study(user)
    results = run_study(user).results
    assert len(results) == 2
    assert run_study(user).results == results
    kind = window.studies.view.evaluation.kind
    user.select(kind, "k-fold")
    set_evaluation(user, folds=2)
    run_study(user)
    user.click(window.notice.offer_button)
    assert (window.session.study.results, kind.currentData()) == (results, "given")


@pytest.mark.slow
def test_a_removed_run_returns_to_its_place(user, window, molecules):
    user.configure("stk")
    user.run()
    user.show_tab(runs := window.compare_view.runs)
    user.click(runs.remove_button)
    assert window.session.history == []
    assert "Removed run 1" in window.notice.text
    user.run()
    user.pick(window.edit_menu, window.undoing.undo)
    assert [run.number for run in window.session.history] == [2, 1]


@pytest.mark.slow
def test_old_steps_and_a_new_project_let_go_of_their_runs(user, window, molecules):
    user.configure("stk")
    session, result, removed = window.session, user.run(), []
    for _ in range(MOST_STEPS + 3):
        (run,) = session.add(session.source, [result])
        session.remove(run)
        removed.append(weakref.ref(run))
    del run
    gc.collect()
    assert sum(each() is not None for each in removed) == MOST_STEPS
    user.pick(window.file_menu, window.project_files.new_action)
    user.answer("Discard")
    gc.collect()
    assert not any(each() for each in removed)
    assert not window.undoing.undo.isEnabled()
