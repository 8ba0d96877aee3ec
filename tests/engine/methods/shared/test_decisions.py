"""Each estimator's decision values against its twin's, and FAMER's split of them."""

from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array

from milgui import FAMER, NSK, STK, BagSet, Job, KFold, MiGraph, SettingsError, load_sample, run
from tests.engine.methods.shared import twins

SVM_TOLERANCE = 5e-3  # LIBSVM stops within 1e-3 of the optimum
RIVALS = [
    (NSK, "nsk", {}, partial(twins.nsk, gamma=1 / 7)),
    (NSK, "nsk", {"gamma": 0.8}, partial(twins.nsk, gamma=0.8)),
    (NSK, "nsk", {"kernel": "linear"}, twins.linear_nsk),
    (STK, "stk", {}, partial(twins.stk, degree=5)),
    (STK, "stk", {"degree": 2}, partial(twins.stk, degree=2)),
    (MiGraph, "migraph", {}, partial(twins.migraph, gamma=1 / 7)),
]


def matrix(kernel, bags):
    return np.array([[kernel(a, b) for b in bags] for a in bags])


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("_", "method", "settings", "twin"), RIVALS)
@pytest.mark.parametrize("scaling", ["none", "zscore", "minmax", "clipped"])
@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_a_rivals_kernel_matrix_is_its_twins(_, method, settings, twin, scaling, storage):
    bags, labels = twins.random_bags(1, n_bags=12, largest=300, density=0.7)
    for bag in bags:
        bag[:, 3] = 2
    data = BagSet.from_bags(list(map(storage, bags)), labels)
    settings = {**settings, "scaling": scaling, "normalize": False, "cost": 1e-6}
    picture = run(Job(data, method, settings, KFold(3))).posted["kernel"]
    training = [bags[int(name)] for name in picture.ids]
    expected = matrix(twin, twins.scaled(training, training, scaling))
    np.testing.assert_allclose(picture.matrix, expected, rtol=5e-6, atol=1e-12)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("estimator", "_", "settings", "twin"), RIVALS)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_a_rival_decides_as_its_twin(estimator, _, settings, twin, classes, storage):
    bags, labels = twins.random_bags(2, n_bags=32, classes=classes, largest=12)
    for bag in bags[:25]:
        bag[:, 6] = 0  # a feature that only the new bags use
    stored = list(map(storage, bags))
    fitted = estimator(**settings, cost=1).fit(stored[:25], labels[:25])
    kernel = matrix(twin, twins.scaled(bags[:25], bags, "zscore"))
    expected = twins.decisions(kernel, labels[:25], cost=1)
    np.testing.assert_allclose(fitted.decision_function(stored[25:]), expected, atol=SVM_TOLERANCE)


@pytest.mark.parametrize("estimator", [NSK, MiGraph])
@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_a_huge_offset_does_not_disturb_the_rbf_kernels(estimator, storage):
    bags, labels = twins.random_bags(3)
    moved = [storage(bag + np.eye(7)[0] * 1e9) for bag in bags]
    np.testing.assert_allclose(
        estimator(scaling="none").fit(moved, labels).decision_function(moved),
        estimator(scaling="none").fit(bags, labels).decision_function(bags),
        atol=SVM_TOLERANCE,
    )


@pytest.mark.slow_after_first
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("gamma", [0.2, 10])
@pytest.mark.parametrize("svm", [{}, {"normalize": False}, {"balanced": False, "cost": 0.3}])
def test_famer_decides_as_its_twin(classes, gamma, svm):
    bags, labels = twins.random_bags(4, n_bags=36, classes=classes, largest=12)
    famer = FAMER(gamma=gamma, n_hashes=16, **svm).fit(bags[:29], labels[:29])
    codes = [twins.hash_codes(famer._model.hashes, bag) for bag in bags]
    kernel = twins.famer_kernel(codes, labels[:29], gamma, smoothing=1, floor=0.05)
    expected = twins.decisions(kernel, labels[:29], **svm)
    np.testing.assert_allclose(famer.decision_function(bags[29:]), expected, atol=SVM_TOLERANCE)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("settings", [{}, {"gamma": 0.1}, {"gamma": 1, "normalize": False}])
@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_instance_scores_and_the_remainder_add_up_to_the_decision(classes, settings, storage):
    bags, labels = twins.random_bags(5, classes=classes, largest=70)
    bags = list(map(storage, bags))
    famer = FAMER(n_hashes=64, **settings).fit(bags[:18], labels[:18])
    scores = famer.classify(bags).scores
    for label in [*range(classes), None]:
        instances, remainders, explained = famer.contributions(bags, label)
        default = famer.predict(bags) if classes > 2 else 1
        assert (explained == (default if label is None else label)).all()
        assert list(map(len, instances)) == [bag.shape[0] for bag in bags]
        totals = [each.sum() for each in instances] + remainders
        np.testing.assert_allclose(totals, scores[np.arange(len(bags)), explained], atol=1e-10)


def test_without_normalising_an_instance_scores_what_it_would_alone():
    bags, labels = twins.random_bags(6, largest=70)
    famer = FAMER(n_hashes=64, normalize=False).fit(bags, labels)
    bag = max(bags, key=len)
    (scores,), (remainder,), _ = famer.contributions([bag])
    alone = famer.decision_function(list(bag[:, None]))
    np.testing.assert_allclose(scores * len(bag) + remainder, alone, atol=1e-10)


def test_instance_scores_rise_with_the_positive_label_whichever_it_is():
    bags, labels = twins.random_bags(7)
    names = np.array(["healthy", "affected"])[labels]
    famer = FAMER(positive_label="affected").fit(bags, names)
    scores = famer.instance_scores(bags[1::2])
    assert np.mean([each.argmax() == 0 for each in scores]) > 0.8
    np.testing.assert_array_equal(famer.instance_scores(bags[1:2], "healthy")[0], -scores[0])
    with pytest.raises(SettingsError, match="'other' is not among the labels"):
        famer.instance_scores(bags, "other")


def test_the_top_instance_of_a_held_out_digit_bag_is_the_target():
    data = load_sample("digits")
    held_out = data[100::2]
    assert (held_out.labels == 1).all()
    scores = FAMER().fit(data[:100]).instance_scores(held_out)
    tops = held_out.offsets[:-1] + [each.argmax() for each in scores]
    assert held_out.instance_labels[tops].mean() >= 0.8
