"""`pairwise`'s sums of kernel values, between rounded instances."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.shared.lanes import decay
from engine.methods.shared.pairwise import Comparison
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled import simd
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.metering import my_tasks, settle, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.compiled.simd import LANES
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .approximate import measurable, scaled_distances
from .products import PANELS, ROWS
from .rounding import Grid, Rounded
from .tiles import Block, multiply_tile, take_row

_ROWS_AT_ONCE = 192


class RoundedInstances(NamedTuple):
    """The kernel value of two is 2^-(`unit` times their squared distance)."""

    copy: Rounded
    unit: float
    offsets: Ints

    @classmethod
    def of(cls, bags: BagSet, grid: Grid, workers: Workers) -> RoundedInstances:
        copy = measurable(bags.dense().store, grid, workers)
        return cls(copy, grid.unit / math.log(2), bags.offsets)

    def sums(
        self,
        weights: Floats,
        other: RoundedInstances,
        other_weights: Floats,
        comparison: Comparison,
        workers: Workers,
    ) -> Floats:
        sums, order = comparison.plan(self.offsets, other.offsets)
        ours, theirs = (each._replace(offsets=each.offsets.copy()) for each in (self, other))
        job = _Job(ours, weights, theirs, other_weights, comparison, order, sums)

        def work(meter: Meter) -> None:
            block = Block.for_rows_of(self.copy, _ROWS_AT_ONCE)
            _sum_pairs(job, block, np.empty_like(other.copy.steps), meter)

        workers.at_most(len(order)).share(work)
        return sums


@by_reference
class _Job(NamedTuple):
    ours: RoundedInstances
    our_weights: Floats
    theirs: RoundedInstances
    their_weights: Floats
    comparison: Comparison
    order: Ints
    sums: Floats


@compiled
def _sum_pairs(job: _Job, block: Block, columns: Singles, meter: Meter) -> None:
    """`columns` gets each of their instances' sum over the block's rows."""
    offsets = job.theirs.offsets
    for task in my_tasks(len(job.order), meter):
        bag = job.order[task]
        first, last = job.comparison.first[bag], job.comparison.last[bag]
        begin, end = job.ours.offsets[bag], job.ours.offsets[bag + 1]
        for start in range(begin, end, len(block.factors)):
            weights = job.our_weights[start : min(start + len(block.factors), end)]
            for row in range(len(weights)):
                take_row(job.ours.copy, start + row, block, row)
            last_panel = (offsets[last] - 1) >> 4
            for panel in range(offsets[first] >> 4, last_panel + 1, PANELS):
                if stopped(meter):
                    return
                count = min(PANELS, last_panel + 1 - panel)
                _sum_columns(job.theirs, panel, count, block, weights, columns)
            for other in range(first, last):
                total = 0.0
                for column in range(np.uint64(offsets[other]), np.uint64(offsets[other + 1])):
                    total += job.their_weights[column] * columns[column]
                job.sums[bag, other - first] += total
            within_bag = len(weights) * (end - begin) * job.comparison.same_set
            between_bags = len(weights) * (offsets[last] - offsets[first]) - within_bag
            meter.counts[Counter.GROUPING] += within_bag
            meter.counts[Counter.UNAVOIDED] += between_bags
            settle(meter, between_bags)


@inlined
def _sum_columns(
    theirs: RoundedInstances,
    panel: int,
    count: int,
    block: Block,
    weights: Floats,
    columns: Singles,
) -> None:
    for top in range(0, len(weights), ROWS):
        multiply_tile(block, top, theirs.copy, panel, count)
        for part in range(count):
            at = (panel + part) * LANES
            total = simd.load(columns, at) if top else simd.splat(np.float32(0))
            for row in range(min(ROWS, len(weights) - top)):
                powers = scaled_distances(block, top, row, theirs.copy, panel, part, theirs.unit)
                weight = simd.splat(np.float32(weights[top + row]))
                total = simd.multiply_add(weight, decay(powers), total)
            simd.store(columns, at, total)
