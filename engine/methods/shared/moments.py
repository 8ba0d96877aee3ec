"""Each feature's mean, deviation and range over the training instances, in one pass."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified
from engine.data.pieces import fits_one_piece
from engine.methods.compute.frame import FAR
from engine.methods.contract.training import Training
from engine.runtime.arrays import Array, Floats, Ints, Matrix, frozen
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import my_tasks
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers

_SAMPLE_SIZE = 64
_PARTS = 16  # fixed, so that the rounding does not depend on the number of threads
_VALUES_PER_THREAD = 2**17  # waking a thread for fewer costs more than it saves
_VALUES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Moments:
    mean: Floats
    deviation: Floats  # exactly 0 for a constant feature
    low: Floats
    high: Floats

    @classmethod
    def of(cls, bags: BagSet, workers: Workers) -> Moments:
        if bags.is_sparse:
            return _of_sparse(bags.matrix)
        # Sums are taken about the first instance, or a large mean would cancel the deviation away.
        pivot = bags.rows(np.zeros(1, np.int64))[0].astype(np.float64)
        parts = np.zeros((_PARTS, 4, len(pivot)))
        parts[:, 2:] = pivot
        bounds = bags.n_instances * np.arange(_PARTS + 1) // _PARTS
        if fits_one_piece(bags):
            matrix = bags.in_memory().matrix
            workers.at_most(matrix.size // _VALUES_PER_THREAD).run(
                _measure, matrix, bounds, pivot, parts
            )
        else:
            _measure_in_pieces(bags, bounds, pivot, parts, workers)
        mean, square = parts[:, :2].sum(axis=0) / bags.n_instances
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        return cls(pivot + mean, deviation, parts[:, 2].min(axis=0), parts[:, 3].max(axis=0))

    @classmethod
    def of_training(cls, training: Training) -> Moments:
        return training.once("moments", lambda: cls.of(training.bags, training.workers))

    @property
    def varying(self) -> Ints:
        """The features that are not constant or, if all are, the first."""
        return np.flatnonzero(self.deviation) if self.deviation.any() else np.zeros(1, np.int64)

    def centre(self, bags: BagSet, scale: Floats) -> Floats:
        """The mean, but a median where a wild value may have dragged it far from all the others.

        Centred there, they would lose the digits in which they differ.
        """
        centre, wide = self.mean.copy(), np.flatnonzero(self.deviation * scale > FAR)
        if len(wide):
            rows = np.arange(0, bags.n_instances, 1 + bags.n_instances // _SAMPLE_SIZE)
            centre[wide] = np.quantile(densified(bags.rows(rows)[:, wide]), 0.5, 0, method="lower")
        return centre

    def shift(self, scaling: str) -> Floats:
        return {"zscore": self.mean, "minmax": self.low}.get(scaling, np.zeros_like(self.mean))

    def divisor(self, scaling: str) -> Floats:
        if scaling not in ("zscore", "minmax"):  # clipped bags come scaled
            return np.ones_like(self.mean)
        spread = self.deviation if scaling == "zscore" else self.high - self.low
        return np.where(self.deviation > 0, spread, 1.0)


def _of_sparse(matrix: Matrix) -> Moments:
    n_rows, n_features = matrix.shape
    low, high = (each.toarray().ravel() for each in (matrix.min(axis=0), matrix.max(axis=0)))
    mean = np.where(high > low, np.bincount(matrix.indices, matrix.data, n_features) / n_rows, low)
    zeros = n_rows - np.bincount(matrix.indices, minlength=n_features)
    stored = np.bincount(matrix.indices, (matrix.data - mean[matrix.indices]) ** 2, n_features)
    return Moments(mean, np.sqrt((stored + zeros * mean**2) / n_rows), low, high)


def _measure_in_pieces(
    bags: BagSet, bounds: Ints, pivot: Floats, parts: Floats, workers: Workers
) -> None:
    """A part's rows are added in the same order as in one piece, so no bit differs."""
    step = max(1, _VALUES_AT_ONCE // bags.n_features)

    def measure(part: int, worker: Workers) -> None:
        for start in range(bounds[part], bounds[part + 1], step):
            rows = frozen(bags.rows(np.arange(start, min(start + step, bounds[part + 1]))))
            worker.run(_measure, rows, np.array([0, len(rows)]), pivot, parts[part : part + 1])

    workers.at_most(_PARTS).for_each(range(_PARTS), measure)


@compiled
def _measure(matrix: Array, bounds: Ints, pivot: Floats, parts: Floats, meter: Meter) -> None:
    for part in my_tasks(len(parts), meter):
        sums, squares, low, high = parts[part, 0], parts[part, 1], parts[part, 2], parts[part, 3]
        for row in range(bounds[part], bounds[part + 1]):
            values = matrix[row]
            for feature in range(len(pivot)):
                value = np.float64(values[feature])
                step = value - pivot[feature]
                sums[feature] += step
                squares[feature] += step * step
                low[feature] = value if value < low[feature] else low[feature]
                high[feature] = value if value > high[feature] else high[feature]
