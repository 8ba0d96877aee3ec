"""Ranks a query's possible voters from an index that is built once per fold."""

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.tally import CITER, REFERENCE
from engine.methods.citation.plus.index import Index
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers
from engine.targets.classes.target import Classes, ClassTarget

_CELLS_AT_ONCE = 200_000  # queries x bags in one tally


class NeighbourIndex:
    """Lists a query's voters, which a run only adds up, for every R and C up to a depth.

    The query may be a member or not, so that one index serves the whole of a leave-one-out.
    """

    def __init__(
        self, bags: BagSet, members: Ints, maximal: bool, depth: int, workers: Workers
    ) -> None:
        self.bags, self.members, self.depth = bags, members, depth
        indexed = bags if len(members) == len(bags) else bags[members]
        each = np.arange(len(members))
        target = ClassTarget(
            Classes(each, 0), each
        )  # a class per bag, so that a tally names the voters
        # One more than the depth, since a member also finds itself.
        self._index = Index(indexed, target, maximal, depth + 1, depth, 0, workers)
        self._nearest: dict[int, Floats] = {}  # per member, its distances to the nearest others

    def voters(self, query: int, workers: Workers) -> tuple[Floats, Ints]:
        """Per bag of `bags`: its squared distance and its two ranks, as in `Neighbourhood`."""
        found = self._index.tally(self.bags[[query]], 0, workers).nearest[0].min(axis=1)
        found[:, self.members == query] = np.inf
        size, depth = len(self.bags), self.depth
        distances, ranks = np.full(size, np.inf), np.full((2, size), depth)
        distances[self.members] = found.min(axis=0)
        references, citers = (self.members[np.isfinite(found[role])] for role in (REFERENCE, CITER))
        near = distances[references]
        ranks[REFERENCE, references] = np.searchsorted(np.sort(near), near).clip(max=depth)
        self.search_around(citers, workers)
        for bag in citers.tolist():
            ranks[CITER, bag] = np.searchsorted(self._nearest[bag], distances[bag])
        distances[(ranks == depth).all(axis=0)] = np.inf
        return distances, ranks

    def search_around(self, members: Ints, workers: Workers) -> None:
        missing = [bag for bag in members.tolist() if bag not in self._nearest]
        step = min(64, max(1, _CELLS_AT_ONCE // len(self.members)))
        for start in range(0, len(missing), step):
            bags = missing[start : start + step]
            found = self._index.tally(self.bags[bags], 0, workers).nearest[:, REFERENCE].min(axis=1)
            for bag, row in zip(bags, found, strict=True):
                self._nearest[bag] = np.sort(row[np.isfinite(row)])[1 : self.depth + 1].copy()
