"""Which bags are classified, and from which others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.runtime.arrays import Bools, Ints
from engine.runtime.errors import SettingsError


@dataclass(frozen=True, eq=False)
class Splits:
    """In each repeat, each query is classified from all the bags outside its fold.

    Every kind of job has this form: leave-one-out gives each bag a fold of its own, and new bags
    are one fold that is appended to the training bags.
    """

    folds: Ints  # repeats x bags
    queries: Ints  # ascending; whole folds in every repeat

    @classmethod
    def leave_one_out(cls, n_bags: int) -> Splits:
        return cls(np.arange(n_bags)[None], np.arange(n_bags))

    @classmethod
    def of(cls, folds: Any, n_bags: int) -> Splits:
        """From each bag's fold, which may have any name."""
        if np.shape(folds) != (n_bags,):
            raise SettingsError(f"The folds must name one fold for each of {n_bags} bags.", "folds")
        numbers = np.unique(folds, return_inverse=True)[1].astype(np.int64)
        if numbers.max() == 0:
            raise SettingsError("There must be at least two folds.", "folds")
        return cls(numbers[None], np.arange(n_bags))

    @classmethod
    def holding_out(cls, queries: Ints, n_bags: int) -> Splits:
        folds = np.zeros((1, n_bags), np.int64)
        folds[0, queries] = 1
        return cls(folds, np.array(queries, np.int64))

    @property
    def repeats(self) -> int:
        return len(self.folds)

    @property
    def is_cross_validation(self) -> bool:
        return len(self.queries) == len(self.folds[0])

    @property
    def has_given_parts(self) -> bool:
        """Whether each fold names its own training bags, rather than taking those outside it."""
        return False

    @property
    def withholds_labels(self) -> bool:
        """Whether a fold is not told some labels of its training bags: see `Target.seen_by`."""
        return False

    def fold_names(self) -> list[tuple[int, int]]:
        """(repeat, fold) of each fold that holds queries."""
        return [
            (repeat, fold)
            for repeat, folds in enumerate(self.folds)
            for fold in np.unique(folds[self.queries]).tolist()
        ]

    @property
    def query_folds(self) -> Ints:
        """Repeats x queries: each one's fold, counted from 0."""
        rows = self.folds[:, self.queries]
        return np.array([np.unique(row, return_inverse=True)[1] for row in rows], np.int64)

    @property
    def tested(self) -> Bools:
        """Repeats x queries: those that the repeat tests. Only given folds leave any out."""
        return np.ones((self.repeats, len(self.queries)), bool)

    def fold_of(self, repeat: int, row: int) -> tuple[int, int]:
        """(repeat, fold) of the fold that answers a query."""
        return repeat, int(self.folds[repeat, self.queries[row]])

    def validation(self, fold: int) -> Ints:
        """The bags on which a fold makes its choices. Only given folds have any."""
        return np.empty(0, np.int64)

    def sides(self, repeat: int, fold: int) -> tuple[Ints, Ints]:
        """A fold's training bags and its held-out bags."""
        held_out = self.folds[repeat] == fold
        return np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def each_fold(self) -> Iterator[tuple[int, Ints, Ints]]:
        """Yields (repeat, training bags, held-out bags)."""
        for repeat, fold in self.fold_names():
            yield repeat, *self.sides(repeat, fold)

    def pairs_once(self, sizes: Ints) -> int:
        """The pairs of instances that some fold needs, each counted once."""
        if self.is_cross_validation:
            return pairs_between_bags(sizes)
        return pairs_between_bags(sizes) - pairs_between_bags(sizes[self.queries])

    def pairs_per_fold(self, sizes: Ints) -> int:
        """The pairs of instances that the folds need, if each fold works on its own."""
        whole, asked, total = pairs_between_bags(sizes), sizes[self.queries], 0
        for folds in self.folds:
            instances = np.bincount(folds[self.queries], asked).astype(np.int64)
            within_folds = (int(instances @ instances) - int(asked @ asked)) // 2
            total += int(np.count_nonzero(instances)) * whole - within_folds
        return total


def places_by_number(numbers: Ints) -> list[Ints]:
    """The places that hold each number, in ascending order of both."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def pairs_between_bags(sizes: Ints) -> int:
    return (int(sizes.sum()) ** 2 - int(sizes @ sizes)) // 2
