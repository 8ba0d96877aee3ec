import json
import shlex
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialogButtonBox, QInputDialog, QLineEdit, QMenu

from engine.evaluation.study import filling
from milgui import Entry, Job, KFold, LeaveOneOut, run, save, standings
from milgui.cli import main
from tests.engine.made_up import assert_same_answers, made_up
from tests.milgui.gui.user import PATIENCE_MS, row_texts


def pick(user, menu, *texts):
    menu.aboutToShow.emit()
    for text in texts[:-1]:
        menu = next(each for each in menu.findChildren(QMenu) if each.title() == text)
    next(each for each in menu.actions() if each.text().startswith(texts[-1])).trigger()
    user.wait()


def run_study(user):
    view = user.window.studies.view
    user.click(view.run_button)
    user.wait()
    user.qtbot.waitUntil(lambda: not view.tasks.busy)
    return user.window.session.study


@pytest.fixture
def view(user, window, molecules, tmp_path):
    """Two methods on the molecules and a second file, not yet run."""
    studies = window.studies
    user.show_tab(studies.view)
    studies.editing.begin.trigger()
    user.configure("stk", degree=3)
    pick(user, studies.editing.method_menu, "As set up on the left: STK (degree 3)")
    save(made_up(), tmp_path / "a_b & 5%.npz")
    pick(user, studies.editing.data_menu, "Files")
    user.answer_file_dialog(tmp_path / "a_b & 5%.npz")
    return studies.view


def test_a_study_is_run_opened_exported_and_saved(
    user, window, view, another_user, tmp_path, capsys
):
    first = window.session.source.bags
    user.type(view.evaluation.control("time_limit"), "900")
    found = run_study(user)
    assert_same_answers(found.results[0], run(Job(first, protocol=KFold(3, grouped=True))))
    result = found.cells["a_b & 5%", "stk:degree=3"].result
    scores, row = result.scores, row_texts(view.table, 1)
    assert row[0] == "STK (degree 3)"
    assert row[2].startswith(f"{100 * scores.accuracy:.1f} ± {100 * scores.spread.accuracy:.1f}")
    assert row[4] == f"{standings(found).ranks['stk:degree=3']:.2f}"
    assert "too few data sets" in view.legend.text()
    assert f"held out whole in {first.name}." in view.legend.text()
    user.choose(view.score, "auc")
    assert row_texts(view.table, 1)[2].startswith(f"{scores.auc:.3f}")

    for _ in range(2):
        user.qtbot.waitUntil(lambda: not view.tasks.unfinished, timeout=60_000)
        user.click_cell(view.table, 1, 2)
        assert window.results_view.isVisible()
        assert window.session.run.result is result
        user.show_tab(window.inspect_view)
        assert window.inspect_view.state.result is result
        user.show_tab(view)
    assert len(window.session.history) == 1
    assert run_study(user).results == found.results

    exporting = window.studies.exporting
    table = user.pick(window.exporting.tool_menu, exporting.table, tmp_path / "t.tex")
    assert r"\caption{AUC, 3-fold" in table.read_text("utf-8")
    user.pick(window.exporting.tool_menu, exporting.command)
    assert main([*shlex.split(QGuiApplication.clipboard().text())[1:], "--json", "--fresh"]) == 0
    cells = json.loads(capsys.readouterr().out)["cells"]
    assert [cell["auc"] for cell in cells] == [each.scores.auc for each in found.results]

    window.project_files.save_to(tmp_path / "p.milgui")
    user.wait()
    other = another_user()
    other.window.opening.open_path(tmp_path / "p.milgui")
    other.wait()
    other.show_tab(reopened := other.window.studies.view)
    assert reopened.evaluation.forms["time_limit"].values() == {"time_limit": 900}
    other.click_cell(reopened.table, 0, 1)
    assert_same_answers(other.window.session.run.result, found.results[0])


@pytest.mark.slow
def test_cells_fill_in_live_and_a_stopped_study_goes_on(user, window, view, qtbot, monkeypatch):
    go_on, ran = threading.Event(), {}

    def held(job, monitor):
        while len(ran) == 2 and job not in ran and not go_on.wait(0.01):
            monitor.check()
        ran[job] = run(job, monitor)
        return ran[job]

    monkeypatch.setattr(filling, "run", held)
    user.click(view.run_button)
    qtbot.waitUntil(lambda: row_texts(view.table, 0)[2] == "running…", timeout=PATIENCE_MS)
    assert "±" in row_texts(view.table, 1)[1]
    assert not view.menu_buttons[0].isEnabled()
    user.click_cell(view.table, 0, 1)
    assert window.results_view.isVisible()
    assert window.busy
    user.click_tool(window.commands.stop)
    assert len(window.session.study.results) == 2
    go_on.set()
    user.show_tab(view)
    pick(user, window.studies.editing.data_menu, "Sample: Musk1")
    pick(user, window.studies.editing.method_menu, "As set up")  # the cell's, which is there
    pick(user, window.studies.editing.method_menu, "Kernel SVM", "NSK")
    assert len(run_study(user).results) == len(ran) == 9
    user.show_tab(view.pages.widget(1))
    assert view.canvas.isVisible()
    assert "Friedman" in view.findings.text()
    assert not view.canvas.grab().isNull()


@pytest.mark.slow
def test_a_late_cell_says_why_and_a_bad_limit_is_refused(user, window, view):
    limit = view.evaluation.control("time_limit")
    user.type(limit, "soon")
    assert run_study(user).cells == {}
    assert "must be a number" in view.evaluation.forms["time_limit"].problem.text
    user.type(limit, "0.001")
    run_study(user)
    assert row_texts(view.table, 1)[1] == "out of time"
    user.click_cell(view.table, 1, 1)
    assert "ran out of time" in view.notice.text
    pick(user, window.studies.editing.remove_menu, "Everything")
    assert not view.filled


@pytest.mark.slow
def test_settings_from_a_grid_are_marked_as_optimistic_on_its_data(user, window, molecules):
    window.commands.search.trigger()
    user.wait()
    grid = window.session.grid
    window.commands.adopt(grid.job_at(grid.best))
    user.run()
    user.show_tab(runs := window.compare_view.runs)
    user.click(runs.study_button)
    view = window.studies.view
    assert view.isVisible()
    pick(user, window.studies.editing.data_menu, "Sample: Musk1")
    run_study(user)
    assert [text[0] == "*" for text in row_texts(view.table, 0)[1:3]] == [True, False]
    assert "Optimistic" in view.legend.text()


@pytest.mark.slow
def test_the_study_has_its_own_evaluation(user, window, view, another_user, tmp_path):
    user.type(view.evaluation.control("folds"), 2)
    user.type(view.evaluation.control("random_state"), 7)
    user.configure(protocol=LeaveOneOut)
    results = run_study(user).results
    assert {(each.job.protocol.folds, each.job.seed) for each in results} == {(2, 7)}
    assert window.form.protocol.kind is LeaveOneOut
    window.opening.open_sample("musk1")
    user.wait()
    user.show_tab(view)
    assert run_study(user).results == results

    user.select(view.evaluation.kind, "leave-one-out")
    assert view.not_applied.isVisible()
    assert window.session.study.results == results
    window.project_files.save_to(tmp_path / "p.milgui")
    user.wait()
    other = another_user()
    other.drop(tmp_path / "p.milgui")
    reopened = other.window.session.study
    assert run_study(other).results == reopened.results
    assert other.window.studies.view.evaluation.control("random_state").value() == 7


def rename(user, row, name):
    table = user.window.studies.view.table
    user.click_cell(table, row)
    at = table.visualRect(table.model().index(row, 0)).center()
    user.qtbot.mouseDClick(table.viewport(), Qt.MouseButton.LeftButton, pos=at)
    (dialog,) = (each for each in user.window.findChildren(QInputDialog) if each.isVisible())
    user.type(dialog.findChild(QLineEdit), name)
    user.click(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok))


@pytest.mark.slow
def test_a_renamed_row_keeps_its_cells_and_its_name(user, window, view, another_user, tmp_path):
    results = run_study(user).results
    rename(user, 1, "Ours & best")
    rename(user, 0, "Ours & best")
    assert "already called" in window.notice.text
    assert [row_texts(view.table, row)[0] for row in (0, 1)] == ["FALCON+", "Ours & best"]
    assert view.baseline.itemText(1) == "Ours & best"
    assert window.session.study.results == results
    table = user.pick(window.exporting.tool_menu, window.studies.exporting.table, tmp_path / "t.md")
    assert "Ours" in table.read_text("utf-8")
    window.project_files.save_to(tmp_path / "p.milgui")
    user.wait()
    other = another_user()
    other.drop(tmp_path / "p.milgui")
    assert other.window.session.study.entries[1].title == "Ours & best"
    rename(user, 1, "")
    assert row_texts(view.table, 1)[0] == "STK (degree 3)"


@pytest.mark.slow
def test_splitting_a_data_sets_groups_can_be_undone(user, window, view):
    results = run_study(user).results
    menu = window.studies.editing.groups_menu
    menu.aboutToShow.emit()
    menu.popup(window.rect().center())
    user.click(menu, menu.actionGeometry(menu.actions()[0]).center())
    assert window.session.study.results == results[2:]
    assert run_study(user).results[0].job.protocol.grouped is False
    user.pick(window.edit_menu, window.undoing.undo)
    assert window.session.study.results == results


def test_the_toolbar_exports_what_each_tab_shows(user, window, view, tmp_path):
    run_study(user)
    user.click_cell(view.table, 0, 1)
    exporting, of_study = window.exporting, window.studies.exporting
    leading = {
        window.data_view: window.opening.save_action,
        window.results_view: exporting.report,
        window.tune_view: exporting.grid,
        view: of_study.table,
    }
    for tab, first in leading.items():
        user.show_tab(tab)
        exporting.tool_menu.aboutToShow.emit()
        offered = exporting.tool_menu.actions()
        assert [each for each in leading.values() if each in offered] == [first]
    user.show_tab(runs := window.compare_view.runs)
    exporting.tool_menu.aboutToShow.emit()
    entry = next(each for each in exporting.table_menu.actions() if each.text() == "Runs…")
    lines = user.pick(exporting.table_menu, entry, tmp_path / "runs.csv").read_text("utf-8")
    assert row_texts(runs.table, 0)[4] in lines.splitlines()[1]


def test_rows_with_different_grids_have_different_names():
    entries = [Entry("stk", tune=tune) for tune in (True, {"cost": (1.0, 2.5)}, {"degree": (1,)})]
    assert entries[1].name == "stk:tune.cost=1.0/2.5"
    assert [Entry.parse(each.name) for each in entries] == entries
