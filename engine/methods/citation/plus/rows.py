"""Supplies the instances for exact distances: all from memory, or those needed from disk."""

from collections.abc import Iterator

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import ABSENT, WANTED, Bags, OnDisk, packed
from engine.methods.compute.eight_bit.rounding import Grid, Rounded, rounded
from engine.runtime.arrays import Ints
from engine.runtime.limits import check_memory
from engine.runtime.monitor import Meter, Monitor
from engine.runtime.threads import Workers

HELD_BYTES = 2**24  # of rows from disk, aimed at by searching around more or fewer bags at a time
_ROWS_PER_READ = 1024


class Rows:
    def __init__(self, training: BagSet, queries: BagSet | None) -> None:
        self._training, self._queries = training, queries

    def groups(self, bags: Ints, threads: int) -> Iterator[Ints]:
        """The bags to search around together."""
        yield bags

    def sides(self, guesses: Ints, meter: Meter) -> tuple[Bags, Bags]:
        """The training bags and the queries, for a thread that counts its `guesses`."""
        training = packed(self._training)
        return training, training if self._queries is None else packed(self._queries)

    def read_wanted(self, monitor: Monitor) -> None:
        """Those rows whose distances had to be guessed."""


class _Held:
    """The rows of one set that have been read."""

    def __init__(self, bags: BagSet, copy: Rounded) -> None:
        self.bags, self.copy, self.offsets = bags, copy, bags.offsets.copy()
        self.places = np.full(bags.n_instances, ABSENT)
        self.values, self.rows = np.empty((0, bags.n_features)), np.empty(0, np.int64)

    def read_wanted(self, monitor: Monitor) -> None:
        wanted, held = np.flatnonzero(self.places == WANTED), len(self.rows)
        if held + len(wanted) > len(self.values):
            shape = (held + len(wanted)) * 5 // 4, self.bags.n_features
            check_memory(8 * shape[0] * shape[1], "Holding the instances that a search needs")
            self.values.resize(shape, refcheck=False)
        for start in range(0, len(wanted), _ROWS_PER_READ):
            monitor.check()
            some = wanted[start : start + _ROWS_PER_READ]
            self.values[held + start :][: len(some)] = self.bags.rows(some)
        self.places[wanted] = held + np.arange(len(wanted))
        self.rows = np.concatenate([self.rows, wanted])

    def forget(self) -> int:
        """Returns the bytes that were held."""
        rows, self.rows = self.rows, self.rows[:0]
        self.places[rows] = ABSENT
        return 8 * len(rows) * self.bags.n_features


class DiskRows(Rows):
    def __init__(
        self, training: BagSet, queries: BagSet | None, grid: Grid, copy: Rounded, workers: Workers
    ) -> None:
        self._unit, self._sets = grid.unit, [_Held(training, copy)]
        if queries is not None:
            self._sets.append(_Held(queries, rounded(queries.store, grid, workers)))

    def groups(self, bags: Ints, threads: int) -> Iterator[Ints]:
        size = threads
        while len(bags):
            yield bags[:size]
            bags, held = bags[size:], sum(each.forget() for each in self._sets)
            size = max(threads, min(4 * size, size * HELD_BYTES // max(held, 1)))

    def sides(self, guesses: Ints, meter: Meter) -> tuple[Bags, Bags]:
        common = self._unit, guesses, meter.counts
        sides = [
            Bags(OnDisk(each.values, each.places, each.copy, *common), each.offsets)
            for each in self._sets
        ]
        return sides[0], sides[-1]

    def read_wanted(self, monitor: Monitor) -> None:
        for each in self._sets:
            each.read_wanted(monitor)
