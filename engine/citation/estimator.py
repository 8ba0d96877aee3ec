"""`CitationKNN`, the scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..answers import Answers
from ..arrays import Ints
from ..bags import BagSet
from ..estimator import BagClassifier
from ..labels import Classes
from ..monitor import Monitor
from ..parameters import Parameter
from ..splits import Splits
from ..threads import thread_count
from . import citer_search, original
from .declaration import COMMON_PARAMETERS, LANDMARK_DENSITY, VARIANT
from .problem import Problem
from .tally import Tally

_SOLVERS: dict[str, Callable[[Problem], Tally]] = {
    "original": original.solve,
    "heap": citer_search.solve_by_heap,
    "falcon": citer_search.solve_by_falcon,
}


class CitationKNN(BagClassifier):
    """Classifies a bag by the votes of its references and its citers (Wang and Zucker, 2000).

    Parameters
    ----------
    references : R. The R training bags nearest to a bag vote on it, ties included.
    citers : C. A training bag votes if the bag is among its own C nearest, ties included.
    distance : "min" or "max", for the minimal or maximal Hausdorff distance.
    variant : "original", "heap", "falcon" or "falcon+". All give identical answers.
    scaling : "none", "zscore" or "minmax", learned from the training instances.
    n_jobs : The number of threads; -1 uses every core.
    random_state : Seeds FALCON's landmarks, which change the work but not the answers.
    positive_label : With two classes, a tied vote goes to the other one.
    landmark_density : The share of each bag's instances that are FALCON's landmarks.
    """

    def __init__(
        self,
        references: int = 2,
        citers: int = 4,
        distance: str = "min",
        variant: str = "falcon",
        scaling: str = "none",
        n_jobs: int | None = -1,
        random_state: Any = 0,
        positive_label: Any = None,
        landmark_density: float = 0.1,
    ) -> None:
        self.references = references
        self.citers = citers
        self.distance = distance
        self.variant = variant
        self.scaling = scaling
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.positive_label = positive_label
        self.landmark_density = landmark_density

    def votes(self, X: Any) -> Ints:
        """Each bag's votes for each of `classes_`."""
        votes = self.classify(X).votes
        assert votes is not None
        return votes

    def cross_classify(
        self, bags: BagSet, codes: Ints, classes: Classes, splits: Splits, monitor: Monitor
    ) -> list[Answers]:
        if self.scaling != "none" or bags.has_missing:
            return super().cross_classify(bags, codes, classes, splits, monitor)
        # Nothing is learned from a fold, so all folds share their distances.
        monitor.expect(splits.pairs_once(bags.sizes))
        return self._solve(bags, codes, classes, splits, monitor)

    def _parameters(self) -> tuple[Parameter, ...]:
        return (*COMMON_PARAMETERS, VARIANT, LANDMARK_DENSITY)

    def _fit(self, bags: BagSet, codes: Ints, classes: Classes, monitor: Monitor) -> None:
        self._bags, self._codes = bags, codes

    def _classify(self, bags: BagSet, monitor: Monitor) -> Answers:
        return self._classify_fold(self._bags, self._codes, self._classes, bags, 0, monitor)

    def _classify_fold(
        self,
        training: BagSet,
        codes: Ints,
        classes: Classes,
        held_out: BagSet,
        repeat: int,
        monitor: Monitor,
    ) -> Answers:
        pool = training.followed_by(held_out)
        splits = Splits.holding_out(np.arange(len(training), len(pool)), len(pool))
        unseen = np.full(len(held_out), -1)
        return self._solve(pool, np.concatenate([codes, unseen]), classes, splits, monitor)[0]

    def _solve(
        self, bags: BagSet, codes: Ints, classes: Classes, splits: Splits, monitor: Monitor
    ) -> list[Answers]:
        problem = Problem(
            bags,
            codes,
            classes,
            splits,
            self.distance == "max",
            (self.references,),
            (self.citers,),
            self.landmark_density,
            self._seed(),
            thread_count(self.n_jobs),
            monitor,
        )
        return problem.answers(_SOLVERS[self.variant](problem), self.references, self.citers)
