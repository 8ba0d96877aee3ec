"""`SoftMaximum`: a logistic regression on instances that learns from the bags' labels.

A bag's decision value is log(mean(exp(its instances' scores))), known as log-sum-exp pooling
(Ramon and De Raedt, "Multi Instance Neural Networks", 2000). With small weights that is the mean
score, and with large ones the highest, so it suits both common and rare witnesses.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import at_hand
from engine.methods.compute.frame import Frame
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import memory
from engine.methods.shared.inner_folds import MOST_INNER_BAGS, InnerFolds, Tried
from engine.methods.shared.instance_svm.model import InstanceModel, LinearScorer
from engine.methods.shared.instance_svm.start import (
    first_scorer,
    problems_of,
    sides_of,
    witness_sign,
)
from engine.methods.shared.moments import Moments
from engine.methods.shared.scaled_reading import ScalesAsItReads
from engine.methods.shared.svm import n_rows
from engine.methods.shared.vectors.summaries import POOLED
from engine.runtime.arrays import Floats
from engine.runtime.threads import Workers, serial_blas
from .descent import Goals, descend, soft_maximum
from .sample import InstanceSample, most_rows

SCALINGS = ("zscore", "none")
_FITS = 6  # of each scorer: one on all the training bags, and one in each inner fold


@dataclass(frozen=True, eq=False)
class SoftModel(InstanceModel):
    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        return self.sign * _bag_values(self.scorer.scores(bags, workers), bags)


class Fits(NamedTuple):
    """The scorers of one scaling and one side: those on all the bags, and then each fold's."""

    scorer: LinearScorer
    values: Floats  # the inner folds' bags x scorers


@dataclass(eq=False, repr=False, kw_only=True)
class SoftMaximum(ScalesAsItReads[SoftModel]):
    scaling: str = "zscore"  # one of `SCALINGS`
    reverse: bool = False  # as for MI-SVM
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    def _learn(self, training: Training) -> SoftModel:
        training = replace(training, bags=at_hand(training.bags))
        model: SoftModel = self._try_on(training, InnerFolds.of(training, MOST_INNER_BAGS)).model()
        return model

    def _try_on(self, training: Training, folds: InnerFolds) -> Tried:
        sign, rows = witness_sign(training.target, reverse=self.reverse), n_rows(training.target)
        every = training.once("soft maxima", lambda: _fit_every_variant(training, folds))
        scorer, values = every[self.scaling, sign]
        per_fold = np.split(sign * values, values.shape[1] // rows, axis=1)[1:]
        return Tried(
            [own[held_out] for own, (_, held_out) in zip(per_fold, folds.sides(), strict=True)],
            lambda: SoftModel(scorer.only(slice(rows)), sign),
            needs_recentring=True,
        )

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold = self._size(bags, n_training)
        scorers = _FITS * max(fold.n_rows, 2)
        rows = min(most_rows(bags, len(SCALINGS) * scorers), bags.n_instances)
        sample = rows * (16 * bags.n_values // bags.n_instances + 32 * scorers)
        start = max(memory.of_statistics(fold), 32 * n_training * fold.features_in_use)
        scores = 16 * scorers * bags.n_instances * min(n_training, MOST_INNER_BAGS) // len(bags)
        fitting = sample + 96 * scorers * bags.n_features + len(SCALINGS) * scores
        summaries = self._memory_kept(bags, n_training).shared
        return memory.of_reading(fold) + summaries + max(start, fitting)

    def _memory_kept(self, bags: BagSet, n_training: int) -> memory.Kept:
        """It starts from the vectors of unscaled `Pooled`."""
        length = len(POOLED) * self._size(bags, n_training).features_in_use
        return memory.Kept(0, (POOLED, "none"), 8 * length * n_training)

    def _learned_arrays(self, model: SoftModel) -> Learned:
        return model.scorer.arrays()

    def _restore(self, saved: SavedArrays, training: Training) -> SoftModel:
        rows, width = n_rows(training.target), training.bags.n_features
        scorer = LinearScorer(saved.take("weights", rows, width), saved.take("intercepts", rows))
        return SoftModel(scorer, witness_sign(training.target, reverse=self.reverse))


def _fit_every_variant(training: Training, folds: InnerFolds) -> dict[tuple[str, int], Fits]:
    """By scaling and sign. They are fitted together, so that they share each pass over the data."""
    bags, target, workers = training.bags, training.target, training.workers
    signs = sorted({witness_sign(target, reverse=reverse) for reverse in (False, True)})
    seen = [np.arange(len(target)), *(folds.bags[each] for each, _ in folds.sides())]
    problems = [each for sign in signs for some in seen for each in problems_of(target, some, sign)]
    moments, first = Moments.of_training(training), first_scorer(training, problems)
    features = moments.varying
    frame = Frame(features, moments.mean[features], 1 / moments.divisor("zscore")[features])
    sample = InstanceSample.of(
        training, frame, first, most_rows(bags, len(SCALINGS) * len(problems))
    )
    goals = Goals.of(sides_of(problems, len(bags))[:, :, sample.bags])
    weights = np.zeros((len(SCALINGS), len(problems), bags.n_features))
    intercepts = np.zeros(weights.shape[:2])

    def fit(number: int, worker: Workers) -> None:
        start, units = _start(SCALINGS[number], first, sample, frame)
        found, intercepts[number] = descend(sample, goals, start, units, worker.monitor)
        weights[number][:, features] = found * frame.scale
        # The scorers take instances as they come, so the centring goes into the intercepts.
        [centring] = sample.matrix[:1] @ found.T - bags.rows(sample.rows[:1]) @ weights[number].T
        intercepts[number] += centring

    with serial_blas():
        workers.at_most(bags.n_values // 2**17).for_each(range(len(SCALINGS)), fit)
    scorer = LinearScorer(weights.reshape(-1, bags.n_features), intercepts.ravel())
    judged = bags if len(folds.bags) == len(bags) else bags[folds.bags]
    values = _bag_values(scorer.quick_scores(judged, workers), judged)
    variants, each = [(s, sign) for s in SCALINGS for sign in signs], len(problems) // len(signs)
    parts = (slice(at, at + each) for at in range(0, values.shape[1], each))
    return {
        variant: Fits(scorer.only(part), values[:, part])
        for variant, part in zip(variants, parts, strict=True)
    }


def _start(
    scaling: str, first: LinearScorer, sample: InstanceSample, frame: Frame
) -> tuple[Floats, Floats]:
    """The first weights, and each feature's unit in standard deviations.

    Unscaled features start from 0, which is a start from the bags' means.
    """
    weights = first.weights[:, frame.features] / frame.scale
    if scaling == "none":
        deviations = frame.scale.min() / frame.scale
        return 0 * weights, deviations / np.sqrt(np.mean(deviations**2))
    spreads = sample.scores(weights).std(axis=1, keepdims=True)
    return weights / np.where(spreads > 1e-6, spreads, 1), np.ones(len(frame.features))


def _bag_values(scores: Floats, bags: BagSet) -> Floats:
    return np.asarray(soft_maximum(scores.T.copy(), bags.offsets)[0] - np.log(bags.sizes)).T
