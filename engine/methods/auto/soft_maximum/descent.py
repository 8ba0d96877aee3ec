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
    """Bags x scorers."""

    positive: Floats  # 1 if the bag holds a witness
    weights: Floats  # each side's add up to a half; 0 for a bag that the scorer must not see


def soft_maximum(scores: Array, offsets: Ints) -> tuple[Array, Array]:
    """Per bag, log(sum(exp(scores))). Also each instance's share in its bag's sum."""
    starts, sizes = offsets[:-1], np.diff(offsets)
    top = np.maximum.reduceat(scores, starts)
    # The floor keeps the shares from becoming subnormal numbers, which are very slow.
    shares = np.exp(np.maximum(scores - top.repeat(sizes, axis=0), -40))
    sums = np.add.reduceat(shares, starts)
    shares /= sums.repeat(sizes, axis=0)
    return top + np.log(sums), shares


def descend(
    sample: InstanceSample, goals: Goals, start: Floats, units: Floats, monitor: Monitor
) -> tuple[Floats, Floats]:
    """The weights of the sample's features, as features x scorers, and the intercepts.

    The descent sees each feature multiplied by its unit. Steps have a fixed length that shrinks,
    so that no learning rate needs to suit the data.
    """
    sizes, factors = np.diff(sample.offsets), units[:, None].astype(np.float32)
    weights: Singles = start.astype(np.float32)
    direction, intercepts = np.zeros_like(weights), None
    for step in range(STEPS + 1):
        monitor.check()
        scores = sample.matrix @ (factors * weights) + sample.log_weights[:, None]
        values, shares = soft_maximum(scores, sample.offsets)
        intercepts = _intercepts(values, goals, intercepts)
        if step < STEPS:
            errors = goals.weights * (expit(values + intercepts) - goals.positive)
            shares *= errors.astype(np.float32).repeat(sizes, axis=0)
            gradient = factors * (sample.matrix.T @ shares) + DECAY * weights
            direction = _MOMENTUM * direction + gradient / (np.linalg.norm(gradient, axis=0) + 1e-12)
            weights -= _FIRST_STEP / (step + 1) ** 0.5 * direction
    assert intercepts is not None
    return units[:, None] * weights, intercepts


def _intercepts(values: Array, goals: Goals, last: Floats | None) -> Floats:
    """Two of Newton's steps from the last ones."""
    intercepts = -(goals.weights * values).sum(axis=0) if last is None else last
    for _ in range(2):
        chances = expit(values + intercepts)
        slope = (goals.weights * (chances - goals.positive)).sum(axis=0)
        curvature = (goals.weights * chances * (1 - chances)).sum(axis=0) + 1e-3
        intercepts = intercepts - np.clip(slope / curvature, -2, 2)
    return np.asarray(intercepts)
