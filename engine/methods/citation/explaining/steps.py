"""One citer test as in the paper's Figure 7, recorded from the compiled code that runs use."""

import math
from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.methods.citation.core.problem import Problem
from engine.methods.citation.paper.citer_search import search_citers
from engine.methods.citation.paper.logbook import NOBODY, Logbook
from engine.runtime.arrays import Ints
from engine.runtime.counters import DISTANCE_CATEGORIES, Counter
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from engine.targets.classes.target import ClassTarget

# Of the conditions that fired in a step, the first of these is the one that decided it.
_SHOW_CLOSER = (Counter.CONDITION_6, Counter.CONDITION_4)
_SHOW_NO_CLOSER = (Counter.CONDITION_1, Counter.CONDITION_7, Counter.CONDITION_5)


@dataclass(frozen=True, eq=False)
class Step:
    """The candidate citer looks at one bag. The distances are plain, not squared."""

    bag: int
    lower: float  # bounds on their distance; equal if it was computed
    upper: float
    closer: bool  # strictly closer than the query
    decided_by: Counter | None  # the filtering condition, or None for the exact distance
    counts: Ints  # what this step added to each `Counter`
    heap: tuple[tuple[int, float], ...]  # (bag, key) afterwards, in heap order, the top first

    @property
    def distance_calculations(self) -> int:
        return int(sum(self.counts[category] for category in DISTANCE_CATEGORIES))


@dataclass(frozen=True, eq=False)
class CiterTest:
    steps: tuple[Step, ...]  # the first is the query's; none if C is 0
    cites: bool


def record_citer_test(
    bags: BagSet,
    query: int,
    candidate: int,
    maximal: bool,
    citers: int,
    *,
    filtered: bool,
    landmark_density: float = 0.1,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> CiterTest:
    """By `falcon` if `filtered`, else by `heap`. The query's training bags are all the others.

    It is made as the first test of a run, so that no distance is known from another test.
    """
    target = ClassTarget.of(np.arange(len(bags)))  # the labels play no part in a citer test
    splits, workers = Splits.holding_out(np.array([query]), len(bags)), Workers.of(1, monitor)
    depths = (citers,)
    problem = Problem(
        bags, target, splits, maximal, depths, depths, workers, landmark_density, seed
    )
    log = Logbook.watching(int(candidate), len(bags), problem.ballot().citers)
    tally = search_citers(problem, filtered=filtered, log=log)
    steps = tuple(_step(log, row) for row in range(log.length[0]))
    return CiterTest(steps, bool(tally.counts.any()))


def _step(log: Logbook, row: int) -> Step:
    lower, upper = log.bounds[row]
    closer, counts = bool(upper < log.bounds[0, 0]), log.counts[row + 1] - log.counts[row]
    fired = [each for each in (_SHOW_CLOSER if closer else _SHOW_NO_CLOSER) if counts[each]]
    heap = zip(log.heap_bags[row].tolist(), log.heap_keys[row].tolist(), strict=True)
    return Step(
        int(log.bags[row]),
        math.sqrt(lower),
        math.sqrt(upper),
        closer,
        fired[0] if fired and lower < upper else None,
        counts,
        tuple((bag, math.sqrt(key)) for bag, key in heap if bag != NOBODY),
    )
