import numpy as np
import pytest

from engine.runtime.counters import N_COUNTERS, Counter
from engine.runtime.monitor import Monitor, Steps
from engine.runtime.time_left import TimeLeft
from milgui import Job, KFold, LeaveOneOut, load_sample, run


def estimates(done_at, seconds=1000):
    """Of a run that has the share `done_at(second)` of its pairs settled, for each second."""
    monitor = Monitor()
    monitor.expect(10**6)
    estimate, left = TimeLeft(monitor), []
    for second in range(seconds):
        monitor.add(Counter.SETTLED, int(10**6 * done_at(second)) - monitor.settled)
        left.append(estimate.update(second))
    return left


def test_preparations_are_not_taken_for_the_pace():
    left = estimates(lambda second: max(second - 80, 0) / 920)
    assert left[50] is None
    assert left[100] == pytest.approx(900, rel=0.01)


@pytest.mark.parametrize("counted_after", [20, 50, 100])
def test_folds_of_100_seconds_may_count_their_pairs_at_any_point(counted_after):
    left = estimates(lambda second: (second + 100 - counted_after) // 100 / 10)
    ratios = np.array(left[100:800]) / np.arange(900, 200, -1)
    assert 0.5 < ratios.min() <= ratios.max() < 2


def test_there_is_no_estimate_once_it_has_run_out():
    monitor = Monitor()
    estimate, monitor.fraction = TimeLeft(monitor), 0.9
    left = [estimate.update(second) for second in (90, 95, 101)]
    assert left == [pytest.approx(10), pytest.approx(5), None]


def test_a_first_fold_that_still_calibrates_is_not_taken_as_finished():
    monitor = Monitor()
    monitor.expect(10)
    monitor.report("Fold 1 of 10", 0.0)
    estimate = TimeLeft(monitor)
    monitor.add(Counter.SETTLED, 1)
    estimate.update(20)
    assert estimate.update(100) == pytest.approx(900)


def test_compiling_is_left_out():
    monitor = Monitor()
    estimate = TimeLeft(monitor, 5)
    monitor.compiling = True
    assert estimate.update(65) is None
    monitor.compiling, monitor.fraction = False, 0.25
    assert estimate.update(75) == pytest.approx(30)


def test_a_fraction_goes_before_pairs_and_may_start_again():
    monitor = Monitor()
    monitor.expect(10)
    estimate = TimeLeft(monitor)
    monitor.add(Counter.SETTLED, 4)  # the second of five folds has yet to calibrate
    monitor.report("Fold 2", 0.2)
    assert (estimate.update(10), estimate.done) == (pytest.approx(40), 0.4)
    monitor.report("Checking", 0.1)
    assert estimate.update(50) is None
    monitor.report("Checking", 0.4)
    assert estimate.update(53) == pytest.approx(6)


def test_steps_that_settle_no_pairs_are_still_time_left():
    monitor = Monitor()
    monitor.expect(100)
    monitor.steps = Steps(Counter.CITER_TESTS, 90, 10.0)
    monitor.add(Counter.UNAVOIDED, 100)
    assert TimeLeft(monitor).update(1) is None
    monitor.add(Counter.CITER_TESTS, 10)
    assert TimeLeft(monitor).update(2) == pytest.approx(8)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", [LeaveOneOut(), KFold(10)], ids=str)
@pytest.mark.parametrize("method", ["original", "heap", "falcon"])
def test_recorded_runs_are_foreseen_within_a_factor_of_two(method, protocol):
    """Distance calculations stand in for the clock."""
    work = run(Job(load_sample("musk2"), method, {}, protocol, n_jobs=1)).work
    monitor, total, ratios = Monitor(), work.distance_calculations, []
    monitor.expect(work.all_pairs)
    estimate = TimeLeft(monitor)
    changes = np.diff(work.trace, axis=0, prepend=np.zeros((1, N_COUNTERS), np.int64))
    for change, spent in zip(changes, work.distance_trace.tolist(), strict=True):
        monitor.add_counts(change)
        left = estimate.update(spent)
        if 0.1 <= spent / total <= 0.5:
            ratios.append(left / (total - spent))
    assert 0.5 < min(ratios) <= max(ratios) < 2
