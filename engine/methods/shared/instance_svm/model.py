"""Scores every instance, and each bag by its highest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import LARGEST_VALUE
from engine.data.pieces import each_bag
from engine.methods.contract.saved_arrays import Instances, Learned
from engine.methods.shared.prototypes import Prototypes
from engine.runtime.arrays import Floats, Ints, Matrix, Singles
from engine.runtime.threads import Workers

_VALUES_AT_ONCE = 2**20


class Scorer(Protocol):
    def scores(self, bags: BagSet, workers: Workers) -> Floats:
        """Instances x decision values."""

    def arrays(self) -> Learned: ...


class LinearScorer(NamedTuple):
    weights: Floats  # SVMs x features, in the features' own units
    intercepts: Floats

    def scores(self, bags: BagSet, workers: Workers) -> Floats:
        """Instances x SVMs."""
        step = max(1, _VALUES_AT_ONCE // bags.n_features)

        @np.errstate(over="ignore", invalid="ignore")
        def of_bag(bag: int, matrix: Matrix) -> Floats:
            starts = range(0, matrix.shape[0], step)
            return np.vstack([matrix[at : at + step] @ self.weights.T for at in starts])

        if bags.is_sparse:
            sums = bags.matrix @ self.weights.T
        else:
            sums = np.vstack(each_bag(bags, of_bag, workers), dtype=np.float64)
        sums += self.intercepts
        return np.asarray(
            np.clip(np.nan_to_num(sums, copy=False), -LARGEST_VALUE, LARGEST_VALUE, out=sums)
        )

    @np.errstate(over="ignore")
    def quick_scores(self, bags: BagSet, workers: Workers) -> Floats:
        """The same, but float32 bags are multiplied in float32."""
        return self._replace(weights=self.weights.astype(bags.dtype_of_values)).scores(
            bags, workers
        )

    def only(self, svms: slice) -> LinearScorer:
        return LinearScorer(self.weights[svms], self.intercepts[svms])

    def arrays(self) -> Learned:
        return self._asdict()


class RbfScorer(NamedTuple):
    support: Prototypes
    coefficients: Floats  # SVMs x support
    intercepts: Floats

    def scores(self, bags: BagSet, workers: Workers) -> Floats:
        scores = np.empty((bags.n_instances, len(self.intercepts)))

        def add_up(rows: slice, owners: Ints, block: Singles, worker: Workers) -> None:
            # Not BLAS, whose rounding of one row depends on how many there are.
            similarities = np.exp(-block).astype(np.float64)
            scores[rows] = np.einsum("is,rs->ir", similarities, self.coefficients) + self.intercepts

        self.support.reduce_distances(bags, add_up, workers)
        return scores

    def only(self, svms: slice) -> RbfScorer:
        return RbfScorer(self.support, self.coefficients[svms], self.intercepts[svms])

    def arrays(self) -> Learned:
        own: Learned = {"coefficients": self.coefficients, "intercepts": self.intercepts}
        rows = self.support.rows
        own["support_instances"] = Instances(self.support.training, rows, np.array([0, len(rows)]))
        return own | self.support.frame._asdict()


@dataclass(frozen=True, eq=False)
class InstanceModel:
    scorer: Scorer
    sign: int  # -1 if the witnesses are in the first of two classes

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        return self.sign * np.maximum.reduceat(self.scorer.scores(bags, workers), bags.offsets[:-1])

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        scores = self.scorer.scores(bags, workers)
        return np.asarray(
            self.sign * scores[np.arange(len(scores)), np.repeat(columns, bags.sizes)]
        )
