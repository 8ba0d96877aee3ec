"""The SVM's dual by sequential minimal optimisation, with LIBSVM's choice of pairs and tolerance.

It is not scikit-learn's SVC, which cannot be stopped, and whose every call costs more than solving
one of the hundreds of small SVMs in a run of `auto`. The choice of pairs is that of Fan, Chen and
Lin (2005).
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
_STEPS_PER_ROUND = 2000


def solve_dual(
    kernel: Floats, wanted: Floats, bounds: tuple[Floats, Floats], most_steps: int, workers: Workers
) -> tuple[Floats, float, bool]:
    """The duals, the intercept, and whether it converged.

    The duals maximise `wanted @ duals - duals @ kernel @ duals / 2`. They add up to 0, and each
    lies within its bounds, so a bag whose bounds are both 0 does not count.
    """
    lowest, highest = bounds
    duals, errors = np.zeros(len(wanted)), wanted.astype(np.float64)
    among, diagonal, meter = np.ascontiguousarray(kernel), kernel.diagonal().copy(), workers.meter()
    steps = min(most_steps, _STEPS_PER_ROUND + len(wanted))
    converged = _optimise(among, diagonal, lowest, highest, duals, errors, steps, meter)
    # Later rounds leave out the duals that are pressed against a bound: LIBSVM's shrinking.
    while not converged and steps < most_steps:
        workers.monitor.check()
        can_rise, can_fall = duals < highest, duals > lowest
        top, bottom = errors[can_rise].max(), errors[can_fall].min()
        if converged := bool(top - bottom < _TOLERANCE):
            break
        free = np.flatnonzero(can_rise & (errors >= bottom) | can_fall & (errors <= top))
        moved, more = duals[free], min(most_steps - steps, _STEPS_PER_ROUND + 4 * len(wanted))
        del among  # or two copies would be held at once
        among, own_bounds = kernel[np.ix_(free, free)], (lowest[free], highest[free])
        _optimise(among, diagonal[free], *own_bounds, moved, errors[free], more, meter)
        duals[free], steps = moved, steps + more
        errors = wanted - np.einsum("ij,j->i", kernel, duals)
    workers.monitor.check()
    rounding = 1e-12 * np.abs(duals).max()  # a dual that close to its bound is at it
    can_rise, can_fall = duals < highest - rounding, duals > lowest + rounding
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
    """Each step raises one dual and lowers another. `errors` stays `wanted - kernel @ duals`."""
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
