import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from engine.data.bags import BagSet
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags
from milgui.gui.state import wording
from milgui.gui.state.session import Source
from milgui.gui.widgets.theme import colour


def cells(table, title):
    model = table.model()
    column = [each.title for each in model.columns].index(title)
    return [model.index(row, column).data() for row in range(model.rowCount())]


def selected(table):
    return sorted(table.bag_at(index) for index in table.selectionModel().selectedRows())


def small_bags(labels, **details):
    instances = np.random.default_rng(0).normal(size=(3 * len(labels), 4))
    offsets = np.arange(len(labels) + 1) * 3
    return Source(BagSet.from_arrays(instances, offsets, labels, **details))


@pytest.fixture
def result(user, window):
    user.open_sample("musk1")
    user.configure(protocol=LeaveOneOut)
    result = user.run()
    user.show_tab(window.results_view)
    return result


def test_scores_votes_and_confusion_are_the_engines(window, result):
    view = window.results_view
    assert view.panel.accuracy.figure.text() == f"{result.scores.accuracy:.1%}"
    assert view.panel.auc.figure.text() == f"{result.scores.auc:.3f}"
    assert cells(view.table, "Bag") == result.ids.tolist()
    for code, name in enumerate(("musk", "non-musk")):
        assert cells(view.table, f"Votes\n{name}") == list(map(str, result.answers.votes[:, code]))
    shown = [[int(view.panel.confusion.cells.item(a, b).text()) for b in (0, 1)] for a in (0, 1)]
    assert shown == result.scores.confusion.tolist()


@pytest.mark.slow
def test_sorting_keeps_rows_whole_and_the_selection_on_its_bag(user, window, result):
    table = window.results_view.table
    user.click_cell(table, 3)
    user.click_header(table, 4)
    votes = dict(zip(result.ids, result.answers.votes[:, 1], strict=True))
    shown = list(map(int, cells(table, "Votes\nnon-musk")))
    assert shown == sorted(votes.values()) == [votes[bag] for bag in cells(table, "Bag")]
    assert selected(table) == selected(window.bag_list.table) == [3]
    user.click_header(table, 4)
    assert list(map(int, cells(table, "Votes\nnon-musk"))) == shown[::-1]


@pytest.mark.slow
def test_a_confusion_cell_selects_its_bags_in_every_table(user, window, result):
    user.click_cell(window.results_view.panel.confusion.table, 0, 1)
    expected = np.flatnonzero((result.truth == 0) & (result.answers.codes == 1)).tolist()
    assert expected
    assert selected(window.results_view.table) == selected(window.bag_list.table) == expected
    user.click(window.results_view.only_errors)
    assert len(cells(window.results_view.table, "Bag")) == 92 - result.scores.confusion.trace()
    assert selected(window.results_view.table) == expected


@pytest.mark.slow
def test_a_filtered_bag_can_be_held_out_by_a_double_click(user, window, qtbot):
    window.session.open(small_bags([0, 1] * 3, ids=["a", "b", "c", "Dora", "e", "f"]))
    user.type(window.bag_list.search, "dor")
    table = window.bag_list.table
    assert cells(table, "Bag") == ["Dora"]
    user.click_cell(table, 0)
    at = table.visualRect(table.model().index(0, 0)).center()
    qtbot.mouseDClick(table.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert user.run().job.protocol == HoldOut(3)
    assert "Dora held out" in window.live_view.heading.text()


@pytest.mark.slow
def test_many_classes_and_unlabelled_bags(user, window):
    window.session.open(small_bags([None, *"abcdefg" * 3]))
    user.configure(protocol=LeaveOneOut)
    result, view = user.run(), window.results_view
    assert "without a label" in view.warnings.text
    assert cells(window.bag_list.table, "Predicted")[0] == ""
    (column,) = [each for each in view.table.rows.columns if each.title == "Votes"]
    for row, votes in enumerate(result.answers.votes):
        assert column.text(row) == f"{votes.max()} of {votes.sum()}"
        expected = {f"{n} for {name}" for n, name in zip(votes, "abcdefg", strict=True) if n}
        assert set(column.tip(row).split(", ")) == expected
    user.show_tab(view)
    user.click_cell(view.table, 0)
    assert window.session.selection.tolist() == [1]


@pytest.mark.slow
def test_methods_without_votes_have_results_and_race_without_a_promise(user, window):
    window.session.open(small_bags([0, 1] * 8))
    user.configure("nsk", KFold, folds=2)
    assert user.race().identical is None
    assert "may differ" in window.compare_view.race.verdict.text
    titles = [each.title for each in window.results_view.table.rows.columns]
    assert titles == ["Bag", "Label", "Predicted", "Score\nfor 1"]


def test_users_names_stay_text_and_never_widen_the_window(user, window):
    markup = "<b>bold</b>" + "x" * 300
    ids = [f"{markup}{index}" for index in range(6)]
    window.session.open(small_bags([markup, "a & b"] * 3, ids=ids, name=markup))
    user.race()
    user.show_tab(window.results_view)
    showing = [each for each in window.findChildren(QLabel) if markup in each.text()]
    assert len(showing) > 5
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}
    tip = window.bag_list.table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert "&lt;b&gt;" in tip
    assert window.minimumSizeHint().width() <= 1280


@pytest.mark.slow
def test_the_dark_theme_reaches_existing_plots_and_is_remembered(user, window, settings):
    user.open_sample("musk1")
    user.run()
    plot = window.live_view.panel.distances
    window.view_menu.themes["dark"].trigger()
    assert plot.canvas.grab().toImage().pixelColor(2, 2).lightness() < 60
    assert plot.curves["Done"].opts["pen"].color() == colour("blue")
    assert settings.value("theme") == "dark"


def test_numbers_do_not_round_into_something_else():
    assert wording.percent(0.999999) == "99.99%"
    assert wording.percent(1) == "100.0%"
    assert wording.compact(999_999) == "1 M"
    assert wording.compact(2_330_996_059) == "2.33 B"
    assert wording.duration(0.99999) == "1 s"
    assert wording.duration(119.9) == "2 min 0 s"


@pytest.fixture
def wordy_result(user, window):
    ids = [f"a long name for slide {number}" for number in range(12)]
    window.session.open(small_bags(["mutagenic", "non-mutagenic"] * 6, ids=ids))
    user.configure("falcon+", LeaveOneOut)
    user.run()
    user.show_tab(window.results_view)


@pytest.mark.slow
def test_long_names_leave_the_predictions_in_sight(window, wordy_result):
    table = window.bag_list.table
    assert table.horizontalHeader().length() <= table.viewport().width()
    assert table.textElideMode() == Qt.TextElideMode.ElideMiddle


@pytest.mark.slow
def test_groups_and_the_positive_class_are_in_sight(user, window, molecules):
    assert window.data_view.bags.remark.text() == "in 12 groups, all labelled"
    positive = window.form.positive.controls["positive"]
    assert positive.isVisible()
    assert positive.currentText() == "Not chosen"
    result = user.run()
    column = window.results_view.table.rows.columns[-1]
    assert [column.text(row) for row in range(36)] == [f"ring {bag // 3}" for bag in result.bags]


@pytest.mark.slow
def test_new_bags_are_not_classified_out_of_sight(user, window, molecules):
    window.opening.open_new_bags(molecules, label="none", ignore=["label"])
    user.wait()
    user.configure(protocol=NewBags)
    user.show_tab(window.compare_view.runs)
    user.run()
    assert window.tabs.currentWidget() is window.results_view
    assert "36 bags in " in window.history.list.item(0).text()


@pytest.mark.slow
def test_results_say_which_class_is_which(window, wordy_result):
    view = window.results_view
    headers = [view.panel.confusion.cells.horizontalHeaderItem(code) for code in (0, 1)]
    assert [each.text() for each in headers] == ["mutagenic", "non-\nmutagenic"]
    assert "Predicted non-mutagenic" in headers[1].toolTip()
    assert view.table.rows.columns[-1].title == "Score\nfor mutagenic"
    assert window.data_view.instances.remark.text() == "3 in every bag"


@pytest.mark.slow
def test_one_held_out_bag_is_told_by_its_name_and_label(user, window):
    bags = np.reshape([0.0, 1, 2, 3, 50, 51, 52, 53], (-1, 1, 1))
    names, labels = [f"MUSK-{n}" for n in range(211, 219)], ["musk"] * 4 + ["other"] * 4
    window.session.open(Source(BagSet.from_bags(bags, labels, ids=names)))
    user.run()
    assert window.results_view.summary.text.startswith(
        "MUSK-211 is predicted to be musk, which is correct."
    )
