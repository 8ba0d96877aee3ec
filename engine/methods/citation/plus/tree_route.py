"""Minimal Hausdorff: each instance of a bag searches the tree within the bag's current radius."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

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
from .route import Batch, Route, unsearched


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
    stack: Ints  # level * 2^40 + number within the level
    bounds: Singles  # to the points of one node's leaves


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
        depth = LANES * (len(self.tree.level_starts) + 1)

        def searcher(training: Bags, asking: Bags) -> TreeSearcher:
            scratch = np.empty(depth, np.int64), simd.aligned((LANES, LANES))
            return TreeSearcher(training, asking, *shared, *scratch)

        yield Batch(unsearched(owed), searcher)


@routine
def search_tree(
    searcher: TreeSearcher, bag: int, own: int, near: Neighbours, reach: Floats, meter: Meter
) -> int:
    """Offer `near` the bag's neighbours. Returns how many bags it measured, or GAVE_UP.

    Each instance walks the tree depth first. It skips the cells whose boxes are beyond the radius,
    and those that hold only instances of its `own` bag. Sets of a node's 16 cells are bit masks.
    """
    tree, stack = searcher.tree, searcher.stack
    tolerance = tolerance_for(searcher.projection, searcher.points.lengths[bag])
    limit, owner = widened(tolerance, math.inf), simd.splat(np.int32(own))
    box_width, account = tree.boxes.shape[1], open_account(searcher.budget, bag, meter)
    first = searcher.queries.offsets[bag]
    size = searcher.queries.offsets[bag + 1] - first
    place, step = 0, _scattering_step(size)
    for _ in range(size):
        row, place = first + place, place + step - size * (place + step >= size)
        point = searcher.points.coordinates[row]
        stack[0], height, nodes, leaves = (len(tree.level_starts) - 1) << 40, 1, 0, 0
        while height > 0:
            height -= 1
            level, number = stack[height] >> 40, stack[height] & (2**40 - 1)
            cell = tree.level_starts[level] + number * LANES
            bounds = to_boxes(point, tree.boxes, cell * box_width * 2, box_width)
            nodes += 1
            open_cells = _within(bounds, limit, searcher.cell_reach, cell)
            open_cells &= simd.unequal(simd.load(tree.owners, cell), owner)
            # The nearest child goes first, since it shrinks the radius most.
            nearest = simd.at_most(bounds, simd.splat(simd.lane_min(bounds))) & open_cells
            nearest &= -nearest
            if level > 0:
                for lanes in (open_cells ^ nearest, nearest):
                    while lanes:
                        stack[height] = (level - 1) << 40 | number * LANES + simd.lowest_bit(lanes)
                        height, lanes = height + 1, lanes & (lanes - 1)
                continue
            open_cells, bounded = _bound_leaves(searcher, point, cell, open_cells, limit, owner)
            leaves, nearest = leaves + bounded, nearest & open_cells
            while open_cells:
                lane = simd.lowest_bit(nearest if nearest else open_cells)
                open_cells, nearest = open_cells ^ (1 << lane), 0
                limit = _measure(searcher, row, cell + lane, owner, tolerance, limit, near, meter)
            if stopped(meter):
                return 0
        meter.counts[Counter.BOX_BOUNDS] += nodes * LANES
        meter.counts[Counter.PAIR_BOUNDS] += leaves * LANES
        if is_overspent(searcher.budget, account, meter):
            return GAVE_UP
    close_account(searcher.budget, account, meter)
    return offered(near)


@inlined
def _scattering_step(size: int) -> int:
    """A stride that visits every instance once, in a scattered order.

    Consecutive instances are often alike, and so would not shrink the radius.
    """
    step = int(size * 0.38) + 1
    while math.gcd(step, size) != 1:
        step += 1
    return step


@inlined
def _within(bounds: simd.Vector, limit: np.float32, reach: Singles, at: int) -> int:
    """A bit for each bound that is within the limit, or within its lane's own reach."""
    limits = simd.splat(limit)
    if len(reach) > 0:
        limits = simd.maximum(limits, simd.load(reach, at))
    return int(simd.at_most(bounds, limits))


@inlined
def _close_lanes(
    searcher: TreeSearcher, leaf: int, bounds: simd.Vector, limit: np.float32, owner: simd.Vector
) -> int:
    """A bit for each of a leaf's points that is of another bag, and may be near enough."""
    others = simd.unequal(simd.load(searcher.tree.bags, leaf * LANES), owner)
    return int(others & _within(bounds, limit, searcher.place_reach, leaf * LANES))


@inlined
def _bound_leaves(
    searcher: TreeSearcher,
    point: Singles,
    first_leaf: int,
    lanes: int,
    limit: np.float32,
    owner: simd.Vector,
) -> tuple[int, int]:
    """Bounds some of a node's leaves. Returns those with a close point, and how many it tried.

    No branch depends on a bound, so the processor works on several leaves at once.
    """
    points, bounds = searcher.tree.points, searcher.bounds
    width, tried = points.shape[1], 0
    for start in range(0, width, LANES):  # most leaves are ruled out by the first 16 coordinates
        left, lanes, part, count = lanes, 0, point[start:], min(LANES, width - start)
        while left:
            lane, left = simd.lowest_bit(left), left & (left - 1)
            total = to_points(part, points, ((first_leaf + lane) * width + start) * LANES, count)
            if start > 0:
                total += simd.load(bounds, lane * LANES)
            simd.store(bounds, lane * LANES, total)
            lanes |= (_close_lanes(searcher, first_leaf + lane, total, limit, owner) != 0) << lane
            tried += start == 0
    return lanes, tried


@inlined
def _measure(
    searcher: TreeSearcher,
    row: int,
    leaf: int,
    owner: simd.Vector,
    tolerance: Tolerance,
    limit: np.float32,
    near: Neighbours,
    meter: Meter,
) -> np.float32:
    """Exact distances to those of a leaf's instances that can still matter. Returns the limit."""
    bounds = searcher.bounds[leaf & 15]
    lanes = _close_lanes(searcher, leaf, simd.load(bounds, 0), limit, owner)
    while lanes:
        lane, lanes = simd.lowest_bit(lanes), lanes & (lanes - 1)
        place, bound = leaf * LANES + lane, bounds[lane]
        other = searcher.tree.bags[place]
        if bound > limit and not (
            len(searcher.place_reach) and bound <= searcher.place_reach[place]
        ):
            continue
        if near.best[other] == 0 or bound > widened(tolerance, near.best[other]):
            continue
        distance = squared_distance(
            searcher.queries.instances, row, searcher.training.instances, searcher.tree.rows[place]
        )
        meter.counts[Counter.UNAVOIDED] += 1
        if distance < near.best[other]:
            offer(near, other, distance)
            limit = widened(tolerance, radius(near))
    return limit
