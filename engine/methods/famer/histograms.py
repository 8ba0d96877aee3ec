"""Arithmetic on FAMER's histograms: their sums, the entropy weights, and products with weights."""

import numpy as np

from engine.runtime.arrays import Array, Floats
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import my_tasks
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers

_BINS_PER_SUM = 2048


def bin_sums(counts: Array, factors: Floats, workers: Workers) -> Floats:
    """`factors @ counts`, without a floating-point copy of the counts."""
    sums = np.zeros((len(factors), counts.shape[1]))
    factors = np.ascontiguousarray(factors, np.float64)
    workers.at_most(counts.shape[1] // _BINS_PER_SUM).run(_sum_bins, counts, factors, sums)
    return sums


def entropy_weights(class_counts: Floats, smoothing: float, floor: float) -> Floats:
    """The weights W = ln k - entropy + floor, from classes x bins of instance counts."""
    shares = class_counts + smoothing
    shares /= shares.sum(axis=0)
    gain = np.einsum("cb,cb->b", shares, np.log(shares)) + np.log(len(shares))
    return np.asarray(np.maximum(gain, 0) + floor)  # rounding can take an even split below 0


def histogram_products(
    counts: Array, weights: Floats, vectors: Floats, workers: Workers
) -> tuple[Floats, Floats]:
    """Per bag, (W ∘ T) · T, and T's product with each of `vectors`."""
    own, others = np.zeros(len(counts)), np.zeros((len(counts), len(vectors)))
    workers.at_most(len(counts)).run(_fill_products, counts, weights, vectors, own, others)
    return own, others


@compiled
def _sum_bins(counts: Array, factors: Floats, sums: Floats, meter: Meter) -> None:
    tasks = (counts.shape[1] + _BINS_PER_SUM - 1) // _BINS_PER_SUM
    for task in my_tasks(tasks, meter):
        start = task * _BINS_PER_SUM
        for bag in range(len(counts)):
            histogram = counts[bag][start : start + _BINS_PER_SUM]
            for row in range(len(factors)):
                factor, total = factors[row, bag], sums[row][start:]
                if factor != 0:
                    for bin_ in range(len(histogram)):
                        total[bin_] += factor * histogram[bin_]


@compiled
def _fill_products(
    counts: Array, weights: Floats, vectors: Floats, own: Floats, others: Floats, meter: Meter
) -> None:
    for bag in my_tasks(len(counts), meter):
        for bin_ in range(len(weights)):
            count = np.float64(counts[bag, bin_])
            if count != 0:
                own[bag] += weights[bin_] * count * count
                for row in range(len(vectors)):
                    others[bag, row] += vectors[row, bin_] * count
