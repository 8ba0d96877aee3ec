"""`pairwise` for sparse bags, by SciPy's sparse products in float64."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints, Matrix
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .moments import FAR
from .pairwise import NEARER, Comparison
from .strips import FARTHEST

PAIRS_AT_ONCE = 2**20
_PAIRS_REDONE = 2**14


def scaled_sparse(matrix: Matrix, centre: Floats, scale: Floats) -> tuple[Matrix, Floats]:
    """With its rows' squared lengths."""
    scaled = csr_array(matrix, dtype=np.float64, copy=True)
    # Only a feature that is stored in most rows can have its centre far from 0, where
    # |a|² + |b|² - 2ab would lose its digits. Centring those few keeps the matrix sparse.
    if (far := np.abs(centre * scale) > FAR).any():
        scaled = scaled - csr_array(np.ones((scaled.shape[0], 1))) @ csr_array((centre * far)[None])
    scaled.sort_indices()
    with np.errstate(over="ignore"):
        scaled.data = np.clip(scaled.data * scale[scaled.indices], -FARTHEST, FARTHEST)
    rows = np.repeat(np.arange(scaled.shape[0]), np.diff(scaled.indptr))
    return scaled, np.bincount(rows, scaled.data**2, scaled.shape[0]).astype(np.float64)


def sparse_distances(
    left: Matrix, left_norms: Floats, right: Matrix, right_norms: Floats
) -> Floats:
    """Squared, between the rows of `left` and the columns of `right`."""
    lengths = left_norms[:, None] + right_norms
    squared: Floats = np.maximum(lengths - 2 * (left @ right).toarray(), 0)
    if left_norms.max() + right_norms.max() > FAR**4:
        # Between long instances that are close, only their differences have enough digits.
        rows, columns = np.nonzero(lengths > FAR**4 * (1 + squared))
        for start in range(0, len(rows), _PAIRS_REDONE):
            pairs = rows[start : start + _PAIRS_REDONE], columns[start : start + _PAIRS_REDONE]
            squared[pairs] = (left[pairs[0]] - right[:, pairs[1]].T).power(2).sum(axis=1)
    return squared


class SparseInstances(NamedTuple):
    """Scaled so that the kernel value of two instances is exp(-their squared distance)."""

    matrix: Matrix
    norms: Floats  # squared
    offsets: Ints

    @classmethod
    def of(cls, bags: BagSet, centre: Floats, scale: Floats, workers: Workers) -> SparseInstances:
        return cls(*scaled_sparse(bags.matrix, centre, scale), bags.offsets)

    def sums(
        self,
        weights: Floats,
        other: SparseInstances,
        other_weights: Floats,
        comparison: Comparison,
        workers: Workers,
    ) -> Floats:
        first, last, same_set = comparison
        sums = np.zeros((len(first), int((last - first).max())))

        def sum_bag(bag: int, meter: Meter) -> None:
            bounds = other.offsets[first[bag] : last[bag] + 1]
            columns = slice(bounds[0], bounds[-1])
            own = self.offsets[bag + 1] - self.offsets[bag] if same_set else 0
            for rows, squares in self._blocks(bag, other, columns, workers):
                values = np.einsum("cr,r->c", np.exp(-squares), weights[rows])
                values *= other_weights[columns]
                sums[bag, : len(bounds) - 1] += np.add.reduceat(values, bounds[:-1] - bounds[0])
                between_bags = int(squares.shape[1] * (len(squares) - own))
                meter.counts[Counter.GROUPING] += squares.size - between_bags
                meter.counts[Counter.UNAVOIDED] += between_bags
                settle_from_python(meter, between_bags)

        self._each_bag(sum_bag, workers)
        return sums

    def neighbours(self, workers: Workers) -> Floats:
        found = np.zeros(len(self.norms))

        def count_in_bag(bag: int, meter: Meter) -> None:
            own = slice(self.offsets[bag], self.offsets[bag + 1])
            size = own.stop - own.start
            total = sum(np.sqrt(block).sum() for _, block in self._blocks(bag, self, own, workers))
            limit = NEARER * total / max(size * (size - 1), 1)
            for rows, squares in self._blocks(bag, self, own, workers):
                found[rows] = (np.sqrt(squares) < limit).sum(axis=0)
            meter.counts[Counter.GROUPING] += 2 * size**2

        self._each_bag(count_in_bag, workers)
        return found

    def _blocks(
        self, bag: int, other: SparseInstances, columns: slice, workers: Workers
    ) -> Iterator[tuple[slice, Floats]]:
        """Some of a bag's rows at a time, with the squared distances as `columns` x those rows."""
        whole = columns.stop - columns.start == len(other.norms)
        theirs = other.matrix if whole else other.matrix[columns]
        step, end = max(1, PAIRS_AT_ONCE // theirs.shape[0]), self.offsets[bag + 1]
        for start in range(self.offsets[bag], end, step):
            workers.monitor.check()
            rows = slice(start, min(start + step, end))
            ours = self.matrix[rows].T, self.norms[rows]
            yield rows, sparse_distances(theirs, other.norms[columns], *ours)

    def _each_bag(self, work: Callable[[int, Meter], None], workers: Workers) -> None:
        workers.for_each(range(len(self.offsets) - 1), lambda bag, alone: work(bag, alone.meter()))
