"""Where a search for witnesses starts. A witness is an instance that gives its bag its label."""

from typing import NamedTuple

import numpy as np

from engine.methods.contract.training import Training
from engine.methods.shared.moments import Moments
from engine.methods.shared.vectors.summaries import pooled
from engine.runtime.arrays import Bools, Ints
from engine.targets.target import Target
from .model import LinearScorer


class BinaryProblem(NamedTuple):
    """For one decision value: the training bags that it sees, and which of them hold a witness."""

    bags: Ints
    positive: Bools


def witness_sign(target: Target, *, reverse: bool) -> int:
    """-1 if the witnesses are sought on the other side of the decision values."""
    outputs = target.outputs
    _, sign = outputs.decision_of(outputs.positive)
    return int(-sign if reverse and outputs.n_decisions < len(outputs) else sign)


def problems_of(target: Target, bags: Ints, sign: int) -> list[BinaryProblem]:
    """One for each decision value."""
    problems = []
    for members, known in target.sides():
        seen = bags[known[bags]]
        seen = seen if len(seen) else bags  # with a label that none has known, all lack it
        problems.append(BinaryProblem(seen, members[seen] == (sign > 0)))
    return problems


def first_scorer(training: Training, problems: list[BinaryProblem]) -> LinearScorer:
    """Favours features whose maximum is higher in positive bags, or whose minimum is lower.

    The published start, from the bags' means, never finds witnesses that are rare.
    """
    summary, vectors = pooled(training, "none")
    deviations = Moments.of_training(training).deviation[summary.used]
    extremes = vectors[:, : 2 * len(deviations)]
    weights = np.zeros((len(problems), training.bags.n_features))
    for row, (bags, positive) in zip(weights, problems, strict=True):
        training.workers.monitor.check()
        if positive.any() and not positive.all() and deviations.all():
            seen = extremes[bags]
            gaps = seen[positive].mean(axis=0) - seen[~positive].mean(axis=0)
            spreads = np.maximum(seen.std(axis=0), 1e-150)
            low, high = np.split(gaps / np.where(np.ptp(seen, axis=0) > 0, spreads, np.inf), 2)
            row[summary.used] = (np.maximum(high, 0) ** 2 - np.minimum(low, 0) ** 2) / deviations
    return LinearScorer(weights, np.zeros(len(problems)))
