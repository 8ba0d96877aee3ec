"""Scores broken down by a fact about the bags, such as their site.

If the sites differ in how common a class is, a method can score well by recognising the site. The
scores within the sites show what is left without that.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.bag_facts import Categories
from engine.data.folds import dealt_folds
from engine.data.splits import places_by_number
from engine.runtime.arrays import Floats, Ints
from engine.runtime.notices import Gravity, Notice, NoticeKind
from engine.targets.registry import HEADLINE, AnyScores, headline_values
from engine.targets.scoring.bootstrap import Bootstrap, Interval
from engine.targets.scoring.tested import Repeat, Tested, mean_over_repeats, value_or_none
from engine.targets.task import PredictionTask

_FOLDS, _MOST_ROWS = 5, 5000  # for what a column scores alone
_FEWEST_UNITS_PER_VALUE = 4  # on average, for a column to be tried unasked
_LEAST_DROP = 0.03  # from the headline to the score within the values, that casts doubt

_ALONE = "The column {column!r} alone predicts the label, with {score} {alone:.2f}. "
_WITHIN = "Among bags with the same {column!r}, this run’s {score} is {within:.2f}"
CONFOUNDED = NoticeKind(
    "confounded",
    _ALONE + _WITHIN + " and not {headline:.2f}, so the method may be recognising {column!r}.",
    Gravity.DOUBT,
)
INSEPARABLE = NoticeKind(
    "inseparable",
    _ALONE + "Bags with the same {column!r} have the same label, so this run cannot show which of "
    "the two the method recognises.",
    Gravity.DOUBT,
)
HOLDS_WITHIN = NoticeKind("holds_within", _ALONE + _WITHIN + ".")
LABEL_CONFOUNDED = NoticeKind(
    "label_confounded",
    "The column {column!r} alone predicts the label {label!r}, with {score} {alone:.2f}. Among "
    "bags with the same {column!r}, {finding}, so the method may be recognising {column!r}.",
    Gravity.DOUBT,
)


class ValueScores(NamedTuple):
    bags: int
    scores: AnyScores


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The scores of a run by one of the bags' columns.

    Attributes
    ----------
    values : dict
        For each value: the number of its `bags`, and their `scores`.
    within : dict
        Scores that compare only bags of one value: `auc` and `balanced_accuracy`, or `r2` and
        `spearman`. It is empty if the labels never differ within a value.
    within_intervals : dict
        Their 95% intervals.
    alone : dict
        The headline scores of predicting the label from this column and nothing else.
    """

    values: dict[str, ValueScores]
    within: dict[str, float]
    within_intervals: dict[str, Interval]
    alone: dict[str, float]

    @classmethod
    def of(cls, task: PredictionTask, tested: Tested, column: Categories) -> Breakdown:
        parts = zip(column.names, places_by_number(column.codes), strict=True)
        values = {name: ValueScores(len(at), task.scores(tested.rows(at))) for name, at in parts}
        draws = tested.bootstrap()
        weighted = _within(task, tested, column.codes, draws)
        within = {name: float(each[0]) for name, each in weighted.items() if not np.isnan(each[0])}
        alone = _predicted_alone(tested, column.codes)
        scores = None if alone is None else task.scores(alone)
        intervals = task.intervals_of(tested, draws, weighted)
        return cls(values, within, intervals, headline_values(scores))


def confounding_notice(
    task: PredictionTask, tested: Tested, name: str, column: Categories
) -> Notice | None:
    """If this column alone predicts the label, says what the run scores within its values."""
    if not 1 < len(column.names) <= (tested.units.max() + 1) / _FEWEST_UNITS_PER_VALUE:
        return None
    alone = _predicted_alone(tested, column.codes)
    if alone is None or not task.column_predicts_label(alone):
        return None
    score, plain = task.telling_score.name, Bootstrap.plain(len(tested))
    own = value_or_none(mean_over_repeats(task.weighted_scores, tested, plain), score)
    within = value_or_none(_within(task, tested, column.codes, plain), score)
    facts = {"column": name, "score": HEADLINE[score], "alone": getattr(task.scores(alone), score)}
    if within is None or own is None:
        return INSEPARABLE(**facts)
    kind = CONFOUNDED if within < own - _LEAST_DROP else HOLDS_WITHIN
    return kind(**facts, within=within, headline=own)


def label_confounding_notices(
    task: PredictionTask, tested: Tested, name: str, column: Categories
) -> Iterator[Notice]:
    """The same doubt about each of several labels, which their mean could hide."""
    for label, own_task, own, rows in task.each_label(tested):
        own_column = Categories.of(np.asarray(column.names)[column.codes[rows]])
        notice = confounding_notice(own_task, own, name, own_column)
        if notice is None or HOLDS_WITHIN.matches(notice):
            continue
        facts, finding = notice.values, "that label never differs"
        if CONFOUNDED.matches(notice):
            finding = "this run’s {score} for it is {within:.2f} and not {headline:.2f}"
        yield LABEL_CONFOUNDED(**facts, label=label, finding=finding.format(**facts))


def columns_named_in(warnings: Iterable[str]) -> list[str]:
    """Those that alone predict the label."""
    codes = (CONFOUNDED.code, INSEPARABLE.code, HOLDS_WITHIN.code, LABEL_CONFOUNDED.code)
    return [e.values["column"] for e in warnings if isinstance(e, Notice) and e.code in codes]


def _within(
    task: PredictionTask, tested: Tested, values: Ints, draws: Bootstrap
) -> dict[str, Floats]:
    def scorer(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        return task.scores_within(repeat, values[repeat.rows], draws)

    return mean_over_repeats(scorer, tested, draws)


def _predicted_alone(tested: Tested, values: Ints) -> Tested | None:
    """Each bag gets the class shares or the mean label of its value in the other folds."""
    random = np.random.default_rng(tested.seed)
    rows = np.sort(random.permutation(len(tested))[:_MOST_ROWS])
    truth, values = tested.truth[rows], values[rows]
    units = np.unique(tested.units[rows], return_inverse=True)[1]
    if units.max() == 0:
        return None
    folds = dealt_folds(truth.codes, units, min(_FOLDS, int(units.max()) + 1), random)
    labels = truth.as_matrix()
    means = np.empty_like(labels)
    for held_out in places_by_number(folds):
        seen = np.setdiff1d(np.arange(len(rows)), held_out)
        # Each value starts with one average bag, so that an unseen value gets the overall mean.
        sums = np.tile(labels[seen].mean(axis=0), (values.max() + 1, 1))
        np.add.at(sums, values[seen], labels[seen])
        counts = np.bincount(values[seen], minlength=len(sums)) + 1
        means[held_out] = (sums / counts[:, None])[values[held_out]]
    answers = truth.outputs.answers_from_means(means)
    return Tested(truth, (answers,), folds[None], np.ones((1, len(rows)), bool), units)
