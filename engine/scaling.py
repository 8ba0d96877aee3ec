"""Feature scaling and the filling of missing values, both learned from training instances."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats, Ints, Matrix
from .bags import BagSet
from .matrices import as_matrix, check_values, is_sparse

SCALINGS = ("none", "zscore", "minmax")


@dataclass(frozen=True, eq=False)
class Scaler:
    """x -> (x - shift) / divisor, after missing values are filled. None skips a step."""

    fill: Floats | None = None
    shift: Floats | None = None
    divisor: Floats | None = None

    @classmethod
    def fit(cls, bags: BagSet, scaling: str, *, will_fill: bool = False) -> Scaler:
        """`will_fill` prepares for missing values even though these bags have none."""
        matrix, fill = bags.matrix, None
        if bags.has_missing or will_fill:
            fill = _known_means(matrix, bags.offsets)
            matrix = _filled(matrix, fill)
        if scaling == "none":
            return cls(fill)
        low, high = extremes(matrix)
        if scaling == "minmax":
            shift, spread = low, high - low
        else:
            shift = _column_sums(matrix, bags.offsets) / bags.n_instances
            spread = _deviations(matrix, bags.offsets, shift)
        # A constant feature's deviation is rounding noise rather than zero.
        divisor = np.where((high > low) & (spread > 0), spread, 1.0)
        # Centring changes no distance, and would make sparse data dense.
        return cls(fill, None if bags.is_sparse else shift, divisor)

    def apply(self, bags: BagSet) -> BagSet:
        """Sparse bags stay sparse unless the training bags were dense and are centred."""
        matrix = bags.matrix
        if bags.has_missing:
            assert self.fill is not None
            matrix = _filled(matrix, self.fill)
        if self.shift is not None:
            matrix = (matrix.toarray() if is_sparse(matrix) else matrix) - self.shift
            matrix /= self.divisor
        elif self.divisor is not None and is_sparse(matrix):
            matrix = _with_values(matrix, matrix.data / self.divisor[matrix.indices])
        elif self.divisor is not None:
            matrix = matrix / self.divisor
        if matrix is bags.matrix:
            return bags
        return replace(bags, matrix=as_matrix(matrix), has_missing=False)

    def apply_to_new(self, bags: BagSet) -> BagSet:
        """Also checks the values, since only the training bags are sure to land in range."""
        with np.errstate(over="ignore"):
            scaled = self.apply(bags)
        if self.divisor is not None:
            check_values(scaled.matrix, lambda _, k: f"feature {k + 1}, once scaled,", False)
        return scaled


def _with_values(matrix: Matrix, values: Floats) -> Matrix:
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _column_sums(matrix: Matrix, offsets: Ints) -> Floats:
    """Summed in order of size, so that the rounding does not depend on the order of the bags."""
    if is_sparse(matrix):
        order = np.argsort(matrix.data)
        sums = np.bincount(matrix.indices[order], matrix.data[order], matrix.shape[1])
        return sums.astype(np.float64)
    per_bag = np.add.reduceat(matrix, offsets[:-1], axis=0, dtype=np.float64)
    return np.asarray(np.sort(per_bag, axis=0).sum(axis=0))


def extremes(matrix: Matrix) -> tuple[Floats, Floats]:
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    if is_sparse(matrix):
        low, high = low.toarray().ravel(), high.toarray().ravel()
    return low.astype(np.float64), high.astype(np.float64)


def _deviations(matrix: Matrix, offsets: Ints, means: Floats) -> Floats:
    if is_sparse(matrix):
        stored = _with_values(matrix, (matrix.data - means[matrix.indices]) ** 2)
        zeros = matrix.shape[0] - np.bincount(matrix.indices, minlength=matrix.shape[1])
        squares = _column_sums(stored, offsets) + zeros * means**2
    else:
        squares = _column_sums((matrix - means) ** 2, offsets)
    return np.asarray(np.sqrt(squares / matrix.shape[0]))


def _known_means(matrix: Matrix, offsets: Ints) -> Floats:
    """Each feature's mean over the values that are there, or 0 if none is."""
    if is_sparse(matrix):
        missing = np.bincount(matrix.indices[np.isnan(matrix.data)], minlength=matrix.shape[1])
    else:
        missing = np.isnan(matrix).sum(axis=0)
    sums = _column_sums(_filled(matrix, np.zeros(matrix.shape[1])), offsets)
    return np.asarray(sums / np.maximum(matrix.shape[0] - missing, 1))


def _filled(matrix: Matrix, fill: Floats) -> Matrix:
    if is_sparse(matrix):
        values = np.where(np.isnan(matrix.data), fill[matrix.indices], matrix.data)
        return _with_values(matrix, values)
    return np.where(np.isnan(matrix), fill, matrix)
