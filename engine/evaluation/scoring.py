"""Gives a result its scores and their intervals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.data.targets import UNKNOWN
from engine.methods.contract.answers import Answers
from engine.methods.contract.live import FOLDS
from engine.runtime.arrays import Bools, Floats
from .decisions.rule import Rule
from .decisions.thresholds import PICKED_ON_TEST_BAGS
from .intervals.bootstrap import Bootstrap, Interval, units_of
from .intervals.class_scores import opened_if_perfect, weighted_class_scores
from .metrics import as_ranked, folds_of, score
from .number_scores import score_numbers, weighted_number_scores
from .result import NumberScores, Result, Scores

# How the warnings begin that another threshold can make untrue.
_ABOUT_PREDICTIONS = ("Every bag was predicted", "This run’s accuracy", PICKED_ON_TEST_BAGS)


def scored(result: Result) -> Result:
    """The same result, with scores and intervals that are worked out when first read."""
    later: dict[str, Any] = {
        "scores": partial(_scores, result),
        "intervals": partial(_intervals, result),
    }
    return replace(result, **later)


def at_threshold(result: Result, threshold: float) -> Result:
    """As if the run had had this threshold, which was picked by looking at its own answers."""
    rule, positive = Rule(threshold=threshold), result.classes.positive
    kept = [text for text in result.warnings if not text.startswith(_ABOUT_PREDICTIONS)]
    posted = dict(result.posted)
    if FOLDS in posted:
        posted[FOLDS] = [(*fold, rule.applied(each, positive)) for *fold, each in posted[FOLDS]]
    moved = replace(
        result,
        job=replace(result.job, threshold=threshold),
        repeats=tuple(rule.applied(answers, positive) for answers in result.repeats),
        posted=posted,
        warnings=(*kept, PICKED_ON_TEST_BAGS),
        thresholds=(threshold,) * len(result.splits.fold_names()),
    )
    return scored(moved)


def ranked_repeats(result: Result) -> list[Answers]:
    return [as_ranked(result.job, answers) for answers in result.repeats]


def bootstrap_of(result: Result) -> Bootstrap:
    """Of the rows with a known label."""
    units, _ = units_of(result.queried, result.bags[result.truth != UNKNOWN])
    return Bootstrap.of(units, result.job.seed)


def weighted_scores(result: Result, draws: Bootstrap) -> dict[str, Floats]:
    """Each headline score, under each weighting of the rows with a known label."""
    return _weighted(result, draws, result.repeats, result.tested)


def fold_scores(result: Result) -> dict[str, Floats]:
    """Each headline score as repeats x folds of a cross-validation. NaN marks an undefined one."""
    known, found = result.truth != UNKNOWN, []
    for answers, folds, tested in zip(result.repeats, result.folds, result.tested, strict=True):
        each_fold = Bootstrap(np.eye(result.folds.max() + 1), folds[known])
        found.append(_weighted(result, each_fold, [answers], tested[None]))
    return {name: np.array([repeat[name] for repeat in found]) for name in found[0]}


def _weighted(
    result: Result, draws: Bootstrap, repeats: Sequence[Answers], tested: Bools
) -> dict[str, Floats]:
    if result.job.is_regression:
        return weighted_number_scores(draws, result.numbers, repeats, tested)
    ranked = [as_ranked(result.job, answers) for answers in repeats]
    return weighted_class_scores(draws, result.truth, ranked, result.classes, tested)


def _scores(result: Result) -> Scores | NumberScores | None:
    folds = folds_of(result.job, result.splits)
    if result.job.is_regression:
        return score_numbers(result.numbers, result.repeats, folds, result.tested)
    return score(result.truth, ranked_repeats(result), result.classes, folds, result.tested)


def _intervals(result: Result) -> dict[str, Interval]:
    if result.queried.labels is None or np.count_nonzero(result.truth != UNKNOWN) < 2:
        return {}
    draws = bootstrap_of(result)
    found = {name: draws.interval(each) for name, each in weighted_scores(result, draws).items()}
    intervals = {name: interval for name, interval in found.items() if interval}
    if result.job.is_regression:
        return intervals
    return opened_if_perfect(intervals, draws, result.truth, result.classes)
