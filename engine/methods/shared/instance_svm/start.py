"""Where a search for witnesses starts. A witness is an instance that gives its bag its label."""

from typing import NamedTuple

import numpy as np

from engine.methods.contract.training import Training
from engine.methods.shared.moments import Moments
from engine.methods.shared.vectors.summaries import pooled
from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.threads import serial_blas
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


def sides_of(problems: list[BinaryProblem], n_bags: int) -> Floats:
    """(Without a witness, with one) x problems x bags: 1 where a problem sees a bag as that."""
    sides = np.zeros((2, len(problems), n_bags))
    for row, (bags, positive) in enumerate(problems):
        sides[1 * positive, row, bags] = 1
    return sides


def first_scorer(training: Training, problems: list[BinaryProblem]) -> LinearScorer:
    """Favours features whose maximum is higher in positive bags, or whose minimum is lower.

    The published start, from the bags' means, never finds witnesses that are rare.
    """
    summary, vectors = pooled(training, "none")
    deviations = Moments.of_training(training).deviation[summary.used]
    weights = np.zeros((len(problems), training.bags.n_features))
    if not deviations.all():
        return LinearScorer(weights, np.zeros(len(problems)))
    extremes = vectors[:, : 2 * len(deviations)] - vectors[0, : 2 * len(deviations)]
    sides = sides_of(problems, len(vectors))
    counts, seen = sides.sum(axis=2, keepdims=True), sides.sum(axis=0)
    seen /= seen.sum(axis=1, keepdims=True)
    with serial_blas():
        others, positives = sides / np.maximum(counts, 1) @ extremes
        squares = seen @ extremes**2
        variances = squares - (seen @ extremes) ** 2
    differ = (variances > 1e-12 * squares) & counts.all(axis=0)
    low, high = np.split((positives - others) / np.sqrt(np.where(differ, variances, np.inf)), 2, 1)
    weights[:, summary.used] = (np.maximum(high, 0) ** 2 - np.minimum(low, 0) ** 2) / deviations
    return LinearScorer(weights, np.zeros(len(problems)))
