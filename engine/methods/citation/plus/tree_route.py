"""Minimal Hausdorff: a bag's instances search the tree within the bag's current radius.

They walk it in *packets*, so that a node is fetched once for many of them. Sets of a packet's
members, and of a node's 16 cells, are bit masks.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags, squared_distance
from engine.methods.citation.core.neighbours import Neighbours, offer, offered, radius
from engine.methods.compute import simd
from engine.methods.compute.point_distances import to_boxes, to_points
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .bounds.projection import (
    Points,
    Projection,
    Tolerance,
    project,
    tolerance_for,
    widen_all,
    widened,
)
from .bounds.tree import MIXED, Tree, build_tree
from .budget import GAVE_UP, Budget, close_account, is_overspent, open_account
from .findings import Findings, known_beyond
from .route import Batch, Route, unsearched

_PACKET = 32  # instances, one for each bit of an int32


@by_reference
class _Walk(NamedTuple):
    """One thread's way from the root to where it is, with the node on each level."""

    nodes: Ints  # its number within the level
    waiting: Ints  # its cells that are still to be visited
    limits: Singles  # the widened radius when it was entered
    members: NDArray[np.int32]  # per cell, those of the packet that were then near enough
    to_cells: Singles  # members x cells: lower bounds
    lowest: Singles  # of those, per cell
    to_leaf: Singles  # members x the points of the leaf that is being visited

    @classmethod
    def of(cls, tree: Tree) -> "_Walk":
        levels = len(tree.level_starts)
        bounds, lowest = simd.aligned((levels + 1, _PACKET, LANES)), simd.aligned((levels, LANES))
        nodes, waiting = np.empty((2, levels), np.int64)
        limits, members = np.empty(levels, np.float32), np.empty((levels, LANES), np.int32)
        return cls(nodes, waiting, limits, members, bounds[1:], lowest, bounds[0])


class _Packet(NamedTuple):
    """Consecutive instances of the bag that is searched around."""

    first: int
    size: int
    own: int  # the training bag that it is
    tolerance: Tolerance
    findings: Findings


@by_reference
class TreeSearcher(NamedTuple):
    training: Bags
    queries: Bags
    points: Points  # of the queries
    projection: Projection
    tree: Tree
    budget: Budget
    # The largest widened reach in each cell, and at each place of a leaf.
    cell_reach: Singles
    place_reach: Singles
    walk: _Walk


class TreeRoute(Route):
    def __init__(self, bags: BagSet, projection: Projection, workers: Workers) -> None:
        self.bags, self.projection = bags, projection
        self.points = project(projection, bags, workers)
        self.tree = build_tree(self.points.coordinates, projection.width, bags.sizes, workers)
        self.reaches = (np.empty(0, np.float32), np.empty(0, np.float32))  # of cells and of places

    def prepare_reach(self, reach: Floats) -> None:
        # Each bag's own length gives the slack here, since the query's is not known yet.
        limits = np.empty(len(reach) + 1, np.float32)
        widen_all(self.projection, self.points.lengths, reach, limits)
        limits[MIXED] = -1  # padding
        below = places = limits[self.tree.bags]
        cells = np.full(len(self.tree.owners), -1, np.float32)
        for start in self.tree.level_starts:
            largest = np.maximum.reduceat(below, np.arange(0, len(below), LANES))
            below = cells[start : start + len(largest)]
            below[:] = largest
        self.reaches = (cells, places)

    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        points = self.points if queries is None else project(self.projection, queries, workers)
        budget = Budget.of(self.bags, queries, maximal=False)
        shared = (points, self.projection, self.tree, budget, *self.reaches)

        def searcher(training: Bags, asking: Bags) -> TreeSearcher:
            return TreeSearcher(training, asking, *shared, _Walk.of(self.tree))

        yield Batch(unsearched(owed), searcher)


@routine
def search_tree(
    searcher: TreeSearcher,
    bag: int,
    own: int,
    near: Neighbours,
    reach: Floats,
    findings: Findings,
    meter: Meter,
) -> int:
    """Offer `near` the bag's neighbours. Returns how many bags it measured, or GAVE_UP."""
    tolerance = tolerance_for(searcher.projection, searcher.points.lengths[bag])
    account = open_account(searcher.budget, bag, meter)
    first, end = searcher.queries.offsets[bag], searcher.queries.offsets[bag + 1]
    n_packets = -(-(end - first) // _PACKET)
    step = _scattering_step(n_packets)
    for number in range(n_packets):
        start = first + number * step % n_packets * _PACKET
        packet = _Packet(start, min(_PACKET, end - start), own, tolerance, findings)
        if not _walk_tree(searcher, packet, account, near, meter):
            return GAVE_UP
    close_account(searcher.budget, account, meter)
    return offered(near)


@inlined
def _scattering_step(size: int) -> int:
    """A stride that visits every packet once, in a scattered order.

    Consecutive instances are often alike, and so would not shrink the radius.
    """
    step = int(size * 0.38) + 1
    while math.gcd(step, size) != 1:
        step += 1
    return step


@inlined
def _walk_tree(
    searcher: TreeSearcher, packet: _Packet, account: float, near: Neighbours, meter: Meter
) -> bool:
    """Depth first, and the nearest cell first. Returns False if it was overspent or stopped."""
    walk, starts = searcher.walk, searcher.tree.level_starts
    level, limit = len(starts) - 1, widened(packet.tolerance, radius(near))
    _enter_node(searcher, packet, level, 0, (1 << packet.size) - 1, limit, meter)
    is_first = True  # of its node's cells
    while level < len(starts):
        if stopped(meter):
            return False
        first_cell, lowest = walk.nodes[level] * LANES, simd.load(walk.lowest, level * LANES)
        limits = _limits(limit, searcher.cell_reach, starts[level] + first_cell)
        cells = walk.waiting[level] & simd.at_most(lowest, limits)  # the radius may have shrunk
        if not cells:
            level, is_first = level + 1, False
            if is_overspent(searcher.budget, account, meter):
                return False
            continue
        # Finding the nearest takes too long to be done for every leaf.
        lane = _lowest_lane(lowest, cells) if is_first or level > 0 else simd.lowest_bit(cells)
        walk.waiting[level] = cells ^ (1 << lane)
        owner = searcher.tree.owners[np.uint64(starts[level] + first_cell + lane)]
        if owner != MIXED and known_beyond(packet.findings, near, owner) >= radius(near):
            continue
        is_first = level > 0
        members = _members_near(searcher, level, lane, limit)
        if level > 0:
            level -= 1
            _enter_node(searcher, packet, level, first_cell + lane, members, limit, meter)
        else:
            later = cells ^ (1 << lane)
            if later:
                _prefetch_leaf(searcher.tree, first_cell + simd.lowest_bit(later))
            limit = _visit_leaf(searcher, packet, first_cell + lane, members, limit, near, meter)
    return True


@inlined
def _prefetch_leaf(tree: Tree, leaf: int) -> None:
    width = tree.points.shape[1]
    simd.prefetch(tree.bags, leaf * LANES)
    for k in range(min(width, LANES)):
        simd.prefetch(tree.points, (leaf * width + k) * LANES)


@inlined
def _limits(limit: np.float32, reach: Singles, at: int) -> simd.Vector:
    """The limit, or each lane's own reach where that is larger."""
    limits = simd.splat(limit)
    if len(reach) > 0:
        limits = simd.maximum(limits, simd.load(reach, at))
    return limits


@inlined
def _lowest_lane(bounds: simd.Vector, lanes: int) -> int:
    """Of some lanes, the one with the lowest bound."""
    least = simd.lane_min(simd.only_lanes(bounds, lanes))
    return int(simd.lowest_bit(simd.at_most(bounds, simd.splat(least)) & lanes))


@inlined
def _members_near(searcher: TreeSearcher, level: int, lane: int, limit: np.float32) -> int:
    """Those that are still near enough to one of a node's cells."""
    walk, at = searcher.walk, np.uint64(lane)
    members = np.int64(np.uint32(walk.members[level, at]))
    if limit == walk.limits[level]:
        return int(members)
    if len(searcher.cell_reach) > 0:
        cell = searcher.tree.level_starts[level] + walk.nodes[level] * LANES + lane
        limit = max(limit, searcher.cell_reach[cell])
    found, bounds = 0, walk.to_cells[level]
    while members:
        member, members = simd.lowest_bit(members), members & (members - 1)
        found |= (bounds[np.uint64(member), at] <= limit) << member
    return int(found)


@inlined
def _enter_node(
    searcher: TreeSearcher,
    packet: _Packet,
    level: int,
    node: int,
    members: int,
    limit: np.float32,
    meter: Meter,
) -> None:
    """Bound the distances from some members to a node's cells.

    The cells that hold only the bag's own instances are not to be visited.
    """
    tree, walk = searcher.tree, searcher.walk
    cell = tree.level_starts[level] + node * LANES
    width, lowest = tree.boxes.shape[1], simd.splat(np.float32(math.inf))
    limits, near_enough = _limits(limit, searcher.cell_reach, cell), simd.splat(np.int32(0))
    meter.counts[Counter.BOX_BOUNDS] += simd.count_ones(members) * LANES
    while members:
        member, members = simd.lowest_bit(members), members & (members - 1)
        point = searcher.points.coordinates[np.uint64(packet.first + member)]
        bounds = to_boxes(point, tree.boxes, cell * width * 2, width)
        simd.store(walk.to_cells, (level * _PACKET + member) * LANES, bounds)
        near_enough = simd.mark_at_most(near_enough, member, bounds, limits)
        lowest = simd.minimum(lowest, bounds)
    simd.store(walk.members, level * LANES, near_enough)
    walk.nodes[level], walk.limits[level] = node, limit
    simd.store(walk.lowest, level * LANES, lowest)
    walk.waiting[level] = _of_other_bags(tree.owners, cell, packet)


@inlined
def _of_other_bags(owners: NDArray[np.int32], at: int, packet: _Packet) -> int:
    return int(simd.unequal(simd.load(owners, at), simd.splat(np.int32(packet.own))))


@inlined
def _visit_leaf(
    searcher: TreeSearcher,
    packet: _Packet,
    leaf: int,
    members: int,
    limit: np.float32,
    near: Neighbours,
    meter: Meter,
) -> np.float32:
    """Bound the distances from some members to a leaf's points, and measure those that may matter.

    Returns the new limit. No branch depends on a bound until all are known, so the processor works
    on several at once.
    """
    points, bounds = searcher.tree.points, searcher.walk.to_leaf
    width = points.shape[1]
    others = _of_other_bags(searcher.tree.bags, leaf * LANES, packet)
    limits = _limits(limit, searcher.place_reach, leaf * LANES)
    meter.counts[Counter.PAIR_BOUNDS] += simd.count_ones(members) * LANES
    for start in range(0, width, LANES):  # most pairs are ruled out by the first 16 coordinates
        left, members, count = members, 0, min(LANES, width - start)
        while left:
            member, left = simd.lowest_bit(left), left & (left - 1)
            part = searcher.points.coordinates[np.uint64(packet.first + member)][start:]
            total = to_points(part, points, (leaf * width + start) * LANES, count)
            if start > 0:
                total += simd.load(bounds, member * LANES)
            simd.store(bounds, member * LANES, total)
            members |= (simd.at_most(total, limits) & others != 0) << member
    while members:
        member, members = simd.lowest_bit(members), members & (members - 1)
        limit = _measure(searcher, packet, member, leaf, others, limit, near, meter)
    return limit


@inlined
def _measure(
    searcher: TreeSearcher,
    packet: _Packet,
    member: int,
    leaf: int,
    lanes: int,
    limit: np.float32,
    near: Neighbours,
    meter: Meter,
) -> np.float32:
    """Exact distances to those of a leaf's instances that can still matter. Returns the limit."""
    tree, bounds = searcher.tree, searcher.walk.to_leaf[np.uint64(member)]
    lanes &= simd.at_most(simd.load(bounds, 0), _limits(limit, searcher.place_reach, leaf * LANES))
    is_shrinking = radius(near) == math.inf  # only then does it pay to take the lowest bound first
    while lanes:
        lane = _lowest_lane(simd.load(bounds, 0), lanes) if is_shrinking else simd.lowest_bit(lanes)
        lanes, place = lanes ^ (1 << lane), leaf * LANES + lane
        other = tree.bags[place]
        best = near.best[np.uint64(other)]
        if best == 0 or known_beyond(packet.findings, near, other) >= radius(near):
            continue
        if best < math.inf and bounds[lane] > widened(packet.tolerance, best):
            continue
        ours, theirs = searcher.queries.instances, searcher.training.instances
        distance = squared_distance(ours, packet.first + member, theirs, tree.rows[place])
        meter.counts[Counter.UNAVOIDED] += 1
        is_shrinking = distance < best
        if is_shrinking:
            offer(near, other, distance)
            limit = widened(packet.tolerance, radius(near))
            limits = _limits(limit, searcher.place_reach, leaf * LANES)
            lanes &= simd.at_most(simd.load(bounds, 0), limits)
    return limit
