"""Nested tuning: each training fold chooses its settings by a cross-validation of its own."""

from functools import partial

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import group_numbers, inner_splits
from engine.data.splits import Splits
from engine.data.targets import Target
from engine.evaluation.job import Job
from engine.methods.contract.answers import Answers
from engine.methods.contract.method import Candidate
from engine.methods.contract.quick_scores import quick_auc, quick_balanced_accuracy, quick_r2
from engine.methods.contract.trials import Trials
from engine.methods.registry import METHODS
from engine.runtime.arrays import Ints
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.tasks import Advance
from .grid import nested_candidates
from .tasks import outcomes, splits_that_test


def choose(
    job: Job,
    bags: BagSet,
    target: Target,
    repeat: int,
    monitor: Monitor,
    advance: Advance,
    validation: Ints | None = None,
) -> Candidate:
    """The best candidate for these bags, or no change if they are too few to tell.

    If some of them are `validation` bags, it is judged on those, and learns from the others.
    """
    target, seed, candidates = target.narrowed(), job.seed + repeat, nested_candidates(job)
    if len(candidates) == 1:
        return candidates[0]
    everyone = np.arange(len(bags))
    if validation is None:
        splits = _inner_splits(job, target.codes, group_numbers(bags, everyone), seed)
    else:
        splits = splits_that_test(validation, len(bags), job.estimator())
    judged = everyone if validation is None else validation
    if not target[judged].varies or splits is None:
        return {}
    rows, truth = np.searchsorted(splits.queries, judged), target[judged]
    merits = np.empty(len(candidates))
    with ChildMonitor(monitor) as child:
        nested = validation is None
        trials = Trials(
            job.estimator(), candidates, bags, target, splits, seed, child, advance, nested=nested
        )
        for number, repeats in outcomes(trials, job.scheduler, partial(_merit, truth, rows)):
            merits[number] = np.mean(repeats)
    return candidates[int(merits.argmax())]


def _merit(target: Target, rows: Ints, answers: Answers) -> float:
    """Accuracy alone ties often and is noisy on few bags, so AUC counts as much."""
    answers = answers.rows(rows)
    if target.numbers is not None:
        return quick_r2(target.numbers, answers.predictions)
    return quick_balanced_accuracy(target, answers.codes) + quick_auc(target, answers.scores)


def _inner_splits(job: Job, codes: Ints, groups: Ints | None, seed: int) -> Splits | None:
    if not METHODS[job.method].tuning.leaves_one_out:
        return inner_splits(codes, groups, seed)
    units = np.arange(len(codes)) if groups is None or groups.max() == 0 else groups
    return Splits.of(units, len(codes)) if len(codes) > 2 else None
