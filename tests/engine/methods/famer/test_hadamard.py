"""With many features, the pool is a Hadamard one. It must hash as Gaussian directions do."""

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.sparse import csr_array

from engine.methods.famer.hadamard import POOL, directions_of, draw_factors
from engine.methods.famer.hashing import hash_codes
from engine.storage.model import train
from engine.storage.model_file import load_model, save_model
from milgui import BagSet, Job, KFold
from tests.engine.methods.shared import twins
from .test_hashing import UNWEIGHTED, collision_theory, embed, kernel_of, workers


def test_the_directions_are_the_product_of_the_matrices():
    stretch = np.linspace(1, 2, 300)
    factors, matrix = draw_factors(stretch, np.random.default_rng(0)), hadamard(POOL)
    blocks = [matrix @ np.diag(after) @ matrix @ np.diag(before) for before, after in factors]
    found = np.vstack([strip.T for strip in directions_of(factors, 300)])
    np.testing.assert_allclose(found, np.hstack(blocks)[:, :300], rtol=1e-6)
    np.testing.assert_allclose(np.sqrt(np.square(found).mean(axis=0)), stretch, rtol=1e-6)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n_features", [300, 40, 259])
def test_the_codes_are_the_twins_dense_or_sparse(n_features, dtype):
    bags, _ = twins.random_bags(1, n_bags=6, n_features=n_features, largest=50, density=0.7)
    bags = [bag.astype(dtype) for bag in bags]
    for bag in bags:
        bag[:, [3, 20, 21]] = 1
    hashes = embed(bags).hashes
    assert len(hashes.factors)
    expected = twins.hash_codes(hashes, np.vstack(bags))
    for storage in (np.asarray, csr_array):
        data = BagSet.from_bags(list(map(storage, bags)))
        assert np.array_equal(hash_codes(data, hashes, workers()), expected)


def test_a_wild_value_changes_only_its_own_instance():
    values = np.random.default_rng(0).normal(size=(40, 64))
    hashes, wild = embed([values]).hashes, values.copy()
    wild[5, 9], wild[38, 60] = 1e100, -1e100
    before, after = (hash_codes(BagSet.from_bags([x]), hashes, workers()) for x in (values, wild))
    assert np.flatnonzero((before != after).any(axis=1)).tolist() == [5, 38]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("family", "width"), [("stripes", 0.7), ("hyperplanes", 2)])
@pytest.mark.parametrize("n_features", [40, 600])
def test_collision_rates_match_the_theory_even_if_one_feature_differs(family, width, n_features):
    points = np.cumsum(np.random.default_rng(4).normal(size=(20, n_features)), axis=0)
    points[1] = points[0]
    points[1, 7] += 30
    bags, labels = list(points[:, None]), np.arange(20) % 2
    embeddings = (embed(bags, family, 1024, 3, width, seed) for seed in range(30))
    rates = np.mean([kernel_of(each, labels, 100, UNWEIGHTED) for each in embeddings], axis=0)
    standard = np.vstack(twins.scaled(bags, bags, "zscore"))
    expected = collision_theory(family, standard, standard, standard, width) ** 3
    np.testing.assert_allclose(rates, expected, atol=0.02)


def test_a_model_comes_back_from_its_file(tmp_path):
    bags, labels = twins.random_bags(2, n_bags=10, n_features=300, density=0.5)
    model = train(Job(BagSet.from_bags(bags, labels), "famer", {"n_hashes": 64}, KFold(2)))
    save_model(model, tmp_path / "a.milmodel")
    loaded = load_model(tmp_path / "a.milmodel").estimator
    for new in (bags, list(map(csr_array, bags))):
        assert np.array_equal(loaded.decision_function(new), model.estimator.decision_function(new))
