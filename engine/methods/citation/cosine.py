"""The cosine metric: the Euclidean distance between instances that are scaled to length 1.

Its square is 2 - 2 cos, so it orders pairs as the cosine does. Unlike 1 - cos it obeys the triangle
inequality, on which FALCON's filters rest.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import is_sparse, loaded
from engine.data.scaling import Scaler
from engine.data.streams import Converted, is_better_streamed
from engine.methods.compute import simd
from engine.methods.compute.simd import WIDE_LANES
from engine.runtime.arrays import Array, Floats, Matrix, frozen
from engine.runtime.compiled.decorators import compiled, inlined
from .core.distance import Sparse, sparse_rows


@dataclass(frozen=True, eq=False)
class CosineScaler(Scaler):
    """After the features are scaled, so is each instance. One that is all zeros stays so."""

    def apply(self, bags: BagSet) -> BagSet:
        return at_unit_length(super().apply(bags))

    def apply_to_new(self, bags: BagSet) -> BagSet:
        return at_unit_length(super().apply_to_new(bags))


def under_metric(scaler: Scaler, metric: str) -> Scaler:
    return CosineScaler(**vars(scaler)) if metric == "cosine" else scaler


def at_unit_length(bags: BagSet) -> BagSet:
    if is_better_streamed([bags.store], 8 * bags.n_values):
        return replace(bags, store=Converted(bags.store, _unit_rows, bags.n_features, np.float64))
    return replace(bags, store=_unit_rows(loaded(bags.store)))


def _unit_rows(matrix: Matrix) -> Matrix:
    """As in `distance`, squares go to eight sums, so sparse and dense rows get the same bits."""
    if is_sparse(matrix):
        scaled = matrix.copy()
        _scale_sparse(sparse_rows(matrix), scaled.data)
        return scaled
    scaled = np.empty(matrix.shape)
    _scale_dense(frozen(matrix), scaled)
    return frozen(scaled)


@inlined
def _underflow_factor(largest: float) -> float:
    """A factor that keeps the squares of tiny values from underflowing."""
    return 2.0**600 if largest < 2.0**-300 else 1.0


@compiled
def _scale_dense(values: Array, scaled: Floats) -> None:
    width = values.shape[1]
    for row in range(len(values)):
        zero = largest = sums = simd.splat(0.0)
        for k in range(0, width, WIDE_LANES):
            own = simd.load_wide_head(values, row * width + k, width - k)
            largest = simd.maximum(largest, simd.maximum(own, zero - own))
        factor = _underflow_factor(simd.lane_max(largest))
        for k in range(0, width, WIDE_LANES):
            own = simd.load_wide_head(values, row * width + k, width - k) * simd.splat(factor)
            sums += own * own
        length = math.sqrt(simd.lane_sum(sums)) or 1.0
        for k in range(width):
            scaled[row, k] = values[row, k] * factor / length


@compiled
def _scale_sparse(rows: Sparse, scaled: Floats) -> None:
    for row in range(len(rows.starts) - 1):
        entries, largest, sums = range(rows.starts[row], rows.starts[row + 1]), 0.0, simd.splat(0.0)
        for entry in entries:
            largest = max(largest, abs(rows.values[entry]))
        factor = _underflow_factor(largest)
        for entry in entries:
            own = rows.values[entry] * factor
            sums += simd.only_lane(own * own, rows.features[entry] & 7)
        length = math.sqrt(simd.lane_sum(sums)) or 1.0
        for entry in entries:
            scaled[entry] = rows.values[entry] * factor / length
