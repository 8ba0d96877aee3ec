"""Survival's scores against slow twins, its messages, and all that a run can be used for."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

import milgui
from engine.targets.scoring.bootstrap import Bootstrap
from engine.targets.survival.concordance import Concordance
from engine.targets.survival.likelihood import PartialLikelihood
from milgui import DataError, GivenSplits, Job, KFold, LeaveOneOut, SettingsError, outcomes, run
from milgui.cli.report import as_json
from tests.engine.followed import followed


def tied(seed, size=30):
    random = np.random.default_rng(seed)
    times, risks, strata = random.integers(0, [[8], [6], [3]], (3, size))
    return times.astype(float), random.random(size) < 0.6, risks.astype(float), strata


@pytest.mark.parametrize("seed", range(5))
def test_c_counts_the_pairs(seed):
    times, events, risks, strata = tied(seed)
    wins = np.full((len(times),) * 2, np.nan)
    for i, j in permutations(range(len(times)), 2):
        is_first = times[i] < times[j] or (times[i] == times[j] and not events[j])
        if events[i] and is_first and strata[i] == strata[j]:
            wins[i, j] = (1 + np.sign(risks[i] - risks[j])) / 2
    found = Concordance(times, events, risks, strata)
    assert found.value == pytest.approx(np.nanmean(wins))
    weights = np.vstack([np.ones(len(times)), 1 + 1e-5 * np.eye(len(times))])
    pairs = weights[:, :, None] * weights[:, None] * ~np.isnan(wins)
    exact = np.nansum(pairs * wins, axis=(1, 2)) / pairs.sum(axis=(1, 2))
    assert found.weighted(Bootstrap(weights, np.arange(len(times)))) == pytest.approx(
        exact, abs=1e-10
    )


def test_the_likelihood_has_the_derivatives_of_its_loss():
    times, events, risks, _ = tied(0)
    at = PartialLikelihood(times, events).at
    assert at(risks).gradient == pytest.approx(approx_fprime(risks, lambda r: at(r).loss), abs=1e-5)
    hessian = approx_fprime(risks, lambda r: at(r).gradient)
    assert at(risks).curvature(times) == pytest.approx(hessian @ times, abs=1e-4)


@pytest.mark.parametrize(
    ("times", "events", "message"),
    [
        ([3, -1, 2], [1, 0, 1], "cannot be negative, but one is -1"),
        ([3, 1, 2], [1, 2, 1], "must be 1, or 0 for censoring, but one is 2"),
        ([3, 1, 2], [0, 0, 0], "All 3 labelled bags are censored"),
        ([3, 1, 2], [1, 0, 0], "No bag outlasts"),
    ],
)
def test_outcomes_that_cannot_be_learned_from(times, events, message):
    with pytest.raises(DataError, match=message):
        Job(replace(followed(3), labels=outcomes(times, events)), protocol=LeaveOneOut())


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"method": "misvm-bag"}, "not survival. Choose one of auto"),
        ({"task": "regression"}, "needs labels that are numbers"),
        ({"task": "classification"}, "are no classes"),
        ({"calibrate": True}, "Calibration and thresholds"),
    ],
)
def test_choices_that_do_not_fit(choices, message):
    with pytest.raises(SettingsError, match=message):
        Job(followed(30), **choices)


def test_survival_needs_outcomes():
    with pytest.raises(SettingsError, match="a time and an event"):
        Job(replace(followed(30), labels=np.arange(30.0)), task="survival")


@pytest.mark.parametrize("method", ["falcon+", "pooled"])
def test_identical_bags_score_as_chance_when_left_out(method):
    data = followed(20)
    same = milgui.BagSet.from_bags([np.ones((2, 2))] * 20, data.labels)
    result = run(Job(same, method, {}, LeaveOneOut(grouped=False)))
    assert result.scores.c_index == 0.5
    assert result.scores.log_rank is None


def test_a_patient_counts_once_in_the_curves_and_in_the_group_scores():
    result = run(Job(followed(90, slides=3), "pooled", {}, KFold(3)))
    assert sum(len(each.times) for each in result.scores.risk_groups) == 30
    assert result.group_scores.groups == 30
    low, high = result.group_scores.intervals["c_index"]
    assert 0.5 < low < result.group_scores.scores.c_index < high
    assert result.scores.log_rank.widening > 1


def test_a_group_with_several_outcomes_is_no_patient():
    data = replace(followed(), groups=np.arange(90) % 6)
    assert sum(len(e.times) for e in run(Job(data, "stk", {}, KFold(3))).scores.risk_groups) == 90


def test_a_site_that_sets_the_hazard_is_found_out():
    random, sites = np.random.default_rng(0), np.arange(120) % 2
    bags = [random.normal(3 * site, size=(5, 3)) for site in sites]
    labels = outcomes(random.exponential(np.exp(3 * sites)), random.random(120) < 0.8)
    data = milgui.BagSet.from_bags(bags, labels, bag_columns={"site": np.array(["a", "b"])[sites]})
    result = run(Job(data, "pooled", {}, KFold(3)))
    assert result.scores.c_index > 0.65
    assert result.by["site"].within["c_index"] == pytest.approx(0.5, abs=0.1)
    assert [each.code for each in result.doubts] == ["confounded"]


def test_a_run_goes_into_json_tables_and_the_report(tmp_path):
    result = run(Job(followed(), "pooled", {}, KFold(3, 2)))
    document = json.loads(json.dumps(as_json(result), allow_nan=False))
    first, outcome = document["predictions"][0], result.labels[0]
    assert (document["task"], document["c_index"]) == ("survival", result.scores.c_index)
    assert first["label"] == {"time": outcome.time, "event": outcome.event}
    assert first["risk_group"] == ("high" if first["predicted"] > 0 else "low")
    assert document["log_rank"]["p_value"] < 0.001
    assert sum(each["at_risk"][0][1] for each in document["risk_groups"].values()) == 90
    for name in ("p.csv", "p.xlsx"):
        milgui.export_predictions(result, tmp_path / name)
    table = pd.read_csv(tmp_path / "p.csv")
    assert table["time"][:90].tolist() == [each.time for each in result.labels]
    milgui.export_scores(result, tmp_path / "s.csv")
    assert "log_rank_p_value" in pd.read_csv(tmp_path / "s.csv")["score"].tolist()
    milgui.write_report(result, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(words in page for words in ("Number at risk", "concordance index", "log-rank test"))


def test_runs_are_compared_by_c():
    data = followed()
    good, blind = (
        run(Job(data, "pooled", settings, KFold(5)))
        for settings in ({}, {"kernel": "linear", "cost": 1e-6})
    )
    found = milgui.compare(good, blind)
    assert found.difference == pytest.approx(good.scores.c_index - blind.scores.c_index)
    assert milgui.compare(good, good).p_value == 1


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["pooled", "falcon+", "famer"])
def test_tuning_goes_by_c(method):
    data = followed(60)
    parts = GivenSplits([np.resize(["train", "train", "val", "test"], 60)])
    for protocol in (KFold(2), parts):
        job = Job(data, method, {}, protocol)
        assert run(replace(job, tune=True)).scores.c_index > 0.6
        assert 0.6 < milgui.search(job).accuracy.max() <= 1


@pytest.mark.slow
def test_a_study_ranks_by_c():
    found = milgui.standings(milgui.study({"a": followed()}, ["pooled", "stk"], KFold(3)))
    assert found.score == "c_index"
    assert (found.values > 0.6).all()


@pytest.mark.slow
def test_without_signal_c_is_a_half_and_the_log_rank_test_seldom_rejects():
    found = [
        run(Job(followed(60, seed, strength=0), "stk", {}, KFold(5))).scores for seed in range(60)
    ]
    assert np.mean([each.c_index for each in found]) == pytest.approx(0.5, abs=0.03)
    assert sum(each.log_rank.p_value < 0.05 for each in found) <= 6


def test_a_second_end_point_is_no_confounder():
    data = followed()
    early = np.array([each.event and each.time < 20 for each in data.labels])
    for name, n_doubts in (("PFS_STATUS", 0), ("scanner", 1)):
        result = run(Job(replace(data, bag_columns={name: early}), "pooled", {}, KFold(3)))
        assert len(result.by) == n_doubts


def test_a_search_gives_the_c_that_a_run_gives():
    job = Job(followed(40), "stk", {}, KFold(3, 2))
    found = milgui.search(job, {"cost": [1.0, 10.0]}).accuracy[1]
    assert found == pytest.approx(run(job).scores.c_index)
