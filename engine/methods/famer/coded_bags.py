"""Bags as the linear solver reads them: a small one as its hash codes, a large one as its counts.

Here a *table* has a number per bin, with each hash's bins side by side, so that reading a bag
sweeps through it once. Everywhere else a bin's place is as in `Hashes`.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.simd import prefetch
from engine.runtime.arrays import Array, Floats, Ints, offsets_of
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .hashes import Hashes
from .hashing import code_type, count_type, hash_codes, histograms

KEPT_BYTES = 3 * 2**29  # with more, bags are hashed again whenever they are needed
PASSING_BYTES = 2**27  # the bytes that are then hashed at a time
_BAGS_PER_TASK = 64
_HASHES_AT_ONCE = 32  # their bins stay in the fastest cache for a bag's next instance
_SUMS = 64  # running sums of a product with counts, enough to fill the vector registers


@by_reference
class Records(NamedTuple):
    groups: Ints  # as in `Hashes`
    codes: Array  # the small bags' instances x hashes
    counts: Array  # the large bags x bins, in a table's order
    rows: Ints  # per bag of the whole set: its first row of `codes`, or its row of `counts`
    sizes: Ints  # per bag: its rows of `codes`, so 0 for a large one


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
        self._bins = np.concatenate(
            [
                first + np.arange(count << bits).reshape(-1, count).T.ravel()
                for _, count, bits, _, first in hashes.groups.tolist()
            ]
        )
        self._kept: Records | None = None

    @property
    def fits(self) -> bool:
        """Whether all are kept after the first visit to all. Threads may then visit at once."""
        return int(self._bytes.sum()) <= KEPT_BYTES

    @property
    def nbytes(self) -> int:
        return int(self._bytes.sum()) if self.fits else PASSING_BYTES

    def as_table(self, per_bin: Floats) -> Floats:
        return per_bin.take(self._bins, axis=-1)

    def per_bin(self, table: Floats) -> Floats:
        values = np.empty_like(table)
        values[..., self._bins] = table
        return values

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
        tables, ones = np.zeros((len(factors), len(self._bins))), np.ones(len(self._bins))
        for records, run in self.visit(np.flatnonzero(factors.any(axis=0)), workers):
            work = partial(_sum, records, run, np.ascontiguousarray(factors), ones, tables)
            workers.at_most(len(factors)).share(work)
        return tables

    def _per_bag(self, table: Floats, squared: bool, workers: Workers) -> Floats:
        found = np.empty(len(self.bags))

        def work(records: Records, run: Ints, meter: Meter) -> None:
            scratch = np.zeros(len(table) if squared else 0)
            _multiply(records, run, table, scratch, new_sums(), found, meter)

        for records, run in self.visit(self.everyone, workers):
            workers.at_most(len(run) // _BAGS_PER_TASK).share(partial(work, records, run))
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
                row[:] = row.take(self._bins)
        return Records(hashes.groups, codes, counts, rows, sizes)

    def _some(self, wanted: Ints) -> BagSet:
        return self.bags if len(wanted) == len(self.bags) else self.bags[wanted]


def new_sums() -> Floats:
    """One thread's scratch space for `product`."""
    return np.zeros(_SUMS)


@inlined
def fetch(records: Records, bag: int) -> None:
    """Prefetch a bag's codes. Bags come in a random order, which the processor cannot predict."""
    width = records.codes.shape[1]
    start = records.rows[bag] * width
    for place in range(start, start + min(records.sizes[bag] * width, 8192), 64):
        prefetch(records.codes, place)


@routine
def product(records: Records, bag: int, table: Floats, sums: Floats) -> float:
    """The bag's T · table."""
    row, size = records.rows[bag], records.sizes[bag]
    if size == 0:
        return _product_of_counts(records.counts[row], table, sums)
    a = b = c = d = table.dtype.type(0)  # four sums, so that no addition waits for the one before
    for instance in range(row, row + size):
        first = 0
        for group in records.groups:
            codes, step = records.codes[instance][first:], 1 << group[2]
            for_a = table[group[4] :]
            for_b, for_c, for_d = for_a[step:], for_a[2 * step :], for_a[3 * step :]
            whole, at = group[1] - group[1] % 4, np.uint64(0)
            for h in range(np.uint64(0), np.uint64(whole), np.uint64(4)):
                a += for_a[at + codes[h]]
                b += for_b[at + codes[h + np.uint64(1)]]
                c += for_c[at + codes[h + np.uint64(2)]]
                d += for_d[at + codes[h + np.uint64(3)]]
                at += np.uint64(4 * step)
            for rest in range(whole, group[1]):
                a += for_a[rest * step + codes[rest]]
            first += group[1]
    return float((a + b) + (c + d))


@routine
def _product_of_counts(counts: Array, table: Floats, sums: Floats) -> float:
    for lane in range(len(sums)):
        sums[lane] = 0.0
    for start in range(0, len(counts), len(sums)):
        some, values = counts[start : start + len(sums)], table[start:]
        for lane in range(len(some)):
            sums[lane] += some[lane] * values[lane]
    total = 0.0
    for lane in range(len(sums)):
        total += sums[lane]
    return total


@routine
def add(records: Records, bag: int, factor: float, weights: Floats, table: Floats) -> None:
    """table += factor * (W ∘ T), given W as a table."""
    row, size = records.rows[bag], records.sizes[bag]
    factor = table.dtype.type(factor)
    if size == 0:
        counts = records.counts[row]
        for bin_ in range(len(counts)):
            table[bin_] += factor * weights[bin_] * counts[bin_]
        return
    first = 0
    for group in records.groups:
        n_hashes, step = group[1], np.uint64(1 << group[2])
        for block in range(0, n_hashes, _HASHES_AT_ONCE):
            for instance in range(row, row + size):
                codes = records.codes[instance][first + block :]
                start = np.uint64(group[4] + (block << group[2]))
                for h in range(min(_HASHES_AT_ONCE, n_hashes - block)):
                    at = start + codes[h]
                    table[at] += factor * weights[at]
                    start += step
        first += n_hashes


@routine
def _square(records: Records, bag: int, weights: Floats, zeros: Floats, sums: Floats) -> float:
    add(records, bag, 1.0, weights, zeros)
    total = product(records, bag, zeros, sums)
    row, size, first = records.rows[bag], records.sizes[bag], 0
    if size == 0:
        for bin_ in range(len(zeros)):
            zeros[bin_] = 0.0
    for group in records.groups:
        for instance in range(row, row + size):
            codes, bins = records.codes[instance][first:], zeros[group[4] :]
            for h in range(group[1]):
                bins[np.uint64((h << group[2]) + codes[h])] = 0.0
        first += group[1]
    return total


@compiled
def _multiply(
    records: Records,
    run: Ints,
    table: Floats,
    zeros: Floats,
    sums: Floats,
    found: Floats,
    meter: Meter,
) -> None:
    """Squares if it is given a table of zeros to work in, and else products."""
    for task in my_tasks((len(run) + _BAGS_PER_TASK - 1) // _BAGS_PER_TASK, meter):
        for bag in run[task * _BAGS_PER_TASK : (task + 1) * _BAGS_PER_TASK]:
            if len(zeros):
                found[bag] = _square(records, bag, table, zeros, sums)
            else:
                found[bag] = product(records, bag, table, sums)


@compiled
def _sum(
    records: Records, run: Ints, factors: Floats, weights: Floats, tables: Floats, meter: Meter
) -> None:
    for row in my_tasks(len(factors), meter):
        for bag in run:
            if stopped(meter):
                return
            if factors[row, bag] != 0:
                add(records, bag, factors[row, bag], weights, tables[row])
