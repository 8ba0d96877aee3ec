"""A Cox model with a kernel, which takes the place of the SVM when the labels are survival times.

It minimises cost × the loss + `PENALTY` × |f|² / 2, where a bag's risk f is a weighted sum of its
kernel values. Newton's steps are found by conjugate gradients, so the kernel is only ever
multiplied by a vector, and need not be a matrix.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, NoticeKind
from engine.targets.goals import Hazards
from engine.targets.survival.likelihood import Expansion, PartialLikelihood

# With the usual cost of 10, log hazards are expected to vary by about 1 before any data is seen.
PENALTY = 10.0
_MOST_STEPS, _MOST_DIRECTIONS, _MOST_HALVINGS = 100, 200, 30
_LEAST_GAIN = 1e-7  # in the log likelihood
_ROUGHNESS = 1e-3  # what may remain of a step's squared residual

UNFINISHED = NoticeKind(
    "cox_not_converged",
    "The Cox model stopped at its limit of steps before it converged, so its risks may be far "
    "off. Lower the cost.",
    Gravity.DOUBT,
)

Product: TypeAlias = Callable[[Floats], Floats]


def fit_cox(
    by_kernel: Product, goal: Hazards, cost: float, monitor: Monitor
) -> tuple[Floats, float]:
    """Each training bag's coefficient, and the intercept. The coefficients add up to 0."""
    likelihood, ridge = PartialLikelihood(*goal), PENALTY / cost
    coefficients, risks = np.zeros((2, len(goal.times)))
    here = likelihood.at(risks)
    objective = here.loss
    for _ in range(_MOST_STEPS):
        downhill = -here.gradient - ridge * coefficients
        step, change = _newton_step(by_kernel, here, ridge, downhill, monitor)
        if downhill @ change < _LEAST_GAIN:
            break
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            tried, tried_risks = coefficients + share * step, risks + share * change
            there = likelihood.at(tried_risks)
            if (reached := there.loss + ridge * (tried @ tried_risks) / 2) < objective:
                break
        else:  # only rounding is left
            break
        coefficients, risks, here, objective = tried, tried_risks, there, reached
    else:
        monitor.note([UNFINISHED()])
    return coefficients, -float(np.median(risks))


def _newton_step(
    by_kernel: Product, here: Expansion, ridge: float, downhill: Floats, monitor: Monitor
) -> tuple[Floats, Floats]:
    """Solves (Hessian @ kernel + ridge) @ step = downhill. Also gives the change in the risks.

    That matrix is symmetric if the kernel measures lengths, as it does here.
    """
    step, change = np.zeros((2, len(downhill)))
    residual, residual_image = downhill, by_kernel(downhill)
    direction, image = residual, residual_image
    first_size = size = float(residual @ residual_image)
    for _ in range(_MOST_DIRECTIONS):
        monitor.check()
        response = here.curvature(image) + ridge * direction
        if size <= _ROUGHNESS * abs(first_size) or (stiffness := image @ response) <= 0:
            break
        length = size / stiffness
        step, change = step + length * direction, change + length * image
        residual = residual - length * response
        residual_image, before = by_kernel(residual), size
        size = float(residual @ residual_image)
        direction = residual + size / before * direction
        image = residual_image + size / before * image
    return step, change
