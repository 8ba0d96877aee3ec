"""A bootstrap over groups or bags, for any score that can be worked out from weighted rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from engine.runtime.arrays import Array, Floats, Ints
from .distributions import NORMAL, student_quantile

CONFIDENCE, RESAMPLES = 0.95, 2000
# More units are dealt at random into so many blocks, which are as independent as the units.
MOST_BLOCKS = 500
# In a cross-validation, two bags that are alike each train the model that tests the other, so their
# errors go together, which no resampling of the answers shows. That can double the variance of the
# AUC, and adds about half to that of other scores. `benchmarks.honesty` measures the coverage that
# these factors on the standard error give.
AUC_WIDENING, USUAL_WIDENING = 1.4, 1.25
SCORES_OF_PAIRS = ("auc", "c_index")  # Harrell's C is the AUC of survival

Interval: TypeAlias = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Weightings of some rows: as they are, then each resample, then each block left out.

    A score is an array with a value for each weighting, and NaN where it is undefined.
    """

    weights: Floats  # weightings x blocks
    blocks: Ints  # of each row
    of_cross_validation: bool = False

    @classmethod
    def of(cls, units: Ints, seed: int, *, of_cross_validation: bool = False) -> Bootstrap:
        random, n_units = np.random.default_rng(seed), int(units.max()) + 1
        count = min(n_units, MOST_BLOCKS)
        blocks = (random.permutation(n_units) % count)[units]
        drawn = random.integers(count, size=(RESAMPLES, count))
        drawn += count * np.arange(RESAMPLES)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        weights = np.vstack([np.ones(count), times, 1 - np.eye(count)], dtype=np.float64)
        return cls(weights, blocks, of_cross_validation)

    @classmethod
    def plain(cls, n_rows: int) -> Bootstrap:
        """Only the rows as they are."""
        return cls(np.ones((1, 1)), np.zeros(n_rows, np.int64))

    def only(self, rows: Array) -> Bootstrap:
        """The same weightings of some of the rows."""
        return replace(self, blocks=self.blocks[rows])

    def sum(self, values: Array) -> Floats:
        """Of a value per row."""
        return self.weights @ np.bincount(self.blocks, values, self.weights.shape[1])

    def mean(self, values: Array) -> Floats:
        """Of a value per row."""
        return ratio(self.sum(values), self.sum(np.ones(len(values))))

    def counts(self, columns: Ints, n_columns: int) -> Floats:
        """Weightings x columns: the weight of the rows that belong to each column."""
        cells = np.bincount(
            self.blocks * n_columns + columns, minlength=self.weights.shape[1] * n_columns
        )
        return self.weights @ cells.reshape(-1, n_columns).astype(np.float64)

    @property
    def effective_blocks(self) -> float:
        """How many blocks of equal size would tell as much. A few large ones count for most."""
        sizes = np.bincount(self.blocks)
        return max(float(sizes.sum() ** 2 / (sizes @ sizes)), 2.0)

    def widening(self, name: str) -> float:
        """Of the standard error and the interval of the score with this name."""
        if not self.of_cross_validation:
            return 1.0
        return AUC_WIDENING if name in SCORES_OF_PAIRS else USUAL_WIDENING

    def standard_error(self, score: Floats, name: str) -> float:
        """With `effective_blocks` less one degrees of freedom."""
        count, drawn = self.effective_blocks, _defined(score[1 : 1 + RESAMPLES])
        return float(self.widening(name) * np.sqrt(count / (count - 1)) * drawn.std())

    def intervals(self, scores: Mapping[str, Floats]) -> dict[str, Interval]:
        """Of those that have one."""
        found = {name: self.interval(score, name) for name, score in scores.items()}
        return {name: interval for name, interval in found.items() if interval}

    def interval(self, score: Floats, name: str = "") -> Interval | None:
        """Bias-corrected and accelerated (BCa), by Student's quantile for a few units."""
        count = self.effective_blocks
        found, drawn = score[0], _defined(score[1 : 1 + RESAMPLES])
        if np.isnan(found) or self.weights.shape[1] < 2 or len(drawn) == 0:
            return None
        ties = np.isclose(drawn, found, rtol=0, atol=1e-12)
        below = np.mean((drawn < found) & ~ties) + ties.mean() / 2
        bias = NORMAL.inv_cdf(np.clip(below, 0.05, 0.95))
        left_out = _defined(score[1 + RESAMPLES :])
        pulls = np.round(left_out.mean() - left_out, 12) if len(left_out) else left_out
        skew = (pulls**3).sum() / (6 * (pulls**2).sum() ** 1.5) if pulls.any() else 0.0
        reach = student_quantile(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(count / (count - 1))
        reach *= self.widening(name)
        ends = bias + np.array([-reach, reach])
        ends = bias + ends / np.maximum(1 - skew * ends, 1e-9)
        low, high = np.quantile(drawn, [NORMAL.cdf(end) for end in ends])
        return float(min(low, found)), float(max(high, found))


def widen_zero_width_interval(interval: Interval, trials: int) -> Interval:
    """Every resample of a perfect score is perfect, so that gets Clopper and Pearson's bound."""
    bound = float(((1 - CONFIDENCE) / 2) ** (1 / trials))
    if interval[0] > 1 - 1e-12:
        return bound, 1.0
    return (0.0, 1 - bound) if max(map(abs, interval)) < 1e-12 else interval


def ratio(above: Array, below: Array) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def mean_of_defined(values: Floats, axis: int) -> Floats:
    return ratio(np.nansum(values, axis), np.sum(~np.isnan(values), axis))


def _defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]
