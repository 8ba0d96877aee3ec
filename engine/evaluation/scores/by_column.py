"""Scores broken down by a fact about the bags, such as their site.

If the sites differ in how common a class is, a method can score well by recognising the site. The
scores within the sites show what is left without that.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.data.bag_facts import Categories
from engine.data.folds import dealt_folds
from engine.data.splits import places_by_number
from engine.data.targets import Target
from engine.methods.contract.answers import Answers
from engine.runtime.arrays import Floats, Ints
from engine.runtime.notices import Gravity, Notice, NoticeKind
from .auc import rankings
from .bootstrap import Bootstrap, Interval, mean_of_defined, ratio
from .classes import Scores
from .headline import HEADLINE, headline_values, scores_of, weighted_scores
from .numbers import NumberScores, weighted_number_scores
from .summary import mean_over_repeats, value_or_none
from .tested import Repeat, Tested

_FOLDS, _MOST_ROWS = 5, 5000  # for what a column scores alone
_FEWEST_UNITS_PER_VALUE = 4  # on average, for a column to be tried unasked
_LEAST_AUC_ALONE, _LEAST_R2_ALONE = 0.6, 0.1
_DEVIATIONS = 2.5  # above chance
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


class ValueScores(NamedTuple):
    bags: int
    scores: Scores | NumberScores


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
    def of(cls, tested: Tested, column: Categories) -> Breakdown:
        parts = zip(column.names, places_by_number(column.codes), strict=True)
        values = {name: ValueScores(len(at), scores_of(tested.rows(at))) for name, at in parts}
        draws = tested.bootstrap()
        weighted = _within(tested, column.codes, draws)
        within = {name: float(each[0]) for name, each in weighted.items() if not np.isnan(each[0])}
        alone = _predicted_alone(tested, column.codes)
        scores = None if alone is None else scores_of(alone)
        return cls(values, within, draws.intervals(weighted), headline_values(scores))


def telling_score(truth: Target) -> str:
    """The score that a column is judged by."""
    return "auc" if truth.numbers is None else "r2"


def confounding_notice(tested: Tested, name: str, column: Categories) -> Notice | None:
    """If this column alone predicts the label, says what the run scores within its values."""
    if not 1 < len(column.names) <= (tested.units.max() + 1) / _FEWEST_UNITS_PER_VALUE:
        return None
    alone = _predicted_alone(tested, column.codes)
    if alone is None or not _is_beyond_chance(alone):
        return None
    score, plain = telling_score(tested.truth), Bootstrap.plain(len(tested))
    own = value_or_none(mean_over_repeats(weighted_scores, tested, plain), score)
    within = value_or_none(_within(tested, column.codes, plain), score)
    facts = {"column": name, "score": HEADLINE[score], "alone": getattr(scores_of(alone), score)}
    if within is None or own is None:
        return INSEPARABLE(**facts)
    kind = CONFOUNDED if within < own - _LEAST_DROP else HOLDS_WITHIN
    return kind(**facts, within=within, headline=own)


def columns_named_in(warnings: Iterable[str]) -> list[str]:
    """Those that alone predict the label."""
    codes = (CONFOUNDED.code, INSEPARABLE.code, HOLDS_WITHIN.code)
    return [e.values["column"] for e in warnings if isinstance(e, Notice) and e.code in codes]


def _within(tested: Tested, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
    def scorer(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        within = _classes_within if repeat.truth.numbers is None else _numbers_within
        return within(repeat, values[repeat.rows], draws)

    return mean_over_repeats(scorer, tested, draws)


def _classes_within(repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
    """Balanced accuracy is the mean over the values that have several classes, by their sizes."""
    truth, shape = repeat.truth, (-1, len(draws.weights))
    found = rankings(truth, repeat.answers.scores, repeat.folds, values)
    areas = np.reshape([each.weighted(draws, repeat.n_repeats) for each in found], shape)
    right, count = repeat.answers.codes == truth.codes, len(truth.classes)
    total, size = np.zeros((2, len(draws.weights)))
    for rows in places_by_number(values):
        codes, hits = truth.codes[rows], rows[right[rows]]
        sizes = draws.only(rows).counts(codes, count)
        recall = ratio(draws.only(hits).counts(truth.codes[hits], count), sizes)
        weight = sizes.sum(axis=1) * (np.count_nonzero(sizes, axis=1) > 1)
        total += weight * np.nan_to_num(mean_of_defined(recall, axis=1))
        size += weight
    return {"auc": mean_of_defined(areas, axis=0), "balanced_accuracy": ratio(total, size)}


def _numbers_within(repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
    """Labels and predictions are each taken as differences from their value's mean."""

    def centred(numbers: Floats) -> Floats:
        means = ratio(np.bincount(values, numbers), np.bincount(values))[values]
        return np.where(np.isclose(numbers, means, rtol=1e-12, atol=0), 0, numbers - means)

    truth = replace(repeat.truth, numbers=centred(repeat.truth.labels))
    answers = replace(repeat.answers, scores=centred(repeat.answers.predictions)[:, None])
    scores = weighted_number_scores(replace(repeat, truth=truth, answers=answers), draws)
    return {name: scores[name] for name in ("r2", "spearman")}


def _predicted_alone(tested: Tested, values: Ints) -> Tested | None:
    """Each bag gets the class shares or the mean label of its value in the other folds."""
    random = np.random.default_rng(tested.seed)
    rows = np.sort(random.permutation(len(tested))[:_MOST_ROWS])
    truth, values = tested.truth[rows], values[rows]
    units = np.unique(tested.units[rows], return_inverse=True)[1]
    if units.max() == 0:
        return None
    folds = dealt_folds(truth.codes, units, min(_FOLDS, int(units.max()) + 1), random)
    is_class = truth.codes[:, None] == np.arange(len(truth.classes))
    labels = is_class.astype(np.float64) if truth.numbers is None else truth.numbers[:, None]
    means = np.empty_like(labels)
    for held_out in places_by_number(folds):
        seen = np.setdiff1d(np.arange(len(rows)), held_out)
        # Each value starts with one average bag, so that an unseen value gets the overall mean.
        sums = np.tile(labels[seen].mean(axis=0), (values.max() + 1, 1))
        np.add.at(sums, values[seen], labels[seen])
        counts = np.bincount(values[seen], minlength=len(sums)) + 1
        means[held_out] = (sums / counts[:, None])[values[held_out]]
    shares = means if truth.numbers is None else np.ones_like(means)
    answers = Answers(truth.classes.values, means.argmax(axis=1), shares, means)
    return Tested(truth, (answers,), folds[None], np.ones((1, len(rows)), bool), units)


def _is_beyond_chance(alone: Tested) -> bool:
    truth, answers = alone.truth, alone.repeats[0]
    score = getattr(scores_of(alone), telling_score(truth))
    if score is None:
        return False
    if truth.numbers is not None:
        return bool(score > max(_LEAST_R2_ALONE, _DEVIATIONS**2 / (alone.units.max() + 1)))
    found = rankings(truth, answers.scores, alone.folds[0])
    chance = np.mean([each.chance_deviation(alone.units) for each in found]) / np.sqrt(len(found))
    return bool(score > max(_LEAST_AUC_ALONE, 0.5 + _DEVIATIONS * chance))
