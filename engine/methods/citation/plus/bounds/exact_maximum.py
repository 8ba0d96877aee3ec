"""The exact maximal Hausdorff distance between two projected bags, from few exact distances.

An instance is skipped once some instance of the other bag is certainly within the maximum so far.
Only the few that may raise the maximum need their exact nearest neighbour.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.methods.citation.core.distance import squared_distance
from engine.methods.compute import simd
from engine.methods.compute.point_distances import to_points
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Singles
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .outlines import SHARED_PROBES, OutlinedBags, place_in_blocks
from .projection import Projection, Tolerance, surely_within, widened


class Directed(NamedTuple):
    """From bag a of one side to bag b of the other."""

    source: OutlinedBags
    a: int
    target: OutlinedBags
    b: int


class _Maximum(NamedTuple):
    """The maximum so far."""

    distance: float
    surely: np.float32  # an upper bound up to this shows that a pair is within it


@routine
def directed_maximum(
    pair: Directed,
    largest: float,
    ceiling: float,
    projection: Projection,
    tolerance: Tolerance,
    bounds: Singles,
    meter: Meter,
) -> float:
    """The larger of `largest` and the directed distance; infinite if that is above the ceiling."""
    source, a, target, b = pair
    first, end = source.bags.offsets[a], source.bags.offsets[a + 1]
    lengths = source.outlines.points.lengths[a] + target.outlines.points.lengths[b]
    enough = _Maximum(largest, surely_within(projection, lengths, largest))
    match = target.bags.offsets[b]
    n_blocks = (end - first + LANES - 1) >> 4
    # Some probes come first, since one of them likely sets the maximum.
    for step in range(-SHARED_PROBES if n_blocks > 1 else 0, n_blocks):
        if step < 0:
            place = source.outlines.probes[a, step + SHARED_PROBES] - first
            block, lanes = place >> 4, 1 << (place & 15)
        else:
            block, lanes = step, (1 << min(LANES, end - first - step * LANES)) - 1
        while lanes:
            # One instance's match usually serves many of the others too.
            lanes = _unmatched(pair, block, lanes, match, enough, projection, meter)
            if not lanes:
                break
            row, lanes = first + block * LANES + simd.lowest_bit(lanes), lanes & (lanes - 1)
            match = _scan(pair, row, match, enough, projection, bounds, meter)
            if match < 0:
                nearest, match = _nearest(
                    pair, row, enough.distance, ceiling, tolerance, bounds, meter
                )
                if nearest > ceiling or stopped(meter):
                    return math.inf
                if nearest > enough.distance:
                    enough = _Maximum(nearest, surely_within(projection, lengths, nearest))
        if stopped(meter):
            return math.inf
    return enough.distance


@inlined
def _exact(pair: Directed, row: int, other: int, meter: Meter) -> float:
    meter.counts[Counter.UNAVOIDED] += 1
    ours, theirs = pair.source.bags.instances, pair.target.bags.instances
    return np.float64(squared_distance(ours, row, theirs, other))


@inlined
def _bounds(
    projection: Projection, point: Singles, blocks: Singles, block: int, meter: Meter
) -> tuple[simd.Vector, simd.Vector]:
    """Lower and upper, from a point to a block's."""
    width = blocks.shape[1]
    lower = to_points(point, blocks, block * width * LANES, width)
    meter.counts[Counter.PAIR_BOUNDS] += LANES
    # (r + s)^2 = (r - s)^2 + 4 r s, for the two remainders.
    lift = simd.splat(np.float32(4 * projection.has_remainder) * point[np.uint64(width - 1)])
    return lower, simd.multiply_add(
        lift, simd.load(blocks, ((block + 1) * width - 1) * LANES), lower
    )


@inlined
def _unmatched(
    pair: Directed,
    block: int,
    lanes: int,
    match: int,
    enough: _Maximum,
    projection: Projection,
    meter: Meter,
) -> int:
    """Those lanes of a block of the source's to which the row `match` is not near enough."""
    home, lane = place_in_blocks(pair.target, pair.b, match)
    ours, point = pair.source.outlines, pair.target.outlines.blocks[home, :, lane]
    lower, upper = _bounds(projection, point, ours.blocks, ours.block_starts[pair.a] + block, meter)
    lanes &= ~simd.at_most(upper, simd.splat(enough.surely))
    doubtful = lanes & simd.at_most(lower, simd.splat(enough.surely))
    while doubtful:
        lane, doubtful = simd.lowest_bit(doubtful), doubtful & (doubtful - 1)
        row = pair.source.bags.offsets[pair.a] + block * LANES + lane
        if _exact(pair, row, match, meter) > enough.distance:
            break  # the others' doubts are left for a better match
        lanes ^= 1 << lane
    return int(lanes)


@inlined
def _scan(
    pair: Directed,
    row: int,
    match: int,
    enough: _Maximum,
    projection: Projection,
    bounds: Singles,
    meter: Meter,
) -> int:
    """A row that is near enough, or -1 after putting every lower bound in `bounds`."""
    source, target, b = pair.source, pair.target, pair.b
    home, lane = place_in_blocks(source, pair.a, row)
    point, blocks = source.outlines.blocks[home, :, lane], target.outlines.blocks
    first, start = target.bags.offsets[b], target.outlines.block_starts[b]
    count, block = target.outlines.block_starts[b + 1] - start, (match - first) >> 4
    surely = simd.splat(enough.surely)
    for _ in range(count):
        lower, upper = _bounds(projection, point, blocks, start + block, meter)
        if simd.at_most(lower, surely):
            # The nearest is the likeliest to do, and to serve the next instance too.
            lane = simd.lowest_bit(simd.at_most(upper, simd.splat(simd.lane_min(upper))))
            other = int(first + block * LANES + lane)
            if simd.at_most(upper, surely) or _exact(pair, row, other, meter) <= enough.distance:
                return other
        simd.store(bounds, block * LANES, lower)
        block = block + 1 if block + 1 < count else 0
    return -1


@inlined
def _nearest(
    pair: Directed,
    row: int,
    enough: float,
    ceiling: float,
    tolerance: Tolerance,
    bounds: Singles,
    meter: Meter,
) -> tuple[float, int]:
    """The distance, with its row: exact unless at most `enough` or above the ceiling."""
    offsets = pair.target.bags.offsets
    first, size = offsets[pair.b], offsets[pair.b + 1] - offsets[pair.b]
    lowest = simd.load(bounds, 0)
    for at in range(LANES, size, LANES):
        lowest = simd.minimum(lowest, simd.load(bounds, at))
    nearest, match, least = math.inf, first, np.float32(simd.lane_min(lowest))
    # The lowest bound goes first. Its distance rules most of the others out.
    for only_lowest in (True, False):
        limit = widened(tolerance, min(nearest, ceiling))
        for at in range(0, size if least <= limit else 0, LANES):
            lanes = simd.at_most(simd.load(bounds, at), simd.splat(least if only_lowest else limit))
            while lanes:
                place, lanes = at + simd.lowest_bit(lanes), lanes & (lanes - 1)
                if (
                    place >= size
                    or bounds[place] > limit
                    or (bounds[place] == least) != only_lowest
                ):
                    continue
                distance = _exact(pair, row, first + place, meter)
                if distance <= enough:
                    return distance, first + place
                if distance < nearest:
                    nearest, match = distance, first + place
                    limit = widened(tolerance, min(nearest, ceiling))
    return nearest, match
