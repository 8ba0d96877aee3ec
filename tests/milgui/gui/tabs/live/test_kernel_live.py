import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut
from engine.methods.contract.live import BIN_WEIGHTS, FOLDS, KERNEL, SAMPLING_ERROR
from engine.methods.registry import METHODS
from engine.methods.shared import svm
from engine.runtime.counters import Counter
from milgui import Job, run
from milgui.gui.tabs.live.kernel_panel import COMPARED, HASH_CODES, NEEDED, WITHIN_BAGS
from milgui.gui.tabs.live.panel import Frame
from tests.milgui.gui.user import PATIENCE_MS


def plotted(panel, series):
    return panel.pairs.curves[series.name].getData()[1]


def test_famers_plots_and_tiles_show_the_engines_numbers(window, user):
    user.open_sample("musk1")
    user.configure("famer", KFold, n_hashes=200, gamma=4, family="thresholds")
    result = user.run()
    panel, work = window.live_view.panel, result.work
    settings = {"n_hashes": 200, "gamma": 4, "family": "thresholds"}
    again = run(Job(result.job.data, "famer", settings, KFold()))
    assert np.array_equal(result.answers.scores, again.answers.scores)

    hashes, errors = again.posted[SAMPLING_ERROR]
    np.testing.assert_allclose(panel.error.curve.getData(), [np.log10(hashes), errors])
    assert panel.error_tile.figure.text() == f"± {errors[-1]:.2g}"
    codes = 10 * 476 * 200  # folds x instances x hashes
    assert (panel.codes.figure.text(), panel.nsk.figure.text()) == (
        f"{codes:,}",
        f"{work.all_pairs:,}",
    )
    np.testing.assert_allclose(
        10 ** np.array(panel.cost.curve.getData()), [[1, 200], [4760, codes]]
    )
    np.testing.assert_allclose(10 ** panel.cost.nsk.getData()[1], work.all_pairs)
    user.click(panel.to_work)
    user.click(panel.to_weights)
    assert (panel.work.isVisible(), panel.weights.isVisible()) == (True, True)
    for series, counter in ((NEEDED, Counter.SETTLED), (HASH_CODES, Counter.HASHES)):
        assert np.array_equal(panel.work.curves[series.name].getData()[1], work.trace[:, counter])
    assert np.array_equal(panel.kernel.image.image, again.posted[KERNEL].matrix)
    bins = again.posted[BIN_WEIGHTS].bins
    np.testing.assert_allclose(10 ** panel.weights.graph.opts["y1"][bins > 0], bins[bins > 0])

    right, folds = result.answers.codes == result.truth, result.splits.folds[0]
    progress, dots = panel.accuracy.dots.getData()
    np.testing.assert_allclose(dots, [100 * right[folds == fold].mean() for fold in range(10)])
    assert progress[-1] == 100
    so_far = panel.accuracy.curves[panel.accuracy.SO_FAR].getData()[1]
    assert so_far[-1] == pytest.approx(100 * result.scores.accuracy)


@pytest.mark.slow
def test_the_linear_solver_is_named_beside_its_sample_of_the_kernel(window, user):
    user.open_sample("musk1")
    user.configure("famer", HoldOut, n_hashes=64, solver="linear")
    result, plot = user.run(), window.live_view.panel.kernel
    assert np.array_equal(plot.image.image, result.posted[KERNEL].matrix)
    assert "linear&nbsp;solver" in plot.legend.text()


@pytest.mark.slow
def test_more_pairs_than_nsks_are_not_shown_as_a_negative_saving(window, user):
    user.open_sample("musk1")
    user.configure("nsk", HoldOut)
    result, panel = user.run(), window.live_view.panel
    trace = result.work.trace.copy()
    trace[-1, Counter.EXTRA] += 1234  # as tuning adds them
    panel.draw(Frame(result.job, replace(result.work, trace=trace), result.posted, result))
    assert panel.avoided.figure.text() == "None"
    assert panel.avoided.remark.text() == "1,234 more compared"


@pytest.mark.slow
def test_a_replay_shows_only_the_folds_that_had_finished(window, user):
    user.open_sample("musk1")
    user.configure("famer", KFold)
    work, view = user.run().work, window.live_view
    moment = int(np.searchsorted(work.trace[:, Counter.SETTLED], 0.35 * work.all_pairs))
    view.slider.setValue(moment)
    assert len(view.panel.accuracy.dots.getData()[0]) == 3
    assert view.panel.codes.figure.text() == f"{work.trace[moment, Counter.HASHES]:,}"


@pytest.mark.slow
def test_the_last_folds_dot_shows_however_many_pairs_the_folds_had(window, user):
    user.open_sample("musk1")
    user.configure("famer", KFold)
    result, panel = user.run(), window.live_view.panel
    # As in a reopened project whose folds trained on fewer bags than all the others.
    work = replace(result.work, all_pairs=result.work.all_pairs // 2, trace=result.work.trace // 2)
    panel.draw(Frame(result.job, work, {FOLDS: list(result.posted[FOLDS])}, result))
    progress, _ = panel.accuracy.dots.getData()
    assert (len(progress), progress[-1]) == (10, 100)


@pytest.mark.slow
def test_nothing_of_famers_stays_on_show_for_another_kernel(window, user):
    user.open_sample("musk1")
    user.configure("famer", KFold)
    user.run()
    user.configure("nsk", HoldOut)
    result = user.run()
    user.show_tab(window.live_view)
    panel, work = window.live_view.panel, result.work
    assert not window.live_view.prepare(METHODS["famer"]).isVisible()
    assert plotted(panel, COMPARED)[-1] == work.all_pairs
    assert plotted(panel, WITHIN_BAGS)[-1] == work[Counter.GROUPING] > 0
    assert panel.avoided.remark.text() == "0.0% of NSK’s"
    assert np.array_equal(panel.kernel.image.image, result.posted[KERNEL].matrix)
    assert f"{result.scores.accuracy:.0f} of 1 right" in panel.accuracy.note.text()


@pytest.mark.slow
def test_unlabelled_bags_and_classes_that_look_like_markup(window, user, tmp_path):
    random = np.random.default_rng(0)
    labels = ["", "<b>a</b>", "b", "c"] * 4
    rows = [
        f"bag{bag},{label},{bag % 4 + random.normal():.3f},{random.normal():.3f}"
        for bag, label in enumerate(labels)
        for _ in range(3)
    ]
    path = tmp_path / "bags.csv"
    path.write_text("\n".join(["bag,label,f1,f2", *rows]))
    user.drop(path)
    user.configure("stk", LeaveOneOut)
    result = user.run()
    panel = window.live_view.panel
    dots = panel.accuracy.dots.getData()[1]
    assert np.array_equal(dots, 100 * (result.answers.codes == result.truth))
    assert len(dots) == 12
    assert panel.kernel.picture.labels[0] == "<b>a</b>"


@pytest.mark.slow
def test_stop_during_an_svm_fit_frees_the_window_and_leaves_no_result(
    window, user, qtbot, monkeypatch
):
    solve, entered = svm._solve, threading.Event()

    def held_until_stopped(matrix, goal, settings, workers):
        if not entered.is_set():
            entered.set()
            for _ in range(PATIENCE_MS):
                workers.monitor.check()
                time.sleep(0.001)
        return solve(matrix, goal, settings, workers)

    user.open_sample("musk1")
    user.configure("famer", KFold)
    monkeypatch.setattr(svm, "_solve", held_until_stopped)
    user.click(window.run_button)
    qtbot.waitUntil(entered.is_set, timeout=PATIENCE_MS)
    qtbot.waitUntil(lambda: window.live_view.panel.kernel.picture is not None)
    user.click_tool(window.commands.stop)
    assert not window.running.tasks.busy
    assert window.live_view.badge.text() == "STOPPED"
    user.configure("stk")
    assert user.run().job.method == "stk"
    qtbot.wait(50)
    assert [each.result.job.method for each in window.session.history] == ["stk"]


@pytest.mark.slow
def test_a_race_runs_famer_against_the_three_rivals(window, user):
    user.open_sample("musk1")
    user.configure("famer", KFold, cost=3)
    results = user.race().results
    assert [each.job.method for each in results] == ["nsk", "stk", "migraph", "famer"]
    for each in results:
        alone = run(Job(each.job.data, each.job.method, {"cost": 3}, KFold()))
        assert np.array_equal(each.answers.scores, alone.answers.scores)
