"""`Rule`: what a fold or a model does to its method's answers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.targets.answers import Answers
from engine.targets.target import Target
from .calibration import calibrated, fit_sigmoids
from .thresholds import FIXED, USUAL, Threshold


@dataclass(frozen=True, eq=False)
class Rule:
    """It changes the probabilities and predictions, and leaves the scores and votes."""

    sigmoids: Floats | None = None
    threshold: float | None = None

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
        if self.sigmoids is not None:
            probabilities = calibrated(answers.scores, self.sigmoids, positive)
            answers = replace(answers, probabilities=probabilities, codes=probabilities.argmax(1))
        if self.threshold is None:
            return answers
        reached = answers.probabilities[:, positive] >= self.threshold
        return replace(answers, codes=np.where(reached, positive, 1 - positive))
