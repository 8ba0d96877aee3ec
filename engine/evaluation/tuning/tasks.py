"""Splits the trials of a search into tasks, so that as much work as possible stays shared."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.data.balanced_splits import BalancedSplits
from engine.data.splits import Splits
from engine.methods.contract.capabilities import SharesFolds, SharesTrials
from engine.methods.contract.trials import Trials, one_by_one
from engine.runtime.arrays import Ints
from engine.runtime.monitor import Monitor
from engine.runtime.tasks import Advance, ignore_progress, run_tasks
from engine.targets.answers import Answers, in_bag_order

T = TypeVar("T")


class _Task(NamedTuple):
    numbers: list[int]  # candidates that share work
    repeat: int
    fold: int | None  # None for all of the repeat's


def outcomes(
    trials: Trials, scheduler: str | None, judge: Callable[[Answers], T]
) -> Iterator[tuple[int, list[T]]]:
    """Each candidate's number, and what `judge` made of its answers in each repeat.

    Answers are judged as they come, since with many classes all candidates' would fill the memory.
    `judge` must be picklable.
    """
    splits, estimator = trials.splits, trials.estimator
    cheap = estimator._cheap_settings(splits) if isinstance(estimator, SharesTrials) else ()
    sets, parts = trials.alike(range(len(trials.candidates)), cheap), _parts(trials)
    tasks = [_Task(numbers, *part) for numbers in sets for part in parts]
    # The caller's monitor may not be picklable, and each task gets its own.
    sent = replace(trials, monitor=Monitor(traced=False), advance=ignore_progress)
    values = run_tasks(
        partial(_perform, sent, judge),
        tasks,
        trials.monitor,
        scheduler,
        lambda done: trials.advance(done / len(tasks)),
    )
    found: dict[int, list[tuple[Ints, list[Any]]]] = defaultdict(list)
    for task, value in zip(tasks, values, strict=True):
        found[task.repeat].append(value)
        if (task.repeat, task.fold) == parts[-1]:
            for place, number in enumerate(task.numbers):
                if task.fold is None:  # each repeat was one task, which judged its own answers
                    yield number, [judged[place] for [(_, judged)] in found.values()]
                else:
                    yield number, [judge(_joined(folds, place)) for folds in found.values()]
            found.clear()


def _parts(trials: Trials) -> list[tuple[int, int | None]]:
    """The repeat and the fold of each task. Folds that share work stay in one task."""
    splits = trials.splits
    shares_work = trials.nested or isinstance(trials.estimator, SharesFolds)
    if isinstance(splits, BalancedSplits) or (splits.is_cross_validation and not shares_work):
        return list(splits.fold_names())
    return [(repeat, None) for repeat in range(splits.repeats)]


def _perform(
    trials: Trials, judge: Callable[[Answers], Any], task: _Task, monitor: Monitor, advance: Advance
) -> tuple[Ints, list[Any]]:
    """The held-out bags, and each candidate's answers about them: judged, if they are complete."""
    if task.fold is None:
        splits = Splits(trials.splits.folds[task.repeat][None], trials.splits.queries)
        held_out, rows = splits.queries, np.arange(len(splits.queries))
    else:
        training, held_out = trials.splits.sides(task.repeat, task.fold)
        kept = np.union1d(training, held_out)
        trials = replace(
            trials, target=trials.target.seen_by(trials.splits, task.repeat, task.fold)
        )
        if len(kept) < len(trials.bags):
            trials = replace(trials, bags=trials.bags[kept], target=trials.target[kept])
        places = np.searchsorted(kept, held_out)
        splits = splits_that_test(places, len(kept), trials.estimator)
        rows = np.searchsorted(splits.queries, places)
    estimator = copy(trials.estimator)
    estimator.random_state += task.repeat
    part = replace(
        trials,
        estimator=estimator,
        candidates=[trials.candidates[number] for number in task.numbers],
        splits=splits,
        seed=trials.seed + task.repeat,
        monitor=monitor,
        advance=advance,
    )
    run = estimator._run_trials if isinstance(estimator, SharesTrials) else one_by_one
    found = {
        place: judge(answers) if task.fold is None else answers.rows(rows)
        for place, (answers,) in run(part)
    }
    return held_out, [found[place] for place in range(len(found))]


def splits_that_test(bags: Ints, n_bags: int, estimator: object) -> Splits:
    """Splits in which these bags are classified from the others."""
    if isinstance(estimator, SharesFolds):  # whose candidates share work only in a cross-validation
        return Splits.of(np.isin(np.arange(n_bags), bags), n_bags)
    return Splits.holding_out(bags, n_bags)


def _joined(folds: list[tuple[Ints, list[Answers]]], place: int) -> Answers:
    return in_bag_order([(bags, answers[place]) for bags, answers in folds])
