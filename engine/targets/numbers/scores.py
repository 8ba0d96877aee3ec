"""The scores of predicted numbers. Each is worked out in each repeat, and then averaged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.targets.scoring.bootstrap import Bootstrap, ratio
from engine.targets.scoring.score import Scale, Score
from engine.targets.scoring.tested import (
    Repeat,
    Tested,
    deviation,
    mean_over_repeats,
    spread_samples,
    value_or_none,
)

_CELLS_AT_ONCE = 2**20

R2 = Score("r2", "R²", Scale.DECIMAL)
RMSE = Score("rmse", "RMSE", Scale.LABEL_UNIT, lower_is_better=True)
MAE = Score("mae", "MAE", Scale.LABEL_UNIT, lower_is_better=True, in_breakdowns=False)
NUMBER_SCORES = (R2, RMSE, MAE, Score("spearman", "Spearman", Scale.DECIMAL))


@dataclass(frozen=True)
class NumberSpread:
    """As `Spread`. None where fewer than two folds or repeats have the score."""

    over: str
    r2: float | None
    rmse: float | None
    mae: float | None
    spearman: float | None


@dataclass(frozen=True)
class NumberScores:
    """How well numbers were predicted. Each score is worked out per repeat, and then averaged.

    Attributes
    ----------
    r2 : float or None
        None if all the scored bags have one label.
    rmse, mae : float
        The root of the mean squared error, and the mean absolute error.
    spearman : float or None
        The rank correlation. None if all the labels or all the predictions are the same.
    baseline_rmse, baseline_mae : float
        Of always naming the scored bags' mean, whose R² is 0.
    spread : object or None
        The scores' standard deviations. None unless the job has several folds.
    """

    r2: float | None
    rmse: float
    mae: float
    spearman: float | None
    baseline_rmse: float
    baseline_mae: float
    spread: NumberSpread | None


def r2_of(numbers: Floats, predicted: Floats) -> float:
    """The numbers must vary."""
    return float(_r2(np.square(predicted - numbers).mean(), numbers.var()))


def _r2(mean_squared_error: Any, variance: Any) -> Floats:
    return 1 - ratio(mean_squared_error, variance)


def score_numbers(tested: Tested) -> NumberScores:
    means = mean_over_repeats(weighted_number_scores, tested, Bootstrap.plain(len(tested)))
    gaps = np.abs(tested.truth.labels - tested.truth.labels.mean())
    return NumberScores(
        r2=value_or_none(means, "r2"),
        rmse=float(means["rmse"][0]),
        mae=float(means["mae"][0]),
        spearman=value_or_none(means, "spearman"),
        baseline_rmse=float(np.sqrt(np.square(gaps).mean())),
        baseline_mae=float(gaps.mean()),
        spread=_spread(*spread_samples(tested)),
    )


def _spread(over: str, samples: list[Repeat]) -> NumberSpread | None:
    if not samples:
        return None
    found = [weighted_number_scores(each, Bootstrap.plain(len(each.rows))) for each in samples]
    return NumberSpread(over, **{name: deviation([f[name][0] for f in found]) for name in found[0]})


def weighted_number_scores(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
    """The one definition of each headline score: its value under each weighting of the rows."""
    numbers, predicted = repeat.truth.labels, repeat.answers.predictions
    centred, squares = numbers - numbers.mean(), draws.mean(np.square(predicted - numbers))
    variance = draws.mean(np.square(centred)) - np.square(draws.mean(centred))
    # What rounding leaves of the variance of equal labels.
    variance[(variance <= 1e-12 * numbers.var()) | (np.ptp(numbers) == 0)] = 0
    count = min(len(draws.weights) * len(numbers) // _CELLS_AT_ONCE + 1, len(draws.weights))
    parts = np.array_split(draws.weights, count)
    levels = [np.unique(values, return_inverse=True)[1] for values in (numbers, predicted)]
    return {
        "r2": _r2(squares, variance),
        "rmse": np.sqrt(squares),
        "mae": draws.mean(np.abs(predicted - numbers)),
        "spearman": np.concatenate([_spearman(part[:, draws.blocks], levels) for part in parts]),
    }


def _spearman(weights: Floats, levels: list[Ints]) -> Floats:
    """For weightings x rows. A row that is drawn twice takes up two ranks."""
    first, second = (_centred_ranks(weights, each) for each in levels)
    spreads = (weights * first**2).sum(axis=1) * (weights * second**2).sum(axis=1)
    return ratio((weights * first * second).sum(axis=1), np.sqrt(spreads))


def _centred_ranks(weights: Floats, levels: Ints) -> Floats:
    order = np.argsort(levels, kind="stable")
    ties = np.add.reduceat(weights[:, order], np.unique(levels[order], return_index=True)[1], 1)
    reached = np.cumsum(ties, axis=1)
    return np.asarray((reached - ties / 2 - reached[:, -1:] / 2)[:, levels])
