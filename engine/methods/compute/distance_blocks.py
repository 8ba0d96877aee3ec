"""Squared distances from all instances to a fixed set of *columns*, a block of rows at a time.

The caller plugs in a `Reduction`, which keeps what it needs of each block.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified, is_sparse
from engine.data.pieces import each_piece
from engine.runtime.arrays import Floats, Ints, Matrix, Singles
from engine.runtime.counters import Counter
from engine.runtime.threads import Workers
from . import float32, sparse
from .eight_bit.rounding import Grid, Rounded, rounded_for_distances
from .eight_bit.tiles import distance_table
from .frame import FARTHEST, Frame
from .simd import STRIP_LANES

ROWS_AT_ONCE = 4 * STRIP_LANES
# It takes some consecutive rows, the bag of each, their squared distances, and its own thread.
Reduction: TypeAlias = Callable[[slice, Ints, Singles, Workers], None]


class Columns(Protocol):
    def distances_from(self, matrix: Matrix, worker: Workers) -> Singles:
        """Squared, as the matrix's rows x the columns."""


def as_columns(matrix: Matrix, frame: Frame, grid: Grid | None) -> Columns:
    """Lay out a matrix's rows for the tiles that suit them. With a grid, these are 8-bit."""
    if grid is not None:
        copy = rounded_for_distances(densified(matrix), grid, Workers.of(None, None))
        return _EightBitColumns(copy, matrix.shape[0], grid)
    if is_sparse(matrix):
        rows = _sparse_rows(matrix, frame)
        return _SparseColumns(rows.matrix.T.tocsr(), rows.norms, frame)
    return _Float32Columns(float32.to_strips(matrix, frame), matrix.shape[0], frame)


def reduce_blocks(bags: BagSet, columns: Columns, reduce: Reduction, workers: Workers) -> None:
    """A bag's rows come in order and on one thread, so that its sums are always the same."""

    def reduce_piece(first_bag: int, piece: BagSet, workers: Workers) -> None:
        first_row = bags.offsets[first_bag]
        owners = np.repeat(np.arange(len(piece)) + first_bag, piece.sizes)

        def reduce_run(run: tuple[int, int], worker: Workers) -> None:
            for start in range(*run, ROWS_AT_ONCE):
                stop = min(start + ROWS_AT_ONCE, run[1])
                block = columns.distances_from(piece.matrix[start:stop], worker)
                worker.monitor.check()
                worker.meter().counts[Counter.UNAVOIDED] += block.size
                reduce(
                    slice(first_row + start, first_row + stop), owners[start:stop], block, worker
                )

        runs = _runs_of_whole_bags(piece.offsets)
        workers.at_most(len(runs)).for_each(runs, reduce_run)

    each_piece(bags, reduce_piece, workers)


def _runs_of_whole_bags(offsets: Ints) -> list[tuple[int, int]]:
    """The first row and the end of each run. A run has about ROWS_AT_ONCE rows, or one bag."""
    marks = np.append(np.arange(0, offsets[-1], ROWS_AT_ONCE), offsets[-1])
    return list(pairwise(np.unique(offsets[offsets.searchsorted(marks)]).tolist()))


class _Float32Columns(NamedTuple):
    strips: Singles
    n_columns: int
    frame: Frame

    def distances_from(self, matrix: Matrix, worker: Workers) -> Singles:
        rows = float32.to_strips(matrix.toarray() if is_sparse(matrix) else matrix, self.frame)
        table = np.empty((matrix.shape[0], self.n_columns), np.float32)
        tile = float32.new_strips(float32.TILE_ROWS)
        float32.fill_distances(rows, self.strips, tile, table, worker.meter())
        return table


class _EightBitColumns(NamedTuple):
    copy: Rounded
    n_columns: int
    grid: Grid

    def distances_from(self, matrix: Matrix, worker: Workers) -> Singles:
        rows = rounded_for_distances(densified(matrix), self.grid, worker)
        table = distance_table(rows, self.copy, self.grid.unit, worker.meter())
        return np.ascontiguousarray(table[: matrix.shape[0], : self.n_columns])


class _SparseColumns(NamedTuple):
    matrix: Matrix  # features x columns
    norms: Floats  # squared
    frame: Frame

    def distances_from(self, matrix: Matrix, worker: Workers) -> Singles:
        squared = sparse.distance_tile(_sparse_rows(matrix, self.frame), self.matrix, self.norms)
        return np.minimum(squared, FARTHEST**2).astype(np.float32)


def _sparse_rows(matrix: Matrix, frame: Frame) -> sparse.SparseRows:
    from scipy.sparse import csr_array

    return sparse.SparseRows.of(csr_array(matrix)[:, frame.features], frame.centre, frame.scale)
