"""Bags and their instances in one plane. No label is used."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import PCA

from ..arrays import Floats, Matrix
from ..bags import BagSet
from ..matrices import is_sparse
from ..monitor import Monitor
from ..scaling import Scaler, extremes

_ROWS_AT_ONCE = 20_000
_FEW = 50  # bags or features, up to which a full decomposition is cheap


@dataclass(frozen=True, eq=False)
class Projection:
    bags: Floats  # each at the mean of its instances
    instances: Floats
    explained: Floats  # per axis, its share of the variance between the bags' means


def project(data: BagSet, monitor: Monitor) -> Projection:
    """Onto the two principal components of the bags' means, with every feature's range made 1."""
    monitor.report("Drawing the map")
    matrix, n = Scaler.fit(data, "none").apply(data).matrix, data.n_instances
    low, high = extremes(matrix)
    scale = np.divide(1, high - low, out=np.zeros(len(low)), where=high - low > 1e-150)
    shares = np.repeat(1 / data.sizes, data.sizes)
    averaging = csr_array((shares, np.arange(n), data.offsets), shape=(len(data), n))
    monitor.check()
    directions, explained = _principal(averaging @ matrix * scale)
    directions *= scale[:, None]
    instances = np.empty((n, 2))
    for start in range(0, n, _ROWS_AT_ONCE):
        monitor.check()
        instances[start : start + _ROWS_AT_ONCE] = (
            matrix[start : start + _ROWS_AT_ONCE] @ directions
        )
    instances -= instances.mean(axis=0)
    return Projection(averaging @ instances, instances, explained)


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
