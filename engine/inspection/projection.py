"""Bags and their instances in one plane. No label is used."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import PCA

from engine.data.bags import BagSet
from engine.data.matrices import is_sparse, stack_rows
from engine.data.scaling import Scaler, extremes
from engine.runtime.arrays import Floats, Matrix
from engine.runtime.monitor import Monitor

_FEW = 50  # bags or features, up to which a full decomposition is cheap


@dataclass(frozen=True, eq=False)
class Projection:
    bags: Floats  # each at the mean of its instances
    instances: Floats
    # Per axis, its share of the variance between the bags' means. None if the axes are features.
    explained: Floats | None


def project(data: BagSet, monitor: Monitor) -> Projection:
    """Onto the two principal components of the bags' means, with every feature's range made 1.

    One or two features are the axes themselves, in their own units.
    """
    monitor.report("Drawing the map")
    filled = Scaler.fit(data, "none", monitor).apply(data)
    if data.n_features <= 2:
        axes = np.eye(data.n_features, 2)
        instances = np.concatenate([piece.matrix @ axes for _, piece in filled.pieces()])
        return Projection(_averaging(data) @ instances, instances, None)
    low, high = np.full(data.n_features, np.inf), np.full(data.n_features, -np.inf)
    means = []
    for piece in _pieces(filled, 0, monitor):
        lowest, highest = extremes(piece.matrix)
        low, high = np.minimum(low, lowest), np.maximum(high, highest)
        means.append(_averaging(piece) @ piece.matrix)
    scale = np.divide(1, high - low, out=np.zeros(len(low)), where=high - low > 1e-150)
    directions, explained = _principal(stack_rows(means) * scale)
    directions *= scale[:, None]
    instances = np.concatenate([piece.matrix @ directions for piece in _pieces(filled, 1, monitor)])
    instances -= instances.mean(axis=0)
    return Projection(_averaging(data) @ instances, instances, explained)


def _pieces(data: BagSet, passes_done: int, monitor: Monitor) -> Iterator[BagSet]:
    for first, piece in data.pieces():
        monitor.report("Drawing the map", (passes_done + first / len(data)) / 2)
        yield piece


def _averaging(data: BagSet) -> Matrix:
    """Bags x instances."""
    shares, n = np.repeat(1 / data.sizes, data.sizes), data.n_instances
    return csr_array((shares, np.arange(n), data.offsets), shape=(len(data), n))


def _principal(means: Matrix) -> tuple[Floats, Floats]:
    """Features x 2, and their shares. An axis that the data lacks is all zero."""
    directions, explained = np.zeros((means.shape[1], 2)), np.zeros(2)
    if is_sparse(means):
        means = means.toarray() if min(means.shape) <= _FEW else means.tocsr()
    low, high = extremes(means)
    if (high - low).max() > 1e-12:
        found = min(2, *means.shape)
        solver = "arpack" if is_sparse(means) else "auto"
        analysis = PCA(found, svd_solver=solver, random_state=0).fit(means)
        directions[:, :found] = analysis.components_.T
        explained[:found] = analysis.explained_variance_ratio_
    return directions, explained
