"""The members that only `auto` has, and the rules by which it weighs them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from engine.methods.auto.soft_maximum import sample
from engine.methods.auto.soft_maximum.estimator import SoftMaximum
from engine.methods.auto.weights import InnerResult, instance_weights, soft_weights
from engine.targets.classes.target import ClassTarget
from milgui import AutoMIL, BagSet, MInD
from milgui.generated_slides import generated_slides


def posts(n_bags, seed):
    """Bags of word counts. One post of a positive bag has rare words, each of which occurs once."""
    random, labels = np.random.default_rng(seed), np.arange(n_bags) % 2
    bags = np.zeros((n_bags, 8, 400))
    bags[:, :, :10] = 0.3 * (random.random((n_bags, 8, 10)) < 0.3)
    rare = 10 + random.permutation(390)[: 3 * n_bags].reshape(n_bags, 3)
    for bag in np.flatnonzero(labels):
        bags[bag, 0, rare[bag]] = 1
    return BagSet.from_bags(list(bags), labels)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_word_that_no_training_bag_has_adds_to_a_distance(is_sparse):
    data = posts(60, 0)
    data = replace(data, store=csr_array(data.matrix)) if is_sparse else data
    for estimator in (MInD(scaling="none"), AutoMIL()):
        values = estimator.fit(data[:40]).decision_function(data[40:])
        assert roc_auc_score(data.labels[40:], values) > 0.95


@pytest.mark.parametrize("scaling", ["zscore", "none"])
def test_a_bag_gets_the_soft_maximum_of_its_instances_however_they_are_stored(scaling):
    data = generated_slides(30, seed=1)
    data = replace(data, store=np.maximum(data.matrix, 0).astype(np.float64) + 1000 * np.eye(32)[0])
    fitted = SoftMaximum(scaling=scaling).fit(data)
    values = fitted.decision_function(data)
    expected = [logsumexp(each) - np.log(len(each)) for each in fitted.instance_scores(data)]
    assert values == pytest.approx(expected)
    sparse = SoftMaximum(scaling=scaling).fit(replace(data, store=csr_array(data.matrix)))
    assert sparse.decision_function(data) == pytest.approx(values, abs=0.01)


def test_a_sample_of_large_bags_still_has_their_rare_witnesses(monkeypatch):
    monkeypatch.setattr(sample, "_MOST_VALUES", 0)
    monkeypatch.setattr(sample, "_LEAST_ROWS", 800)
    data = generated_slides(70, seed=4)
    assert data[:50].n_instances > 8000
    fitted, new = SoftMaximum().fit(data[:50]), data[50:]
    assert roc_auc_score(new.labels, fitted.decision_function(new)) > 0.95


def inner_results(**decisions):
    truth = ClassTarget.of(np.arange(400) % 2)
    results = {
        key.replace("_", "-"): InnerResult.of([values[:, None]], truth, recentred=False)
        for key, values in decisions.items()
    }
    return results, truth


def test_members_that_say_the_same_share_their_weight_and_one_at_chance_gets_none():
    signal, noise = np.arange(400) % 2, np.random.default_rng(0).normal(size=400)
    one, other = signal + noise, signal + np.roll(noise, 2)
    results, truth = inner_results(a=one, b=one, c=one, d=other, e=np.roll(noise, 4))
    weights = soft_weights(results, truth)
    assert weights["d"] > 1.2 * weights["a"]
    assert weights["e"] == 0


def test_instances_are_scored_mostly_by_the_members_that_score_them_directly():
    values = np.arange(400) % 2 + np.random.default_rng(0).normal(size=400)
    results, truth = inner_results(soft_zscore=values, pooled_clipped=values, miles_rbf=values)
    weights = instance_weights(soft_weights(results, truth), results, truth)
    assert np.concatenate(list(weights.values())) == pytest.approx([0.8, 0.2, 0])
