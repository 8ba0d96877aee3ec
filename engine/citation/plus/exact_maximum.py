"""The exact maximal Hausdorff distance between two projected bags, from few exact distances."""

import math

import numpy as np

from ...arrays import Singles
from ...compiled import simd
from ...compiled.decorators import inlined, routine
from ...compiled.metering import stopped
from ...compiled.simd import LANES
from ...counters import Counter
from ...monitor import Meter
from ..distance import squared_distance
from .blocks import to_points
from .outlines import PROBES, Side
from .projection import Tolerance, widened


@routine
def directed_maximum(
    source: Side,
    a: int,
    target: Side,
    b: int,
    largest: float,
    ceiling: float,
    tolerance: Tolerance,
    bounds: Singles,
    meter: Meter,
) -> float:
    """The larger of `largest` and the directed distance from a to b; infinite above the ceiling."""
    first, end = source.bags.offsets[a], source.bags.offsets[a + 1]
    match, limit = target.bags.offsets[b], widened(tolerance, largest)
    exact = blocks = 0
    # The probes come first, since one of them likely sets the maximum.
    for place in range(-4 if end - first > PROBES else 0, end - first):
        row = first + place if place >= 0 else source.outlines.probes[a, place + 4]
        # An instance is done with as soon as anything is as near as the maximum so far.
        nearest = squared_distance(source.bags.instances, row, target.bags.instances, match)
        exact += 1
        if nearest <= largest:
            continue
        nearest, match, more_exact, more_blocks = _nearest(
            source, row, target, b, nearest, match, largest, limit, ceiling, tolerance, bounds
        )
        exact, blocks = exact + more_exact, blocks + more_blocks
        if nearest > ceiling or stopped(meter):
            largest = math.inf
            break
        if nearest > largest:
            largest, limit = nearest, widened(tolerance, nearest)
    meter.counts[Counter.UNAVOIDED] += exact
    meter.counts[Counter.PAIR_BOUNDS] += blocks * LANES
    return largest


@inlined
def _nearest(
    source: Side,
    row: int,
    target: Side,
    b: int,
    nearest: float,
    match: int,
    enough: float,
    enough_limit: np.float32,
    ceiling: float,
    tolerance: Tolerance,
    bounds: Singles,
) -> tuple[float, int, int, int]:
    """The distance from an instance to bag b: exact unless at most `enough` or above the ceiling.

    Also returns the row at that distance, and the exact distances and blocks of bounds it took.
    """
    point, blocks = source.outlines.points.coordinates[row], target.outlines.blocks
    first, last = target.bags.offsets[b], target.bags.offsets[b + 1] - 1
    start, width = target.outlines.block_starts[b], blocks.shape[1]
    count, block = target.outlines.block_starts[b + 1] - start, (match - first) >> 4
    exact, lowest, lowest_block = 0, np.float32(math.inf), 0
    for scanned in range(count):
        distances = to_points(point, blocks, (start + block) * width * LANES, width)
        simd.store(bounds, block * LANES, distances)
        if simd.at_most(distances, simd.splat(lowest)):
            lowest, lowest_block = simd.lane_min(distances), block
            if lowest <= enough_limit:
                lane = simd.lowest_bit(simd.at_most(distances, simd.splat(lowest)))
                other = min(first + block * LANES + lane, last)
                distance = squared_distance(
                    source.bags.instances, row, target.bags.instances, other
                )
                exact += 1
                if distance <= enough:
                    return distance, other, exact, scanned + 1
                if distance < nearest:
                    nearest, match = distance, other
        block = block + 1 if block + 1 < count else 0
    limit, block = widened(tolerance, min(nearest, ceiling)), lowest_block
    for _ in range(count if lowest <= limit else 0):
        distances = simd.load(bounds, block * LANES)
        lanes = simd.at_most(distances, simd.splat(limit))
        best = simd.at_most(distances, simd.splat(lowest)) & lanes
        while lanes:
            lane = simd.lowest_bit(best if best else lanes)
            lanes, best, other = lanes ^ (1 << lane), 0, first + block * LANES + lane
            if other > last:
                break
            distance = squared_distance(source.bags.instances, row, target.bags.instances, other)
            exact += 1
            if distance <= enough:
                return distance, other, exact, count
            if distance < nearest:
                nearest, match = distance, other
                limit = widened(tolerance, min(nearest, ceiling))
                lanes &= simd.at_most(distances, simd.splat(limit))
        block = block + 1 if block + 1 < count else 0
    return nearest, match, exact, count
