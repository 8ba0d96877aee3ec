"""Runs folds that make choices before they answer: settings, a calibration or a threshold.

Each chooses on its validation bags or, if it has none, on folds inside its training bags.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import INNER_FOLDS, group_numbers, inner_splits
from engine.data.splits import Splits
from engine.data.targets import Target
from engine.methods.contract.answers import Answers, in_bag_order
from engine.methods.contract.cross_validation import Finished, post_folds
from engine.methods.contract.method import Candidate
from engine.methods.contract.training import Fold
from engine.methods.registry import METHODS
from engine.runtime.arrays import Ints
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.tasks import Advance, run_tasks
from .decisions.rule import Rule
from .job import Job
from .protocols import Plan
from .tuning.nested import choose

_CLASS_MISSING = (
    "The validation bags lack a class, so folds inside the training bags were used in their place."
)


class Choices(NamedTuple):
    """Those of each fold, repeat by repeat. Empty if the job leaves nothing to choose."""

    settings: tuple[Candidate, ...] = ()
    thresholds: tuple[float, ...] = ()


def answer_with_choices(job: Job, plan: Plan, monitor: Monitor) -> tuple[list[Answers], Choices]:
    """The answers per repeat, and what each fold chose."""
    pool, splits, label = plan.pool, plan.splits, METHODS[job.method].label
    names = splits.fold_names()
    monitor.expect(splits.pairs_per_fold(pool.sizes) + _validation_pairs(job, plan))
    count, stage = len(names), f"Tuning {label}" if job.tune else label
    chosen: list[Candidate] = []
    rules: list[Rule] = []
    folds: list[tuple[Ints, Answers]] = []

    def progress(done: float) -> None:
        monitor.report(f"{stage}, fold {min(int(done) + 1, count)} of {count}", done / count)

    def finished() -> Iterator[Finished]:
        work = partial(_one_fold, job.for_task(pool), plan.target, splits)
        for candidate, rule, fold in run_tasks(work, names, monitor, job.scheduler, progress):
            chosen.append(candidate)
            rules.append(rule)
            folds.append(fold[1:])
            yield fold

    repeats = post_folds(finished(), monitor)
    if not splits.tested.all():
        repeats = [_about_every_query(numbers, splits.queries, folds) for numbers in splits.folds]
    thresholds = tuple(rule.threshold for rule in rules if rule.threshold is not None)
    return repeats, Choices(tuple(chosen) if job.tune else (), thresholds)


def rule_inside(
    job: Job, settings: Candidate, bags: BagSet, target: Target, repeat: int, monitor: Monitor
) -> Rule:
    """Learned from a cross-validation of these training bags."""
    if not job.learns_rule:
        return Rule(threshold=None if job.threshold is None else float(job.threshold))
    answers = answers_inside(job, settings, bags, target, repeat, monitor)
    if answers is None:
        raise SettingsError(
            "The training bags are too few to calibrate or to choose a threshold on.",
            "calibrate" if job.calibrate else "threshold",
        )
    return Rule.learned(answers, target, job.calibrate, job.wanted_threshold, monitor)


def answers_inside(
    job: Job,
    settings: Candidate,
    bags: BagSet,
    target: Target,
    repeat: int,
    monitor: Monitor,
    most_folds: int = INNER_FOLDS,
) -> Answers | None:
    """About these training bags, from a cross-validation of them. None if they are too few."""
    groups = group_numbers(bags, np.arange(len(bags)))
    splits = inner_splits(target.codes, groups, job.seed + repeat, most_folds)
    if splits is None:
        return None
    estimator = job.estimator(**settings).set_params(random_state=job.seed + repeat)
    with ChildMonitor(monitor) as child:
        answers: Answers = estimator.answer_folds(bags, target, splits, child)[0]
    return answers


def validation_bags(target: Target, splits: Splits, name: tuple[int, int]) -> Ints:
    """Those of the classes that the fold learns, or none unless they have all of these."""
    bags = splits.validation(name[1])
    if len(bags) == 0:
        return bags
    learned = target.codes[splits.sides(*name)[0]]
    return bags[np.isin(target.codes[bags], learned) & np.isin(learned, target.codes[bags]).all()]


def _validation_pairs(job: Job, plan: Plan) -> int:
    sizes, splits = plan.pool.sizes, plan.splits
    return sum(
        int(sizes[bags].sum() * sizes[splits.sides(*name)[0]].sum())
        for name in (splits.fold_names() if job.learns_rule else ())
        if len(bags := validation_bags(plan.target, splits, name))
    )


def _one_fold(
    job: Job,
    target: Target,
    splits: Splits,
    name: tuple[int, int],
    monitor: Monitor,
    advance: Advance,
) -> tuple[Candidate, Rule, Finished]:
    repeat, (training, held_out) = name[0], splits.sides(*name)
    seen, known = job.data[training], target[training]
    validation = validation_bags(target, splits, name)
    if (job.tune or job.learns_rule) and len(splits.validation(name[1])) and not len(validation):
        monitor.note([_CLASS_MISSING])
    candidate: Candidate = {}
    if job.tune and len(validation):
        both = np.append(training, validation)
        places = np.arange(len(training), len(both))
        candidate = choose(job, job.data[both], target[both], repeat, monitor, advance, places)
    elif job.tune:
        candidate = choose(job, seen, known, repeat, monitor, advance)
    asked = np.append(held_out, validation) if job.learns_rule else held_out
    fold = Fold(seen, known, job.data[asked], repeat)
    answers = job.estimator(**candidate).answer_one_fold(fold, monitor)
    tested, validated = map(answers.rows, np.split(np.arange(len(asked)), [len(held_out)]))
    if len(validated.codes):
        rule = Rule.learned(
            validated, target[validation], job.calibrate, job.wanted_threshold, monitor
        )
    else:
        rule = rule_inside(job, candidate, seen, known, repeat, monitor)
    return candidate, rule, (repeat, held_out, rule.applied(tested, target.classes.positive))


def _about_every_query(numbers: Ints, queries: Ints, folds: list[tuple[Ints, Answers]]) -> Answers:
    """Each bag's answer from the fold that `numbers` gives it."""
    parts = []
    for number in np.unique(numbers[queries]).tolist():
        bags, answers = folds[number]
        rows = np.flatnonzero(numbers[bags] == number)
        parts.append((bags[rows], answers.rows(rows)))
    return in_bag_order(parts)
