"""Answers questions about the votes of one fold, with the same searches that made them."""

from collections.abc import Hashable

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.hausdorff import distances_from
from engine.methods.citation.key_instances import NEARNESS, nearness_margins
from engine.methods.contract.explanations import Decision, Explainer, RunFold, Support
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from engine.targets.target import Outputs
from .neighbours import NeighbourIndex
from .pairs import Pair, compare_bags
from .steps import CiterTest, record_citer_test
from .votes import Neighbourhood

DEPTH = 20  # R and C can be moved this far, or as far as the run's own
_MOST_BAGS_AHEAD = 5_000


def sharing_key(fold: RunFold) -> Hashable:
    number, knn = None if _shares_index(fold) else fold.number, fold.estimator
    return number, knn.distance, knn.metric, _depth(fold)


def _shares_index(fold: RunFold) -> bool:
    """Whether one index of all the bags serves every fold."""
    return fold.leaves_one_out and fold.estimator._folds_share_distances(fold.pool)


def _depth(fold: RunFold) -> int:
    wanted = max(fold.estimator.references, fold.estimator.citers)
    return int(max(DEPTH, min(wanted, len(fold.pool))))


class VoteExplainer(Explainer):
    """Each question names its fold, since several can share the explainer."""

    def __init__(self, fold: RunFold) -> None:
        super().__init__(fold)
        self._knn, self._maximal = fold.estimator, fold.estimator.distance == "max"
        self._built: NeighbourIndex | None = None

    @property
    def nbytes(self) -> int:
        """Roughly: a scaled copy, a copy of the training bags, and their projections."""
        pool = self._fold.pool
        return 0 if self._built is None else 16 * pool.n_values + 200 * pool.n_instances + 2**20

    def work_ahead(self, monitor: Monitor) -> None:
        index = self._index(monitor)
        index.search_around(index.members[:_MOST_BAGS_AHEAD], self._workers(monitor))

    def neighbourhood(
        self, fold: RunFold, bag: int, classes: Outputs, monitor: Monitor
    ) -> Neighbourhood:
        index = self._index(monitor)
        squared, ranks = index.voters(fold.place(bag), self._workers(monitor))
        order = np.argsort(squared[fold.training], kind="stable")
        places, codes = fold.training[order], fold.target.codes[order]
        numbers = fold.numbers[places]
        return Neighbourhood(
            bag, fold, classes, index.depth, numbers, codes, squared[places], *ranks[:, places]
        )

    def decision(
        self, fold: RunFold, bag: int, code: int, label: object, monitor: Monitor
    ) -> Decision:
        """A score, such as a predicted number, as the sum of what its voters add."""
        near, place = self.neighbourhood(fold, bag, fold.target.classes, monitor), fold.place(bag)
        votes = (near.reference_ranks < self._knn.references).astype(np.int64)
        votes += near.citer_ranks < self._knn.citers
        votes = votes if votes.any() else (near.reference_ranks == 0).astype(np.int64)
        bags, shares = near.bags[votes > 0], votes[votes > 0] / votes.sum()
        terms = fold.target.vote_terms(fold.numbers[fold.training].searchsorted(bags), shares, code)
        [scores] = self.instance_scores(fold, np.array([place]), np.array([label]), monitor)
        voters = Support(bags, near.distances[votes > 0], terms, 0.0, are_voters=True)
        return Decision(bag, code, float(terms.sum()), scores, NEARNESS, voters)

    def pair(self, fold: RunFold, bag: int, other: int, monitor: Monitor) -> Pair:
        bags = self._index(monitor).bags
        return compare_bags(bags, fold.place(bag), fold.place(other), self._maximal, monitor)

    def closer_than(self, fold: RunFold, bag: int, other: int, monitor: Monitor) -> Ints:
        bags, place = self._index(monitor).bags, fold.place(other)
        row = distances_from(bags, place, self._maximal, self._workers(monitor))
        is_closer = (row[fold.training] < row[fold.place(bag)]) & (fold.training != place)
        rivals = fold.training[is_closer]
        return np.asarray(fold.numbers[rivals[np.argsort(row[rivals], kind="stable")]])

    def citer_test(
        self, fold: RunFold, bag: int, other: int, citers: int, monitor: Monitor
    ) -> tuple[CiterTest, Ints]:
        places = np.union1d(fold.training, [fold.place(bag)])
        numbers = fold.numbers[places]
        query, candidate = np.searchsorted(numbers, [bag, other]).tolist()
        test = record_citer_test(
            self._index(monitor).bags[places],
            query,
            candidate,
            self._maximal,
            citers,
            filtered=self._knn.variant != "heap",
            landmark_density=self._knn.landmark_density,
            seed=self._knn.random_state,
            monitor=monitor,
        )
        return test, numbers

    def instance_scores(
        self, fold: RunFold, places: Ints, labels: Array, monitor: Monitor
    ) -> list[Floats]:
        scaled, workers = _scaled(fold, monitor), self._workers(monitor)
        wanted = (labels[:, None] == fold.target.outputs.values).argmax(axis=1)
        asked = scaled[places]
        margins = nearness_margins(scaled[fold.training], fold.target, asked, wanted, workers)
        return np.split(margins, asked.offsets[1:-1])

    def _index(self, monitor: Monitor) -> NeighbourIndex:
        if self._built is None:
            monitor.report("Indexing the fold’s training bags")
            fold, workers = self._fold, self._workers(monitor)
            members = np.arange(len(fold.pool)) if _shares_index(fold) else fold.training
            bags = _scaled(fold, monitor)
            self._built = NeighbourIndex(bags, members, self._maximal, _depth(fold), workers)
        return self._built

    def _workers(self, monitor: Monitor) -> Workers:
        return Workers.of(self._knn.n_jobs, monitor)


def _scaled(fold: RunFold, monitor: Monitor) -> BagSet:
    """The whole pool, filled and scaled as the fold's training bags taught."""
    pool, knn = fold.pool, fold.estimator
    taught_by = pool if knn._folds_share_distances(pool) else pool[fold.training]
    scaler = knn._scaler_for(taught_by, monitor, will_fill=pool.has_missing)
    scaled: BagSet = scaler.apply_to_new(pool)
    return scaled
