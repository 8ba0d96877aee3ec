"""Lays projected bags out for the maximal Hausdorff distance.

That distance is set by an outlying instance. So a bag's *probes*, a few instances that are far
from the data's centre and from each other, bound it well from below. So does its bounding box.
"""

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags
from engine.methods.citation.plus.route import INSTANCES_PER_THREAD
from engine.methods.compute import simd
from engine.methods.compute.point_distances import to_points
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Ints, Singles, offsets_of
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.metering import my_tasks
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .projection import Points, Projection, project

PROBES = 16  # per bag
SHARED_PROBES = 4  # those that are also stored across bags
_MANY_BAGS = 1024  # from here on, the bounds across bags take most of the time
_NEGLIGIBLE_VARIANCE = 0.005  # the share in the last coordinates that those bounds can do without
_CENTRE = np.zeros(2 * LANES, np.float32)


@by_reference
class Outlines(NamedTuple):
    points: Points
    blocks: Singles  # blocks x width x 16; a bag's last block is padded with its last instance
    block_starts: Ints  # per bag
    probes: Ints  # bags x PROBES: rows, as many as the bag has instances
    # These have a lane per bag, and use the leading coordinates only.
    boxes: Singles  # groups x box width x (low, high) x 16
    shared_probes: Singles  # groups x box width x SHARED_PROBES x 16


@by_reference
class OutlinedBags(NamedTuple):
    """The training bags or the queries."""

    bags: Bags
    outlines: Outlines


def outline(
    bags: BagSet, projection: Projection, workers: Workers, like: Outlines | None = None
) -> Outlines:
    """Queries are laid out `like` the training bags."""
    starts, groups = offsets_of(-(-bags.sizes // LANES)), -(-len(bags) // LANES)
    points = project(projection, bags, workers)
    box_width = like.boxes.shape[1] if like else _useful_width(points, projection.width)
    outlines = Outlines(
        points,
        simd.aligned((starts[-1], projection.width, LANES)),
        starts,
        np.empty((len(bags), PROBES), np.int64),
        simd.aligned((groups, box_width, 2, LANES), fill=np.inf),
        simd.aligned((groups, box_width, SHARED_PROBES, LANES), fill=np.inf),
    )
    gaps = np.empty(starts[-1] * LANES, np.float32)
    workers.at_most(min(groups, 1 + bags.n_instances // INSTANCES_PER_THREAD)).run(
        _outline_groups, outlines, bags.offsets.copy(), gaps, _CENTRE
    )
    return outlines


def _useful_width(points: Points, width: int) -> int:
    """How many leading coordinates the bounds across bags use."""
    width = min(width, LANES)
    if len(points.lengths) < _MANY_BAGS:
        return width
    sample = points.coordinates[:: len(points.coordinates) // _MANY_BAGS, :width]
    spread = np.cumsum(sample.var(axis=0, dtype=np.float64))
    return 1 + int(np.searchsorted(spread, spread[-1] * (1 - _NEGLIGIBLE_VARIANCE)))


@inlined
def place_in_blocks(side: OutlinedBags, bag: int, row: int) -> tuple[int, int]:
    """An instance's block and lane. Its point is likelier to be cached there than in `points`."""
    place = row - side.bags.offsets[bag]
    return side.outlines.block_starts[bag] + (place >> 4), place & 15


@compiled
def _outline_groups(
    outlines: Outlines, offsets: Ints, gaps: Singles, centre: Singles, meter: Meter
) -> None:
    for group in my_tasks(len(outlines.boxes), meter):
        for bag in range(group * LANES, min((group + 1) * LANES, len(offsets) - 1)):
            _fill_blocks(outlines, bag, offsets[bag], offsets[bag + 1])
            _choose_probes(outlines, bag, offsets[bag], offsets[bag + 1], gaps, centre)


@inlined
def _fill_blocks(outlines: Outlines, bag: int, first: int, end: int) -> None:
    blocks, width = outlines.blocks, outlines.blocks.shape[1]
    start, stop = outlines.block_starts[bag], outlines.block_starts[bag + 1]
    for place in range((stop - start) * LANES):
        point = outlines.points.coordinates[min(first + place, end - 1)]
        block = blocks[start + (place >> 4)]
        for k in range(width):
            block[k, place & 15] = point[k]
    for k in range(outlines.boxes.shape[1]):
        low = high = simd.load(blocks, (start * width + k) * LANES)
        for later in range(start + 1, stop):
            values = simd.load(blocks, (later * width + k) * LANES)
            low, high = simd.minimum(low, values), simd.maximum(high, values)
        outlines.boxes[bag >> 4, k, 0, bag & 15] = simd.lane_min(low)
        outlines.boxes[bag >> 4, k, 1, bag & 15] = simd.lane_max(high)


@inlined
def _choose_probes(
    outlines: Outlines, bag: int, first: int, end: int, gaps: Singles, centre: Singles
) -> None:
    """Each probe is the instance farthest from the centre and from the probes before it."""
    coordinates, width = outlines.points.coordinates, outlines.blocks.shape[1]
    row = first
    for probe in range(-1, min(PROBES, end - first)):
        if probe >= 0:
            outlines.probes[bag, probe] = row
        point, widest = coordinates[row] if probe >= 0 else centre, np.float32(-1)
        for block in range(outlines.block_starts[bag], outlines.block_starts[bag + 1]):
            gap = to_points(point, outlines.blocks, block * width * LANES, width)
            if probe >= 0:
                gap = simd.minimum(gap, simd.load(gaps, block * LANES))
            simd.store(gaps, block * LANES, gap)
            if simd.at_most(gap, simd.splat(widest)) != 0xFFFF:
                widest = simd.lane_max(gap)
                lane = simd.lowest_bit(simd.at_most(simd.splat(widest), gap))
                row = min(first + (block - outlines.block_starts[bag]) * LANES + lane, end - 1)
    for probe in range(SHARED_PROBES):
        point = coordinates[outlines.probes[bag, min(probe, end - first - 1)]]
        for k in range(outlines.boxes.shape[1]):
            outlines.shared_probes[bag >> 4, k, probe, bag & 15] = point[k]
