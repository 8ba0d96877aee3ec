"""The exact maximal Hausdorff distance between two projected bags, from few exact distances.

An instance is done with as soon as anything is surely as near to it as the maximum so far. Only
the few that may raise the maximum need their exact nearest.
"""

import math
from typing import NamedTuple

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
from .outlines import SHARED_PROBES, Side
from .projection import Projection, Tolerance, surely_within, widened


class Directed(NamedTuple):
    """From bag a of one side to bag b of the other."""

    source: Side
    a: int
    target: Side
    b: int


class _Enough(NamedTuple):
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
    enough = _Enough(largest, surely_within(projection, lengths, largest))
    match = target.bags.offsets[b]
    # Some probes come first, since one of them likely sets the maximum.
    for place in range(-SHARED_PROBES if end - first > LANES else 0, end - first):
        row = first + place if place >= 0 else source.outlines.probes[a, place + SHARED_PROBES]
        if _still_matches(pair, row, match, enough, projection, meter):
            continue
        match = _scan(pair, row, match, enough, projection, bounds, meter)
        if match < 0:
            nearest, match = _nearest(pair, row, enough.distance, ceiling, tolerance, bounds, meter)
            if nearest > ceiling:
                return math.inf
            if nearest > enough.distance:
                enough = _Enough(nearest, surely_within(projection, lengths, nearest))
        if stopped(meter):
            return math.inf
    return enough.distance


@inlined
def _exact(pair: Directed, row: int, other: int, meter: Meter) -> float:
    meter.counts[Counter.UNAVOIDED] += 1
    ours, theirs = pair.source.bags.instances, pair.target.bags.instances
    return np.float64(squared_distance(ours, row, theirs, other))


@inlined
def _lift(projection: Projection, point: Singles) -> np.float32:
    """Times another point's remainder, this turns the lower bound into the upper."""
    return np.float32(np.float32(4 * projection.has_remainder) * point[projection.width - 1])


@inlined
def _still_matches(
    pair: Directed, row: int, match: int, enough: _Enough, projection: Projection, meter: Meter
) -> bool:
    """Whether the previous instance's match is near enough to this one too."""
    ours, theirs = pair.source.outlines.points.coordinates, pair.target.outlines.points.coordinates
    stride, total = ours.shape[1], simd.splat(np.float32(0))
    for k in range(0, stride, LANES):
        gap = simd.load(ours, row * stride + k) - simd.load(theirs, match * stride + k)
        total = simd.multiply_add(gap, gap, total)
    meter.counts[Counter.PAIR_BOUNDS] += 1
    lower = simd.lane_sum(total)
    if lower + _lift(projection, ours[row]) * theirs[match, projection.width - 1] <= enough.surely:
        return True
    return bool(lower <= enough.surely and _exact(pair, row, match, meter) <= enough.distance)


@inlined
def _scan(
    pair: Directed,
    row: int,
    match: int,
    enough: _Enough,
    projection: Projection,
    bounds: Singles,
    meter: Meter,
) -> int:
    """A row that is near enough, or -1 after putting every lower bound in `bounds`."""
    source, _, target, b = pair
    point, blocks = source.outlines.points.coordinates[row], target.outlines.blocks
    first, start, width = target.bags.offsets[b], target.outlines.block_starts[b], blocks.shape[1]
    count, block = target.outlines.block_starts[b + 1] - start, (match - first) >> 4
    lift, surely = simd.splat(_lift(projection, point)), simd.splat(enough.surely)
    for _ in range(count):
        at = (start + block) * width * LANES
        lower = to_points(point, blocks, at, width)
        meter.counts[Counter.PAIR_BOUNDS] += LANES
        if simd.at_most(lower, surely):
            upper = simd.multiply_add(lift, simd.load(blocks, at + (width - 1) * LANES), lower)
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
