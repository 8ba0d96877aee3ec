import numpy as np
import pytest
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.methods.famer.hashes import HashSettings
from engine.methods.famer.hashing import histograms, histograms_and_sums
from engine.methods.famer.histograms import entropy_weights
from engine.methods.famer.model import Embedding, WeightSettings, famer_kernel
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from tests.engine.methods.shared import twins

FAMILIES = ["mixed", "stripes", "thresholds", "hyperplanes"]
UNWEIGHTED = WeightSettings(False, 1, 0)


def workers():
    return Workers(2, Monitor())


def embed(bags, family="mixed", n_hashes=21, n_bits=None, width=2.0, seed=0, scaling="zscore"):
    settings = HashSettings(family, n_hashes, n_bits, width, scaling)
    return Embedding.of(BagSet.from_bags(bags), settings, seed, workers())


def kernel_of(embedding, labels, gamma, weighting):
    weighing = embedding.weigh(labels, labels.max() + 1, weighting, workers())
    return famer_kernel(weighing.collisions, gamma)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("n_hashes", "n_bits"), [(1, 12), (21, None), (9, 1), (259, 3)])
def test_the_histogram_kernel_is_the_pairwise_form_averaged_over_hashes(family, n_hashes, n_bits):
    bags, labels = twins.random_bags(1, n_bags=9, largest=70)
    embedding = embed(bags, family, n_hashes, n_bits)
    codes = [twins.hash_codes(embedding.hashes, bag) for bag in bags]
    assert codes[0].shape[1] == n_hashes
    expected = [[twins.pairwise_form(a, b, 1.5) for b in codes] for a in codes]
    np.testing.assert_allclose(kernel_of(embedding, labels, 1.5, UNWEIGHTED), expected, rtol=2e-6)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("gamma", "smoothing", "floor"), [(10, 1, 0.05), (0.3, 0.2, 0)])
def test_the_weighted_kernel_is_formula_3_6(classes, gamma, smoothing, floor):
    bags, labels = twins.random_bags(2, n_bags=41, classes=classes)
    embedding = embed(bags)
    codes = [twins.hash_codes(embedding.hashes, bag) for bag in bags]
    np.testing.assert_allclose(
        kernel_of(embedding, labels, gamma, WeightSettings(True, smoothing, floor)),
        twins.famer_kernel(codes, labels, gamma, smoothing, floor),
        rtol=2e-6,
    )


def test_weights_run_from_the_floor_for_an_unseen_bin_to_ln_k_above_it():
    counts = np.array([[0, 7, 1e12], [0, 7, 0], [0, 7, 0]])
    np.testing.assert_allclose(entropy_weights(counts, 1, 0.05), [0.05, 0.05, np.log(3) + 0.05])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_kernel_matrix_is_positive_semi_definite(family):
    bags, labels = twins.random_bags(3, n_bags=70)
    # With fewer bins than bags the matrix is singular, so an error would show as a negative value.
    for n_hashes, n_bits in [(4, 2), (256, None)]:
        embedding = embed(bags, family, n_hashes, n_bits)
        kernel = kernel_of(embedding, labels, 10, WeightSettings(True, 1, 0.05))
        assert np.array_equal(kernel, kernel.T)
        values = np.linalg.eigvalsh(kernel)
        assert values[0] > -1e-6 * values[-1]


def collision_theory(family, training, a, b, width=2.0):
    """The chance that one bit agrees, for each instance of `a` with each of `b`, all z-scored."""
    a, b = a[:, None], b[None]
    if family == "hyperplanes":
        cosines = (a * b).sum(axis=2) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
        return 1 - np.arccos(np.clip(cosines, -1, 1)) / np.pi
    if family == "thresholds":
        separated = (a[:, :, None] > training) != (b[:, :, None] > training)
        return 1 - separated.mean(axis=(2, 3))
    # The mean of a triangle wave over a Gaussian, by its Fourier series.
    spread = np.linalg.norm(a - b, axis=2) / (width * np.sqrt(2 * training.shape[1]))
    odd = np.arange(1, 4001, 2)[:, None, None]
    return 0.5 + (4 / (np.pi * odd) ** 2 * np.exp(-((np.pi * odd * spread) ** 2) / 2)).sum(axis=0)


@pytest.mark.parametrize(
    ("family", "width"), [("stripes", 0.7), ("stripes", 3), ("thresholds", 2), ("hyperplanes", 2)]
)
@pytest.mark.parametrize("n_bits", [1, 4])
def test_collision_rates_match_the_theory(family, width, n_bits):
    random = np.random.default_rng(4)
    points = np.cumsum(random.normal(size=(30, 6)), axis=0) * [1, 10, 100, 1, 1, 0.01] + 50
    bags, labels = list(points[:, None]), np.arange(30) % 2
    embeddings = (embed(bags, family, 1024, n_bits, width, seed) for seed in range(40))
    rates = np.mean([kernel_of(each, labels, 100, UNWEIGHTED) for each in embeddings], axis=0)
    standard = np.vstack(twins.scaled(bags, bags, "zscore"))
    expected = collision_theory(family, standard, standard, standard, width) ** n_bits
    assert np.ptp(expected) > 0.25
    np.testing.assert_allclose(rates, expected, atol=0.02)


@pytest.mark.parametrize("family", ["stripes", "thresholds", "hyperplanes"])
@pytest.mark.parametrize("gamma", [1, 5])
def test_lemma_formula_3_4_is_a_lower_bound_of_the_expected_kernel(family, gamma):
    bags, labels = twins.random_bags(5, n_bags=8, largest=9)
    standard = twins.scaled(bags, bags, "zscore")
    similarities = [
        [collision_theory(family, np.vstack(standard), a, b) ** 2 for b in standard]
        for a in standard
    ]
    bound = np.array([[np.exp(-gamma * (1 - s)).mean() for s in row] for row in similarities])
    embeddings = (embed(bags, family, 2048, 2, seed=seed) for seed in range(5))
    expected = np.mean([kernel_of(each, labels, gamma, UNWEIGHTED) for each in embeddings], axis=0)
    assert (expected >= bound - 1e-4).all()


def test_the_scaling_decides_which_features_the_stripes_heed():
    bags = list(np.array([[0.0, 0], [1, 0], [0, 1000], [1, 1000]])[:, None])
    labels = np.array([0, 1, 0, 1])
    raw = kernel_of(embed(bags, "stripes", 512, scaling="none"), labels, 100, UNWEIGHTED)
    even = kernel_of(embed(bags, "stripes", 512), labels, 100, UNWEIGHTED)
    assert raw[0, 1] > 0.98
    assert raw[0, 2] < 0.3
    assert even[0, 1] == pytest.approx(even[0, 2], abs=0.08)


@pytest.mark.parametrize("family", FAMILIES)
def test_sparse_bags_get_the_histograms_of_their_dense_form(family):
    bags, _ = twins.random_bags(6, n_features=40, density=0.1)
    for bag in bags:
        bag[:, 5], bag[:, 6], bag[:, 7] = 0, 0.1, bag[:, 7] + 1e6
    dense, sparse = embed(bags, family), embed(list(map(csr_array, bags)), family)
    assert np.array_equal(dense.counts, sparse.counts)


@pytest.mark.slow
def test_a_bin_can_hold_more_instances_than_fit_in_16_bits():
    hashes = embed([np.zeros((1, 1)), np.ones((1, 1))], n_hashes=2).hashes
    crowd = BagSet.from_bags([np.zeros((70_000, 1))])
    counts = histograms(crowd, hashes, np.zeros(1, np.int64), workers())
    assert counts[counts > 0].tolist() == [70_000, 70_000]


@pytest.mark.parametrize(("n_hashes", "n_bits"), [(75, None), (64, 9)])
def test_histograms_and_sums_follow_from_the_codes_in_bags_of_any_size(n_hashes, n_bits):
    random = np.random.default_rng(7)
    bags = [random.normal(size=(size, 5)) for size in (1, 32, 33, 224, 225, 500)]
    bags.append(np.zeros((460, 5)))  # its counts are too large for a byte
    hashes = embed(bags, n_hashes=n_hashes, n_bits=n_bits).hashes
    values, rows = random.normal(size=(2, hashes.n_bins)), np.arange(7) % 2
    data = BagSet.from_bags(bags)
    counts, sums = histograms_and_sums(data, hashes, values, rows, rows * 0, workers())
    first = np.concatenate([start + np.arange(count) for _, count, _, _, start in hashes.groups])
    step = np.repeat(hashes.groups[:, 1], hashes.groups[:, 1])
    bins = [first + step * twins.hash_codes(hashes, bag) for bag in bags]
    assert np.array_equal(counts, [np.bincount(b.ravel(), None, hashes.n_bins) for b in bins])
    expected = [values[row, each].sum(axis=1) for row, each in zip(rows, bins, strict=True)]
    np.testing.assert_allclose(sums, np.concatenate(expected))
