"""Scoring, comparing, tuning, storing and exporting a regression."""

import csv
import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import r2_score

import milgui
from engine.data.labels import look_like_numbers
from engine.evaluation.score_warnings import TRY_AUTO
from engine.inspection.diagnostics import diagnose
from engine.storage.origin import Origin
from engine.targets.numbers.task import AS_NUMBERS
from engine.targets.scoring.tested import mean_over_repeats
from milgui import GivenSplits, Job, KFold, LeaveOneOut, NewBags, SettingsError, run
from milgui.cli import main
from milgui.recipes import as_command, as_python
from tests.engine.measured import measured, relabelled


@pytest.fixture(scope="module")
def result():
    return run(Job(measured(), "pooled", {}, KFold(3)))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (np.linspace(4, 9, 30), True),
        (np.arange(60), True),
        ([1.0, 0.0] * 20, False),
        ([0.5, 1.5, 2.5] * 10, False),
        (np.arange(1000) % 50, False),
        ([f"{n}.5 mg" for n in range(30)], False),
    ],
)
def test_what_looks_like_a_measurement(labels, expected):
    assert look_like_numbers(np.array(labels)) is expected


def test_the_guess_gets_a_notice_and_a_word_among_numbers_is_named(result):
    assert result.warnings == (AS_NUMBERS,)
    assert run(replace(result.job, task="regression")).warnings == ()
    censored = relabelled(measured(), ["<5", *map(str, measured().labels[1:])])
    assert "except for '<5'" in diagnose(censored)[0]
    with pytest.raises(SettingsError, match="except for '<5'"):
        run(Job(censored, protocol=LeaveOneOut()))
    assert run(Job(censored, protocol=LeaveOneOut(), task="classification")).class_scores
    with pytest.raises(SettingsError, match="one is '<5'"):
        Job(censored, task="regression")


def test_the_scores_and_their_baseline(result):
    labels, predicted, scores = result.numbers, result.answers.predictions, result.scores
    assert scores.r2 == pytest.approx(1 - np.mean((labels - predicted) ** 2) / labels.var())
    assert scores.rmse == pytest.approx(np.sqrt(np.mean((labels - predicted) ** 2)))
    assert scores.mae == pytest.approx(np.abs(labels - predicted).mean())
    assert scores.spearman == pytest.approx(spearmanr(labels, predicted)[0])
    assert scores.baseline_rmse == pytest.approx(labels.std())
    for name in ("r2", "rmse", "mae", "spearman"):
        assert result.intervals[name][0] < getattr(scores, name) < result.intervals[name][1]


def test_a_resample_scores_as_its_drawn_bags_do(result):
    draws = result.scored.bootstrap()
    found = mean_over_repeats(result.task.weighted_scores, result.scored, draws)
    drawn = np.repeat(np.arange(len(result.bags)), draws.weights[7, draws.blocks].astype(int))
    pair = result.numbers[drawn], result.answers.predictions[drawn]
    assert found["r2"][7] == pytest.approx(r2_score(*pair))
    assert found["spearman"][7] == pytest.approx(spearmanr(*pair)[0])


def test_one_bag_and_new_bags_with_odd_labels():
    one = run(Job(measured(), "pooled", {}, milgui.HoldOut(0))).scores
    assert (one.r2, one.spearman, one.rmse) == (None, None, pytest.approx(one.mae))
    new = relabelled(measured(4, seed=1), ["6.5", "n.d.", None, "7"])
    result = run(Job(measured(), "pooled", {}, NewBags(new)))
    assert result.truth.tolist() == [0, -1, -1, 0]
    assert "'n.d.' is no number" in result.warnings[-1]


def test_shuffled_labels_are_called_out():
    data = measured()
    shuffled = relabelled(data, np.random.default_rng(0).permutation(data.labels))
    assert TRY_AUTO in run(Job(shuffled, "pooled")).warnings[-1]


def test_given_test_labels_change_no_tuned_prediction():
    data, parts = measured(), np.resize(["train", "test", "train", "val"], 45)
    changed = relabelled(data, np.where(parts == "test", -data.labels, data.labels))
    first, second = (
        run(Job(d, "pooled", {}, GivenSplits(parts), tune=True)) for d in (data, changed)
    )
    assert first.scores.r2 > 0.8
    assert np.array_equal(first.answers.predictions, second.answers.predictions)
    assert milgui.search(first.job).accuracy.max() > 0.8


def test_groups_stay_whole():
    data = replace(measured(), groups=np.arange(45) // 3)
    folds = run(Job(data, "pooled", {}, KFold(5, grouped=True))).folds[0]
    assert (np.ptp(folds.reshape(-1, 3), axis=1) == 0).all()
    assert np.bincount(folds).tolist() == [9] * 5


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "famer", "pooled"])
def test_a_search_scores_by_r2(method):
    grid = milgui.search(Job(measured(30), method, {}, KFold(3)))
    assert grid.accuracy.max() == pytest.approx(run(grid.job_at(grid.best)).scores.r2, abs=1e-3)


@pytest.mark.parametrize(("protocol", "test"), [(KFold(3), "t-test"), (LeaveOneOut(), "bootstrap")])
def test_two_regressions_are_compared_by_r2(result, protocol, test):
    poor = run(Job(measured(), "falcon+", {"references": 40}, protocol))
    comparison = milgui.compare(result, poor)
    assert test in comparison.test
    assert comparison.difference == pytest.approx(result.scores.r2 - poor.scores.r2)
    assert comparison.p_value < 0.05
    assert "first has the higher R²" in comparison.summary


@pytest.mark.parametrize("more", [{"calibrate": True}, {"threshold": 0.5}])
def test_what_is_for_classes_is_refused(more):
    with pytest.raises(SettingsError, match="predicts numbers"):
        Job(measured(), **more)


def test_its_files(result, tmp_path):
    milgui.export_predictions(result, tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert float(row["error"]) == pytest.approx(float(row["predicted"]) - float(row["label"]))
    milgui.export_scores(result, tmp_path / "s.csv")
    assert "baseline_rmse" in (tmp_path / "s.csv").read_text()
    milgui.write_report(result, tmp_path / "r.html", grid=milgui.search(result.job))
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("<circle") == 45
    assert f"The R² was {result.scores.r2:.3f}" in page
    assert "ccuracy" not in page


def test_the_command_and_the_script_repeat_it(result, tmp_path, capsys):
    milgui.save(result.job.data, path := tmp_path / "bags.npz")
    assert (
        main([*shlex.split(as_command(result.job, Origin(path), shell="posix"))[1:], "--json"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert printed["r2"] == result.scores.r2
    assert printed["intervals"].keys() == {"r2", "rmse", "mae", "spearman"}
    assert printed["predictions"][0]["predicted"] == result.answers.predictions[0]
    exec(as_python(result.job, Origin(path)), {})
    assert capsys.readouterr().out.endswith(f"{result.scores.r2}\n")
    assert main(["classify", str(path), str(path), "--method", "pooled"]) == 0
    assert "Predicting the mean" in capsys.readouterr().out


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".npz"])
def test_saved_numbers_are_read_as_numbers(result, tmp_path, suffix):
    milgui.save(result.job.data, path := tmp_path / f"bags{suffix}")
    assert run(Job(milgui.load(path), "pooled", {}, KFold(3))).scores == result.scores


def test_a_classification_of_numbers_stays_one_in_a_file(tmp_path):
    data = relabelled(measured(24), np.arange(24) // 2 + 0.5)
    model = milgui.train(Job(data, protocol=LeaveOneOut(), task="classification"))
    vars(model.job)["task"] = None  # as files of the first version have it
    milgui.save_model(model, path := tmp_path / "m.milmodel")
    assert len(milgui.load_model(path).classify(data[:2]).classes) == 12
