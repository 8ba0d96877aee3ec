"""How much each member counts, from its answers in the inner folds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from engine.methods.shared.svm import n_rows
from engine.runtime.arrays import Floats
from engine.targets.goals import Sides
from engine.targets.scoring.bootstrap import mean_of_defined
from engine.targets.target import Target
from .members import MEMBERS

LEAST_TEMPERATURE = 0.01
RIDGE = 0.5  # of the stacking, whose inputs all have a variance of 1
LEAST_WEIGHT = 0.02  # a member with less is left out, which saves its time on new bags
_LEAST_INSTANCE_WEIGHT = 0.1  # the same for instances, as a share of the largest weight


class InnerResult(NamedTuple):
    """How one member did in the inner folds, on each part of the target that is judged apart."""

    scores: Floats  # such as the AUC; NaN if the folds did not hold out two different labels
    spreads: Floats  # of its decision values, which are divided by these
    centre: Floats  # per decision value, where it passes from one class to the other
    decisions: list[Floats]  # per part: its bags x its decision values, divided by the spread

    @classmethod
    def of(cls, decisions: list[Floats], truth: Target, *, recentred: bool) -> InnerResult:
        """If `recentred`, the threshold is halfway between the classes' means, and else 0."""
        parts = truth.separately()
        scores, spreads = np.full(len(parts), np.nan), np.ones(len(parts))
        centres = np.zeros((len(parts), n_rows(truth) // len(parts)))
        values = np.concatenate(decisions or [np.empty((0, n_rows(truth)))])
        decisions = []
        for number, own in enumerate(np.split(values, len(parts), axis=1)):
            bags, part = parts[number]
            if part.varies:
                scores[number] = part.score_decisions(own[bags])
                centres[number], spreads[number] = part.centre_and_spread(own[bags])
            decisions.append(own[bags] / spreads[number])
        centre = centres.ravel() if recentred else np.zeros(centres.size)
        return cls(scores, spreads, centre, decisions)

    @property
    def score(self) -> float:
        return float(mean_of_defined(self.scores, axis=0))


def soft_weights(inner_results: Mapping[str, InnerResult], truth: Target) -> dict[str, Floats]:
    """Each member's weight in each part of the target that is judged apart."""
    results = list(inner_results.values())
    weights = [
        _weights(
            np.array([each.scores[number] for each in results]),
            [each.decisions[number] for each in results],
            part,
        )
        for number, (_, part) in enumerate(truth.separately())
    ]
    return dict(zip(inner_results, np.column_stack(weights), strict=True))


def _weights(scores: Floats, decisions: list[Floats], truth: Target) -> Floats:
    """The mean of two opinions: how well a member does alone, and what it adds to the others."""
    if np.isnan(scores).any():
        return np.full(len(scores), 1 / len(scores))
    weights = _softmax(scores, truth)
    if truth.goal_type is Sides:
        weights += _stacked(decisions, truth)
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())


def _softmax(scores: Floats, truth: Target) -> Floats:
    """The less certain the best score is, the more even the weights."""
    temperature = truth.score_uncertainty(scores.max(), LEAST_TEMPERATURE)
    weights = np.exp((scores - scores.max()) / temperature)
    return np.asarray(weights / weights.sum())


def _stacked(decisions: list[Floats], truth: Target) -> Floats:
    """A ridge regression of the labels on the members, with no negative weight.

    Members that say the same share one weight here, where the softmax would count each in full.
    """
    labels = np.column_stack([members for members, _ in truth.sides()]).astype(np.float64)
    inputs = np.column_stack([(each - each.mean(axis=0)).ravel() for each in decisions])
    wanted = (labels - labels.mean(axis=0)).ravel()
    penalty = np.sqrt(RIDGE * len(wanted)) * np.eye(len(decisions))
    weights = nnls(np.vstack([inputs, penalty]), np.append(wanted, np.zeros(len(penalty))))[0]
    return np.asarray(weights / (weights.sum() or 1))


def instance_weights(
    weights: Mapping[str, Floats], inner_results: Mapping[str, InnerResult], truth: Target
) -> dict[str, Floats]:
    """Each member's weight in the instances' scores.

    Stacking favours members for being unlike the others, which helps to rank bags but not to point
    at instances. So only the softmax counts here, times how directly a member scores instances.
    """
    scores = np.nan_to_num([inner_results[key].scores for key in weights])
    parts = zip(scores.T, truth.separately(), strict=True)
    found = np.column_stack(
        [_softmax(own, part) if part.varies else np.ones(len(own)) for own, (_, part) in parts]
    )
    found *= [MEMBERS[key].instance_share * (own > 0) for key, own in weights.items()]
    found[found < _LEAST_INSTANCE_WEIGHT * found.max(axis=0)] = 0
    return dict(zip(weights, found / found.sum(axis=0), strict=True))
