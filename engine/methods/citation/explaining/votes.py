"""One bag's vote, voter by voter, for any R and C up to a depth."""

from dataclasses import dataclass

import numpy as np

from engine.methods.citation.core.tally import CITER, REFERENCE, Tally, decide, tie_winner
from engine.methods.contract.explanations import RunFold
from engine.runtime.arrays import Bools, Floats, Ints
from engine.targets.target import Outputs


@dataclass(frozen=True, eq=False)
class Vote:
    """The masks and weights have an entry per training bag of its `Neighbourhood`."""

    references: int
    citers: int
    is_reference: Bools
    is_citer: Bools
    tally: Ints  # per class of the run
    winner: int

    @property
    def weights(self) -> Ints:
        """A bag that is both reference and citer has two votes."""
        return self.is_reference.astype(np.int64) + self.is_citer

    @property
    def tied(self) -> bool:
        return bool(self.tally.any() and (self.tally == self.tally.max()).sum() > 1)


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """An entry per training bag, nearest first. A rank counts the strictly closer bags."""

    bag: int
    fold: RunFold
    classes: Outputs  # the run's
    depth: int  # as a rank it means "no fewer"
    bags: Ints
    codes: Ints  # among the fold's classes
    squared: Floats  # infinite unless one of the ranks is below `depth`
    reference_ranks: Ints  # of the training bag, seen from the query
    citer_ranks: Ints  # of the query, seen from the training bag

    @property
    def distances(self) -> Floats:
        return np.sqrt(self.squared)

    @property
    def maximal(self) -> bool:
        return bool(self.fold.estimator.distance == "max")

    def is_the_runs(self, vote: Vote) -> bool:
        wanted = (self.fold.estimator.references, self.fold.estimator.citers)
        return (vote.references, vote.citers) == tuple(min(each, self.depth) for each in wanted)

    def vote_of_run(self) -> Vote:
        return self.vote(self.fold.estimator.references, self.fold.estimator.citers)

    def vote(self, references: int, citers: int) -> Vote:
        """Needs no search. R and C beyond the depth count as the depth."""
        references, citers = min(references, self.depth), min(citers, self.depth)
        classes = self.fold.target.classes
        tally = Tally.empty(1, len(classes), range(self.depth + 1))
        for role, ranks in ((REFERENCE, self.reference_ranks), (CITER, self.citer_ranks)):
            near = ranks < self.depth
            cells = (ranks[near], self.codes[near])
            np.add.at(tally.counts[0, role], cells, 1)
            np.minimum.at(tally.nearest[0, role], cells, self.squared[near])
        winners = np.array([tie_winner(classes)])
        answers = decide(tally, 0, winners, references, citers, classes).over(self.classes.values)
        assert answers.votes is not None
        return Vote(
            references,
            citers,
            self.reference_ranks < references,
            self.citer_ranks < citers,
            answers.votes[0],
            int(answers.codes[0]),
        )
