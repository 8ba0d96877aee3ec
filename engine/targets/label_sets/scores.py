"""The scores of several labels: those of two classes for each label, and their means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.targets.classes.auc import rankings
from engine.targets.classes.scores import (
    AUC,
    CLASS_SCORES,
    Scores,
    class_intervals,
    class_scores_within,
    score_classes,
    weighted_class_scores,
)
from engine.targets.scoring.bootstrap import (
    Bootstrap,
    Interval,
    mean_of_defined,
    widen_zero_width_interval,
)
from engine.targets.scoring.tested import (
    Repeat,
    Tested,
    deviation,
    mean_over_repeats,
    spread_samples,
    value_or_none,
)
from engine.targets.task import CHANCE_DEVIATIONS

FEWEST_TO_RESAMPLE = 10  # bags or groups on a label's rarer side
_NAMES = (AUC.name, "balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier")
LABEL_SCORES = tuple(score for name in _NAMES for score in CLASS_SCORES if score.name == name)


@dataclass(frozen=True, eq=False)
class LabelSpread:
    """Sample standard deviations of the means: over the repeats or, with one, over its folds."""

    over: str  # "repeats" or "folds"
    auc: float | None
    balanced_accuracy: float | None
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    brier: float | None


@dataclass(frozen=True, eq=False)
class LabelScores:
    """How well several labels were predicted. Each is scored on the bags where it is known.

    Attributes
    ----------
    labels : dict of Scores
        By name, each label's scores as two classes, of which the second has the label. A label
        that is too rare to learn and test is left out, here and in the means.
    auc, balanced_accuracy, accuracy, sensitivity, specificity, brier : float or None
        Means over the labels that have such a score.
    spread : object or None
        The means' standard deviations. None unless the job has several folds.
    """

    labels: dict[str, Scores]
    auc: float | None
    balanced_accuracy: float | None
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    brier: float | None
    spread: LabelSpread | None


def each_label(tested: Tested) -> dict[str, Tested]:
    """The labels that are scored, each as two classes on the rows where it is known."""
    outputs, found = tested.truth.outputs, {}
    answers = [each.separately() for each in tested.repeats]
    for label, (rows, truth) in enumerate(tested.truth.separately()):
        if len(rows) and label not in outputs.unscored:
            found[str(outputs.values[label])] = replace(
                tested,
                truth=truth,
                repeats=tuple(parts[label].rows(rows) for parts in answers),
                folds=tested.folds[:, rows],
                counted=tested.counted[:, rows],
                units=np.unique(tested.units[rows], return_inverse=True)[1],
            )
    return found


def score_labels(tested: Tested) -> LabelScores:
    means = mean_over_repeats(weighted_label_scores, tested, Bootstrap.plain(len(tested)))
    return LabelScores(
        labels={name: score_classes(each) for name, each in each_label(tested).items()},
        spread=_spread(*spread_samples(tested)),
        **{name: value_or_none(means, name) for name in _NAMES},
    )


def weighted_label_scores(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
    def scores(part: Repeat, places: Ints) -> dict[str, Floats]:
        found = weighted_class_scores(part, draws.only(places))
        if not part.truth.varies:  # there are no two sides to balance
            del found["balanced_accuracy"]
        return found

    return _means(scores, repeat, _NAMES, len(draws.weights))


def label_scores_within(repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
    def scores(part: Repeat, places: Ints) -> dict[str, Floats]:
        return class_scores_within(part, values[places], draws.only(places))

    return _means(scores, repeat, (AUC.name, "balanced_accuracy"), len(draws.weights))


def mean_intervals(
    tested: Tested, draws: Bootstrap, weighted: Mapping[str, Floats]
) -> dict[str, Interval]:
    """A perfect mean is bounded as if it rested only on the label with the fewest units."""
    fewest = min(map(_rarer_side, each_label(tested).values()), default=1)
    return {
        name: interval if name == "brier" else widen_zero_width_interval(interval, fewest)
        for name, interval in draws.intervals(weighted).items()
    }


def intervals_by_label(tested: Tested) -> dict[str, dict[str, Interval]]:
    def intervals(own: Tested) -> dict[str, Interval]:
        draws = own.bootstrap()
        weighted = mean_over_repeats(weighted_class_scores, own, draws)
        found = class_intervals(own, draws, weighted)
        if AUC.name in found:
            found[AUC.name] = _widened_if_rare(found[AUC.name], weighted[AUC.name][0], own)
        return {name: found[name] for name in _NAMES if name in found}

    return {name: intervals(each) for name, each in each_label(tested).items() if len(each) > 1}


def _rarer_side(own: Tested) -> int:
    """How many units it has."""
    codes = own.truth.codes
    return min(len(np.unique(own.units[codes == code])) for code in np.unique(codes))


def _widened_if_rare(interval: Interval, auc: float, own: Tested) -> Interval:
    """A few bags can agree by luck, which no resample of them shows.

    So the interval also spans Wilson's, of a share that varies as much as this AUC would by chance.
    """
    if _rarer_side(own) >= FEWEST_TO_RESAMPLE:
        return interval
    first = next(each for each in own.each_repeat() if each.truth.varies)
    [ranking] = rankings(first.truth, first.answers.scores, first.folds)
    pull = (2 * CHANCE_DEVIATIONS * ranking.chance_deviation(own.units[first.rows])) ** 2
    centre, reach = auc + pull / 2, np.sqrt(pull * auc * (1 - auc) + pull**2 / 4)
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (1 + pull), 0, 1).tolist()
    return min(interval[0], low), max(interval[1], high)


def label_repeats(repeat: Repeat) -> Iterator[tuple[Repeat, Ints]]:
    """Each scored label as two classes, with the places of its rows."""
    parts = zip(repeat.truth.separately(), repeat.answers.separately(), strict=True)
    for label, ((places, truth), answers) in enumerate(parts):
        if len(places) and label not in repeat.truth.outputs.unscored:
            rows, folds = repeat.rows[places], repeat.folds[places]
            yield Repeat(rows, truth, answers.rows(places), folds, repeat.n_repeats), places


def _means(
    scores: Callable[[Repeat, Ints], dict[str, Floats]],
    repeat: Repeat,
    names: tuple[str, ...],
    n_weightings: int,
) -> dict[str, Floats]:
    """A resample that misses a rare label's bags keeps its score, so the mean is of the same."""
    found = [scores(*each) for each in label_repeats(repeat)]
    means = {}
    for name in names:
        table = np.reshape([each[name] for each in found if name in each], (-1, n_weightings))
        means[name] = mean_of_defined(np.where(np.isnan(table), table[:, :1], table), axis=0)
    return means


def _spread(over: str, samples: list[Repeat]) -> LabelSpread | None:
    if not samples:
        return None
    found = [weighted_label_scores(each, Bootstrap.plain(len(each.rows))) for each in samples]
    return LabelSpread(over, *(deviation([each[name][0] for each in found]) for name in _NAMES))
