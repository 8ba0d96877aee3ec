"""Maps instances to a few float32 coordinates whose distances are lower bounds.

The coordinates are an instance's principal components, then the length of what they leave out.
In exact arithmetic that map never lengthens a distance, whatever orthonormal directions it uses.
As computed, a point is off by at most `error` times its length. If two instances a and b are
within r, then |b| <= |a| + r, so their points are within r (1 + error) + 2 error |a|. That needs
only a's length, so one far outlier loosens no other bag's bounds.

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
_ROWS = 4  # instances projected at once, for eight independent sums
_TASK_SIZE = 2**16  # numbers


@by_reference
class Projection(NamedTuple):
    centre: Floats
    directions: Floats  # halves x features x 16, scaled; unused columns are zero
    scale: float
    width: int  # coordinates in use
    has_remainder: bool  # as the last coordinate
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
    centre = sample.mean(axis=0)
    centred = sample - centre
    scale = power_of_two_for(np.abs(centred).max())
    centred *= scale
    complete = n_features <= LANES
    columns = LANES if n_features <= 4 * LANES else 2 * LANES
    # Directions overfit the instances that they come from, so a quarter is held out to judge them.
    fitted, judged = centred[np.arange(len(centred)) % 4 != 1], centred[1::4]
    basis = principal_directions(fitted, n_features if complete else columns - 1)
    nearest = (np.einsum("ik,ik->i", fitted, fitted) - 2 * judged @ fitted.T).argmin(axis=1)
    gaps = judged - fitted[nearest]
    count, totals, kept = len(basis), (gaps**2).sum(axis=1), ((gaps @ basis.T) ** 2).sum(axis=1)
    shares = np.sort(np.divide(kept, totals, out=np.ones_like(kept), where=totals > 0))
    explained = float(shares[len(shares) // 2]) if len(shares) else 1.0
    has_remainder = not complete and (upper_bounds or explained < 1 - _NEGLIGIBLE)
    skew = np.linalg.norm(basis @ basis.T - np.diag(basis.any(axis=1)))
    rounding = skew + 2 * count * (n_features + 4) * _DOUBLE_STEP
    # The remainder is the root of a difference of squares, which magnifies their error.
    error = 2 * _SINGLE_STEP + rounding + (2 * math.sqrt(rounding) if has_remainder else 0)
    directions = simd.aligned((columns // LANES, n_features, LANES), np.float64, 0)
    for half, first in zip(directions, range(0, count, LANES), strict=False):
        half[:, : count - first] = basis[first : first + LANES].T * scale
    width = count + has_remainder
    return Projection(centre, directions, scale, width, has_remainder, float(error), explained)


def project(projection: Projection, bags: BagSet, workers: Workers) -> Points:
    n, n_features = bags.n_instances, bags.n_features
    coordinates = simd.aligned((n, len(projection.directions) * LANES))
    lengths = np.empty(n)

    def work(rows: slice, values: Array, meter: Meter) -> None:
        scratch = simd.aligned((_ROWS, n_features // WIDE_LANES * WIDE_LANES + WIDE_LANES), float)
        _project(projection, values, scratch, coordinates[rows], lengths[rows], meter)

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
    coordinates: Singles,
    lengths: Floats,
    meter: Meter,
) -> None:
    n, n_features = values.shape
    step = _ROWS * (1 + _TASK_SIZE // (_ROWS * n_features))
    for task in my_tasks(-(-n // step), meter):
        end = min(n, (task + 1) * step)
        for first in range(task * step, end, _ROWS):
            # At the very end, the last instance stands in for the missing ones.
            rows = (first, min(first + 1, n - 1), min(first + 2, n - 1), min(first + 3, n - 1))
            for place in range(_ROWS):
                lengths[rows[place]] = _centre(
                    values, rows[place], projection.centre, centred, place
                )
            _project_rows(projection, values, centred, rows, coordinates, lengths)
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
def _project_rows(
    projection: Projection,
    values: Array,
    centred: Floats,
    rows: tuple[int, int, int, int],
    coordinates: Singles,
    lengths: Floats,
) -> None:
    """Also turns the rows' squared `lengths` into scaled plain ones."""
    directions, n_features, zero = projection.directions, len(projection.centre), simd.splat(0.0)
    kept0 = kept1 = kept2 = kept3 = 0.0
    for half in range(len(directions)):
        low0 = low1 = low2 = low3 = high0 = high1 = high2 = high3 = zero
        for k in range(n_features):
            simd.prefetch(values, (rows[0] + _ROWS) * n_features + k * _ROWS)  # the next rows
            low = simd.load(directions, (half * n_features + k) * LANES)
            high = simd.load(directions, (half * n_features + k) * LANES + WIDE_LANES)
            low0, high0 = _accumulate(centred, 0, k, low, high, low0, high0)
            low1, high1 = _accumulate(centred, 1, k, low, high, low1, high1)
            low2, high2 = _accumulate(centred, 2, k, low, high, low2, high2)
            low3, high3 = _accumulate(centred, 3, k, low, high, low3, high3)
        kept0 += _keep(coordinates, rows[0], half, low0, high0)
        kept1 += _keep(coordinates, rows[1], half, low1, high1)
        kept2 += _keep(coordinates, rows[2], half, low2, high2)
        kept3 += _keep(coordinates, rows[3], half, low3, high3)
    kept = (kept0, kept1, kept2, kept3)
    for place in range(_ROWS):
        row = rows[place]
        if place > 0 and row == rows[place - 1]:
            break
        length = lengths[row] = math.sqrt(lengths[row]) * projection.scale
        if projection.has_remainder:
            remainder = length * length - kept[place]
            # NaN after an overflow gives 0; the bag's slack is then beyond every coordinate.
            remainder = math.sqrt(remainder) if remainder > 0 else 0.0
            coordinates[row, projection.width - 1] = min(remainder, _LARGEST)


@inlined
def _accumulate(
    centred: Floats,
    place: int,
    k: int,
    low: simd.Vector,
    high: simd.Vector,
    low_sum: simd.Vector,
    high_sum: simd.Vector,
) -> tuple[simd.Vector, simd.Vector]:
    value = simd.splat(centred[place, np.uint64(k)])
    return simd.multiply_add(value, low, low_sum), simd.multiply_add(value, high, high_sum)


@inlined
def _keep(coordinates: Singles, row: int, half: int, low: simd.Vector, high: simd.Vector) -> float:
    """Stores 16 coordinates, and returns the sum of their squares."""
    at = row * coordinates.shape[1] + half * LANES
    top, bottom = simd.splat(_LARGEST), simd.splat(-_LARGEST)
    simd.store(coordinates, at, simd.maximum(simd.minimum(low, top), bottom))
    simd.store(coordinates, at + WIDE_LANES, simd.maximum(simd.minimum(high, top), bottom))
    return np.float64(simd.lane_sum(simd.multiply_add(low, low, high * high)))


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
