"""Hashes instances, 32 at a time, straight into their bags' histograms.

One word holds one bit of 32 instances. The instances in a bin are then an AND of words, and its
count is their number of ones, so a histogram needs no instance's code. Only the linear solver
asks for the codes themselves.
"""

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import is_sparse
from engine.data.pieces import each_piece
from engine.methods.compute import simd
from engine.methods.compute.float32 import (
    TILE_ROWS,
    clipped_to_float32,
    load_strip,
    new_strips,
    product_tile,
    strips_for,
)
from engine.methods.compute.simd import STRIP_LANES
from engine.runtime.arrays import Array, Floats, Ints, Matrix, Singles
from engine.runtime.compiled.decorators import by_first_argument, compiled, inlined, routine
from engine.runtime.compiled.metering import my_tasks, settle, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .hadamard import POOL, project
from .hashes import STRIPES, THRESHOLDS, Hashes

_HASHES_AT_ONCE = 256  # keeps the tables of `_count` in the fastest cache
_STRIPS_PER_THREAD = 4


class _Dense(NamedTuple):
    matrix: Array


class _Sparse(NamedTuple):
    values: Floats
    columns: Array
    starts: Array
    row_of: Ints  # a feature's row in the frame, or -1
    zero: Floats  # the projections of an instance that stores nothing


class _Tasks(NamedTuple):
    offsets: Ints
    order: Ints  # largest bag first, so that the threads finish together
    pairs: Ints  # per bag, the pairs of instances that its histogram stands in for


@by_reference
class _Scratch(NamedTuple):
    features: Singles  # a strip
    projections: Singles  # a strip
    spare: Singles  # for `project`
    sums: Floats  # one sparse instance's projections
    words: Array  # per bit
    tables: Array  # 2 x codes of half the bits x hashes


def histograms(bags: BagSet, hashes: Hashes, pairs: Ints, workers: Workers) -> Array:
    """T in the FAMER authors' talk: bags x bins, of counts."""
    counts = np.empty((len(bags), hashes.n_bins), count_type(bags))

    def embed(first: int, piece: BagSet, workers: Workers) -> None:
        rows = slice(first, first + len(piece))
        source, tasks = _source(piece.matrix, hashes), _tasks(piece, pairs[rows])
        workers.at_most(len(piece)).share(
            lambda meter: _embed(source, tasks, hashes, _scratch(hashes), counts[rows], meter)
        )

    each_piece(bags, embed, workers)
    return counts


def count_type(bags: BagSet) -> np.dtype[np.unsignedinteger]:
    return np.dtype(np.uint16 if bags.sizes.max() < 2**16 else np.uint32)


def hash_codes(bags: BagSet, hashes: Hashes, workers: Workers) -> Array:
    """Instances x hashes: the bin that each hash puts each instance in, counted from 0."""
    codes = np.empty((bags.n_instances, hashes.n_hashes), code_type(hashes.groups[:, 2].max()))

    def encode(first: int, piece: BagSet, workers: Workers) -> None:
        source = _source(piece.matrix, hashes)
        rows = codes[bags.offsets[first] : bags.offsets[first + len(piece)]]
        workers.at_most(len(rows) // (_STRIPS_PER_THREAD * STRIP_LANES)).share(
            lambda meter: _encode(source, hashes, _scratch(hashes), rows, meter)
        )

    each_piece(bags, encode, workers)
    return codes


def code_type(n_bits: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype(np.uint8 if n_bits <= 8 else np.uint16)


def instance_sums(
    bags: BagSet, hashes: Hashes, values: Floats, rows: Ints, workers: Workers
) -> Floats:
    """For each instance, the sum of `values[rows[its bag]]` over the bins that it falls in."""
    sums = np.zeros(bags.n_instances)

    def look_up(first: int, piece: BagSet, workers: Workers) -> None:
        source, tasks = _source(piece.matrix, hashes), _tasks(piece, np.zeros(len(piece), np.int64))
        its_rows, its_sums = rows[first:], sums[bags.offsets[first] :]
        workers.at_most(len(piece)).share(
            lambda meter: _look_up(
                source, tasks, hashes, _scratch(hashes), values, its_rows, its_sums, meter
            )
        )

    each_piece(bags, look_up, workers)
    return sums


def _source(matrix: Matrix, hashes: Hashes) -> _Dense | _Sparse:
    if not is_sparse(matrix):
        return _Dense(matrix)
    features, centre, scale = hashes.frame
    row_of = np.full(matrix.shape[1], -1)
    row_of[features] = np.arange(len(features))
    zero = np.einsum("sfl,f->sl", hashes.directions, -centre * scale).ravel()
    return _Sparse(matrix.data, matrix.indices, matrix.indptr, row_of, zero)


def _tasks(bags: BagSet, pairs: Ints) -> _Tasks:
    return _Tasks(bags.offsets, np.argsort(-bags.sizes), pairs)


def _scratch(hashes: Hashes) -> _Scratch:
    pool = len(hashes.directions) * STRIP_LANES
    half_codes = 1 << (int(hashes.groups[:, 2].max()) + 1) // 2
    return _Scratch(
        new_strips(max(len(hashes.frame.features), len(hashes.factors) * POOL)),
        new_strips(pool),
        simd.aligned((2, POOL, simd.LANES)),
        np.empty(pool),
        np.empty(len(hashes.first), np.uint32),
        new_strips(2 * half_codes * _HASHES_AT_ONCE // STRIP_LANES)
        .view(np.uint32)
        .reshape(2, half_codes, _HASHES_AT_ONCE),
    )


@routine
def _read_dense(source: _Dense, start: int, count: int, hashes: Hashes, scratch: _Scratch) -> None:
    features = scratch.features
    load_strip(source.matrix, start, count, hashes.frame, features)
    if len(hashes.factors):
        project(features, count, hashes.factors, scratch.spare, scratch.projections)
        return
    for first in range(0, len(scratch.projections), TILE_ROWS):
        directions = hashes.directions[first // STRIP_LANES]
        product_tile(
            directions, first % STRIP_LANES, features, len(features), scratch.projections[first]
        )


@routine
def _read_sparse(
    source: _Sparse, start: int, count: int, hashes: Hashes, scratch: _Scratch
) -> None:
    _, centre, scale = hashes.frame
    sums = scratch.sums
    for row in range(len(centre)):
        absent = clipped_to_float32(-centre[row] * scale[row])
        for lane in range(STRIP_LANES):
            scratch.features[row, lane] = absent
    for lane in range(count):
        for direction in range(len(sums)):
            sums[direction] = source.zero[direction]
        for entry in range(source.starts[start + lane], source.starts[start + lane + 1]):
            row, value = source.row_of[source.columns[entry]], source.values[entry]
            if row < 0:
                continue
            scratch.features[row, lane] = clipped_to_float32((value - centre[row]) * scale[row])
            scaled = value * scale[row]
            for strip in range(len(hashes.directions)):
                directions, part = hashes.directions[strip, row], sums[strip * STRIP_LANES :]
                for direction in range(len(directions)):
                    part[direction] += scaled * directions[direction]
        for direction in range(len(sums)):
            scratch.projections[direction, lane] = clipped_to_float32(sums[direction])


_read = by_first_argument({_Dense: _read_dense, _Sparse: _read_sparse})


@inlined
def _combined(projections: Singles, first: int, second: int, sign: float) -> simd.Vector:
    """The projections onto the sum or the difference of two directions."""
    return simd.multiply_add(
        simd.splat_row(sign), simd.load_row(projections, second), simd.load_row(projections, first)
    )


@routine
def _set_bits(hashes: Hashes, count: int, scratch: _Scratch, meter: Meter) -> None:
    features, projections = scratch.features, scratch.projections
    for group in hashes.groups:
        kind, start = group[0], group[3]
        words = scratch.words[start : start + group[1] * group[2]]
        first, second = hashes.first[start:], hashes.second[start:]
        sign, level = hashes.sign[start:], hashes.level[start:]
        if kind == STRIPES:
            for bit in range(len(words)):
                values = _combined(projections, first[bit], second[bit], sign[bit])
                words[bit] = simd.rounds_to_odd(values + simd.splat_row(level[bit]))
        elif kind == THRESHOLDS:
            for bit in range(len(words)):
                values = simd.load_row(features, first[bit])
                words[bit] = simd.greater(values, simd.splat_row(level[bit]))
        else:
            for bit in range(len(words)):
                values = _combined(projections, first[bit], second[bit], sign[bit])
                words[bit] = simd.greater(values, simd.splat_row(0.0))
        meter.counts[Counter.HASHES] += count * group[1]
    meter.counts[Counter.PROJECTIONS] += count * len(projections)


@routine
def _tabulate(words: Array, stride: int, n_bits: int, width: int, lanes: int, table: Array) -> None:
    """table[c, h]: those of `lanes` in which `n_bits` bits of hash h spell the code c."""
    for h in range(width):
        table[0, h] = lanes
    for bit in range(n_bits):
        ones = words[bit * stride :]
        for code in range(1 << bit):
            unset, isset = table[code], table[code + (1 << bit)]
            for h in range(width):
                both = unset[h]
                isset[h] = both & ones[h]
                unset[h] = both & ~ones[h]


@routine
def _count(group: Ints, count: int, scratch: _Scratch, histogram: Array) -> None:
    n_hashes, low_bits, high_bits = group[1], group[2] // 2, group[2] - group[2] // 2
    lows, highs, lanes = scratch.tables[0], scratch.tables[1], (1 << count) - 1
    for first in range(0, n_hashes, _HASHES_AT_ONCE):
        width = min(_HASHES_AT_ONCE, n_hashes - first)
        words = scratch.words[group[3] + first :]
        _tabulate(words, n_hashes, low_bits, width, lanes, lows)
        _tabulate(words[low_bits * n_hashes :], n_hashes, high_bits, width, lanes, highs)
        for code in range(1 << group[2]):
            low, high = lows[code & ((1 << low_bits) - 1)], highs[code >> low_bits]
            bins = histogram[group[4] + code * n_hashes + first :]
            for h in range(width):
                bins[h] += simd.count_ones(low[h] & high[h])


@compiled
def _embed(
    source: _Dense | _Sparse,
    tasks: _Tasks,
    hashes: Hashes,
    scratch: _Scratch,
    counts: Array,
    meter: Meter,
) -> None:
    for task in my_tasks(len(tasks.order), meter):
        bag = tasks.order[task]
        histogram, end = counts[bag], tasks.offsets[bag + 1]
        for bin_ in range(len(histogram)):
            histogram[bin_] = 0
        for start in range(tasks.offsets[bag], end, STRIP_LANES):
            if stopped(meter):
                return
            count = min(STRIP_LANES, end - start)
            _read(source, start, count, hashes, scratch)
            _set_bits(hashes, count, scratch, meter)
            for group in hashes.groups:
                _count(group, count, scratch, histogram)
        settle(meter, tasks.pairs[bag])


@routine
def _spell(group: Ints, words: Array, lane: int, codes: Array) -> None:
    n_hashes, mask = group[1], np.uint32(1 << lane)
    for h in range(n_hashes):
        codes[h] = 0
    for bit in range(group[2]):
        ones, value = words[group[3] + bit * n_hashes :], np.uint32(1 << bit)
        for h in range(n_hashes):
            codes[h] |= value if np.uint32(ones[h] & mask) else np.uint32(0)


@compiled
def _encode(
    source: _Dense | _Sparse, hashes: Hashes, scratch: _Scratch, codes: Array, meter: Meter
) -> None:
    """Its strips run across the bags, so that small bags leave no lane idle."""
    for strip in my_tasks(strips_for(len(codes)), meter):
        start = strip * STRIP_LANES
        count = min(STRIP_LANES, len(codes) - start)
        _read(source, start, count, hashes, scratch)
        _set_bits(hashes, count, scratch, meter)
        for lane in range(count):
            first = 0
            for group in hashes.groups:
                _spell(group, scratch.words, lane, codes[start + lane][first:])
                first += group[1]


@routine
def _sum_of_bins(groups: Ints, words: Array, lane: int, values: Floats) -> float:
    total = 0.0
    for group in groups:
        n_hashes = group[1]
        for h in range(n_hashes):
            code = np.int64(0)
            for bit in range(group[2]):
                code |= (np.int64(words[group[3] + bit * n_hashes + h]) >> lane & 1) << bit
            total += values[group[4] + code * n_hashes + h]
    return total


@compiled
def _look_up(
    source: _Dense | _Sparse,
    tasks: _Tasks,
    hashes: Hashes,
    scratch: _Scratch,
    values: Floats,
    rows: Ints,
    sums: Floats,
    meter: Meter,
) -> None:
    for task in my_tasks(len(tasks.order), meter):
        bag = tasks.order[task]
        end = tasks.offsets[bag + 1]
        for start in range(tasks.offsets[bag], end, STRIP_LANES):
            if stopped(meter):
                return
            count = min(STRIP_LANES, end - start)
            _read(source, start, count, hashes, scratch)
            _set_bits(hashes, count, scratch, meter)
            for lane in range(count):
                total = _sum_of_bins(hashes.groups, scratch.words, lane, values[rows[bag]])
                sums[start + lane] = total
