"""Tiles of squared distances, or of inner products, between dense instances in float32.

Instances are held in *strips*: arrays of features x 32, with one instance in each lane. Lanes never
mix, so an instance's result does not depend on its neighbours. Distances come from differences, not
from |a|² + |b|² - 2ab, so float32 is enough on any scale.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from engine.runtime.arrays import Array, Singles, frozen
from engine.runtime.compiled.decorators import compiled, inlined, intrinsic, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .frame import FARTHEST, Frame
from .simd import STRIP_LANES, aligned, emit_multiply_add, emit_splat
from .transposing import SIDE, move_square

TILE_ROWS = 8
_STRIPS_PER_TASK = 16


def new_strips(*shape: int) -> Singles:
    """Zeros of `shape` x STRIP_LANES."""
    return aligned((*shape, STRIP_LANES), fill=0)


@inlined
def strips_for(count: int) -> int:
    """How many strips hold `count` instances."""
    return (count + STRIP_LANES - 1) // STRIP_LANES


@inlined
def clipped_to_float32(value: float) -> np.float32:
    return np.float32(min(max(value, -FARTHEST), FARTHEST))


def to_strips(matrix: Array, frame: Frame, workers: Workers | None = None) -> Singles:
    """The rows of a dense matrix, centred and scaled by the frame."""
    strips = new_strips(-(-len(matrix) // STRIP_LANES), len(frame.features))
    matrix = frozen(matrix)
    if workers is None:
        _load_strips(matrix, frame, strips)
        return strips

    def load(first: int, worker: Workers) -> None:
        end = first + _STRIPS_PER_TASK
        _load_strips(matrix[first * STRIP_LANES : end * STRIP_LANES], frame, strips[first:end])

    tasks = range(0, len(strips), _STRIPS_PER_TASK)
    workers.at_most(len(strips) // _STRIPS_PER_TASK).for_each(tasks, load)
    return strips


@compiled
def _load_strips(matrix: Array, frame: Frame, strips: Singles) -> None:
    for strip in range(len(strips)):
        start = strip * STRIP_LANES
        load_strip(matrix, start, min(STRIP_LANES, len(matrix) - start), frame, strips[strip])


@routine
def load_strip(matrix: Array, start: int, count: int, frame: Frame, strip: Singles) -> None:
    """Put `count` rows, from `start` on, in the first lanes. The other lanes are left alone."""
    features, centre, scale = frame
    for top in range(0, len(features), SIDE):
        end, moved = min(top + SIDE, len(features)), 0
        if end - top == SIDE and features[end - 1] - features[top] == SIDE - 1:  # neighbours
            moved = count - count % SIDE
            for lane in range(0, moved, SIDE):
                move_square(matrix, start + lane, features[top], frame, top, strip, lane)
        for lane in range(moved, count):
            values = matrix[start + lane]
            for row in range(np.uint64(top), np.uint64(end)):
                value = values[np.uint64(features[row])]
                strip[row, lane] = clipped_to_float32((value - centre[row]) * scale[row])


def _emit_tile(context: Any, builder: Any, operands: list[Any], *, of_differences: bool) -> None:
    left, first, right, depth, tile = operands
    # The running sums must stay in registers, so without AVX-512 it does a quarter at a time.
    has_avx512 = "+avx512f" in context.codegen().magic_tuple()[2]
    rows, lanes = (TILE_ROWS, STRIP_LANES) if has_avx512 else (TILE_ROWS // 2, STRIP_LANES // 2)
    vector, number = ir.VectorType(ir.FloatType(), lanes), cgutils.intp_t

    def element_at(strip: Any, row: Any, lane: Any) -> Any:
        return builder.gep(strip, [builder.add(builder.mul(row, number(STRIP_LANES)), lane)])

    def vector_at(strip: Any, row: Any, lane: int) -> Any:
        return builder.bitcast(element_at(strip, row, number(lane)), vector.as_pointer())

    for top in range(0, TILE_ROWS, rows):
        for lane in range(0, STRIP_LANES, lanes):
            sums = [cgutils.alloca_once_value(builder, vector([0] * lanes)) for _ in range(rows)]
            with cgutils.for_range(builder, depth) as feature:
                theirs = builder.load(vector_at(right, feature.index, lane), align=4)
                our_values = element_at(left, feature.index, first)
                for row, total in enumerate(sums, top):
                    value = builder.load(builder.gep(our_values, [number(row)]))
                    ours = emit_splat(builder, value, lanes)
                    factors = [builder.fsub(theirs, ours)] * 2 if of_differences else [ours, theirs]
                    added = emit_multiply_add(builder, factors[0], factors[1], builder.load(total))
                    builder.store(added, total)
            for row, total in enumerate(sums, top):
                builder.store(builder.load(total), vector_at(tile, number(row), lane), align=4)


def _tile_function(*, of_differences: bool) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        _emit_tile(context, builder, operands, of_differences=of_differences)
        return context.get_dummy_value()

    def define(_: Any, left: Any, first: Any, right: Any, depth: Any, tile: Any) -> Any:
        return types.void(left, types.intp, right, types.intp, tile), generate

    return intrinsic(define)


# Both take (left, first, right, depth, tile). They fill tile[r, c], for r below TILE_ROWS, from
# lane first + r of the left strip and lane c of the right one. `depth` is the number of features.
product_tile = _tile_function(of_differences=False)
distance_tile = _tile_function(of_differences=True)


@compiled
def fill_distances(
    ours: Singles, theirs: Singles, tile: Singles, table: Singles, meter: Meter
) -> None:
    """Fill a table with the squared distances between the instances in two arrays of strips."""
    n_rows, n_columns = table.shape
    for strip in range(strips_for(n_columns)):
        if stopped(meter):
            return
        left = strip * STRIP_LANES
        for top in range(0, n_rows, TILE_ROWS):
            rows = ours[top // STRIP_LANES]
            distance_tile(rows, top % STRIP_LANES, theirs[strip], ours.shape[1], tile)
            for row in range(min(TILE_ROWS, n_rows - top)):
                target, source = table[top + row][left : left + STRIP_LANES], tile[row]
                for lane in range(len(target)):
                    target[lane] = source[lane]
