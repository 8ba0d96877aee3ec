import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from engine.methods.citation.plus.eight_bit_route import EightBitRoute
from engine.methods.citation.plus.sparse_route import SparseRoute
from engine.methods.citation.plus.tree_route import TreeRoute
from milgui import BagSet, CitationKNN, DataError, SettingsError, load_sample
from tests.engine.methods.citation import twin
from tests.engine.methods.citation.awkward import awkward_case

MUSK1 = load_sample("musk1")


def test_it_works_with_scikit_learns_tools():
    knn = clone(CitationKNN(references=3))
    as_list = cross_val_score(knn, list(MUSK1), MUSK1.labels, scoring="roc_auc")
    assert np.array_equal(as_list, cross_val_score(knn, MUSK1, MUSK1.labels, scoring="roc_auc"))
    assert as_list.mean() > 0.8
    search = GridSearchCV(knn, {"citers": [0, 4], "distance": ["min", "max"]}, error_score="raise")
    assert search.fit(MUSK1, MUSK1.labels).score(MUSK1, MUSK1.labels) > 0.8


@pytest.mark.parametrize("distance", ["min", "max"])
def test_a_pickled_model_votes_the_same(variant, distance):
    knn = CitationKNN(variant=variant, distance=distance).fit(MUSK1[::2])
    assert np.array_equal(
        pickle.loads(pickle.dumps(knn)).votes(MUSK1[1::2]), knn.votes(MUSK1[1::2])
    )


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("zscore", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_scaling_is_learned_from_the_training_bags(variant, scaling, scaler):
    training, new = MUSK1[::2], MUSK1[1::2]
    fitted = scaler().fit(training.matrix)
    by_hand = CitationKNN().fit([fitted.transform(bag) for bag in training], training.labels)
    knn = CitationKNN(variant=variant, scaling=scaling)
    assert np.array_equal(
        knn.fit(training).votes(new), by_hand.votes([fitted.transform(bag) for bag in new])
    )
    few = MUSK1[35:60]
    refitted = cross_val_predict(knn, few, few.labels, cv=LeaveOneOut(), method="predict_proba")
    assert np.array_equal(knn.leave_one_out(few).probabilities, refitted)


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        ([0, 1], None, 0),
        ([1, -1], None, -1),
        ([1, 2], None, 2),
        (["yes", "zilch"], None, "zilch"),
        (["cat", "dog"], None, "cat"),
        ([True, False], None, False),
        ([0, 1], 0, 1),
        ([-1, 1], "-1", 1),
    ],
)
def test_a_tied_vote_goes_to_the_negative_class(labels, positive, expected):
    knn = CitationKNN(2, 0, positive_label=positive).fit([[[0.0]], [[3.0]]], labels)
    assert knn.predict([[[1.0]], [[2.0]]]).tolist() == [expected] * 2


def test_a_model_without_an_index_keeps_working_until_it_is_refitted():
    knn = CitationKNN(variant="heap").fit(MUSK1[::2])
    votes = knn.votes(MUSK1[1:9:2])
    assert np.array_equal(knn.set_params(variant="falcon+").votes(MUSK1[1:9:2]), votes)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"references": -1}, "references is -1"),
        ({"citers": 2.5}, "whole number"),
        ({"citers": True}, "whole number"),
        ({"distance": "mean"}, "min, max"),
        ({"variant": "eagle"}, "original, heap"),
        ({"scaling": None}, "zscore"),
        ({"landmark_density": float("nan")}, "0.001 to 1"),
        ({"n_jobs": 0}, "threads"),
        ({"random_state": -1}, "seed"),
        ({"positive_label": 7}, "not among the labels: 0, 1"),
    ],
)
def test_a_bad_setting_is_named(settings, words):
    with pytest.raises(SettingsError, match=words):
        CitationKNN(**settings).fit(MUSK1)


def test_bad_bags_are_named():
    with pytest.raises(NotFittedError):
        CitationKNN().predict(MUSK1)
    with pytest.raises(DataError, match="3 labels for 92 bags"):
        CitationKNN().fit(MUSK1, [0, 1, 0])
    with pytest.raises(DataError, match="two classes"):
        CitationKNN().fit(MUSK1, np.ones(92))
    with pytest.raises(DataError, match="2 features, but the training bags have 166"):
        CitationKNN().fit(MUSK1).predict([np.zeros((1, 2))])
    with pytest.raises(DataError, match="once scaled"):
        CitationKNN(scaling="minmax").fit([[[0.0]], [[1e-100]]], [0, 1]).predict([[[1e100]]])


def test_any_r_and_c_however_large(variant):
    votes = CitationKNN(10**30, 10**30, variant=variant).leave_one_out(MUSK1).votes
    assert (votes.sum(axis=1) == 2 * 91).all()


@pytest.mark.parametrize("kind", ["ties", "clusters"])
@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_answers_every_r_and_c(kind, seed):
    bags, labels, _, _ = awkward_case(kind, seed)
    everyone, table = np.arange(len(bags)), twin.hausdorff_table(bags, "max")
    for folds in (None, everyone % 3):
        sweep = CitationKNN(distance="max").sweep(bags, labels, folds=folds)
        for references, citers in [(0, 0), (0, 10), (10, 0), (2, 4), (7, 3), (10, 10)]:
            answers = sweep.answers(references, citers)
            fold_of = everyone if folds is None else folds
            twin.assert_matches(answers, table, labels, fold_of, everyone, references, citers)
            assert sweep.accuracy[references, citers] == np.mean(answers.predictions == labels)
    with pytest.raises(SettingsError, match="0 to 10"):
        sweep.answers(11, 0)


def test_a_sweep_with_scaling_refits_per_fold():
    knn, few = CitationKNN(3, 5, scaling="zscore"), MUSK1[30:60]
    sweep, single = knn.sweep(few), knn.leave_one_out(few)
    assert np.array_equal(sweep.answers(3, 5).votes, single.votes)
    assert sweep.accuracy[3, 5] == np.mean(single.predictions == few.labels)


def test_the_route_follows_the_data():
    random = np.random.default_rng(0)
    noise = random.normal(size=(4000, 200))
    for values, route in [
        (noise, EightBitRoute),
        (noise + 9 * noise[np.arange(4000) % 3], EightBitRoute),
        (noise[:, :4] @ random.normal(size=(4, 200)), TreeRoute),
        (noise * (random.random(noise.shape) < 0.01), SparseRoute),
    ]:
        data = BagSet.from_arrays(values, np.arange(0, 4001, 20), np.arange(200) % 2)
        assert isinstance(CitationKNN().fit(data)._model.searcher.routes.first, route)


def peak_bytes(action):
    action()  # compiles
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_sparse_data_is_never_made_dense():
    matrix = random_array((1000, 100_000), density=2e-4, rng=0)
    data = BagSet.from_arrays(matrix, np.arange(0, 1001, 5), np.arange(200) % 2)
    _, peak = peak_bytes(lambda: CitationKNN(scaling="zscore").fit(data).votes(data[:20]))
    assert peak < 1000 * 100_000 * 8 / 20


def test_bags_that_all_tie_need_no_table():
    n = 3000
    instances = np.random.default_rng(0).normal(size=(2 * n, 4))
    instances[::2] = 0
    data = BagSet.from_arrays(instances, np.arange(0, 2 * n + 1, 2), np.arange(n) % 2)
    answers, peak = peak_bytes(lambda: CitationKNN(n_jobs=2).leave_one_out(data))
    assert (answers.votes.sum(axis=1) == 2 * (n - 1)).all()
    assert peak < n * n / 2
