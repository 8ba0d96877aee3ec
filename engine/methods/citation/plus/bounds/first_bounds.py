"""A first lower bound on the maximal Hausdorff distance from one bag to every other, 16 at a time.

The four shared probes are written out, since their sums can then run side by side.
"""

import math

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.point_distances import add_gap, add_square
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Singles
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .outlines import SHARED_PROBES, OutlinedBags, Outlines

_SMALL_BAG = 8  # up to this size, a bag's instances are cheap enough to stand in for its box


@routine
def bound_every_bag(
    side: OutlinedBags, bag: int, theirs: Outlines, thorough: bool, bounds: Singles, meter: Meter
) -> None:
    """A `thorough` bound measures the others' probes to the bag's instances, not to its box."""
    ours, first, end = side.outlines, side.bags.offsets[bag], side.bags.offsets[bag + 1]
    thorough |= end - first <= _SMALL_BAG
    for group in range(len(theirs.boxes)):
        if thorough:
            if stopped(meter):
                return
            backward = _probes_to_points(theirs, group, ours.points.coordinates[first:end])
        else:
            backward = _probes_to_box(theirs, group, ours, bag)
        forward = _probes_to_boxes(ours, bag, theirs, group)
        simd.store(bounds, group * LANES, simd.maximum(forward, backward))
    probes = len(bounds) * SHARED_PROBES
    if thorough:
        meter.counts[Counter.PAIR_BOUNDS] += probes * (end - first)
        meter.counts[Counter.BOX_BOUNDS] += probes
    else:
        meter.counts[Counter.BOX_BOUNDS] += 2 * probes


@inlined
def _probes_to_boxes(ours: Outlines, bag: int, theirs: Outlines, group: int) -> simd.Vector:
    a = b = c = d = simd.splat(np.float32(0))
    width, probes, lane = theirs.boxes.shape[1], ours.shared_probes[bag >> 4], bag & 15
    for k in range(width):
        at = (group * width + k) * 2 * LANES
        low, high = simd.load(theirs.boxes, at), simd.load(theirs.boxes, at + LANES)
        a = add_gap(simd.splat(probes[k, 0, lane]), low, high, a)
        b = add_gap(simd.splat(probes[k, 1, lane]), low, high, b)
        c = add_gap(simd.splat(probes[k, 2, lane]), low, high, c)
        d = add_gap(simd.splat(probes[k, 3, lane]), low, high, d)
    return _largest(a, b, c, d)


@inlined
def _probes_to_box(theirs: Outlines, group: int, ours: Outlines, bag: int) -> simd.Vector:
    a = b = c = d = simd.splat(np.float32(0))
    box, lane = ours.boxes[bag >> 4], bag & 15
    for k in range(len(box)):
        low, high = simd.splat(box[k, 0, lane]), simd.splat(box[k, 1, lane])
        first, second, third, fourth = _probes(theirs, group, k)
        a, b = add_gap(first, low, high, a), add_gap(second, low, high, b)
        c, d = add_gap(third, low, high, c), add_gap(fourth, low, high, d)
    return _largest(a, b, c, d)


@inlined
def _probes_to_points(theirs: Outlines, group: int, points: Singles) -> simd.Vector:
    near_a = near_b = near_c = near_d = simd.splat(np.float32(math.inf))
    for row in range(len(points)):
        a = b = c = d = simd.splat(np.float32(0))
        for k in range(theirs.boxes.shape[1]):
            value = simd.splat(points[np.uint64(row), np.uint64(k)])
            first, second, third, fourth = _probes(theirs, group, k)
            a, b = add_square(first - value, a), add_square(second - value, b)
            c, d = add_square(third - value, c), add_square(fourth - value, d)
        near_a, near_b = simd.minimum(near_a, a), simd.minimum(near_b, b)
        near_c, near_d = simd.minimum(near_c, c), simd.minimum(near_d, d)
    return _largest(near_a, near_b, near_c, near_d)


@inlined
def _probes(outlines: Outlines, group: int, k: int) -> tuple[simd.Vector, ...]:
    probes = outlines.shared_probes
    at = (group * probes.shape[1] + k) * SHARED_PROBES * LANES
    return (
        simd.load(probes, at),
        simd.load(probes, at + LANES),
        simd.load(probes, at + 2 * LANES),
        simd.load(probes, at + 3 * LANES),
    )


@inlined
def _largest(a: simd.Vector, b: simd.Vector, c: simd.Vector, d: simd.Vector) -> simd.Vector:
    return simd.maximum(simd.maximum(a, b), simd.maximum(c, d))
