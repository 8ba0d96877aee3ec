"""FAMER's linear solver fits the kernel solver's SVM, and says when it is used."""

import warnings

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

from engine.exports.matrix import bag_matrix
from engine.inspection.inspector import Inspector
from engine.methods.contract import live
from engine.methods.contract.trials import Trials
from engine.methods.famer import coded_bags, descent
from engine.methods.famer import settings as famer_settings
from engine.methods.famer.estimator import UNFINISHED_NOTE
from engine.methods.famer.hashes import HashSettings, draw_hashes
from engine.methods.famer.hashing import hash_codes
from engine.methods.famer.sampling_error import sampled_bags
from engine.methods.shared.svm import Loss
from engine.runtime import limits
from engine.runtime.counters import Counter
from engine.runtime.threads import Workers
from engine.storage.model import train
from engine.storage.model_file import load_model, save_model
from engine.targets.classes.target import ClassTarget
from milgui import FAMER, BagSet, Cancelled, DataError, Job, KFold, Monitor, run
from tests.engine.methods.shared import twins
from tests.engine.methods.shared.test_estimators import StoppedMidway

LINEAR = {"solver": "linear", "n_hashes": 70}


def mixed_sizes(seed=1, n_bags=40, classes=2):
    """Bags beyond 80 instances are kept as counts, and the others as codes."""
    return BagSet.from_bags(*twins.random_bags(seed, n_bags, classes=classes, largest=120))


def decisions(data, **settings):
    return FAMER(**LINEAR | settings).fit(data[:-9]).decision_function(data[-9:])


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
@pytest.mark.parametrize("family", ["mixed", "hyperplanes"])
def test_the_codes_are_the_twins(family, storage):
    bags, _ = twins.random_bags(1, n_bags=6, density=0.7)
    data, workers = BagSet.from_bags(list(map(storage, bags))), Workers(2, Monitor())
    hashes = draw_hashes(data, HashSettings(family, 21, None, 2.0, "zscore"), 0, workers)
    expected = twins.hash_codes(hashes, np.vstack(bags))
    assert np.array_equal(hash_codes(data, hashes, workers), expected)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"cost": 1},
        {"cost": 1e6},
        {"cost": 1e-3, "balanced": False},
        {"gamma": 1e-6},
        {"gamma": 0.5, "weighted": False},
        {"normalize": False, "cost": 1e4, "gamma": 1},
        {"n_bits": 10, "n_hashes": 9},
        {"n_hashes": 261},
    ],
    ids=str,
)
def test_both_solvers_agree(settings, classes):
    data = mixed_sizes(classes=classes)
    expected = decisions(data, **settings, solver="kernel")
    np.testing.assert_allclose(decisions(data, **settings), expected, atol=0.01)


def test_of_equally_good_intercepts_the_middle_one_is_taken():
    def intercept(limits):
        loss = Loss(np.sign(limits), np.minimum(limits, 0), np.maximum(limits, 0))
        return descent.best_intercept(loss.wanted - [0.9, -0.5, 0.7, -0.8], loss)

    assert intercept([2, -1, 1, -2.0]) == pytest.approx(0.1)
    assert intercept([4, -1, 1, -2.0]) == pytest.approx(0.9)


def test_both_agree_on_bags_that_are_nearly_alike():
    random = np.random.default_rng(0)
    shared = random.normal(size=(900, 4))
    bags = [np.vstack([shared, random.normal(n % 2, size=(1, 4))]) for n in range(30)]
    data = BagSet.from_bags(bags, np.arange(30) % 2)
    expected = decisions(data, solver="kernel")
    np.testing.assert_allclose(decisions(data), expected, atol=0.05 * expected.std())


@pytest.mark.parametrize("name", ["musk1", "protein"])
def test_both_agree_on_real_data(name, benchmark_set):
    data = benchmark_set(name)
    kernel, linear = (
        run(Job(data, "famer", {"solver": solver, "n_hashes": 256}, KFold(3))).answers.scores
        for solver in ("kernel", "linear")
    )
    np.testing.assert_allclose(linear, kernel, atol=0.01)


def test_neither_threads_nor_what_is_kept_change_a_bit(monkeypatch):
    data = mixed_sizes(n_bags=24, classes=3)
    expected = decisions(data, n_jobs=1, cost=1)
    assert np.array_equal(decisions(data, n_jobs=3, cost=1), expected)
    monkeypatch.setattr(coded_bags, "KEPT_BYTES", 30_000)
    monkeypatch.setattr(coded_bags, "PASSING_BYTES", 20_000)
    monitor = Monitor()
    famer = FAMER(**LINEAR, cost=1).fit(data[:-9], monitor=monitor)
    assert np.array_equal(famer.decision_function(data[-9:]), expected)
    assert monitor.snapshot()[Counter.HASHES] > 5 * 70 * data.n_instances


def test_shuffled_labels_score_at_chance():
    bags, labels = twins.random_bags(4, n_bags=60, n_features=20, largest=4)
    random = np.random.default_rng(0)

    def accuracy(labels):
        return run(Job(BagSet.from_bags(bags, labels), "famer", LINEAR, KFold(3))).scores.accuracy

    assert accuracy(labels) > 0.9
    assert 0.42 < np.mean([accuracy(random.permutation(labels)) for _ in range(8)]) < 0.58


@pytest.mark.parametrize("classes", [2, 3])
def test_instances_and_support_bags_add_up_to_the_decision_value(classes):
    result = run(Job(mixed_sizes(classes=classes), "famer", LINEAR | {"gamma": 1}, KFold(2)))
    inspector = Inspector(result)
    for bag in range(4):
        found = inspector.decision(bag, Monitor())
        value = pytest.approx(result.answers.scores[bag, found.code], abs=1e-9)
        assert found.instances.sum() + found.remainder == value
        assert found.support.terms.sum() + found.support.intercept == value


def test_the_size_of_the_data_chooses_the_solver():
    data, famer = mixed_sizes(), FAMER()
    small, large = (BagSet.from_bags(np.zeros((2, size, 1)), [0, 1]) for size in (3, 100))
    assert [famer._solver_for(small, n) for n in (1000, 1001)] == ["kernel", "linear"]
    assert [famer._solver_for(large, n) for n in (3000, 3500)] == ["kernel", "linear"]
    middling = BagSet.from_bags(np.zeros((2, 60, 1)), [0, 1])  # slower as codes than as counts
    assert famer._solver_for(middling, 3500) == "kernel"
    assert [famer._solver_for(large, n, 20) for n in (4000, 4001)] == ["kernel", "linear"]
    assert [FAMER(n_bits=10)._solver_for(data, n) for n in (512, 513)] == ["kernel", "linear"]
    assert FAMER(solver="kernel")._solver_for(data, 10**6) == "kernel"
    assert not hasattr(famer, "solver_")
    assert famer.fit(data).solver_ == "kernel"


def test_a_run_says_that_it_was_linear_and_counts_what_it_did(monkeypatch):
    data = mixed_sizes(classes=3)
    job = Job(data, "famer", {"n_hashes": 70}, KFold(2))
    kernel = run(job)
    monkeypatch.setattr(famer_settings, "MOST_KERNEL_BAGS", 19)
    linear = run(job)
    assert (kernel.warnings, linear.warnings) == ((), (live.LINEAR_SOLVER(),))
    assert linear.work[Counter.SETTLED] == linear.work.all_pairs
    # Each fold hashes every bag, and its training bags once more for the picture. The first
    # fold hashes some of those yet again, for the sampling error.
    first = data.sizes[linear.folds[0] != 0]
    hashes = FAMER(n_hashes=70).fit(data).model_.hashes
    n_hashed = 3 * data.n_instances + first[sampled_bags(len(first), hashes)].sum()
    assert linear.work[Counter.HASHES] == 70 * n_hashed
    pictures = [each.posted[live.KERNEL].matrix for each in (kernel, linear)]
    np.testing.assert_allclose(*pictures, rtol=1e-5)


def test_tuning_hashes_once_for_all_costs_and_gives_each_ones_own_answers():
    job = Job(mixed_sizes(), "famer", LINEAR, KFold(2))
    costs, monitor = (0.1, 1, 10), Monitor()
    trials = Trials(
        FAMER(**LINEAR),
        [{"cost": cost} for cost in costs],
        job.data,
        ClassTarget.of(job.data.labels, None),
        run(job).splits,
        0,
        monitor,
        lambda _: None,
    )
    outcomes = dict(FAMER(**LINEAR)._run_trials(trials))
    assert monitor.snapshot()[Counter.HASHES] == 2 * 70 * job.data.n_instances
    for number, cost in enumerate(costs):
        alone = run(Job(job.data, "famer", LINEAR | {"cost": cost}, KFold(2)))
        assert np.array_equal(outcomes[number][0].scores, alone.answers.scores)


def test_not_converging_is_said(monkeypatch):
    data = mixed_sizes()
    with warnings.catch_warnings(action="error"):
        FAMER(**LINEAR).fit(data)
    monkeypatch.setattr(descent, "MOST_VISITS", 0)
    monkeypatch.setattr(descent, "CHEAP_VISITS", 0)
    with pytest.warns(ConvergenceWarning, match="ran out of steps"):
        FAMER(**LINEAR).fit(data)
    assert UNFINISHED_NOTE in run(Job(data, "famer", LINEAR, KFold(2))).warnings


def test_degenerate_folds_get_answers():
    alike = [np.zeros((size, 2)) for size in (1, 3, 2, 40)]
    assert np.abs(FAMER(**LINEAR).fit(alike, [0, 1, 0, 1]).decision_function(alike)).max() <= 1
    answers = FAMER(**LINEAR).leave_one_out(twins.random_bags(11, 4)[0], ["a", "a", "a", "b"])
    assert answers.probabilities[3].tolist() == [1, 0]


def test_stop_works_at_every_stage():
    job, whole = Job(mixed_sizes(n_bags=8), "famer", LINEAR, KFold(2), n_jobs=1), StoppedMidway(0)
    run(job, whole)
    for calls in range(1, -whole.calls // 2, 2):
        monitor = StoppedMidway(calls)
        with pytest.raises(Cancelled):
            run(job, monitor)
        assert monitor.snapshot().progress < 1


def test_a_tuned_model_comes_back_from_its_file(tmp_path):
    data = BagSet.from_bags(*twins.random_bags(2, n_bags=10, largest=3))
    model = train(Job(data, "famer", LINEAR, KFold(2), tune=True))
    save_model(model, tmp_path / "a.milmodel")
    loaded = load_model(tmp_path / "a.milmodel").estimator
    assert loaded.solver_ == model.estimator.solver_ == "linear"
    assert np.array_equal(loaded.decision_function(data), model.estimator.decision_function(data))


def test_a_kernel_matrix_is_exported_whatever_the_solver_unless_it_cannot_fit(monkeypatch):
    linear, kernel = (
        bag_matrix(Job(mixed_sizes(), "famer", LINEAR | {"solver": solver}))
        for solver in ("linear", "kernel")
    )
    assert np.array_equal(linear, kernel)
    monkeypatch.setattr(limits, "available_memory", lambda: 10**10)
    count = 40_000
    many = BagSet.from_arrays(np.zeros((count, 1)), np.arange(count + 1), np.arange(count) % 2)
    for method in ("famer", "nsk", "stk", "migraph"):
        with pytest.raises(DataError, match=r"40,000 bags needs about .* fewer bags"):
            bag_matrix(Job(many, method))
    with pytest.raises(DataError, match="Use the linear solver"):
        FAMER(solver="kernel").fit(many)
