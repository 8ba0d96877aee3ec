"""For sparse data: inner products through an inverted index, so that nothing is made dense."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags, Sparse, sparse_rows
from engine.methods.citation.core.neighbours import Neighbours
from engine.methods.compute import simd
from engine.methods.compute.simd import WIDE_LANES
from engine.runtime.arrays import Array, Floats, Ints, frozen, offsets_of
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .bounds.approximations import sparse_side
from .bounds.verify import LowerBounds, Verifier, lowest_of, verify_neighbours
from .route import Batch, Route, unsearched

_CHUNK = 2**20  # numbers of a dense matrix that are scanned at a time


@by_reference
class SparseSearcher(NamedTuple):
    verifier: Verifier
    postings: Sparse  # a row per feature, listing the training instances that have it
    row: Floats  # per training instance; both are padded to whole vectors
    nearest: Floats  # a single row
    lower: Floats  # likewise, per training bag


class SparseRoute(Route):
    def __init__(self, bags: BagSet, maximal: bool) -> None:
        self.bags, self.maximal, self.side = bags, maximal, sparse_side(bags)
        self.postings = sparse_rows(bags.matrix.T.tocsr())

    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        asking = self.side if queries is None else sparse_side(queries)

        def searcher(*_: Bags) -> SparseSearcher:
            spread = np.zeros(self.bags.n_features)
            verifier = Verifier.create(self.side, asking, self.maximal, spread)
            rows = simd.aligned((2, (self.bags.n_instances | 7) + 1), np.float64, 0)
            return SparseSearcher(
                verifier, self.postings, rows[0], rows[1:], np.empty((1, len(self.bags)))
            )

        yield Batch(unsearched(owed), searcher)


def made_sparse(bags: BagSet, workers: Workers) -> BagSet:
    """The same bags in a CSR array. SciPy's conversion would take longer than the search."""
    if bags.is_sparse:
        return bags
    n, step = bags.n_instances, 1 + _CHUNK // bags.n_features
    counts, parts = np.empty(n, np.int64), {}
    queue = iter(range(0, n, step))

    def work(lane: int) -> None:
        room = min(step, n) * bags.n_features  # only what is written gets allocated
        features, numbers = np.empty(room, np.int64), np.empty(room)
        for first in queue:
            workers.monitor.check()
            rows = slice(first, first + step)
            found = _find_nonzeros(frozen(bags.store[rows]), counts[rows], features, numbers)
            parts[first] = features[:found].copy(), numbers[:found].copy()

    workers.at_most(1 + n // step).on_threads(work)
    features, numbers = map(np.concatenate, zip(*map(parts.get, sorted(parts)), strict=True))
    from scipy.sparse import csr_array

    return replace(bags, store=csr_array((numbers, features, offsets_of(counts)), bags.store.shape))


@compiled
def _find_nonzeros(values: Array, counts: Ints, features: Ints, numbers: Floats) -> int:
    n_features, found, zero = values.shape[1], 0, simd.splat(0.0)
    for row in range(len(values)):
        before = found
        for k in range(0, n_features, 4 * WIDE_LANES):
            lanes, at = 0, row * n_features + k
            for part in range(0, 4 * WIDE_LANES, WIDE_LANES):
                simd.prefetch(values, at + part + 512)
                if k + 4 * WIDE_LANES <= n_features:
                    some = simd.load_wide(values, at + part)
                else:
                    some = simd.load_wide_head(values, at + part, n_features - k - part)
                lanes |= (0xFF ^ (simd.at_most(some, zero) & simd.at_most(zero, some))) << part
            while lanes:
                feature, lanes = k + simd.lowest_bit(lanes), lanes & (lanes - 1)
                features[found], numbers[found] = feature, values[row, feature]
                found += 1
        counts[row] = found - before
    return found


@routine
def search_sparse(
    searcher: SparseSearcher, bag: int, own: int, near: Neighbours, reach: Floats, meter: Meter
) -> int:
    """Bound the distance to every training bag, then verify. Returns how many bags it measured."""
    verifier, nearest, lower = searcher.verifier, searcher.nearest[0], searcher.lower[0]
    cuts, ours = verifier.training.bags.offsets, verifier.queries.bags.offsets
    for other in range(len(lower)):
        lower[other] = 0
    for column in range(len(nearest)):
        nearest[column] = math.inf
    for row in range(ours[bag], ours[bag + 1]):
        if stopped(meter):
            return 0
        _bound_all(searcher, row)
        meter.counts[Counter.PAIR_BOUNDS] += cuts[-1]
        for other in range(len(lower) if verifier.maximal else 0):
            lowest = lowest_of(searcher.row[cuts[other] : cuts[other + 1]])
            lower[other] = max(lower[other], lowest + verifier.queries.shrunk[row])
    for other in range(len(lower)):
        if verifier.maximal:
            for bound in nearest[cuts[other] : cuts[other + 1]]:
                lower[other] = max(lower[other], bound)
        else:
            lower[other] = lowest_of(nearest[cuts[other] : cuts[other + 1]])
    known = LowerBounds(searcher.lower, searcher.nearest, 0, False, False)
    return verify_neighbours(verifier, bag, own, known, near, reach, meter)


@inlined
def _bound_all(searcher: SparseSearcher, row: int) -> None:
    """Fills `row` with bounds less the instance's own length, and folds them into `nearest`."""
    ours, postings, bounds = searcher.verifier.queries, searcher.postings, searcher.row
    entries, shrunk = ours.bags.instances, searcher.verifier.training.shrunk
    for column in range(len(shrunk)):
        bounds[column] = shrunk[column]
    for entry in range(entries.starts[row], entries.starts[row + 1]):
        feature, factor = entries.features[entry], -2 * entries.values[entry]
        for at in range(
            np.uint64(postings.starts[feature]), np.uint64(postings.starts[feature + 1])
        ):
            bounds[np.uint64(postings.features[at])] += factor * postings.values[at]
    length = simd.splat(ours.shrunk[row])
    for k in range(0, len(shrunk), WIDE_LANES):
        lower = simd.load(bounds, k) + length
        simd.store(searcher.nearest, k, simd.minimum(lower, simd.load(searcher.nearest, k)))
