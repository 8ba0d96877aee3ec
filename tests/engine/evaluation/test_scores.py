from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from engine.evaluation.units import SPLIT_GROUPS
from engine.targets.classes.curves import precision_recall_curves, roc_curves
from engine.targets.paired import MCNEMAR, T_TEST
from milgui import HoldOut, Job, KFold, LeaveOneOut, NewBags, SettingsError, compare, run
from tests.engine.made_up import auc_within_folds, made_up


def by_scikit_learn(truth, answers, folds):
    codes, classes = answers.codes, range(len(answers.classes))
    return (
        metrics.accuracy_score(truth, codes),
        metrics.balanced_accuracy_score(truth, codes),
        auc_within_folds(truth, answers.scores, folds),
        *metrics.precision_recall_fscore_support(truth, codes, labels=classes, zero_division=0)[:3],
    )


@pytest.mark.parametrize("method", ["falcon+", "stk"])
@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_scores_and_their_spread_are_scikit_learns(method, classes, repeats):
    result = run(Job(made_up(41, tuple(classes)), method, protocol=KFold(4, repeats)))
    truth, first = result.truth, result.answers
    pooled = parts = [
        by_scikit_learn(truth, *each) for each in zip(result.repeats, result.folds, strict=True)
    ]
    if repeats == 1:
        folds = [result.folds[0] == fold for fold in range(4)]
        parts = [by_scikit_learn(truth[at], first.rows(at), result.folds[0, at]) for at in folds]
    names = ("accuracy", "balanced_accuracy", "auc", "precision", "recall", "f1")
    for place, name in enumerate(names):
        mean = np.mean([each[place] for each in pooled], axis=0)
        deviation = np.std([each[place] for each in parts], axis=0, ddof=1)
        assert getattr(result.scores, name) == pytest.approx(mean, abs=1e-12)
        assert getattr(result.scores.spread, name) == pytest.approx(deviation, abs=1e-12)
    assert result.scores.baseline == {"ab": 21 / 41, "abc": 14 / 41}[classes]


def test_curves_enclose_their_areas():
    result = run(Job(made_up(), positive_label="no"))
    (roc,), (curve,) = roc_curves(result), precision_recall_curves(result)
    assert roc.label == "no"
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(result.scores.auc)
    assert np.diff(curve.x) @ curve.y[1:] == pytest.approx(curve.area)
    assert len(roc_curves(run(Job(made_up(classes=(1, 2, 3)))))) == 3
    assert roc_curves(run(Job(made_up(), protocol=HoldOut()))) == []


def test_predicting_one_class_is_warned_of():
    data = made_up(labels=[1] * 30 + [0] * 6)
    result = run(Job(data, settings={"references": 35}, protocol=LeaveOneOut()))
    assert "Every bag was predicted as 1" in result.warnings[0]
    assert result.scores.accuracy == result.scores.baseline
    assert result.scores.precision[0] == 0
    assert not any("Every bag" in each for each in run(Job(made_up())).warnings)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("protocol", [KFold(4, 3), LeaveOneOut()])
def test_no_group_is_on_both_sides_of_a_fold(seed, protocol):
    groups = np.array([f"p{n}" for n in np.random.RandomState(seed).geometric(0.2, 36)], object)
    groups[:2] = None
    data = made_up(groups=groups, labels=["a", "b", "b"] * 11 + [None] * 3)
    result = run(Job(data, protocol=protocol, seed=seed))
    assert len(result.bags) == 33
    for _, training, held_out in result.splits.each_fold():
        assert set(groups[training]) & set(groups[held_out]) <= {None}
    assert not SPLIT_GROUPS.is_among(result.warnings)
    assert SPLIT_GROUPS.is_among(run(Job(data, protocol=KFold(grouped=False))).doubts)


def test_grouped_folds_need_enough_groups():
    with pytest.raises(SettingsError, match="no groups"):
        Job(made_up(), protocol=KFold(grouped=True))
    with pytest.raises(SettingsError, match="have 3"):
        Job(made_up(groups=np.arange(36) % 3), protocol=KFold(4, grouped=True))


def two_runs(protocol):
    job = Job(made_up(), protocol=protocol)
    return run(job), run(replace(job, settings={"distance": "max", "references": 1, "citers": 0}))


def test_runs_on_the_same_folds_get_the_corrected_t_test():
    first, second = two_runs(KFold(5, 3))
    gains = [
        np.mean(first.repeats[r].codes[rows] == first.truth[rows])
        - np.mean(second.repeats[r].codes[rows] == first.truth[rows])
        for r, _, rows in first.splits.each_fold()
    ]
    t = np.mean(gains) / np.sqrt((1 / 15 + 1 / 4) * np.var(gains, ddof=1))
    comparison = compare(first, second)
    assert (comparison.test, comparison.statistic) == (T_TEST, pytest.approx(t))
    assert comparison.p_value == pytest.approx(2 * stats.t.sf(abs(t), 14))
    assert comparison.difference == pytest.approx(first.scores.accuracy - second.scores.accuracy)
    assert compare(first, first).p_value == 1


@pytest.mark.parametrize("protocol", [LeaveOneOut(), NewBags(made_up(50, seed=1))])
def test_single_predictions_get_mcnemars_test(protocol):
    first, second = two_runs(protocol)
    differ = np.flatnonzero(first.answers.codes != second.answers.codes)
    wins = np.sum(first.answers.codes[differ] == first.truth[differ])
    comparison = compare(first, second)
    assert comparison.test == MCNEMAR
    assert comparison.disagreements.tolist() == differ.tolist() != []
    tail = stats.binom.cdf(min(wins, len(differ) - wins), len(differ), 0.5)
    assert comparison.p_value == pytest.approx(min(1, 2 * tail))


def test_only_runs_on_the_same_bags_are_compared():
    assert compare(*two_runs(HoldOut())).test is None
    with pytest.raises(SettingsError, match="different bags"):
        compare(run(Job(made_up())), run(Job(made_up(30))))


@pytest.mark.parametrize("method", ["stk", "falcon+"])
@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_class_that_a_fold_lacks_earns_no_auc(method, positive):
    data = made_up(9, labels=["no"] * 8 + ["yes"], classes=("no",))
    result = run(Job(data, method, protocol=LeaveOneOut(), positive_label=positive))
    scores = result.answers.scores
    assert scores[8, 1] == scores[:, 1].min()
    assert scores[8, 0] == scores[:, 0].max()
    assert result.scores.auc <= 0.5
    assert roc_curves(result)[0].area == pytest.approx(result.scores.auc)


def test_a_third_class_that_a_fold_lacks_ranks_last():
    data = made_up(13, labels=["no", "yes"] * 6 + ["rare"])
    result = run(Job(data, "stk", protocol=LeaveOneOut()))
    assert {curve.label: curve.area for curve in roc_curves(result)}["rare"] == 0
    assert len(precision_recall_curves(result)) == 3


def test_jobs_take_lists_of_bags_and_refuse_other_protocols():
    data = made_up()
    listed, whole = (run(Job(data, "stk", protocol=NewBags(new))) for new in (list(data), data))
    assert np.array_equal(listed.answers.scores, whole.answers.scores)
    for protocol in ("loo", LeaveOneOut):
        with pytest.raises(SettingsError, match="The protocol must be"):
            Job(data, protocol=protocol)


def test_truth_values_match_however_they_are_capitalised():
    new = NewBags(made_up(classes=("FALSE", "TRUE")))
    result = run(Job(made_up(classes=("False", "True")), "stk", protocol=new))
    assert result.truth.tolist() == [0, 1] * 18


def test_new_bags_of_one_class_are_no_fault_of_the_method():
    data = made_up()
    result = run(Job(data, "stk", protocol=NewBags(data[1::2])))
    assert result.warnings[1:] == ("Every bag was predicted as 'yes'.",)  # after that of copies
