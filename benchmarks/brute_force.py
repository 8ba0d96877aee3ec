"""Our own yardstick for time: leave-one-out by float64 matrix products, on all cores.

Its distances carry the rounding error of |a|^2 + |b|^2 - 2ab, so its votes can be wrong.
"""

import math

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute import simd
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import compiled
from engine.runtime.threads import Workers, serial_blas

_BAND = 384  # instances; a square of this side stays in the processor's cache


def leave_one_out(data: BagSet, distance: str, references: int = 2, citers: int = 4) -> Ints:
    table = _bag_distances(data, distance == "max")
    np.fill_diagonal(table, np.inf)
    ranked = np.sort(
        np.partition(table, max(references, citers), axis=1)[:, : max(references, citers)]
    )
    codes = np.unique(np.asarray(data.labels), return_inverse=True)[1]
    votes = np.zeros((len(data), codes.max() + 1), np.int64)
    for radii in (ranked[:, references - 1, None], ranked[:, citers - 1]):
        queries, voters = np.divmod(np.flatnonzero(table <= radii), len(data))
        np.add.at(votes, (queries, codes[voters]), 1)
    return votes


def _bag_distances(data: BagSet, maximal: bool) -> Floats:
    values, offsets = data.matrix, data.offsets.copy()
    halves = np.append(np.einsum("ij,ij->i", values, values) / 2, np.zeros(simd.WIDE_LANES))
    cuts = np.unique(np.searchsorted(offsets, [*range(0, len(values), _BAND), len(values)]))
    squares = iter([(i, j) for i in range(len(cuts) - 1) for j in range(i, len(cuts) - 1)])
    table, longest = np.empty((len(data), len(data))), np.diff(offsets[cuts]).max()

    def work(lane: int) -> None:
        buffer, nearest = (
            np.empty(longest**2 + simd.WIDE_LANES),
            np.empty(longest + simd.WIDE_LANES),
        )
        for i, j in squares:
            left, right = (values[offsets[cuts[k]] : offsets[cuts[k + 1]]] for k in (i, j))
            products = buffer[: len(left) * len(right)].reshape(len(left), len(right))
            np.matmul(left, right.T, out=products)
            _fold(
                products, halves, offsets, cuts[i : i + 2], cuts[j : j + 2], maximal, nearest, table
            )

    with serial_blas():
        Workers.of(-1, None).on_threads(work)
    return table


@compiled
def _fold(
    products: Floats,
    halves: Floats,
    offsets: Ints,
    row_bags: Ints,
    column_bags: Ints,
    maximal: bool,
    nearest: Floats,
    table: Floats,
) -> None:
    """Writes half the squared Hausdorff distances between two runs of bags."""
    top, left, width, lanes = (
        offsets[row_bags[0]],
        offsets[column_bags[0]],
        products.shape[1],
        simd.WIDE_LANES,
    )
    for a in range(row_bags[0], row_bags[1]):
        nearest[:width] = math.inf
        table[a, column_bags[0] : column_bags[1]] = -math.inf
        for i in range(offsets[a], offsets[a + 1]):
            for k in range(0, width, lanes):
                at = (i - top) * width + k
                row = simd.load(halves, left + k) + simd.splat(halves[i]) - simd.load(products, at)
                simd.store(nearest, k, simd.minimum(row, simd.load(nearest, k)))
            for b in range(column_bags[0], column_bags[1] if maximal else 0):
                j, end, lowest = offsets[b], offsets[b + 1], math.inf
                if end - j >= lanes:
                    at = (i - top) * width - left
                    lows = simd.load(halves, end - lanes) - simd.load(products, at + end - lanes)
                    for k in range(j, end - lanes, lanes):
                        lows = simd.minimum(
                            lows, simd.load(halves, k) - simd.load(products, at + k)
                        )
                    j, lowest = end, simd.lane_min(lows)
                for k in range(j, end):
                    lowest = min(lowest, halves[k] - products[i - top, k - left])
                table[a, b] = max(table[a, b], lowest + halves[i])
        for b in range(column_bags[0], column_bags[1]):
            lowest, highest = math.inf, table[a, b]
            for value in nearest[offsets[b] - left : offsets[b + 1] - left]:
                lowest, highest = min(lowest, value), max(highest, value)
            table[a, b] = table[b, a] = highest if maximal else lowest
