"""Nested tuning: each training fold chooses its settings by a cross-validation of its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..answers import Answers, in_bag_order
from ..arrays import Ints
from ..bags import BagSet
from ..estimator import post_folds
from ..evaluation.folds import group_numbers, stratified_splits
from ..evaluation.job import Job
from ..evaluation.metrics import measure
from ..evaluation.protocols import NewBags, Plan
from ..labels import Classes
from ..methods import METHODS
from ..monitor import Monitor
from ..splits import Splits
from .errand import Errand
from .grid import Candidate, is_citation_knn, nested_candidates
from .routes import outcomes
from .trials import Trials

INNER_FOLDS = 5


def tuned_answers(
    job: Job, plan: Plan, monitor: Monitor
) -> tuple[list[Answers], tuple[Candidate, ...]]:
    """The answers per repeat, and what each fold chose."""
    pool, splits, label = plan.pool, plan.splits, METHODS[job.method].label
    named = pool
    if isinstance(job.protocol, NewBags):  # whose pool has no groups
        named = job.data[job.data.labelled]
    monitor.expect(splits.pairs_per_fold(pool.sizes))
    count = sum(1 for _ in splits.each_fold())
    folds: list[list[tuple[Ints, Answers]]] = [[] for _ in range(splits.repeats)]
    chosen: list[Candidate] = []

    def advance(step: int, done: float) -> None:
        monitor.report(f"Tuning {label}, fold {step + 1} of {count}", (step + done) / count)

    for step, (repeat, training, held_out) in enumerate(splits.each_fold()):
        seen, codes = pool[training], plan.codes[training]
        grouped = replace(seen, groups=None if named.groups is None else named.groups[training])
        progress = partial(advance, step)
        chosen.append(choose(job, grouped, codes, plan.classes, repeat, monitor, progress))
        answers = job.estimator(**chosen[-1]).answer_fold(
            seen, codes, plan.classes, pool[held_out], repeat, monitor
        )
        folds[repeat].append((held_out, answers))
        post_folds(folds, monitor)
    return [in_bag_order(repeat) for repeat in folds], tuple(chosen)


def choose(
    job: Job,
    bags: BagSet,
    codes: Ints,
    classes: Classes,
    repeat: int,
    monitor: Monitor,
    advance: Callable[[float], None],
) -> Candidate:
    """The best candidate for these training bags, or no change if they are too few to tell."""
    present = classes.among(codes)
    codes = np.searchsorted(present.values, classes.values[codes])
    seed, candidates = job.seed + repeat, nested_candidates(job)
    splits = _inner_splits(job, codes, group_numbers(bags, np.arange(len(bags))), seed)
    if len(present) < 2 or splits is None:
        return {}
    merits = np.empty(len(candidates))
    with Errand(monitor) as errand:
        trials = Trials(
            job, candidates, bags, codes, present, splits, seed, errand, advance, nested=True
        )
        for number, repeats in outcomes(trials):
            merits[number] = np.mean([_merit(codes, answers, present) for answers in repeats])
    return candidates[int(merits.argmax())]


def _merit(truth: Ints, answers: Answers, classes: Classes) -> float:
    """Accuracy alone ties often and is noisy on few bags, so AUC counts as much."""
    measures = measure(truth, answers.codes, answers.scores, classes)
    return measures.balanced_accuracy + measures.auc


def _inner_splits(job: Job, codes: Ints, groups: Ints | None, seed: int) -> Splits | None:
    if groups is not None and groups.max() == 0:
        groups = None
    if is_citation_knn(job):  # leaving out each in turn costs no more than one search
        units = np.arange(len(codes)) if groups is None else groups
        return Splits.of(units, len(codes)) if len(codes) > 2 else None
    n_folds = min(INNER_FOLDS, int(np.bincount(codes).max()))
    if groups is not None:
        n_folds = min(n_folds, int(groups.max()) + 1)
    return stratified_splits(codes, groups, n_folds, 1, seed) if n_folds > 1 else None
