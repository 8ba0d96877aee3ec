"""MIGraph, PPMM, MI-Box and MG-ACC beside slow, obvious twins."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import softmax
from sklearn.svm import SVC

from engine.data.bags import BagSet
from engine.evaluation.forecast.pilots import could_be_long
from engine.evaluation.planning import plan_of
from engine.methods.classic.box_counts import Draws, log_counts, room_of
from engine.methods.classic.ppmm import POWERS
from engine.runtime.threads import Workers
from milgui import MGACC, PPMM, EdgeMIGraph, Job, KFold, MIBox, Monitor
from tests.engine.methods.test_contract import easy


def rbf(ours, theirs, gamma):
    return np.exp(-gamma * cdist(ours, theirs, "sqeuclidean"))


def framed(bag, state):
    return (bag[:, state["features"]] - state["centre"]) * state["scale"]


def edges_of(bag):
    lengths = squareform(pdist(bag))
    joined = (lengths < pdist(bag).mean()) & (lengths > 0) if len(bag) > 1 else lengths > 0
    weights = np.where(joined, 1 / np.maximum(lengths, 1e-9), 0)

    def end(u, v):
        return [joined[u].sum() / (joined.sum() / 2), weights[u, v] / weights[u].sum()]

    return np.array([end(u, v) + end(v, u) for u, v in np.argwhere(joined)]).reshape(-1, 4)


@pytest.mark.parametrize(("edge_gamma", "error"), [(1.0, 0.015), (4.0, 0.05)])
def test_migraph_is_its_twin_up_to_the_grid(edge_gamma, error):
    random = np.random.default_rng(0)
    bags = [random.normal(size=(size, 3)) for size in (1, 2, 3, 3, 4, 5, 6, 9, 14, 25)]
    data, edges = BagSet.from_bags(bags, np.arange(10) % 2), list(map(edges_of, bags))
    nodes = [[rbf(a, b, 0.3).mean() for b in bags] for a in bags]
    shapes = [[rbf(a, b, edge_gamma).sum() / max(len(a) * len(b), 1) for b in edges] for a in edges]
    model = EdgeMIGraph(
        gamma=0.3, edge_weight=2, edge_gamma=edge_gamma, scaling="none", normalize=False
    )
    np.testing.assert_allclose((model.bag_matrix(data, Monitor()) - nodes) / 2, shapes, atol=error)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_mgacc_is_its_twin(n_classes):
    data, new = easy(18, n_classes), easy(5, n_classes, seed=1)
    model = MGACC(gamma=0.1, scaling="none", normalize=False, balanced=False).fit(data)
    state = model._saved_state()
    np.testing.assert_allclose(state["trust"].sum(axis=1), 1)

    def labels(bag):
        gaps = (framed(bag, state)[:, None] - state["points"]) * state["scales"]
        chances = np.exp(-(gaps**2).sum(axis=2)) @ state["trust"].T
        chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1)
        return np.column_stack([chances, 1 - chances.sum(axis=1)])

    def kernel(bags):
        return [[(labels(a) @ labels(b).T * rbf(a, b, 0.1)).mean() for b in data] for a in bags]

    twin = SVC(C=10, kernel="precomputed").fit(kernel(data), data.labels == model.classes_[-1])
    np.testing.assert_allclose(
        model.classify(new).scores[:, -1], twin.decision_function(kernel(new)), atol=0.01
    )
    parts = model.contributions(new, model.classes_[-1])
    np.testing.assert_allclose(parts.remainders, state["intercepts"][-1], atol=1e-5)


def test_ppmm_is_its_twin_and_takes_the_best_aligned_power():
    data, new = easy(), easy(6, seed=1)
    model = PPMM(n_components=4, scaling="zscore", normalize=False).fit(data)
    state = model._saved_state()
    variance, power = state["variance_and_power"]

    def shares(bags):
        squares = (cdist(framed(bag, state), state["means"], "sqeuclidean") for bag in bags)
        return np.array([softmax(-each / (2 * variance), axis=1).mean(axis=0) for each in squares])

    def alignment(power):
        centring, signs = np.eye(30) - 1 / 30, np.where(data.labels == "yes", 1, -1)
        kernel = centring @ shares(data) ** power @ (shares(data) ** power).T @ centring
        return signs @ kernel @ signs / np.linalg.norm(kernel)

    assert power == max(POWERS, key=alignment)
    seen, unseen = (shares(bags) ** power / state["vector_divisor"] for bags in (data, new))
    twin = SVC(C=model.cost, kernel="linear").fit(seen, data.labels)
    np.testing.assert_allclose(
        model.decision_function(new), twin.decision_function(unseen), atol=0.01
    )


def count_all_boxes(ours, theirs, top):
    sides = list(combinations_with_replacement(range(top + 1), 2))
    lows, highs = np.array(list(product(sides, repeat=ours.shape[1]))).transpose(2, 0, 1)[
        :, :, None
    ]
    holds = [((bag >= lows) & (bag <= highs)).all(axis=2).any(axis=1) for bag in (ours, theirs)]
    return (holds[0] & holds[1]).sum()


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "error"), [((1, 1), 1e-5), ((3, 5), 0.05), ((6, 21), 0.07)])
@pytest.mark.parametrize("seed", range(3))
def test_the_estimate_matches_a_count_of_all_boxes(sizes, error, seed):
    ours, theirs = (
        np.random.default_rng([seed, at]).integers(0, 5, (size, 3)) for at, size in enumerate(sizes)
    )
    rooms, draws = (room_of(ours, 4), room_of(theirs, 4)), Draws.of(8000, 3, seed)
    [log], _ = log_counts(*rooms, np.array([0, len(theirs)]), draws, Workers.of(1, None))
    assert np.exp(log) == pytest.approx(count_all_boxes(ours, theirs, 4), rel=error)


@pytest.mark.parametrize("n_landmarks", [8, 4])
def test_mibox_describes_a_bag_by_its_normalised_counts(monkeypatch, n_landmarks):
    monkeypatch.setattr("engine.methods.classic.mibox.MOST_LANDMARKS", n_landmarks)
    bags = list(np.random.default_rng(0).integers(0, 4, (8, 3, 2)))
    model = MIBox(grid_steps=3, n_draws=1024, power=0.5).fit(bags, np.arange(8) % 2)
    counts = np.array([[count_all_boxes(a, b, 3) for b in bags] for a in bags])
    rows = (counts / np.sqrt(np.outer(counts.diagonal(), counts.diagonal()))) ** 0.5
    state = model._saved_state()
    landmarks = [[bag.tolist() for bag in bags].index(each.tolist()) for each in state["landmarks"]]
    np.testing.assert_allclose(state["vector_mean"], rows.mean(axis=0)[landmarks], rtol=0.04)


@pytest.mark.parametrize("kind", [PPMM, MIBox])
def test_the_shares_leave_only_the_intercept(kind):
    model = kind().fit(easy())
    remainders = model.contributions(easy(6, seed=1)).remainders
    np.testing.assert_allclose(remainders, model._saved_state()["intercepts"][0], atol=1e-6)


def test_a_method_can_state_a_higher_effort_than_its_pairs():
    data = BagSet.from_bags(np.ones((40, 10, 50)), np.arange(40) % 2)
    jobs = (Job(data, "dd", each, KFold()) for each in ({}, {"n_starts": 10000, "steps": 10000}))
    assert [could_be_long(job, plan_of(job, Monitor()), 10) for job in jobs] == [
        False,
        True,
    ]
