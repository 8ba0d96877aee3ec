"""Whether two runs differ by more than chance, and on which bags."""

from dataclasses import replace

import numpy as np

from engine.runtime.errors import SettingsError
from engine.targets.paired import Comparison, PairedTest, RunPair
from .protocols import GivenSplits, KFold
from .result import Result


def compare(first: Result, second: Result) -> Comparison:
    """Test whether two runs differ in accuracy, or in AUC, by more than chance.

    For accuracy, runs on the same k folds get the corrected resampled t-test. Others get McNemar's
    exact test on their first repeat or, if the bags are in groups, a bootstrap of the groups.
    The AUCs get a paired bootstrap. Two regressions are compared by R²: on the same k folds by that
    t-test of their squared errors, or else by the bootstrap. Survival is compared by Harrell's C in
    the same way.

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
    task, other = first.task, second.task
    if task.name != other.name:
        kinds = sorted((task.kind, other.kind))
        raise SettingsError(
            f"One run predicts {kinds[0]} and one {kinds[1]}, so they cannot be compared."
        )
    found = task.compare(_pair(first, second))
    doubts = dict.fromkeys(each.fact for each in (*first.doubts, *second.doubts))
    return replace(found, summary=" ".join([found.summary, *doubts]))


def paired_test(first: Result, second: Result, score: str) -> PairedTest | None:
    """Of any headline score, for two runs on the same folds. None if too little can be tested."""
    return first.task.paired_test(_pair(first, second), score)


def _pair(first: Result, second: Result) -> RunPair:
    is_k_fold = isinstance(first.job.protocol, KFold | GivenSplits)
    shares_folds = (
        is_k_fold and first.splits.is_cross_validation and np.array_equal(first.folds, second.folds)
    )
    return RunPair(first, second, first.task.weighted_scores, shares_folds)
