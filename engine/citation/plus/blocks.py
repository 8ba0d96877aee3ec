"""Bounds from one point to 16 points or boxes at once, stored coordinate by coordinate."""

import numpy as np

from ...arrays import Singles
from ...compiled import simd
from ...compiled.decorators import inlined
from ...compiled.simd import LANES


@inlined
def to_points(point: Singles, blocks: Singles, at: int, width: int) -> simd.Vector:
    """Squared distances to the 16 points whose first coordinates are at flat index `at`."""
    even = odd = simd.splat(np.float32(0))
    k = np.uint64(0)
    for _ in range(width >> 1):
        first = simd.splat(point[k]) - simd.load(blocks, at)
        second = simd.splat(point[k + np.uint64(1)]) - simd.load(blocks, at + LANES)
        even, odd = simd.multiply_add(first, first, even), simd.multiply_add(second, second, odd)
        k, at = k + np.uint64(2), at + 2 * LANES
    if width & 1:
        first = simd.splat(point[k]) - simd.load(blocks, at)
        even = simd.multiply_add(first, first, even)
    return even + odd


@inlined
def to_boxes(point: Singles, boxes: Singles, at: int, width: int) -> simd.Vector:
    """Squared distances to 16 boxes, stored as each coordinate's lows and then its highs."""
    total = other = simd.splat(np.float32(0))
    for k in range(width):
        value = simd.splat(point[k])
        inside = simd.minimum(
            simd.maximum(value, simd.load(boxes, at)), simd.load(boxes, at + LANES)
        )
        gap = value - inside
        total, other = other, simd.multiply_add(gap, gap, total)
        at += 2 * LANES
    return total + other
