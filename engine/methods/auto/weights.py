"""How much each member counts, from its answers in the inner folds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.methods.shared.svm import n_rows
from engine.runtime.arrays import Floats
from engine.targets.scoring.bootstrap import mean_of_defined
from engine.targets.target import Target

LEAST_TEMPERATURE = 0.01
LEAST_WEIGHT = 0.02  # a member with less is left out, which saves its time on new bags


class InnerResult(NamedTuple):
    """How one member did in the inner folds, on each part of the target that is judged apart."""

    scores: Floats  # such as the AUC; NaN if the folds did not hold out two different labels
    spreads: Floats  # of its decision values, which are divided by these
    centre: Floats  # per decision value, where it passes from one class to the other

    @classmethod
    def of(cls, decisions: list[Floats], truth: Target, *, recentred: bool) -> InnerResult:
        """If `recentred`, the threshold is halfway between the classes' means, and else 0."""
        parts = truth.separately()
        scores, spreads = np.full(len(parts), np.nan), np.ones(len(parts))
        centres = np.zeros((len(parts), n_rows(truth) // len(parts)))
        values = np.concatenate(decisions or [np.empty((0, n_rows(truth)))])
        for number, own in enumerate(np.split(values, len(parts), axis=1)):
            bags, part = parts[number]
            if part.varies:
                scores[number] = part.score_decisions(own[bags])
                centres[number], spreads[number] = part.centre_and_spread(own[bags])
        return cls(scores, spreads, centres.ravel() if recentred else np.zeros(centres.size))

    @property
    def score(self) -> float:
        return float(mean_of_defined(self.scores, axis=0))


def soft_weights(inner_results: Mapping[str, InnerResult], truth: Target) -> dict[str, Floats]:
    """Each member's weight in each part of the target that is judged apart."""
    scores = np.array([each.scores for each in inner_results.values()])
    parts = zip(scores.T, truth.separately(), strict=True)
    weights = np.column_stack([_softmax(own, part) for own, (_, part) in parts])
    return dict(zip(inner_results, weights, strict=True))


def _softmax(scores: Floats, truth: Target) -> Floats:
    """The less certain the best score is, the more even the weights."""
    weights = np.ones(len(scores))
    if not np.isnan(scores).any():
        temperature = truth.score_uncertainty(scores.max(), LEAST_TEMPERATURE)
        weights = np.exp((scores - scores.max()) / temperature)
        weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())
