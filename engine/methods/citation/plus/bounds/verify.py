"""From lower bounds by inner products (see `approximations`) to exact neighbours.

Only instances that the bounds leave in doubt get exact distances.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from engine.methods.citation.core.distance import squared_distance
from engine.methods.citation.core.neighbours import Neighbours, depth_of, offer, offered, radius
from engine.methods.citation.plus.findings import Findings, known_beyond
from engine.methods.compute import simd
from engine.methods.compute.eight_bit.products import ROWS
from engine.methods.compute.simd import LANES, WIDE_LANES
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.decorators import by_first_argument, inlined, routine
from engine.runtime.compiled.heaps import push, replace_top, sort_by_key
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .approximations import EightBitSide, Side, SparseSide, bound_eight_bit_rows, bound_sparse_rows

_bound_rows = by_first_argument({EightBitSide: bound_eight_bit_rows, SparseSide: bound_sparse_rows})


@by_reference
class Verifier(NamedTuple):
    """One thread's state."""

    training: Any  # two `Side`s of one kind
    queries: Any
    maximal: bool
    scratch: Any  # for `_bound_rows`
    bounds: Floats  # from a few instances to those of a bag
    lowest: Floats  # per instance of either bag, its lowest bound to the other
    row_keys: Floats
    rows: Ints
    keys: Floats
    candidates: Ints

    @classmethod
    def create(cls, training: Side, queries: Side, maximal: bool, scratch: Any) -> Verifier:
        largest, n_bags = max(training.largest, queries.largest), len(training.errors)
        return cls(
            training,
            queries,
            maximal,
            scratch,
            simd.aligned((ROWS, (largest // LANES + 2) * LANES), np.float64),
            np.empty((2, largest)),
            np.empty(largest),
            np.empty(largest, np.int64),
            np.empty(n_bags),
            np.empty(n_bags, np.int64),
        )


class LowerBounds(NamedTuple):
    """The lower bounds that a route has found around one query."""

    # Both have a row per query.
    to_bags: Array
    to_instances: Array  # its rows may be empty
    row: int
    mirrored: bool  # see `all_pairs.Table`


class _Directed(NamedTuple):
    """From the instances of bag a to bag b."""

    source: Side
    a: int
    target: Side
    b: int


@routine
def verify_neighbours(
    verifier: Verifier,
    bag: int,
    own: int,
    known: LowerBounds,
    near: Neighbours,
    reach: Floats,
    findings: Findings,
    meter: Meter,
) -> int:
    """Offer `near` the exact distance of each bag that its lower bound does not rule out.

    Returns how many bags it measured.
    """
    keys, candidates, lower = verifier.keys, verifier.candidates, known.to_bags[known.row]
    unit, checked = verifier.training.unit, offered(near)
    # The lowest few come first. Their distances leave few of the others to be sorted.
    for only_lowest in (True, False):
        count, limit = 0, radius(near)
        for other in range(len(lower)):
            bound = lower[other] * unit
            if (bound > limit and not (len(reach) and bound <= reach[other])) or other == own:
                continue
            if near.best[other] < math.inf:
                continue
            bound = max(bound, known_beyond(findings, near, other))
            if only_lowest and count == depth_of(near):
                if bound < keys[0]:
                    replace_top(keys, candidates, count, bound, other)
            else:
                push(keys, candidates, count, bound, other)
                count += 1
        sort_by_key(keys, candidates, count)
        for place in range(count):
            other = candidates[place]
            ceiling = max(radius(near), reach[other]) if len(reach) else radius(near)
            if keys[place] <= ceiling and not stopped(meter):
                distance = _bag_distance(verifier, bag, other, known, ceiling, meter)
                offer(near, other, distance if distance <= ceiling else math.inf)
                checked += 1
    return checked


@inlined
def _bag_distance(
    verifier: Verifier, bag: int, other: int, known: LowerBounds, ceiling: float, meter: Meter
) -> float:
    """The distance between two bags, unless it is above the ceiling."""
    out = _Directed(verifier.queries, bag, verifier.training, other)
    back = _Directed(verifier.training, other, verifier.queries, bag)
    kept, lowest = known.to_instances, verifier.lowest
    if not verifier.maximal:
        if known.mirrored and other < bag:
            return _minimum(verifier, out, kept[other], ceiling, meter)
        return _minimum(verifier, back, kept[known.row], ceiling, meter)
    if known.mirrored and kept.shape[1]:
        highest_out = _copy_stored_bounds(out, kept[other], lowest[0])
        highest_back = _copy_stored_bounds(back, kept[bag], lowest[1])
        largest = max(highest_out, highest_back) * verifier.training.unit
        if highest_back > highest_out:  # that way is likelier to end above the ceiling
            largest = _maximum(verifier, back, lowest[1], largest, ceiling, meter)
            return _maximum(verifier, out, lowest[0], largest, ceiling, meter)
    else:
        largest = _bound_both_ways(verifier, out, ceiling, meter)
    largest = _maximum(verifier, out, lowest[0], largest, ceiling, meter)
    return _maximum(verifier, back, lowest[1], largest, ceiling, meter)


@inlined
def _copy_stored_bounds(pair: _Directed, kept: Array, lowest: Floats) -> float:
    """Copy the bounds of the source bag's instances to `lowest`, and return the highest."""
    highest = 0.0
    own = kept[pair.source.bags.offsets[pair.a] : pair.source.bags.offsets[pair.a + 1]]
    for place in range(len(own)):
        lowest[place], highest = own[place], max(highest, own[place])
    return highest


@routine
def _minimum(
    verifier: Verifier, pair: _Directed, known: Array, ceiling: float, meter: Meter
) -> float:
    """The minimal Hausdorff distance, unless it is above the ceiling. Low bounds go first."""
    keys, rows, count, closest = verifier.row_keys, verifier.rows, 0, math.inf
    for row in range(pair.source.bags.offsets[pair.a], pair.source.bags.offsets[pair.a + 1]):
        keys[count], rows[count] = known[row] * pair.source.unit if len(known) else 0.0, row
        count += keys[count] <= ceiling
    sort_by_key(keys, rows, count * (len(known) > 0))
    for start in range(0, count, ROWS):
        if keys[start] > closest or closest == 0 or stopped(meter):
            break
        some = rows[start : min(start + ROWS, count)]
        first, end = _bound(verifier, pair, some, meter)
        for place in range(len(some)):
            bounds, limit = verifier.bounds[place][first:end], min(closest, ceiling)
            if closest > 0:
                closest = min(
                    closest, _distance_to_bag(pair, some[place], bounds, limit, 0.0, meter)
                )
    return closest


@inlined
def _bound_both_ways(verifier: Verifier, pair: _Directed, ceiling: float, meter: Meter) -> float:
    """Fills `lowest`, and returns the highest of those, or the first above the ceiling."""
    start, stop = pair.source.bags.offsets[pair.a], pair.source.bags.offsets[pair.a + 1]
    size = pair.target.bags.offsets[pair.b + 1] - pair.target.bags.offsets[pair.b]
    ours, theirs, highest = verifier.lowest[0], verifier.lowest[1][:size], 0.0
    for column in range(size):
        theirs[column] = math.inf
    for top in range(start, stop, ROWS):
        some = verifier.rows[: min(ROWS, stop - top)]
        for place in range(len(some)):
            some[place] = top + place
        first, end = _bound(verifier, pair, some, meter)
        for place in range(len(some)):
            bounds = verifier.bounds[place][first:end]
            ours[top - start + place] = lowest_of(bounds)
            highest = max(highest, ours[top - start + place])
            for column in range(len(theirs)):
                bound, before = bounds[column], theirs[column]
                theirs[column] = bound if bound < before else before
        if highest * pair.source.unit > ceiling or stopped(meter):
            return math.inf
    for column in range(size):
        highest = max(highest, theirs[column])
    return highest * pair.source.unit


@routine
def _maximum(
    verifier: Verifier,
    pair: _Directed,
    lowest: Floats,
    largest: float,
    ceiling: float,
    meter: Meter,
) -> float:
    """The larger of `largest` and the directed distance, unless that is above the ceiling."""
    source, keys, rows, count = pair.source, verifier.row_keys, verifier.rows, 0
    start, stop = source.bags.offsets[pair.a], source.bags.offsets[pair.a + 1]
    error = source.errors[pair.a] + pair.target.errors[pair.b]
    for row in range(start, stop if largest <= ceiling else start):
        upper = lowest[row - start] * source.unit * source.stretch + error
        # Values beyond float32 have no bounds, and give NaN here.
        keys[count], rows[count] = -upper if error < math.inf else -math.inf, row
        count += -keys[count] > largest
    sort_by_key(keys, rows, count)
    for top in range(0, count, ROWS):
        if -keys[top] <= largest or largest > ceiling or stopped(meter):
            break
        some = rows[top : min(top + ROWS, count)]
        first, end = _bound(verifier, pair, some, meter)
        for place in range(len(some)):
            if -keys[top + place] > largest and largest <= ceiling:
                bounds = verifier.bounds[place][first:end]
                largest = max(
                    largest, _distance_to_bag(pair, some[place], bounds, ceiling, largest, meter)
                )
    return largest


@inlined
def _bound(verifier: Verifier, pair: _Directed, rows: Ints, meter: Meter) -> tuple[int, int]:
    """Bound some rows' distances to the target bag. Returns the columns of `bounds` with them."""
    size = pair.target.bags.offsets[pair.b + 1] - pair.target.bags.offsets[pair.b]
    meter.counts[Counter.PAIR_BOUNDS] += len(rows) * size
    first = _bound_rows(pair.source, rows, pair.target, pair.b, verifier.bounds, verifier.scratch)
    return first, first + size


@routine
def _distance_to_bag(
    pair: _Directed, row: int, bounds: Floats, ceiling: float, enough: float, meter: Meter
) -> float:
    """From an instance to a bag: exact unless at most `enough` or above the ceiling."""
    ours, theirs, unit = pair.source.bags.instances, pair.target.bags.instances, pair.source.unit
    first, lowest, nearest = pair.target.bags.offsets[pair.b], lowest_of(bounds), math.inf
    for only_lowest in (True, False):
        for column in range(len(bounds) if lowest * unit <= ceiling else 0):
            if bounds[column] * unit <= ceiling and (bounds[column] == lowest) == only_lowest:
                nearest = min(nearest, squared_distance(ours, row, theirs, first + column))
                meter.counts[Counter.UNAVOIDED] += 1
                if nearest <= enough:
                    return nearest
                ceiling = min(ceiling, nearest)
    return nearest


@inlined
def lowest_of(values: Floats) -> float:
    if len(values) < WIDE_LANES:
        lowest = math.inf
        for at in range(len(values)):
            lowest = min(lowest, values[at])
        return lowest
    lanes = simd.load(values, len(values) - WIDE_LANES)
    for at in range(0, len(values) - WIDE_LANES, WIDE_LANES):
        lanes = simd.minimum(lanes, simd.load(values, at))
    return np.float64(simd.lane_min(lanes))
