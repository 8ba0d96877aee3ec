"""What each variant is asked to solve."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..answers import Answers, in_bag_order
from ..arrays import Ints
from ..bags import BagSet
from ..errors import SettingsError
from ..labels import Classes
from ..monitor import Monitor
from ..splits import Splits
from .tally import Tally, decide, only_classes

# Beyond this, a table of all pairs of bags takes over 7 GB.
MOST_TABLED_BAGS = 30_000


class Ballot(NamedTuple):
    """Who may vote on whom, as kernels take it."""

    codes: Ints
    folds: Ints  # repeats x bags
    fold_sizes: Ints  # repeats x folds
    queries: Ints
    query_numbers: Ints  # per bag, its place among the queries, or -1
    references: int  # at least 1, since the closest bags decide when nobody votes
    citers: int


@dataclass(frozen=True, eq=False)
class Problem:
    bags: BagSet
    codes: Ints
    classes: Classes
    splits: Splits
    maximal: bool
    references: tuple[int, ...]  # every R to be answered
    citers: tuple[int, ...]
    landmark_density: float
    seed: int
    threads: int
    monitor: Monitor

    @property
    def all_pairs(self) -> int:
        return self.splits.pairs_once(self.bags.sizes)

    def ballot(self) -> Ballot:
        folds, queries = self.splits.folds, self.splits.queries
        numbers = np.full(len(self.bags), -1)
        numbers[queries] = np.arange(len(queries))
        fold_sizes = np.array([np.bincount(row, minlength=folds.max() + 1) for row in folds])
        references, citers = self._capped([max(1, *self.references), max(self.citers)])
        return Ballot(self.codes, folds, fold_sizes, queries, numbers, references, citers)

    def empty_tally(self) -> Tally:
        """Query q of repeat r has row r * queries + q."""
        rows = self.splits.repeats * len(self.splits.queries)
        return Tally.empty(rows, len(self.classes), self._capped(self.references + self.citers))

    def answers(self, tally: Tally, references: int, citers: int) -> list[Answers]:
        """Per repeat."""
        references, citers = self._capped([references, citers])
        queries, per_repeat = self.splits.queries, []
        for repeat, folds in enumerate(self.splits.folds):
            rows = repeat * len(queries) + np.arange(len(queries))
            if not self._a_fold_holds_a_whole_class(folds):
                per_repeat.append(decide(tally, rows, references, citers, self.classes))
                continue
            # Such a fold must break its ties as if that class did not exist.
            parts = []
            for fold in np.unique(folds[queries]):
                own, known = rows[folds[queries] == fold], self.codes[folds != fold]
                part = only_classes(tally, own, np.unique(known))
                answers = decide(part, slice(None), references, citers, self.classes.among(known))
                parts.append((own, answers.over(self.classes.values)))
            per_repeat.append(in_bag_order(parts))
        return per_repeat

    def require_room_for_table(self) -> None:
        if len(self.bags) > MOST_TABLED_BAGS:
            raise SettingsError(
                f"This variant keeps a table of all pairs of bags, so it takes at most "
                f"{MOST_TABLED_BAGS:,} bags, not {len(self.bags):,}. Use falcon+.",
                "method",
            )

    def _a_fold_holds_a_whole_class(self, folds: Ints) -> bool:
        if not self.splits.is_cross_validation:
            return False
        return any(np.ptp(folds[self.codes == code]) == 0 for code in range(len(self.classes)))

    def _capped(self, depths: Iterable[int]) -> list[int]:
        return [min(int(depth), len(self.bags)) for depth in depths]
