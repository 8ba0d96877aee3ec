"""The 8-bit copy of dense instances.

An instance is centred, and rounded to whole steps of its own largest value over 127. So an outlier
coarsens no other instance. A few features that are far wider than the rest would coarsen every
instance, and are kept in float32 instead.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.data.bags import BagSet
from engine.methods.compute import simd
from engine.methods.compute.simd import LANES, WIDE_LANES
from engine.runtime.arrays import Array, Floats, Ints, Matrix, Singles, frozen
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.references import by_reference
from engine.runtime.threads import Workers

SAMPLE_SIZE = 64
_MOST_WIDE, _WIDER = 16, 3  # wide: 3 times the reach of the widest feature outside the top 16
_VALUES_AT_ONCE = 2**18
_LARGEST, _SMALLEST_STEP = 2.0**40, 2.0**-50  # beyond these, float32 could overflow or underflow


def sample_of(bags: BagSet, size: int) -> Floats:
    """Instances spread evenly over a dense set."""
    rows = np.arange(0, bags.n_instances, -(-bags.n_instances // size))
    return np.asarray(bags.rows(rows), np.float64)


def power_of_two_for(value: float) -> float:
    """A factor that brings it near 1, and so well within float32, and multiplies exactly."""
    return float(2.0 ** -min(max(math.frexp(value)[1], -400), 400))


@by_reference
class Grid(NamedTuple):
    """How instances are rounded. Only instances on the same grid can be compared."""

    centre: Floats
    factors: Floats  # per feature; 0 for a wide one
    wide: Ints
    wide_factors: Floats
    levels: float  # steps either side of 0
    unit: float  # turns squared distances between rounded instances into true ones

    @classmethod
    def of(cls, bags: BagSet, scale: Floats | None = None) -> Grid:
        """For distances between the instances, with each feature multiplied by its `scale`."""
        n_features = bags.n_features
        scale = np.ones(n_features) if scale is None else scale
        ordered = np.sort(sample_of(bags, SAMPLE_SIZE).T.copy())
        # Quantiles, since one outlier would move a mean or a range.
        low, centre, high = ordered[:, np.array([1, 10, 19]) * ordered.shape[1] // 20].T
        reach = np.maximum(high - centre, centre - low) * scale
        usual = np.sort(reach)[-1 - min(_MOST_WIDE, n_features // 8)]
        wide, power = np.flatnonzero(reach > _WIDER * usual), power_of_two_for(usual or reach.max())
        factors = scale * power
        wide_factors, factors[wide] = factors[wide], 0
        # Very many features get fewer levels, so that sums stay exact in int32 and float32.
        levels = max(min(127, math.isqrt((2**31 - 1) // n_features), 2**24 // n_features), 1)
        return cls(centre.copy(), factors, wide, wide_factors, float(levels), power**-2)


@by_reference
class Rounded(NamedTuple):
    """Instance i is in lane i mod 16 of panel i div 16. The last panel is padded with zeros."""

    codes: NDArray[np.int32]  # panels x words x 16
    wide: Singles  # panels x wide features x 16
    # Per instance:
    sums: NDArray[np.int32]  # of its codes
    steps: Singles
    lengths: Singles  # squared, without the wide features
    moved: Singles  # squared, by rounding; infinite where float32 cannot hold the instance


def rounded(store: Matrix, grid: Grid, workers: Workers) -> Rounded:
    """The 8-bit copy of an array, or of a stream, which is read a few rows at a time."""
    n, n_features = store.shape
    panels, width = -(-n // LANES), -(-n_features // LANES) * LANES
    codes = simd.aligned((panels, -(-n_features // 4), LANES), np.int32)
    codes[-1] = 0
    copy = Rounded(
        codes,
        simd.aligned((panels, len(grid.wide), LANES), fill=0),
        np.zeros(panels * LANES, np.int32),
        *simd.aligned((3, panels * LANES), fill=0),
    )
    step = LANES * (1 + _VALUES_AT_ONCE // (LANES * n_features))

    def work(first: int, worker: Workers) -> None:
        scratch = simd.aligned((width,)), np.empty(width // 4, np.int32)
        _round(frozen(store[first : first + step]), first, grid, *scratch, copy)

    workers.at_most(n // step).for_each(range(0, n, step), work)
    return copy


def rounded_for_distances(store: Matrix, grid: Grid, workers: Workers) -> Rounded:
    """As `rounded`, but lengths are slightly reduced, so an instance is at 0 from itself."""
    copy = rounded(store, grid, workers)
    np.multiply(copy.lengths, 1 - 2.0**-20, out=copy.lengths)
    return copy


@compiled
def _round(
    values: Array, first: int, grid: Grid, centred: Singles, words: Array, copy: Rounded
) -> None:
    for row in range(len(values)):
        at = first + row
        largest, moved = _centre(values, row, grid, centred), 0.0
        for place in range(len(grid.wide)):
            feature = grid.wide[place]
            value = (values[row, feature] - grid.centre[feature]) * grid.wide_factors[place]
            kept = np.float32(min(max(value, -_LARGEST), _LARGEST))
            copy.wide[at >> 4, place, at & 15] = kept
            moved += (abs(value - kept) + abs(value) * 2.0**-50) ** 2
        step = np.float32(max(min(largest, _LARGEST) / grid.levels, _SMALLEST_STEP))
        steps, inverse = simd.splat(step), simd.splat(np.float32(1) / step)
        rounder = simd.splat(np.float32(simd.ROUNDER))
        sums = squares = errors = simd.splat(np.float32(0))
        for k in range(0, len(centred), LANES):
            own = simd.load(centred, k)
            whole = (own * inverse + rounder) - rounder
            simd.store_bytes(words, k >> 2, whole)
            error = own - whole * steps
            sums, squares, errors = sums + whole, squares + whole * whole, errors + error * error
        for word in range(copy.codes.shape[1]):
            copy.codes[at >> 4, word, at & 15] = words[word]
        copy.sums[at], copy.steps[at] = simd.lane_sum(sums), step
        copy.lengths[at] = simd.lane_sum(squares) * step * step
        copy.moved[at] = moved + simd.lane_sum(errors) if largest < _LARGEST else math.inf


@inlined
def _centre(values: Array, row: int, grid: Grid, centred: Singles) -> float:
    """Returns the largest absolute value. None is stored beyond `_LARGEST`."""
    n_features, top, bottom = len(grid.centre), simd.splat(_LARGEST), simd.splat(-_LARGEST)
    highest = lowest = simd.splat(0.0)
    for k in range(0, len(centred), WIDE_LANES):
        rest = n_features - k
        if rest >= WIDE_LANES:  # plain loads are far faster
            own = simd.load_wide(values, row * n_features + k) - simd.load(grid.centre, k)
            own = own * simd.load(grid.factors, k)
        else:
            own = simd.load_wide_head(values, row * n_features + k, rest)
            own = own - simd.load_wide_head(grid.centre, k, rest)
            own = own * simd.load_wide_head(grid.factors, k, rest)
        own = simd.maximum(simd.minimum(own, top), bottom)
        simd.store(centred, k, own)
        highest, lowest = simd.maximum(highest, own), simd.minimum(lowest, own)
    return np.float64(simd.lane_max(simd.maximum(highest, simd.splat(0.0) - lowest)))


@inlined
def rounded_distance(left: Rounded, i: int, right: Rounded, j: int) -> float:
    """One squared distance. For many, `tiles` is far faster."""
    product, total = 0, 0.0
    for word in range(left.codes.shape[1]):
        ours, theirs = left.codes[i >> 4, word, i & 15], right.codes[j >> 4, word, j & 15]
        for shift in range(0, 32, 8):
            product += int(np.int8(ours >> shift) * np.int8(theirs >> shift))
    for place in range(left.wide.shape[1]):
        total += (left.wide[i >> 4, place, i & 15] - right.wide[j >> 4, place, j & 15]) ** 2
    lengths = np.float64(left.lengths[i]) + right.lengths[j]
    inner = lengths - 2.0 * product * left.steps[i] * right.steps[j]
    return total + (inner if inner > lengths * 2.0**-20 else 0.0)
