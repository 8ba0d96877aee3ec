from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from engine.evaluation.comparison import paired_test
from engine.evaluation.study.design import Cell
from engine.evaluation.study.ranking import holm, mean_ranks, overall_test
from engine.exports.study.diagram import alike
from engine.targets.paired import BOOTSTRAP, MCNEMAR, T_TEST
from milgui import Job, KFold, LeaveOneOut, SettingsError, compare, run, standings, study
from tests.engine.made_up import auc_within_folds, made_up

USELESS = "falcon+:references=40"  # every bag votes


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    sets = {f"set {seed}": made_up(seed=seed) for seed in range(3)}
    methods = ["stk", "falcon+", f"{USELESS}:citers=0"]
    return study(sets, methods, KFold(4, 3), folder=tmp_path_factory.mktemp("cells"))


def test_holms_correction_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


def test_ranks_friedman_and_nemenyi_by_their_formulas():
    merits = np.random.default_rng(0).normal(size=(14, 4)) + np.arange(4)
    ranks, test = mean_ranks(merits), overall_test(merits)
    assert ranks == pytest.approx(1 + (merits[:, None] > merits[..., None]).sum(2).mean(0))
    statistic = 12 * 14 / (4 * 5) * (np.square(ranks).sum() - 4 * 25 / 4)
    assert (test.statistic, test.p_value) == pytest.approx((statistic, stats.chi2.sf(statistic, 3)))
    assert test.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    assert "rough" not in test.summary
    assert "rough" in overall_test(merits[:5]).summary
    assert mean_ranks(np.array([[1, 1, 0]])).tolist() == [1.5, 1.5, 3]
    assert overall_test(np.ones((5, 3))).p_value == 1


def test_too_few_data_sets_get_words_and_no_test():
    for shape in ((2, 3), (5, 2)):
        test = overall_test(np.arange(np.prod(shape)).reshape(shape))
        assert test.p_value is None
        assert "too few data sets" in test.summary
    sweep = overall_test(np.column_stack([np.arange(1, 7), np.zeros(6)]))
    assert sweep.p_value == pytest.approx(2 / 64)


def test_the_diagrams_bars_join_just_those_that_do_not_differ():
    assert alike([1, 1.5, 2.2, 2.4, 5], 1) == [(1, 1.5), (1.5, 2.4)]


@pytest.mark.parametrize(
    ("score", "by_hand"),
    [
        ("auc", lambda truth, a: metrics.roc_auc_score(truth, a.scores[:, 1])),
        ("balanced_accuracy", lambda truth, a: metrics.balanced_accuracy_score(truth, a.codes)),
        ("specificity", lambda truth, a: metrics.recall_score(truth, a.codes, pos_label=0)),
        ("brier", lambda truth, a: metrics.brier_score_loss(truth, a.probabilities[:, 1])),
    ],
)
def test_any_score_gets_its_deviation_and_the_corrected_t_test(found, score, by_hand):
    base, ours = (found.cells["set 0", name].result for name in ("stk", "falcon+"))
    gains = [
        by_hand(ours.truth[rows], ours.repeats[repeat].rows(rows))
        - by_hand(ours.truth[rows], base.repeats[repeat].rows(rows))
        for repeat, _, rows in ours.splits.each_fold()
    ]
    t = np.mean(gains) / np.sqrt((1 / 12 + 1 / 3) * np.var(gains, ddof=1))
    table = standings(found, score)
    duel = table.duels["set 0", "falcon+"]
    assert (duel.test, duel.statistic) == (T_TEST, pytest.approx(t))
    assert duel.p_value == pytest.approx(2 * stats.t.sf(abs(t), 11))
    repeats = [by_hand(ours.truth, answers) for answers in ours.repeats]
    if score == "auc":
        pairs = zip(ours.repeats, ours.folds, strict=True)
        repeats = [auc_within_folds(ours.truth, answers.scores, folds) for answers, folds in pairs]
    place = found.data[0], found.entries[1]
    assert table.value(*place) == pytest.approx(np.mean(repeats))
    assert table.deviation(*place) == pytest.approx(np.std(repeats, ddof=1))


@pytest.mark.parametrize("score", ["accuracy", "brier"])
def test_wins_and_ranks_follow_the_better_direction(found, score):
    useless = found.entries[2].name
    table = standings(found, score, useless)
    for (data, name), duel in table.duels.items():
        ours, base = (found.cells[data, each].result for each in (name, useless))
        better = (getattr(ours.scores, score) > getattr(base.scores, score)) != (score == "brier")
        assert duel.outcome in ("tie", "win" if better else "loss")
        assert (duel.outcome == "tie") == (duel.corrected_p_value >= 0.05)
        row = [each.p_value for place, each in table.duels.items() if place[0] == data]
        assert duel.corrected_p_value == holm(np.array(row))[row.index(duel.p_value)]
    assert table.records["stk"][0] > 0
    assert standings(found, score, "stk").records[useless][2] > 0
    best = (min if score == "brier" else max)(table.means, key=table.means.get)
    assert table.ranks[best] == min(table.ranks.values())


def test_a_study_and_a_comparison_agree(found):
    first, second = (found.cells["set 1", name].result for name in ("falcon+", "stk"))
    assert standings(found).duels["set 1", "falcon+"].p_value == compare(first, second).p_value
    first, second = (run(Job(made_up(), name, {}, LeaveOneOut())) for name in ("falcon+", "stk"))
    both = compare(first, second)
    assert paired_test(first, second, "accuracy")[::2] == (MCNEMAR, both.p_value)
    assert paired_test(first, second, "auc")[::2] == (BOOTSTRAP, both.auc.p_value)


def test_ranks_leave_out_what_is_incomplete_and_say_so(found):
    gaps = {(data.name, "stk"): Cell(error="No.") for data in found.data}
    gaps["set 2", "falcon+"] = Cell(error="No.")
    table = standings(replace(found, cells=found.cells | gaps))
    assert list(table.ranks) == [each.name for each in found.entries[1:]]
    assert table.means["falcon+"] == pytest.approx(standings(found).values[:2, 1].mean())
    assert "STK" in table.cautions[0]
    assert "set 2" in table.cautions[1]
    assert table.duels == {}


def test_times_are_ranked_but_not_tested_and_names_are_checked(found):
    table = standings(found, "seconds")
    assert table.values.ravel().tolist() == [result.seconds for result in found.results]
    assert table.duels == {}
    for wrong in ({"score": "speed"}, {"baseline": "nsk"}):
        with pytest.raises(SettingsError, match="must be one of"):
            standings(found, **wrong)
