"""`Learner`: an estimator wrapped in the choices that a job leaves to each fold.

These are its settings, its calibration and its threshold. A fold makes them on its validation bags
or, if it has none, on folds inside its training bags. Runs and saved models both go through here.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import INNER_FOLDS, group_numbers, inner_splits
from engine.data.splits import Splits, pairs_between_bags
from engine.methods.contract.capabilities import ExplainsVotes
from engine.methods.contract.cross_validation import Fold, fold_by_fold, settling
from engine.methods.contract.method import Candidate
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.target import Target
from .decisions.rule import Rule
from .decisions.thresholds import FIXED, Threshold
from .fold_models import FoldModels
from .job import Job
from .tuning.grid import nested_candidates
from .tuning.nested import Tuner

if TYPE_CHECKING:
    from engine.methods.contract.plain import PlainClassifier

CLASS_MISSING = NoticeKind(
    "validation_lacks_class",
    "The validation bags lack a class, so folds inside the training bags were used in their place.",
)


class Choice(NamedTuple):
    """What one fold chose."""

    settings: Candidate  # empty without tuning
    rule: Rule


@dataclass(frozen=True, eq=False)
class Learner:
    """It holds no data, so that a cluster gets the bags only once."""

    estimator: PlainClassifier[Any]  # unfitted
    tuner: Tuner | None = None
    calibrate: bool = False
    threshold: Threshold | None = None

    @classmethod
    def of(cls, job: Job, *, for_model: bool = False) -> Learner:
        """For a model, its estimator is one that users can get, and a cluster does the tuning."""
        tuner = None
        if job.tune:
            scheduler = job.scheduler if for_model else None
            tuner = Tuner(nested_candidates(job), job.declaration.tuning.leaves_one_out, scheduler)
        estimator = job.estimator() if for_model else job._plain_estimator()
        return cls(estimator, tuner, job.calibrate, job.wanted_threshold)

    @property
    def learns_rule(self) -> bool:
        return self.calibrate or (self.threshold is not None and self.threshold.kind != FIXED)

    @property
    def makes_choices(self) -> bool:
        return self.tuner is not None or self.learns_rule

    def answer_folds(
        self,
        bags: BagSet,
        target: Target,
        splits: Splits,
        monitor: Monitor,
        scheduler: str | None,
        models: FoldModels | None = None,
    ) -> tuple[list[Answers], list[Choice]]:
        """The answers in each repeat, and what each fold chose. It offers `models` each fit."""
        count = len(splits.fold_names())
        if not self.makes_choices and self.estimator._answers_at_once(bags, splits):
            rule, positive = self._fixed_rule(), target.outputs.positive
            repeats = self.estimator._answer_folds(bags, target, splits, monitor, scheduler)
            return [rule.applied(each, positive) for each in repeats], [Choice({}, rule)] * count
        stage = monitor.stage

        def report(done: float) -> None:
            if self.makes_choices:  # that work compares no pairs, so the counters would stand still
                fold = min(int(done) + 1, count)
                monitor.report(f"{stage}, fold {fold} of {count}", done / count)

        # A cluster's models stay there, and Citation KNN's hold nothing that is slow to get again.
        is_worth_keeping = scheduler is None and not isinstance(self.estimator, ExplainsVotes)
        answer = partial(self._answer_fold, models if is_worth_keeping else None)
        return fold_by_fold(answer, bags, target, splits, monitor, scheduler, report)

    def fit(self, fold: Fold, monitor: Monitor) -> tuple[Any, Choice]:
        """The fitted estimator that would answer this fold."""
        settings = self._tuned(fold, monitor)
        with settling(pairs_between_bags(fold.training.sizes), monitor):
            fitted = self._with(settings)._fitted_to(fold.training, fold.target, monitor)
        return fitted, Choice(settings, self._rule(fitted, settings, fold, monitor))

    def _answer_fold(
        self, models: FoldModels | None, fold: Fold, monitor: Monitor
    ) -> tuple[Answers, Choice]:
        settings = self._tuned(fold, monitor)
        answers, fitted = self._with(settings)._answer_fold(fold, monitor)
        rule = self._rule(fitted, settings, fold, monitor)
        if models is not None and fold.repeat == 0:
            models.keep(fold.number, fitted)
        return rule.applied(answers, fold.target.outputs.positive), Choice(settings, rule)

    def _with(self, settings: Candidate) -> PlainClassifier[Any]:
        return copy(self.estimator).set_params(**settings)

    def _tuned(self, fold: Fold, monitor: Monitor) -> Candidate:
        if fold.lacks_validation_class and self.makes_choices:
            monitor.note([CLASS_MISSING()])
        return {} if self.tuner is None else self.tuner.choose(self.estimator, fold, monitor)

    def _fixed_rule(self) -> Rule:
        return Rule(threshold=None if self.threshold is None else self.threshold.value)

    def _rule(
        self, fitted: PlainClassifier[Any], settings: Candidate, fold: Fold, monitor: Monitor
    ) -> Rule:
        if not self.learns_rule:
            return self._fixed_rule()
        learn = partial(Rule.learned, calibrate=self.calibrate, wanted=self.threshold)
        if validation := fold.validation:
            with ChildMonitor(monitor) as child:
                answers = fitted.classify(validation.bags[validation.places], monitor=child)
            truth = validation.target[validation.places]
            return learn(answers.over(truth.outputs.values), truth, monitor=monitor)
        estimator = self._with(settings)._for_repeat(fold.repeat)
        if (inner := answers_inside(estimator, fold.training, fold.target, monitor)) is None:
            raise SettingsError(
                "The training bags are too few to calibrate or to choose a threshold on.",
                "calibrate" if self.calibrate else "threshold",
            )
        return learn(inner, fold.target, monitor=monitor)


def answers_inside(
    estimator: PlainClassifier[Any],
    bags: BagSet,
    target: Target,
    monitor: Monitor,
    most_folds: int = INNER_FOLDS,
) -> Answers | None:
    """About these training bags, from a cross-validation of them. None if they are too few."""
    groups = group_numbers(bags, np.arange(len(bags)))
    splits = inner_splits(target.codes, groups, estimator.random_state, most_folds)
    if splits is None:
        return None
    with ChildMonitor(monitor) as child:
        return estimator._answer_folds(bags, target, splits, child)[0]
