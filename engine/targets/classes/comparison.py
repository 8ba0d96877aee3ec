"""Whether two runs differ in accuracy, or in another score of classes."""

import numpy as np

from engine.runtime.arrays import Bools
from engine.targets.paired import MCNEMAR, T_TEST, Comparison, PairedTest, RunPair, verdict_text
from .scores import ACCURACY, AUC


def compare_classes(pair: RunPair) -> Comparison:
    first, second = pair.first, pair.second
    differ = first.answers.predictions.astype(str) != second.answers.predictions.astype(str)
    disagreements = first.bags[differ]
    counted = f"They disagree on {len(disagreements):,} of {len(first.bags):,} bags"
    counted += pair.sentence_end
    ours, theirs = _right(pair)
    counts = disagreements, *_wins_and_losses(ours[0], theirs[0])
    auc = pair.bootstrapped(AUC.name, AUC.title)
    found = paired_class_test(pair, ACCURACY.name) if ours.shape[1] > 1 else None
    if found is None:
        summary = f"{counted} Too few bags have a known label for a test."
        return Comparison(None, None, None, None, *counts, summary, auc)
    test, statistic, p_value, difference = found
    if test == T_TEST:
        difference = float(ours.mean() - theirs.mean())
    lead = "Both are equally accurate"
    if difference:
        better = "first" if difference > 0 else "second"
        lead = f"The {better} is more accurate by {100 * abs(difference):.1f} points"
    remark = _limits_of_mcnemar(pair) if test == MCNEMAR else ""
    summary = f"{lead}. {test}: {verdict_text(p_value)}. {counted}{remark}"
    return Comparison(test, statistic, p_value, difference, *counts, summary, auc)


def paired_class_test(pair: RunPair, score: str) -> PairedTest | None:
    if found := pair.t_test(score):
        return found
    if score == ACCURACY.name and not pair.has_groups:
        return _mcnemar(pair)
    return pair.bootstrap_test(score)


def _mcnemar(pair: RunPair) -> PairedTest | None:
    from scipy.stats import binomtest

    ours, theirs = (each[0] for each in _right(pair))
    if len(ours) < 2:
        return None
    wins, losses = _wins_and_losses(ours, theirs)
    p_value = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return PairedTest(MCNEMAR, float(min(wins, losses)), p_value, (wins - losses) / len(ours))


def _limits_of_mcnemar(pair: RunPair) -> str:
    if not np.array_equal(pair.first.folds, pair.second.folds):
        return " Their folds differ, so only the first repeats were tested, and roughly."
    return " Only the first repeats were tested." if len(pair.first.repeats) > 1 else ""


def _right(pair: RunPair) -> list[Bools]:
    """For each run, repeats x the bags that both score: whether the prediction is right."""
    scored = (pair.first.truth >= 0) & (pair.second.truth >= 0)
    return [
        np.array([answers.codes == run.truth for answers in run.repeats])[:, scored]
        for run in (pair.first, pair.second)
    ]


def _wins_and_losses(ours: Bools, theirs: Bools) -> tuple[int, int]:
    return int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
