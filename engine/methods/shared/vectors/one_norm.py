"""The linear SVM that penalises the sum of its weights' sizes, and so sets most of them to 0.

It is a linear program. A general solver can neither be stopped nor cope with thousands of bags, so
this takes steps of ADMM (Boyd et al., 2011), each of which is linear in the bags.
"""

import numpy as np

from engine.methods.contract.training import Training
from engine.methods.shared.svm import UNFINISHED_NOTE, Loss, SvmSettings
from engine.runtime.arrays import Floats
from engine.runtime.threads import serial_blas

PENALTY = 30.0  # with it, the cost that suits the other SVMs suits this one
_MOST_STEPS = 5000
_TOLERANCE = 1e-3  # of a decision value, whose margin is at 1
_RELAXATION = 1.7


def one_norm_svm(vectors: Floats, training: Training, svm: SvmSettings) -> tuple[Floats, Floats]:
    """Each row's w and b, which minimise `PENALTY` × |w|₁ + cost × the losses.

    The vectors must be centred. The weights are measured as if their values had a variance of 1.
    """
    target, monitor = training.target, training.workers.monitor
    rows, mean, deviation = target.for_machines()
    sides, lowest, highest = np.transpose([Loss.of(each, svm) for each in rows], (1, 2, 0))
    unit = float(np.linalg.norm(vectors)) / np.sqrt(vectors.size) or 1.0
    matrix = vectors / unit
    with serial_blas():
        is_wide = matrix.shape[1] > len(matrix)
        gram = matrix @ matrix.T if is_wide else matrix.T @ matrix
        stiffness = len(matrix)
        inverse = np.linalg.inv(gram + stiffness * np.eye(len(gram)))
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
