"""FALCON+'s two uses: cross-validation in one pass, and an index for new bags."""

import math

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.amounts import Amounts
from engine.methods.citation.core.problem import Ballot, Problem, with_new_bags
from engine.methods.citation.core.tally import (
    Tally,
    ballot_codes,
    decide,
    summed_amounts,
    tie_winner,
)
from engine.runtime.counters import Counter
from engine.runtime.threads import Workers
from engine.targets.answers import Answers
from engine.targets.target import Target
from .graph import CROSS_VOTE, FIND_RADII, VOTE_ON_NEW, Search, SearchRequest
from .route_choice import Routes

_MANY_QUERIES = 64


def solve(problem: Problem, pairs: int | None = None) -> Tally:
    """Cross-validate. The progress advances by `pairs`, or by all the problem's pairs."""
    ballot, workers = problem.ballot(), problem.workers
    depth = max(ballot.references, ballot.citers)
    # Some of a bag's neighbours are held out with the query. Where this allows for too few of
    # them, the search around that bag is repeated deeper.
    held_out = ballot.fold_sizes[0, ballot.folds[0, ballot.queries]].max()
    if held_out > 1:
        depth = math.ceil(depth / max(0.25, 1 - held_out / len(ballot.codes))) + 2
    routes = Routes(problem.bags, problem.maximal, workers)
    search = Search(routes, None, SearchRequest(CROSS_VOTE, depth, ballot, np.empty(0)), workers)
    return search.run(problem.empty_tally(), problem.all_pairs if pairs is None else pairs)


class Index:
    """Training bags, laid out for searching, each with the radius within which it cites."""

    def __init__(
        self,
        bags: BagSet,
        target: Target,
        maximal: bool,
        references: int,
        citers: int,
        pairs: int,
        workers: Workers,
    ) -> None:
        """Find each bag's radius. The progress advances by `pairs`."""
        self.target, self.references = target, min(int(references), len(bags))
        citers = min(int(citers), len(bags))
        codes, self._amounts = ballot_codes(target), Amounts.of(target)
        self.ballot = Ballot.of_training(codes, max(1, self.references), citers)
        self.routes, self._has_crowds = Routes(bags, maximal, workers), False
        # A training bag cites every query within this squared distance.
        self.radii = np.full(len(bags), -1.0)
        if citers > 0:
            request = SearchRequest(FIND_RADII, citers, self.ballot, self.radii)
            search = Search(self.routes, None, request, workers)
            search.run(Tally.empty(0, 1, []), pairs)
            self._has_crowds = search.met_crowd
        else:
            workers.monitor.add(Counter.SETTLED, pairs)
        self.routes.first.prepare_reach(self.radii)

    def classify(self, queries: BagSet, pairs: int, workers: Workers) -> Answers:
        classes = self.target.classes
        tally = (self._tally_pooled if self._has_crowds else self.tally)(queries, pairs, workers)
        if amounts := self._amounts:
            of_voters = summed_amounts(tally, self.references, self.ballot.citers)
            return amounts.answers(of_voters, amounts.table.sum(axis=0, keepdims=True))
        winners = np.full(len(queries), tie_winner(classes))
        return decide(tally, 0, winners, self.references, self.ballot.citers, classes)

    def tally(self, queries: BagSet, pairs: int, workers: Workers) -> Tally:
        """Streamed queries are read a piece at a time."""
        ballot, n = self.ballot, len(queries)
        depths = [self.references, ballot.citers]
        tally = Tally.empty(n, len(self.target.classes), depths, self._amounts)
        request = SearchRequest(VOTE_ON_NEW, ballot.references, ballot, self.radii)
        for first, piece in queries.pieces() if queries.is_streamed else [(0, queries)]:
            rows = slice(first, first + len(piece))
            part = tally._replace(counts=tally.counts[rows], nearest=tally.nearest[rows])
            search = Search(self.routes, self.routes.stored_alike(piece, workers), request, workers)
            search.run(part, pairs * rows.stop // n - pairs * first // n)
        return tally

    def _tally_pooled(self, queries: BagSet, pairs: int, workers: Workers) -> Tally:
        """For training bags with many duplicates, which a query may all tie with.

        One search over both sets counts such ties, without listing them.
        """
        bags = self.routes.bags
        if not _MANY_QUERIES <= len(queries) <= 4 * len(bags):
            return self.tally(queries, pairs, workers)
        pool = with_new_bags(bags, self.target, self.routes.stored_alike(queries, workers))
        depths = (self.references,), (self.ballot.citers,)
        return solve(Problem(*pool, self.routes.maximal, *depths, workers), pairs)
