import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox

from engine.evaluation import search as searching
from engine.evaluation.protocols import HoldOut, KFold
from engine.evaluation.tuning import grid as grids
from engine.methods.registry import METHODS
from milgui.gui.forms.grid_dialog import GridDialog
from tests.milgui.gui.user import PATIENCE_MS, row_texts
from tests.own_estimators import MaxLogistic


def search(user, window):
    user.show_tab(window.tune_view)
    user.click(window.tune_view.first_search_button)
    user.wait()
    assert window.session.grid, window.notice.text + window.form.problem.text
    return window.session.grid


def test_a_clicked_cell_is_adopted_and_its_run_is_called_optimistic(user, window, molecules, qtbot):
    user.configure(protocol=HoldOut)
    grid, view = search(user, window), window.tune_view
    assert isinstance(grid.job.protocol, KFold)
    maps = view.grid_maps.maps
    assert [each.title.text() for each in maps] == ["Minimal Hausdorff", "Maximal Hausdorff"]
    assert np.array_equal([each.cells.scores for each in maps], grid.accuracy)
    assert "optimistic" in view.best.title.text()
    assert view.best.figure.text() == f"{grid.accuracy.max():.1%}"
    user.click_heat_map(maps[1], 3, 6)
    qtbot.keyClick(maps[1], Qt.Key.Key_Right)
    result = user.run()
    assert [result.job.settings[name] for name in grid.axes] == ["max", 3, 7]
    assert result.scores.accuracy == pytest.approx(grid.accuracy[1, 3, 7])
    assert "optimistic" in window.results_view.panel.accuracy.title.text()
    assert "optimistic" in window.history.list.item(0).text()
    assert "optimistic" in window.status.message.text()
    user.configure(references=15)
    user.run()
    assert window.results_view.panel.accuracy.title.text() == "Accuracy"


@pytest.mark.slow
def test_the_best_cell_is_optimistic_even_if_typed_in_under_another_variant(
    user, window, molecules
):
    grid = search(user, window)
    user.configure("heap", **grid.settings_at(grid.best))
    user.run()
    assert window.session.run.optimistic


def test_nested_cross_validation_is_shown_beside_the_grid_and_can_be_restored(
    user, window, molecules
):
    search(user, window)
    result = user.run(window.tune_view.nested_button)
    assert len(result.chosen) == 3
    assert not window.session.run.optimistic
    assert window.tune_view.nested.figure.text() == f"{result.scores.accuracy:.1%}"
    user.click_cell(window.history.list, 0)
    assert window.form.job().tune
    view = window.results_view
    assert "References (R): tuned" in view.settings.text()
    user.show_page(view.choices.parent())
    assert (
        sum(int(row_texts(view.choices, row)[0]) for row in range(view.choices.model().rowCount()))
        == 3
    )


@pytest.fixture
def small_famer_grid(user, molecules):
    axes = {
        "family": ("mixed", "stripes", "thresholds"),
        "n_bits": (2, 4),
        "n_hashes": (16, 32),
        "gamma": (0.01, 3.0),
        "cost": (1.0, 10.0),
    }
    user.window.form.set_grid("famer", axes)
    user.configure("famer")


@pytest.mark.slow
def test_an_adopted_cell_cannot_help_a_nested_run(user, window, small_famer_grid):
    search(user, window)
    user.click_heat_map(window.tune_view.grid_maps.maps[0], 1, 1)
    user.configure(smoothing=2)
    job, defaults = window.tuning.nested(window.form.job()), METHODS["famer"].complete({})
    assert window.form.job().settings["gamma"] != defaults["gamma"]
    assert job.settings == defaults | {"smoothing": 2}
    user.click(window.tune_view.nested_button)
    assert window.running.entrants[0].settings == job.settings
    user.click(window.run_button)


@pytest.mark.slow
def test_famers_search_reaches_every_axis(user, window, small_famer_grid):
    grid, view = search(user, window), window.tune_view.grid_maps
    assert np.array_equal(view.maps[0].cells.scores, grid.accuracy.max(axis=(2, 3, 4)))
    user.click_heat_map(view.maps[0], 2, 1)
    view.choosers[2].setCurrentIndex(1)
    user.click_heat_map(view.maps[1], 1, 0)
    index = (2, 1, 1, 1, 0)
    assert np.array_equal(view.maps[1].cells.scores, grid.accuracy[index[:3]])
    result = user.run()
    assert result.job.settings == grid.job_at(index).settings
    assert result.scores.accuracy == pytest.approx(grid.accuracy[index])


@pytest.mark.slow
@pytest.mark.parametrize(
    "axes", [{"citers": (1, 2, 3)}, {"references": (1, 2), "citers": (1, 2, 3)}]
)
def test_a_grid_of_one_or_two_axes_is_one_map(user, window, molecules, axes):
    accuracy = np.random.default_rng(0).random([len(values) for values in axes.values()])
    window.session.add_grid(grids.Grid(window.form.job(), axes, accuracy, 1.0))
    user.show_tab(window.tune_view)
    first, second = window.tune_view.grid_maps.maps
    assert not second.isVisible()
    user.click_heat_map(first, 0, 2)
    assert window.form.job().settings["citers"] == 3


@pytest.mark.slow
def test_a_search_can_be_stopped(user, window, molecules, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(searching, "search", lambda *_: release.wait(60))
    user.show_tab(window.tune_view)
    user.click(window.tune_view.first_search_button)
    assert window.run_button.text() == "Stop"
    user.click(window.run_button)
    release.set()
    assert not window.busy
    assert window.session.grid is None


def fill_in_grid(user, **texts):
    """Returns the dialog's complaint, if it has one."""
    (dialog,) = (each for each in user.window.findChildren(GridDialog) if each.isVisible())
    for name, text in texts.items():
        user.type(dialog.fields[name], text)
    user.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))
    return dialog.problem.text


@pytest.mark.slow
def test_an_edited_grid_is_searched_nested_and_saved(
    user, window, molecules, another_user, tmp_path
):
    user.configure("stk")
    user.show_tab(view := window.tune_view)
    user.click(view.first_edit_button)
    assert "decimals with a point" in fill_in_grid(user, cost="0,5")
    assert "must be a whole number" in fill_in_grid(user, cost="0.5, 7", degree="1, many")
    assert fill_in_grid(user, degree="1,2,2") == ""
    axes = {"degree": (1, 2), "cost": (0.5, 7.0)}
    assert search(user, window).axes == axes
    assert user.run(view.nested_button).job.tune == axes
    assert not window.session.run.optimistic

    user.click(view.edit_button)
    fill_in_grid(user, cost="7")  # after seeing the scores of both
    user.run(view.nested_button)
    assert window.session.run.optimistic
    assert "optimistic" in view.nested.remark.text()
    window.project_files.save_to(tmp_path / "p.milgui")
    user.wait()
    other = another_user()
    other.drop(tmp_path / "p.milgui")
    assert other.window.form.edited_grids == {"stk": {"degree": (1, 2), "cost": (7.0,)}}


@pytest.mark.slow
def test_an_unchanged_grid_stays_the_methods_own(user, window, molecules):
    user.configure("nsk")  # whose values of gamma are shown rounded
    user.show_tab(window.tune_view)
    user.click(window.tune_view.first_edit_button)
    assert fill_in_grid(user) == ""
    assert window.form.edited_grids == {}


def test_an_own_estimator_asks_for_a_grid_which_fills_in(
    user, window, molecules, qtbot, monkeypatch, request
):
    go_on, fit = threading.Event(), MaxLogistic.fit

    def held(self, bags, labels):
        assert self.C < 10 or go_on.wait(60)
        return fit(self, bags, labels)

    monkeypatch.setattr(MaxLogistic, "fit", held)
    window.own_estimators.add(name := "tests.own_estimators:MaxLogistic")
    request.addfinalizer(lambda: METHODS.unregister(name))
    user.show_tab(view := window.tune_view)
    user.click(view.first_search_button)
    fill_in_grid(user, C="0.1, 1, 10")
    qtbot.waitUntil(lambda: "Scored 2 of 3" in view.summary.text(), timeout=PATIENCE_MS)
    early = view.grid_maps.maps[0].cells.scores[0]
    assert np.isnan(early[2])
    go_on.set()
    user.wait()
    assert window.session.grid.accuracy[:2].tolist() == early[:2].tolist()
    assert not np.isnan(view.grid_maps.maps[0].cells.scores).any()
