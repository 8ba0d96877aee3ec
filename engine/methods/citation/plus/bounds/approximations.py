"""Bags prepared for inner products, 8-bit or sparse, and bounds from some instances to one bag.

Both bound a squared distance by |a|^2 + |b|^2 - 2ab, with a margin taken off each squared length.

For sparse instances the margin covers float64's rounding. For 8-bit ones it covers e, how far each
was moved by rounding. Their true distance is within E = e(a) + e(b) of the rounded one, D, and for
any share s from 0 to 1,

    (1 - s) (D^2 - E^2 / s)  <=  (D - E)^2      and      (D + E)^2  <=  (1 + s) (D^2 + E^2 / s).

With E^2 <= 2 e(a)^2 + 2 e(b)^2, that needs no square root and no work per pair.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import UNDERFLOW, Bags, packed
from engine.methods.compute import simd
from engine.methods.compute.eight_bit.products import PANELS
from engine.methods.compute.eight_bit.rounding import SAMPLE_SIZE, Grid, Rounded, sample_of
from engine.methods.compute.eight_bit.tiles import Block, multiply_tile, take_row, tile_distances
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import routine
from engine.runtime.compiled.references import by_reference

_SUMMING_ERROR = 2.0**-16  # covers the wide features' float32 sum, and the exact distance's own
_PROBE_EVERY = 8  # of the sample, to guess the distances that decide


@by_reference
class EightBitSide(NamedTuple):
    bags: Bags
    copy: Rounded  # with the margins taken off its lengths
    unit: float  # turns a bound into a true squared distance
    # An upper bound is the lower one times `stretch`, plus the two bags' `errors`.
    stretch: float
    errors: Floats
    largest: int  # bag


@by_reference
class SparseSide(NamedTuple):
    bags: Bags
    shrunk: Floats  # the squared lengths less their margins
    unit: float
    stretch: float
    errors: Floats
    largest: int


Side: TypeAlias = EightBitSide | SparseSide


def best_share(bags: BagSet, grid: Grid, copy: Rounded, maximal: bool) -> float:
    """The bounds are tightest where s is E / D, so this guesses the D of the pairs that decide."""
    sample = np.clip((sample_of(bags, SAMPLE_SIZE) - grid.centre) * grid.factors, -1e30, 1e30)
    lengths, probes = np.einsum("ik,ik->i", sample, sample), slice(None, None, _PROBE_EVERY)
    products = np.einsum("ik,jk->ij", sample[probes], sample)
    squared = np.sort(lengths + lengths[probes, None] - 2 * products)
    deciding = np.sort(squared[:, len(sample) // 2 if maximal else min(1, len(sample) - 1)])
    moved = np.sort(copy.moved[: bags.n_instances : 1 + bags.n_instances // SAMPLE_SIZE])
    ratio = 4 * float(moved[len(moved) // 2]) / max(float(deciding[len(deciding) // 2]), 1e-30)
    return min(max(math.sqrt(ratio), 1 / 256), 1 / 16)


def eight_bit_side(bags: BagSet, grid: Grid, copy: Rounded, share: float) -> EightBitSide:
    """Its instances are yet to be filled in."""
    lengths, moved = copy.lengths.astype(np.float64), copy.moved.astype(np.float64)
    # The other terms are for float32: in `moved`, in the lengths and products, and in underflow.
    summing = bags.n_features * 2.0**-27
    margins = moved * (2.02 * (1 + summing) / share) + lengths * (2.0**-20 + summing) + 2.0**-100
    margins[margins > 2.0**100] = np.inf
    lower, upper = (grid.unit * (1 + side * (share + _SUMMING_ERROR)) for side in (-1, 1))
    errors = 2 * upper * np.maximum.reduceat(margins[: bags.n_instances], bags.offsets[:-1])
    shrunk = copy._replace(lengths=(lengths - margins).astype(np.float32))
    unfilled, largest = Bags(None, bags.offsets.copy()), int(bags.sizes.max())
    return EightBitSide(unfilled, shrunk, lower, upper / lower, errors, largest)


def sparse_side(bags: BagSet) -> SparseSide:
    matrix = bags.matrix
    rows = np.repeat(np.arange(bags.n_instances), np.diff(matrix.indptr))
    squares = np.bincount(rows, matrix.data**2, bags.n_instances).astype(np.float64)
    margins = squares * ((bags.n_features + 16) * 2.0**-50) + UNDERFLOW**2
    errors = 2 * np.maximum.reduceat(margins, bags.offsets[:-1])
    return SparseSide(packed(bags), squares - margins, 1.0, 1.0, errors, int(bags.sizes.max()))


# Each fills a row of `bounds` for each of at most six `rows`, and returns the column where the
# target bag's instances begin.


@routine
def bound_eight_bit_rows(
    source: EightBitSide, rows: Ints, target: EightBitSide, bag: int, bounds: Floats, block: Block
) -> int:
    start = target.bags.offsets[bag]
    first, end = start >> 4, (target.bags.offsets[bag + 1] + LANES - 1) >> 4
    for place in range(len(rows)):
        take_row(source.copy, rows[place], block, place)
    for panel in range(first, end, PANELS):
        count = min(PANELS, end - panel)
        multiply_tile(block, 0, target.copy, panel, count)
        for place in range(len(rows)):
            for part in range(count):
                found = tile_distances(block, 0, place, target.copy, panel, part)
                simd.store(bounds, place * bounds.shape[1] + (panel + part - first) * LANES, found)
    return int(start & 15)


@routine
def bound_sparse_rows(
    source: SparseSide, rows: Ints, target: SparseSide, bag: int, bounds: Floats, spread: Floats
) -> int:
    """`spread` is zeros, into which a row is spread."""
    ours, theirs, first = source.bags.instances, target.bags.instances, target.bags.offsets[bag]
    for place in range(len(rows)):
        row = rows[place]
        for entry in range(ours.starts[row], ours.starts[row + 1]):
            spread[ours.features[entry]] = ours.values[entry]
        for other in range(first, target.bags.offsets[bag + 1]):
            product = 0.0
            for at in range(np.uint64(theirs.starts[other]), np.uint64(theirs.starts[other + 1])):
                product += spread[np.uint64(theirs.features[at])] * theirs.values[at]
            bounds[place, other - first] = source.shrunk[row] + target.shrunk[other] - 2 * product
        for entry in range(ours.starts[row], ours.starts[row + 1]):
            spread[ours.features[entry]] = 0
    return 0
