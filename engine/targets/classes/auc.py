"""The AUC: how often a bag of a class outranks a bag of another. A tie counts half.

Two models' scores are on different scales, so bags are compared within their fold. Only if the
folds lack classes, as in leave-one-out, are bags of different folds compared.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.targets.scoring.bootstrap import Bootstrap, ratio
from engine.targets.target import Target

# Beyond so many bags, a resample's AUC is taken to first order, as in DeLong's variance.
MOST_EXACT_BAGS = 300


def wins_against(scores: Array, opponents: Array) -> Floats:
    """How many of the opponents each score outranks. A tie counts half."""
    ordered = np.sort(opponents)
    below, up_to = ordered.searchsorted(scores, "left"), ordered.searchsorted(scores, "right")
    return np.asarray((below + up_to) / 2)


def auc_of(members: Bools, scores: Floats) -> float:
    """Of one model's scores. Both the members of the class and others must occur."""
    ours, others = scores[members], scores[~members]
    return float(wins_against(ours, others).sum() / (len(ours) * len(others)))


def mean_auc(truth: Target, scores: Floats) -> float:
    """From one model's bags x classes of scores. Every class must occur."""
    classes = truth.outputs
    ranked = [classes.positive] if len(classes) == 2 else range(len(classes))
    return float(np.mean([auc_of(truth.codes == code, scores[:, code]) for code in ranked]))


def auc_standard_error(auc: float, truth: Target) -> float:
    """Hanley and McNeil's, for the mean over the classes."""
    ours = np.bincount(truth.codes)
    others, square = len(truth) - ours, auc**2
    sums = auc - square + (ours - 1) * (auc / (2 - auc) - square)
    sums += (others - 1) * (2 * square / (1 + auc) - square)
    return float(np.sqrt(np.maximum(sums / (ours * others), 0).mean() / (len(ours) - 1)))


def ranked_classes(truth: Target) -> list[int]:
    """Those that have an AUC: the positive one or, among more than two, each against the rest."""
    present = np.unique(truth.codes).tolist()
    if len(present) < 2:
        return []
    return [truth.outputs.positive] if len(truth.outputs) == 2 else present


def compares_within_folds(members: Bools, folds: Ints) -> bool:
    """Whether the folds that have both sides hold at least half of the smaller side's bags."""
    ours, others = (np.bincount(folds, side) for side in (members, ~members))
    smaller = ours if ours.sum() <= others.sum() else others
    return bool(2 * smaller[(ours > 0) & (others > 0)].sum() >= smaller.sum() > 0)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Bags with a score for one class. Only bags of one stratum are compared."""

    members: Bools  # whether each is of the class
    scores: Floats
    strata: Ints

    @classmethod
    def of(cls, members: Bools, scores: Floats, folds: Ints, values: Ints | None = None) -> Ranking:
        """With `values`, such as each bag's site, only bags of one value are compared."""
        if values is None:
            within_folds = compares_within_folds(members, folds)
            return cls(members, scores, folds if within_folds else np.zeros_like(folds))
        cells = np.unique(folds * (values.max() + 1) + values, return_inverse=True)[1]
        compared = cls(members, scores, values).opponents > 0
        within_folds = compares_within_folds(members[compared], cells[compared])
        return cls(members, scores, cells if within_folds else values)

    @property
    def auc(self) -> float:
        """NaN if no two bags can be compared."""
        pairs = self.opponents[self.members].sum()
        return float(self.wins[self.members].sum() / pairs) if pairs else np.nan

    @cached_property
    def opponents(self) -> Floats:
        """Per bag, how many bags of the other side it is compared with."""
        ours, others = (np.bincount(self.strata, side) for side in (self.members, ~self.members))
        return np.where(self.members, others[self.strata], ours[self.strata])

    @cached_property
    def wins(self) -> Floats:
        """Per bag, how many of its comparisons are in the right order."""
        beaten_others, beaten_members = self._beaten(~self.members), self._beaten(self.members)
        return np.where(self.members, beaten_others, self.opponents - beaten_members)

    def _beaten(self, side: Bools) -> Floats:
        """Per bag, how many bags of this side it outranks in its stratum."""
        sizes = np.bincount(self.strata, side)
        in_earlier_strata = (np.cumsum(sizes) - sizes)[self.strata]
        return np.asarray(wins_against(self._slots, self._slots[side]) - in_earlier_strata)

    @cached_property
    def ties(self) -> Floats:
        """Per bag, how many of its opponents have its score."""
        ours, others = (np.bincount(self._slots, side) for side in (self.members, ~self.members))
        return np.where(self.members, others[self._slots], ours[self._slots])

    def chance_deviation(self, units: Ints) -> float:
        """The standard deviation of the AUC if each unit's score were random."""
        cells = self.strata * (units.max() + 1) + units
        ours, others = (
            np.bincount(np.unique(cells[side]) // (units.max() + 1), None, self.strata.max() + 1)
            for side in (self.members, ~self.members)
        )
        pairs = ours * others
        return float(ratio(np.sqrt(pairs @ (ours + others + 1) / 12), pairs.sum()))

    def weighted(self, draws: Bootstrap, repeats: int = 1) -> Floats:
        """The AUC under each weighting of the bags, to be averaged over so many repeats."""
        if len(self.members) > MOST_EXACT_BAGS or len(draws.weights) == 1:
            return self._to_first_order(draws)
        count = int(self._slots.max()) + 1
        ours, others = (
            draws.only(side).counts(self._slots[side], count)
            for side in (self.members, ~self.members)
        )
        starts = np.unique(self._first_slots)
        pairs = np.add.reduceat(ours, starts, axis=1) * np.add.reduceat(others, starts, axis=1)
        areas = ratio(np.einsum("ij,ij->i", ours, self._below(others)), pairs.sum(axis=1))
        if len(starts) > 1:
            areas = self.auc + self._shrinkage(draws.blocks, repeats) * (areas - self.auc)
        return areas

    def _to_first_order(self, draws: Bootstrap) -> Floats:
        sides = [
            ratio(draws.sum(self.wins * side), draws.sum(self.opponents * side))
            for side in (self.members, ~self.members)
        ]
        return np.asarray(np.clip(sides[0] + (sides[1] - self.auc), 0, 1))

    def _shrinkage(self, blocks: Ints, repeats: int) -> float:
        """By how much resampling overstates the spread of an AUC within small strata.

        The part of the variance that belongs to single pairs is counted three times by a bootstrap,
        and twice by the blocks' influences. In a large stratum that part is negligible.
        """
        ours, others = np.nonzero(
            self.members[:, None] & ~self.members & (self.strata[:, None] == self.strata)
        )
        surprises = (np.sign(self._slots[ours] - self._slots[others]) + 1) / 2 - self.auc
        by_pair = np.zeros((blocks.max() + 1,) * 2)
        np.add.at(by_pair, (blocks[ours], blocks[others]), surprises)
        by_pair += by_pair.T
        of_pairs = np.square(np.triu(by_pair, 1)).sum()
        of_blocks = max(np.square(by_pair.sum(axis=1)).sum() - 2 * of_pairs, 0)
        if of_pairs == 0:
            return 1.0
        # Other repeats mostly compare other pairs, which averages that part out.
        of_pairs *= (1 + (repeats - 1) / len(np.unique(self.strata))) / repeats
        return float(np.sqrt((of_blocks + of_pairs) / (of_blocks + 3 * of_pairs)))

    @cached_property
    def _slots(self) -> Ints:
        """Per bag, its place in the order by stratum and then by score. Ties share one."""
        order = np.lexsort((self.scores, self.strata))
        scores, strata = self.scores[order], self.strata[order]
        slots = np.zeros(len(order), np.int64)
        slots[order[1:]] = np.cumsum((scores[1:] != scores[:-1]) | (strata[1:] != strata[:-1]))
        return slots

    @cached_property
    def _first_slots(self) -> Ints:
        """Per slot, the first slot of its stratum."""
        strata = np.empty(self._slots.max() + 1, np.int64)
        strata[self._slots] = self.strata
        return np.searchsorted(strata, strata)

    def _below(self, counts: Array) -> Floats:
        """From a count per slot: how much of its stratum lies below each. Its own counts half."""
        before = np.cumsum(counts, axis=-1) - counts
        return np.asarray(before - before[..., self._first_slots] + counts / 2)


def rankings(
    truth: Target, scores: Floats, folds: Ints, values: Ints | None = None
) -> list[Ranking]:
    """From bags x classes of scores, one for each of the `ranked_classes`."""
    return [
        Ranking.of(truth.codes == code, scores[:, code], folds, values)
        for code in ranked_classes(truth)
    ]
