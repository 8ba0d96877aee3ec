"""The one path from a kernel matrix to decision values, through an SVM or a Cox model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.notices import Gravity, NoticeKind
from engine.runtime.threads import Workers
from engine.targets.goals import Goal, Hazards, Sides, Values
from engine.targets.target import Target
from .cox import fit_cox
from .smo import solve_dual

_MOST_STEPS = 10_000_000  # as in LIBSVM
_BAGS_PER_THREAD = 128  # smaller SVMs are solved before another thread would start
_LARGEST_ENTRY = 1e30  # beyond this, the solver's steps are lost in rounding
KERNEL_VALUES_AT_ONCE = 2**23  # between new bags and the training bags
UNFINISHED_NOTE = NoticeKind(
    "svm_not_converged",
    "The SVM stopped at its limit of steps before it converged, so its answers may be far off. "
    "Scale the features, normalise the kernel, or lower the cost.",
    Gravity.DOUBT,
)()


class SvmSettings(NamedTuple):
    cost: float
    balanced: bool
    normalize: bool
    weights: Floats | None = None  # of the examples, in place of those that `balanced` gives

    def divisor(self, variance: float) -> float:
        """Of a kernel with this variance. A tiny one is rounding noise: the bags are all alike."""
        return variance if self.normalize and variance >= 1e-14 else 1.0


@dataclass(frozen=True, eq=False)
class Machine:
    """A bag's decision values are coefficients @ K(training bags, bag) / its length + intercepts.

    Each class has a row, against the rest. Two classes share one row, that of the second.
    """

    coefficients: Floats  # rows x training bags; 0 unless the bag is a support vector
    intercepts: Floats
    normalize: bool

    @classmethod
    def fit(
        cls, kernel: Floats, target: Target, settings: SvmSettings, workers: Workers
    ) -> Machine:
        if target.needs_no_model:
            return cls(np.zeros((1, len(target))), np.zeros(1), settings.normalize)
        if not settings.normalize and not np.abs(kernel).max() < _LARGEST_ENTRY:
            raise SettingsError(
                "The kernel's values are too large for the SVM. Normalise the kernel or scale "
                "the features.",
                "normalize",
            )
        lengths = bag_lengths(kernel.diagonal(), settings.normalize)
        matrix = np.outer(lengths, lengths)
        np.divide(kernel, matrix, out=matrix)
        # A constant changes no SVM, but would use up digits.
        matrix -= matrix.mean()
        variance = settings.divisor(float(matrix.diagonal().mean()))
        matrix /= variance
        goals = target.for_machines()
        duals, intercepts = np.zeros((len(goals), len(matrix))), np.zeros(len(goals))

        def solve(row: int, worker: Workers) -> None:
            duals[row], intercepts[row] = _solve(matrix, goals[row], settings, worker)

        threads = min(len(goals), len(matrix) // _BAGS_PER_THREAD)
        workers.at_most(threads).for_each(range(len(goals)), solve)
        return cls(duals / (lengths * variance), intercepts, settings.normalize)

    @classmethod
    def restored(cls, saved: SavedArrays, target: Target, normalize: bool, width: int) -> Machine:
        """With coefficients for `width` support bags or vectors."""
        rows = n_rows(target)
        coefficients = saved.take("coefficients", rows, width)
        return cls(coefficients, saved.take("intercepts", rows), normalize)

    def on_support(self) -> tuple[Ints, Machine]:
        """The training bags that it needs, and itself with coefficients for only those."""
        used = np.flatnonzero(self.coefficients.any(axis=0))
        used = used if len(used) else np.zeros(1, np.int64)  # so that no matrix is empty
        return used, replace(self, coefficients=self.coefficients.take(used, axis=1))

    def arrays(self) -> Learned:
        return {"coefficients": self.coefficients, "intercepts": self.intercepts}

    def lengths(self, own: Floats) -> Floats:
        """What bags are divided by, given each one's kernel value with itself."""
        return bag_lengths(own, self.normalize)

    def decide(self, kernel: Floats, own: Floats) -> Floats:
        """Bags x rows, from the kernel of bags x training bags."""
        # Not BLAS, whose rounding of one row depends on how many there are.
        sums = np.einsum("qt,rt->qr", kernel, self.coefficients)
        return np.asarray(sums / self.lengths(own)[:, None] + self.intercepts)


def n_rows(target: Target) -> int:
    return target.outputs.n_decisions


def class_weights(members: Bools) -> Floats:
    """Per bag, such that the members and the rest weigh the same in all."""
    sides = members.astype(np.int64)
    return np.asarray(len(sides) / (2 * np.bincount(sides)[sides]))


class Loss(NamedTuple):
    """A row's loss per bag: its error times `highest` if that is above 0, else times `lowest`.

    For classes that is the hinge loss, and for numbers the absolute error.
    """

    wanted: Floats
    lowest: Floats
    highest: Floats
    mean: float = 0.0  # the fitted values are multiplied by `unit`, and this is then added
    unit: float = 1.0

    @classmethod
    def of(cls, goal: Sides | Values, settings: SvmSettings) -> Loss:
        if isinstance(goal, Values):
            costs = np.full(len(goal.standardised), float(settings.cost))
            return cls(goal.standardised, -costs, costs, goal.mean, goal.unit)
        members, known = goal
        costs = known * float(settings.cost)
        if settings.weights is not None:
            costs[known] *= settings.weights
        elif settings.balanced:
            costs[known] *= class_weights(members[known])
        return cls(np.where(members, 1.0, -1.0), -costs * ~members, costs * members)


def batches(n_bags: int, n_training: int) -> list[slice]:
    """New bags are classified so many at a time that their kernel values stay few."""
    step = max(1, KERNEL_VALUES_AT_ONCE // n_training)
    return [slice(start, start + step) for start in range(0, n_bags, step)]


def normalized(kernel: Floats) -> Floats:
    lengths = bag_lengths(kernel.diagonal(), True)
    return np.asarray(kernel / np.outer(lengths, lengths))


def bag_lengths(own: Floats, normalize: bool) -> Floats:
    return np.sqrt(np.where(own > 0, own, 1.0)) if normalize else np.ones(len(own))


def _solve(
    matrix: Floats, goal: Goal, settings: SvmSettings, workers: Workers
) -> tuple[Floats, float]:
    """One row's duals and intercept."""
    if isinstance(goal, Hazards):
        # Not BLAS, whose rounding depends on the number of threads.
        return fit_cox(partial(np.einsum, "ij,j->i", matrix), goal, settings.cost, workers.monitor)
    if isinstance(goal, Sides) and not goal.are_both_present:
        # An inner fold can hold out all of a rare class.
        return np.zeros(len(matrix)), 1.0 if goal.members.any() else -1.0
    loss = Loss.of(goal, settings)
    duals, intercept, converged = solve_dual(
        matrix, loss.wanted, (loss.lowest, loss.highest), _MOST_STEPS, workers
    )
    if not converged:
        workers.monitor.note([UNFINISHED_NOTE])
    return loss.unit * duals, loss.unit * intercept + loss.mean


def fold_decisions(
    kernel: Floats, target: Target, sides: tuple[Ints, Ints], svm: SvmSettings, workers: Workers
) -> Floats:
    """About a fold's held-out bags, from a kernel between all the bags that saw no label."""
    seen, held_out = sides
    machine = Machine.fit(kernel[np.ix_(seen, seen)], target[seen], svm, workers)
    return machine.decide(kernel[np.ix_(held_out, seen)], kernel.diagonal()[held_out])
