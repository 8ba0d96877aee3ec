"""The training instances that MInD, MILES and the instance SVMs compare every instance with.

With a bounded number of prototypes, the time is linear in the number of instances.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.distance_blocks import Columns, Reduction, as_columns, reduce_blocks
from engine.methods.compute.eight_bit.rounding import Grid
from engine.methods.compute.frame import Frame
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.threads import Workers


@dataclass(frozen=True, eq=False)
class Prototypes:
    training: BagSet
    rows: Ints  # among the training instances, ascending
    frame: Frame
    grid: Grid | None  # to compare instances in 8 bits
    columns: Columns

    @classmethod
    def of(cls, training: BagSet, rows: Ints, frame: Frame, grid: Grid | None = None) -> Prototypes:
        return cls(training, rows, frame, grid, as_columns(training.rows(rows), frame, grid))

    @classmethod
    def of_all(cls, bags: BagSet, frame: Frame, grid: Grid | None = None) -> Prototypes:
        return cls.of(bags, np.arange(bags.n_instances), frame, grid)

    def reduce_distances(self, bags: BagSet, reduce: Reduction, workers: Workers) -> None:
        """Pass `reduce` the squared distances from the bags' instances, a block at a time."""
        reduce_blocks(bags, self.columns, reduce, workers)

    def among_themselves(self, training: BagSet, workers: Workers) -> Floats:
        """The squared distances between the prototypes."""
        squared = np.empty((len(self.rows), len(self.rows)))

        def keep(rows: slice, owners: Ints, block: Singles, worker: Workers) -> None:
            squared[rows] = block

        offsets = np.arange(len(self.rows) + 1)
        bags_of_one = BagSet(training.rows(self.rows), offsets, offsets[1:])
        self.reduce_distances(bags_of_one, keep, workers)
        return squared
