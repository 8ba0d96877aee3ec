"""Fits many linear instance scorers at once, by gradient descent on a logistic loss per bag."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from engine.runtime.arrays import Array, Floats, Ints, Singles
from engine.runtime.monitor import Monitor
from .sample import InstanceSample

STEPS = 20  # stopping early is part of the regularisation
DECAY = 0.05
_FIRST_STEP, _MOMENTUM = 0.15, 0.7


class Goals(NamedTuple):
    """Scorers x bags."""

    positive: Floats  # 1 if the bag holds a witness
    weights: Floats  # each side's add up to a half; 0 for a bag that the scorer must not see

    @classmethod
    def of(cls, sides: Floats) -> "Goals":
        shares = sides / (2 * np.maximum(sides.sum(axis=2, keepdims=True), 1))
        return cls(sides[1], shares.sum(axis=0))


def soft_maximum(scores: Array, offsets: Ints) -> tuple[Array, Array]:
    """From scorers x instances: log(sum(exp(score))) per bag, and each instance's share in that."""
    starts, sizes = offsets[:-1], np.diff(offsets)
    top = np.maximum.reduceat(scores, starts, axis=1)
    # The floor keeps the shares from becoming subnormal numbers, which are very slow.
    shares = np.exp(np.maximum(scores - top.repeat(sizes, axis=1), -40))
    sums = np.add.reduceat(shares, starts, axis=1)
    shares /= sums.repeat(sizes, axis=1)
    return top + np.log(sums), shares


def descend(
    sample: InstanceSample, goals: Goals, start: Floats, units: Floats, monitor: Monitor
) -> tuple[Floats, Floats]:
    """The weights of the sample's features, as scorers x features, and the intercepts.

    The descent sees each feature multiplied by its unit. Steps have a fixed length that shrinks,
    so that no learning rate needs to suit the data.
    """
    sizes, factors = np.diff(sample.offsets), units.astype(np.float32)
    weights: Singles = start.astype(np.float32)
    direction, intercepts = np.zeros_like(weights), None
    for step in range(STEPS + 1):
        monitor.check()
        scores = np.add(sample.scores(factors * weights), sample.log_weights, order="C")
        values, shares = soft_maximum(scores, sample.offsets)
        intercepts = _intercepts(values, goals, intercepts)
        if step < STEPS:
            errors = goals.weights * (expit(values + intercepts) - goals.positive)
            errors[np.abs(errors) < 1e-12] = 0
            shares *= errors.astype(np.float32).repeat(sizes, axis=1)
            gradient = factors * (shares @ sample.matrix) + DECAY * weights
            lengths = np.linalg.norm(gradient, axis=1, keepdims=True)
            direction = _MOMENTUM * direction + gradient / (lengths + 1e-12)
            weights -= _FIRST_STEP / (step + 1) ** 0.5 * direction
    assert intercepts is not None
    return units * weights, intercepts[:, 0]


def _intercepts(values: Array, goals: Goals, last: Floats | None) -> Floats:
    """A column, after two of Newton's steps from the last one."""

    def mean(per_bag: Array) -> Floats:
        return np.asarray((goals.weights * per_bag).sum(axis=1, keepdims=True))

    intercepts = -mean(values) if last is None else last
    for _ in range(2):
        chances = expit(values + intercepts)
        slope, curvature = mean(chances - goals.positive), mean(chances * (1 - chances))
        intercepts = intercepts - np.clip(slope / (curvature + 1e-3), -2, 2)
    return intercepts
