"""mi-SVM, MI-SVM and attention against slow, obvious twins."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from engine.methods.attention.network import Network, Shape
from engine.targets.classes.target import cross_entropy
from engine.targets.goals import NetworkGoal
from milgui import AttentionMIL, BagMISVM, InstanceMISVM
from milgui.generated_slides import generated_slides
from tests.engine.methods.shared import twins


def fitted_svm(instances, sides, kernel):
    gamma = 1 / instances.shape[1]
    if kernel == "linear":  # ours is a · b / the total variance
        return SVC(C=10, kernel=lambda a, b: gamma * a @ b.T, class_weight="balanced").fit(
            instances, sides
        )
    return SVC(C=10, gamma=gamma, class_weight="balanced").fit(instances, sides)


def tops(scores, sizes):
    parts = np.split(scores, np.cumsum(sizes)[:-1])
    return np.concatenate([np.arange(len(part)) == part.argmax() for part in parts])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_mi_svm_relabels_as_its_twin(kernel):
    bags, labels = twins.random_bags(4, largest=6)
    sizes, instances = list(map(len, bags)), np.vstack(twins.scaled(bags, bags, "zscore"))
    sides = in_positive = np.repeat(labels == 1, sizes)
    for _ in range(20):
        scores = fitted_svm(instances, sides, kernel).decision_function(instances)
        sides = in_positive & ((scores > 0) | tops(scores, sizes))
    found = InstanceMISVM(kernel=kernel).fit(bags, labels).instance_scores(bags)
    np.testing.assert_allclose(np.concatenate(found), scores, atol=0.02)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_witnesses_of_bag_mi_svm_give_its_own_svm_again(kernel):
    bags, labels = twins.random_bags(4, largest=6)
    sizes, instances = list(map(len, bags)), np.vstack(twins.scaled(bags, bags, "zscore"))
    fitted = BagMISVM(kernel=kernel).fit(bags, labels)
    scores, in_positive = np.concatenate(fitted.instance_scores(bags)), np.repeat(labels, sizes)
    used = (in_positive == 0) | tops(scores, sizes)
    twin = fitted_svm(instances[used], in_positive[used], kernel)
    np.testing.assert_allclose(scores, twin.decision_function(instances), atol=0.02)
    np.testing.assert_allclose(fitted.decision_function(bags), scores[tops(scores, sizes)])


@pytest.mark.parametrize(("positive", "reverse"), [("tumour", False), ("normal", True)])
def test_a_small_pool_still_finds_rare_witnesses(positive, reverse):
    data = generated_slides(60, seed=3)
    svm = BagMISVM(kernel="linear", pool_size=200, positive_label=positive, reverse=reverse)
    scores = np.concatenate(svm.fit(data[:40]).instance_scores(data[40:], "tumour"))
    assert roc_auc_score(data[40:].instance_labels == "tumour", scores) > 0.99


def attention_logits(network, bag):
    hidden = np.maximum(bag @ network.encoder + network.encoder_bias, 0)
    signals, gates = np.split(hidden @ network.gating + network.gating_bias, 2, axis=1)
    attention = softmax((np.tanh(signals) * expit(gates)) @ network.attention)
    return attention @ hidden @ network.classifier + network.classifier_bias


@pytest.mark.parametrize("classes", [2, 3])
def test_attention_decides_as_its_twin(classes):
    bags, labels = twins.random_bags(0, classes=classes, largest=8)
    fitted = AttentionMIL(hidden_units=8, n_networks=2, epochs=5, scaling="zscore").fit(
        bags, labels
    )
    networks = [Network.over(row, fitted._model.shape) for row in fitted._model.weights]
    logits = [
        [attention_logits(n, bag) for n in networks] for bag in twins.scaled(bags, bags, "zscore")
    ]
    expected = softmax(np.mean(logits, axis=1), axis=1)
    np.testing.assert_allclose(fitted.predict_proba(bags), expected, atol=1e-5)


def test_the_gradient_of_attention_is_that_of_its_loss():
    goal = NetworkGoal(np.diag([1.0, 0.5, 2.0]), cross_entropy)
    random, shape = np.random.default_rng(0), Shape(4, 6, 3, 3)
    batch = random.normal(size=(9, 4)), np.array([0, 1, 5, 9]), goal
    dropout = 2.0 * (random.random((9, 6)) > 0.3)
    weights, gradient = random.normal(size=shape.size), np.zeros(shape.size)
    Network.over(weights, shape).loss(*batch, Network.over(gradient, shape), dropout)
    slopes = approx_fprime(weights, lambda at: Network.over(at, shape).loss(*batch, None, dropout))
    np.testing.assert_allclose(gradient, slopes, atol=1e-4)


def test_attention_stops_on_its_inner_split():
    bags, labels = twins.random_bags(0, largest=4)
    noise = np.random.default_rng(0).permutation(labels)
    short, long = (AttentionMIL(n_networks=1, epochs=n).fit(bags, noise) for n in (200, 10_000))
    assert np.array_equal(short.decision_function(bags), long.decision_function(bags))
