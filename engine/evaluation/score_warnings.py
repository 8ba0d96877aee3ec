"""What a finished run's answers and data say about its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.giveaways import giveaway_notices
from engine.data.split_columns import split_columns
from engine.data.targets import AS_NUMBERS, UNKNOWN
from engine.methods.contract.live import FOLDS
from engine.methods.registry import AUTO_METHOD
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, Notice, NoticeKind, doubts_among
from .decisions.rule import Rule
from .decisions.thresholds import (
    FIXED,
    PICKED_ON_TEST_BAGS,
    THRESHOLD_PICKED_ON_TEST_BAGS,
    TOO_FEW_FOR_AIM,
)
from .result import Result
from .scores.auc import rankings
from .scores.by_column import confounding_notice
from .scores.tested import Tested

TRY_AUTO = f"The method {AUTO_METHOD} tries several methods and scalings, and may find more."
_FEWEST_BAGS = 10  # to judge by
_DEVIATIONS = 1.96  # of the score of random answers

ONE_PREDICTION = NoticeKind("one_prediction", "Every bag was predicted as {label!r}{remark}")
AUC_OF_GUESSING = NoticeKind(
    "auc_of_guessing",
    "This run is no better than chance: random scores could give such an AUC.{advice}",
)
ACCURACY_OF_GUESSING = NoticeKind(
    "accuracy_of_guessing",
    "This run’s accuracy is no better than always naming the commonest class.{advice}",
)
R2_OF_GUESSING = NoticeKind(
    "r2_of_guessing", "This run is hardly better than always predicting the mean, or worse.{advice}"
)
UNKNOWN_LABELS = NoticeKind(
    "unknown_labels",
    "{problem}. Bags with such labels ({count}) are left out of the scores.",
    Gravity.DOUBT,
)
# Another threshold can make these untrue.
_ABOUT_PREDICTIONS = (
    ONE_PREDICTION,
    ACCURACY_OF_GUESSING,
    THRESHOLD_PICKED_ON_TEST_BAGS,
    TOO_FEW_FOR_AIM,
)


def with_warnings(result: Result, unknown_labels: Sequence[Any], monitor: Monitor) -> Result:
    job, has_scores = result.job, len(result.scored) > 0
    warnings: list[str] = [AS_NUMBERS] if job.is_regression and job.task is None else []
    warnings += result.warnings
    if has_scores:
        warnings += doubts_among((*job.data.warnings, *result.queried.warnings))
        warnings += () if job.is_regression else giveaway_notices(job.data, monitor)
        warnings += _confounding(result, monitor)
    warnings += [*_one_prediction(result), *_no_signal(result)]
    if unknown_labels:
        problem = f"No training bag has the label {unknown_labels[0]!r}"
        if job.is_regression:
            problem = f"The label {unknown_labels[0]!r} is no number"
        warnings.append(UNKNOWN_LABELS(problem=problem, count=len(unknown_labels)))
    return replace(result, warnings=tuple(dict.fromkeys(warnings)))


def suggests_auto(result: Result) -> bool:
    """Whether the run found nothing, by a method that tries only one thing."""
    kinds = (AUC_OF_GUESSING, ACCURACY_OF_GUESSING, R2_OF_GUESSING)
    return result.job.method != AUTO_METHOD and any(k.is_among(result.warnings) for k in kinds)


def at_threshold(result: Result, threshold: float) -> Result:
    """As if the run had had this threshold, which was picked by looking at its own answers."""
    rule, positive = Rule(threshold=threshold), result.classes.positive
    kept = [w for w in result.warnings if not any(kind.matches(w) for kind in _ABOUT_PREDICTIONS)]
    posted = dict(result.posted)
    if FOLDS in posted:
        posted[FOLDS] = [(*fold, rule.applied(each, positive)) for *fold, each in posted[FOLDS]]
    return replace(
        result,
        job=replace(result.job, threshold=threshold),
        repeats=tuple(rule.applied(answers, positive) for answers in result.repeats),
        posted=posted,
        warnings=(*kept, PICKED_ON_TEST_BAGS),
        thresholds=(threshold,) * len(result.splits.fold_names()),
    )


def _confounding(result: Result, monitor: Monitor) -> Iterator[Notice]:
    """Measurements are left out: one that predicts the label is most often the label itself."""
    data, splits = result.queried, split_columns(result.queried)
    for name in (name for name in data.bag_columns if name not in splits):
        monitor.check()
        column = result.categories(name)
        if not column.are_ranges and (notice := confounding_notice(result.scored, name, column)):
            yield notice


def _one_prediction(result: Result) -> Iterator[Notice]:
    alike = [each for each in result.repeats if len(np.unique(each.codes)) == 1]
    if alike and len(result.bags) > 1 and not result.job.is_regression:
        remark = ", so the method does not tell the classes apart. Try other settings or scaling."
        if len(np.unique(result.truth[result.truth != UNKNOWN])) < 2:  # it may well be right
            remark = "."
        yield ONE_PREDICTION(label=alike[0].predictions.tolist()[0], remark=remark)


def _no_signal(result: Result) -> Iterator[Notice]:
    job, tested = result.job, result.scored
    if len(tested) < _FEWEST_BAGS or not tested.truth.varies:
        return
    advice = "" if job.method == AUTO_METHOD else f" {TRY_AUTO}"
    if job.is_regression:
        if _r2_is_within_chance(tested):
            yield R2_OF_GUESSING(advice=advice)
    elif _auc_is_within_chance(tested):
        yield AUC_OF_GUESSING(advice=advice)
    elif job.wanted_threshold is None or job.wanted_threshold.kind == FIXED:
        # A threshold that is chosen for another aim gives accuracy up on purpose.
        right = np.mean([np.sum(each.codes == tested.truth.codes) for each in tested.repeats])
        if right <= np.bincount(tested.truth.codes).max():
            yield ACCURACY_OF_GUESSING(advice=advice)


def _auc_is_within_chance(tested: Tested) -> bool:
    aucs, deviations = [], []
    for repeat in tested.each_repeat():
        for ranking in (found := rankings(repeat.truth, repeat.answers.scores, repeat.folds)):
            aucs.append(ranking.auc)
            deviations.append(
                ranking.chance_deviation(tested.units[repeat.rows]) / len(found) ** 0.5
            )
    return bool(aucs and np.mean(aucs) <= 0.5 + _DEVIATIONS * np.mean(deviations))


def _r2_is_within_chance(tested: Tested) -> bool:
    numbers = tested.truth.labels
    error = np.mean([np.square(each.predictions - numbers) for each in tested.repeats])
    square_of_chance_correlation = _DEVIATIONS**2 / (tested.units.max() + 1)
    return bool(1 - error / numbers.var() <= square_of_chance_correlation)
