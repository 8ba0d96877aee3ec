"""ROC, precision-recall and reliability curves of a result's first repeat."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from .result import Result
from .scores.auc import Ranking, ranked_classes, rankings

_BAGS_PER_BIN, _MOST_BINS = 10, 10


class Curve(NamedTuple):
    x: Floats
    y: Floats
    area: float  # or, of a reliability curve, the Brier score
    label: str  # the class that is told from the rest


def roc_curves(result: Result) -> list[Curve]:
    """The true-positive rate over the false-positive rate, averaged over the folds like the AUC."""
    repeat = next(result.scored.each_repeat(), None)
    if repeat is None:
        return []
    labels = result.classes.values[ranked_classes(repeat.truth)]
    found = rankings(repeat.truth, repeat.answers.scores, repeat.folds)
    return [
        Curve(*_roc(each), each.auc, str(label)) for each, label in zip(found, labels, strict=True)
    ]


def _roc(ranking: Ranking) -> tuple[Floats, Floats]:
    """A member is found at the false-positive rate of the others in its fold that outrank it."""
    compared = ranking.members & (ranking.opponents > 0)
    opponents, ties = ranking.opponents[compared], ranking.ties[compared]
    starts = (opponents - ranking.wins[compared] - ties / 2) / opponents
    ends = (opponents - ranking.wins[compared] + ties / 2) / opponents
    x = np.unique(np.concatenate([[0, 1], starts, ends]))
    first, last = np.searchsorted(x, starts), np.searchsorted(x, ends)
    # Without ties the curve steps up. With them it rises evenly from the start to the end.
    shares = opponents / opponents.sum()
    steps = np.bincount(first, shares * (ties == 0), len(x))
    slopes = np.divide(shares, ends - starts, out=np.zeros(len(shares)), where=ties > 0)
    slope_after = np.cumsum(np.bincount(first, slopes, len(x)) - np.bincount(last, slopes, len(x)))
    tops = np.cumsum(steps + np.append(0, slope_after[:-1] * np.diff(x)))
    y = np.clip(np.column_stack([tops - steps, tops]).ravel(), 0, 1)
    y[-1] = 1
    is_corner = np.column_stack([steps > 0, np.ones(len(x), bool)]).ravel()
    return np.repeat(x, 2)[is_corner], y[is_corner]


def precision_recall_curves(result: Result) -> list[Curve]:
    """Precision over rising recall; y[i] holds from x[i - 1] to x[i], as in average precision."""
    curves = []
    for label, found, mistaken in _counts(result):
        recall, precision = np.append(0, found / found[-1]), found / (found + mistaken)
        area = float(np.diff(recall) @ precision)
        curves.append(Curve(recall, np.append(1, precision), area, label))
    return curves


class OperatingPoints(NamedTuple):
    """For each threshold, from the highest down: the false- and the true-positive rate."""

    x: Floats
    y: Floats
    thresholds: Floats


def operating_points(result: Result) -> OperatingPoints:
    """Of two classes that both occur. Each threshold lies halfway between two bags' scores."""
    from sklearn.metrics import roc_curve

    known, positive = result.truth >= 0, result.classes.positive
    scores = result.answers.probabilities[known, positive]
    x, y, levels = roc_curve(result.truth[known] == positive, scores, drop_intermediate=False)
    levels[0], below = 1.0, np.append(levels[1:], 0.0)
    thresholds = np.minimum(np.maximum((levels + below) / 2, np.nextafter(below, 1)), levels)
    start = int(levels[1] == 1)  # no threshold turns away a score of 1
    return OperatingPoints(x[start:], y[start:], thresholds[start:])


def reliability_curve(result: Result) -> Curve:
    """How often bags belong to a class, over their mean score for it, in bins of equal size.

    The class is the positive one or, among more than two, each bag's predicted one.
    """
    assert result.class_scores is not None
    answers, rows = result.answers, np.flatnonzero(result.truth >= 0)
    is_binary = len(result.classes) == 2
    codes = result.classes.positive if is_binary else answers.codes[rows]
    claimed, right = answers.probabilities[rows, codes], result.truth[rows] == codes
    count = int(np.clip(len(rows) // _BAGS_PER_BIN, 2, _MOST_BINS))
    edges = np.quantile(claimed, np.arange(1, count) / count)
    bins = np.unique(np.searchsorted(edges, claimed), return_inverse=True)[1]
    x, y = (np.bincount(bins, values) / np.bincount(bins) for values in (claimed, right))
    label = str(result.classes.values[result.classes.positive]) if is_binary else "as predicted"
    return Curve(x, y, result.class_scores.brier, label)


def _counts(result: Result) -> Iterator[tuple[str, Ints, Ints]]:
    """Per class, its bags and the others at or above each score, where a curve turns.

    scikit-learn's curves check their input on every call, which takes a second for 200 classes.
    """
    tested, classes = result.scored, result.classes
    truth, answers = tested.truth.codes, tested.repeats[0]
    scores = answers.probabilities if result.job.calibrate else answers.scores
    for code in ranked_classes(tested.truth):
        levels = np.unique(-scores[:, code], return_inverse=True)[1]
        hits = np.bincount(levels[truth == code], minlength=levels.max() + 1)
        turns = (hits > 0) | np.append(hits[1:] > 0, True)
        found = hits.cumsum()
        yield str(classes.values[code]), found[turns], (np.bincount(levels).cumsum() - found)[turns]
