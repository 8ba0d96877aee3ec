"""Maximal Hausdorff: always tighten the lowest bound, so that few bags get as far as exact work."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags
from engine.methods.citation.core.neighbours import Neighbours, offer, offered, radius
from engine.methods.compute import simd
from engine.methods.compute.point_distances import to_points
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.heaps import push, replace_top
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .bounds.exact_maximum import Directed, directed_maximum
from .bounds.first_bounds import bound_every_bag
from .bounds.outlines import PROBES, OutlinedBags, Outlines, outline
from .bounds.projection import (
    Projection,
    Tolerance,
    narrowed,
    surely_within,
    tolerance_for,
    widened,
)
from .budget import GAVE_UP, Budget, close_account, is_overspent, open_account
from .findings import Findings, known_beyond
from .route import Batch, Route, unsearched

_ADMISSION = np.float32(1.5)  # how far past the lowest waiting bound bags are queued at once
_PATIENCE = np.float32(1.1)  # how far past the next lowest bound one is tightened before switching
# Tightening one bag's bound fetches its instances from memory. If boxes leave more than this share
# of many bags to tighten, thorough first bounds, which fetch only probes, are the cheaper way.
_BOXES_FAIL, _ENOUGH_BAGS = 0.3, 512
_SEEN, _TIGHTENED = 0, 1


@by_reference
class ProbeSearcher(NamedTuple):
    training: OutlinedBags
    queries: OutlinedBags
    projection: Projection
    budget: Budget
    waiting: Singles  # per bag, its first bound; infinite once it has been queued
    queue_keys: Singles  # negated bounds, so that the max-heap yields the lowest
    queue_bags: Ints
    probed: Ints  # per bag, the probes tried
    bounds: Singles
    record: Ints  # of this thread's searches that began with boxes: the bags seen and tightened


class ProbeRoute(Route):
    def __init__(self, bags: BagSet, projection: Projection, workers: Workers) -> None:
        self.bags, self.projection = bags, projection
        self.outlines = outline(bags, projection, workers)

    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        outlines, largest = self.outlines, self.bags.sizes.max()
        if queries is not None:
            outlines = outline(queries, self.projection, workers, self.outlines)
            largest = max(largest, queries.sizes.max())
        lanes = len(self.outlines.boxes) * LANES
        budget = Budget.of(self.bags, queries, maximal=True)

        def searcher(training: Bags, asking: Bags) -> ProbeSearcher:
            return ProbeSearcher(
                OutlinedBags(training, self.outlines),
                OutlinedBags(asking, outlines),
                self.projection,
                budget,
                np.empty(lanes, np.float32),
                np.empty(lanes, np.float32),
                np.empty(lanes, np.int64),
                np.empty(lanes, np.int64),
                np.empty(largest + LANES, np.float32),
                np.zeros(2, np.int64),
            )

        yield Batch(unsearched(owed), searcher)


@routine
def search_by_probes(
    searcher: ProbeSearcher,
    bag: int,
    own: int,
    near: Neighbours,
    reach: Floats,
    findings: Findings,
    meter: Meter,
) -> int:
    """Offer `near` the bag's neighbours. Returns how many bags it measured, or GAVE_UP.

    Every bag starts with a cheap lower bound. The bag with the lowest is probed further, and is
    measured exactly if its bound stays lowest. The search ends when that bound is beyond the
    radius.
    """
    keys, bags, waiting = searcher.queue_keys, searcher.queue_bags, searcher.waiting
    tolerance = tolerance_for(searcher.projection, searcher.queries.outlines.points.lengths[bag])
    record, account = searcher.record, open_account(searcher.budget, bag, meter)
    thorough = len(waiting) >= _ENOUGH_BAGS and record[_SEEN] >= 8 * len(waiting)
    thorough &= record[_TIGHTENED] > _BOXES_FAIL * record[_SEEN]
    record[_SEEN] += len(waiting) * (not thorough)
    bound_every_bag(searcher.queries, bag, searcher.training.outlines, thorough, waiting, meter)
    if own >= 0:
        waiting[own] = math.inf
    for recalled in near.bags[: offered(near)]:
        waiting[recalled] = math.inf
    size, checked, limit = 0, offered(near), widened(tolerance, radius(near))
    size, next_waiting = _admit(searcher, size, np.float32(-1))
    while not stopped(meter):
        queued = -keys[0] if size > 0 else np.float32(math.inf)
        if min(queued, next_waiting) > limit:
            break
        if next_waiting < queued:
            # Bags join the queue in bulk and only when their turn nears; most never do.
            size, next_waiting = _admit(searcher, size, min(limit, next_waiting * _ADMISSION))
            continue
        other, next_lowest = bags[0], next_waiting
        for child in range(1, min(size, 3)):
            next_lowest = min(next_lowest, -keys[child])
        enough, beyond = min(limit, next_lowest * _PATIENCE), known_beyond(findings, near, other)
        if beyond > 0:
            queued = max(queued, surely_within(searcher.projection, 0.0, beyond))
        record[_TIGHTENED] += searcher.probed[other] == 0 and queued <= enough and not thorough
        bound = _tighten(searcher, bag, other, queued, enough, meter)
        if bound > enough:
            replace_top(keys, bags, size, -bound, other)
            continue
        size -= 1
        replace_top(keys, bags, size, keys[size], bags[size])
        ceiling = max(radius(near), reach[other]) if len(reach) else radius(near)
        _check(searcher, bag, other, bound, ceiling, tolerance, near, meter)
        checked, limit = checked + 1, widened(tolerance, radius(near))
        if is_overspent(searcher.budget, account, meter):
            return GAVE_UP
    if len(reach) > 0:
        for place in range(size):
            waiting[bags[place]] = -keys[place]
        checked += _check_citers(searcher, bag, tolerance, near, reach, meter)
    close_account(searcher.budget, account, meter)
    return checked


@inlined
def _check_citers(
    searcher: ProbeSearcher,
    bag: int,
    tolerance: Tolerance,
    near: Neighbours,
    reach: Floats,
    meter: Meter,
) -> int:
    """Measure the waiting bags that may have this one within their reach. Returns how many."""
    waiting, checked = searcher.waiting, 0
    for other in range(len(reach)):
        limit = widened(tolerance, reach[other]) if reach[other] >= 0 else np.float32(-1)
        if waiting[other] <= limit and not stopped(meter):
            searcher.probed[other] = 0
            bound = _tighten(searcher, bag, other, waiting[other], limit, meter)
            if bound <= limit:
                _check(searcher, bag, other, bound, reach[other], tolerance, near, meter)
                checked += 1
    return checked


@inlined
def _admit(searcher: ProbeSearcher, size: int, limit: np.float32) -> tuple[int, np.float32]:
    """Queue the waiting bags within the limit. Returns the queue's size and the lowest left."""
    waiting, lowest = searcher.waiting, simd.splat(np.float32(math.inf))
    for at in range(0, len(waiting), LANES):
        lanes = simd.at_most(simd.load(waiting, at), simd.splat(limit))
        while lanes:
            other, lanes = at + simd.lowest_bit(lanes), lanes & (lanes - 1)
            push(searcher.queue_keys, searcher.queue_bags, size, -waiting[other], other)
            size, waiting[other], searcher.probed[other] = size + 1, math.inf, 0
            _prefetch_bag(searcher.training, other)
        lowest = simd.minimum(lowest, simd.load(waiting, at))
    return size, np.float32(simd.lane_min(lowest))


@inlined
def _prefetch_bag(side: OutlinedBags, bag: int) -> None:
    """What tightening its bound will read first."""
    outlines, width = side.outlines, side.outlines.blocks.shape[1]
    coordinates = outlines.points.coordinates
    simd.prefetch(outlines.probes, bag * PROBES)
    simd.prefetch(coordinates, side.bags.offsets[bag] * coordinates.shape[1])
    for k in range(width):
        simd.prefetch(outlines.blocks, (outlines.block_starts[bag] * width + k) * LANES)


@inlined
def _tighten(
    searcher: ProbeSearcher,
    bag: int,
    other: int,
    bound: np.float32,
    limit: np.float32,
    meter: Meter,
) -> np.float32:
    """Raise a bound with both bags' next probes, until it passes the limit or they run out."""
    ours, theirs = searcher.queries, searcher.training
    our_size = ours.bags.offsets[bag + 1] - ours.bags.offsets[bag]
    their_size = theirs.bags.offsets[other + 1] - theirs.bags.offsets[other]
    probe = searcher.probed[other]
    while bound <= limit and probe < min(PROBES, max(our_size, their_size)):
        if probe < our_size:
            point = ours.outlines.points.coordinates[ours.outlines.probes[bag, probe]]
            bound = _raised(bound, point, theirs.outlines, other, meter)
        if probe < their_size and bound <= limit:
            point = theirs.outlines.points.coordinates[theirs.outlines.probes[other, probe]]
            bound = _raised(bound, point, ours.outlines, bag, meter)
        probe += 1
    searcher.probed[other] = probe
    return bound


@inlined
def _raised(
    bound: np.float32, point: Singles, target: Outlines, bag: int, meter: Meter
) -> np.float32:
    """The larger of a bound and the distance from a point to a bag's points."""
    width, nearest = target.blocks.shape[1], simd.splat(np.float32(math.inf))
    for block in range(target.block_starts[bag], target.block_starts[bag + 1]):
        nearest = simd.minimum(
            nearest, to_points(point, target.blocks, block * width * LANES, width)
        )
        meter.counts[Counter.PAIR_BOUNDS] += LANES
        if simd.at_most(nearest, simd.splat(bound)):
            return bound
    return np.float32(simd.lane_min(nearest))


@inlined
def _check(
    searcher: ProbeSearcher,
    bag: int,
    other: int,
    bound: np.float32,
    ceiling: float,
    tolerance: Tolerance,
    near: Neighbours,
    meter: Meter,
) -> None:
    """Compute the exact distance, and offer the bag to `near` if it is within the ceiling."""
    ours, theirs, largest = searcher.queries, searcher.training, narrowed(tolerance, bound)
    shared_arguments = (ceiling, searcher.projection, tolerance, searcher.bounds, meter)
    largest = directed_maximum(Directed(ours, bag, theirs, other), largest, *shared_arguments)
    if largest <= ceiling:
        largest = directed_maximum(Directed(theirs, other, ours, bag), largest, *shared_arguments)
    if largest <= ceiling:
        offer(near, other, largest)
