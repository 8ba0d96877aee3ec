"""Tells when the tree and probe routes are, or have become, slower than the 8-bit route.

Each search is credited with what the 8-bit route would take for its bag, and is charged for the
work that it counts. Counts, unlike a clock, give the same choice in every run. Costs are in
processor cycles, as measured with AVX-512.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.eight_bit import products
from engine.runtime.arrays import Floats
from engine.runtime.compiled.decorators import inlined
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .eight_bit_route import is_mirrored

GAVE_UP = -1  # in place of the number of bags that a search checked
# The first allowance is 1% of the total credit, the cost of two bags, and 6e7 cycles.
_FIRST_SHARE, _FIRST_BAGS, _FIRST_CYCLES = 0.01, 2, 6e7
_CHOOSING_CYCLES = 2e6  # to find the directions
_TINY_CYCLES = 4e6  # about what Python takes around any search


def is_quicker_in_eight_bits(bags: BagSet, maximal: bool) -> bool:
    """Whether all the products take less than a projected route usually would.

    In a tiny set there is nothing to gain, which spares a first run from compiling another route.
    """
    per_instance = 1000 + 90 * min(bags.n_features, 128)  # more features prune less
    usual = _CHOOSING_CYCLES + bags.n_instances * per_instance
    return bool(_TINY_CYCLES < _eight_bit_cycles(bags, None, maximal).sum() < usual)


def _eight_bit_cycles(bags: BagSet, queries: BagSet | None, maximal: bool) -> Floats:
    """What the 8-bit route would take for each query or, if they are None, for each bag."""
    per_pair = 0.5 + bags.n_features / products.fastest_path().features_per_cycle
    sizes = (bags if queries is None else queries).sizes
    bounds = bags.n_instances * (sizes * per_pair + 4) + len(bags) * (40 + 25 * maximal * sizes)
    checks = 5 * (sizes + 16) * (bags.n_instances / len(bags) + 16) * per_pair
    return np.asarray(bounds / (1 + (queries is None and is_mirrored(bags))) + checks)


@by_reference
class Budget(NamedTuple):
    credits: Floats  # per query
    balance: Floats  # one number, which the threads share; a lost update does no harm
    per_bound: float
    per_distance: float

    @classmethod
    def of(cls, bags: BagSet, queries: BagSet | None, maximal: bool) -> Budget:
        credits = _eight_bit_cycles(bags, queries, maximal)
        allowance = credits.sum() * (_FIRST_SHARE + _FIRST_BAGS / len(credits)) + _FIRST_CYCLES
        per_bound = 2.5 if maximal else 6.0  # the probe route computes them in long runs
        return cls(credits, np.array([allowance]), per_bound, 60 + 0.8 * bags.n_features)


@inlined
def spent(budget: Budget, meter: Meter) -> float:
    """The cycles that this thread's counted work has cost so far."""
    bounds = meter.counts[Counter.PAIR_BOUNDS] + meter.counts[Counter.BOX_BOUNDS]
    return float(bounds * budget.per_bound + meter.counts[Counter.UNAVOIDED] * budget.per_distance)


@inlined
def open_account(budget: Budget, bag: int, meter: Meter) -> float:
    """Start a search. Returns the value of `spent` at which its own credit is used up."""
    return float(spent(budget, meter) + budget.credits[bag])


@inlined
def is_overspent(budget: Budget, account: float, meter: Meter) -> bool:
    """Whether the search has used its own credit and also the shared balance."""
    return bool(spent(budget, meter) > account + budget.balance[0])


@inlined
def close_account(budget: Budget, account: float, meter: Meter) -> None:
    """End a search. Unused credit is added to the balance, and any excess is taken from it."""
    budget.balance[0] += account - spent(budget, meter)
