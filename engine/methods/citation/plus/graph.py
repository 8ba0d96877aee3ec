"""Searches around every bag on all threads, and reads votes or radii off each search."""

from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.neighbours import Neighbours, begin, finish, radius
from engine.methods.citation.core.problem import Ballot
from engine.methods.citation.core.tally import CITER, REFERENCE, Tally, cast_vote
from engine.methods.citation.core.voting import is_deep_enough, vote
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.atomics import atomic_add
from engine.runtime.compiled.decorators import by_first_argument, compiled, inlined
from engine.runtime.compiled.metering import my_tasks, settle, settle_from_python, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .budget import GAVE_UP
from .duplicates import Tokens
from .eight_bit_route import EightBitSearcher, search_eight_bit
from .findings import Findings, pass_on, recall
from .probe_route import ProbeSearcher, search_by_probes
from .route import DONE, Batch, Route
from .route_choice import Routes
from .sparse_route import SparseSearcher, search_sparse
from .tree_route import TreeSearcher, search_tree

# (searcher, bag, the training bag that it is or NEW, neighbours, reach, findings, meter)
# Each returns how many bags it has exact distances for, or GAVE_UP.
_search = by_first_argument(
    {
        TreeSearcher: search_tree,
        ProbeSearcher: search_by_probes,
        EightBitSearcher: search_eight_bit,
        SparseSearcher: search_sparse,
    }
)
_NEW = -2  # for a query that is no training bag; -1 is taken by `tree.MIXED`
CROWD = 256  # with so many bags at distance zero from one, it pays to look for `duplicates`
_FINISHED, _OVERSPENT, _CROWDED = range(3)  # why a thread returns

# One function serves every purpose, so that each route is compiled once.
CROSS_VOTE, FIND_RADII, VOTE_ON_NEW = range(3)


@by_reference
class SearchRequest(NamedTuple):
    purpose: int
    depth: int
    ballot: Ballot
    radii: Floats  # per training bag: written by FIND_RADII, and VOTE_ON_NEW's reach


@by_reference
class _Scratch(NamedTuple):
    near: Neighbours
    findings: Findings
    in_fold: Ints
    guesses: Ints  # distances that wait for rows from disk


class Search:
    """Searches around each of the queries or, if they are None, around each training bag."""

    def __init__(
        self, routes: Routes, queries: BagSet | None, request: SearchRequest, workers: Workers
    ) -> None:
        self._routes, self._queries, self._request = routes, queries, request
        self._workers, self._rows = workers, routes.rows(queries, workers)
        self._sizes = (routes.bags if queries is None else queries).sizes
        self._findings = Findings.among(len(routes.bags) if queries is None else 0)
        self.met_crowd = False

    def run(self, tally: Tally, pairs: int) -> Tally:
        """Adds to the tally, which is empty, and returns it. It settles `pairs` of progress."""
        routes, workers, sizes = self._routes, self._workers, self._sizes
        # A bag's share of the pairs, like the time of its search, goes by its size.
        ends = sizes.cumsum()
        per_instance, rest = divmod(pairs, int(ends[-1]))
        self._owed = per_instance * sizes + np.minimum(ends, rest) - np.minimum(ends - sizes, rest)
        self._tally = tally
        if not self._search_by(routes.first):
            fallback = routes.eight_bit(workers)
            if self._queries is None:  # unusual queries must not change the route for good
                routes.first = fallback
            self._search_by(fallback)
        return tally

    def _search_by(self, route: Route) -> bool:
        """Search by this route. Returns False if it gave up."""
        workers = self._workers
        for batch in route.batches(self._queries, self._owed, workers):
            # The largest first, so that the threads finish together.
            ordered = batch.bags[np.argsort(-self._sizes[batch.bags], kind="stable")]
            for bags in self._rows.groups(ordered, workers.threads):
                while len(bags := bags[self._owed[bags] != DONE]):
                    self._rows.read_wanted(workers.monitor)
                    ends = self._on_threads(batch, bags)
                    if _CROWDED in ends:
                        self._answer_crowds()
                    elif _OVERSPENT in ends:
                        return False
        return True

    def _on_threads(self, batch: Batch, bags: Ints) -> list[int]:
        request, n_bags, queue = self._request, len(self._routes.bags), np.zeros(1, np.int64)
        tally = self._tally
        ignores_crowds = self.met_crowd or request.purpose == VOTE_ON_NEW
        crowd = n_bags + 1 if ignores_crowds else CROWD + request.depth

        def work(lane: int) -> int:
            counters = np.zeros(n_bags, np.int64), np.zeros(1, np.int64)
            scratch = _Scratch(Neighbours.among(n_bags), self._findings.for_one_thread(), *counters)
            meter = self._workers.meter(lane)._replace(queue=queue)
            searcher = batch.searcher(*self._rows.sides(scratch.guesses, meter))
            return _search_bags(searcher, bags, request, crowd, scratch, tally, self._owed, meter)

        return self._workers.at_most(len(bags)).on_threads(work)

    def _answer_crowds(self) -> None:
        """Count the votes of the bags that have very many duplicates, without searching."""
        self.met_crowd, request, meter = True, self._request, self._workers.meter()
        tokens = Tokens.of(self._routes.bags, self._routes.maximal, self._workers.monitor)
        if tokens is None:
            return
        crowded = tokens.crowded(request.ballot, request.depth) & (self._owed != DONE)
        if request.purpose == CROSS_VOTE:
            tokens.vote(request.ballot, crowded, self._tally, meter)
        else:
            request.radii[crowded] = 0
        self._workers.monitor.check()
        settle_from_python(meter, int(self._owed[crowded].sum()))
        self._owed[crowded] = DONE


@compiled
def _search_bags(
    searcher: Any,
    bags: Ints,
    request: SearchRequest,
    crowd: int,
    scratch: _Scratch,
    tally: Tally,
    owed: Ints,
    meter: Meter,
) -> int:
    """One thread's searches. Returns why it ended: _FINISHED, _OVERSPENT or _CROWDED."""
    ballot, is_new, near = request.ballot, request.purpose == VOTE_ON_NEW, scratch.near
    reach = request.radii[: len(request.radii) if is_new else 0]
    n_others = len(ballot.codes) - (not is_new)
    settle(meter, 0)  # traces the building of the index, before any progress
    for task in my_tasks(len(bags), meter):
        bag, depth, scratch.guesses[0] = bags[task], request.depth, 0
        while True:
            begin(near, depth)
            if not is_new:
                recall(scratch.findings, bag, near)
            own = _NEW if is_new else bag
            checked = _search(searcher, bag, own, near, reach, scratch.findings, meter)
            if checked == GAVE_UP or stopped(meter):
                atomic_add(meter.queue, 0, len(bags))  # leaves no task to the other threads
                return _OVERSPENT
            count = finish(near, reach)
            if count >= crowd and radius(near) == 0:
                atomic_add(meter.queue, 0, len(bags))
                return _CROWDED
            if scratch.guesses[0]:
                break
            meter.counts[Counter.BAGS_CHECKED] += checked
            meter.counts[Counter.BAGS_RULED_OUT] += n_others - checked
            if request.purpose != CROSS_VOTE or count == n_others:
                break
            if is_deep_enough(ballot, bag, near, count, scratch.in_fold):
                break
            depth = 2 * count  # too many of the neighbours share a fold
        if scratch.guesses[0]:
            continue
        if not is_new:
            pass_on(scratch.findings, bag, near, count)
        if request.purpose == CROSS_VOTE:
            vote(ballot, bag, near, count, scratch.in_fold, tally)
        elif request.purpose == FIND_RADII:
            request.radii[bag] = radius(near)
        else:
            _vote_on_new(ballot, bag, near, count, reach, tally)
        settle(meter, owed[bag])
        owed[bag] = DONE
    return _FINISHED


@inlined
def _vote_on_new(
    ballot: Ballot, query: int, near: Neighbours, count: int, radii: Floats, tally: Tally
) -> None:
    rank = 0
    for place in range(count):
        other, distance = near.bags[place], near.distances[place]
        if distance > near.distances[rank]:
            rank = place
        if rank < ballot.references:
            cast_vote(tally, query, REFERENCE, rank, ballot.codes[other], distance)
        if distance <= radii[other]:
            cast_vote(tally, query, CITER, ballot.citers - 1, ballot.codes[other], distance)
