"""The instances of some bags, scaled and laid out for one kind of distance tile.

Each kind is scaled for the RBF kernel, so that a reduction needs no further factor.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.threads import Workers
from .eight_bit.rounding import Grid, Rounded, rounded_for_distances
from .float32 import to_strips
from .frame import Frame
from .sparse import SparseRows, distance_tile

PAIRS_AT_ONCE = 2**20  # in a sparse tile


class Float32Instances(NamedTuple):
    """The kernel value of two instances is 2^-(their squared distance)."""

    strips: Singles
    offsets: Ints

    @classmethod
    def of(cls, bags: BagSet, centre: Floats, scale: Floats, workers: Workers) -> Float32Instances:
        """`scale` is such that the kernel is exp(-squared distance)."""
        frame = Frame(np.arange(bags.n_features), centre, scale / np.sqrt(np.log(2)))
        return cls(to_strips(bags.dense().in_memory().matrix, frame, workers), bags.offsets)


class EightBitInstances(NamedTuple):
    """The kernel value of two instances is 2^-(`unit` times their squared distance)."""

    copy: Rounded
    unit: float
    offsets: Ints

    @classmethod
    def of(cls, bags: BagSet, grid: Grid, workers: Workers) -> EightBitInstances:
        copy = rounded_for_distances(bags.dense().store, grid, workers)
        return cls(copy, grid.unit / math.log(2), bags.offsets)


class SparseInstances(NamedTuple):
    """The kernel value of two instances is exp(-their squared distance)."""

    rows: SparseRows
    offsets: Ints

    @classmethod
    def of(cls, bags: BagSet, centre: Floats, scale: Floats) -> SparseInstances:
        return cls(SparseRows.of(bags.matrix, centre, scale), bags.offsets)

    def tiles(
        self, bag: int, others: SparseRows, workers: Workers
    ) -> Iterator[tuple[slice, Floats]]:
        """Some of a bag's instances at a time, with their squared distances as others x those."""
        step, end = max(1, PAIRS_AT_ONCE // len(others.norms)), self.offsets[bag + 1]
        for start in range(self.offsets[bag], end, step):
            workers.monitor.check()
            some = slice(start, min(start + step, end))
            yield some, distance_tile(others, self.rows.matrix[some].T, self.rows.norms[some])


ScaledInstances: TypeAlias = Float32Instances | EightBitInstances | SparseInstances
