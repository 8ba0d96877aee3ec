"""Whether two runs differ by more than chance, and on which bags."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.errors import SettingsError
from .protocols import GivenSplits, KFold
from .result import Result
from .scores.bootstrap import Bootstrap
from .scores.headline import weighted_scores
from .scores.summary import each_fold, mean_over_repeats
from .scores.tested import Tested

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
    test: str | None  # None if none fits
    statistic: float | None  # t, or for McNemar the smaller of the two counts below
    p_value: float | None  # two-sided
    difference: float | None  # in accuracy or R², the first minus the second
    disagreements: Ints  # positions in the results' `queried`, in the first repeat
    only_first_right: int  # bags, in the first repeat; in a regression, those that it is closer on
    only_second_right: int
    summary: str
    auc: AucComparison | None = None  # None unless both have an AUC on the same bags


class PairedTest(NamedTuple):
    test: str
    statistic: float | None
    p_value: float  # two-sided
    gain: float  # positive if the first run has the higher score


def compare(first: Result, second: Result) -> Comparison:
    """Test whether two runs differ in accuracy, or in AUC, by more than chance.

    For accuracy, runs on the same k folds get the corrected resampled t-test. Others get McNemar's
    exact test on their first repeat or, if the bags are in groups, a bootstrap of the groups.
    The AUCs get a paired bootstrap. Two regressions are compared by R²: on the same k folds by that
    t-test of their squared errors, or else by the bootstrap.

    Parameters
    ----------
    first, second : Result
        Runs that classified the same bags.

    Returns
    -------
    Comparison
        With the `test`, `p_value`, `difference`, `disagreements` and a `summary` in words.
        Its `auc` has the `difference`, `interval`, `p_value` and `summary` for the AUC.
    """
    if not (
        np.array_equal(first.bags, second.bags)
        and np.array_equal(first.ids, second.ids)
        and first.labels == second.labels
    ):
        raise SettingsError("These runs classified different bags, so they cannot be compared.")
    if first.job.is_regression != second.job.is_regression:
        raise SettingsError("One run predicts classes and one numbers, so they cannot be compared.")
    if first.job.is_regression:
        found = _compare_numbers(first, second)
    else:
        auc = _bootstrapped(first, second, "auc", "AUC")
        found = replace(_compare_accuracy(first, second), auc=auc)
    doubts = dict.fromkeys(each.fact for each in (*first.doubts, *second.doubts))
    return replace(found, summary=" ".join([found.summary, *doubts]))


def paired_test(first: Result, second: Result, score: str) -> PairedTest | None:
    """Of any headline score, for two runs on the same folds. None if too little can be tested."""
    if tested := _t_test(first, second, score):
        return tested
    if score == "accuracy" and not _has_groups(first.scored):
        return _mcnemar(first, second)
    drawn = _bootstrapped(first, second, score, score)
    return PairedTest(BOOTSTRAP, None, drawn.p_value, drawn.difference) if drawn else None


def _has_groups(tested: Tested) -> bool:
    return len(np.unique(tested.units)) < len(tested)


def _t_test(first: Result, second: Result, score: str) -> PairedTest | None:
    """With Nadeau and Bengio's variance, which allows for the folds' overlapping training bags."""
    from scipy.stats import t

    if not _share_folds(first, second):
        return None
    # A fold's own R² would be unsteady, so both of these go by its mean squared error.
    measure, power = ("rmse", 2) if score in ("r2", "rmse") else (score, 1)
    ours, theirs = (_fold_scores(run.scored, measure) ** power for run in (first, second))
    gains = np.where(np.isclose(ours, theirs, rtol=1e-12, atol=0), 0, ours - theirs)
    is_defined = ~np.isnan(gains)
    if is_defined.sum() < max(2, len(gains) / 2):
        return None
    gains = gains[is_defined] * (-1 if score == "r2" else 1)
    mean, count, n_folds = float(gains.mean()), len(gains), int(first.folds.max()) + 1
    if _has_groups(first.scored):  # a few groups recur in the folds of every repeat
        count = min(count, max(n_folds, int(first.scored.bootstrap().effective_blocks)))
    error = math.sqrt((1 / count + 1 / (n_folds - 1)) * gains.var(ddof=1))
    if error <= 1e-12 * abs(mean):  # every fold gains the same
        # By chance, so many folds would all point the same way this often.
        p_value = 1.0 if mean == 0 else 0.5 ** (count - 1)
        return PairedTest(T_TEST, math.copysign(math.inf, mean) if mean else 0.0, p_value, mean)
    return PairedTest(T_TEST, mean / error, float(2 * t.sf(abs(mean / error), count - 1)), mean)


def _fold_scores(tested: Tested, score: str) -> Floats:
    """Of each fold of each repeat. NaN marks an undefined one."""
    folds = (fold for repeat in tested.each_repeat() for fold in each_fold(repeat))
    return np.array([weighted_scores(f, Bootstrap.plain(len(f.rows)))[score][0] for f in folds])


def _bootstrapped(first: Result, second: Result, score: str, title: str) -> AucComparison | None:
    from scipy.stats import t

    known = first.truth >= 0
    if known.sum() < 2 or not np.array_equal(known, second.truth >= 0):
        return None
    draws = first.scored.bootstrap()
    ours, theirs = (
        mean_over_repeats(weighted_scores, run.scored, draws)[score] for run in (first, second)
    )
    gains = np.round(ours - theirs, 12)
    if np.isnan(gains[0]):
        return None
    difference, error = float(gains[0]), draws.standard_error(gains, score)
    if difference and error < 1e-12:  # too few bags for any resample to differ
        return None
    chance = t(draws.effective_blocks - 1)
    p_value = float(2 * chance.sf(abs(difference) / error)) if difference else 1.0
    reach = float(chance.isf(SIGNIFICANCE / 2)) * error  # so that it and the test always agree
    interval = (difference - reach, difference + reach)
    summary = (
        f"{_lead(difference, title)} (95% interval {interval[0]:.3f} to {interval[1]:.3f}). "
        f"{BOOTSTRAP}: {_verdict(p_value)}."
    )
    return AucComparison(difference, interval, p_value, summary)


def _lead(difference: float, title: str) -> str:
    lead = f"The {'first' if difference > 0 else 'second'} has the higher"
    lead = lead if difference else "Both have the same"
    return f"{lead} {title}: first minus second is {difference:.3f}"


def _verdict(p_value: float) -> str:
    verdict = "significant" if p_value < SIGNIFICANCE else "not significant"
    return f"p = {p_value:.3g}, {verdict} at {SIGNIFICANCE:.0%}"


def _share_folds(first: Result, second: Result) -> bool:
    in_folds = isinstance(first.job.protocol, KFold | GivenSplits)
    return (
        in_folds and first.splits.is_cross_validation and np.array_equal(first.folds, second.folds)
    )


def _compare_numbers(first: Result, second: Result) -> Comparison:
    scored, numbers = first.truth >= 0, first.numbers
    ours, theirs = (np.abs(run.answers.predictions - numbers)[scored] for run in (first, second))
    wins, losses = int((ours < theirs).sum()), int((theirs < ours).sum())
    counts = first.bags[first.answers.predictions != second.answers.predictions], wins, losses
    closer = f"The first is closer on {wins:,} bags, and the second on {losses:,}"
    closer += " in the first repeat." if max(len(first.repeats), len(second.repeats)) > 1 else "."
    if (tested := _t_test(first, second, "r2")) and np.ptp(numbers[scored]):
        difference = getattr(first.scores, "r2", 0.0) - getattr(second.scores, "r2", 0.0)
        summary = f"{_lead(difference, 'R²')}. {T_TEST}: {_verdict(tested.p_value)}. {closer}"
        return Comparison(T_TEST, tested.statistic, tested.p_value, difference, *counts, summary)
    if found := _bootstrapped(first, second, "r2", "R²"):
        summary = f"{found.summary} {closer}"
        return Comparison(BOOTSTRAP, None, found.p_value, found.difference, *counts, summary)
    summary = f"{closer} Too few bags have a known label for a test."
    return Comparison(None, None, None, None, *counts, summary)


def _compare_accuracy(first: Result, second: Result) -> Comparison:
    differ = first.answers.predictions.astype(str) != second.answers.predictions.astype(str)
    disagreements = first.bags[differ]
    counted = f"They disagree on {len(disagreements):,} of {len(first.bags):,} bags"
    counted += " in the first repeat." if max(len(first.repeats), len(second.repeats)) > 1 else "."
    scored = (first.truth >= 0) & (second.truth >= 0)
    ours, theirs = _right(first)[:, scored], _right(second)[:, scored]
    wins, losses = int((ours[0] & ~theirs[0]).sum()), int((theirs[0] & ~ours[0]).sum())
    found = paired_test(first, second, "accuracy") if scored.sum() > 1 else None
    if found is None:
        summary = f"{counted} Too few bags have a known label for a test."
        return Comparison(None, None, None, None, disagreements, wins, losses, summary)

    test, statistic, p_value, difference = found
    remark = ""
    if test == T_TEST:
        difference = float(ours.mean() - theirs.mean())
    elif test == MCNEMAR and not np.array_equal(first.folds, second.folds):
        remark = " Their folds differ, so only the first repeats were tested, and roughly."
    elif test == MCNEMAR and len(first.repeats) > 1:
        remark = " Only the first repeats were tested."
    lead = "Both are equally accurate"
    if difference:
        better = "first" if difference > 0 else "second"
        lead = f"The {better} is more accurate by {100 * abs(difference):.1f} points"
    summary = f"{lead}. {test}: {_verdict(p_value)}. {counted}{remark}"
    return Comparison(test, statistic, p_value, difference, disagreements, wins, losses, summary)


def _right(result: Result) -> Bools:
    return np.array([answers.codes == result.truth for answers in result.repeats])


def _mcnemar(first: Result, second: Result) -> PairedTest | None:
    from scipy.stats import binomtest

    scored = (first.truth >= 0) & (second.truth >= 0)
    ours, theirs = _right(first)[0, scored], _right(second)[0, scored]
    if len(ours) < 2:
        return None
    wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    p_value = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return PairedTest(MCNEMAR, float(min(wins, losses)), p_value, (wins - losses) / len(ours))
