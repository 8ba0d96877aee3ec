"""How much each member counts, from its answers in the inner folds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.data.targets import Target
from engine.methods.contract.answers import answers_from
from engine.methods.contract.quick_scores import quick_auc, quick_r2
from engine.methods.shared.svm import members_per_row, n_rows
from engine.runtime.arrays import Floats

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
        centre, present = np.zeros(n_rows(truth)), np.unique(truth.codes)
        if not truth.varies:
            return cls(np.nan, 1.0, centre)
        values = np.concatenate(decisions)
        if truth.numbers is not None:
            return cls(quick_r2(truth.numbers, values[:, 0]), 1.0, centre)
        for row, members in enumerate(members_per_row(truth.codes, len(truth.classes))):
            if recentred and members.any():
                centre[row] = (values[members, row].mean() + values[~members, row].mean()) / 2
        scores = answers_from(values, truth.classes).scores[:, present]
        spread = float(np.sqrt(values.var(axis=0).mean()))
        return cls(quick_auc(truth.narrowed(), scores), spread if spread > 1e-9 else 1.0, centre)


def soft_weights(inner_results: Mapping[str, InnerResult], truth: Target) -> dict[str, float]:
    """A softmax of the scores. The less certain the best score is, the more even the weights."""
    scores = np.array([each.score for each in inner_results.values()])
    weights = np.ones(len(scores))
    if not np.isnan(scores).any():
        weights = np.exp((scores - scores.max()) / _temperature(scores.max(), truth))
        weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return dict(zip(inner_results, (weights / weights.sum()).tolist(), strict=True))


def _temperature(best: float, truth: Target) -> float:
    if truth.numbers is None:
        return LEAST_TEMPERATURE + _standard_error(best, truth.narrowed())
    # A mean of n squared errors is off by about √(2 / n) of itself.
    return max(1 - best, 1e-9) * (LEAST_TEMPERATURE + float(np.sqrt(2 / len(truth))))


def _standard_error(auc: float, truth: Target) -> float:
    """Hanley and McNeil's, for the mean over the classes."""
    ours = np.bincount(truth.codes)
    others, square = len(truth) - ours, auc**2
    sums = auc - square + (ours - 1) * (auc / (2 - auc) - square)
    sums += (others - 1) * (2 * square / (1 + auc) - square)
    return float(np.sqrt(np.maximum(sums / (ours * others), 0).mean() / (len(ours) - 1)))
