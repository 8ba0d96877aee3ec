"""What a finished run's answers and data say about its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from engine.data.bags import BagSet
from engine.data.outcomes import are_outcomes
from engine.data.split_columns import split_columns
from engine.formats.text.survival_names import survival_name
from engine.methods.contract.live import FOLDS
from engine.methods.registry import AUTO_METHOD
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, Notice, NoticeKind, doubts_among
from engine.targets.classes.task import ACCURACY_OF_GUESSING, ONE_PREDICTION
from .decisions.rule import Rule
from .decisions.thresholds import (
    FIXED,
    PICKED_ON_TEST_BAGS,
    THRESHOLD_PICKED_ON_TEST_BAGS,
    TOO_FEW_FOR_AIM,
)
from .result import Result
from .scores.by_column import confounding_notice, label_confounding_notices

TRY_AUTO = f"The method {AUTO_METHOD} tries several methods and scalings, and may find more."
_FEWEST_BAGS = 10  # to judge by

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
    job, task = result.job, result.task
    warnings = [*job.task_notices, *result.warnings]
    if len(result.scored):
        warnings += doubts_among((*job.data.warnings, *result.queried.warnings))
        warnings += task.data_notices(job.data, monitor)
        warnings += _confounding(result, monitor)
    warnings += [*task.prediction_notices(result), *_no_signal(result)]
    if unknown_labels:
        problem = task.why_unknown(unknown_labels[0])
        warnings.append(UNKNOWN_LABELS(problem=problem, count=len(unknown_labels)))
    return replace(result, warnings=tuple(dict.fromkeys(warnings)))


def suggests_auto(result: Result) -> bool:
    """Whether the run found nothing, by a method that tries only one thing."""
    kinds = result.task.guessing_notices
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
        if column.are_ranges or _is_another_end_point(name, data):
            continue
        if notice := confounding_notice(result.task, result.scored, name, column):
            yield notice
        yield from label_confounding_notices(result.task, result.scored, name, column)


def _is_another_end_point(column: str, data: BagSet) -> bool:
    """Such as relapse, beside death. It goes with the label, and confounds nothing."""
    name = survival_name(column)
    return bool(name and name.is_clinical and not name.other_words and are_outcomes(data.labels))


def _no_signal(result: Result) -> Iterator[Notice]:
    job, tested = result.job, result.scored
    if len(tested) < _FEWEST_BAGS or not tested.truth.varies:
        return
    # A threshold that is chosen for another aim gives accuracy up on purpose.
    has_aim = job.wanted_threshold is not None and job.wanted_threshold.kind != FIXED
    if kind := result.task.guessing_notice(tested, trades_accuracy=has_aim):
        yield kind(advice="" if job.method == AUTO_METHOD else f" {TRY_AUTO}")
