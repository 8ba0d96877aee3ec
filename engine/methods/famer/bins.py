"""From the words of hash bits to bins: how many instances each holds, and which an instance is in.

The instances in a bin are an AND of words, and its count is their number of ones. So a histogram
needs no instance's code.
"""

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.simd import STRIP_LANES
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.decorators import inlined, routine
from .words import (
    MOST_TALLIED,
    WORDS,
    add_words,
    both,
    load_words,
    no_codes,
    only_first,
    same_words,
    store_words,
    tallied,
    tally,
    with_bit,
)

INSTANCES_AT_ONCE = MOST_TALLIED * STRIP_LANES


def new_words(n_bits: int) -> Array:
    """Strips x bits, with room for a vector that starts at the last bit."""
    return simd.aligned((MOST_TALLIED, (n_bits // WORDS + 2) * WORDS), np.uint32, fill=0)


def new_tables(most_bits: int) -> Array:
    """For the low and the high half of a hash's bits: codes x strips x hashes."""
    return simd.aligned((2, 1 << (most_bits + 1) // 2, MOST_TALLIED, WORDS), np.uint32)


@inlined
def _tabulate(words: Array, first: int, stride: int, n_bits: int, count: int, table: Array) -> None:
    """table[c, s, h]: the lanes of strip s in which `n_bits` bits of hash h spell the code c."""
    step = MOST_TALLIED * WORDS
    for strip in range((count + STRIP_LANES - 1) // STRIP_LANES):
        start, lanes = strip * WORDS, min(STRIP_LANES, count - strip * STRIP_LANES)
        store_words(table, start, same_words((1 << lanes) - 1))
        for bit in range(n_bits):
            ones = load_words(words, strip * words.shape[1] + first + bit * stride)
            for code in range(1 << bit):
                at = start + code * step
                either = load_words(table, at)
                store_words(table, at + (step << bit), both(either, ones))
                store_words(table, at, only_first(either, ones))


@routine
def count_bins(
    group: Ints, words: Array, count: int, tables: Array, spare: Array, histogram: Array, adds: bool
) -> None:
    """Write or add `count` instances to a group's bins. `spare` holds a vector of counts."""
    n_hashes, n_bits, low_bits = group[1], group[2], group[2] // 2
    lows, highs, step = tables[0], tables[1], MOST_TALLIED * WORDS
    used = (count + STRIP_LANES - 1) // STRIP_LANES * WORDS
    for first in range(0, n_hashes, WORDS):
        low_start, bins = group[3] + first, group[4] + first
        _tabulate(words, low_start, n_hashes, low_bits, count, lows)
        _tabulate(words, low_start + low_bits * n_hashes, n_hashes, n_bits - low_bits, count, highs)
        for code in range(1 << n_bits):
            low, high = (code & ((1 << low_bits) - 1)) * step, (code >> low_bits) * step
            ones = same_words(0)
            for at in range(0, used, WORDS):
                ones = tally(ones, both(load_words(lows, low + at), load_words(highs, high + at)))
            place = bins + code * n_hashes
            simd.prefetch(histogram, place + WORDS)
            if first + WORDS > n_hashes:
                store_words(spare, 0, tallied(ones))
                for h in range(n_hashes - first):
                    histogram[place + h] = spare[h] + (histogram[place + h] if adds else 0)
            elif adds:
                add_words(histogram, place, tallied(ones))
            else:
                store_words(histogram, place, tallied(ones))


@routine
def spell_codes(group: Ints, words: Array, lane: int, codes: Array) -> None:
    """One instance's code under each of a group's hashes."""
    n_hashes, mask = group[1], np.uint32(1 << lane)
    for h in range(n_hashes):
        codes[h] = 0
    for bit in range(group[2]):
        ones, value = words[group[3] + bit * n_hashes :], np.uint32(1 << bit)
        for h in range(n_hashes):
            codes[h] |= value if np.uint32(ones[h] & mask) else np.uint32(0)


@routine
def add_bin_values(groups: Ints, words: Array, table: Floats, codes: Array, sums: Floats) -> None:
    """To each lane's sum, hash by hash, add its bin's value. `codes` is space for a strip's."""
    for group in groups:
        n_hashes, n_bits, bits = group[1], group[2], words[group[3] :]
        for h in range(n_hashes):
            spelled = no_codes()
            for bit in range(n_bits - 1, -1, -1):
                spelled = with_bit(spelled, bits[np.uint64(bit * n_hashes + h)])
            store_words(codes, 0, spelled)
            values = table[group[4] + (h << n_bits) :]
            for lane in range(len(sums)):
                sums[lane] += values[codes[lane]]
