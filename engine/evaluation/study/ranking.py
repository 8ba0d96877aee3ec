"""Whether methods differ over several data sets, as Demšar (2006) recommends to test it."""

import math
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats
from engine.targets.paired import SIGNIFICANCE

FRIEDMAN, WILCOXON = "Friedman’s test", "Wilcoxon’s signed-rank test"
# With fewer data sets, not even a clean sweep is significant, or the formula is far off.
FEWEST_SETS = {FRIEDMAN: 3, WILCOXON: 6}
_ROUGH_UP_TO = 10  # data sets


@dataclass(frozen=True)
class OverallTest:
    summary: str
    test: str | None = None  # this and the rest are None if there is too little to test
    statistic: float | None = None
    p_value: float | None = None
    critical_difference: float | None = None  # Nemenyi's, of two mean ranks

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANCE


def mean_ranks(merits: Floats) -> Floats:
    """Of the columns of data sets x methods. The highest gets 1, and ties share their places."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(-merits, axis=1).mean(axis=0))


def overall_test(merits: Floats) -> OverallTest:
    """For data sets x methods."""
    from scipy.stats import friedmanchisquare, studentized_range, wilcoxon

    n_sets, n_methods = merits.shape
    if n_methods < 2:
        return OverallTest("A test over the data sets needs the scores of at least two methods.")
    test = WILCOXON if n_methods == 2 else FRIEDMAN
    if n_sets < FEWEST_SETS[test]:
        return OverallTest(
            f"There are too few data sets for a test over all of them: {test} needs "
            f"{FEWEST_SETS[test]}, and this study has {n_sets}."
        )
    statistic, p_value = 0.0, 1.0
    if np.ptp(merits, axis=1).any():
        statistic, p_value = map(
            float, (wilcoxon if test == WILCOXON else friedmanchisquare)(*merits.T)
        )
    verdict = "differ" if p_value < SIGNIFICANCE else "do not differ significantly"
    summary = f"{test} over {n_sets} data sets: p = {p_value:.3g}, so the methods {verdict}."
    if test == WILCOXON:
        return OverallTest(summary, test, statistic, p_value)
    reach = studentized_range.ppf(1 - SIGNIFICANCE, n_methods, math.inf) / math.sqrt(2)
    critical = float(reach * math.sqrt(n_methods * (n_methods + 1) / (6 * n_sets)))
    summary += f" Two mean ranks must be {critical:.2f} apart to differ by Nemenyi’s test."
    if n_sets <= _ROUGH_UP_TO:
        summary += " With so few data sets, both tests are rough and find only large differences."
    return OverallTest(summary, test, statistic, p_value, critical)


def holm(p_values: Floats) -> Floats:
    """Corrected for there being several of them."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
