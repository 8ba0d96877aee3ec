"""A pair is progress once it is computed or no longer needed."""

import numpy as np
import pytest

from engine.methods.citation.paper.progress import citer_tests
from milgui import (
    BagSet,
    Counter,
    GivenSplits,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    NewBags,
    load_sample,
    race,
    run,
)

MUSK1 = load_sample("musk1")


def uneven_bags(n_bags):
    random = np.random.default_rng(0)
    bags = [random.normal(size=(size, 5)) for size in random.integers(1, 30, n_bags)]
    return BagSet.from_bags(bags, np.arange(n_bags) % 2)


DATA = uneven_bags(24)
JOBS = {
    "hold-out": {"protocol": HoldOut(3)},
    "leave-one-out": {"protocol": LeaveOneOut()},
    "repeats": {"protocol": KFold(3, 2)},
    "new bags": {"protocol": NewBags(uneven_bags(30)[24:])},
    "given": {"protocol": GivenSplits(np.repeat(["train", "val", "test"], [14, 4, 6]))},
    "scaled": {"protocol": KFold(3), "settings": {"scaling": "zscore"}},
    "calibrated": {"protocol": KFold(3), "calibrate": True},
    "tuned": {"protocol": KFold(3), "tune": True},
}


def assert_progress_is_sound(work):
    settled, unavoided = work.trace[:, Counter.SETTLED], work.trace[:, Counter.UNAVOIDED]
    assert (settled >= unavoided).all()
    assert (np.diff(work.trace, axis=0) >= 0).all()
    assert settled[-1] == work.all_pairs


@pytest.mark.slow_after_first
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", JOBS)
@pytest.mark.parametrize("method", ["original", "heap", "falcon", "falcon+", "weka"])
def test_progress_covers_the_computed_pairs_at_every_moment(method, kind, threads):
    options = JOBS[kind] | ({"settings": {}} if method == "weka" else {})
    assert_progress_is_sound(run(Job(DATA, method, n_jobs=threads, **options)).work)


@pytest.mark.parametrize("scaling", ["none", "zscore"])
def test_pairs_that_are_computed_twice_count_as_extra(scaling):
    # For the maximal distance, FALCON+ measures from each of two bags to the other.
    data = BagSet.from_bags([[[0.0]], [[1.0]], [[3.0]]], [0, 1, 1])
    work = run(Job(data, "falcon+", {"scaling": scaling, "distance": "max"}, LeaveOneOut())).work
    assert_progress_is_sound(work)
    assert work[Counter.EXTRA] == work.distance_calculations - work.all_pairs > 0
    assert work.avoided == 0


def test_inner_folds_count_as_extra():
    job = Job(DATA, "original", {"scaling": "zscore"}, KFold(3))
    plain = run(job).work
    work = run(Job(DATA, "original", job.settings, job.protocol, calibrate=True)).work
    assert work[Counter.UNAVOIDED] == plain.distance_calculations
    assert work[Counter.EXTRA] == work.distance_calculations - plain.all_pairs > 0


def test_heaps_progress_in_leave_one_out_is_the_pairs_that_it_computed():
    trace = run(Job(MUSK1, "heap", {}, LeaveOneOut(), n_jobs=1)).work.trace
    assert np.array_equal(trace[:, Counter.SETTLED], trace[:, Counter.UNAVOIDED])


@pytest.mark.parametrize("protocol", [LeaveOneOut(), KFold(10)], ids=str)
def test_falcons_progress_keeps_pace_with_its_distances(protocol):
    work = run(Job(load_sample("musk2"), "falcon", {}, protocol, n_jobs=1)).work
    progress = work.trace[:, Counter.SETTLED] / work.all_pairs
    assert np.abs(progress - work.distance_trace / work.distance_calculations).max() < 0.25
    begun = progress > 0.02  # the grouping comes before any progress
    assert (work.distance_trace < work.trace[:, Counter.SETTLED])[begun].all()


@pytest.mark.parametrize("kind", ["hold-out", "leave-one-out", "repeats"])
def test_the_citer_tests_are_known_in_advance(kind):
    result = run(Job(DATA, "heap", **JOBS[kind]))
    steps = citer_tests(result.splits, DATA, filtered=False)
    assert steps.total == result.work[steps.counter]


def test_no_kernel_avoids_less_than_nothing():
    nsk, stk, migraph, famer = (e.work for e in race(Job(DATA, "famer", {}, KFold(2))).results)
    assert nsk.avoided == migraph.avoided == 0 < nsk.bounds_cost
    assert stk.avoided == famer.avoided == nsk.all_pairs
