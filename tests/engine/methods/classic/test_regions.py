"""Diverse Density, EM-DD, APR and MissSVM: planted problems, and slow, obvious twins."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.svm import SVC

from engine.data.bags import BagSet
from engine.methods.classic import apr, sample
from engine.methods.classic.concepts import best_cut
from engine.methods.classic.likelihood import Evidence, Scratch, climb
from engine.runtime.threads import Workers
from milgui import APR, EMDD, DiverseDensity, Job, KFold, MissSVM, Monitor, run

ALONE = Workers.of(1, None)
CENTRE, HALF_SIDE = np.array([3.0, -2.0]), 0.6


def planted(seed, n_bags=60):
    """A positive bag's first instance lies in a square on two of four features. No other does."""
    random, bags = np.random.default_rng(seed), []
    for label in np.arange(n_bags) % 2:
        bag = random.uniform(-5, 5, (12, 4))
        bag = bag[np.abs(bag[:, :2] - CENTRE).max(axis=1) > 2 * HALF_SIDE][:6]
        if label:
            bag[0, :2] = CENTRE + random.uniform(-HALF_SIDE, HALF_SIDE, 2)
        bags.append(bag)
    return BagSet.from_bags(bags, np.arange(n_bags) % 2)


@pytest.mark.parametrize("kind", [DiverseDensity, EMDD, APR])
@pytest.mark.parametrize("positive", [0, 1])
def test_it_finds_the_planted_instances(kind, positive):
    data, new = planted(0), planted(1)
    model = kind(positive_label=positive).fit(
        data, data.labels == positive if positive else 1 - data.labels
    )
    assert np.mean((model.predict(new) == positive) == new.labels) > 0.9
    scores = model.instance_scores(new)
    assert np.mean([each.argmax() == 0 for each in scores[1::2]]) > 0.9
    np.testing.assert_allclose(
        [each.max() for each in scores], model.classify(new).scores[:, positive]
    )


@pytest.mark.parametrize("kind", [DiverseDensity, EMDD])
def test_the_concept_is_the_planted_one(kind):
    state = kind().fit(planted(0))._saved_state()
    point = state["points"][0] / state["scale"] + state["centre"]
    np.testing.assert_allclose(point[:2], CENTRE, atol=0.3)
    scales = np.abs(state["scales"][0])
    assert scales[:2].min() > 4 * scales[2:].max()


def test_the_box_is_the_planted_one():
    state = APR().fit(planted(0))._saved_state()
    np.testing.assert_allclose(
        (state["centres"][0] / state["scale"] + state["centre"])[:2], CENTRE, atol=0.2
    )
    sides = 1 / (state["per_side"][0] * state["scale"])[:2]
    assert (sides > 2 * HALF_SIDE).all()
    assert (sides < 4 * HALF_SIDE).all()


def twin_loss(concept, bags, labels):
    point, scales = np.split(concept, 2)
    none = np.array(
        [np.prod(1 - np.exp(-(((bag - point) * scales) ** 2).sum(axis=1))) for bag in bags]
    )
    return -np.log(np.where(labels, 1 - none, none)).sum()


def test_the_search_reaches_the_likelihood_that_scipy_does():
    random = np.random.default_rng(0)
    bags, labels = random.normal(size=(40, 3, 2)), np.arange(40) % 2 == 1
    bags[labels, 0] = random.normal(1, 0.5, (20, 2))
    values, concept = np.zeros((120, 16), np.float32), np.zeros(32, np.float32)
    values[:, :2], used = bags.reshape(-1, 2), [0, 1, 16, 17]
    concept[used] = start = np.array([0.5, 0.7, 1, 0.6])
    evidence = Evidence(values, np.arange(120), np.arange(0, 121, 3), labels)
    first, last = (
        climb(evidence, concept, steps, Scratch.of(32, 3), ALONE.meter()) for steps in (0, 200)
    )
    best = minimize(twin_loss, start, (bags, labels))
    assert first == pytest.approx(twin_loss(start, bags, labels), rel=1e-5)
    assert last == pytest.approx(best.fun, rel=1e-4)
    np.testing.assert_allclose(concept[used], best.x, atol=0.02)
    concept[used] = 100, 100, 1, 1  # where every chance underflows
    nearest = ((bags[labels] - 100) ** 2).sum(axis=2).min(axis=1)
    far = climb(evidence, concept, 0, Scratch.of(32, 3), ALONE.meter())
    assert far == pytest.approx(nearest.sum(), rel=1e-5)


def test_a_threshold_lies_between_different_distances():
    assert best_cut(np.array([1.0, 2, 2, 6]), np.array([True, True, False, False])) == (4, 0.75)


def twin_grow(bags):
    def size(rows):
        return np.ptp(np.array(list(rows)), axis=0).sum()

    middle = (
        np.max([bag.min(axis=0) for bag in bags], axis=0)
        + np.min([bag.max(axis=0) for bag in bags], axis=0)
    ) / 2
    everyone = [(number, row) for number, bag in enumerate(bags) for row in bag]
    chosen = dict([min(everyone, key=lambda each: ((each[1] - middle) ** 2).sum())])
    while len(chosen) < len(bags):
        left = [each for each in everyone if each[0] not in chosen]
        chosen.update([min(left, key=lambda each: size([*chosen.values(), each[1]]))])
        before = np.inf
        while size(chosen.values()) < before:
            before = size(chosen.values())
            for number in chosen:
                others = [row for other, row in chosen.items() if other != number]
                rows = [chosen[number], *bags[number]]
                chosen[number] = rows[np.argmin([size([*others, row]) for row in rows])]
    return np.array(list(chosen.values()))


@pytest.mark.parametrize("seed", range(4))
def test_the_box_grows_as_its_twin_does(seed):
    bags = np.random.default_rng(seed).normal(size=(8, 5, 20)).astype(np.float32)
    instances = bags.reshape(-1, 20)
    offsets = np.arange(0, 41, 5)
    rows = apr.grow(instances, offsets, apr.central_instance(instances, offsets), ALONE)
    assert np.array_equal(instances[rows], twin_grow(bags))


def test_a_feature_rules_out_by_the_margin_or_by_being_the_farthest():
    negatives = np.array([[3, 0, 0, 2.5], [3, 0, 0, 0], [1.2, 1.1, 1.5, 0], [0, 0, 0, 0]])
    assert apr.discriminate(negatives, -np.ones(4), np.ones(4), 1.0, ALONE).tolist() == [0, 2]


def test_the_widened_box_leaves_epsilon_outside():
    values = np.array([0.0, 0.3, 1.0])
    model = APR(tau=0.9, epsilon=0.1).fit([[[each]] for each in (*values, 9)], [1, 1, 1, 0])
    state = model._saved_state()
    high = ((state["centres"] + 0.5 / state["per_side"]) / state["scale"] + state["centre"]).item()
    assert norm.sf(high, values, 0.5 / norm.ppf(0.95)).mean() == pytest.approx(0.05, rel=1e-4)


def test_misssvm_ends_where_its_twin_would_stay():
    """Given its own signs and witnesses, a plain weighted SVM gives its scores again."""
    data = planted(0, 20)
    model = MissSVM(gamma=0.05, scaling="none", rounds=100, unlabelled_weight=0.5).fit(data)
    map_bags = model.instance_scores(data)
    scores, positive = np.concatenate(map_bags), np.repeat(data.labels == 1, data.sizes)
    witness = positive & np.concatenate([each == each.max() for each in map_bags])
    weights = np.zeros(len(scores))
    for kind, total in ((~positive, 1), (witness, 1), (positive & ~witness, 0.5)):
        weights[kind] = total * (witness | ~positive).sum() / 2 / kind.sum()
    kernel = np.exp(-0.05 * cdist(data.matrix, data.matrix, "sqeuclidean"))
    twin = SVC(C=10, kernel="precomputed").fit(kernel, witness | positive & (scores > 0), weights)
    np.testing.assert_allclose(scores, twin.decision_function(kernel), atol=0.01)


@pytest.mark.parametrize("most_rows", [100, 450])
def test_large_data_is_sampled_and_the_run_says_so(monkeypatch, most_rows):
    monkeypatch.setattr(sample, "MOST_VALUES", 16 * most_rows)
    monkeypatch.setattr(sample, "MOST_FEATURES", 3)
    drawn, of = [], sample.BagSample.of
    monkeypatch.setattr(
        sample.BagSample, "of", lambda *given: drawn.append(of(*given)) or drawn[-1]
    )
    result = run(Job(planted(0, 200), "apr", protocol=KFold(2)), Monitor())
    assert {sample.SAMPLE_NOTE, sample.FEATURES_NOTE} <= set(result.warnings)
    assert all(len(each.rows) <= most_rows and len(each.bags) >= 64 for each in drawn)
    assert (np.diff(drawn[0].offsets) == 6).all() == (most_rows == 450)  # whole bags, if they fit
