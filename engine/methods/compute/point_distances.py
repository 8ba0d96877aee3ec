"""Squared distances from a point to 16 points or boxes, which are stored by coordinate."""

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Singles
from engine.runtime.compiled.decorators import inlined


@inlined
def to_points(point: Singles, blocks: Singles, at: int, width: int) -> simd.Vector:
    """Squared distances to the 16 points whose first coordinates are at flat index `at`."""
    first = second = third = fourth = simd.splat(np.float32(0))  # four sums hide the latency
    for k in range(0, width & -4, 4):
        first = _add_coordinate(point, k, blocks, at, first)
        second = _add_coordinate(point, k + 1, blocks, at, second)
        third = _add_coordinate(point, k + 2, blocks, at, third)
        fourth = _add_coordinate(point, k + 3, blocks, at, fourth)
    for k in range(width & -4, width):
        first = _add_coordinate(point, k, blocks, at, first)
    return (first + second) + (third + fourth)


@inlined
def _add_coordinate(
    point: Singles, k: int, blocks: Singles, at: int, total: simd.Vector
) -> simd.Vector:
    gap = simd.splat(point[np.uint64(k)]) - simd.load(blocks, at + k * LANES)
    return add_square(gap, total)


@inlined
def add_square(gap: simd.Vector, total: simd.Vector) -> simd.Vector:
    return simd.multiply_add(gap, gap, total)


@inlined
def add_gap(
    value: simd.Vector, low: simd.Vector, high: simd.Vector, total: simd.Vector
) -> simd.Vector:
    """Adds the square of how far a value lies outside an interval."""
    gap = value - simd.minimum(simd.maximum(value, low), high)
    return simd.multiply_add(gap, gap, total)


@inlined
def to_boxes(point: Singles, boxes: Singles, at: int, width: int) -> simd.Vector:
    """Squared distances to 16 boxes, stored as each coordinate's lows and then its highs."""
    total = other = simd.splat(np.float32(0))
    for k in range(width):
        low, high = simd.load(boxes, at), simd.load(boxes, at + LANES)
        total, other = other, add_gap(simd.splat(point[k]), low, high, total)
        at += 2 * LANES
    return total + other
