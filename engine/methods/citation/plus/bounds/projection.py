"""Maps instances to a few float32 coordinates whose distances are lower bounds.

The coordinates are an instance's principal components, then the length of what they leave out.
In exact arithmetic that map never lengthens a distance, whatever orthonormal directions it uses.
As computed, a point is off by at most `error` times its length. If two instances a and b are
within r, then |b| <= |a| + r, so their points are within r (1 + error) + 2 error |a|. That needs
only a's length, so one far outlier loosens no other bag's bounds.

The remainder is the root of a difference of squares, whose error is magnified where it is near 0.
So a small share of the squared length, the `floor`, is added under the root. The remainder is then
the length of another linear map, and distances grow by no more than that share.

Adding the two remainders instead of subtracting them gives an upper bound, with the same errors.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.streams import block_rows
from engine.methods.citation.core.distance import UNDERFLOW
from engine.methods.compute import simd
from engine.methods.compute.eight_bit.rounding import power_of_two_for
from engine.methods.compute.simd import LANES, WIDE_LANES
from engine.runtime.arrays import Array, Floats, Singles, frozen
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.metering import my_tasks
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .directions import principal_directions

SAMPLE_SIZE = 128  # instances, from which the centre, the scale and the directions are taken
_DOUBLE_STEP, _SINGLE_STEP = 2.0**-53, 2.0**-24
_SUMMING_ERROR = 2.0**-16  # covers 32 float32 squares summed, and the exact distance's own rounding
_LARGEST = 2.0**50  # clamping to this prevents overflow, and only ever shortens a distance
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_NEGLIGIBLE = 1e-9  # a smaller remainder would add more error than information
_ROWS = 6  # instances projected at once: their sums just fit in the registers of AVX2
_TASK_SIZE = 2**16  # numbers


@by_reference
class Projection(NamedTuple):
    centre: Floats
    directions: Floats  # groups x features x 8, scaled; unused columns are zero
    scale: float
    width: int  # coordinates in use
    has_remainder: bool  # as the last coordinate
    floor: float
    error: float
    explained: float  # typically, the directions' share of the squared distance to a near instance


@by_reference
class Points(NamedTuple):
    """Projected bags."""

    coordinates: Singles  # instances x 16 or 32
    lengths: Floats  # per bag, of its longest instance


class Tolerance(NamedTuple):
    """Converts between one bag's exact squared distances and those between points."""

    stretch: float
    slack: float


def fit_projection(sample: Floats, *, upper_bounds: bool) -> Projection:
    n_features = sample.shape[1]
    centre = sample.sum(axis=0) / len(sample)
    centred = sample - centre
    scale = power_of_two_for(max(centred.max(), -centred.min()))
    centred *= scale
    complete = n_features <= LANES
    columns = LANES if n_features <= 4 * LANES else 2 * LANES
    if complete:
        basis, explained = principal_directions(centred, n_features), 1.0
    else:
        # Directions overfit the instances that they come from, so a quarter is kept to judge them.
        fitted, judged = centred[np.arange(len(centred)) % 4 != 1], centred[1::4]
        basis = principal_directions(fitted, columns - 1)
        explained = _share_explained(basis, fitted, judged)
    count = len(basis)
    has_remainder = not complete and (upper_bounds or explained < 1 - _NEGLIGIBLE)
    skew = np.linalg.norm(basis @ basis.T - np.diag(basis.any(axis=1)))
    rounding = skew + 2 * count * (n_features + 4) * _DOUBLE_STEP
    least_remainder = min(2 * rounding / _SINGLE_STEP, rounding ** (1 / 3))
    floor = float(least_remainder**2)
    error = 1.01 * _SINGLE_STEP + rounding + has_remainder * (rounding / least_remainder + floor)
    padded = np.zeros((columns, n_features))
    padded[:count] = basis * scale
    directions = simd.aligned((columns // WIDE_LANES, n_features, WIDE_LANES), np.float64)
    directions[:] = padded.reshape(-1, WIDE_LANES, n_features).transpose(0, 2, 1)
    width, error = count + has_remainder, float(error)
    return Projection(centre, directions, scale, width, has_remainder, floor, error, explained)


def _share_explained(basis: Floats, fitted: Floats, judged: Floats) -> float:
    """Of the squared distance from a judged instance to the nearest fitted one: the median."""
    nearest = (np.einsum("ik,ik->i", fitted, fitted) - 2 * (judged @ fitted.T)).argmin(axis=1)
    gaps = judged - fitted[nearest]
    totals, kept = (np.einsum("ik,ik->i", each, each) for each in (gaps, gaps @ basis.T))
    shares = np.sort(np.divide(kept, totals, out=np.ones_like(kept), where=totals > 0))
    return float(shares[len(shares) // 2]) if len(shares) else 1.0


def project(projection: Projection, bags: BagSet, workers: Workers) -> Points:
    n, n_features = bags.n_instances, bags.n_features
    coordinates = simd.aligned((n, len(projection.directions) * WIDE_LANES))
    lengths = np.empty(n)

    def work(rows: slice, values: Array, meter: Meter) -> None:
        scratch = simd.aligned((_ROWS, n_features // WIDE_LANES * WIDE_LANES + WIDE_LANES), float)
        found = simd.aligned((_ROWS, coordinates.shape[1]), float, 0)
        _project(projection, values, scratch, found, coordinates[rows], lengths[rows], meter)

    step = block_rows(bags.store) if bags.is_streamed else n
    workers = workers if n * n_features > 2 * _TASK_SIZE else workers.at_most(1)
    for first in range(0, n, step):
        rows = slice(first, first + step)
        workers.share(partial(work, rows, frozen(bags.store[rows])))
    return Points(coordinates, np.maximum.reduceat(lengths, bags.offsets[:-1]))


@compiled
def _project(
    projection: Projection,
    values: Array,
    centred: Floats,
    found: Floats,
    coordinates: Singles,
    lengths: Floats,
    meter: Meter,
) -> None:
    n, n_features = values.shape
    step = _ROWS * (1 + _TASK_SIZE // (_ROWS * n_features))
    for task in my_tasks(-(-n // step), meter):
        end = min(n, (task + 1) * step)
        for first in range(task * step, end, _ROWS):
            for place in range(_ROWS):
                row = min(first + place, n - 1)  # the last instance stands in for missing ones
                lengths[row] = _centre(values, row, projection.centre, centred, place)
            _multiply(projection, centred, found, values, first + _ROWS)
            for row in range(first, min(first + _ROWS, n)):
                lengths[row] = math.sqrt(lengths[row]) * projection.scale
                _keep(projection, found[row - first], lengths[row], coordinates[row])
        meter.counts[Counter.PROJECTIONS] += (end - task * step) * (
            projection.width - projection.has_remainder
        )


@inlined
def _centre(values: Array, row: int, centre: Floats, centred: Floats, place: int) -> float:
    """Returns the squared length."""
    n_features, squares = len(centre), simd.splat(0.0)
    whole, rest = n_features & -WIDE_LANES, n_features & (WIDE_LANES - 1)
    for k in range(0, whole, WIDE_LANES):
        part = simd.load_wide(values, row * n_features + k) - simd.load(centre, k)
        simd.store(centred, place * centred.shape[1] + k, part)
        squares = simd.multiply_add(part, part, squares)
    own = simd.load_wide_head(values, row * n_features + whole, rest)
    part = own - simd.load_wide_head(centre, whole, rest)
    simd.store(centred, place * centred.shape[1] + whole, part)
    return np.float64(simd.lane_sum(simd.multiply_add(part, part, squares)))


@inlined
def _multiply(
    projection: Projection, centred: Floats, found: Floats, values: Array, next_row: int
) -> None:
    """The components of the `centred` rows. Meanwhile, the next rows are fetched."""
    n_features, count = len(projection.centre), projection.width - projection.has_remainder
    ahead, step = next_row * n_features, -(-_ROWS // len(projection.directions))
    for column in range(0, count, WIDE_LANES):
        a = b = c = d = e = f = simd.splat(0.0)
        for k in range(n_features):
            simd.prefetch(values, ahead)
            ahead += step
            weights = simd.load(projection.directions, column * n_features + k * WIDE_LANES)
            a = simd.multiply_add(simd.splat(centred[0, np.uint64(k)]), weights, a)
            b = simd.multiply_add(simd.splat(centred[1, np.uint64(k)]), weights, b)
            c = simd.multiply_add(simd.splat(centred[2, np.uint64(k)]), weights, c)
            d = simd.multiply_add(simd.splat(centred[3, np.uint64(k)]), weights, d)
            e = simd.multiply_add(simd.splat(centred[4, np.uint64(k)]), weights, e)
            f = simd.multiply_add(simd.splat(centred[5, np.uint64(k)]), weights, f)
        simd.store(found[0], column, a)
        simd.store(found[1], column, b)
        simd.store(found[2], column, c)
        simd.store(found[3], column, d)
        simd.store(found[4], column, e)
        simd.store(found[5], column, f)


@inlined
def _keep(projection: Projection, components: Floats, length: float, point: Singles) -> None:
    """Stores an instance's components and its remainder."""
    top, bottom, squares = simd.splat(_LARGEST), simd.splat(-_LARGEST), simd.splat(0.0)
    for at in range(0, len(components), WIDE_LANES):
        part = simd.load(components, at)
        simd.store(point, at, simd.maximum(simd.minimum(part, top), bottom))
        squares = simd.multiply_add(part, part, squares)
    if projection.has_remainder:
        remainder = length * length * (1 + projection.floor) - simd.lane_sum(squares)
        # NaN after an overflow gives 0; the bag's slack is then beyond every coordinate.
        remainder = math.sqrt(remainder) if remainder > 0 else 0.0
        point[projection.width - 1] = min(remainder, _LARGEST)


@inlined
def tolerance_for(projection: Projection, length: float) -> Tolerance:
    """The rounding tolerance for pairs from a bag whose longest instance has this length."""
    stretch = projection.scale * (1 + projection.error + _SUMMING_ERROR)
    underflow = UNDERFLOW * projection.scale + 2.0**-60  # in float64, then in float32
    return Tolerance(stretch, 2 * projection.error * length * (1 + _SUMMING_ERROR) + underflow)


@inlined
def widened(tolerance: Tolerance, distance: float) -> np.float32:
    """No pair within this exact squared distance has points farther apart than the result.

    It is finite, so that padding at infinity stays out.
    """
    root = math.sqrt(distance) * tolerance.stretch + tolerance.slack
    return np.float32(min(root * root, _LARGEST_SINGLE))


@inlined
def narrowed(tolerance: Tolerance, bound: np.float32) -> float:
    """The inverse: an exact squared distance that a pair with such points is not below."""
    root = max(math.sqrt(np.float64(bound)) - tolerance.slack, 0.0) / tolerance.stretch
    return root * root


@inlined
def surely_within(projection: Projection, lengths: float, distance: float) -> np.float32:
    """A pair whose upper bound is at most the result is within this exact squared distance.

    `lengths` is the sum of the two bags' lengths. The result is negative if nothing is sure.
    """
    slack = tolerance_for(projection, lengths).slack
    root = math.sqrt(distance) * projection.scale * (1 - _SUMMING_ERROR) - slack
    unclamped = lengths < _LARGEST / 2
    return np.float32(min(root * root, _LARGEST_SINGLE) if root > 0 and unclamped else -1.0)


@compiled
def widen_all(projection: Projection, lengths: Floats, distances: Floats, limits: Singles) -> None:
    """`widened` for each bag. A negative distance, which nothing is within, stays negative."""
    for bag in range(len(distances)):
        tolerance = tolerance_for(projection, lengths[bag])
        limits[bag] = widened(tolerance, distances[bag]) if distances[bag] >= 0 else -1
