"""The scores of some answers, whatever kind of label they predict."""

from engine.runtime.arrays import Floats
from .bootstrap import Bootstrap, Interval
from .classes import Scores, class_intervals, score_classes, weighted_class_scores
from .numbers import NumberScores, number_intervals, score_numbers, weighted_number_scores
from .tested import Repeat, Tested

HEADLINE = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "spearman": "Spearman",
}


def scores_of(tested: Tested) -> Scores | NumberScores:
    return score_classes(tested) if tested.truth.numbers is None else score_numbers(tested)


def intervals_of(tested: Tested) -> dict[str, Interval]:
    if len(tested) < 2:
        return {}
    return class_intervals(tested) if tested.truth.numbers is None else number_intervals(tested)


def weighted_scores(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
    scorer = weighted_class_scores if repeat.truth.numbers is None else weighted_number_scores
    return scorer(repeat, draws)


def headline_values(scores: Scores | NumberScores | None) -> dict[str, float]:
    """Those that are defined, by name."""
    values = {name: getattr(scores, name, None) for name in HEADLINE}
    return {name: value for name, value in values.items() if value is not None}
