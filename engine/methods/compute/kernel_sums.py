"""A reduction: the RBF kernel values of all pairs of instances, summed for each pair of bags."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled.decorators import by_first_argument, compiled, inlined, routine
from engine.runtime.compiled.metering import my_tasks, settle, settle_from_python, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from . import simd
from .eight_bit.products import PANELS, ROWS
from .eight_bit.tiles import Block, multiply_tile, scaled_distances, take_row
from .float32 import TILE_ROWS, distance_tile, new_strips, strips_for
from .instances import EightBitInstances, Float32Instances, ScaledInstances, SparseInstances
from .simd import LANES, STRIP_LANES

_FLOAT32_ROWS_AT_ONCE = 4 * STRIP_LANES
_EIGHT_BIT_ROWS_AT_ONCE = 192


class Comparison(NamedTuple):
    """Our bag i is compared with their bags first[i] to last[i] - 1."""

    first: Ints
    last: Ints
    same_set: bool  # then the last of those is bag i itself


def kernel_sums(
    ours: ScaledInstances,
    our_weights: Floats,
    theirs: ScaledInstances,
    their_weights: Floats,
    comparison: Comparison,
    workers: Workers,
) -> Floats:
    """Weighted sums, with a row for each of our bags. Its first column is for bag `first[i]`.

    Both sides must be of one kind, and have a weight for each instance.
    """
    sums = np.zeros((len(comparison.first), int((comparison.last - comparison.first).max())))
    costs = np.diff(ours.offsets) * (
        theirs.offsets[comparison.last] - theirs.offsets[comparison.first]
    )
    # Read-only and writable offsets would each be compiled for.
    ours, theirs = (each._replace(offsets=each.offsets.copy()) for each in (ours, theirs))
    mirrored = comparison.same_set and isinstance(ours, Float32Instances)
    job = _Job(
        ours, our_weights, theirs, their_weights, comparison, mirrored, np.argsort(-costs), sums
    )
    if isinstance(ours, SparseInstances):
        workers.for_each(range(len(sums)), lambda bag, worker: _sum_sparse_bag(job, bag, worker))
    else:
        workers.at_most(len(sums)).share(lambda meter: _sum_dense_bags(job, meter))
    return sums


@by_reference
class _Job(NamedTuple):
    ours: ScaledInstances
    our_weights: Floats
    theirs: ScaledInstances
    their_weights: Floats
    comparison: Comparison
    mirrored: bool  # within a bag, rows skip the later rows, and count the earlier ones twice
    order: Ints  # costliest bag first, so that the threads finish together
    sums: Floats


@by_reference
class _Float32Block(NamedTuple):
    """One thread's copy of some instances of a bag."""

    strips: Singles
    weights: Singles  # theirs, then zeros
    tile: Singles


def _sum_dense_bags(job: _Job, meter: Meter) -> None:
    block: Block | _Float32Block
    if isinstance(job.theirs, EightBitInstances):
        block = Block.for_rows_of(job.theirs.copy, _EIGHT_BIT_ROWS_AT_ONCE)
        block_rows, columns = len(block.factors), np.empty_like(job.theirs.copy.steps)
    else:
        assert isinstance(job.theirs, Float32Instances)
        n_strips, n_features, _ = job.theirs.strips.shape
        block_rows, columns = _FLOAT32_ROWS_AT_ONCE, new_strips(n_strips).reshape(-1)
        block = _Float32Block(
            new_strips(block_rows // STRIP_LANES, n_features),
            np.zeros(block_rows, np.float32),
            new_strips(TILE_ROWS),
        )
    _sum_pairs(job, block, block_rows, columns, meter)


@compiled
def _sum_pairs(
    job: _Job, block: Block | _Float32Block, block_rows: int, columns: Singles, meter: Meter
) -> None:
    """`columns` is scratch space, with a number for each of their instances."""
    offsets = job.theirs.offsets
    for task in my_tasks(len(job.order), meter):
        bag = job.order[task]
        first, last = job.comparison.first[bag], job.comparison.last[bag]
        begin, end = job.ours.offsets[bag], job.ours.offsets[bag + 1]
        for start in range(begin, end, block_rows):
            count = min(block_rows, end - start)
            stop = start + count if job.mirrored else offsets[last]
            _sum_columns(block, job, start, count, offsets[first], stop, columns, meter)
            if stopped(meter):
                return
            for other in range(first, last):
                total = _weighted_sum(job, columns, offsets[other], min(offsets[other + 1], stop))
                if job.mirrored and other == bag:
                    total += _weighted_sum(job, columns, begin, start)
                job.sums[bag, other - first] += total
            within_bag = count * (stop - begin) * job.comparison.same_set
            between_bags = count * (stop - offsets[first]) - within_bag
            meter.counts[Counter.GROUPING] += within_bag
            meter.counts[Counter.UNAVOIDED] += between_bags
            settle(meter, between_bags)


@inlined
def _weighted_sum(job: _Job, columns: Singles, start: int, stop: int) -> float:
    total = 0.0
    for column in range(np.uint64(start), np.uint64(stop)):
        total += job.their_weights[column] * columns[column]
    return total


@routine
def _sum_float32_columns(
    block: _Float32Block,
    job: _Job,
    start: int,
    count: int,
    first: int,
    stop: int,
    columns: Singles,
    meter: Meter,
) -> None:
    ours, theirs = job.ours.strips, job.theirs.strips  # type: ignore[union-attr]
    # The rows move to lane 0 onwards, so that rounding does not depend on the bags before them.
    for row in range(_FLOAT32_ROWS_AT_ONCE):
        block.weights[row] = job.our_weights[start + row] if row < count else 0.0
    for row in range(count):
        source, lane = ours[(start + row) // STRIP_LANES], (start + row) % STRIP_LANES
        target = block.strips[row // STRIP_LANES]
        for feature in range(len(source)):
            target[feature, row % STRIP_LANES] = source[feature, lane]
    zeros = simd.splat_row(0.0)
    for strip in range(first // STRIP_LANES, strips_for(stop)):
        if stopped(meter):
            return
        simd.store(columns, strip * STRIP_LANES, zeros)
        for top in range(0, count, TILE_ROWS):
            rows = block.strips[top // STRIP_LANES]
            distance_tile(rows, top % STRIP_LANES, theirs[strip], len(rows), block.tile)
            total = zeros
            for row in range(TILE_ROWS):
                values = simd.exp2_negative(simd.load_row(block.tile, row))
                weight = simd.splat_row(block.weights[np.uint64(top + row)])
                total = simd.multiply_add(weight, values, total)
            simd.store(columns, strip * STRIP_LANES, simd.load_row(columns, strip) + total)


@routine
def _sum_eight_bit_columns(
    block: Block,
    job: _Job,
    start: int,
    count: int,
    first: int,
    stop: int,
    columns: Singles,
    meter: Meter,
) -> None:
    ours, theirs, unit = job.ours.copy, job.theirs.copy, job.theirs.unit  # type: ignore[union-attr]
    weights = job.our_weights[start : start + count]
    for row in range(count):
        take_row(ours, start + row, block, row)
    end_panel = (stop + LANES - 1) >> 4
    for panel in range(first >> 4, end_panel, PANELS):
        if stopped(meter):
            return
        n_panels = min(PANELS, end_panel - panel)
        for top in range(0, count, ROWS):
            multiply_tile(block, top, theirs, panel, n_panels)
            for part in range(n_panels):
                at = (panel + part) * LANES
                total = simd.load(columns, at) if top else simd.splat(np.float32(0))
                for row in range(min(ROWS, count - top)):
                    powers = scaled_distances(block, top, row, theirs, panel, part, unit)
                    weight = simd.splat(np.float32(weights[top + row]))
                    total = simd.multiply_add(weight, simd.exp2_negative(powers), total)
                simd.store(columns, at, total)


# For each of their instances from `first` to `stop`, it writes to `columns` the weighted sum of
# the kernel values with `count` of our instances, from `start` on.
_sum_columns = by_first_argument(
    {_Float32Block: _sum_float32_columns, Block: _sum_eight_bit_columns}
)


def _sum_sparse_bag(job: _Job, bag: int, worker: Workers) -> None:
    ours, theirs, meter = job.ours, job.theirs, worker.meter()
    assert isinstance(ours, SparseInstances)
    assert isinstance(theirs, SparseInstances)
    first, last, same_set = job.comparison
    bounds = theirs.offsets[first[bag] : last[bag] + 1]
    others = slice(bounds[0], bounds[-1])
    own_size = ours.offsets[bag + 1] - ours.offsets[bag] if same_set else 0
    for rows, squares in ours.tiles(bag, theirs.rows.part(others), worker):
        values = np.einsum("cr,r->c", np.exp(-squares), job.our_weights[rows])
        values *= job.their_weights[others]
        job.sums[bag, : len(bounds) - 1] += np.add.reduceat(values, bounds[:-1] - bounds[0])
        between_bags = int(squares.shape[1] * (len(squares) - own_size))
        meter.counts[Counter.GROUPING] += squares.size - between_bags
        meter.counts[Counter.UNAVOIDED] += between_bags
        settle_from_python(meter, between_bags)
