"""All that happens for one query among a few small bags, for the "How it works" view."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.hausdorff import distances_from, instance_distances
from engine.methods.citation.core.problem import Problem
from engine.methods.citation.core.tally import CITER, REFERENCE, Tally
from engine.methods.citation.paper.citer_search import search_citers
from engine.methods.citation.paper.falcon.landmarks import choose_landmarks
from engine.methods.citation.paper.falcon.trace import LOST, Trace
from engine.methods.citation.paper.logbook import EVERYONE, Logbook
from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.counters import DISTANCE_CATEGORIES
from engine.targets.classes.target import ClassTarget
from .steps import Step, one_query
from .trace_reader import TraceReader

_FIRST_TRACE_ROWS = 2**15


@dataclass(frozen=True)
class QuerySettings:
    query: int
    references: int
    citers: int
    maximal: bool
    landmark_density: float = 0.1

    def problem(self, bags: BagSet) -> Problem:
        problem = one_query(bags, self.query, self.maximal, self.references, self.citers, None)
        return replace(problem, landmark_density=self.landmark_density)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The masks have an entry per bag."""

    is_reference: Bools
    is_citer: Bools
    votes: Ints  # per class
    winner: int


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Citation KNN's view of the query. The arrays have an entry per bag."""

    verdict: Verdict
    distances: Floats  # to the query
    pairs: Ints  # the instance of the query and that of the bag which set the distance
    reaches: Floats  # to its C-th nearest training bag: it cites a query that is no farther


@dataclass(frozen=True, eq=False)
class Recording:
    """FALCON's work: a first look at each bag, the search for references, then the citer tests."""

    verdict: Verdict
    log: Logbook
    trace: TraceReader
    all_pairs: int  # the distances that the original algorithm computes

    @property
    def n_steps(self) -> int:
        return int(self.log.length[0])

    def computed_before(self, step: int) -> int:
        """Distances, with those that choosing the landmarks took."""
        return int(self.log.counts[step, DISTANCE_CATEGORIES].sum())

    def step(self, number: int) -> Step:
        return Step.read(self.log, number, int(self.log.bags[0, 0]))


def survey(bags: BagSet, settings: QuerySettings) -> Surroundings:
    problem, query, everyone = settings.problem(bags), settings.query, np.arange(len(bags))
    squared = [
        distances_from(bags, each, settings.maximal, problem.workers) for each in range(len(bags))
    ]
    table = np.sqrt(squared)
    rivals = table.copy()
    rivals[everyone, everyone] = rivals[:, query] = np.inf
    reaches = np.sort(rivals, axis=1)[:, np.clip(settings.citers, 1, len(bags)) - 1]
    marked = [
        _deciding_pair(instance_distances(bags, query, each), settings.maximal)
        for each in range(len(bags))
    ]
    starts = np.column_stack([np.full(len(bags), bags.offsets[query]), bags.offsets[:-1]])
    verdict = _verdict(problem, search_citers(problem, filtered=True), settings)
    return Surroundings(verdict, table[query], starts + marked, reaches)


def record_query(bags: BagSet, settings: QuerySettings) -> Recording:
    n_rows = _FIRST_TRACE_ROWS
    while True:
        problem, trace = settings.problem(bags), Trace.of(n_rows, with_distances=True)
        landmarks = choose_landmarks(problem)
        log = Logbook.watching(EVERYONE, len(bags), problem.ballot().citers, trace)
        tally = search_citers(problem, filtered=True, log=log, landmarks=landmarks)
        if not trace.state[LOST]:
            reader = TraceReader(trace, landmarks, bags.offsets)
            return Recording(_verdict(problem, tally, settings), log, reader, problem.all_pairs)
        n_rows += int(trace.state[LOST])


def _deciding_pair(apart: Floats, maximal: bool) -> tuple[int, int]:
    """The row and column of two bags' table of distances that hold their Hausdorff distance."""
    gaps = np.concatenate([apart.min(axis=1), apart.min(axis=0)])  # per instance, to the other bag
    instance = int(gaps.argmax() if maximal else gaps.argmin())
    if instance < len(apart):
        return instance, int(apart[instance].argmin())
    return int(apart[:, instance - len(apart)].argmin()), instance - len(apart)


def _verdict(problem: Problem, by_bag: Tally, settings: QuerySettings) -> Verdict:
    """Regroups the tally by the bags' real classes, and lets the engine decide."""
    references, citers = (
        min(each, len(problem.bags)) for each in (settings.references, settings.citers)
    )
    target = ClassTarget.of(problem.bags.labels)
    labelled = replace(problem, target=target)
    tally = labelled.empty_tally()
    for code in range(len(target.classes)):
        members = target.codes == code
        tally.counts[..., code] = by_bag.counts[..., members].sum(axis=-1)
        tally.nearest[..., code] = by_bag.nearest[..., members].min(axis=-1)
    [answers] = labelled.answers(tally, references, citers)
    assert answers.votes is not None
    return Verdict(
        by_bag.counts[0, REFERENCE, by_bag.limits <= references].sum(axis=0) > 0,
        by_bag.counts[0, CITER, by_bag.limits <= citers].sum(axis=0) > 0,
        answers.votes[0],
        int(answers.codes[0]),
    )
