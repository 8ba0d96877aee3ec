"""Reads dense instances into strips (see `lanes`), scaling them on the way."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints, Singles
from ..compiled.decorators import inlined, routine
from .lanes import LANES

_FARTHEST = 1e15  # a wild query must not overflow float32 into NaN
_CACHE_LINE = 64


class Frame(NamedTuple):
    """Row r of a strip is (x[features[r]] - centre[r]) * scale[r], worked out in float64."""

    features: Ints
    centre: Floats
    scale: Floats


def new_strips(*shape: int) -> Singles:
    """Zeros of `shape` x LANES. A vector that straddles two cache lines would load twice."""
    size = math.prod(shape) * LANES
    room = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // 4
    return room[start : start + size].reshape(*shape, LANES)


@inlined
def strips_for(count: int) -> int:
    return (count + LANES - 1) // LANES


@inlined
def narrowed(value: float) -> np.float32:
    return np.float32(min(max(value, -_FARTHEST), _FARTHEST))


@routine
def load_strip(matrix: Array, start: int, count: int, frame: Frame, strip: Singles) -> None:
    """Fills the first `count` lanes. The others keep what they held."""
    features, centre, scale = frame
    for lane in range(count):
        values = matrix[start + lane]
        for row in range(len(features)):
            value = values[np.uint64(features[row])]
            strip[row, lane] = narrowed((value - centre[row]) * scale[row])
