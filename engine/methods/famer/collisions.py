"""The weighted products of formula (3.6) between every two histograms.

Most counts are zero. So a bag's other counts are listed, a few bins at a time, and each adds a
multiple of its bin's counts in 32 bags.
"""

from typing import NamedTuple

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.simd import LANES, STRIP_LANES
from engine.runtime.arrays import Array, Floats, Ints, Singles
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .nonzeros import SPARE_PLACES, list_nonzeros

_BAGS_AT_ONCE = STRIP_LANES
# Partial products are rounded to whole numbers on this scale. Their float64 sums are then exact,
# so it does not matter which thread took which bins.
_WHOLE = 2.0**50
_ROUNDER = 2.0**52
BYTES_FOR_SUMS = 2**29  # each thread has a bags x bags matrix, so many bags get fewer threads


def bins_at_once(n_bags: int) -> int:
    """Fewer bins fit the fastest cache, but need more passes over the bags x bags matrix."""
    return 384 if n_bags <= 1024 else 1024


@by_reference
class _Counts(NamedTuple):
    """A count enters the products as count * of_bag * of_bin."""

    counts: Array
    order: Ints  # largest first, since a bag is multiplied only with those before it
    of_bag: Singles
    of_bin: Singles


@by_reference
class _Scratch(NamedTuple):
    panels: Singles  # blocks of bags x (bins x 32); zeros between uses
    # Bag by bag, the entries that are not zero:
    starts: Ints
    places: Array  # of their bins in a panel
    values: Singles
    totals: Singles
    sums: Floats


def collision_matrix(
    counts: Array, sizes: Ints, weights: Floats, n_hashes: int, workers: Workers
) -> Floats:
    """(W ∘ T_i) · T_j / (M n_i n_j) for every two bags."""
    n_bags, blocks, depth = len(counts), -(-len(counts) // _BAGS_AT_ONCE), bins_at_once(len(counts))
    unit, order = (float(weights.max()) or 1.0) / _WHOLE, np.argsort(-sizes, kind="stable")
    of_bin = np.sqrt(weights / (unit * n_hashes)).astype(np.float32)
    source = _Counts(counts, order, (1 / sizes).astype(np.float32), of_bin)

    def work(meter: Meter) -> Floats:
        scratch = _Scratch(
            simd.aligned((blocks, depth * _BAGS_AT_ONCE), fill=0),
            np.zeros(n_bags + 1, np.int64),
            np.empty(n_bags * depth + SPARE_PLACES, np.uint16),
            np.empty(n_bags * depth, np.float32),
            simd.aligned((_BAGS_AT_ONCE,)),
            np.zeros((n_bags, blocks * _BAGS_AT_ONCE)),
        )
        _multiply(source, scratch, meter)
        return scratch.sums[:, :n_bags]

    affordable = BYTES_FOR_SUMS // (8 * n_bags**2)
    sums, *others = workers.at_most(min(len(weights) // depth, affordable)).share(work)
    while others:
        sums += others.pop()
    sums = np.where(np.tri(n_bags, dtype=bool), sums, sums.T)
    sums *= unit
    places = np.argsort(order)
    return np.asarray(sums.take(places, axis=0).take(places, axis=1))


@compiled
def _multiply(source: _Counts, scratch: _Scratch, meter: Meter) -> None:
    """Adds to the lower triangle of `sums`."""
    depth, n_bins, n_bags = (
        scratch.panels.shape[1] // _BAGS_AT_ONCE,
        len(source.of_bin),
        len(source.order),
    )
    for task in my_tasks((n_bins + depth - 1) // depth, meter):
        for bag in range(n_bags):
            _list_entries(source, bag, task * depth, min(depth, n_bins - task * depth), scratch)
        for block in range(len(scratch.panels)):
            if stopped(meter):
                return
            panel = scratch.panels[block]
            for bag in range(block * _BAGS_AT_ONCE, n_bags):
                _add_products(scratch, bag, panel, scratch.sums[bag][block * _BAGS_AT_ONCE :])
            for at in range(0, depth * _BAGS_AT_ONCE, LANES):
                simd.store(panel, at, simd.splat(np.float32(0)))


@inlined
def _list_entries(source: _Counts, bag: int, first: int, depth: int, scratch: _Scratch) -> None:
    histogram, of_bin = source.counts[source.order[bag]][first:], source.of_bin[first:]
    panel, lane = scratch.panels[bag // _BAGS_AT_ONCE], np.uint64(bag % _BAGS_AT_ONCE)
    begin, of_bag = scratch.starts[bag], source.of_bag[source.order[bag]]
    coming = source.counts[source.order[min(bag + 4, len(source.order) - 1)]]
    for start in range(first, first + depth, 32):
        simd.prefetch(coming, start)
    scratch.starts[bag + 1] = end = list_nonzeros(histogram, depth, scratch.places, begin)
    for entry in range(np.uint64(begin), np.uint64(end)):
        at = scratch.places[entry]
        value = np.float32(histogram[at]) * (of_bag * of_bin[at])
        place = np.uint64(at) * np.uint64(_BAGS_AT_ONCE) + lane
        panel[place] = scratch.values[entry] = value


@inlined
def _with_product(scratch: _Scratch, entry: int, panel: Singles, total: simd.Vector) -> simd.Vector:
    value, at = scratch.values[np.uint64(entry)], scratch.places[np.uint64(entry)]
    return simd.multiply_add(simd.splat_row(value), simd.load_row(panel, at), total)


@inlined
def _add_products(scratch: _Scratch, bag: int, panel: Singles, sums: Floats) -> None:
    a = b = simd.splat_row(0.0)  # two sums, so that no addition waits for the one before
    begin, end = scratch.starts[bag], scratch.starts[bag + 1]
    whole = end - (end - begin) % 2
    for entry in range(begin, whole, 2):
        a = _with_product(scratch, entry, panel, a)
        b = _with_product(scratch, entry + 1, panel, b)
    if whole < end:
        a = _with_product(scratch, whole, panel, a)
    simd.store(scratch.totals, 0, a + b)
    rounder = simd.splat(_ROUNDER)
    for lane in range(0, _BAGS_AT_ONCE, simd.WIDE_LANES):
        whole = (simd.load_wide(scratch.totals, lane) + rounder) - rounder
        simd.store(sums, lane, simd.load(sums, lane) + whole)
