"""Nested tuning: each training fold chooses its settings by a cross-validation of its own."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.data.folds import group_numbers, inner_splits
from engine.data.splits import Splits
from engine.methods.contract.cross_validation import Fold
from engine.methods.contract.method import Candidate
from engine.methods.contract.trials import Trials
from engine.runtime.arrays import Ints
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.targets.answers import Answers
from engine.targets.target import Target
from .tasks import outcomes, splits_that_test


@dataclass(frozen=True, eq=False)
class Tuner:
    candidates: list[Candidate]
    leaves_one_out: bool  # inside the training bags, in place of a few folds
    scheduler: str | None = None

    def choose(self, estimator: Any, fold: Fold, monitor: Monitor) -> Candidate:
        """The best candidate for a fold, or no change if its bags are too few to tell."""
        if len(self.candidates) == 1:
            return self.candidates[0]
        seed = estimator.random_state + fold.repeat
        splits: Splits | None
        if fold.validation:
            bags, target, judged = fold.validation
            target = target.narrowed()
            splits = splits_that_test(judged, len(bags), estimator)
        else:
            bags, target = fold.training, fold.target.narrowed()
            judged = np.arange(len(bags))
            splits = self._inner_splits(target.codes, group_numbers(bags, judged), seed)
        if not target[judged].varies or splits is None:
            return {}
        merit = partial(_merit, target[judged], np.searchsorted(splits.queries, judged))
        merits = np.empty(len(self.candidates))
        with ChildMonitor(monitor) as child:
            parts = (estimator, self.candidates, bags, target, splits, seed, child, fold.advance)
            trials = Trials(*parts, nested=fold.validation is None)
            for number, repeats in outcomes(trials, self.scheduler, merit):
                merits[number] = np.mean(repeats)
        return self.candidates[int(merits.argmax())]

    def _inner_splits(self, codes: Ints, groups: Ints | None, seed: int) -> Splits | None:
        if not self.leaves_one_out:
            return inner_splits(codes, groups, seed)
        units = np.arange(len(codes)) if groups is None or groups.max() == 0 else groups
        return Splits.of(units, len(codes)) if len(codes) > 2 else None


def _merit(target: Target, rows: Ints, answers: Answers) -> float:
    return target.merit(answers.rows(rows))
