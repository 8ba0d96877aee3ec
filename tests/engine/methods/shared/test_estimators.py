"""What all four kernel estimators promise."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict

from engine.data.splits import Splits
from engine.methods.contract import live
from engine.methods.famer import model as famer_model
from engine.methods.registry import METHODS, rivals_of
from engine.methods.shared import smo
from engine.runtime.counters import Counter
from engine.targets.classes.target import ClassTarget
from milgui import (
    FAMER,
    NSK,
    STK,
    BagSet,
    Cancelled,
    HoldOut,
    Job,
    KFold,
    MiGraph,
    Monitor,
    SettingsError,
    race,
    run,
)
from tests.engine.methods.shared.twins import random_bags

every_estimator = pytest.mark.parametrize(
    "estimator", [FAMER(n_hashes=256), NSK(), NSK(kernel="linear"), STK(), MiGraph()], ids=repr
)
every_method = pytest.mark.parametrize("method", ["famer", "nsk", "stk", "migraph"])
every_storage = pytest.mark.parametrize("storage", [np.asarray, csr_array])


def changed(estimator, **settings):
    return clone(estimator).set_params(**settings)


@every_estimator
@every_storage
def test_a_prediction_does_not_depend_on_the_other_queries(estimator, storage):
    bags, labels = random_bags(1, n_bags=40, classes=3, largest=150)
    bags = list(map(storage, bags))
    fitted = clone(estimator).fit(bags[:27], labels[:27])
    together = fitted.decision_function([*bags[27:], bags[0] * 1e100])[:-1]
    assert np.array_equal(together, [fitted.decision_function([bag])[0] for bag in bags[27:]])
    assert np.array_equal(together, fitted.decision_function(bags[:26:-1])[::-1])


def test_hashing_queries_in_batches_changes_nothing(monkeypatch):
    bags, labels = random_bags(1)
    famer = FAMER().fit(bags, labels)
    at_once = famer.decision_function(bags)
    monkeypatch.setattr(famer_model, "QUERY_BINS", 5 * famer._model.hashes.n_bins)
    assert np.array_equal(famer.decision_function(bags), at_once)


@every_estimator
def test_the_thread_count_changes_no_bit(estimator):
    bags, labels = random_bags(2, n_bags=60, n_features=150, classes=3, largest=90)
    one, *more = (
        changed(estimator, n_jobs=jobs).fit(bags, labels).decision_function(bags[:9])
        for jobs in (1, 2, 4)
    )
    assert all(np.array_equal(one, other) for other in more)


@every_estimator
def test_nothing_about_the_held_out_bags_reaches_a_fold(estimator):
    bags, labels = random_bags(3, n_bags=30)
    classes, codes = ClassTarget.of(labels).classes, ClassTarget.of(labels).codes
    splits = Splits.holding_out(np.arange(20, 30), 30)

    def scores(bags, codes):
        data = BagSet.from_bags(bags, codes)
        return estimator._answer_folds(data, ClassTarget(classes, codes), splits, Monitor())[
            0
        ].scores

    honest = scores(bags, codes)
    assert np.array_equal(honest, scores(bags, np.r_[codes[:20], 1 - codes[20:]]))
    assert np.array_equal(honest[:-1], scores([*bags[:-1], bags[-1] * 1000], codes)[:-1])
    assert not np.array_equal(honest, scores(bags, np.r_[1 - codes[:2], codes[2:]]))


@pytest.mark.slow_after_first
@every_method
def test_shuffled_labels_score_at_chance(method):
    bags, labels = random_bags(4, n_bags=60, n_features=20, largest=4)
    random = np.random.default_rng(0)

    def accuracy(labels):
        return run(Job(BagSet.from_bags(bags, labels), method, {}, KFold(5))).scores.accuracy

    assert accuracy(labels) > 0.9
    assert 0.42 < np.mean([accuracy(random.permutation(labels)) for _ in range(10)]) < 0.58


@pytest.mark.parametrize("method", rivals_of(METHODS["famer"]), ids=lambda method: method.name)
def test_a_job_equals_cross_val_predict_with_a_new_seed_for_each_repeat(method):
    data = BagSet.from_bags(*random_bags(5))
    result = run(Job(data, method.name, {}, KFold(3, repeats=2), seed=7))
    for seed, answers in enumerate(result.repeats, 7):
        folds = StratifiedKFold(3, shuffle=True, random_state=seed)
        estimator = method.estimator(random_state=seed)
        expected = cross_val_predict(estimator, data, data.labels, cv=folds, method="predict_proba")
        assert np.array_equal(answers.probabilities, expected)


def test_the_seed_decides_famers_hashes():
    bags, labels = random_bags(5)
    first, again, other = (
        FAMER(random_state=seed).fit(bags, labels).decision_function(bags) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@every_estimator
def test_scikit_learn_can_search_and_pickle_it(estimator):
    bags, labels = random_bags(6, largest=3)
    names = np.array(["no", "yes"])[labels]
    with pytest.raises(NotFittedError):
        estimator.decision_function(bags)
    search = GridSearchCV(estimator, {"cost": [1, 10]}, cv=2, scoring="roc_auc").fit(bags, names)
    assert search.best_score_ > 0.8
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert np.array_equal(restored.decision_function(bags), search.decision_function(bags))


@every_estimator
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_agree_with_predictions_and_follow_the_decisions(estimator, classes):
    bags, labels = random_bags(7, n_bags=45, classes=classes)
    answers = clone(estimator).fit(bags[:30], labels[:30]).classify(bags[30:])
    np.testing.assert_allclose(answers.probabilities.sum(axis=1), 1)
    assert np.array_equal(answers.probabilities.argmax(axis=1), answers.codes)
    assert np.array_equal(answers.probabilities.argsort(axis=1), answers.scores.argsort(axis=1))


@pytest.mark.parametrize("positive", [0, 1])
def test_a_decision_of_zero_goes_to_the_negative_class(positive):
    answers = ClassTarget.of([0, 1], positive).classes.answers(np.zeros((1, 1)))
    assert answers.codes[0] == answers.probabilities[0].argmax() == 1 - positive


@every_estimator
def test_the_defaults_ignore_each_features_scale(estimator):
    bags, labels = random_bags(8)
    stretched = [bag * 2.0 ** np.array([-300, -20, 0, 5, 20, 100, 400]) for bag in bags]
    np.testing.assert_allclose(
        clone(estimator).fit(stretched, labels).decision_function(stretched),
        clone(estimator).fit(bags, labels).decision_function(bags),
        atol=1e-9,
    )


@pytest.mark.slow
@every_estimator
def test_dense_sparse_and_float32_bags_can_be_mixed(estimator):
    bags, labels = random_bags(9, density=0.5)
    singles = [bag.astype(np.float32) for bag in bags]
    forms = [[bag.astype(float) for bag in singles], singles, list(map(csr_array, singles))]
    expected = clone(estimator).fit(forms[0], labels).decision_function(forms[0])
    for training in forms:
        fitted = clone(estimator).fit(training, labels)
        for queries in forms:
            np.testing.assert_allclose(fitted.decision_function(queries), expected, atol=5e-3)


@every_estimator
@every_storage
def test_degenerate_and_wild_bags_get_finite_answers(estimator, storage):
    alike = [storage(np.zeros((size, 2))) for size in (1, 3, 2, 40)]
    tiny = [storage(np.full((2, 2), size * 1e-100)) for size in (1, 3, 2, 40)]
    wild = storage(np.array([[1e140, -1e140], [0, 1]]))
    for training in (alike, tiny):
        fitted = clone(estimator).fit(training, [0, 1, 0, 1])
        assert np.isfinite(fitted.predict_proba([*training, wild])).all()


@every_estimator
def test_missing_values_are_filled_from_the_training_bags(estimator):
    bags, labels = random_bags(10)
    fitted = clone(estimator).fit(bags, labels)
    holed, filled = bags[0].copy(), bags[0].copy()
    holed[0, 2], filled[0, 2] = np.nan, np.vstack(bags)[:, 2].mean()
    np.testing.assert_allclose(
        fitted.decision_function(BagSet.from_bags([holed], allow_missing=True)),
        fitted.decision_function([filled]),
    )


@every_estimator
def test_a_fold_with_one_class_predicts_it(estimator):
    answers = estimator.leave_one_out(random_bags(11, n_bags=4)[0], ["a", "a", "a", "b"])
    assert answers.predictions[3] == "a"
    assert answers.probabilities[3].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (FAMER(n_bits=13), "Bits per hash must be a whole number from 1 to 12"),
        (FAMER(gamma=0), "Gamma"),
        (FAMER(family="md5"), "one of mixed, stripes, thresholds, hyperplanes"),
        (FAMER(n_bits=12, n_hashes=65536), "Use fewer bits or fewer hashes"),
        (NSK(kernel="poly"), "one of rbf, linear"),
        (MiGraph(cost=float("nan")), "Cost"),
        (STK(degree=20, normalize=False, scaling="none"), "too large for the SVM"),
    ],
    ids=repr,
)
def test_bad_settings_are_refused_with_their_cause(estimator, message):
    with pytest.raises(SettingsError, match=message):
        estimator.fit(*random_bags(12))


@every_storage
@pytest.mark.parametrize("protocol", [KFold(3, 2), HoldOut(4)], ids=str)
def test_the_counts_are_what_each_method_did(protocol, storage):
    bags, labels = random_bags(13, largest=100)
    data = BagSet.from_bags(list(map(storage, bags)), labels)
    nsk, stk, migraph, famer = (
        each.work for each in race(Job(data, "famer", {}, protocol)).results
    )
    folds = 6 if isinstance(protocol, KFold) else 1
    within_bags = folds * int(data.sizes @ data.sizes)
    for work in (nsk, stk, migraph, famer):
        assert work[Counter.SETTLED] == work.all_pairs == nsk[Counter.UNAVOIDED]
    assert migraph[Counter.UNAVOIDED] == migraph.all_pairs
    assert (nsk[Counter.GROUPING], migraph[Counter.GROUPING]) == (within_bags, 3 * within_bags)
    assert stk.distance_calculations == famer.distance_calculations == 0
    assert famer[Counter.HASHES] == folds * data.n_instances * 1024
    assert famer[Counter.PROJECTIONS] == folds * data.n_instances * 256


def test_a_race_does_not_hand_famers_gamma_to_the_rbf_kernels():
    job = Job(BagSet.from_bags(*random_bags(13)), "famer", {"gamma": 3, "cost": 2})
    nsk, _, migraph, famer = (entrant.settings for entrant in job.entrants())
    assert (nsk["gamma"], migraph["gamma"], famer["gamma"]) == (None, None, 3)
    assert nsk["cost"] == 2


def test_what_is_posted_describes_the_last_fold(monkeypatch):
    monkeypatch.setattr(live, "MOST_BAGS_SHOWN", 10)
    data = BagSet.from_bags(*random_bags(14, n_bags=30, classes=3))
    result = run(Job(data, "famer", {}, KFold(3)))
    picture = result.posted[live.KERNEL]
    assert (picture.matrix.shape, picture.n_training) == ((10, 10), 20)
    assert picture.labels.tolist() == sorted(data.labels[picture.ids.astype(int)])
    assert (result.splits.folds[0, picture.ids.astype(int)] != 2).all()
    each, so_far = live.fold_scores(result.posted, data)
    ends = live.fold_ends(result.splits, data.sizes, result.work.all_pairs)
    assert np.array_equal(ends, result.posted[live.FOLDS].ends)
    assert ends[-1] == result.work.all_pairs
    assert so_far[-1] == pytest.approx(result.scores.accuracy) == each.mean()


class StoppedMidway(Monitor):
    """Stopped just as the given call of compiled code gets its meter."""

    def __init__(self, calls):
        super().__init__()
        self.calls = calls

    def meter(self, lane=0):
        self.calls -= 1
        if self.calls == 0:
            self.cancel()
        return super().meter(lane)


@every_method
@every_storage
def test_stop_works_at_every_stage(method, storage):
    bags, labels = random_bags(15, n_bags=8)
    job = Job(BagSet.from_bags(list(map(storage, bags)), labels), method, {}, KFold(2), n_jobs=1)
    whole = StoppedMidway(0)
    run(job, whole)
    for calls in range(1, -whole.calls // 2 + 1):
        monitor = StoppedMidway(calls)
        with pytest.raises(Cancelled):
            run(job, monitor)
        assert monitor.snapshot().progress < 1


def test_stop_ends_an_svm_that_would_take_long(monkeypatch):
    monitor, optimise, rounds = Monitor(), smo._optimise, []

    def never_done(*arguments):
        rounds.append(optimise(*arguments))
        monitor.cancel()
        return False

    monkeypatch.setattr(smo, "_optimise", never_done)
    job = Job(BagSet.from_bags(*random_bags(16, classes=3)), "stk", {}, KFold(3))
    with pytest.raises(Cancelled):
        run(replace(job, n_jobs=1), monitor)
    assert len(rounds) == 1
    assert "folds" not in monitor.posted


def test_the_declarations_load_neither_numba_nor_scikit_learn():
    script = "import sys, milgui.cli; sys.exit(bool({'numba', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_famer_learns_musk1(benchmark_set):
    assert run(Job(benchmark_set("musk1"), "famer")).scores.accuracy > 0.8
