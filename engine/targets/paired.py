"""Tests of whether two runs on the same bags differ in a score by more than chance."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from .run import Run
from .scoring.bootstrap import Bootstrap
from .scoring.tested import Scorer, each_fold, mean_over_repeats

T_TEST, MCNEMAR = "Corrected resampled t-test", "McNemar's exact test"
BOOTSTRAP = "Paired bootstrap"
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class AucComparison:
    """By a paired bootstrap over groups or bags."""

    difference: float  # the first minus the second
    interval: tuple[float, float]  # 95%
    p_value: float  # two-sided
    summary: str


@dataclass(frozen=True, eq=False)
class Comparison:
    """Whether two runs on the same bags differ, from `compare`.

    Attributes
    ----------
    test : str or None
        The test's name. None if none fits.
    statistic : float or None
        t, or for McNemar's test the smaller of the two counts below.
    p_value : float or None
        Two-sided.
    difference : float or None
        In the main score, such as accuracy or R²: the first run's minus the second's.
    disagreements : ndarray
        Positions in the results' `queried`, in the first repeat.
    only_first_right, only_second_right : int
        Counts of bags in the first repeat. In a regression, those that the run is closer on.
    summary : str
        All this in a sentence.
    auc : object or None
        The same for the AUC. None unless both runs have one on the same bags.
    """

    test: str | None
    statistic: float | None
    p_value: float | None
    difference: float | None
    disagreements: Ints
    only_first_right: int
    only_second_right: int
    summary: str
    auc: AucComparison | None = None


class PairedTest(NamedTuple):
    test: str
    statistic: float | None
    p_value: float  # two-sided
    gain: float  # positive if the first run has the higher score


@dataclass(frozen=True, eq=False)
class RunPair:
    first: Run
    second: Run
    scorer: Scorer
    shares_folds: bool  # whether both are the same k-fold cross-validation

    @property
    def has_groups(self) -> bool:
        tested = self.first.scored
        return len(np.unique(tested.units)) < len(tested)

    @property
    def sentence_end(self) -> str:
        """For a sentence that counts bags."""
        has_repeats = max(len(self.first.repeats), len(self.second.repeats)) > 1
        return " in the first repeat." if has_repeats else "."

    def t_test(self, score: str, *, power: int = 1, sign: int = 1) -> PairedTest | None:
        """Of each fold's `sign * score ** power`. None unless the runs share enough folds.

        It has Nadeau and Bengio's variance, which allows for the folds' overlapping training bags.
        """
        from scipy.stats import t

        if not self.shares_folds:
            return None
        ours, theirs = (self._fold_scores(run, score) ** power for run in (self.first, self.second))
        gains = np.where(np.isclose(ours, theirs, rtol=1e-12, atol=0), 0, ours - theirs)
        is_defined = ~np.isnan(gains)
        if is_defined.sum() < max(2, len(gains) / 2):
            return None
        gains = gains[is_defined] * sign
        mean, count, n_folds = float(gains.mean()), len(gains), int(self.first.folds.max()) + 1
        if self.has_groups:  # a few groups recur in the folds of every repeat
            count = min(count, max(n_folds, int(self.first.scored.bootstrap().effective_blocks)))
        error = math.sqrt((1 / count + 1 / (n_folds - 1)) * gains.var(ddof=1))
        if error <= 1e-12 * abs(mean):  # every fold gains the same
            # By chance, so many folds would all point the same way this often.
            p_value = 1.0 if mean == 0 else 0.5 ** (count - 1)
            return PairedTest(T_TEST, math.copysign(math.inf, mean) if mean else 0.0, p_value, mean)
        return PairedTest(T_TEST, mean / error, float(2 * t.sf(abs(mean / error), count - 1)), mean)

    def bootstrap_test(self, score: str) -> PairedTest | None:
        found = self.bootstrapped(score, score)
        return PairedTest(BOOTSTRAP, None, found.p_value, found.difference) if found else None

    def bootstrapped(self, score: str, title: str) -> AucComparison | None:
        """None if the score is undefined, or the bags are too few."""
        from scipy.stats import t

        known = self.first.truth >= 0
        if known.sum() < 2 or not np.array_equal(known, self.second.truth >= 0):
            return None
        draws = self.first.scored.bootstrap()
        ours = mean_over_repeats(self.scorer, self.first.scored, draws)[score]
        theirs = mean_over_repeats(self.scorer, self.second.scored, draws)[score]
        gains = np.round(ours - theirs, 12)
        if np.isnan(gains[0]):
            return None
        difference, error = float(gains[0]), draws.standard_error(gains, score)
        if difference and error < 1e-12:  # too few bags for any resample to differ
            return None
        # An AUC compares two samples, which costs a second degree of freedom.
        chance = t(max(draws.effective_blocks - (2 if score == "auc" else 1), 1))
        p_value = float(2 * chance.sf(abs(difference) / error)) if difference else 1.0
        reach = float(chance.isf(SIGNIFICANCE / 2)) * error  # so that it and the test always agree
        low, high = difference - reach, difference + reach
        summary = (
            f"{lead_text(difference, title)} (95% interval {low:.3f} to {high:.3f}). "
            f"{BOOTSTRAP}: {verdict_text(p_value)}."
        )
        return AucComparison(difference, (low, high), p_value, summary)

    def comparison(
        self,
        score: str,
        title: str,
        t_test: PairedTest | None,
        counts: tuple[Ints, int, int],
        remark: str,
    ) -> Comparison | None:
        """By the t-test if there is one, or else by the bootstrap. None if neither can be made."""
        if t_test:
            difference = getattr(self.first.scores, score) - getattr(self.second.scores, score)
            lead, verdict = lead_text(difference, title), verdict_text(t_test.p_value)
            summary = f"{lead}. {T_TEST}: {verdict}. {remark}"
            return Comparison(
                T_TEST, t_test.statistic, t_test.p_value, difference, *counts, summary
            )
        if found := self.bootstrapped(score, title):
            summary = f"{found.summary} {remark}"
            return Comparison(BOOTSTRAP, None, found.p_value, found.difference, *counts, summary)
        return None

    def _fold_scores(self, run: Run, score: str) -> Floats:
        """Of each fold of each repeat. NaN marks an undefined one."""
        folds = [fold for repeat in run.scored.each_repeat() for fold in each_fold(repeat)]
        return np.array([self.scorer(f, Bootstrap.plain(len(f.rows)))[score][0] for f in folds])


def lead_text(difference: float, title: str) -> str:
    lead = f"The {'first' if difference > 0 else 'second'} has the higher"
    lead = lead if difference else "Both have the same"
    return f"{lead} {title}: first minus second is {difference:.3f}"


def verdict_text(p_value: float) -> str:
    verdict = "significant" if p_value < SIGNIFICANCE else "not significant"
    return f"p = {p_value:.3g}, {verdict} at {SIGNIFICANCE:.0%}"
