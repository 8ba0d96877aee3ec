"""`Rule`: what a fold or a model does to its method's answers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.targets.answers import Answers
from engine.targets.target import Target
from .calibration import calibrated, fit_sigmoids
from .thresholds import FIXED, USUAL, Threshold


@dataclass(frozen=True, eq=False)
class Rule:
    """It changes the probabilities and predictions, and leaves the scores and votes.

    Each of several labels has a row of `sigmoids` and, unless one is fixed for all, a threshold.
    """

    sigmoids: Floats | None = None
    threshold: float | tuple[float, ...] | None = None

    @classmethod
    def learned(
        cls,
        answers: Answers,
        target: Target,
        calibrate: bool,
        wanted: Threshold | None,
        monitor: Monitor,
    ) -> Rule:
        """From answers about bags that the model had not learned from."""
        parts = zip(answers.separately(), target.separately(), strict=True)
        rules = [
            cls._of_classes(own.rows(bags), truth, calibrate, wanted, monitor)
            for own, (bags, truth) in parts
        ]
        if len(rules) == 1:
            return rules[0]
        sigmoids = [each.sigmoids for each in rules if each.sigmoids is not None]
        thresholds = tuple(each.threshold for each in rules if isinstance(each.threshold, float))
        is_chosen = wanted is not None and wanted.kind != FIXED
        return cls(
            np.vstack(sigmoids) if calibrate else None,
            thresholds if is_chosen else rules[0].threshold,
        )

    @classmethod
    def _of_classes(
        cls,
        answers: Answers,
        target: Target,
        calibrate: bool,
        wanted: Threshold | None,
        monitor: Monitor,
    ) -> Rule:
        rule = cls(fit_sigmoids(answers.scores, target) if calibrate else None)
        if wanted is None:
            return rule
        if wanted.kind == FIXED:
            return replace(rule, threshold=wanted.value)
        positive = target.classes.positive
        members = target.codes == positive
        if members.all() or not members.any():  # so the fold has nothing to decide
            return replace(rule, threshold=USUAL)
        monitor.note(wanted.notices(members))
        scores = rule.applied(answers, positive).probabilities[:, positive]
        return replace(rule, threshold=wanted.chosen_on(scores, members))

    def applied(self, answers: Answers, positive: int) -> Answers:
        if self.sigmoids is None and self.threshold is None:
            return answers
        if len(parts := answers.separately()) > 1:
            ruled = [self._of_label(label).applied(part, 1) for label, part in enumerate(parts)]
            return answers.with_parts(ruled)
        if self.sigmoids is not None:
            probabilities = calibrated(answers.scores, self.sigmoids, positive)
            answers = replace(answers, probabilities=probabilities, codes=probabilities.argmax(1))
        if self.threshold is None:
            return answers
        reached = answers.probabilities[:, positive] >= self.threshold
        return replace(answers, codes=np.where(reached, positive, 1 - positive))

    def _of_label(self, label: int) -> Rule:
        threshold = self.threshold[label] if isinstance(self.threshold, tuple) else self.threshold
        return Rule(None if self.sigmoids is None else self.sigmoids[[label]], threshold)


def read_threshold(stored: Any) -> float | tuple[float, ...]:
    """From JSON."""
    return tuple(map(float, stored)) if isinstance(stored, list) else float(stored)
