"""Arithmetic between hashed bags and *tables*, which have a number per bin.

A table has each hash's bins side by side: see `Hashes.as_table`. It is too large for the fastest
cache, so all of a bag's instances look up one *block* of hashes before any goes on to the next.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.methods.compute.simd import prefetch
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter

BAGS_PER_TASK = 64
_HASHES_PER_BLOCK = 64  # their codes fill a cache line
_SUMS = 64  # running sums of a product with counts, enough to fill the vector registers
_MOST_FETCHED = 16  # instances of a bag; beyond them, the processor has seen the pattern
_BAGS_AHEAD = 4


@by_reference
class Records(NamedTuple):
    blocks: Ints  # a row each: its first hash, its hashes, the bins of one hash, its first bin
    codes: Array  # the small bags' instances x hashes
    counts: Array  # the large bags x bins, in a table's order
    rows: Ints  # per bag of the whole set: its first row of `codes`, or its row of `counts`
    sizes: Ints  # per bag: its rows of `codes`, so 0 for a large one


def blocks_of(groups: Ints) -> Ints:
    """From the groups of `Hashes`."""
    blocks, first_hash = [], 0
    for _, n_hashes, n_bits, _, first_bin in groups.tolist():
        for start in range(0, n_hashes, _HASHES_PER_BLOCK):
            count = min(_HASHES_PER_BLOCK, n_hashes - start)
            blocks.append((first_hash + start, count, 1 << n_bits, first_bin + (start << n_bits)))
        first_hash += n_hashes
    return np.array(blocks, np.int64)


def new_sums() -> Floats:
    """One thread's scratch space for `product`."""
    return np.zeros(_SUMS)


def new_tallies(records: Records) -> Array:
    """One thread's scratch space for squares: a number per bin of a block."""
    return np.zeros(_HASHES_PER_BLOCK * records.blocks[:, 2].max(), np.uint32)


@inlined
def _fetch(records: Records, bag: int, first_hash: int) -> None:
    """Prefetch a bag's codes in a block. The processor cannot predict which bag is next."""
    row = records.rows[bag]
    for instance in range(row, row + min(records.sizes[bag], _MOST_FETCHED)):
        prefetch(records.codes, instance * records.codes.shape[1] + first_hash)


@routine
def product(records: Records, bag: int, table: Floats, sums: Floats, next_bag: int) -> float:
    """The bag's T · table."""
    row, size = records.rows[bag], records.sizes[bag]
    if size == 0:
        return _product_of_counts(records.counts[row], table, sums)
    total = 0.0
    for block in records.blocks:
        _fetch(records, next_bag, block[0])
        codes, values = records.codes[row : row + size], table[block[3] :]
        # With the usual numbers of bins as constants, a look-up takes two instructions, not four.
        if block[2] == 16:
            total += _sum_in_block(codes, block[0], block[1], 16, values)
        elif block[2] == 64:
            total += _sum_in_block(codes, block[0], block[1], 64, values)
        else:
            total += _sum_in_block(codes, block[0], block[1], block[2], values)
    return total


@inlined
def _sum_in_block(codes: Array, first: int, n_hashes: int, n_bins: int, values: Floats) -> float:
    a = b = c = d = values.dtype.type(0)  # four sums, so that no addition waits for the one before
    whole = n_hashes - n_hashes % 4
    for instance in range(len(codes)):
        own = codes[instance][first:]
        for h in range(0, whole, 4):
            a += _value(values, own, h, n_bins)
            b += _value(values, own, h + 1, n_bins)
            c += _value(values, own, h + 2, n_bins)
            d += _value(values, own, h + 3, n_bins)
        for h in range(whole, n_hashes):
            a += _value(values, own, h, n_bins)
    return float((a + b) + (c + d))


@inlined
def _value(values: Floats, codes: Array, h: int, n_bins: int) -> Any:
    return values[np.uint64(h * n_bins + codes[np.uint64(h)])]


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
    for block in records.blocks:
        codes, some, values = (
            records.codes[row : row + size],
            weights[block[3] :],
            table[block[3] :],
        )
        if block[2] == 16:
            _add_weights(codes, block[0], block[1], 16, factor, some, values)
        elif block[2] == 64:
            _add_weights(codes, block[0], block[1], 64, factor, some, values)
        else:
            _add_weights(codes, block[0], block[1], block[2], factor, some, values)


@inlined
def _add_weights(
    codes: Array,
    first: int,
    n_hashes: int,
    n_bins: int,
    factor: float,
    weights: Floats,
    table: Floats,
) -> None:
    for instance in range(len(codes)):
        own = codes[instance][first:]
        for h in range(n_hashes):
            at = np.uint64(h * n_bins + own[h])
            table[at] += factor * weights[at]


@routine
def _square(records: Records, bag: int, weights: Floats, tallies: Array) -> float:
    """(W ∘ T) · T. A bin's nth instance adds 2n - 1 times its weight."""
    row, size, total = records.rows[bag], records.sizes[bag], 0.0
    if size == 0:
        counts = records.counts[row]
        for bin_ in range(len(counts)):
            total += weights[bin_] * counts[bin_] * counts[bin_]
        return total
    for block in records.blocks:
        values = weights[block[3] :]
        for bin_ in range(block[1] * block[2]):
            tallies[bin_] = 1
        for instance in range(row, row + size):
            codes, start, own = records.codes[instance][block[0] :], np.uint64(0), 0.0
            for h in range(block[1]):
                at = start + codes[h]
                own += values[at] * tallies[at]
                tallies[at] += 2
                start += np.uint64(block[2])
            total += own
    return total


@compiled
def multiply(
    records: Records,
    run: Ints,
    table: Floats,
    tallies: Array,
    sums: Floats,
    found: Floats,
    meter: Meter,
) -> None:
    """Squares if it is given tallies to work in, and else products."""
    for task in my_tasks((len(run) + BAGS_PER_TASK - 1) // BAGS_PER_TASK, meter):
        for turn in range(task * BAGS_PER_TASK, min((task + 1) * BAGS_PER_TASK, len(run))):
            bag, next_bag = run[turn], run[min(turn + 1, len(run) - 1)]
            if len(tallies):
                found[bag] = _square(records, bag, table, tallies)
            else:
                found[bag] = product(records, bag, table, sums, next_bag)


@compiled
def add_up(records: Records, run: Ints, factors: Floats, tables: Floats, meter: Meter) -> None:
    """tables += factors @ T. A task is one block of one table, so threads change no rounding."""
    for task in my_tasks(len(factors) * len(records.blocks), meter):
        row, block = task // len(records.blocks), records.blocks[task % len(records.blocks)]
        table = tables[row][block[3] : block[3] + block[1] * block[2]]
        for turn in range(len(run)):
            if stopped(meter):
                return
            bag, coming = run[turn], run[min(turn + _BAGS_AHEAD, len(run) - 1)]
            if factors[row, coming] != 0:
                _fetch(records, coming, block[0])
            if factors[row, bag] != 0:
                _add_to_block(records, bag, factors[row, bag], block, table)


@inlined
def _add_to_block(records: Records, bag: int, factor: float, block: Ints, table: Floats) -> None:
    row, size = records.rows[bag], records.sizes[bag]
    if size == 0:
        counts = records.counts[row][block[3] :]
        for bin_ in range(len(table)):
            table[bin_] += factor * counts[bin_]
    n_hashes, step = block[1], np.uint64(block[2])
    for instance in range(row, row + size):
        codes, start = records.codes[instance][block[0] :], np.uint64(0)
        for h in range(n_hashes):
            table[start + codes[h]] += factor
            start += step
