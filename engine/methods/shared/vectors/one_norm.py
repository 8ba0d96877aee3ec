"""The linear SVM that penalises the sum of its weights' sizes, and so sets most of them to 0.

It is a linear program. A general solver can neither be stopped nor cope with thousands of bags, so
this takes steps of ADMM (Boyd et al., 2011), each of which is linear in the bags.
"""

import numpy as np
from scipy.linalg import inv
from scipy.optimize import Bounds, minimize

from engine.methods.contract.training import Training
from engine.methods.shared.svm import UNFINISHED_NOTE, Loss, SvmSettings
from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.runtime.threads import serial_blas
from engine.targets.goals import Hazards
from engine.targets.survival.likelihood import PartialLikelihood

PENALTY = 30.0  # with it, the cost that suits the other SVMs suits this one
_COX_PENALTY = 10.0  # likewise; times the root of the events, it is the gradient that noise gives
_MOST_STEPS = 5000
_TOLERANCE = 1e-3  # of a decision value, whose margin is at 1
_RELAXATION = 1.7


def one_norm_svm(vectors: Floats, training: Training, svm: SvmSettings) -> tuple[Floats, Floats]:
    """Each row's w and b, which minimise `PENALTY` × |w|₁ + cost × the losses.

    The vectors must be centred. The weights are measured as if their values had a variance of 1.
    """
    goals, monitor = training.target.for_machines(), training.workers.monitor
    unit = float(np.linalg.norm(vectors)) / np.sqrt(vectors.size) or 1.0
    matrix = vectors / unit
    if isinstance(goals[0], Hazards):
        weights, intercept = _lasso_cox(matrix, goals[0], svm.cost, monitor)
        return weights[None] / unit, np.array([intercept])
    rows = [Loss.of(goal, svm) for goal in goals if not isinstance(goal, Hazards)]
    sides, lowest, highest = np.transpose([row[:3] for row in rows], (1, 2, 0))
    mean, deviation = rows[0].mean, rows[0].unit
    with serial_blas():
        is_wide = matrix.shape[1] > len(matrix)
        gram = matrix @ matrix.T if is_wide else matrix.T @ matrix
        stiffness = len(matrix)
        gram[np.diag_indices_from(gram)] += stiffness
        inverse = inv(gram.T, overwrite_a=True, check_finite=False)  # in place, unlike NumPy's
        sparse, fitted = np.zeros((matrix.shape[1], len(rows))), np.zeros_like(sides)
        sparse_dual, fitted_dual = sparse.copy(), fitted.copy()
        for step in range(_MOST_STEPS):
            monitor.check()
            near, wanted = sparse - sparse_dual, fitted - fitted_dual
            intercepts = wanted.mean(axis=0)
            if is_wide:
                solved = inverse @ (wanted - intercepts - matrix @ near)
                weights, decisions = near + matrix.T @ solved, wanted - stiffness * solved
            else:
                weights = inverse @ (matrix.T @ wanted + stiffness * near)
                decisions = matrix @ weights + intercepts
            before = fitted
            moved = sparse + _RELAXATION * (weights - sparse) + sparse_dual
            sparse_dual = np.clip(moved, -1 / stiffness, 1 / stiffness)
            sparse = moved - sparse_dual
            moved = fitted + _RELAXATION * (decisions - fitted) + fitted_dual
            fitted_dual = -np.clip(sides - moved, lowest / PENALTY, highest / PENALTY)
            fitted = moved - fitted_dual
            if step % 10 == 9:
                errors = matrix @ sparse + intercepts - fitted, fitted - before
                if np.sqrt(np.mean(np.square(errors))) < _TOLERANCE:
                    break
        else:
            monitor.note([UNFINISHED_NOTE])
    return np.ascontiguousarray(sparse.T) / unit * deviation, intercepts * deviation + mean


def _lasso_cox(
    matrix: Floats, goal: Hazards, cost: float, monitor: Monitor
) -> tuple[Floats, float]:
    """The weights and the intercept. Each weight is a positive part less a negative one."""
    likelihood = PartialLikelihood(*goal)
    penalty = _COX_PENALTY * np.sqrt(goal.events.sum()) / cost

    def objective(parts: Floats) -> tuple[float, Floats]:
        monitor.check()
        positive, negative = np.split(parts, 2)
        found = likelihood.at(matrix @ (positive - negative))
        slopes = found.gradient @ matrix
        return found.loss + penalty * parts.sum(), np.append(slopes, -slopes) + penalty

    with serial_blas():
        start, options = np.zeros(2 * matrix.shape[1]), {"maxiter": _MOST_STEPS, "ftol": 1e-7}
        found = minimize(objective, start, jac=True, bounds=Bounds(0, np.inf), options=options)
        weights = np.subtract(*np.split(found.x, 2))
        return weights, -float(np.median(matrix @ weights))
