"""Squared distances from every instance to some training instances, the prototypes.

This is the one pass over pairs that MInD, MILES and the instance SVMs share. With a bounded number
of prototypes, its time is linear in the instances.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.data.matrices import densified, is_sparse
from engine.data.pieces import each_piece
from engine.runtime.arrays import Array, Floats, Ints, Matrix, Singles, frozen
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .eight_bit.approximate import distance_table, measurable
from .eight_bit.rounding import Grid
from .lanes import LANES, TILE_ROWS, squared_distances
from .sparse_pairwise import scaled_sparse, sparse_distances
from .strips import FARTHEST, Frame, load_strip, new_strips, strips_for

ROWS_AT_ONCE = 4 * LANES
# Takes some consecutive rows, the bag of each, their distances, and the thread.
BlockWork: TypeAlias = Callable[[slice, Ints, Singles, Workers], None]


@dataclass(frozen=True, eq=False)
class Prototypes:
    training: BagSet
    rows: Ints  # among its instances, ascending
    frame: Frame
    held: Matrix  # strips, a sparse features x prototypes, or rounded ones
    norms: Floats | None  # squared, of sparse ones
    grid: Grid | None = None  # of rounded ones

    @classmethod
    def of(cls, training: BagSet, rows: Ints, frame: Frame, grid: Grid | None = None) -> Prototypes:
        matrix = training.rows(rows)
        if grid is not None:
            copy = measurable(densified(matrix), grid, Workers.of(None, None))
            return cls(training, rows, frame, copy, None, grid)
        if not training.is_sparse:
            return cls(training, rows, frame, _strips(matrix, frame), None)
        scaled, norms = _scaled_sparse(matrix, frame)
        return cls(training, rows, frame, scaled.T.tocsr(), norms)

    @classmethod
    def of_all(cls, bags: BagSet, frame: Frame, grid: Grid | None = None) -> Prototypes:
        return cls.of(bags, np.arange(bags.n_instances), frame, grid)

    def each_block(self, bags: BagSet, work: BlockWork, workers: Workers) -> None:
        """A bag's rows come in order and on one thread, so that its sums are always the same."""

        def in_piece(first: int, piece: BagSet, workers: Workers) -> None:
            offsets, before = piece.offsets, bags.offsets[first]
            owners = np.repeat(np.arange(len(piece)) + first, piece.sizes)
            marks = np.append(np.arange(0, offsets[-1], ROWS_AT_ONCE), offsets[-1])

            def in_run(run: tuple[int, int], alone: Workers) -> None:
                for start in range(*run, ROWS_AT_ONCE):
                    stop = min(start + ROWS_AT_ONCE, run[1])
                    block = self._distances(piece.matrix[start:stop], alone)
                    work(slice(before + start, before + stop), owners[start:stop], block, alone)

            runs = list(pairwise(np.unique(offsets[offsets.searchsorted(marks)]).tolist()))
            workers.at_most(len(runs)).for_each(runs, in_run)

        each_piece(bags, in_piece, workers)

    def among_themselves(self, training: BagSet, workers: Workers) -> Floats:
        squared, each = np.empty((len(self.rows),) * 2), np.arange(len(self.rows) + 1)
        singles = BagSet(training.rows(self.rows), each, each[1:])
        self.each_block(
            singles, lambda rows, _, block, __: squared.__setitem__(rows, block), workers
        )
        return squared

    def _distances(self, matrix: Matrix, alone: Workers) -> Singles:
        meter = alone.meter()
        if self.grid is not None:
            ours = measurable(densified(matrix), self.grid, alone)
            table = distance_table(ours, self.held, self.grid.unit, meter)
            block = np.ascontiguousarray(table[: matrix.shape[0], : len(self.rows)])
        elif self.norms is None:
            block = np.empty((matrix.shape[0], len(self.rows)), np.float32)
            _measure(_strips(matrix, self.frame), self.held, new_strips(TILE_ROWS), block, meter)
        else:
            squared = sparse_distances(*_scaled_sparse(matrix, self.frame), self.held, self.norms)
            block = np.minimum(squared, FARTHEST**2).astype(np.float32)
        alone.monitor.check()
        meter.counts[Counter.UNAVOIDED] += block.size
        return block


def _strips(matrix: Matrix, frame: Frame) -> Singles:
    strips = new_strips(-(-matrix.shape[0] // LANES), len(frame.features))
    _load(frozen(matrix.toarray() if is_sparse(matrix) else matrix), frame, strips)
    return strips


def _scaled_sparse(matrix: Matrix, frame: Frame) -> tuple[Matrix, Floats]:
    return scaled_sparse(csr_array(matrix)[:, frame.features], frame.centre, frame.scale)


@compiled
def _load(matrix: Array, frame: Frame, strips: Singles) -> None:
    for strip in range(len(strips)):
        start = strip * LANES
        load_strip(matrix, start, min(LANES, len(matrix) - start), frame, strips[strip])


@compiled
def _measure(ours: Singles, theirs: Singles, tile: Singles, block: Singles, meter: Meter) -> None:
    n_rows, n_columns = block.shape
    for strip in range(strips_for(n_columns)):
        if stopped(meter):
            return
        left = strip * LANES
        for top in range(0, n_rows, TILE_ROWS):
            squared_distances(ours[top // LANES], top % LANES, theirs[strip], ours.shape[1], tile)
            for row in range(min(TILE_ROWS, n_rows - top)):
                target, source = block[top + row][left : left + LANES], tile[row]
                for lane in range(len(target)):
                    target[lane] = source[lane]
