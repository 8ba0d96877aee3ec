"""Each trap gives the honest answer by default, on the command line and in Python alike."""

import json

import numpy as np
import pandas as pd
import pytest

import milgui
from milgui import GivenSplits, Job, KFold, LeaveOneOut, NewBags, cli, load, run
from tests import traps


@pytest.fixture
def evaluate(tmp_path, capsys):
    """Gives the JSON, once Python has given the same for the same choices."""

    def both_ways(table, *flags, method="falcon+", protocol=None, **choices):
        table.to_csv(path := tmp_path / "bags.csv", index=False)
        assert cli.main(["evaluate", str(path), "--method", method, "--json", *flags]) == 0
        printed = json.loads(capsys.readouterr().out)
        result = run(Job(load(path), method, {}, protocol or KFold(), **choices))
        assert (printed["accuracy"], printed["auc"]) == (result.scores.accuracy, result.scores.auc)
        assert printed["warnings"] == list(result.warnings)
        return printed

    return both_ways


LEAKS = {
    "patients": traps.look_alike_patients(),
    "scaffolds": traps.look_alike_patients("scaffold"),
    "copies": traps.scanned_twice(),
    "near copies": traps.scanned_twice(noise=0.02),
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", LEAKS)
def test_labels_that_are_noise_score_at_chance_unless_grouping_is_switched_off(name, evaluate):
    assert evaluate(LEAKS[name])["accuracy"] < 0.65
    assert evaluate(LEAKS[name], "--cv", "loo", protocol=LeaveOneOut())["accuracy"] < 0.65
    leaky = evaluate(LEAKS[name], "--no-grouped", method="nsk", protocol=KFold(grouped=False))
    assert leaky["accuracy"] > 0.8
    assert evaluate(LEAKS[name], method="nsk")["accuracy"] < 0.65
    assert "flatter" in leaky["warnings"][0]


def test_the_label_in_another_unit_is_a_question(tmp_path, capsys):
    traps.potency_in_two_units().to_csv(path := tmp_path / "bags.csv", index=False)
    assert cli.main(["evaluate", str(path), "--label", "pIC50"]) == 2
    assert "IC50_nM" in capsys.readouterr().err
    with pytest.raises(milgui.DataError, match="IC50_nM"):
        load(path, label="pIC50")
    assert run(Job(load(path, label="pIC50", ignore="IC50_nM"), "pooled")).scores.r2 < 0.1


@pytest.mark.slow
def test_leave_one_out_gives_the_auc_that_new_bags_get():
    new, left_out, on_new_bags = NewBags(load(traps.weak_and_wide(150, seed=99))), [], []
    for seed in range(8):
        data = load(traps.weak_and_wide(seed=seed))
        left_out.append(run(Job(data, "stk", protocol=LeaveOneOut())).scores.auc)
        on_new_bags.append(run(Job(data, "stk", protocol=new)).scores.auc)
    assert np.mean(left_out) == pytest.approx(np.mean(on_new_bags), abs=0.1)
    assert np.mean(left_out) > 0.55


@pytest.mark.parametrize("method", ["falcon+", "miles", "stk"])
def test_identical_bags_cannot_be_told_apart(method, evaluate):
    for flags, protocol in ((["--cv", "loo"], LeaveOneOut()), ([], KFold())):
        found = evaluate(traps.all_the_same(), *flags, method=method, protocol=protocol)
        assert max(found["accuracy"], found["auc"]) <= 0.5


def test_a_site_that_predicts_the_label_is_shown_unasked(evaluate):
    found = evaluate(traps.two_hospitals())
    site = found["by"]["site"]
    assert found["auc"] > 0.7
    assert site["alone"]["auc"] == pytest.approx(0.8, abs=0.03)
    assert site["within"]["auc"] == pytest.approx(0.5, abs=0.12)
    assert {value: each["bags"] for value, each in site["values"].items()} == {
        "east": 100,
        "west": 100,
    }
    assert "'site' alone predicts the label" in found["warnings"][0]


def test_folds_by_site_have_the_sites_own_auc(evaluate):
    table = traps.two_hospitals(signal=6)
    found = evaluate(table, "--splits", "site", method="pooled", protocol=GivenSplits("site"))
    own = [
        evaluate(table, "--test-on", f"site={site}", method="pooled", protocol=protocol)
        for site in ("east", "west")
        for protocol in [GivenSplits.test_on("site", site)]
    ]
    assert [len(each["predictions"]) for each in own] == [100, 100]
    assert found["auc"] == pytest.approx(np.mean([each["auc"] for each in own]))
    assert found["auc"] > 0.9


def test_numbered_folds_each_test_the_same_test_bags(evaluate, tmp_path):
    flags = ["--splits", "fold", "--save-predictions", str(tmp_path / "predicted.csv")]
    found = evaluate(traps.folds_beside_a_test_set(), *flags, protocol=GivenSplits("fold"))
    assert [each["bag"] for each in found["predictions"]] == [f"bag{n}" for n in range(30, 40)]
    assert pd.read_csv(tmp_path / "predicted.csv").groupby("repeat").size().tolist() == [10] * 3


def test_a_doubt_goes_wherever_the_score_goes(tmp_path):
    data, leaky = load(traps.look_alike_patients(patients=12)), KFold(3, grouped=False)
    with pytest.warns(milgui.ScoreWarning, match="Groups that training and test bags share"):
        result = run(Job(data, protocol=leaky))
    milgui.write_report(result, tmp_path / "report.html")
    milgui.export_scores(result, tmp_path / "scores.csv")
    found = milgui.study([data], ["falcon+", "stk"], leaky)
    for suffix in ("tex", "md", "csv", "html"):
        milgui.export_study(found, tmp_path / f"study.{suffix}")
    for path in tmp_path.iterdir():
        assert "Groups that training and test bags share" in path.read_text("utf-8"), path.name
    methods = (tmp_path / "report.html").read_text("utf-8").partition("<h2>Methods")[2]
    assert "Groups that training and test bags share" in methods
    assert "Groups that" in milgui.compare(*found.results).summary
