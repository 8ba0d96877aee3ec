"""What the mouse reaches from a finished run."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from engine.data.bags import BagSet
from engine.evaluation.protocols import HoldOut, KFold
from milgui.gui.tabs.inspect.view import MAP, WHY
from milgui.gui.targets.classes.confusion_view import ConfusionView
from tests.milgui.gui.tabs.inspect.viewer import Viewer, cells, toy
from tests.milgui.gui.user import LEFT


def test_a_double_click_on_a_wrong_prediction_explains_it_with_the_same_score(user, window):
    viewer = Viewer(user)
    result = viewer.show(toy(), "stk", protocol=KFold(2))
    form_before = window.form.job().protocol
    wrong = np.flatnonzero(result.truth != result.answers.codes).tolist()
    for table, bag in ((window.results_view.table, wrong[0]), (window.bag_list.table, wrong[1])):
        viewer.turn_to(MAP)
        user.show_tab(window.results_view)
        user.double_click_cell(table, bag, 2)
        viewer.wait()
        assert viewer.view.decision.isVisible()
        score = cells(window.results_view.table, "Score\nfor 1")[bag]
        assert viewer.view.sentence.text.startswith(f"b{bag} is predicted to be")
        assert f"a score of {score} for class 1. But its label is" in viewer.view.sentence.text
    assert window.form.job().protocol == form_before


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("button", "method"), [("offer", "falcon"), ("second_offer", "falcon+")])
def test_testing_all_bags_keeps_the_variant_unless_the_fastest_is_clicked(
    user, window, button, method
):
    Viewer(user).show(toy(), "falcon", {"citers": 3}, HoldOut(0))
    user.show_tab(window.live_view)
    answer = window.live_view.answer
    assert answer.second_offer_button.text() == "All by FALCON+"
    job = user.run(getattr(answer, f"{button}_button")).job
    assert (job.method, job.settings["citers"], type(job.protocol)) == (method, 3, KFold)
    assert window.live_view.panel.depths.isVisible() == (method == "falcon")
    assert not answer.second_offer_button.isVisible()


def test_the_replay_jumps_to_a_click_and_follows_a_drag(user, window, qtbot):
    Viewer(user).show(toy(60), "falcon", protocol=HoldOut(0))
    user.show_tab(window.live_view)
    slider = window.live_view.slider
    user.click(slider.play_button)
    for share in (0.25, 0.7):
        user.click(slider, QPoint(round(share * slider.width()), 8))
        assert slider.value() / slider.maximum() == pytest.approx(share, abs=0.04)
    assert (window.live_view.badge.text(), slider.playing) == ("REPLAY", False)
    qtbot.mousePress(slider, LEFT, pos=QPoint(20, 8))
    qtbot.mouseMove(slider, end := QPoint(slider.width() - 1, 8))
    qtbot.mouseRelease(slider, LEFT, pos=end)
    assert window.live_view.badge.text() == "FINISHED"


@pytest.mark.slow
def test_the_curves_are_square_at_any_size(user, window, qtbot):
    Viewer(user).show(toy(), "stk", protocol=KFold(2))
    user.show_page(curves := window.results_view.panel.curves)
    for size in ((1280, 720), (1900, 720), (1280, 1100), (1280, 720)):
        window.resize(*size)
        for _ in range(5):
            QApplication.processEvents()
        for plot in (curves.roc, curves.precision_recall):
            area = plot.item.getViewBox()
            assert area.width() == pytest.approx(area.height(), abs=3)
            assert area.width() > 120
    user.click(curves.to_confusion)
    assert curves.confusion.isVisible()


@pytest.mark.slow
def test_long_class_names_and_large_counts_are_not_clipped(user, window):
    names = np.array(["adenocarcinoma", "normal tissue", "squamous cell carcinoma"])
    codes = np.arange(3300) % 3
    data = BagSet.from_bags(
        list(codes.reshape(-1, 1, 1) + np.arange(3300)[:, None, None] / 1e5), names[codes]
    )
    Viewer(user).show(data, "falcon+", protocol=KFold(2))
    user.show_tab(window.results_view)
    QApplication.processEvents()
    (matrix,) = [each.table for each in window.findChildren(ConfusionView) if each.isVisible()]
    assert matrix.model().index(0, 0).data() == "1,100"
    assert matrix.columnWidth(0) > matrix.fontMetrics().horizontalAdvance("1,100")
    assert not matrix.horizontalScrollBar().isVisible()
    assert not window.results_view.table.horizontalScrollBar().isVisible()


@pytest.mark.slow
def test_a_bins_rule_wraps_onto_more_lines(user, window):
    viewer = Viewer(user)
    settings = {"n_hashes": 4, "n_bits": 9, "family": "thresholds"}
    viewer.show(toy(), "famer", settings, KFold(2), page=WHY)
    viewer.click_in_list(0)
    bins = viewer.view.decision.bins
    assert bins.rowHeight(0) >= 2 * bins.fontMetrics().height()
    assert not bins.horizontalScrollBar().isVisible()
