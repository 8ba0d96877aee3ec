"""One SVM by dual coordinate descent (Hsieh et al., ICML 2008), on bags' hash codes.

scikit-learn's linear solvers cannot do this within the memory. They need a sparse matrix, at 12
bytes per code where we keep one, and LIBLINEAR copies it at 16 more. They also penalise the
intercept, which the kernel SVM does not. Here it is the Lagrange multiplier that holds the
coefficients' sum at 0, and is corrected after every sweep.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.methods.compute.simd import aligned
from engine.methods.shared.svm import Loss
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .coded_bags import CodedBags
from .records import Records, add, new_sums, product

TOLERANCE = 0.01  # of the duality gap, as a share of the coefficients' absolute sum
MOST_VISITS = 200  # per bag, on average
CHEAP_VISITS = 100_000  # always allowed, and spent on a tenth of the tolerance if need be
_SWEEPS_PER_ROUND = 6  # over the active bags, between two sweeps over all
_SWEEP_OVERHEAD = 20  # in visits
_OVERSHOOT = 1.4  # successive over-relaxation; any factor below 2 converges
# Both as shares of the typical error:
_STAYS_ACTIVE = 0.5  # a bag held at a bound by less than this stays in the active set
_NOT_WORTH_A_STEP = 0.6  # a step costs more than the visit, and most of them gain little


@by_reference
class Geometry(NamedTuple):
    """Bag i is the vector (scales[i] √W ∘ T_i - μ, constants[i]), where μ makes the mean 0.

    Centring changes no SVM. Without it, what all bags share would slow every step.
    """

    weights: Array  # W, as a table in the precision to work in
    scales: Floats
    constants: Floats  # formula (3.6)'s exp(-γ), as one more feature
    shifts: Floats  # the product with μ before centring, less half of μ · μ
    squares: Floats  # the vector's product with itself


@by_reference
class Dual(NamedTuple):
    """The solution so far. It begins with the `Loss`, which bounds each coefficient."""

    sides: Floats  # y
    lowest: Floats
    highest: Floats
    coefficients: Floats
    errors: Floats  # y less the decision value, when the bag was last visited
    table: Array  # Σ coefficient * scale * W ∘ T
    totals: Floats  # see below
    sums: Floats  # scratch space


# In `Dual.totals`: the sums of the coefficients alone and times shifts and constants; the
# intercept; and the weight of the penalty on the first sum.
IMBALANCE, SHIFT, CONSTANT, INTERCEPT, PENALTY = range(5)


class Solution(NamedTuple):
    coefficients: Floats  # they sum to 0
    converged: bool


def descend(
    coded: CodedBags,
    geometry: Geometry,
    loss: Loss,
    seed: int,
    advance: Callable[[float], None],
    workers: Workers,
) -> Solution:
    """Solve one SVM. `advance` is called with an estimate of the progress, from 0 to 1."""
    dual, random = _at_zero(geometry, loss), np.random.default_rng(seed)
    meter, totals = workers.monitor.meter(workers.first_lane), dual.totals
    visits = sweeps_in_round = 0
    active, typical, moved = coded.everyone, 0.0, 0.0
    while True:
        for records, run in coded.visit(random.permutation(active), workers):
            _sweep(records, run, geometry, dual, _NOT_WORTH_A_STEP * typical, meter)
        workers.monitor.check()
        drift = totals[PENALTY] * totals[IMBALANCE]
        totals[INTERCEPT] += drift
        visits += max(len(active), _SWEEP_OVERHEAD)
        errors, gaps = dual.errors[active], _gaps(dual, active)
        size = np.abs(dual.coefficients).sum() or np.inf
        # The last two say how far the intercept is from settled.
        excess = max(gaps.sum() / size, abs(totals[IMBALANCE]) / size, abs(drift)) / TOLERANCE
        is_close = excess <= (1 if visits > CHEAP_VISITS else 0.1)
        is_out_of_steps = visits > max(MOST_VISITS * len(loss.wanted), CHEAP_VISITS)
        if sweeps_in_round == 0 and (is_close or is_out_of_steps):
            return Solution(_balanced(dual), bool(excess <= 1))
        advance(min(1 - np.log(np.clip(excess, 1, 1e3)) / np.log(1e3), 0.99))
        typical = np.sqrt(np.square(errors[gaps > 0]).sum() / max(np.count_nonzero(gaps), 1))
        active = active[(gaps > 0) | (np.abs(errors) < _STAYS_ACTIVE * typical)]
        sweeps_in_round, moved = sweeps_in_round + 1, moved + drift
        # An intercept that has moved far may have made other bags active again.
        if is_close or sweeps_in_round > _SWEEPS_PER_ROUND or abs(moved) >= typical:
            active, sweeps_in_round, moved = coded.everyone, 0, 0.0


def best_intercept(decisions: Floats, loss: Loss) -> float:
    """The one with the least loss, given each bag's decision value without it.

    That is a weighted quantile. If a whole range is as good, it is the middle, as in LIBSVM.
    """
    order = np.argsort(residuals := loss.wanted - decisions)
    shares = np.cumsum((loss.highest - loss.lowest)[order]) / loss.highest[loss.highest > 0].sum()
    ends = np.minimum(np.searchsorted(shares, [1 - 1e-9, 1 + 1e-9]), len(order) - 1)
    return float(residuals[order[ends]].mean())


def _at_zero(geometry: Geometry, loss: Loss) -> Dual:
    totals, count, room = np.zeros(PENALTY + 1), len(loss.wanted), loss.highest - loss.lowest
    # A higher penalty shortens the steps. With a lower one, the intercept would hardly move.
    totals[PENALTY] = max(geometry.squares.mean() * max(0.01, 4 / count), 4 / room.sum())
    table = aligned(geometry.weights.shape, geometry.weights.dtype, fill=0)
    bounds = loss.wanted, loss.lowest, loss.highest
    return Dual(*bounds, np.zeros(count), np.zeros(count), table, totals, new_sums())


def _gaps(dual: Dual, bags: Ints) -> Floats:
    """Each one's share of the duality gap: its error times the room to move against it."""
    errors = dual.errors[bags]
    bounds = np.where(errors > 0, dual.highest[bags], dual.lowest[bags])
    # A cost that no coefficient comes near changes nothing, but would magnify mere rounding.
    reach = 2 * np.abs(dual.coefficients).max() or np.inf
    return np.asarray((np.clip(bounds, -reach, reach) - dual.coefficients[bags]) * errors)


def _balanced(dual: Dual) -> Floats:
    """The coefficients, adjusted to sum to exactly 0 by shrinking those of the heavier sign."""
    coefficients = dual.coefficients.copy()
    surplus = coefficients.sum()
    heavy = coefficients * surplus > 0
    free = heavy & (coefficients > dual.lowest) & (coefficients < dual.highest)
    giving = free if abs(coefficients[free].sum()) > abs(surplus) else heavy
    if abs(surplus) > 1e-12 * np.abs(coefficients).sum():  # or else it is only rounding
        coefficients[giving] *= 1 - surplus / coefficients[giving].sum()
    return coefficients


@compiled
def _sweep(
    records: Records, run: Ints, geometry: Geometry, dual: Dual, least: float, meter: Meter
) -> None:
    """Improves each of these bags' coefficients in turn, unless its error is below `least`."""
    totals = dual.totals
    for turn in range(len(run)):
        if stopped(meter):
            return
        bag, next_bag = run[turn], run[min(turn + 1, len(run) - 1)]
        scale, shift, constant = geometry.scales[bag], geometry.shifts[bag], geometry.constants[bag]
        decision = scale * product(records, bag, dual.table, dual.sums, next_bag)
        decision += constant * totals[CONSTANT] - shift * totals[IMBALANCE] - totals[SHIFT]
        decision += totals[INTERCEPT] + totals[PENALTY] * totals[IMBALANCE]
        dual.errors[bag] = error = dual.sides[bag] - decision
        before = dual.coefficients[bag]
        best = before + _OVERSHOOT * error / (geometry.squares[bag] + totals[PENALTY])
        after = min(max(best, dual.lowest[bag]), dual.highest[bag])
        step = after - before
        if step != 0 and (abs(error) > least or after != best):
            dual.coefficients[bag] = after
            add(records, bag, step * scale, geometry.weights, dual.table)
            totals[IMBALANCE] += step
            totals[SHIFT] += step * shift
            totals[CONSTANT] += step * constant
