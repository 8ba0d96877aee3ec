"""The one distance routine on which every answer rests.

Feature k adds its squared difference to accumulator k mod 8, in float64 and unfused, and the
eight are summed in a fixed order. Zeros change no accumulator, so sparse rows give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import is_sparse
from engine.methods.compute import simd
from engine.methods.compute.eight_bit.rounding import Rounded, rounded_distance
from engine.runtime.arrays import Array, Floats, Ints, Matrix, frozen
from engine.runtime.compiled.decorators import by_first_argument, inlined, routine
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter


@by_reference
class Dense(NamedTuple):
    values: Array


@by_reference
class Sparse(NamedTuple):
    starts: Ints
    features: Ints
    values: Floats


ABSENT, WANTED = -1, -2
# Squares of differences below this underflow, so a computed distance can be 0 when it is not.
UNDERFLOW = 1e-150


@by_reference
class OnDisk(NamedTuple):
    """Instances of which only some rows are in memory.

    A distance that needs an absent row marks it as WANTED, and is estimated from the 8-bit copy. A
    search that used such a guess must be repeated once the rows have been read.
    """

    held: Floats
    places: Ints  # per instance, its row of `held`, or ABSENT or WANTED
    copy: Rounded
    unit: float
    guesses: Ints  # one number: how many this thread has made
    counts: Ints  # this thread's counters, in which a guess counts as a bound


@by_reference
class Bags(NamedTuple):
    """A `BagSet` as compiled code takes it."""

    instances: Any  # Dense, Sparse or OnDisk
    offsets: Ints


def sparse_rows(matrix: Matrix) -> Sparse:
    starts, features = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    return Sparse(starts, features, np.require(matrix.data, np.float64, ["C", "W"]))


def packed(bags: BagSet) -> Bags:
    instances = sparse_rows(bags.matrix) if is_sparse(bags.matrix) else Dense(frozen(bags.matrix))
    return Bags(instances, bags.offsets.copy())


@inlined
def _dense_distance(left: Dense, i: int, right: Dense, j: int) -> float:
    return _between_rows(left.values, i, right.values, j)


@routine
def _on_disk_distance(left: OnDisk, i: int, right: OnDisk, j: int) -> float:
    if left.places[i] >= 0 and right.places[j] >= 0:
        return _between_rows(left.held, left.places[i], right.held, right.places[j])
    if left.places[i] < 0:
        left.places[i] = WANTED
    if right.places[j] < 0:
        right.places[j] = WANTED
    left.guesses[0] += 1
    left.counts[Counter.PAIR_BOUNDS] += 1
    left.counts[Counter.UNAVOIDED] -= 1
    return rounded_distance(left.copy, i, right.copy, j) * left.unit


@inlined
def _between_rows(left: Array, i: int, right: Array, j: int) -> float:
    width = left.shape[1]
    a, b, whole = i * width, j * width, width & -simd.WIDE_LANES
    sums, k = simd.splat(0.0), 0
    while k < whole:
        difference = simd.load_wide(left, a + k) - simd.load_wide(right, b + k)
        sums += difference * difference
        k += simd.WIDE_LANES
    rest = width - whole
    if rest > 0:
        tail = simd.load_wide_head(left, a + whole, rest)
        difference = tail - simd.load_wide_head(right, b + whole, rest)
        sums += difference * difference
    return np.float64(simd.lane_sum(sums))


@routine
def _sparse_distance(left: Sparse, i: int, right: Sparse, j: int) -> float:
    a, a_end, b, b_end = left.starts[i], left.starts[i + 1], right.starts[j], right.starts[j + 1]
    sums = simd.splat(0.0)
    while a < a_end and b < b_end:
        feature = min(left.features[a], right.features[b])
        in_left, in_right = left.features[a] == feature, right.features[b] == feature
        # Products with booleans keep this loop free of branches that cannot be predicted.
        difference = left.values[a] * in_left - right.values[b] * in_right
        sums += simd.only_lane(difference * difference, feature & 7)
        a, b = a + in_left, b + in_right
    for rest in range(a, a_end):
        sums += simd.only_lane(left.values[rest] * left.values[rest], left.features[rest] & 7)
    for rest in range(b, b_end):
        sums += simd.only_lane(right.values[rest] * right.values[rest], right.features[rest] & 7)
    return np.float64(simd.lane_sum(sums))


# (left instances, row, right instances, row)
squared_distance = by_first_argument(
    {Dense: _dense_distance, Sparse: _sparse_distance, OnDisk: _on_disk_distance}
)
