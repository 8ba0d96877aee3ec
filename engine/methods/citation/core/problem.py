"""What each variant is asked to solve."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.methods.citation.settings import LANDMARK_DENSITY
from engine.runtime.arrays import Ints
from engine.runtime.compiled.references import by_reference
from engine.runtime.errors import SettingsError
from engine.runtime.threads import Workers
from engine.targets.answers import Answers
from engine.targets.target import Target
from .amounts import Amounts
from .tally import Tally, ballot_codes, count_correct, decide, summed_amounts, tie_winner

# Beyond this, a table of all pairs of bags takes over 7 GB.
MOST_TABLED_BAGS = 30_000


@by_reference
class Ballot(NamedTuple):
    """The labels, folds, R and C that decide which bags may vote on which, for compiled code."""

    codes: Ints
    folds: Ints  # repeats x bags
    fold_sizes: Ints  # repeats x folds
    queries: Ints
    query_numbers: Ints  # per bag, its place among the queries, or -1
    references: int  # at least 1, since the closest bags decide when nobody votes
    citers: int

    @classmethod
    def of_training(cls, codes: Ints, references: int, citers: int) -> Ballot:
        """For queries that are not among the bags, so that there are no folds."""
        no_rows, nothing = np.empty((0, 0), np.int64), np.empty(0, np.int64)
        return cls(codes, no_rows, no_rows, nothing, nothing, references, citers)


@dataclass(frozen=True, eq=False)
class Problem:
    """Classify the queries of `splits`, each from the bags outside its fold."""

    bags: BagSet
    target: Target
    splits: Splits
    maximal: bool
    references: tuple[int, ...]  # every R to be answered
    citers: tuple[int, ...]
    workers: Workers
    landmark_density: float = LANDMARK_DENSITY.default
    seed: int = 0

    @cached_property
    def all_pairs(self) -> int:
        return self.splits.pairs_once(self.bags.sizes)

    def ballot(self) -> Ballot:
        folds, queries = self.splits.folds, self.splits.queries
        numbers = np.full(len(self.bags), -1)
        numbers[queries] = np.arange(len(queries))
        fold_sizes = np.array([np.bincount(row, minlength=folds.max() + 1) for row in folds])
        references, citers = self._capped([max(1, *self.references), max(self.citers)])
        codes = ballot_codes(self.target)
        return Ballot(codes, folds, fold_sizes, queries, numbers, references, citers)

    def empty_tally(self) -> Tally:
        """Query q of repeat r has row r * queries + q."""
        rows = self.splits.repeats * len(self.splits.queries)
        depths = self._capped(self.references + self.citers)
        return Tally.empty(rows, len(self.target.classes), depths, self._amounts)

    def answers(self, tally: Tally, references: int, citers: int) -> list[Answers]:
        """Per repeat."""
        references, citers = self._capped([references, citers])
        if amounts := self._amounts:
            sums = np.split(summed_amounts(tally, references, citers), self.splits.repeats)
            return [
                amounts.answers(
                    of_voters, amounts.outside_each_fold(folds)[folds[self.splits.queries]]
                )
                for of_voters, folds in zip(sums, self.splits.folds, strict=True)
            ]
        return [
            decide(tally, repeat * len(winners), winners, references, citers, self.target.classes)
            for repeat, winners in enumerate(self._tie_winners)
        ]

    def count_correct(self, tally: Tally, truth: Ints, largest: int) -> Ints:
        """In the first repeat, for every R and C up to `largest`."""
        return count_correct(tally, self._tie_winners[0], truth, largest)

    @cached_property
    def _amounts(self) -> Amounts | None:
        return Amounts.of(self.target)

    @cached_property
    def _tie_winners(self) -> Ints:
        """The class that wins a tie, per repeat and query.

        A class that is wholly held out must not affect its fold, whose training bags may then have
        only two classes.
        """
        folds, queries = self.splits.folds, self.splits.queries
        winners = np.full((len(folds), len(queries)), tie_winner(self.target.classes))
        if len(self.target.classes) > 2 and self.splits.is_cross_validation:
            for repeat, code in product(range(len(folds)), range(len(self.target.classes))):
                homes = folds[repeat, self.target.codes == code]
                if (homes == homes[0]).all():
                    held_out = folds[repeat] == homes[0]
                    known = np.unique(self.target.codes[~held_out])
                    if len(known) == 2:
                        winners[repeat, held_out] = known[
                            tie_winner(self.target.classes.among(known))
                        ]
        return winners

    def _capped(self, depths: Iterable[int]) -> list[int]:
        return [min(int(depth), len(self.bags)) for depth in depths]


def with_new_bags(training: BagSet, target: Target, new: BagSet) -> tuple[BagSet, Target, Splits]:
    """Join training and new bags in one set, whose only held-out fold is the new bags."""
    pool, known = training.followed_by(new), len(training)
    splits = Splits.holding_out(np.arange(known, len(pool)), len(pool))
    return pool, target.with_unknown(np.full(len(new), known)), splits


def require_memory_for_table(n_bags: int) -> None:
    if n_bags > MOST_TABLED_BAGS:
        raise SettingsError(
            f"This method keeps a table of all pairs of bags, so it takes at most "
            f"{MOST_TABLED_BAGS:,} bags, not {n_bags:,}. Use falcon+.",
            "method",
        )
