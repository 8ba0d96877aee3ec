"""The steps of the paper's Figure 7, recorded from the compiled code that runs use."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.methods.citation.core.problem import Problem
from engine.methods.citation.paper.citer_search import search_citers
from engine.methods.citation.paper.falcon.landmarks import choose_landmarks
from engine.methods.citation.paper.falcon.trace import Trace
from engine.methods.citation.paper.logbook import NOBODY, Logbook
from engine.runtime.arrays import Ints
from engine.runtime.counters import DISTANCE_CATEGORIES, Counter
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from engine.targets.classes.target import ClassTarget
from .skips import Skip
from .trace_reader import TraceReader

# Of the conditions that fired in a step, the first of these is the one that decided it.
_SHOW_CLOSER = (Counter.CONDITION_6, Counter.CONDITION_4)
_SHOW_NO_CLOSER = (Counter.CONDITION_1, Counter.CONDITION_7, Counter.CONDITION_5)
_TRACE_ROWS = 200_000  # for a whole citer test; a step of large bags keeps only its share


@dataclass(frozen=True, eq=False)
class Step:
    """One bag, the `asker`, looks at another. The distances are plain, not squared."""

    asker: int
    bag: int
    lower: float  # bounds on their distance; equal if it was computed
    upper: float
    threshold: float  # beyond which the distance does not matter
    closer: bool  # in a citer test: strictly closer than the query
    counts: Ints  # what this step added to each `Counter`
    heap: tuple[tuple[int, float], ...]  # (bag, key) afterwards, in heap order, the top first
    rows: range  # of the trace

    @classmethod
    def read(cls, log: Logbook, row: int, query: int) -> "Step":
        (asker, bag), (lower, upper, threshold) = log.bags[row].tolist(), log.bounds[row].tolist()
        heap = zip(log.heap_bags[row].tolist(), log.heap_keys[row].tolist(), strict=True)
        return cls(
            asker,
            bag,
            math.sqrt(lower),
            math.sqrt(upper),
            math.sqrt(threshold),
            query not in (asker, bag) and upper < threshold,
            log.counts[row + 1] - log.counts[row],
            tuple((each, math.sqrt(key)) for each, key in heap if each != NOBODY),
            range(log.trace_ends[row], log.trace_ends[row + 1]),
        )

    @cached_property
    def decided_by(self) -> Counter | None:
        """The filtering condition, or None for the exact distance."""
        conditions = _SHOW_CLOSER if self.closer else _SHOW_NO_CLOSER
        fired = [each for each in conditions if self.counts[each]]
        return fired[0] if fired and self.lower < self.upper else None

    @property
    def distance_calculations(self) -> int:
        return int(sum(self.counts[category] for category in DISTANCE_CATEGORIES))


@dataclass(frozen=True, eq=False)
class CiterTest:
    steps: tuple[Step, ...]  # the first is the query's; none if C is 0
    cites: bool
    offsets: Ints  # of the bags that the steps name, among the instances that the skips name
    trace: TraceReader | None = None  # the `heap` variant skips nothing

    def skip_to_show(self, step: Step) -> Skip | None:
        return self.trace.most_telling(step.rows, step.decided_by) if self.trace else None


def one_query(
    bags: BagSet, query: int, maximal: bool, references: int, citers: int, monitor: Monitor | None
) -> Problem:
    """The query's training bags are all the others.

    Each bag is a class of its own, so that the tally names the voters.
    """
    target = ClassTarget.of(np.arange(len(bags)))
    splits, workers = Splits.holding_out(np.array([query]), len(bags)), Workers.of(1, monitor)
    return Problem(bags, target, splits, maximal, (references,), (citers,), workers)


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
    """By `falcon` if `filtered`, else by `heap`.

    It is made as the first test of a run, so that no distance is known from another test.
    """
    problem = one_query(bags, query, maximal, citers, citers, monitor)
    problem = replace(problem, landmark_density=landmark_density, seed=seed)
    bags.gather(problem.workers.monitor)
    landmarks = choose_landmarks(problem) if filtered else None
    per_step = max(4, _TRACE_ROWS // len(bags))
    trace = Trace.of((len(bags) + 1) * per_step, per_step)
    log = Logbook.watching(int(candidate), len(bags), problem.ballot().citers, trace)
    tally = search_citers(problem, filtered=filtered, log=log, landmarks=landmarks)
    steps = tuple(Step.read(log, row, query) for row in range(log.length[0]))
    reader = TraceReader(trace, landmarks, bags.offsets) if landmarks else None
    return CiterTest(steps, bool(tally.counts.any()), bags.offsets, reader)
