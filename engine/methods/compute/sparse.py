"""Tiles of squared distances between sparse instances, by SciPy's sparse products in float64."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Matrix
from .frame import FAR, FARTHEST

_PAIRS_RECOMPUTED_AT_ONCE = 2**14


class SparseRows(NamedTuple):
    """Scaled instances, as a tile's rows."""

    matrix: Matrix
    norms: Floats  # squared

    @classmethod
    def of(cls, matrix: Matrix, centre: Floats, scale: Floats) -> SparseRows:
        from scipy.sparse import csr_array

        scaled = csr_array(matrix, dtype=np.float64, copy=True)
        # Only a feature that is stored in most rows can have its centre far from 0, where
        # |a|² + |b|² - 2ab would lose its digits. Centring only those keeps the matrix sparse.
        far = np.abs(centre * scale) > FAR
        if far.any():
            ones = csr_array(np.ones((scaled.shape[0], 1)))
            scaled = scaled - ones @ csr_array((centre * far)[None])
        scaled.sort_indices()
        with np.errstate(over="ignore"):
            scaled.data = np.clip(scaled.data * scale[scaled.indices], -FARTHEST, FARTHEST)
        rows = np.repeat(np.arange(scaled.shape[0]), np.diff(scaled.indptr))
        return cls(scaled, np.bincount(rows, scaled.data**2, scaled.shape[0]).astype(np.float64))

    def part(self, rows: slice) -> SparseRows:
        if rows.stop - rows.start == len(self.norms):
            return self  # slicing would copy it
        return SparseRows(self.matrix[rows], self.norms[rows])


def distance_tile(rows: SparseRows, columns: Matrix, column_norms: Floats) -> Floats:
    """Squared distances to the instances in `columns`, which is features x instances."""
    lengths = rows.norms[:, None] + column_norms
    squared: Floats = np.maximum(lengths - 2 * (rows.matrix @ columns).toarray(), 0)
    if rows.norms.max() + column_norms.max() > FAR**4:
        # Between long instances that are close, only their differences have enough digits.
        ours, theirs = np.nonzero(lengths > FAR**4 * (1 + squared))
        for start in range(0, len(ours), _PAIRS_RECOMPUTED_AT_ONCE):
            some = slice(start, start + _PAIRS_RECOMPUTED_AT_ONCE)
            differences = rows.matrix[ours[some]] - columns[:, theirs[some]].T
            squared[ours[some], theirs[some]] = differences.power(2).sum(axis=1)
    return squared
