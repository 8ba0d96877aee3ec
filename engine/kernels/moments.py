"""Each feature's mean, deviation and range over the training instances, in one pass."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Ints, Matrix
from ..compiled.decorators import kernel
from ..matrices import is_sparse
from ..monitor import Meter
from .workers import Workers, next_task

_PARTS = 16  # fixed, so that the rounding does not depend on the number of threads
_VALUES_PER_THREAD = 2**17  # waking a thread for fewer costs more than it saves


@dataclass(frozen=True, eq=False)
class Moments:
    mean: Floats
    deviation: Floats  # exactly 0 for a constant feature
    low: Floats
    high: Floats

    @classmethod
    def of(cls, matrix: Matrix, workers: Workers) -> Moments:
        if is_sparse(matrix):
            return _of_sparse(matrix)
        # Sums are taken about the first instance, or a large mean would cancel the deviation away.
        pivot = matrix[0].astype(np.float64)
        parts = np.zeros((_PARTS, 4, len(pivot)))
        workers.share(
            lambda queue, meter: _measure(matrix, pivot, parts, queue, meter),
            at_most=matrix.size // _VALUES_PER_THREAD,
        )
        mean, square = parts[:, :2].sum(axis=0) / len(matrix)
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        return cls(pivot + mean, deviation, parts[:, 2].min(axis=0), parts[:, 3].max(axis=0))

    def shift(self, scaling: str) -> Floats:
        return {"none": np.zeros_like(self.mean), "zscore": self.mean, "minmax": self.low}[scaling]

    def divisor(self, scaling: str) -> Floats:
        if scaling == "none":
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


@kernel
def _measure(matrix: Array, pivot: Floats, parts: Floats, queue: Ints, meter: Meter) -> None:
    while True:
        part = next_task(queue, _PARTS, meter)
        if part < 0:
            return
        sums, squares, low, high = parts[part, 0], parts[part, 1], parts[part, 2], parts[part, 3]
        for feature in range(len(pivot)):
            low[feature] = high[feature] = pivot[feature]
        for row in range(len(matrix) * part // _PARTS, len(matrix) * (part + 1) // _PARTS):
            values = matrix[row]
            for feature in range(len(pivot)):
                value = np.float64(values[feature])
                step = value - pivot[feature]
                sums[feature] += step
                squares[feature] += step * step
                low[feature] = value if value < low[feature] else low[feature]
                high[feature] = value if value > high[feature] else high[feature]
