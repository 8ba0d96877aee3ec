"""Bounds every pair of instances by 8-bit products, and keeps the lowest to each bag.

The lowest of those between two bags bounds their minimal distance, and the highest their maximal.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.eight_bit.products import COLUMNS, PANELS, ROWS
from engine.methods.compute.eight_bit.rounding import Rounded
from engine.methods.compute.eight_bit.tiles import Block, multiply_tile, take_row, tile_distances
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Ints, Singles, offsets_of
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import my_tasks, part_of, settle, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .approximations import EightBitSide

# A task is a run of queries by a run of training bags, of about these sizes.
_RUN_ROWS, _RUN_BAGS, _RUN_COLUMNS = 192, 32, 4096


@by_reference
class Table(NamedTuple):
    """Lower bounds, with a row for each bag that is `asked` about."""

    asked: Ints
    to_bags: Singles  # zeros at first
    to_instances: Singles  # empty if too large; with many bags, few of them are checked anyway
    # Each pair is bounded once. The later bag's `to_instances` is filled only if maximal.
    mirrored: bool


@by_reference
class _Job(NamedTuple):
    ours: Rounded
    theirs: Rounded
    our_offsets: Ints
    their_offsets: Ints
    tasks: Ints  # the first and the end of the table's rows, then of the training bags
    table: Table
    maximal: bool
    pairs: int


@by_reference
class _Scratch(NamedTuple):
    block: Block
    # Per row of the block:
    instances: Ints
    places: Ints  # its bag's row of the table
    lowest: Singles  # to the training bag that the last tile ended in
    nearest: Singles  # the task's queries x its columns


def fill_table(
    table: Table,
    asking: EightBitSide,
    training: EightBitSide,
    maximal: bool,
    pairs: int,
    workers: Workers,
) -> None:
    """Bound the distances from the asked bags to all. The progress advances by `pairs`."""
    ours, theirs = asking.bags.offsets, training.bags.offsets
    sizes = np.diff(ours)[table.asked]
    rows = _split_into_runs(np.maximum(sizes, _RUN_ROWS // _RUN_BAGS), _RUN_ROWS)
    columns = _split_into_runs(np.diff(theirs), min(_RUN_COLUMNS, theirs[-1] * len(rows) // 16 + 1))
    down, across = np.indices((len(rows) - 1, len(columns) - 1)).reshape(2, -1)
    lefts = np.maximum(columns[across], np.minimum(rows[down] + 1, len(sizes) - 1) * table.mirrored)
    tasks = np.column_stack([rows[down], rows[down + 1], lefts, columns[across + 1]])
    tasks = tasks[lefts < tasks[:, 3]]
    job = _Job(asking.copy, training.copy, ours, theirs, tasks, table, maximal, pairs)
    shape = int(np.diff(rows).max()), (int(np.diff(theirs[columns]).max()) // LANES + 2) * LANES

    def work(meter: Meter) -> None:
        block = Block.for_rows_of(asking.copy, min(2 * _RUN_ROWS, int(sizes.sum())))
        instances, places = np.empty((2, len(block.factors)), np.int64)
        scratch = _Scratch(block, instances, places, block.factors.copy(), simd.aligned(shape))
        _do_tasks(job, scratch, meter)

    workers.at_most(len(tasks)).share(work)


def _split_into_runs(sizes: Ints, instances: int) -> Ints:
    """The boundaries of runs of bags, each with about `instances` instances."""
    runs = offsets_of(sizes)[:-1] // instances
    return np.flatnonzero(np.diff(runs, prepend=-1, append=-1))


@compiled
def _do_tasks(job: _Job, scratch: _Scratch, meter: Meter) -> None:
    nearest = scratch.nearest
    for number in my_tasks(len(job.tasks), meter):
        task, count = job.tasks[number], 0
        first = job.their_offsets[task[2]] & -LANES
        for place in range(task[0], task[1]):
            bag, bounds = job.table.asked[place], nearest[place - task[0]]
            for at in range(0, job.their_offsets[task[3]] - first, LANES):
                simd.store(bounds, at, simd.splat(np.float32(math.inf)))
            last = job.our_offsets[bag + 1] - 1
            for row in range(job.our_offsets[bag], last + 1):
                take_row(job.ours, row, scratch.block, count)
                scratch.instances[count], scratch.places[count] = row, place
                scratch.lowest[count], count = math.inf, count + 1
                if count == len(scratch.places) or (row == last and place + 1 == task[1]):
                    if not _bound_block(job, task, scratch, count, meter):
                        return
                    count = 0
        for place in range(task[0], task[1]):
            _reduce_columns(job, place, task[2], task[3], nearest[place - task[0]], first)
        settle(meter, part_of(job.pairs, number / len(job.tasks), (number + 1) / len(job.tasks)))


@routine
def _bound_block(job: _Job, task: Ints, scratch: _Scratch, n_rows: int, meter: Meter) -> bool:
    """Bound the block's rows against the task's columns. Returns False if it was stopped."""
    block, nearest, offsets, bag = scratch.block, scratch.nearest, job.their_offsets, task[2]
    first, end = offsets[task[2]] >> 4, (offsets[task[3]] + LANES - 1) >> 4
    for panel in range(first, end, PANELS):
        count = min(PANELS, end - panel)
        while offsets[bag + 1] <= panel * LANES:
            bag += 1
        for top in range(0, n_rows, ROWS):
            multiply_tile(block, top, job.theirs, panel, count)
            height = min(ROWS, n_rows - top)
            for row in range(height):
                start = (scratch.places[top + row] - task[0]) * nearest.shape[1]
                for part in range(count):
                    bounds = tile_distances(block, top, row, job.theirs, panel, part)
                    simd.store(block.products, row * COLUMNS + part * LANES, bounds)
                    at = start + (panel + part - first) * LANES
                    simd.store(nearest, at, simd.minimum(bounds, simd.load(nearest, at)))
            if job.maximal:
                _reduce_rows(job, scratch, top, height, panel * LANES, bag, task[3])
        meter.counts[Counter.PAIR_BOUNDS] += n_rows * count * LANES
        if stopped(meter):
            return False
    return True


@inlined
def _reduce_rows(
    job: _Job, scratch: _Scratch, top: int, height: int, column: int, bag: int, end_bag: int
) -> None:
    """From a tile that begins at `column` to each row's lowest bound to each bag in it."""
    table, offsets = job.table, job.their_offsets
    while bag < end_bag and offsets[bag] < column + COLUMNS:
        first, end = offsets[bag] - column, offsets[bag + 1] - column
        for row in range(top, top + height):
            lanes = simd.splat(scratch.lowest[row])
            for at in range(max(first, 0) & -LANES, min(end, COLUMNS), LANES):
                bounds = simd.load(scratch.block.products, (row - top) * COLUMNS + at)
                lanes = simd.minimum(simd.only_between(bounds, first - at, end - at), lanes)
            lowest, place = simd.lane_min(lanes), scratch.places[row]
            scratch.lowest[row] = lowest if end > COLUMNS else math.inf
            if end <= COLUMNS and (place < bag or not table.mirrored):
                table.to_bags[place, bag] = max(table.to_bags[place, bag], lowest)
                if table.mirrored and table.to_instances.shape[1]:
                    table.to_instances[bag, scratch.instances[row]] = lowest
        bag += 1


@inlined
def _reduce_columns(
    job: _Job, place: int, left: int, right: int, nearest: Singles, first: int
) -> None:
    """From bounds on instances, which begin with number `first`, to those on bags."""
    table, offsets = job.table, job.their_offsets
    left = max(left, (place + 1) * table.mirrored)
    sign = simd.splat(np.float32(-1 if job.maximal else 1))
    for bag in range(left, right):
        start, end = offsets[bag] - first, offsets[bag + 1] - first
        lanes = simd.splat(np.float32(math.inf))
        for at in range(start & -LANES, end, LANES):
            bounds = simd.only_between(simd.load(nearest, at) * sign, start - at, end - at)
            lanes = simd.minimum(bounds, lanes)
        bound = simd.lane_min(lanes)
        bound = max(table.to_bags[place, bag], -bound) if job.maximal else bound
        table.to_bags[place, bag] = bound
        if table.mirrored:
            table.to_bags[bag, place] = bound
    kept = table.to_instances[place][offsets[left] : offsets[right]]
    found = nearest[offsets[left] - first :]
    for at in range(len(kept)):
        kept[at] = found[at]
