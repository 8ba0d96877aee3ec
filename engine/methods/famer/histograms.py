"""Arithmetic on FAMER's histograms: their sums, the entropy weights, and products with weights."""

import numpy as np

from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import my_tasks
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .nonzeros import SPARE_PLACES, list_nonzeros

_BINS_AT_ONCE = 2048


def bin_sums(counts: Array, factors: Floats, workers: Workers) -> Floats:
    """`factors @ counts`, without a floating-point copy of the counts."""
    sums = np.zeros((len(factors), counts.shape[1]))
    rows, bags = np.nonzero(factors)
    starts = np.searchsorted(rows, np.arange(len(factors) + 1))
    terms = starts, bags.copy(), factors[rows, bags].astype(np.float64)
    workers.at_most(counts.shape[1] // _BINS_AT_ONCE).run(_sum_bins, counts, *terms, sums)
    return sums


def entropy_weights(class_counts: Floats, smoothing: float, floor: float) -> Floats:
    """The weights W = ln k - entropy + floor, from classes x bins of instance counts."""
    gain = np.zeros(class_counts.shape[1])
    occupied = np.flatnonzero(class_counts.any(axis=0))  # logarithms are slow
    shares = class_counts.take(occupied, axis=1) + smoothing
    shares /= shares.sum(axis=0)
    gain[occupied] = np.einsum("cb,cb->b", shares, np.log(shares)) + np.log(len(shares))
    return np.asarray(np.maximum(gain, 0) + floor)  # rounding can take an even split below 0


def histogram_products(
    counts: Array, weights: Floats, vectors: Floats, workers: Workers
) -> tuple[Floats, Floats]:
    """Per bag, (W ∘ T) · T, and T's product with each of `vectors`."""
    own, others = np.zeros(len(counts)), np.zeros((len(counts), len(vectors)))

    def work(meter: Meter) -> None:
        places = np.empty(_BINS_AT_ONCE + SPARE_PLACES, np.uint16)
        _fill_products(counts, weights, vectors, places, own, others, meter)

    workers.at_most(len(counts)).share(work)
    return own, others


@compiled
def _sum_bins(
    counts: Array, starts: Ints, bags: Ints, factors: Floats, sums: Floats, meter: Meter
) -> None:
    """Each row of sums has the bags and factors from its start to the next row's."""
    for task in my_tasks((counts.shape[1] + _BINS_AT_ONCE - 1) // _BINS_AT_ONCE, meter):
        first = task * _BINS_AT_ONCE
        for row in range(len(sums)):
            total, end = sums[row][first : first + _BINS_AT_ONCE], starts[row + 1]
            whole = end - (end - starts[row]) % 4
            for at in range(starts[row], whole, 4):  # fewer passes over the total
                a, b = counts[bags[at]][first:], counts[bags[at + 1]][first:]
                c, d = counts[bags[at + 2]][first:], counts[bags[at + 3]][first:]
                p, q, r, s = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
                for i in range(len(total)):
                    total[i] = total[i] + p * a[i] + q * b[i] + r * c[i] + s * d[i]
            for at in range(whole, end):
                a, p = counts[bags[at]][first:], factors[at]
                for i in range(len(total)):
                    total[i] += p * a[i]


@compiled
def _fill_products(
    counts: Array,
    weights: Floats,
    vectors: Floats,
    places: Array,
    own: Floats,
    others: Floats,
    meter: Meter,
) -> None:
    for bag in my_tasks(len(counts), meter):
        for first in range(0, len(weights), _BINS_AT_ONCE):
            histogram = counts[bag][first : first + _BINS_AT_ONCE]
            filled = places[: list_nonzeros(histogram, len(histogram), places, 0)]
            total, values = own[bag], weights[first:]
            for at in filled:
                total += values[at] * histogram[at] * histogram[at]
            own[bag] = total
            for row in range(len(vectors)):
                total, values = others[bag, row], vectors[row][first:]
                for at in filled:
                    total += values[at] * histogram[at]
                others[bag, row] = total
