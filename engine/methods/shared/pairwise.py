"""RBF kernel values between all the instances of dense bags, summed per pair of bags.

Distances come from differences, not from |a|² + |b|² - 2ab, so float32 is enough on any scale.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Array, Floats, Ints, Singles
from engine.runtime.compiled.decorators import compiled, routine
from engine.runtime.compiled.metering import my_tasks, settle, stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .lanes import LANES, TILE_ROWS, add_decays, squared_distances
from .strips import Frame, load_strip, new_strips, strips_for

_ROWS_AT_ONCE = 4 * LANES


class Comparison(NamedTuple):
    """Bag i meets bags first[i] to last[i] - 1. Within one set, the last of them is itself."""

    first: Ints
    last: Ints
    same_set: bool

    def plan(self, our_offsets: Ints, their_offsets: Ints) -> tuple[Floats, Ints]:
        """Zeros for the sums, and our bags with the costliest first."""
        costs = np.diff(our_offsets) * (their_offsets[self.last] - their_offsets[self.first])
        return np.zeros((len(costs), int((self.last - self.first).max()))), np.argsort(-costs)


class DenseInstances(NamedTuple):
    """Scaled so that the kernel value of two instances is 2^-(their squared distance)."""

    strips: Singles
    offsets: Ints

    @classmethod
    def of(cls, bags: BagSet, centre: Floats, scale: Floats, workers: Workers) -> DenseInstances:
        """`scale` is such that the kernel is exp(-squared distance)."""
        matrix = bags.dense().in_memory().matrix
        frame = Frame(np.arange(bags.n_features), centre, scale / np.sqrt(np.log(2)))
        strips = new_strips(-(-bags.n_instances // LANES), bags.n_features)
        workers.at_most(len(strips) // 16).run(_load, matrix, frame, strips)
        return cls(strips, bags.offsets)

    def sums(
        self,
        weights: Floats,
        other: DenseInstances,
        other_weights: Floats,
        comparison: Comparison,
        workers: Workers,
    ) -> Floats:
        """The weighted sums: a row per bag, starting with the first bag that it meets."""
        sums, order = comparison.plan(self.offsets, other.offsets)
        job = _Job(self, weights, other, other_weights, comparison, order, sums)

        def work(meter: Meter) -> None:
            scratch = _Scratch(
                new_strips(_ROWS_AT_ONCE // LANES, self.strips.shape[1]),
                np.zeros(_ROWS_AT_ONCE, np.float32),
                new_strips(TILE_ROWS),
                new_strips(len(other.strips)).reshape(-1),
            )
            _sum_pairs(job, scratch, meter)

        workers.at_most(len(order)).share(work)
        return sums

    def neighbours(self, workers: Workers) -> Floats:
        """For each instance, how many of its bag are nearer than the bag's mean pair distance."""
        found, order = np.zeros(self.offsets[-1]), np.argsort(-np.diff(self.offsets))
        workers.at_most(len(order)).share(
            lambda meter: _neighbours(self, order, new_strips(TILE_ROWS), found, meter)
        )
        return found


class _Job(NamedTuple):
    ours: DenseInstances
    our_weights: Floats
    theirs: DenseInstances
    their_weights: Floats
    comparison: Comparison
    order: Ints  # costliest bag first, so that the threads finish together
    sums: Floats


class _Scratch(NamedTuple):
    rows: Singles  # strips of some instances of one bag
    weights: Singles  # theirs, then zeros
    tile: Singles
    columns: Singles  # per instance of the other set, its sum over `rows`


@compiled
def _load(matrix: Array, frame: Frame, strips: Singles, meter: Meter) -> None:
    for strip in my_tasks(len(strips), meter):
        start = strip * LANES
        load_strip(matrix, start, min(LANES, len(matrix) - start), frame, strips[strip])


@routine
def _take_rows(job: _Job, start: int, count: int, scratch: _Scratch) -> None:
    """Moves them to lane 0 onwards, so that rounding does not depend on the bags before them."""
    for row in range(_ROWS_AT_ONCE):
        scratch.weights[row] = job.our_weights[start + row] if row < count else 0.0
    for row in range(count):
        source, lane = job.ours.strips[(start + row) // LANES], (start + row) % LANES
        target = scratch.rows[row // LANES]
        for feature in range(len(source)):
            target[feature, row % LANES] = source[feature, lane]


@routine
def _sum_columns(strip: Singles, count: int, scratch: _Scratch, columns: Singles) -> None:
    for lane in range(LANES):
        columns[lane] = 0
    for row in range(0, count, TILE_ROWS):
        squared_distances(scratch.rows[row // LANES], row % LANES, strip, len(strip), scratch.tile)
        add_decays(scratch.tile, scratch.weights[row:], columns)


@routine
def _weighted(job: _Job, scratch: _Scratch, start: int, stop: int) -> float:
    weights, columns, total = job.their_weights[start:stop], scratch.columns[start:stop], 0.0
    for column in range(len(weights)):
        total += weights[column] * columns[column]
    return total


@compiled
def _sum_pairs(job: _Job, scratch: _Scratch, meter: Meter) -> None:
    offsets = job.theirs.offsets
    for task in my_tasks(len(job.order), meter):
        bag = job.order[task]
        first, last = job.comparison.first[bag], job.comparison.last[bag]
        begin, end = job.ours.offsets[bag], job.ours.offsets[bag + 1]
        own = bag if job.comparison.same_set else -1
        for start in range(begin, end, _ROWS_AT_ONCE):
            count = min(_ROWS_AT_ONCE, end - start)
            _take_rows(job, start, count, scratch)
            # Within a bag, these rows meet no later ones, and the earlier ones count twice.
            stop = start + count if own >= 0 else offsets[last]
            for strip in range(offsets[first] // LANES, strips_for(stop)):
                if stopped(meter):
                    return
                columns = scratch.columns[strip * LANES :]
                _sum_columns(job.theirs.strips[strip], count, scratch, columns)
            for other in range(first, last):
                total = _weighted(job, scratch, offsets[other], min(offsets[other + 1], stop))
                if other == own:
                    total += _weighted(job, scratch, begin, start)
                job.sums[bag, other - first] += total
            within_bag = count * (stop - begin) if own >= 0 else 0
            between_bags = count * (stop - offsets[first]) - within_bag
            meter.counts[Counter.GROUPING] += within_bag
            meter.counts[Counter.UNAVOIDED] += between_bags
            settle(meter, between_bags)


@routine
def _within_bag(
    strips: Singles, begin: int, end: int, limit: float, tile: Singles, found: Floats, meter: Meter
) -> None:
    """Adds to `found` each instance's distances, or given a limit, how many are below it."""
    for top in range(begin - begin % TILE_ROWS, end, TILE_ROWS):
        if stopped(meter):
            return
        for strip in range(begin // LANES, strips_for(end)):
            squared_distances(
                strips[top // LANES], top % LANES, strips[strip], strips.shape[1], tile
            )
            left, right = max(begin - strip * LANES, 0), min(end - strip * LANES, LANES)
            for row in range(max(top, begin), min(top + TILE_ROWS, end)):
                squares, total = tile[row - top][left:right], found[row]
                for lane in range(len(squares)):
                    distance = np.float64(np.sqrt(squares[lane]))
                    total += distance if limit < 0 else np.float64(distance < limit)
                found[row] = total
    meter.counts[Counter.GROUPING] += (end - begin) ** 2


# A distance this close to its bag's mean is a tie that rounding would otherwise decide.
NEARER = 1 - 1e-6


@compiled
def _neighbours(
    instances: DenseInstances, order: Ints, tile: Singles, found: Floats, meter: Meter
) -> None:
    for task in my_tasks(len(order), meter):
        begin, end = instances.offsets[order[task]], instances.offsets[order[task] + 1]
        _within_bag(instances.strips, begin, end, -1.0, tile, found, meter)
        total = 0.0
        for row in range(begin, end):
            total += found[row]
            found[row] = 0
        mean = total / max((end - begin) * (end - begin - 1), 1)
        _within_bag(instances.strips, begin, end, mean * NEARER, tile, found, meter)
