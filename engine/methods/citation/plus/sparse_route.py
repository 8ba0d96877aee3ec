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
from engine.runtime.compiled.metering import my_tasks, settle, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .bounds.approximations import sparse_side
from .bounds.verify import LowerBounds, Verifier, lowest_of, verify_neighbours
from .findings import Findings
from .route import Batch, Route, unsearched

_CHUNK = 2**20  # numbers of a dense matrix that are scanned at a time
_SKIP = 16  # postings that are passed over at a time, where a row of bounds begins later
MOST_MIRRORED = 2**20  # bounds from bags to instances


@by_reference
class SparseSearcher(NamedTuple):
    verifier: Verifier
    postings: Sparse  # a row per feature, listing the training instances that have it
    row: Floats  # per training instance, with a vector of padding
    # Lower bounds. If `mirrored`, as in `all_pairs.Table`, they are filled first and have a row for
    # each bag. Otherwise each search fills the only row.
    to_bags: Floats
    to_instances: Floats  # padded too
    mirrored: bool


class SparseRoute(Route):
    def __init__(self, bags: BagSet, maximal: bool) -> None:
        self.bags, self.maximal, self.side = bags, maximal, sparse_side(bags)
        self.postings = sparse_rows(bags.matrix.T.tocsr())

    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        asking = self.side if queries is None else sparse_side(queries)
        n_bags, width, left = len(self.bags), self.bags.n_instances + WIDE_LANES, unsearched(owed)
        mirrored = queries is None and n_bags * width <= MOST_MIRRORED

        def tables(rows: int) -> tuple[Floats, Floats]:
            return np.zeros((rows, n_bags)), np.empty((rows, width))

        shared = tables(n_bags * mirrored)

        def searcher(*_: Bags) -> SparseSearcher:
            spread = np.zeros(self.bags.n_features)
            verifier = Verifier.create(self.side, asking, self.maximal, spread)
            bounds = shared if mirrored else tables(1)
            return SparseSearcher(verifier, self.postings, np.zeros(width), *bounds, mirrored)

        if mirrored:
            shares = owed - owed // 4
            owed -= shares
            workers.share(lambda meter: _bound_later_bags(searcher(), shares, meter))
        yield Batch(left, searcher)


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


@compiled
def _bound_later_bags(searcher: SparseSearcher, shares: Ints, meter: Meter) -> None:
    """Fill the mirrored tables. Each bag settles its share of the progress."""
    for bag in my_tasks(len(shares), meter):
        _bound_bags(searcher, bag, bag, bag + 1, meter)
        for other in range(bag + 1, len(shares)):
            searcher.to_bags[other, bag] = searcher.to_bags[bag, other]
        settle(meter, shares[bag])


@routine
def search_sparse(
    searcher: SparseSearcher,
    bag: int,
    own: int,
    near: Neighbours,
    reach: Floats,
    findings: Findings,
    meter: Meter,
) -> int:
    """Bound the distance to every training bag, then verify. Returns how many bags it measured."""
    place = bag * searcher.mirrored
    if not searcher.mirrored:
        _bound_bags(searcher, bag, place, 0, meter)
    known = LowerBounds(searcher.to_bags, searcher.to_instances, place, searcher.mirrored)
    return verify_neighbours(searcher.verifier, bag, own, known, near, reach, findings, meter)


@routine
def _bound_bags(searcher: SparseSearcher, bag: int, place: int, first: int, meter: Meter) -> None:
    """Fill one row of the tables, for the training bags from `first` on."""
    verifier, nearest = searcher.verifier, searcher.to_instances[place]
    cuts, ours = verifier.training.bags.offsets, verifier.queries.bags.offsets
    lower = searcher.to_bags[place]
    for other in range(first, len(lower)):
        lower[other] = 0
    for column in range(cuts[first], len(nearest)):
        nearest[np.uint64(column)] = math.inf
    for row in range(ours[bag], ours[bag + 1]):
        if stopped(meter):
            return
        _bound_row(searcher, row, cuts[first], nearest)
        meter.counts[Counter.PAIR_BOUNDS] += cuts[-1] - cuts[first]
        for other in range(first, len(lower) if verifier.maximal else 0):
            lowest = lowest_of(searcher.row[cuts[other] : cuts[other + 1]])
            lowest += verifier.queries.shrunk[row]
            lower[other] = max(lower[other], lowest)
            if searcher.mirrored:
                searcher.to_instances[other, row] = lowest
    for other in range(first, len(lower)):
        if verifier.maximal:
            for bound in nearest[cuts[other] : cuts[other + 1]]:
                lower[other] = max(lower[other], bound)
        else:
            lower[other] = lowest_of(nearest[cuts[other] : cuts[other + 1]])


@inlined
def _bound_row(searcher: SparseSearcher, row: int, first: int, nearest: Floats) -> None:
    """Fills `row` with bounds less the instance's own length, and folds them into `nearest`.

    Both are right only from the training instance `first` on.
    """
    ours, postings, bounds = searcher.verifier.queries, searcher.postings, searcher.row
    entries, shrunk = ours.bags.instances, searcher.verifier.training.shrunk
    for column in range(np.uint64(first), np.uint64(len(shrunk))):
        bounds[column] = shrunk[column]
    for entry in range(entries.starts[row], entries.starts[row + 1]):
        feature, factor = entries.features[entry], -2 * entries.values[entry]
        start, end = postings.starts[feature], postings.starts[feature + 1]
        while start + _SKIP < end and postings.features[np.uint64(start + _SKIP)] < first:
            start += _SKIP
        for at in range(np.uint64(start), np.uint64(end)):
            bounds[np.uint64(postings.features[at])] += factor * postings.values[at]
    length = simd.splat(ours.shrunk[row])
    for k in range(first, len(shrunk), WIDE_LANES):
        simd.store_minimum(nearest, k, simd.load(bounds, k) + length)
