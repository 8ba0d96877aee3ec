import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from engine.evaluation.decisions.thresholds import PICKED_ON_TEST_BAGS
from engine.evaluation.protocols import KFold
from tests.milgui.gui.user import LEFT, row_texts


@pytest.fixture
def musk(user, window):
    user.open_sample("musk1")
    user.configure("stk", KFold, folds=3)
    return window.results_view


def cells(view):
    return [[int(text) for text in row_texts(view.table, row)] for row in range(2)]


def test_scores_become_probabilities_only_when_calibrated(user, window, musk):
    def titles():
        model = musk.table.model()
        return [model.headerData(n, Qt.Orientation.Horizontal) for n in range(model.columnCount())]

    plain = user.run()
    low, high = plain.intervals["auc"]
    assert musk.panel.intervals["auc"].text() == f"95%: {low:.3f} to {high:.3f}"
    assert "92 tested bags" in musk.more_scores.text()
    assert titles()[-1].startswith("Score\nfor ")
    form = window.form.decisions
    user.click(form.calibration.controls["calibrate"])
    user.choose(form.kind.controls["threshold"], "sensitivity")
    user.type(form.share.controls["wanted_share"], 95)
    result = user.run()
    assert (result.job.calibrate, result.job.threshold) == (True, "sensitivity=0.95")
    assert titles()[-1].startswith("Probability\nfor ")
    assert f"Sensitivity {result.scores.sensitivity:.1%}" in musk.more_scores.text()
    user.show_page(musk.panel.reliability)
    assert f"{result.scores.brier:.3f}" in musk.panel.reliability.plot.legend.text().replace(
        "&nbsp;", " "
    )
    user.show_tab(window.compare_view.runs)
    assert "Paired bootstrap" in window.compare_view.runs.auc_verdict.text()
    window.history.list.setCurrentRow(1)
    assert (form.calibrate, form.threshold) == (False, None)
    window.history.list.setCurrentRow(0)
    assert (form.calibrate, form.threshold) == (True, "sensitivity=0.95")


@pytest.mark.slow
def test_dragging_the_threshold_updates_the_matrix_and_is_optimistic(user, window, qtbot, musk):
    fair = user.run()
    user.show_page(musk.panel.curves)
    roc, session = musk.panel.curves.roc, window.session

    def at(x, y):
        return roc.canvas.mapFromScene(roc.item.getViewBox().mapViewToScene(QPointF(x, y)))

    def drag_to(x, y):
        qtbot.wait(20)
        canvas = roc.canvas.viewport()
        qtbot.mousePress(canvas, LEFT, pos=at(*np.ravel(roc.dot.getData())))
        qtbot.mouseMove(canvas, at(x, y))
        meanwhile = cells(musk.panel.curves.confusion)
        assert "optimistic" in musk.panel.accuracy.title.text()
        qtbot.mouseRelease(canvas, LEFT, pos=at(x, y))
        assert (
            meanwhile == cells(musk.panel.confusion) == session.run.result.scores.confusion.tolist()
        )
        return session.run.result

    assert drag_to(0.8, 1).scores.sensitivity == 1 > fair.scores.sensitivity
    moved = drag_to(0, 0.2)
    assert moved.scores.specificity > fair.scores.specificity
    assert [run.result for run in session.history] == [moved, fair]
    assert PICKED_ON_TEST_BAGS in musk.doubts.text
    qtbot.keyClick(roc.canvas, Qt.Key.Key_Right)
    assert session.run.result.scores.confusion[:, 0].sum() == moved.scores.confusion[:, 0].sum() + 1
    assert user.run().warnings == fair.warnings
    user.choose(window.form.decisions.kind.controls["threshold"], "fixed")
    user.type(
        window.form.decisions.fixed.controls["fixed_threshold"], session.history[1].result.threshold
    )
    assert PICKED_ON_TEST_BAGS in user.run().warnings
