"""How much each member counts, from its answers in the inner folds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.methods.shared.svm import n_rows
from engine.runtime.arrays import Floats
from engine.targets.target import Target

LEAST_TEMPERATURE = 0.01
LEAST_WEIGHT = 0.02  # a member with less is left out, which saves its time on new bags


class InnerResult(NamedTuple):
    """How one member did in the inner folds."""

    score: float  # AUC or R²; NaN if they did not hold out two different labels
    spread: float  # of its decision values, which are divided by this
    centre: Floats  # per decision value, where it passes from one class to the other

    @classmethod
    def of(cls, decisions: list[Floats], truth: Target, *, recentred: bool) -> InnerResult:
        """If `recentred`, the threshold is halfway between the classes' means, and else 0."""
        zero = np.zeros(n_rows(truth))
        if not truth.varies:
            return cls(np.nan, 1.0, zero)
        values = np.concatenate(decisions)
        centre, spread = truth.centre_and_spread(values)
        return cls(truth.score_decisions(values), spread, centre if recentred else zero)


def soft_weights(inner_results: Mapping[str, InnerResult], truth: Target) -> dict[str, float]:
    """A softmax of the scores. The less certain the best score is, the more even the weights."""
    scores = np.array([each.score for each in inner_results.values()])
    weights = np.ones(len(scores))
    if not np.isnan(scores).any():
        temperature = truth.score_uncertainty(scores.max(), LEAST_TEMPERATURE)
        weights = np.exp((scores - scores.max()) / temperature)
        weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return dict(zip(inner_results, (weights / weights.sum()).tolist(), strict=True))
