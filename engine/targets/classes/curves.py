"""ROC, precision-recall and reliability curves of a run's first repeat."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.documents import Curve, CurveFigure
from engine.runtime.arrays import Floats, Ints
from engine.targets.run import Run
from .auc import Ranking, ranked_classes, rankings

_BAGS_PER_BIN, _MOST_BINS = 10, 10


def roc_curves(run: Run) -> list[Curve]:
    """The true-positive rate over the false-positive rate, averaged over the folds like the AUC."""
    repeat = next(run.scored.each_repeat(), None)
    if repeat is None:
        return []
    labels = run.outputs.values[ranked_classes(repeat.truth)]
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


def precision_recall_curves(run: Run) -> list[Curve]:
    """Precision over rising recall; y[i] holds from x[i - 1] to x[i], as in average precision."""
    curves = []
    for label, found, mistaken in _counts(run):
        recall, precision = np.append(0, found / found[-1]), found / (found + mistaken)
        area = float(np.diff(recall) @ precision)
        curves.append(Curve(recall, np.append(1, precision), area, label))
    return curves


class OperatingPoints(NamedTuple):
    """For each threshold, from the highest down: the false- and the true-positive rate."""

    x: Floats
    y: Floats
    thresholds: Floats


def operating_points(run: Run) -> OperatingPoints:
    """Of two classes that both occur. Each threshold lies halfway between two bags' scores."""
    from sklearn.metrics import roc_curve

    known, positive = run.truth >= 0, run.outputs.positive
    scores = run.answers.probabilities[known, positive]
    x, y, levels = roc_curve(run.truth[known] == positive, scores, drop_intermediate=False)
    levels[0], below = 1.0, np.append(levels[1:], 0.0)
    thresholds = np.minimum(np.maximum((levels + below) / 2, np.nextafter(below, 1)), levels)
    start = int(levels[1] == 1)  # no threshold turns away a score of 1
    return OperatingPoints(x[start:], y[start:], thresholds[start:])


def reliability_curve(run: Run) -> Curve:
    """How often bags belong to a class, over their mean score for it, in bins of equal size.

    The class is the positive one or, among more than two, each bag's predicted one.
    """
    answers, rows = run.answers, np.flatnonzero(run.truth >= 0)
    is_binary = len(run.outputs) == 2
    codes = run.outputs.positive if is_binary else answers.codes[rows]
    claimed, right = answers.probabilities[rows, codes], run.truth[rows] == codes
    count = int(np.clip(len(rows) // _BAGS_PER_BIN, 2, _MOST_BINS))
    edges = np.quantile(claimed, np.arange(1, count) / count)
    bins = np.unique(np.searchsorted(edges, claimed), return_inverse=True)[1]
    x, y = (np.bincount(bins, values) / np.bincount(bins) for values in (claimed, right))
    label = str(run.outputs.values[run.outputs.positive]) if is_binary else "as predicted"
    return Curve(x, y, run.scores.brier, label)


def _counts(run: Run) -> Iterator[tuple[str, Ints, Ints]]:
    """Per class, its bags and the others at or above each score, where a curve turns.

    scikit-learn's curves check their input on every call, which takes a second for 200 classes.
    """
    tested, classes = run.scored, run.outputs
    truth, answers = tested.truth.codes, tested.repeats[0]
    scores = answers.probabilities if run.is_calibrated else answers.scores
    for code in ranked_classes(tested.truth):
        levels = np.unique(-scores[:, code], return_inverse=True)[1]
        hits = np.bincount(levels[truth == code], minlength=levels.max() + 1)
        turns = (hits > 0) | np.append(hits[1:] > 0, True)
        found = hits.cumsum()
        yield str(classes.values[code]), found[turns], (np.bincount(levels).cumsum() - found)[turns]


def roc_figure(run: Run) -> CurveFigure:
    axes = ("False positive rate", "True positive rate")
    return CurveFigure(_titled("ROC curve", run), axes, "AUC", roc_curves(run), baseline=(0, 1))


def precision_recall_figure(run: Run) -> CurveFigure:
    """With two classes, guessing has the share of the positive bags as its precision."""
    baseline = None
    if len(run.outputs) == 2 and len(run.scored):
        share = float(np.mean(run.scored.truth.codes == run.outputs.positive))
        baseline = (share, share)
    curves, axes = precision_recall_curves(run), ("Recall", "Precision")
    title = _titled("Precision-recall", run)
    return CurveFigure(title, axes, "AP", curves, baseline, steps=True)


def reliability_figure(run: Run) -> CurveFigure:
    values = "probabilities" if run.is_calibrated else "uncalibrated scores"
    return CurveFigure(
        f"Reliability of the {values}",
        ("Mean probability" if run.is_calibrated else "Mean score", "Share in the class"),
        "Brier score",
        [reliability_curve(run)],
        baseline=(0, 1),
        baseline_name="Perfectly calibrated",
        dots=True,
    )


def _titled(title: str, run: Run) -> str:
    return f"{title}, first repeat" if len(run.repeats) > 1 else title
