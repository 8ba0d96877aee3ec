"""Keeps the training classes in balance when a fold holds out only some of the classes.

Leaving out a positive bag leaves the training bags with fewer positives, and leaving out a negative
one leaves them with more. So each bag's model leans away from its label, and scores that compare
the folds come out too low. The cure is to leave out a bag of each other class as well.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Bools, Ints
from .splits import Splits, pairs_between_bags

NO_UNIT = -1


@dataclass(frozen=True, eq=False)
class BalancedSplits(Splits):
    """A cross-validation in which a fold also leaves out one unit of each class that it lacks."""

    units: Ints  # per bag: the bags of a unit, such as a patient, are left out together
    dropped: Ints  # repeats x folds x classes: a unit, or `NO_UNIT`

    @classmethod
    def balancing(cls, splits: Splits, codes: Ints, units: Ints, seed: int) -> BalancedSplits:
        random, classes = np.random.default_rng(seed), range(int(codes.max()) + 1)
        of_each = [
            _dropped(splits, units, codes == code, codes != code, random) for code in classes
        ]
        dropped = np.stack(of_each, axis=-1)
        return cls(splits.folds, splits.queries, units, dropped)

    def sides(self, repeat: int, fold: int) -> tuple[Ints, Ints]:
        unseen = self._unseen(repeat, fold)
        return np.flatnonzero(~unseen), np.flatnonzero(self.folds[repeat] == fold)

    def pairs_per_fold(self, sizes: Ints) -> int:
        return sum(
            pairs_between_bags(sizes[training]) + int(sizes[training].sum() * sizes[tested].sum())
            for _, training, tested in self.each_fold()
        )

    def as_partitions(self) -> tuple[Splits, Ints]:
        """Plain splits with the same training bags, for a method that answers all folds at once.

        Also gives, as repeats x bags, the repeat of the plain splits that answers each bag.
        """
        n_bags = len(self.units)
        partitions: list[Ints] = []  # in which a bag that is in no fold yet has `NO_UNIT`
        answering = np.empty_like(self.folds)
        for repeat, fold in self.fold_names():
            unseen = self._unseen(repeat, fold)
            free = (at for at, each in enumerate(partitions) if (each[unseen] == NO_UNIT).all())
            place = next(free, len(partitions))
            if place == len(partitions):
                partitions.append(np.full(n_bags, NO_UNIT))
            partitions[place][unseen] = unseen.argmax()
            answering[repeat, self.folds[repeat] == fold] = place
        folds = np.where(np.array(partitions) == NO_UNIT, np.arange(n_bags), partitions)
        return Splits(folds, self.queries), answering

    def _unseen(self, repeat: int, fold: int) -> Bools:
        is_dropped = np.isin(self.units, self.dropped[repeat, fold])
        return np.asarray((self.folds[repeat] == fold) | is_dropped)


@dataclass(frozen=True, eq=False)
class LabelBalancedSplits(BalancedSplits):
    """For several labels. A dropped unit still trains the fold, but without that one label.

    `dropped` has a column for each label's bags without it, and then one for each with it.
    """

    @classmethod
    def balancing(cls, splits: Splits, codes: Ints, units: Ints, seed: int) -> BalancedSplits:
        """`codes` is bags x labels of 1, 0 and `UNKNOWN`."""
        random, n_labels = np.random.default_rng(seed), codes.shape[1]
        dropped = np.full((splits.repeats, splits.folds.max() + 1, 2, n_labels), NO_UNIT)
        for label, side in np.ndindex(n_labels, 2):
            column = codes[:, label]
            dropped[:, :, side, label] = _dropped(
                splits, units, column == side, column == 1 - side, random
            )
        return cls(splits.folds, splits.queries, units, dropped.reshape(*dropped.shape[:2], -1))

    @property
    def withholds_labels(self) -> bool:
        return True

    def withheld(self, repeat: int, fold: int) -> Bools:
        """Bags x labels: those that the fold does not learn from."""
        sides = self.dropped[repeat, fold].reshape(2, 1, -1)
        return np.asarray((self.units[:, None] == sides).any(axis=0))

    def _unseen(self, repeat: int, fold: int) -> Bools:
        return np.asarray(self.folds[repeat] == fold)


def _dropped(
    splits: Splits, units: Ints, ours: Bools, others: Bools, random: np.random.Generator
) -> Ints:
    """Repeats x folds: a unit of only our bags, for each fold that holds out none of them."""
    dropped = np.full((splits.repeats, splits.folds.max() + 1), NO_UNIT)
    with_class = np.unique(units[ours])
    only_class = np.setdiff1d(with_class, units[others])
    if len(with_class) < 2 or len(only_class) == 0:  # the class could not be learned
        return dropped
    for repeat, folds in enumerate(splits.folds):
        lacking = random.permutation(np.setdiff1d(folds, folds[ours]))
        # In turn, so that each unit is dropped about as often as any other.
        dropped[repeat, lacking] = np.resize(random.permutation(only_class), len(lacking))
    return dropped
