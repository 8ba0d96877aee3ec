"""Tells when bounds in a few directions stop paying.

Each search is credited with what the 8-bit route would take for its bag, and is charged for the
work that it counts. Counts, unlike a clock, choose the same way every time. All is in processor
cycles, by prices that were measured with AVX-512.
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
# Lent at the start: a share of all the credit, some bags' worth, and what nobody would wait for.
_GRACE, _GRACE_BAGS, _UNNOTICED = 0.01, 2, 6e7


def _eight_bit_cycles(bags: BagSet, queries: BagSet | None, maximal: bool) -> Floats:
    """Per query, or with None per bag."""
    per_pair = 0.5 + bags.n_features / products.fastest_path().features_per_cycle
    sizes = (bags if queries is None else queries).sizes
    bounds = bags.n_instances * (sizes * per_pair + 4) + len(bags) * (40 + 50 * maximal * sizes)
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
        grace = credits.sum() * (_GRACE + _GRACE_BAGS / len(credits)) + _UNNOTICED
        per_bound = 2.5 if maximal else 6.0  # the probes' come in long runs
        return cls(credits, np.array([grace]), per_bound, 60 + 0.8 * bags.n_features)


@inlined
def spent(budget: Budget, meter: Meter) -> float:
    """By this thread, so far."""
    bounds = meter.counts[Counter.PAIR_BOUNDS] + meter.counts[Counter.BOX_BOUNDS]
    return float(bounds * budget.per_bound + meter.counts[Counter.UNAVOIDED] * budget.per_distance)


@inlined
def open_account(budget: Budget, bag: int, meter: Meter) -> float:
    """What `spent` may reach within its credit. The balance may be spent on top of that."""
    return float(spent(budget, meter) + budget.credits[bag])


@inlined
def is_overspent(budget: Budget, account: float, meter: Meter) -> bool:
    return bool(spent(budget, meter) > account + budget.balance[0])


@inlined
def close_account(budget: Budget, account: float, meter: Meter) -> None:
    budget.balance[0] += account - spent(budget, meter)
