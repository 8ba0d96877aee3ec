"""For many bags: a least-squares SVM on their similarities to a sample, in linear time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.data.folds import even_sample
from engine.methods.contract.training import Training
from engine.methods.shared.cox import fit_cox
from engine.methods.shared.memory import FoldSize
from engine.methods.shared.svm import Machine, SvmSettings, bag_lengths
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers, serial_blas
from engine.targets.goals import Goal, Hazards, Values
from .kernels import VectorKernel, Vectors

MOST_KERNEL_BAGS = 3000
LANDMARKS = 768
_BAGS_AT_ONCE = 256
NOTE = (
    f"Beyond {MOST_KERNEL_BAGS:,} training bags, the model compares bags with a sample of "
    f"{LANDMARKS}, and an SVM is fitted by least squares."
)


def fit_by_landmarks(
    vectors: Vectors, kernel: VectorKernel, training: Training, svm: SvmSettings
) -> tuple[Vectors, Machine]:
    """Nyström's method: it minimises |f|² / 2 + cost × the squared errors of f about ±1."""
    target, workers = training.target, training.workers
    workers.monitor.note([NOTE])
    landmarks = vectors.some(even_sample(target.codes, LANDMARKS, training.seed))
    lengths = bag_lengths(kernel.own(landmarks.squares), svm.normalize)
    among = kernel.between(landmarks, landmarks, workers) / np.outer(lengths, lengths)
    variance = svm.divisor(float(among.diagonal().mean() - among.mean()))
    with serial_blas():
        values, directions = np.linalg.eigh(among)
    kept = values > 1e-9 * abs(values[-1])
    basis = directions[:, kept] / np.sqrt(values[kept] * variance) / lengths[:, None]

    def features_of(bags: Ints, worker: Workers) -> Floats:
        some = vectors.some(bags)
        features = kernel.between(some, landmarks, worker) @ basis
        return np.asarray(features / bag_lengths(kernel.own(some.squares), svm.normalize)[:, None])

    features = _Features(features_of, len(target), basis.shape[1], workers)
    with serial_blas():
        solutions = np.array([features.solve(goal, svm) for goal in target.for_machines()])
    return landmarks, Machine(solutions[:, :-1] @ basis.T, solutions[:, -1], svm.normalize)


def landmark_bytes(fold: FoldSize, length: int) -> int:
    """What `fit_by_landmarks` takes for vectors of this length: mostly a dozen square matrices."""
    every_bag = fold.n_training if fold.target_type.goal_type is Hazards else 0
    return 8 * LANDMARKS * (12 * LANDMARKS + 2 * length + every_bag) + 64 * fold.n_training


@dataclass(frozen=True, eq=False)
class _Features:
    """Each bag's place among the landmarks, worked out for a few bags at a time."""

    of: Callable[[Ints, Workers], Floats]
    n_bags: int
    length: int
    workers: Workers

    def solve(self, goal: Goal, svm: SvmSettings) -> Floats:
        """The weights, and then the intercept."""
        if isinstance(goal, Hazards):
            return self._cox(goal, svm)
        if isinstance(goal, Values):
            products = self._moments(np.arange(self.n_bags), goal.standardised)
            solution = goal.unit * self._least_squares(products, products[-1], svm)
            solution[-1] += goal.mean
            return solution
        known = self._of_all if goal.known.all() else self._moments(np.flatnonzero(goal.known))
        sides = [ours := self._moments(np.flatnonzero(goal.members)), known - ours]
        if svm.balanced:
            sides = [side * known[-2, -2] / (2 * max(side[-2, -2], 1)) for side in sides]
        return self._least_squares(sides[0] + sides[1], sides[0][-2] - sides[1][-2], svm)

    def _least_squares(self, products: Floats, wanted: Floats, svm: SvmSettings) -> Floats:
        penalty = np.diag(np.append(np.ones(self.length), 0)) / (2 * svm.cost)
        if not wanted.any():  # as for a label that no bag is known to have or to lack
            return np.zeros(self.length + 1)
        return np.linalg.solve(products[:-1, :-1] + penalty, wanted[:-1]).astype(np.float64)

    def _cox(self, goal: Hazards, svm: SvmSettings) -> Floats:
        """It takes many passes, so it keeps every bag's features."""
        features = np.empty((self.n_bags, self.length))
        for start in range(0, self.n_bags, _BAGS_AT_ONCE):
            bags = np.arange(start, min(start + _BAGS_AT_ONCE, self.n_bags))
            features[bags] = self.of(bags, self.workers)
        coefficients, intercept = fit_cox(
            lambda vector: features @ (vector @ features), goal, svm.cost, self.workers.monitor
        )
        return np.append(coefficients @ features, intercept)

    @cached_property
    def _of_all(self) -> Floats:
        return self._moments(np.arange(self.n_bags))

    def _moments(self, bags: Ints, numbers: Floats | None = None) -> Floats:
        """Summed products of the bags' features, then 1 for the intercept, then their numbers."""
        sums = np.zeros((2, self.length + 2, self.length + 2))
        last = np.zeros(self.n_bags) if numbers is None else numbers

        def add(half: int, worker: Workers) -> None:
            for start in range(half * _BAGS_AT_ONCE, len(bags), 2 * _BAGS_AT_ONCE):
                some = bags[start : start + _BAGS_AT_ONCE]
                features = np.column_stack([self.of(some, worker), np.ones(len(some)), last[some]])
                sums[half] += features.T @ features

        self.workers.at_most(2).for_each(range(2), add)
        return np.asarray(sums.sum(axis=0))
