"""Folds whose training, validation and test bags were given."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.splits import Splits, pairs_between_bags
from engine.runtime.arrays import Array, Bools, Ints

UNUSED, TRAIN, VALIDATION, TEST = range(4)  # a bag's part in a fold


@dataclass(frozen=True, eq=False)
class GivenFolds(Splits):
    """The folds are numbered across the repeats.

    A query that none of a repeat's folds tests has, in that repeat, the first fold that does.
    """

    parts: Array  # folds x bags
    fold_repeats: Ints  # ascending

    @classmethod
    def from_parts(cls, parts: Array, sources: Ints) -> Splits:
        """Folds that share no test bag are one repeat."""
        tests = parts == TEST
        repeats = _repeats(tests, sources)
        first = np.where(tests.any(axis=0), tests.argmax(axis=0), len(parts))
        folds = np.tile(first, (repeats[-1] + 1, 1))
        for fold, repeat in enumerate(repeats):
            folds[repeat, tests[fold]] = fold
        given = cls(folds, np.flatnonzero(tests.any(axis=0)), parts, repeats)
        if tests.any(axis=0).all() and given.tested.all() and (tests | (parts == TRAIN)).all():
            # A plain cross-validation, in which methods can share work between the folds.
            return Splits(folds - folds.min(axis=1, keepdims=True), given.queries)
        return given

    @property
    def is_cross_validation(self) -> bool:
        return False

    @property
    def has_given_parts(self) -> bool:
        return True

    @property
    def query_folds(self) -> Ints:
        return self.folds[:, self.queries]

    @property
    def tested(self) -> Bools:
        return np.asarray(self.fold_repeats[self.query_folds] == np.arange(self.repeats)[:, None])

    def fold_names(self) -> list[tuple[int, int]]:
        return [(repeat, fold) for fold, repeat in enumerate(self.fold_repeats.tolist())]

    def fold_of(self, repeat: int, row: int) -> tuple[int, int]:
        fold = int(self.folds[repeat, self.queries[row]])
        return int(self.fold_repeats[fold]), fold

    def sides(self, repeat: int, fold: int) -> tuple[Ints, Ints]:
        return np.flatnonzero(self.parts[fold] == TRAIN), np.flatnonzero(self.parts[fold] == TEST)

    def validation(self, fold: int) -> Ints:
        return np.flatnonzero(self.parts[fold] == VALIDATION)

    def pairs_per_fold(self, sizes: Ints) -> int:
        return sum(
            pairs_between_bags(sizes[training]) + int(sizes[training].sum() * sizes[tested].sum())
            for _, training, tested in self.each_fold()
        )


def _repeats(tests: Bools, sources: Ints) -> Ints:
    """The repeat of each fold. There is only one unless some bag is tested twice.

    Then a repeat ends with its file or column, or before a fold that would test a bag again.
    """
    repeats = np.zeros(len(tests), np.int64)
    if tests.sum(axis=0).max() == 1:
        return repeats
    tested = tests[0]
    for fold in range(1, len(tests)):
        is_new = sources[fold] != sources[fold - 1] or (tested & tests[fold]).any()
        repeats[fold] = repeats[fold - 1] + is_new
        tested = tests[fold] if is_new else tested | tests[fold]
    return repeats
