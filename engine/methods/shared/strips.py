"""Reads dense instances into strips (see `lanes`), scaling them on the way."""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Array, Floats, Ints, Singles
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.simd import aligned
from .lanes import LANES

FARTHEST = 1e15  # a wild query must not overflow float32 into NaN
_ROWS_AT_ONCE = 128  # of a strip, which stay in the fastest cache while their lanes are filled


class Frame(NamedTuple):
    """Row r of a strip is (x[features[r]] - centre[r]) * scale[r], worked out in float64."""

    features: Ints
    centre: Floats
    scale: Floats

    def scale_of_all(self, n_features: int) -> Floats:
        """0 for the features that it leaves out."""
        return np.bincount(self.features, self.scale, n_features).astype(np.float64)


def new_strips(*shape: int) -> Singles:
    """Zeros of `shape` x LANES."""
    return aligned((*shape, LANES), fill=0)


@inlined
def strips_for(count: int) -> int:
    return (count + LANES - 1) // LANES


@inlined
def narrowed(value: float) -> np.float32:
    return np.float32(min(max(value, -FARTHEST), FARTHEST))


@routine
def load_strip(matrix: Array, start: int, count: int, frame: Frame, strip: Singles) -> None:
    """Fills the first `count` lanes. The others keep what they held."""
    features, centre, scale = frame
    for top in range(0, len(features), _ROWS_AT_ONCE):
        some, rows = features[top : top + _ROWS_AT_ONCE], strip[top:]
        centres, scales = centre[top:], scale[top:]
        for lane in range(count):
            values = matrix[start + lane]
            for row in range(len(some)):
                value = values[np.uint64(some[row])]
                rows[row, lane] = narrowed((value - centres[row]) * scales[row])
