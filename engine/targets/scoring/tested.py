"""The answers that scores are worked out from, and means of scores over repeats and folds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from engine.data.splits import places_by_number
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.targets.answers import Answers
from engine.targets.target import Target
from .bootstrap import Bootstrap, mean_of_defined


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
    groups: Ints | None = None  # per row, if the bags have any. A unit may join several.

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
            groups=None if self.groups is None else self.groups[rows],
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


# Gives each score by its name, with a value for each weighting. NaN marks an undefined one.
Scorer: TypeAlias = Callable[[Repeat, Bootstrap], dict[str, Floats]]


def mean_over_repeats(scorer: Scorer, tested: Tested, draws: Bootstrap) -> dict[str, Floats]:
    found = [scorer(repeat, draws.only(repeat.rows)) for repeat in tested.each_repeat()]
    return {name: mean_of_defined(np.array([each[name] for each in found]), 0) for name in found[0]}


def value_or_none(scores: Mapping[str, Floats], name: str) -> float | None:
    """A score of the rows as they are, unless it is undefined."""
    return None if name not in scores or np.isnan(scores[name][0]) else float(scores[name][0])


def each_fold(repeat: Repeat) -> list[Repeat]:
    return [repeat.only(places) for places in places_by_number(repeat.folds)]


def spread_samples(tested: Tested) -> tuple[str, list[Repeat]]:
    """What a score's spread is taken over: "repeats" or "folds", and those. There may be none."""
    repeats = list(tested.each_repeat())
    if len(tested.repeats) > 1:
        return "repeats", repeats
    return "folds", each_fold(repeats[0]) if tested.has_large_folds else []


def deviation(values: Sequence[float] | Floats) -> float | None:
    """The sample standard deviation of those that are defined, if there are two."""
    defined = np.asarray(values)[np.isfinite(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else None


@np.errstate(invalid="ignore")  # a class that a fold lacks has infinite scores
def group_means(values: Array, groups: Ints) -> Floats:
    """The mean of the rows of each group."""
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return np.asarray(np.where(np.isnan(sums), 0, sums).T / np.bincount(groups)).T
