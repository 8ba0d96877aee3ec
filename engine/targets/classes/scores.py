"""The scores of predicted classes. Each is worked out in each repeat, and then averaged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import mean

import numpy as np

from engine.data.splits import places_by_number
from engine.runtime.arrays import Floats, Ints
from engine.targets.scoring.bootstrap import (
    Bootstrap,
    Interval,
    mean_of_defined,
    ratio,
    widen_zero_width_interval,
)
from engine.targets.scoring.score import Scale, Score
from engine.targets.scoring.tested import (
    Repeat,
    Tested,
    deviation,
    mean_over_repeats,
    spread_samples,
    value_or_none,
)
from engine.targets.target import Outputs
from .auc import rankings
from .grades import grades_of, quadratic_kappa

ACCURACY = Score("accuracy", "Accuracy", Scale.PER_CENT)
BALANCED_ACCURACY = Score("balanced_accuracy", "Balanced accuracy", Scale.PER_CENT)
AUC = Score("auc", "AUC", Scale.DECIMAL)
KAPPA = Score("kappa", "Kappa", Scale.DECIMAL)
CLASS_SCORES = (
    ACCURACY,
    BALANCED_ACCURACY,
    AUC,
    KAPPA,
    Score("sensitivity", "Sensitivity", Scale.PER_CENT, in_breakdowns=False),
    Score("specificity", "Specificity", Scale.PER_CENT, in_breakdowns=False),
    Score("brier", "Brier score", Scale.DECIMAL, lower_is_better=True, in_breakdowns=False),
)
PER_CLASS = (
    Score("precision", "Precision", Scale.PER_CENT),
    Score("recall", "Recall", Scale.PER_CENT),
    Score("f1", "F1", Scale.PER_CENT),
)


@dataclass(frozen=True, eq=False)
class Spread:
    """Sample standard deviations: over the repeats or, with one repeat, over its folds."""

    over: str  # "repeats" or "folds"
    accuracy: float
    balanced_accuracy: float
    auc: float | None
    precision: Floats
    recall: Floats
    f1: Floats
    brier: float | None = None
    sensitivity: float | None = None  # this and the next are None unless there are two classes
    specificity: float | None = None
    kappa: float | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """How well classes were predicted. Each score is worked out per repeat, and then averaged.

    Attributes
    ----------
    accuracy, balanced_accuracy : float
        The share of right answers, over all bags and as a mean over the classes.
    auc : float or None
        None unless at least two classes occur.
    confusion : ndarray
        True class x predicted class, in the first repeat.
    precision, recall, f1 : ndarray
        Per class. They are 0 where they would divide by 0.
    baseline : float
        The accuracy of always naming the commonest class of the scored bags.
    spread : object or None
        The scores' standard deviations. None unless the job has several folds.
    brier : float
        The mean squared error of the probabilities; with many classes, up to 2.
    sensitivity, specificity : float or None
        None unless there are two classes.
    kappa : float or None
        Cohen's, with quadratic weights. None unless the classes are whole numbers.
    """

    accuracy: float
    balanced_accuracy: float
    auc: float | None
    confusion: Ints
    precision: Floats
    recall: Floats
    f1: Floats
    baseline: float
    spread: Spread | None
    brier: float
    sensitivity: float | None
    specificity: float | None
    kappa: float | None = None


def score_classes(tested: Tested) -> Scores:
    classes, truth, repeats = tested.truth.outputs, tested.truth.codes, list(tested.each_repeat())
    means = mean_over_repeats(weighted_class_scores, tested, Bootstrap.plain(len(tested)))
    precision, recall, f1 = np.nan_to_num([_per_class(each) for each in repeats]).mean(axis=0)
    return Scores(
        accuracy=float(mean(Fraction(_n_right(each), len(each.rows)) for each in repeats)),
        balanced_accuracy=float(means["balanced_accuracy"][0]),
        auc=value_or_none(means, "auc"),
        confusion=_confusion(truth, tested.repeats[0].codes, len(classes)),
        precision=precision,
        recall=recall,
        f1=f1,
        baseline=float(np.bincount(truth).max() / len(truth)),
        spread=_spread(*spread_samples(tested), classes),
        brier=float(means["brier"][0]),
        sensitivity=value_or_none(means, "sensitivity"),
        specificity=value_or_none(means, "specificity"),
        kappa=value_or_none(means, "kappa"),
    )


def weighted_class_scores(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
    """The one definition of each headline score: its value under each weighting of the rows."""
    truth, classes, answers = repeat.truth.codes, repeat.truth.outputs, repeat.answers
    right = answers.codes == truth
    sizes = draws.counts(truth, len(classes))
    recall = ratio(draws.only(right).counts(truth[right], len(classes)), sizes)
    ranked = rankings(repeat.truth, answers.scores, repeat.folds)
    areas = [each.weighted(draws, repeat.n_repeats) for each in ranked]
    scores = {
        "accuracy": draws.mean(right),
        "balanced_accuracy": mean_of_defined(recall, axis=1),
        "auc": mean_of_defined(np.reshape(areas, (-1, len(draws.weights))), axis=0),
    }
    if len(classes) == 2:
        scores["sensitivity"] = recall[:, classes.positive]
        scores["specificity"] = recall[:, 1 - classes.positive]
        if areas:  # a resample without one of the two classes has nothing to balance
            scores["balanced_accuracy"] = recall.mean(axis=1)
    if (grades := grades_of(classes)) is not None:
        scores["kappa"] = quadratic_kappa(grades[truth], grades[answers.codes], draws)
    return scores | {"brier": draws.mean(_squared_errors(truth, answers.probabilities))}


def class_intervals(
    tested: Tested, draws: Bootstrap, weighted: Mapping[str, Floats]
) -> dict[str, Interval]:
    classes = tested.truth.outputs
    cells = np.unique(draws.blocks * len(classes) + tested.truth.codes)
    class_sizes = np.bincount(cells % len(classes), minlength=len(classes))  # in units
    # The number of independent trials that each share rests on.
    trials = {"accuracy": draws.weights.shape[1]}
    trials |= dict.fromkeys(
        ("balanced_accuracy", "auc", "kappa"), class_sizes[class_sizes > 0].min()
    )
    if len(classes) == 2:
        trials["sensitivity"] = class_sizes[classes.positive]
        trials["specificity"] = class_sizes[1 - classes.positive]
    return {
        name: widen_zero_width_interval(interval, trials[name]) if name in trials else interval
        for name, interval in draws.intervals(weighted).items()
    }


def _squared_errors(truth: Ints, shares: Floats) -> Floats:
    """Per bag. Their mean is the Brier score, which with two classes counts only one."""
    errors = np.einsum("ij,ij->i", shares, shares) - 2 * shares[np.arange(len(truth)), truth] + 1
    return np.asarray(np.maximum(errors, 0) / (2 if shares.shape[1] == 2 else 1))


def _n_right(repeat: Repeat) -> int:
    """Accuracy is averaged exactly, so that equal counts give equal scores in any order."""
    return int(np.sum(repeat.answers.codes == repeat.truth.codes))


def _confusion(truth: Ints, predicted: Ints, n_classes: int) -> Ints:
    cells = np.bincount(truth * n_classes + predicted, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def _per_class(repeat: Repeat) -> Floats:
    """Rows of precision, recall and F1. NaN marks what is undefined."""
    truth, predicted, count = repeat.truth.codes, repeat.answers.codes, len(repeat.truth.outputs)
    hits = np.bincount(truth, truth == predicted, count)
    sizes, calls = np.bincount(truth, None, count), np.bincount(predicted, None, count)
    precision = np.where((calls == 0) & (sizes > 0), 0, ratio(hits, calls))
    return np.array([precision, ratio(hits, sizes), ratio(2 * hits, sizes + calls)])


def _spread(over: str, samples: Sequence[Repeat], classes: Outputs) -> Spread | None:
    if not samples:
        return None
    found = [weighted_class_scores(each, Bootstrap.plain(len(each.rows))) for each in samples]
    overall = {name: deviation([each[name][0] for each in found]) for name in found[0]}
    by_class = np.array([_per_class(each) for each in samples])
    precision, recall, f1 = (
        np.array([deviation(by_class[:, row, code]) or 0.0 for code in range(len(classes))])
        for row in range(3)
    )
    others = {name: value or 0.0 for name, value in overall.items() if name != "auc"}
    return Spread(over, auc=overall["auc"], precision=precision, recall=recall, f1=f1, **others)


def class_scores_within(repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
    """Balanced accuracy is the mean over the values that have several classes, by their sizes."""
    truth, shape = repeat.truth, (-1, len(draws.weights))
    found = rankings(truth, repeat.answers.scores, repeat.folds, values)
    areas = np.reshape([each.weighted(draws, repeat.n_repeats) for each in found], shape)
    right, count = repeat.answers.codes == truth.codes, len(truth.outputs)
    total, size = np.zeros((2, len(draws.weights)))
    for rows in places_by_number(values):
        codes, hits = truth.codes[rows], rows[right[rows]]
        sizes = draws.only(rows).counts(codes, count)
        recall = ratio(draws.only(hits).counts(truth.codes[hits], count), sizes)
        weight = sizes.sum(axis=1) * (np.count_nonzero(sizes, axis=1) > 1)
        total += weight * np.nan_to_num(mean_of_defined(recall, axis=1))
        size += weight
    return {"auc": mean_of_defined(areas, axis=0), "balanced_accuracy": ratio(total, size)}
