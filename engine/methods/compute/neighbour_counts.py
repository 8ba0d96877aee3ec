"""A reduction: how many neighbours each instance has in its own bag, as miGraph defines them."""

import numpy as np

from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled.decorators import compiled, routine
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .float32 import TILE_ROWS, distance_tile, new_strips, strips_for
from .instances import Float32Instances, SparseInstances
from .simd import STRIP_LANES

# A neighbour is nearer than this share of the mean distance. At 1, rounding would decide ties.
NEIGHBOUR_SHARE = 1 - 1e-6
_NO_LIMIT = -1.0


def neighbour_counts(instances: Float32Instances | SparseInstances, workers: Workers) -> Floats:
    """For each instance, how many of its bag are nearer than the bag's mean pair distance."""
    counts, sizes = np.zeros(instances.offsets[-1]), np.diff(instances.offsets)
    if isinstance(instances, SparseInstances):
        workers.for_each(
            range(len(sizes)), lambda bag, worker: _count_sparse(instances, bag, counts, worker)
        )
    else:
        order = np.argsort(-sizes)
        workers.at_most(len(order)).share(
            lambda meter: _count_float32(instances, order, new_strips(TILE_ROWS), counts, meter)
        )
    return counts


def _count_sparse(instances: SparseInstances, bag: int, counts: Floats, worker: Workers) -> None:
    own = instances.rows.part(slice(instances.offsets[bag], instances.offsets[bag + 1]))
    size = len(own.norms)
    total = sum(np.sqrt(squares).sum() for _, squares in instances.tiles(bag, own, worker))
    limit = NEIGHBOUR_SHARE * total / max(size * (size - 1), 1)
    for rows, squares in instances.tiles(bag, own, worker):
        counts[rows] = (np.sqrt(squares) < limit).sum(axis=0)
    worker.meter().counts[Counter.GROUPING] += 2 * size**2


@compiled
def _count_float32(
    instances: Float32Instances, order: Ints, tile: Singles, counts: Floats, meter: Meter
) -> None:
    for task in my_tasks(len(order), meter):
        begin, end = instances.offsets[order[task]], instances.offsets[order[task] + 1]
        _within_bag(instances.strips, begin, end, _NO_LIMIT, tile, counts, meter)
        total = 0.0
        for row in range(begin, end):
            total += counts[row]
            counts[row] = 0
        mean = total / max((end - begin) * (end - begin - 1), 1)
        _within_bag(instances.strips, begin, end, mean * NEIGHBOUR_SHARE, tile, counts, meter)


@routine
def _within_bag(
    strips: Singles, begin: int, end: int, limit: float, tile: Singles, found: Floats, meter: Meter
) -> None:
    """Add to `found` how many of an instance's distances are below the limit, or else their sum."""
    for top in range(begin - begin % TILE_ROWS, end, TILE_ROWS):
        if stopped(meter):
            return
        rows = strips[top // STRIP_LANES]
        for strip in range(begin // STRIP_LANES, strips_for(end)):
            distance_tile(rows, top % STRIP_LANES, strips[strip], strips.shape[1], tile)
            left = max(begin - strip * STRIP_LANES, 0)
            right = min(end - strip * STRIP_LANES, STRIP_LANES)
            for row in range(max(top, begin), min(top + TILE_ROWS, end)):
                squares, total = tile[row - top][left:right], found[row]
                for lane in range(len(squares)):
                    distance = np.float64(np.sqrt(squares[lane]))
                    total += distance if limit < 0 else np.float64(distance < limit)
                found[row] = total
    meter.counts[Counter.GROUPING] += (end - begin) ** 2
