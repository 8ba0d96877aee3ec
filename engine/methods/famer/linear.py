"""FAMER's linear solver: the SVM of `svm`, in time and memory linear in the number of bags.

Formula (3.6) is a product of two vectors, each a bag's weighted histogram and one constant. So the
SVM can keep a number per bin, and needs no bags x bags matrix.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.data.pieces import at_hand
from engine.methods.compute.simd import aligned
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.live import shown_bags
from engine.methods.contract.training import Training
from engine.methods.shared.cox import fit_cox
from engine.methods.shared.svm import Loss, Machine, SvmSettings, bag_lengths
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers
from engine.targets.goals import Hazards, Values
from .coded_bags import CodedBags
from .collisions import collision_matrix
from .descent import Geometry, Solution, best_intercept, descend
from .hashes import HashSettings, draw_hashes
from .hashing import histograms
from .model import FamerModel, WeightSettings, bags_at_once, class_members, famer_kernel

# float32 tables are faster, but lose the differences between bags that are nearly alike.
_LEAST_SPREAD_FOR_SINGLES = 0.05


@dataclass(frozen=True, eq=False)
class WeighedBags:
    """The training bags, hashed, and the weights that their labels give the bins."""

    coded: CodedBags
    weights: Floats  # per bin
    occupied: Ints  # the bins that hold a training instance

    @classmethod
    def of(
        cls, training: Training, hashing: HashSettings, weighting: WeightSettings
    ) -> WeighedBags:
        def counted() -> tuple[CodedBags, Floats]:
            bags, workers = at_hand(training.bags), training.workers
            coded = CodedBags(bags, draw_hashes(bags, hashing, training.seed, workers))
            target = training.target.as_classes()
            members = class_members(target.codes, len(target.classes))
            return coded, coded.hashes.per_bin(coded.weighted_sums(members, workers))

        coded, class_counts = training.once(("coded", hashing), counted)
        return cls(coded, weighting.weights(class_counts), np.flatnonzero(class_counts.any(axis=0)))

    def sample(self, training: Training) -> tuple[Ints, Floats]:
        """A few bags to show, and their collisions. The solver itself computes none."""
        hashes, workers = self.coded.hashes, training.workers
        shown = shown_bags(training.target.as_classes().codes, bags_at_once(hashes.n_bins, 8))
        bags = self.coded.bags[shown]
        counts = histograms(bags, hashes, np.zeros_like(shown), workers)
        return shown, collision_matrix(counts, bags.sizes, self.weights, hashes.n_hashes, workers)

    def solve(self, training: Training, gamma: float, settings: SvmSettings) -> FamerModel:
        coded, bags, workers = self.coded, training.bags, training.workers
        weights, n_hashes = coded.hashes.as_table(self.weights), coded.hashes.n_hashes
        own = coded.squares(weights, workers) / bags.sizes**2 / n_hashes
        lengths = bag_lengths(famer_kernel(own, gamma), settings.normalize)
        # A bag's vector is (scale √W ∘ T, constant).
        root = np.sqrt(-np.expm1(-gamma) / n_hashes)
        scales, constants = root / (bags.sizes * lengths), np.exp(-gamma / 2) / lengths
        squares = own * -np.expm1(-gamma) / lengths**2
        geometry, variance = self._centred(scales, constants, squares, settings, training)
        goals = training.target.for_machines()

        def tables_of(duals: Floats) -> Floats:
            """Afresh and in float64, so that no rounding of the descent stays in the model."""
            return np.asarray(coded.weighted_sums(duals * scales, workers) * weights / variance)

        def decisions_of(duals: Floats, table: Floats) -> Floats:
            offset = (duals * constants).sum() * constants / variance
            return np.asarray(coded.products(table, workers) * scales + offset)

        duals, intercepts = np.zeros((len(goals), len(bags))), np.zeros(len(goals))
        losses: dict[int, Loss] = {}
        for row, goal in enumerate(goals):
            if isinstance(goal, Hazards):
                duals[row], intercepts[row] = fit_cox(
                    lambda each: decisions_of(each, tables_of(each[None])[0]),
                    goal,
                    settings.cost,
                    workers.monitor,
                )
            elif isinstance(goal, Values) and not training.target.varies:
                intercepts[row] = goal.mean
            elif isinstance(goal, Values) or goal.are_both_present:
                losses[row] = Loss.of(goal, settings)
            elif not training.target.needs_no_model:
                intercepts[row] = 1.0 if goal.members.any() else -1.0
        solutions = _descend_all(coded, geometry, list(losses.values()), training)
        for row, solution in zip(losses, solutions, strict=True):
            duals[row] = solution.coefficients
        tables, unit = tables_of(duals), 1.0
        for row, loss in losses.items():
            intercept, unit = best_intercept(decisions_of(duals[row], tables[row]), loss), loss.unit
            intercepts[row] = unit * intercept + loss.mean
        return FamerModel(
            coded.hashes,
            self.weights,
            gamma,
            Machine(unit * duals / (lengths * variance), intercepts, settings.normalize),
            coded.hashes.per_bin(tables) * (root * unit),
            bags.n_instances,
            "linear",
            all(each.converged for each in solutions),
        )

    def _centred(
        self,
        scales: Floats,
        constants: Floats,
        squares: Floats,
        settings: SvmSettings,
        training: Training,
    ) -> tuple[Geometry, float]:
        """The vectors about their mean, under the kernel divided by the second value."""
        coded, workers = self.coded, training.workers
        weights = coded.hashes.as_table(self.weights)
        mean = coded.weighted_sums(scales[None] / len(scales), workers)[0] * weights
        shifts = scales * coded.products(mean, workers)
        shifts -= shifts.mean() / 2
        spreads, constants = np.maximum(squares - 2 * shifts, 0), constants - constants.mean()
        if spreads.mean() > _LEAST_SPREAD_FOR_SINGLES * squares.mean():
            weights, doubles = aligned(weights.shape), weights
            weights[:] = doubles
        spreads += constants**2
        variance = settings.divisor(float(spreads.mean()))
        root = np.sqrt(variance)
        return (
            Geometry(
                weights, scales / root, constants / root, shifts / variance, spreads / variance
            ),
            variance,
        )


def _descend_all(
    coded: CodedBags, geometry: Geometry, losses: list[Loss], training: Training
) -> list[Solution]:
    """Solving takes most of a fold's time, so it is what settles the training bags' pairs."""
    workers = training.workers
    solvers = workers.at_most(len(losses) if coded.fits else 1)
    solutions: dict[int, Solution] = {}

    def solve(row: int, worker: Workers) -> None:
        advance = partial(Progress(training, len(losses)).reach, workers=worker)
        hashers = worker if solvers.threads > 1 else workers
        solutions[row] = descend(coded, geometry, losses[row], training.seed, advance, hashers)
        advance(1)

    solvers.for_each(range(len(losses)), solve)
    return [solutions[row] for row in range(len(losses))]
