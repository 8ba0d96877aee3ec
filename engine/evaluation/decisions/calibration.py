"""Platt scaling: a sigmoid for each class, which turns its scores into probabilities."""

import numpy as np

from engine.runtime.arrays import Bools, Floats
from engine.targets.target import Target

_LEAST_SLOPE = 1e-6  # above 0, so that a higher score never gets a lower probability


def fit_sigmoids(scores: Floats, target: Target) -> Floats:
    """A slope and an intercept for each class. Two classes have those of the positive one."""
    classes = target.classes
    codes = [classes.positive] if len(classes) == 2 else range(len(classes))
    return np.array([_sigmoid(scores[:, code], target.codes == code) for code in codes])


def calibrated(scores: Floats, sigmoids: Floats, positive: int) -> Floats:
    """Bags x classes of probabilities."""
    from scipy.special import expit, log_expit, softmax

    slopes, intercepts = sigmoids.T
    if scores.shape[1] == 2:
        chance = expit(slopes[0] * scores[:, positive] + intercepts[0])
        return np.column_stack([1 - chance, chance] if positive else [chance, 1 - chance])
    return np.asarray(softmax(log_expit(slopes * scores + intercepts), axis=1))


def _sigmoid(scores: Floats, members: Bools) -> tuple[float, float]:
    from scipy.optimize import minimize
    from scipy.special import expit

    finite = np.isfinite(scores)  # or else the fold that gave the score lacked the class
    if not finite.any():
        return _LEAST_SLOPE, float(np.log((members.sum() + 1) / ((~members).sum() + 1)))
    scores, members = scores[finite], members[finite]
    ours, others = members.sum(), (~members).sum()
    # Platt's targets stop short of 0 and 1, so that a few bags cannot claim certainty.
    wanted = np.where(members, (ours + 1) / (ours + 2), 1 / (others + 2))
    centre, spread = scores.mean(), scores.std() if np.ptp(scores) else 1.0
    standard = (scores - centre) / spread

    def loss(line: Floats) -> tuple[float, Floats]:
        odds = line[0] * standard + line[1]
        errors = expit(odds) - wanted
        gradient = np.array([(errors * standard).sum(), errors.sum()])
        return float((np.logaddexp(0, odds) - wanted * odds).sum()), gradient

    start, bounds = [1.0, np.log((ours + 1) / (others + 1))], [(_LEAST_SLOPE, None), (None, None)]
    slope, intercept = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(slope / spread), float(intercept - slope * centre / spread)
