"""Folds within the training bags, by which `auto` compares its members and attention stops."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from engine.data.folds import even_sample, group_numbers, inner_splits
from engine.data.splits import Splits
from engine.methods.contract.training import Training
from engine.runtime.arrays import Floats, Ints

MOST_INNER_BAGS = 1000  # on which `auto` compares its members


class InnerFolds(NamedTuple):
    bags: Ints  # the training bags that take part
    splits: Splits | None  # of those; None if they are too few

    @classmethod
    def of(cls, training: Training, most_bags: int) -> InnerFolds:
        bags = even_sample(training.target.codes, most_bags, training.seed)
        groups = group_numbers(training.bags, bags)
        return cls(bags, inner_splits(training.target.codes[bags], groups, training.seed))

    def sides(self) -> Iterator[tuple[Ints, Ints]]:
        """Each fold's seen and held-out bags, as places in `bags`."""
        for _, seen, held_out in self.splits.each_fold() if self.splits else ():
            if len(seen):  # scikit-learn can deal all of a few groups into one fold
                yield seen, held_out

    @property
    def held_out(self) -> Ints:
        """The training bags in the order in which the folds hold them out."""
        return self.bags[[place for _, places in self.sides() for place in places]]


class Tried(NamedTuple):
    """A method's results in the inner folds. Its final model can reuse their work."""

    decisions: list[Floats]  # per fold, about its held-out bags
    model: Callable[[], Any]  # learns from all the training bags
    needs_recentring: bool = False  # whether 0 is a poor threshold for bags that it has not seen
