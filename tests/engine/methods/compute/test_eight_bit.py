"""The methods that may compare rounded instances, and wild values in sparse ones."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from engine.methods.compute.eight_bit import products, rounding, tiles
from engine.methods.compute.eight_bit.rounding import Grid
from engine.methods.shared import grids
from engine.runtime.threads import Workers
from engine.storage.model import train
from engine.storage.model_file import load_model, save_model
from milgui import MILES, NSK, BagSet, Job, MiGraph, MInD, Monitor

ALONE = Workers.of(None, None)


def wide_bags(n_bags=30):
    random, labels = np.random.default_rng(0), np.arange(n_bags) % 2
    bags = [random.normal(0.3 * label, 1, (random.integers(1, 30), 261)) for label in labels]
    return BagSet.from_bags(bags, labels)


@pytest.fixture
def small_is_large(monkeypatch):
    return lambda: monkeypatch.setattr(grids, "LEAST_INSTANCES", 1)


@pytest.mark.parametrize("path", products.available_paths(), ids=lambda path: path.name)
@pytest.mark.parametrize("nonzero", [1, 0.06])
def test_every_path_gives_the_distances_between_the_rounded_instances(path, nonzero, monkeypatch):
    monkeypatch.setattr(products, "fastest_path", lambda: path)
    monkeypatch.setattr(tiles, "_BLOCK_BYTES", 1)  # so that each row replaces another
    random = np.random.default_rng(0)
    values = random.normal(size=(83, 37)) * np.r_[500, np.ones(36)]
    values[:, 9:] *= random.random((83, 28)) < nonzero
    grid = Grid.of(BagSet.from_bags([values]))
    copy = rounding.rounded_for_distances(values, grid, ALONE)
    table = tiles.distance_table(copy, copy, grid.unit, ALONE.meter())[:83, :83]
    codes = copy.codes.transpose(0, 2, 1).copy().view(np.int8).reshape(96, -1)
    points = np.column_stack([codes * copy.steps[:, None], copy.wide.ravel()])[:83]
    assert grid.wide.tolist() == [0]
    expected = cdist(points, points, "sqeuclidean") * grid.unit
    np.testing.assert_allclose(table, expected, rtol=1e-5)
    moved = np.sqrt(copy.moved[:83] * grid.unit)
    assert (
        abs(np.sqrt(expected) - cdist(values, values)) <= 1.001 * (moved + moved[:, None])
    ).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", [NSK, MiGraph, MInD, MILES])
def test_rounding_stays_within_the_stated_tolerance(method, small_is_large):
    data = wide_bags()
    plain = method().fit(data[:20])
    small_is_large()
    fast = method().fit(data[:20])
    assert "grid_centre" in fast._saved_state().keys() - plain._saved_state().keys()
    values = fast.decision_function(data)
    assert 0 < np.abs(values - plain.decision_function(data)).max() < 0.05
    assert np.array_equal(values[25:], fast.decision_function(data[25:]))
    assert np.array_equal(values, fast.decision_function([csr_array(bag) for bag in data]))
    if method is not MILES:  # which credits only the nearest instance, so that a near tie can flip
        ours, theirs = (np.concatenate(each.instance_scores(data)) for each in (fast, plain))
        np.testing.assert_allclose(ours, theirs, atol=0.05)


def test_a_narrow_kernel_is_not_rounded_and_a_usual_one_hardly_changes(small_is_large):
    data = wide_bags()
    plain = NSK().bag_matrix(data, Monitor())
    small_is_large()
    assert 0 < np.abs(NSK().bag_matrix(data, Monitor()) - plain).max() < 0.002
    assert "grid_centre" not in NSK(gamma=1).fit(data)._saved_state()


@pytest.mark.parametrize("method", ["nsk", "mind"])
@pytest.mark.parametrize("is_rounded", [False, True])
def test_a_saved_model_rounds_only_if_it_did(method, is_rounded, small_is_large, tmp_path):
    data = wide_bags()
    if is_rounded:
        small_is_large()
    model = train(Job(data[:20], method))
    save_model(model, tmp_path / "model")
    small_is_large()
    ours, theirs = (each.classify(data).answers for each in (model, load_model(tmp_path / "model")))
    assert np.array_equal(ours.scores, theirs.scores)


@pytest.mark.parametrize("method", [NSK, MiGraph])
@pytest.mark.parametrize("wild_rows", [[7], [7, 8, 60, 61], range(0, 200, 3)])
def test_wild_values_leave_sparse_and_dense_kernels_right(method, wild_rows):
    random, labels = np.random.default_rng(0), np.arange(40) % 2
    values = random.random((200, 30)) * (random.random((200, 30)) < 0.2)
    values[wild_rows, 3] = 1e12
    dense, sparse = (
        method(scaling="none", normalize=False).bag_matrix(
            BagSet.from_arrays(stored(values), np.arange(0, 201, 5), labels), Monitor()
        )
        for stored in (np.array, csr_array)
    )
    np.testing.assert_allclose(sparse, dense, atol=1e-6)
    if method is NSK:
        pairs = np.exp(-cdist(values, values, "sqeuclidean") / 30)
        np.testing.assert_allclose(dense, pairs.reshape(40, 5, 40, 5).mean((1, 3)), atol=1e-6)
