import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.data.bags import BagSet
from engine.evaluation import running
from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut
from engine.methods.registry import METHODS
from engine.runtime.counters import CONDITIONS, DISTANCE_CATEGORIES, Counter
from engine.runtime.errors import DataError
from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.state.session import Source
from milgui.gui.tabs.live.panel import Frame
from milgui.samples import load_sample
from tests.milgui.gui.user import PATIENCE_MS, row_texts


def plotted(plot, name):
    return plot.curves[name].getData()[1]


def widths(plot):
    return list(plot.graph.opts["width"])


@pytest.fixture
def long_run(user, qtbot):
    """`original` under way on bags that would take it many seconds."""
    instances = np.random.default_rng(0).normal(size=(120_000, 48))
    data = BagSet.from_arrays(instances, np.arange(0, 120_001, 500), np.arange(240) % 2, name="big")
    user.window.session.open(Source(data))
    user.configure("original")
    user.click(user.window.run_button)
    frames = user.window.running.frames
    qtbot.waitUntil(lambda: frames[-1].work.distance_calculations > 0, timeout=PATIENCE_MS)


@pytest.fixture
def held_run(monkeypatch):
    """Runs finish, but hand their result over only once released: like a busy compiler."""
    real, finished, release = running.run, threading.Event(), threading.Event()

    def run(job, monitor):
        result = real(job, monitor)
        finished.set()
        release.wait()
        return result

    monkeypatch.setattr(running, "run", run)
    yield finished, release
    release.set()


def test_two_clicks_give_the_papers_experiment_and_its_plots_are_the_engines(user, window):
    user.open_sample("musk1")
    result = user.run()
    assert (result.job.method, result.job.protocol) == ("falcon", HoldOut(0))
    panel, work = window.live_view.panel, result.work
    assert panel.isVisible()
    assert len(work.trace) > 10
    assert np.array_equal(plotted(panel.distances, "Done"), work.distance_trace)
    assert np.array_equal(plotted(panel.distances, "Original"), work.trace[:, Counter.SETTLED])
    assert np.array_equal(plotted(panel.stops, "Stopped early"), work.trace[:, Counter.EARLY_STOPS])
    assert widths(panel.categories) == [work[each] for each in DISTANCE_CATEGORIES]
    for_minimal = [CONDITIONS[number - 1] for number in (1, 3, 5, 6)]
    assert widths(panel.conditions) == [work[each] for each in (*for_minimal, Counter.REUSED)]
    assert panel.done.figure.text() == f"{work.distance_calculations:,}"
    assert panel.avoided.figure.text() == f"{work.all_pairs - work.distance_calculations:,}"
    assert panel.depths.isVisible()
    assert panel.depths.graph.opts["height"].sum() == work.early_stops > 0
    user.click(panel.over_time)
    assert (panel.stops.isVisible(), panel.depths.isVisible()) == (True, False)


@pytest.mark.slow
def test_the_form_builds_the_job_that_python_would(user, window):
    user.open_sample("musk1")
    user.click(window.form.more)
    settings = {"distance": "max", "references": 3, "citers": 1, "scaling": "minmax"}
    settings["landmark_density"] = 0.25
    user.configure("falcon", KFold, folds=4, repeats=2, random_state=7, n_jobs=1, **settings)
    user.configure(positive="non-musk")
    result = user.run()
    data = load_sample("musk1-named")
    expected = running.run(Job(data, "falcon", settings, KFold(4, 2), "non-musk", 7, 1))
    assert np.array_equal(result.answers.votes, expected.answers.votes)
    assert result.scores.accuracy == expected.scores.accuracy
    assert result.classes.positive == 1
    done = plotted(window.live_view.panel.distances, "Done")
    assert np.array_equal(done, expected.work.distance_trace)


@pytest.mark.slow
@pytest.mark.usefixtures("long_run")
def test_plots_follow_a_run_which_can_be_stopped_and_followed_by_another(user, window, qtbot):
    panel = window.live_view.panel
    assert "LIVE" in window.live_view.badge.text()
    assert not window.history.list.isEnabled()
    first = plotted(panel.distances, "Done")[-1]
    qtbot.waitUntil(lambda: plotted(panel.distances, "Done")[-1] > first)
    monitor = window.running.tasks.monitor
    user.click_tool(window.commands.stop)
    assert window.live_view.badge.text() == "STOPPED"
    assert SCHEDULER.wait_for_workers(30)
    work = monitor.snapshot()
    assert first < plotted(panel.distances, "Done")[-1] <= work.distance_calculations
    assert work.distance_calculations < work.all_pairs
    assert window.session.history == []
    window.opening.samples_menu.actions()[0].trigger()
    user.wait()
    user.configure("original")
    assert user.run().work.distance_calculations == window.session.run.result.work.all_pairs


@pytest.mark.slow
@pytest.mark.usefixtures("long_run")
def test_closing_ends_the_run(window):
    monitor = window.running.tasks.monitor
    window.close()
    assert SCHEDULER.wait_for_workers(30)
    assert monitor.snapshot().progress < 1


@pytest.mark.slow
@pytest.mark.usefixtures("long_run")
def test_opening_other_data_ends_the_run(user, window):
    monitor = window.running.tasks.monitor
    window.opening.open_sample("musk1")
    user.wait()
    assert monitor.cancelled
    assert not window.live_view.filled
    assert window.session.run is None


def test_stop_frees_the_window_at_once_and_a_late_result_is_dropped(user, window, qtbot, held_run):
    finished, release = held_run
    user.open_sample("musk1")
    user.click(window.run_button)
    qtbot.waitUntil(finished.is_set, timeout=PATIENCE_MS)
    assert window.run_button.text() == "Stop"
    user.click(window.run_button)
    assert SCHEDULER.workers()
    assert window.run_button.text() == "Run"
    user.configure(references=5)
    user.click(window.run_button)
    release.set()
    user.wait()
    assert [run.result.job.settings["references"] for run in window.session.history] == [5]


@pytest.mark.slow
def test_compiling_is_announced_and_sets_off_no_redraws(user, window, qtbot, held_run):
    user.open_sample("musk1")
    user.click(window.run_button)
    qtbot.waitUntil(held_run[0].is_set, timeout=PATIENCE_MS)
    window.running.tasks.monitor.compiling = True
    qtbot.waitUntil(lambda: window.live_view.badge.text() == "COMPILING")
    assert "Compiling" in window.status.message.text()
    qtbot.waitSignal(window.running.tasks.polled).wait()
    with qtbot.assertNotEmitted(window.running.progressed):
        qtbot.waitSignals([window.running.tasks.polled] * 3).wait()


@pytest.mark.slow
def test_an_unexpected_error_becomes_a_message_and_the_result_stays(user, window, monkeypatch):
    user.open_sample("musk1")
    result = user.run()
    monkeypatch.setattr(running, "run", lambda *_: 1 / 0)
    assert user.run() is None
    assert "ZeroDivisionError" in window.notice.text
    assert (
        plotted(window.live_view.panel.distances, "Done")[-1] == result.work.distance_calculations
    )


def test_the_trace_can_be_scrubbed_and_replayed(user, window, qtbot):
    user.open_sample("musk1")
    work, live = user.run().work, window.live_view
    qtbot.keyClick(live.slider, Qt.Key.Key_PageDown)
    then = work.until(live.slider.value())
    assert live.badge.text() == "REPLAY"
    assert 0 < then.progress < 1
    assert np.array_equal(plotted(live.panel.distances, "Done"), then.distance_trace)
    assert widths(live.panel.categories) == [then[each] for each in DISTANCE_CATEGORIES]
    live.slider.seconds = 0.2
    qtbot.keyClick(live.slider, Qt.Key.Key_End)
    user.click(live.play_button)
    assert (live.badge.text(), live.slider.value()) == ("REPLAY", 0)
    qtbot.waitUntil(lambda: live.badge.text() == "FINISHED")
    assert len(window.session.history) == 1


@pytest.mark.slow
def test_bounds_that_cost_more_than_they_save_are_shown_as_a_cost(user, window):
    user.open_sample("musk1")
    result = user.run()
    trace = result.work.trace.copy()
    trace[-1, Counter.GROUPING] += result.work.avoided + 1234
    costly = replace(result, work=replace(result.work, trace=trace))
    window.session.record(window.session.source, costly)
    panel = window.live_view.panel
    assert panel.avoided.figure.text() == "0"
    assert panel.avoided.remark.text() == "1.23 k more done"
    assert panel.bounds_tile.figure.text() == f"{costly.work.bounds_cost:,}"
    band = plotted(panel.distances, "With bounds") - plotted(panel.distances, "Not skipped")
    assert band[-1] == costly.work.bounds_cost


@pytest.mark.slow
def test_the_axes_follow_a_running_job_and_hold_still_in_a_replay(user, window):
    user.open_sample("musk1")
    user.configure("heap", LeaveOneOut)
    result, live = user.run(), window.live_view
    moment = int(np.searchsorted(result.work.trace[:, Counter.SETTLED], result.work.all_pairs / 30))
    early = result.work.until(moment)
    live.slider.setValue(moment)
    (_, right), (_, top) = live.panel.distances.item.viewRange()
    assert (right, top > result.work.all_pairs) == (100, True)
    live.show_running(Frame(result.job, early, {}))
    (_, right), (_, top) = live.panel.distances.item.viewRange()
    assert right == 5
    assert early.distance_calculations < top < 1.5 * early.distance_calculations


def test_a_race_overlays_every_variant_and_compares_their_answers(user, window):
    user.open_sample("musk1")
    user.configure(protocol=LeaveOneOut)
    race, view = user.race(), window.compare_view.race
    variants = [name for name, each in METHODS.items() if each.family == "Citation KNN"]
    assert [result.job.method for result in race.results] == variants
    assert view.isVisible()
    assert "Identical answers" in view.verdict.text
    speed_ups = widths(view.times)[0] / np.array(widths(view.times))
    assert speed_ups == pytest.approx([race.speed_up(result) for result in race.results])
    for row, result in enumerate(race.results):
        name = METHODS[result.job.method].label
        assert np.array_equal(plotted(view.curves, name), result.work.distance_trace)
        assert (
            view.table.viewport()
            .rect()
            .contains(view.table.visualRect(view.table.model().index(row, 0)))
        )
        assert row_texts(view.table, row)[3] == f"{result.work.distance_calculations:,}"
    user.click(view.logarithmic)
    assert 10 ** plotted(view.curves, "Original")[-1] == pytest.approx(result.work.all_pairs)
    assert [run.result for run in window.session.history] == list(race.results[::-1])
    user.click_cell(view.table, 1)
    assert window.results_view.isVisible()
    assert window.session.run is window.session.history[-2]


@pytest.mark.slow
def test_a_race_that_fails_keeps_its_finished_runs(user, window, monkeypatch):
    real = running.run

    def faulty(job, monitor):
        if job.method == "falcon":
            raise DataError("No.")
        return real(job, monitor)

    monkeypatch.setattr(running, "run", faulty)
    user.open_sample("musk1")
    user.run(window.race_button)
    assert [run.result.job.method for run in window.session.history] == ["heap", "original"]


@pytest.mark.slow
def test_a_race_says_so_when_answers_differ(user, window, monkeypatch):
    real = running.run

    def faulty(job, monitor):
        settings = {**job.settings, "references": 9 if job.method == "heap" else 2}
        return real(replace(job, settings=settings), monitor)

    monkeypatch.setattr(running, "run", faulty)
    user.open_sample("musk1")
    user.race()
    assert "answers differ" in window.compare_view.race.verdict.text


@pytest.mark.slow
@pytest.mark.usefixtures("long_run")
def test_a_race_can_be_stopped(user, window):
    user.click(window.run_button)
    user.click(window.race_button)
    user.click_tool(window.commands.stop)
    assert "stopped" in window.compare_view.race.verdict.text
    assert window.session.history == []


def test_the_history_brings_back_data_settings_and_plots(user, window):
    user.open_sample("musk1")
    user.configure("heap", index=5, citers=2)
    first = user.run()
    window.opening.open_sample("digits")
    user.wait()
    user.configure("original", KFold, citers=6)
    user.run()
    user.click_cell(window.history.list, 1)
    job = window.form.job()
    assert window.session.run.result is first
    assert (job.data, job.method, job.protocol) == (first.job.data, "heap", HoldOut(5))
    assert job.settings == first.job.settings
    done = plotted(window.live_view.panel.distances, "Done")
    assert np.array_equal(done, first.work.distance_trace)


@pytest.mark.slow
def test_whole_set_jobs_suggest_falcon_plus_whose_plots_show_its_own_work(user, window):
    user.open_sample("musk1")
    assert not window.form.suggestion.isVisible()
    user.configure(protocol=LeaveOneOut)
    user.click(window.form.suggestion.offer_button)
    assert not window.form.suggestion.isVisible()
    result = user.run()
    panel, work = window.live_view.panel, result.work
    assert result.job.method == "falcon+"
    assert panel.search.isVisible()
    assert not panel.stops.isVisible()
    assert plotted(panel.search, "Ruled out by estimates")[-1] == work[Counter.BAGS_RULED_OUT] > 0
    assert plotted(panel.search, "Checked exactly")[-1] == work[Counter.BAGS_CHECKED] > 0
    bars = {bar.name: bar.value for bar in panel.categories.bars}
    assert bars["Estimates for pairs"] == plotted(panel.bounds, "Estimates for pairs")[-1]
    assert bars["Estimates for pairs"] == work[Counter.PAIR_BOUNDS] > 0


@pytest.mark.slow
def test_the_window_explains_why_heap_avoids_nothing_over_a_whole_set(user, window):
    user.open_sample("musk1")
    user.configure("heap", LeaveOneOut)
    assert user.run().work.avoided <= 0
    assert "avoids no distances" in window.live_view.panel.explanation.text
    user.configure(protocol=HoldOut)
    assert user.run().work.avoided > 0
    assert not window.live_view.panel.explanation.isVisible()
