"""`Tested`: the answers that a score is worked out from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.data.targets import Target
from engine.methods.contract.answers import Answers
from engine.runtime.arrays import Bools, Ints
from .bootstrap import Bootstrap


@dataclass(frozen=True, eq=False)
class Tested:
    """A row for each tested bag whose label is known."""

    truth: Target
    repeats: tuple[Answers, ...]
    folds: Ints  # repeats x rows. Rows with one number were answered by one model.
    counted: Bools  # repeats x rows. A repeat of given splits may test only some of the rows.
    units: Ints  # per row. The rows of one unit, such as a patient, are not independent.
    is_cross_validation: bool = False  # whether these bags also trained the other folds' models
    has_large_folds: bool = False  # whether each fold's own score means something
    seed: int = 0

    def __len__(self) -> int:
        return len(self.truth)

    def rows(self, rows: Ints) -> Tested:
        return replace(
            self,
            truth=self.truth[rows],
            repeats=tuple(answers.rows(rows) for answers in self.repeats),
            folds=self.folds[:, rows],
            counted=self.counted[:, rows],
            units=np.unique(self.units[rows], return_inverse=True)[1],
        )

    def each_repeat(self) -> Iterator[Repeat]:
        for answers, folds, counted in zip(self.repeats, self.folds, self.counted, strict=True):
            whole = Repeat(np.arange(len(self)), self.truth, answers, folds, len(self.repeats))
            if counted.all():
                yield whole
            elif counted.any():
                yield whole.only(np.flatnonzero(counted))

    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.units, self.seed, of_cross_validation=self.is_cross_validation)


@dataclass(frozen=True, eq=False)
class Repeat:
    """The rows that one repeat tests, or some of them."""

    rows: Ints  # in `Tested`
    truth: Target
    answers: Answers
    folds: Ints
    n_repeats: int = 1  # of the run

    def only(self, places: Ints) -> Repeat:
        answers = self.answers.rows(places)
        return Repeat(
            self.rows[places], self.truth[places], answers, self.folds[places], self.n_repeats
        )
