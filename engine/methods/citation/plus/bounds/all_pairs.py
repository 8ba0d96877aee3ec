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
from engine.runtime.arrays import Ints, Singles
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
    lowest: Singles  # to the training bag that the last panels ended in
    bounds: Singles  # to those panels' instances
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
    sizes = ours[table.asked + 1] - ours[table.asked]
    rows = _split_into_runs(np.maximum(sizes, _RUN_ROWS // _RUN_BAGS), _RUN_ROWS)
    run_columns = min(_RUN_COLUMNS, theirs[-1] * len(rows) // 16 + 1)
    columns = _split_into_runs(theirs[1:] - theirs[:-1], run_columns)
    tasks = np.empty((len(rows) - 1, len(columns) - 1, 4), np.int64)
    tops, lefts = rows[:-1, None], columns[:-1]
    if table.mirrored:
        lefts = np.maximum(lefts, np.minimum(tops + 1, len(sizes) - 1))
    tasks[..., 0], tasks[..., 1], tasks[..., 2], tasks[..., 3] = (
        tops,
        rows[1:, None],
        lefts,
        columns[1:],
    )
    tasks = tasks[tasks[..., 2] < tasks[..., 3]]
    job = _Job(asking.copy, training.copy, ours, theirs, tasks, table, maximal, pairs)
    widest = int((theirs[columns[1:]] - theirs[columns[:-1]]).max())
    shape = int((rows[1:] - rows[:-1]).max()), (widest // LANES + 3) * LANES

    def work(meter: Meter) -> None:
        block = Block.for_rows_of(asking.copy, min(2 * _RUN_ROWS, int(sizes.sum())))
        instances, places = np.empty((2, len(block.factors)), np.int64)
        lowest, bounds = block.factors.copy(), simd.aligned((len(places) + 1, COLUMNS))
        scratch = _Scratch(block, instances, places, lowest, bounds, simd.aligned(shape))
        _do_tasks(job, scratch, meter)

    workers.at_most(len(tasks)).share(work)


def _split_into_runs(sizes: Ints, instances: int) -> Ints:
    """The boundaries of runs of bags, each with about `instances` instances."""
    runs, is_boundary = (sizes.cumsum() - sizes) // instances, np.ones(len(sizes) + 1, bool)
    is_boundary[1:-1] = runs[1:] != runs[:-1]
    return is_boundary.nonzero()[0]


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
            for row in range(min(ROWS, n_rows - top)):
                start = (scratch.places[np.uint64(top + row)] - task[0]) * nearest.shape[1]
                for part in range(count):
                    bounds = tile_distances(block, top, row, job.theirs, panel, part)
                    if job.maximal:
                        simd.store(scratch.bounds, (top + row) * COLUMNS + part * LANES, bounds)
                    simd.store_minimum(nearest, start + (panel + part - first) * LANES, bounds)
        if job.maximal:
            _reduce_rows(job, scratch, n_rows, panel * LANES, bag, task[3])
        meter.counts[Counter.PAIR_BOUNDS] += n_rows * count * LANES
        if stopped(meter):
            return False
    return True


@inlined
def _reduce_rows(
    job: _Job, scratch: _Scratch, n_rows: int, column: int, bag: int, end_bag: int
) -> None:
    """From the `bounds`, which begin at `column`, to each row's lowest to each bag in them."""
    table, offsets, lowest = job.table, job.their_offsets, scratch.lowest
    while bag < end_bag and offsets[bag] < column + COLUMNS:
        end = offsets[bag + 1] - column
        for at in range(max(offsets[bag] - column, 0), min(end, COLUMNS), LANES):
            count = min(end, COLUMNS) - at
            for row in range(n_rows):
                bounds = simd.only_between(simd.load(scratch.bounds, row * COLUMNS + at), 0, count)
                lowest[row] = min(lowest[row], simd.lane_min(bounds))
        if end <= COLUMNS:
            _record_rows(table, scratch, n_rows, bag)
        bag += 1


@inlined
def _record_rows(table: Table, scratch: _Scratch, n_rows: int, bag: int) -> None:
    """Move each row's `lowest` bound to a bag into the table."""
    is_kept = table.mirrored and table.to_instances.shape[1] > 0
    for row in range(n_rows):
        bound, scratch.lowest[row] = scratch.lowest[row], math.inf
        if scratch.places[row] < bag or not table.mirrored:
            at = np.uint64(scratch.places[row]), np.uint64(bag)
            table.to_bags[at] = max(table.to_bags[at], bound)
            if is_kept:
                table.to_instances[np.uint64(bag), np.uint64(scratch.instances[row])] = bound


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
        for at in range(start, end, LANES):
            bounds = simd.only_between(simd.load(nearest, at) * sign, 0, end - at)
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
