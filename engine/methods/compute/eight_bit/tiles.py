"""Squared distances between rounded instances, 6 rows by up to 4 panels at a time.

Put rows in a `Block` with `take_row`, call `multiply_tile`, and read `tile_distances`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.methods.compute import simd
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Ints, Singles
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from . import products
from .products import COLUMNS, PANELS, PATHS, ROWS, UNSIGNED, WIDENED, multiply, store_widened
from .rounding import Rounded

_BLOCK_BYTES = 2**18  # stays in the second-level cache while all the columns pass
_UNLISTED = -1


@by_reference
class Block(NamedTuple):
    """One thread's copy of some instances, as its processor wants them."""

    path: int
    layout: int
    words: NDArray[np.int32]  # per tile: words x ROWS (x 2 if widened), then a vector of padding
    # Per tile, the words that are not zero in all its rows. Rare features leave many that are.
    used: Ints
    n_used: Ints  # _UNLISTED after a row has changed
    factors: Singles  # per row: -2 times its step
    lengths: Singles
    wide: Singles  # rows x wide features
    products: Singles  # of the last tile

    @classmethod
    def for_rows_of(cls, source: Rounded, most_rows: int) -> Block:
        path = products.fastest_path()
        words = source.codes.shape[1] * (1 + (path.layout == WIDENED))
        tiles = max(min(-(-most_rows // ROWS), _BLOCK_BYTES // (4 * ROWS * words)), 1)
        return cls(
            PATHS.index(path),
            path.layout,
            np.zeros((tiles, words * ROWS + LANES), np.int32),
            np.empty((tiles, source.codes.shape[1]), np.int64),
            np.zeros(tiles, np.int64),
            np.zeros(tiles * ROWS, np.float32),
            np.zeros(tiles * ROWS, np.float32),
            np.zeros((tiles * ROWS, source.wide.shape[1]), np.float32),
            simd.aligned((ROWS, COLUMNS)),
        )


@routine
def take_row(source: Rounded, row: int, block: Block, place: int) -> None:
    codes, words = source.codes[row >> 4], block.words[place // ROWS]
    lane, at = np.uint64(row & 15), place % ROWS
    if block.layout == WIDENED:
        for word in range(len(codes)):
            store_widened(words, 2 * (word * ROWS + at), codes[word, lane])
    else:
        offsets = 0x80808080 * (block.layout == UNSIGNED)
        for word in range(len(codes)):
            words[np.uint64(word * ROWS + at)] = codes[word, lane] ^ offsets
    block.n_used[place // ROWS] = _UNLISTED
    block.factors[place], block.lengths[place] = -2 * source.steps[row], source.lengths[row]
    for feature in range(source.wide.shape[1]):
        block.wide[place, feature] = source.wide[row >> 4, feature, lane]


@routine
def multiply_tile(block: Block, top: int, columns: Rounded, panel: int, count: int) -> None:
    """The rows from `top`, a multiple of ROWS, with `count` panels from `panel` on."""
    tile = top // ROWS
    if block.n_used[tile] == _UNLISTED:
        _list_used_words(block, tile)
    rows, used = block.words[tile], block.used[tile][: block.n_used[tile]]
    multiply(block.path, rows, used, columns.codes, columns.sums, panel, count, block.products)


@inlined
def _list_used_words(block: Block, tile: int) -> None:
    rows, used, count = block.words[tile], block.used[tile], 0
    width, zero = ROWS * (1 + (block.layout == WIDENED)), simd.splat(np.int32(0))
    for word in range(len(used)):
        used[np.uint64(count)] = word
        count += simd.unequal(simd.load(rows, word * width), zero) & ((1 << width) - 1) != 0
    block.n_used[tile] = count


@inlined
def tile_distances(
    block: Block, top: int, row: int, columns: Rounded, panel: int, part: int
) -> simd.Vector:
    """From row `top + row` to the instances of `panel + part`."""
    place, at = np.uint64(top + row), (panel + part) * LANES
    inner = simd.load(block.products, row * COLUMNS + part * LANES) * simd.load(columns.steps, at)
    lengths = simd.load(columns.lengths, at) + simd.splat(block.lengths[place])
    total = simd.multiply_add(inner, simd.splat(block.factors[place]), lengths)
    n_wide = block.wide.shape[1]
    for feature in range(n_wide):
        gap = simd.load(columns.wide, at * n_wide + feature * LANES)
        gap = gap - simd.splat(block.wide[place, feature])
        total = simd.multiply_add(gap, gap, total)
    return total


@inlined
def scaled_distances(
    block: Block, top: int, row: int, columns: Rounded, panel: int, part: int, unit: float
) -> simd.Vector:
    """`tile_distances` times `unit`, and never negative."""
    found = tile_distances(block, top, row, columns, panel, part) * simd.splat(np.float32(unit))
    return simd.maximum(found, simd.splat(np.float32(0)))


def distance_table(ours: Rounded, theirs: Rounded, unit: float, meter: Meter) -> Singles:
    """All squared distances, with rows and columns for the padding too."""
    table = np.empty((len(ours.steps), len(theirs.steps)), np.float32)
    _fill_distances(ours, theirs, unit, Block.for_rows_of(ours, len(table)), table, meter)
    return table


@compiled
def _fill_distances(
    ours: Rounded, theirs: Rounded, unit: float, block: Block, table: Singles, meter: Meter
) -> None:
    for first in range(0, len(table), len(block.factors)):
        n_rows = min(len(block.factors), len(table) - first)
        for row in range(n_rows):
            take_row(ours, first + row, block, row)
        for panel in range(0, len(theirs.codes), PANELS):
            if stopped(meter):
                return
            count = min(PANELS, len(theirs.codes) - panel)
            for top in range(0, n_rows, ROWS):
                multiply_tile(block, top, theirs, panel, count)
                for row in range(min(ROWS, n_rows - top)):
                    for part in range(count):
                        found = scaled_distances(block, top, row, theirs, panel, part, unit)
                        simd.store(table[first + top + row], (panel + part) * LANES, found)
