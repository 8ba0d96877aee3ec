"""The counts are true, and they can be watched and stopped."""

import threading

import numpy as np
import pytest

from engine.runtime.counters import CONDITIONS, DISTANCE_CATEGORIES, STOP_DEPTH_LIMITS
from engine.runtime.monitor import TRACE_ROWS
from milgui import (
    BagSet,
    Cancelled,
    Counter,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    Monitor,
    NewBags,
    load_sample,
    race,
    run,
)

MUSK1, MUSK2 = load_sample("musk1"), load_sample("musk2")


def pairs_among(sizes):
    return sum(int(a) * int(b) for index, a in enumerate(sizes) for b in sizes[:index])


def jobs_with_their_pairs():
    old, new = MUSK1[::2], MUSK1[1::2]
    everything = pairs_among(MUSK1.sizes)
    with_new = pairs_among(old.sizes) + old.n_instances * new.n_instances
    return [
        (MUSK1, HoldOut(5), "none", everything),
        (MUSK1, HoldOut(5), "minmax", everything),
        (MUSK1, LeaveOneOut(), "none", everything),
        (MUSK1, KFold(5, repeats=3), "none", everything),
        (MUSK1[40:55], LeaveOneOut(), "zscore", 15 * pairs_among(MUSK1.sizes[40:55])),
        (old, NewBags(new), "none", with_new),
        (old, NewBags(new), "zscore", with_new),
    ]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("data", "protocol", "scaling", "pairs"), jobs_with_their_pairs())
def test_every_job_settles_exactly_all_pairs(every_way, data, protocol, scaling, pairs):
    work = run(Job(data, every_way, {"scaling": scaling}, protocol)).work
    assert work.all_pairs == work[Counter.SETTLED] == pairs
    assert work.avoided == pairs - work.distance_calculations
    if every_way == "original":
        assert work.distance_calculations == pairs
    if every_way == "heap":
        assert work.distance_calculations <= pairs


def test_scaled_folds_count_their_pairs_each():
    result = run(Job(MUSK1, "original", {"scaling": "zscore"}, KFold(4)))
    held_out = [pairs_among(MUSK1.sizes[result.splits.folds[0] == fold]) for fold in range(4)]
    assert result.work.distance_calculations == 4 * pairs_among(MUSK1.sizes) - sum(held_out)


def test_a_small_heap_run_counted_by_hand():
    # The query at 0 is measured against all four. The bag at 1 visits all three others and cites
    # it. Each of the rest then finds a strictly closer bag at its first visit, and only the pair
    # (11, 12) is new to the bag at 12.
    data = BagSet.from_bags([[[x]] for x in (0.0, 1.0, 10.0, 11.0, 12.0)], [0, 0, 1, 1, 1])
    work = run(Job(data, "heap", {"references": 1, "citers": 1}, HoldOut(0))).work
    assert work.distance_calculations == 4 + 3
    assert (work[Counter.CITER_TESTS], work.early_stops, work[Counter.STOP_DEPTH_SUM]) == (4, 3, 3)
    assert work.stop_depths[STOP_DEPTH_LIMITS.index(1)] == 3


@pytest.mark.parametrize(
    ("distance", "firing", "papers_count"),
    [("min", {1, 3, 5, 6}, 1_622_628), ("max", {1, 2, 4, 7}, 857_137)],
)
def test_falcon_on_the_papers_experiment(distance, firing, papers_count):
    work = run(Job(MUSK2, "falcon", {"distance": distance}, HoldOut(0))).work
    assert work.all_pairs == 19_995_014
    assert work.distance_calculations < papers_count
    assert all(work[category] > 0 for category in DISTANCE_CATEGORIES)
    assert {number for number, each in enumerate(CONDITIONS, 1) if work[each]} == firing
    assert 0 < work.early_stops == work.stop_depths.sum() < work[Counter.CITER_TESTS] == 101


def test_falcon_plus_accounts_for_every_pair_of_bags():
    work = run(Job(MUSK1, "falcon+", {}, HoldOut(0))).work
    assert work.early_stops == 0
    assert work[Counter.BAGS_RULED_OUT] > work[Counter.BAGS_CHECKED] >= 92 * 4
    assert (work[Counter.BAGS_RULED_OUT] + work[Counter.BAGS_CHECKED]) % 91 == 0
    assert work[Counter.PAIR_BOUNDS] > work.distance_calculations > 0


def test_the_trace_is_bounded_detailed_and_repeatable(variant):
    job = Job(MUSK1, variant, {}, LeaveOneOut(), n_jobs=1)
    trace = run(job).work.trace
    assert 50 < len(trace) <= TRACE_ROWS + 2
    assert not trace[0].any()
    assert len(np.unique(trace[:, Counter.SETTLED])) > 50
    assert np.array_equal(trace, run(job).work.trace)


def test_a_race_compares_the_answers():
    outcome = race(Job(MUSK1, "falcon", {"distance": "max", "landmark_density": 0.3}, KFold(3)))
    assert [result.job.method for result in outcome.results] == [
        "original",
        "heap",
        "falcon",
        "falcon+",
    ]
    assert outcome.identical
    outcome.results[2].answers.votes[0, 0] += 1
    assert not outcome.identical


@pytest.mark.slow_after_first
@pytest.mark.parametrize("distance", ["min", "max"])
def test_a_run_can_be_watched_and_stopped_inside_one_pair_of_bags(every_way, distance):
    random = np.random.default_rng(0)
    data = BagSet.from_bags(random.normal(size=(3, 9000, 48)), [0, 1, 1])
    job = Job(data, every_way, {"distance": distance}, HoldOut(1), n_jobs=1)
    monitor, finished, seen = Monitor(), threading.Event(), []

    def stop_once_it_works():
        while not finished.wait(0.0005):
            work = monitor.snapshot()
            if work[Counter.UNAVOIDED] + work[Counter.PAIR_BOUNDS]:
                seen.append(work)
                monitor.cancel()
                return

    watcher = threading.Thread(target=stop_once_it_works)
    watcher.start()
    try:
        with pytest.raises(Cancelled):
            run(job, monitor)
    finally:
        finished.set()
        watcher.join()
    assert seen[0].progress <= monitor.snapshot().progress < 1
