"""The SVM's dual by sequential minimal optimisation, with LIBSVM's choice of pairs and tolerance.

Several labels take thousands of small SVMs, and each call of scikit-learn's costs more than the
solving does. The choice of pairs is that of Fan, Chen and Lin (2005).
"""

import math

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import stopped
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers

_TOLERANCE = 1e-3
_LEAST_CURVATURE = 1e-12


def solve_dual(
    kernel: Floats, sides: Floats, bounds: tuple[Floats, Floats], most_steps: int, workers: Workers
) -> tuple[Floats, float, bool]:
    """The duals, the intercept, and whether it converged.

    The duals maximise `sides @ duals - duals @ kernel @ duals / 2`. They add up to 0, and each
    lies within its bounds, so a bag whose bounds are both 0 does not count.
    """
    duals, errors = np.zeros(len(sides)), sides.copy()
    lowest, highest = bounds
    kernel, diagonal = np.ascontiguousarray(kernel), kernel.diagonal().copy()
    converged = _optimise(
        kernel, diagonal, lowest, highest, duals, errors, most_steps, workers.meter()
    )
    workers.monitor.check()
    can_rise, can_fall = duals < highest, duals > lowest
    if (is_free := can_rise & can_fall).any():
        return duals, float(errors[is_free].mean()), converged
    return duals, float(errors[can_rise].max() + errors[can_fall].min()) / 2, converged


@compiled
def _optimise(
    kernel: Floats,
    diagonal: Floats,
    lowest: Floats,
    highest: Floats,
    duals: Floats,
    errors: Floats,
    most_steps: int,
    meter: Meter,
) -> bool:
    """Each step raises one dual and lowers another. `errors` stays `sides - kernel @ duals`."""
    for _ in range(most_steps):
        if stopped(meter):
            break
        up, top = 0, -math.inf
        for bag in range(len(duals)):
            if errors[bag] > top and duals[bag] < highest[bag]:
                up, top = bag, errors[bag]
        down, best_gain, step, widest_gap = 0, 0.0, 0.0, 0.0
        for bag in range(len(duals)):
            gap = top - errors[bag]
            if gap > 0 and duals[bag] > lowest[bag]:
                widest_gap = max(widest_gap, gap)
                curvature = diagonal[up] + diagonal[bag] - 2 * kernel[up, bag]
                curvature = max(curvature, _LEAST_CURVATURE)
                if gap * gap > best_gain * curvature:
                    down, best_gain, step = bag, gap * gap / curvature, gap / curvature
        if widest_gap < _TOLERANCE:
            return True
        room_up, room_down = highest[up] - duals[up], duals[down] - lowest[down]
        step = min(step, room_up, room_down)
        duals[up] = highest[up] if step == room_up else duals[up] + step
        duals[down] = lowest[down] if step == room_down else duals[down] - step
        for bag in range(len(duals)):
            errors[bag] -= step * (kernel[up, bag] - kernel[down, bag])
    return False
