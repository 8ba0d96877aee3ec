"""Several labels in models, projects, exports, the report and the command line."""

import json

import numpy as np
import pandas as pd
import pytest

from engine.data.label_sets import label_values
from engine.inspection.inspector import Inspector
from engine.targets.label_sets.reporter import label_counts
from milgui import (
    Job,
    KFold,
    LeaveOneOut,
    Monitor,
    export_instances,
    export_predictions,
    export_scores,
    instance_scores,
    load_model,
    load_project,
    run,
    save,
    save_model,
    train,
    write_report,
)
from milgui.cli import main
from tests.engine.made_up import assert_same_answers, quick
from .made_up import NAMES, bags_of, table
from .test_runs import ABLE

pytestmark = pytest.mark.filterwarnings("ignore::milgui.ScoreWarning")
VALUES = table()
DATA, NEW = bags_of(VALUES), bags_of(table(20, seed=1), seed=1)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("with_examples", [False, True])
@pytest.mark.parametrize("method", ABLE)
def test_a_saved_model_predicts_and_explains_as_it_did(method, with_examples, tmp_path):
    rule = {} if with_examples else {"calibrate": True, "threshold": "balanced"}
    model, path = train(Job(DATA, method, quick(method), **rule)), tmp_path / "birds.milmodel"
    save_model(model, path, with_examples=with_examples, monitor=Monitor())
    opened = load_model(path)
    ours, theirs = model.classify(NEW), opened.classify(NEW)
    assert_same_answers(ours, theirs)
    assert (ours.scores.auc, ours.thresholds) == (theirs.scores.auc, theirs.thresholds)
    assert label_counts(opened.job.data) == label_counts(DATA)
    scores = [np.concatenate(instance_scores(each, label=NAMES[1])) for each in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1])
    inspector = Inspector(theirs.about(1))
    decision = inspector.decision(int(inspector.folds.asked[0]), Monitor())
    assert decision.value == pytest.approx(theirs.answers.scores[0, 1], abs=1e-9)
    fixed = opened.classify(NEW, threshold=0.3).answers
    assert np.array_equal(fixed.codes, fixed.probabilities >= 0.3)


def test_a_model_without_examples_keeps_no_combination_of_labels():
    values = np.where(np.eye(3)[np.arange(30) % 3] == 1, table(30, unknown=0), np.nan)
    job = Job(bags_of(values), "pooled")
    rows, counts = job.prediction_task.label_totals(job.data.labels)
    dealt = label_values(np.repeat(rows, counts), NAMES)
    assert None not in rows.tolist()
    assert np.array_equal(np.sort(dealt, 0), np.sort(np.nan_to_num(values, nan=-1), 0))
    shuffled = bags_of(np.random.default_rng(0).permuted(VALUES, axis=0))
    totals = [job.prediction_task.label_totals(each.labels) for each in (DATA, shuffled)]
    assert (totals[0][0].tolist(), totals[0][1]) == (totals[1][0].tolist(), totals[1][1])


def test_exports_have_columns_for_each_label(tmp_path):
    result = run(Job(DATA, "pooled", protocol=KFold(3), calibrate=True, threshold="balanced"))
    for export in (export_predictions, export_scores, export_instances):
        export(result, tmp_path / f"{export.__name__}.csv")
    predictions, scores, instances = (
        pd.read_csv(tmp_path / f"export_{name}.csv")
        for name in ("predictions", "scores", "instances")
    )
    assert np.array_equal(predictions["label =robin"], VALUES[:, 1], equal_nan=True)
    assert np.array_equal(predictions["predicted =robin"], result.answers.codes[:, 1])
    wren = scores[scores["class"] == "wren"].set_index("score")
    assert wren.loc["auc", "value"] == pytest.approx(result.scores.labels["wren"].auc)
    assert wren.loc["threshold", "value"] == pytest.approx(np.median(result.thresholds, 0)[0])
    for name in NAMES:
        wanted = np.concatenate(instance_scores(result, label=name))
        assert instances[f"score {name}"].to_numpy() == pytest.approx(wanted)
    write_report(result, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>owl" not in report
    for words in ("iteratively stratified 3-fold", "The threshold for each label", "mean AUC was"):
        assert words in report


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", [["--cv", "3"], ["--cv", "loo"]])
def test_the_command_line_prints_and_saves_each_label(protocol, tmp_path, capsys):
    values = np.column_stack([VALUES[:20], np.arange(20) == 0])
    save(bags_of(values), path := tmp_path / "birds.npz")
    command = ["evaluate", str(path), "--method", "pooled", "--threshold", "balanced", *protocol]
    assert main([*command, "--json", "--save-project", str(tmp_path / "birds.milgui")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["task"], list(found["labels"])) == ("multilabel", NAMES)
    assert found["auc"] == pytest.approx(np.mean([e["auc"] for e in found["labels"].values()]))
    assert found["predictions"][0]["label"]["bird 0"] == 1
    [saved] = load_project(tmp_path / "birds.milgui").runs
    result = saved.result
    assert (result.scores.auc, list(result.scores.labels)) == (found["auc"], NAMES)
    assert np.array_equal(result.thresholds, found["thresholds"])
    assert result.splits.withholds_labels == isinstance(result.job.protocol, LeaveOneOut)
    assert not result.outputs.has_known_positive
    decision = Inspector(result.about(2)).decision(5, Monitor())
    assert decision.value == pytest.approx(result.answers.scores[5, 2])
    assert main(command) == 0
    assert f"{found['labels']['wren']['auc']:.3f} (" in capsys.readouterr().out
