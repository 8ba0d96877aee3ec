"""Lists one query's voters, which a run only adds up."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..bags import BagSet
from ..monitor import Monitor
from .plus import index
from .problem import Problem
from .tally import CITER, REFERENCE


@dataclass(frozen=True, eq=False)
class Voters:
    """Per bag. A rank counts the bags that are strictly closer; `depth` stands for "no fewer"."""

    depth: int
    reference_ranks: Ints  # of the bag, seen from the query
    citer_ranks: Ints  # of the query, seen from the bag
    distances: Floats  # squared; infinite unless one of the ranks is below `depth`

    def references(self, count: int) -> Bools:
        return self.reference_ranks < count

    def citers(self, count: int) -> Bools:
        return self.citer_ranks < count


def find_voters(
    bags: BagSet,
    query: int,
    maximal: bool,
    depth: int,
    monitor: Monitor | None = None,
    n_jobs: int = -1,
) -> Voters:
    """For every R and C up to `depth`. The query's training bags are all the others."""
    problem = Problem.about_one(bags, query, maximal, tuple(range(depth + 1)), monitor, n_jobs)
    tally = index.solve(problem)
    found = tally.counts[0] > 0
    ranks = np.where(found.any(axis=1), tally.limits[found.argmax(axis=1)] - 1, depth)
    return Voters(depth, ranks[REFERENCE], ranks[CITER], tally.nearest[0].min(axis=(0, 1)))
