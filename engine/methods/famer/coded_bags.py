"""Bags as the linear solver reads them: a small one as its hash codes, a large one as its counts.

`records` has the arithmetic on them, and says what a *table* is.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints, offsets_of
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .hashes import Hashes
from .hashing import code_type, count_type, hash_codes, histograms
from .records import BAGS_PER_TASK, Records, add_up, blocks_of, multiply, new_sums, new_tallies

KEPT_BYTES = 3 * 2**29  # with more, bags are hashed again whenever they are needed
PASSING_BYTES = 2**27  # the bytes that are then hashed at a time


def record_bytes(bags: BagSet, n_hashes: int, n_bits: int, n_bins: int) -> Ints:
    """Per bag, in the smaller of its two forms."""
    as_codes = bags.sizes * (n_hashes * code_type(n_bits).itemsize)
    return np.minimum(as_codes, n_bins * count_type(bags).itemsize)


class CodedBags:
    """Hashed bags, cached up to `KEPT_BYTES`. The cache changes only the time, never a result."""

    def __init__(self, bags: BagSet, hashes: Hashes) -> None:
        self.bags, self.hashes = bags, hashes
        self.everyone = np.arange(len(bags))
        self._bytes = record_bytes(bags, hashes.n_hashes, hashes.groups[:, 2].max(), hashes.n_bins)
        self._large = self._bytes == hashes.n_bins * count_type(bags).itemsize
        self._kept: Records | None = None

    @property
    def fits(self) -> bool:
        """Whether all are kept after the first visit to all. Threads may then visit at once."""
        return int(self._bytes.sum()) <= KEPT_BYTES

    @property
    def nbytes(self) -> int:
        return int(self._bytes.sum()) if self.fits else PASSING_BYTES

    def visit(self, order: Ints, workers: Workers) -> Iterator[tuple[Records, Ints]]:
        """Consecutive runs of these bags, each with records that hold them."""
        if self._kept is None or (self._kept.rows[order] < 0).any():
            self._kept = None
            wanted = self.everyone if self.fits else order
            if self._bytes[wanted].sum() > KEPT_BYTES:
                ends = np.cumsum(self._bytes[order]) // PASSING_BYTES
                for run in np.split(order, np.flatnonzero(np.diff(ends)) + 1):
                    yield self._hashed(run, workers), run
                return
            self._kept = self._hashed(wanted, workers)
        yield self._kept, order

    def products(self, table: Floats, workers: Workers) -> Floats:
        """Each bag's T · table."""
        return self._per_bag(table, False, workers)

    def squares(self, weights: Floats, workers: Workers) -> Floats:
        """Each bag's (W ∘ T) · T, given W as a table."""
        return self._per_bag(weights, True, workers)

    def weighted_sums(self, factors: Floats, workers: Workers) -> Floats:
        """`factors @ T`: a table for each row of factors, which has one per bag."""
        tables, factors = (
            np.zeros((len(factors), self.hashes.n_bins)),
            np.ascontiguousarray(factors),
        )
        for records, run in self.visit(np.flatnonzero(factors.any(axis=0)), workers):
            workers.run(add_up, records, run, factors, tables)
        return tables

    def _per_bag(self, table: Floats, squared: bool, workers: Workers) -> Floats:
        found = np.empty(len(self.bags))

        def work(records: Records, run: Ints, meter: Meter) -> None:
            tallies = new_tallies(records) if squared else np.empty(0, np.uint32)
            multiply(records, run, table, tallies, new_sums(), found, meter)

        for records, run in self.visit(self.everyone, workers):
            workers.at_most(len(run) // BAGS_PER_TASK).share(partial(work, records, run))
        return found

    def _hashed(self, wanted: Ints, workers: Workers) -> Records:
        hashes, wanted = self.hashes, np.sort(wanted)
        small, large = wanted[~self._large[wanted]], wanted[self._large[wanted]]
        rows, sizes = np.full(len(self.bags), -1), np.where(self._large, 0, self.bags.sizes)
        rows[small], rows[large] = offsets_of(sizes[small])[:-1], np.arange(len(large))
        codes = np.empty((0, hashes.n_hashes), code_type(hashes.groups[:, 2].max()))
        counts = np.empty((0, hashes.n_bins), count_type(self.bags))
        if len(small):
            codes = hash_codes(self._some(small), hashes, workers)
        if len(large):
            counts = histograms(self._some(large), hashes, np.zeros_like(large), workers)
            for row in counts:
                workers.monitor.check()
                row[:] = hashes.as_table(row)
        return Records(blocks_of(hashes.groups), codes, counts, rows, sizes)

    def _some(self, wanted: Ints) -> BagSet:
        return self.bags if len(wanted) == len(self.bags) else self.bags[wanted]
