"""`Result`: what a run found, and what that cost."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..answers import Answers
from ..arrays import Array, Ints
from ..bags import BagSet
from ..counters import Work
from ..labels import Classes
from ..methods import METHODS
from ..splits import Splits
from .job import Job


@dataclass(frozen=True, eq=False)
class Scores:
    """Each from 0 to 1: pooled over a repeat's predictions, then averaged over the repeats."""

    accuracy: float
    balanced_accuracy: float
    auc: float | None  # None unless at least two classes occur
    confusion: Ints  # true class x predicted class, in the first repeat


@dataclass(frozen=True, eq=False)
class Result:
    job: Job
    queried: BagSet  # the job's data, or the new bags
    bags: Ints  # which of those were classified, ascending: the rows of the answers
    classes: Classes
    truth: Ints  # class codes; -1 where the label is missing or no training bag has it
    repeats: tuple[Answers, ...]
    splits: Splits
    scores: Scores | None  # None if no classified bag has a known label
    work: Work
    seconds: float  # without compiling
    compile_seconds: float
    posted: dict[str, Any]  # the method's last interim results
    warnings: tuple[str, ...]

    @property
    def answers(self) -> Answers:
        """Those of the first repeat."""
        return self.repeats[0]

    @property
    def ids(self) -> Array:
        return self.queried.ids[self.bags]

    @property
    def labels(self) -> list[Any]:
        """The classified bags' own labels, None where there is none."""
        if self.queried.labels is None:
            return [None] * len(self.bags)
        return list(self.queried.labels[self.bags].tolist())


@dataclass(frozen=True, eq=False)
class Race:
    """One job under every method of a family. The first result is the yardstick."""

    results: tuple[Result, ...]

    def speed_up(self, result: Result) -> float:
        return self.results[0].seconds / result.seconds

    @property
    def identical(self) -> bool | None:
        """Whether all the answers agree, or None for methods that do not promise that."""
        if not all(METHODS[result.job.method].exact for result in self.results):
            return None
        return all(
            np.array_equal(getattr(ours, field), getattr(theirs, field))
            for result in self.results[1:]
            for ours, theirs in zip(result.repeats, self.results[0].repeats, strict=True)
            for field in ("votes", "codes", "probabilities")
        )
