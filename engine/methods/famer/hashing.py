"""Hashes instances, 32 at a time, straight into their bags' histograms.

Only the linear solver asks for the instances' codes themselves.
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
from .bins import INSTANCES_AT_ONCE, add_bin_values, count_bins, new_tables, new_words, spell_codes
from .hadamard import POOL, project
from .hashes import STRIPES, THRESHOLDS, Hashes
from .words import WORDS, where_greater, where_odd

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
class _Found(NamedTuple):
    counts: Array  # bags x bins
    # These are empty unless instances' sums are wanted:
    tables: Floats  # of values per bin
    rows: Ints  # per bag, its table
    sums: Floats  # per instance


@by_reference
class _Scratch(NamedTuple):
    features: Singles  # a strip
    projections: Singles  # a strip
    spare: Singles  # for `project`
    sums: Floats  # one sparse instance's projections
    words: Array  # strips x bits
    tables: Array  # for `count_bins`
    vector: Array  # of counts or codes


def histograms(bags: BagSet, hashes: Hashes, pairs: Ints, workers: Workers) -> Array:
    """T in the FAMER authors' talk: bags x bins, of counts."""
    no_rows = np.empty(0, np.int64)
    found = _Found(_new_counts(bags, hashes), np.empty((0, 0)), no_rows, np.empty(0))
    _fill(found, bags, hashes, pairs, workers)
    return found.counts


def histograms_and_sums(
    bags: BagSet, hashes: Hashes, values: Floats, rows: Ints, pairs: Ints, workers: Workers
) -> tuple[Array, Floats]:
    """Also, for each instance, the sum of `values[rows[its bag]]` over the bins that it is in."""
    counts, sums = _new_counts(bags, hashes), np.zeros(bags.n_instances)
    found = _Found(counts, hashes.as_table(values), np.array(rows, np.int64), sums)
    _fill(found, bags, hashes, pairs, workers)
    return counts, sums


def _new_counts(bags: BagSet, hashes: Hashes) -> Array:
    return simd.aligned((len(bags), hashes.n_bins), count_type(bags))


def _fill(found: _Found, bags: BagSet, hashes: Hashes, pairs: Ints, workers: Workers) -> None:
    def embed(first: int, piece: BagSet, workers: Workers) -> None:
        source = _source(piece.matrix, hashes)
        tasks = _Tasks(piece.offsets, np.argsort(-piece.sizes), pairs[first:])
        sums = found.sums[bags.offsets[first] :]
        part = _Found(found.counts[first:], found.tables, found.rows[first:], sums)
        workers.at_most(len(piece)).share(
            lambda meter: _embed(source, tasks, hashes, _scratch(hashes), part, meter)
        )

    each_piece(bags, embed, workers)


def count_type(bags: BagSet) -> np.dtype[np.unsignedinteger]:
    return np.dtype(np.uint16 if bags.sizes.max() < 2**16 else np.uint32)


def hash_codes(bags: BagSet, hashes: Hashes, workers: Workers) -> Array:
    """Instances x hashes: the bin that each hash puts each instance in, counted from 0."""
    codes = simd.aligned((bags.n_instances, hashes.n_hashes), code_type(hashes.groups[:, 2].max()))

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


def _source(matrix: Matrix, hashes: Hashes) -> _Dense | _Sparse:
    if not is_sparse(matrix):
        return _Dense(matrix)
    features, centre, scale = hashes.frame
    row_of = np.full(matrix.shape[1], -1)
    row_of[features] = np.arange(len(features))
    zero = np.einsum("sfl,f->sl", hashes.directions, -centre * scale).ravel()
    return _Sparse(matrix.data, matrix.indices, matrix.indptr, row_of, zero)


def _scratch(hashes: Hashes) -> _Scratch:
    pool = len(hashes.directions) * STRIP_LANES
    return _Scratch(
        new_strips(max(len(hashes.frame.features), len(hashes.factors) * POOL)),
        new_strips(pool),
        simd.aligned((2, POOL, simd.LANES)),
        np.empty(pool),
        new_words(len(hashes.first)),
        new_tables(int(hashes.groups[:, 2].max())),
        np.empty(WORDS, np.uint16),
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
def _set_bits(hashes: Hashes, count: int, scratch: _Scratch, strip: int, meter: Meter) -> None:
    features, projections = scratch.features, scratch.projections
    for group in hashes.groups:
        kind, start = group[0], group[3]
        words = scratch.words[strip][start : start + group[1] * group[2]]
        first, second = hashes.first[start:], hashes.second[start:]
        sign, level = hashes.sign[start:], hashes.level[start:]
        if kind == STRIPES:
            # A bit's values are worked out a turn early, so that its word need not wait for them.
            values = _combined(projections, first[0], second[0], sign[0]) + simd.splat_row(level[0])
            for bit in range(np.uint64(1), np.uint64(len(words))):
                coming = _combined(projections, first[bit], second[bit], sign[bit])
                words[bit - np.uint64(1)] = where_odd(values)
                values = coming + simd.splat_row(level[bit])
            words[-1] = where_odd(values)
        elif kind == THRESHOLDS:
            for bit in range(len(words)):
                values = simd.load_row(features, first[bit])
                words[bit] = where_greater(values, simd.splat_row(level[bit]))
        else:
            for bit in range(len(words)):
                values = _combined(projections, first[bit], second[bit], sign[bit])
                words[bit] = where_greater(values, simd.splat_row(0.0))
        meter.counts[Counter.HASHES] += count * group[1]
    meter.counts[Counter.PROJECTIONS] += count * len(projections)


@compiled
def _embed(
    source: _Dense | _Sparse,
    tasks: _Tasks,
    hashes: Hashes,
    scratch: _Scratch,
    found: _Found,
    meter: Meter,
) -> None:
    for task in my_tasks(len(tasks.order), meter):
        bag = tasks.order[task]
        begin, end = tasks.offsets[bag], tasks.offsets[bag + 1]
        for first in range(begin, end, INSTANCES_AT_ONCE):
            batch = min(INSTANCES_AT_ONCE, end - first)
            for strip in range(strips_for(batch)):
                if stopped(meter):
                    return
                start = first + strip * STRIP_LANES
                count = min(STRIP_LANES, end - start)
                _read(source, start, count, hashes, scratch)
                _set_bits(hashes, count, scratch, strip, meter)
                if len(found.tables):
                    table, sums = found.tables[found.rows[bag]], found.sums[start : start + count]
                    add_bin_values(hashes.groups, scratch.words[strip], table, scratch.vector, sums)
            words, tables, adds = scratch.words, scratch.tables, first > begin
            for group in hashes.groups:
                count_bins(group, words, batch, tables, scratch.vector, found.counts[bag], adds)
        settle(meter, tasks.pairs[bag])


@compiled
def _encode(
    source: _Dense | _Sparse, hashes: Hashes, scratch: _Scratch, codes: Array, meter: Meter
) -> None:
    """Its strips run across the bags, so that small bags leave no lane idle."""
    for strip in my_tasks(strips_for(len(codes)), meter):
        start = strip * STRIP_LANES
        count = min(STRIP_LANES, len(codes) - start)
        _read(source, start, count, hashes, scratch)
        _set_bits(hashes, count, scratch, 0, meter)
        for lane in range(count):
            first = 0
            for group in hashes.groups:
                spell_codes(group, scratch.words[0], lane, codes[start + lane][first:])
                first += group[1]
