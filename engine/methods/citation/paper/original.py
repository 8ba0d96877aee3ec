"""The paper's Algorithm 1: the distance between every two bags, then the votes."""

import math

import numpy as np

from engine.methods.citation.core.distance import Bags, packed
from engine.methods.citation.core.hausdorff import hausdorff
from engine.methods.citation.core.neighbours import Neighbours, begin, finish, offer, radius
from engine.methods.citation.core.problem import Ballot, Problem, require_memory_for_table
from engine.methods.citation.core.tally import Tally
from engine.methods.citation.core.voting import is_deep_enough, vote
from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.monitor import Meter


def solve(problem: Problem) -> Tally:
    require_memory_for_table(len(problem.bags))
    problem.bags.gather(problem.workers.monitor)
    bags, ballot, n_bags = packed(problem.bags), problem.ballot(), len(problem.bags)
    table, tally = np.empty((n_bags, n_bags)), problem.empty_tally()
    # Outside cross-validation no query is ever a training bag, so two queries need no distance.
    only_query = (ballot.query_numbers >= 0) & (not problem.splits.is_cross_validation)

    def measure(meter: Meter) -> None:
        scratch = np.empty(problem.bags.sizes.max())
        _fill_table(bags, problem.maximal, only_query, table, scratch, meter)

    def count_votes(meter: Meter) -> None:
        near = Neighbours.among(n_bags)
        _vote_from_table(table, ballot, near, np.zeros(n_bags, np.int64), tally, meter)

    problem.workers.share(measure)
    problem.workers.share(count_votes)
    return tally


@compiled
def _fill_table(
    bags: Bags, maximal: bool, only_query: Bools, table: Floats, scratch: Floats, meter: Meter
) -> None:
    for a in my_tasks(len(table), meter):
        table[a, a] = math.inf
        for b in range(a + 1, len(table)):
            if stopped(meter):
                return
            distance = math.inf
            if not (only_query[a] and only_query[b]):
                distance = hausdorff(bags, a, b, maximal, scratch, True, meter)
            table[a, b] = table[b, a] = distance


@compiled
def _vote_from_table(
    table: Floats, ballot: Ballot, near: Neighbours, in_fold: Ints, tally: Tally, meter: Meter
) -> None:
    for bag in my_tasks(len(table), meter):
        depth = max(ballot.references, ballot.citers)
        while True:
            begin(near, depth)
            for other in range(len(table)):
                if table[bag, other] <= radius(near):
                    offer(near, other, table[bag, other])
            count = finish(near, table[bag, :0])
            if count < depth or is_deep_enough(ballot, bag, near, count, in_fold):
                break
            depth *= 2
        vote(ballot, bag, near, count, in_fold, tally)
