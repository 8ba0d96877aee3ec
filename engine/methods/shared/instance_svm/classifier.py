"""Fits an SVM to instances, lets it choose their labels anew, and repeats.

Each SVM learns from a bounded pool of instances. If there are more, a sweep over all of them picks
each bag's highest-scoring ones for the next pool, so time and memory stay linear.
"""

from __future__ import annotations

from abc import abstractmethod
from bisect import bisect_right
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import even_sample
from engine.data.pieces import at_hand
from engine.methods.compute.frame import Frame
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.fields import setting
from engine.methods.contract.method import Axes, Settings
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import memory
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import frame_of, restored_frame
from engine.methods.shared.inner_folds import InnerFolds, Tried
from engine.methods.shared.prototypes import Prototypes
from engine.methods.shared.scaled_reading import ScalesAsItReads
from engine.methods.shared.svm import Machine, SvmSettings, n_rows
from engine.methods.shared.vectors.nearest import scratch_bytes
from engine.runtime.arrays import Bools, Floats, Ints, offsets_of
from engine.runtime.parameters import Parameter
from engine.runtime.threads import serial_blas
from engine.targets.classes.target import Classes, ClassTarget
from engine.targets.target import Target
from .model import InstanceModel, LinearScorer, RbfScorer
from .start import BinaryProblem, first_scorer, problems_of, witness_sign

INSTANCE_FAMILY = "Finding the instances"
KERNEL = Parameter(
    "kernel",
    "Instance kernel",
    "Linear separates the instances by a flat boundary, and RBF by a curved one.",
    str,
    "rbf",
    flags=("--kernel",),
    choices=(("rbf", "RBF"), ("linear", "Linear")),
)
POOL_SIZE = Parameter(
    "pool_size",
    "Instances per SVM",
    "The maximum number of instances that one SVM is trained on. If there are more, it takes "
    "each bag's highest-scoring ones.",
    int,
    2048,
    flags=("--pool-size",),
    minimum=2,
    maximum=16384,
)
ROUNDS = Parameter(
    "rounds",
    "Rounds",
    "The maximum number of times that the instances are relabelled and the SVM is fitted again. "
    "It stops sooner once no label changes.",
    int,
    20,
    flags=("--rounds",),
    minimum=1,
    maximum=1000,
)
REVERSE = Parameter(
    "reverse",
    "Look in the other class",
    "With two classes, looks for the deciding instances in the bags that are not positive.",
    bool,
    False,
    flags=("--reverse",),
)
RULE = InstanceRule("An instance’s score is the SVM’s own for it. A bag gets that of its top one.")
SWEEPS = 3
_SIDES = Classes(np.arange(2), 1)


class Pool(NamedTuple):
    """The instances that one SVM learns from, bag by bag."""

    rows: Ints  # among the training instances
    offsets: Ints
    positive: Bools  # whether an instance's bag is

    def top(self, scores: Floats) -> Bools:
        """Marks the highest-scoring instance of each bag."""
        owners = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        marks = np.zeros(len(scores), bool)
        marks[np.lexsort((-scores, owners))[self.offsets[:-1]]] = True
        return marks


class _Solution(NamedTuple):
    rows: Ints
    coefficients: Floats
    mean_score: float  # on those rows
    intercept: float


@dataclass(eq=False, repr=False)
class InstanceSvm(ScalesAsItReads[InstanceModel]):
    """The base of mi-SVM, MI-SVM and MissSVM. They differ in `_examples` and `_weights`."""

    _: KW_ONLY
    kernel: str = setting(KERNEL)
    gamma: float | None = setting(shared.RELATIVE_GAMMA)
    cost: float = setting(shared.COST)
    balanced: bool = setting(shared.BALANCED)
    pool_size: int = setting(POOL_SIZE)
    rounds: int = setting(ROUNDS)
    reverse: bool = setting(REVERSE)
    scaling: str = setting(shared.SCALING)
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    @abstractmethod
    def _examples(self, pool: Pool, scores: Floats, is_first: bool) -> Ints:
        """From the latest scores, each instance's label: 1, -1, or 0 to leave it out."""

    def _weights(self, pool: Pool, labels: Ints) -> Floats | None:
        """Of the instances that have a label, unless `balanced` alone decides."""
        return None

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold = self._size(bags, n_training)
        pool = min(self.pool_size, bags.n_instances)
        support = min(pool * fold.n_rows, bags.n_instances)
        summaries = 24 * n_training * fold.features_in_use
        start = max(memory.of_statistics(fold), 32 * n_training * fold.features_in_use)
        svm = 8 * pool**2 + memory.of_svm(fold._replace(n_training=pool))
        scores = (32 * fold.n_rows + 40) * bags.n_instances + 16 * fold.n_rows * bags.n_features
        solving = svm + scratch_bytes(fold, support)
        return memory.of_reading(fold) + summaries + scores + max(start, solving)

    def _learn(self, training: Training) -> InstanceModel:
        training, target = replace(training, bags=at_hand(training.bags)), training.target
        problems = problems_of(target, np.arange(len(target)), self._sign(target))
        return InstanceModel(self._scorer(training, problems), self._sign(target))

    def _try_on(self, training: Training, folds: InnerFolds) -> Tried:
        """For `auto`: the SVMs of all the folds, and of the model, share each sweep."""
        target, sides, rows = training.target, list(folds.sides()), n_rows(training.target)
        seen = [np.arange(len(target)), *(folds.bags[each] for each, _ in sides)]
        scorer = self._scorer(
            training,
            [each for bags in seen for each in problems_of(target, bags, self._sign(target))],
        )
        decisions = InstanceModel(scorer, self._sign(target)).decide(
            training.bags, training.workers
        )
        per_fold = np.split(decisions[folds.bags], len(seen), axis=1)[1:]
        return Tried(
            [values[held_out] for values, (_, held_out) in zip(per_fold, sides, strict=True)],
            lambda: InstanceModel(scorer.only(slice(rows)), self._sign(target)),
            needs_recentring=True,
        )

    def _learned_arrays(self, model: InstanceModel) -> Learned:
        """The SVM."""
        return model.scorer.arrays()

    def _restore(self, saved: SavedArrays, training: Training) -> InstanceModel:
        """The model that `_learned_arrays` came from."""
        bags, rows, sign = training.bags, n_rows(training.target), self._sign(training.target)
        intercepts = saved.take("intercepts", rows)
        if self.kernel == "linear":
            weights = saved.take("weights", rows, bags.n_features)
            return InstanceModel(LinearScorer(weights, intercepts), sign)
        support = saved.take_bags("support_instances", bags.n_features)
        prototypes = Prototypes.of_all(support, restored_frame(saved, bags.n_features))
        coefficients = saved.take("coefficients", rows, support.n_instances)
        return InstanceModel(RbfScorer(prototypes, coefficients, intercepts), sign)

    def _sign(self, target: Target) -> int:
        return witness_sign(target, reverse=self.reverse)

    def _scorer(
        self, training: Training, problems: list[BinaryProblem]
    ) -> LinearScorer | RbfScorer:
        bags, workers, progress = training.bags, training.workers, Progress(training)
        frame = frame_of(training, self.scaling, self.gamma)
        scorer: LinearScorer | RbfScorer = first_scorer(training, problems)
        sweeps = SWEEPS if bags.n_instances > self.pool_size else 1
        for sweep in range(sweeps):
            solutions = []
            for problem, scores in zip(problems, scorer.scores(bags, workers).T, strict=True):
                pool = _pool(training, problem, scores, self.pool_size)
                solutions.append(self._solve(training, frame, pool, scores[pool.rows], sweep == 0))
                progress.reach((sweep + len(solutions) / len(problems)) / sweeps, workers)
            with serial_blas():
                scorer = (_linear if self.kernel == "linear" else _rbf)(solutions, frame, bags)
        return scorer

    def _solve(
        self, training: Training, frame: Frame, pool: Pool, scores: Floats, is_first: bool
    ) -> _Solution:
        bags, workers = training.bags, training.workers
        kernel = -Prototypes.of(bags, pool.rows, frame).among_themselves(bags, workers)
        # To an SVM, minus half the squared distance is as good as the product.
        kernel = kernel / 2 if self.kernel == "linear" else np.exp(kernel, out=kernel)
        labels = self._examples(pool, scores, is_first)
        svm = SvmSettings(self.cost, self.balanced, False)
        for _ in range(self.rounds):
            used = np.flatnonzero(labels)
            target = ClassTarget(_SIDES, (labels[used] > 0).astype(np.int64))
            svm = svm._replace(weights=self._weights(pool, labels))
            machine = Machine.fit(kernel[np.ix_(used, used)], target, svm, workers)
            support = np.union1d(0, np.flatnonzero(machine.coefficients))
            coefficients, intercept = machine.coefficients[0, support], machine.intercepts[0]
            scores = np.einsum("s,si->i", coefficients, kernel[used[support]]) + intercept
            labels, before = self._examples(pool, scores, False), labels
            if np.array_equal(labels, before):
                break
        places = used[support]
        return _Solution(pool.rows[places], coefficients, scores[places].mean(), intercept)


def grid(settings: Settings, bags: BagSet) -> Axes:
    if settings["kernel"] == "linear":
        return {"cost": shared.COSTS}
    return shared.rbf_grid(settings, bags)


def _pool(training: Training, problem: BinaryProblem, scores: Floats, most: int) -> Pool:
    """The bags take turns to give their next highest instance."""
    chosen = even_sample(problem.positive.astype(np.int64), most, training.seed)
    bags, offsets = problem.bags[chosen], training.bags.offsets
    sizes = training.bags.sizes[bags]
    # The largest number per bag for which the pool is not too large.
    quota = bisect_right(range(1, most + 1), most, key=lambda each: np.minimum(sizes, each).sum())
    rows = [
        offsets[bag]
        + np.sort(np.argsort(-scores[offsets[bag] : offsets[bag + 1]], kind="stable")[:quota])
        for bag in bags
    ]
    kept = np.minimum(sizes, quota)
    return Pool(np.concatenate(rows), offsets_of(kept), np.repeat(problem.positive[chosen], kept))


def _linear(solutions: list[_Solution], frame: Frame, bags: BagSet) -> LinearScorer:
    weights, intercepts = np.zeros((len(solutions), bags.n_features)), np.zeros(len(solutions))
    for svm, (rows, coefficients, mean_score, _) in enumerate(solutions):
        support = bags.rows(rows)
        # The coefficients add up to 0, so the frame's centre drops out.
        weights[svm, frame.features] = (coefficients @ support)[frame.features] * frame.scale**2
        intercepts[svm] = mean_score - (support @ weights[svm]).mean()
    return LinearScorer(weights, intercepts)


def _rbf(solutions: list[_Solution], frame: Frame, bags: BagSet) -> RbfScorer:
    rows = np.unique(np.concatenate([each.rows for each in solutions]))
    coefficients = np.zeros((len(solutions), len(rows)))
    for row, each in zip(coefficients, solutions, strict=True):
        row[rows.searchsorted(each.rows)] = each.coefficients
    intercepts = np.array([each.intercept for each in solutions])
    return RbfScorer(Prototypes.of(bags, rows, frame), coefficients, intercepts)
