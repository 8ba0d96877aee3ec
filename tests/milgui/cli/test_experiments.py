import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from engine.storage.origin import Origin
from milgui import (
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    NewBags,
    WekaCitationKNN,
    load,
    load_model,
    load_project,
    load_sample,
    run,
    save,
)
from milgui.cli import main
from milgui.recipes import as_command, as_python
from tests.engine.made_up import assert_same_answers, made_up


@pytest.fixture
def milgui(capsys):
    def call(*words):
        capsys.readouterr()
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


@pytest.fixture
def table(tmp_path):
    """Its name and one of its columns are full of shell syntax."""
    path, data = tmp_path / "it's $(a) `b`; c.csv", made_up(classes=("-x", "y z"))
    lines = ["bag\tpatient\t-$HOME\t1\ta\tb\tc\tlabel"] + [
        "\t".join(map(str, [f"b{number}", f"p{number // 3}", *row, data.labels[number]]))
        for number, bag in enumerate(data)
        for row in bag
    ]
    path.write_text("\n".join(lines))
    return path


def shares(report):
    return [list(row["probabilities"].values()) for row in report["predictions"]]


def assert_repeats(milgui, expected, origin, new=None):
    scope = {}
    exec(as_python(expected.job, origin, new), scope)
    assert_same_answers(scope["result"], expected)
    if not shutil.which("sh"):
        pytest.skip("there is no POSIX shell")
    command = as_command(expected.job, origin, new, shell="posix")
    splitting = f"milgui() {{ printf '%s\\0' \"$@\"; }}; {command}"
    report = milgui(*subprocess.check_output(["sh", "-c", splitting], text=True).split("\0")[:-1])
    assert shares(report) == expected.answers.probabilities.tolist()
    assert report["accuracy"] == expected.scores.accuracy
    assert report["settings"] == expected.job.settings


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("method", "settings", "protocol", "tune"),
    [
        ("falcon", {"distance": "max", "citers": 0}, HoldOut(4), False),
        ("falcon+", {"scaling": "minmax"}, LeaveOneOut(grouped=True), True),
        ("famer", {"n_hashes": 16, "balanced": False, "cost": 1 / 3}, KFold(3, 2), False),
        ("nsk", {"gamma": 1e-7}, KFold(4, grouped=True), False),
        ("weka", {"rank": 2}, KFold(2), False),
    ],
)
def test_copies_reproduce_their_run(milgui, table, method, settings, protocol, tune):
    options = {"group": "patient", "ignore": ["-$HOME", 5], "delimiter": "\t", "header": True}
    job = Job(load(table, **options), method, settings, protocol, "-x", 7, 1, tune)
    assert_repeats(milgui, run(job), Origin(table, options=options))


def test_copies_reproduce_a_run_on_a_sample(milgui):
    assert_repeats(milgui, run(Job(load_sample("musk1"))), Origin(sample="musk1"))


@pytest.mark.parametrize("theirs", [{}, {"delimiter": ","}])
def test_copies_read_each_file_with_its_own_options(milgui, table, theirs):
    (second := table.with_name("new.csv")).write_text(table.read_text().replace("\t", ","))
    ours = {"delimiter": "\t", "ignore": ["patient"]}
    data = load(table, **ours)
    result = run(Job(data, "stk", protocol=NewBags(load(second, like=data, **theirs))))
    assert_repeats(milgui, result, Origin(table, options=ours), Origin(second, options=theirs))


def test_powershell_gets_its_own_quotes(tmp_path):
    command = as_command(Job(made_up()), Origin(tmp_path / "it's’ $x"), shell="powershell")
    assert "it''s’’ $x' --cv 10" in command


def test_a_saved_model_classifies_like_its_training_file(milgui, table, tmp_path, capsys):
    path, flags = tmp_path / "m.milmodel", ["--method", "famer", "--tune", "--ignore", "patient"]
    assert milgui("train", table, "-o", path, *flags)["bags"] == 36
    direct = milgui("classify", table, table, *flags)
    assert shares(milgui("classify", path, table)) == shares(direct)
    model = load_model(path)
    result = model.classify(load(table, like=model.job.data, **model.options))
    assert_repeats(milgui, result, Origin(path), Origin(table, options=model.options))
    for words, message in [
        (["classify", path, table, "-R", "0"], "-R cannot be given"),
        (["classify", path, "--hold-out", "0"], "held out"),
        (["evaluate", path], "is a milgui model"),
        (["train", table, "-o", table], "overwritten"),
        (["evaluate", table, "--save-scores", table], "overwritten"),
        (["evaluate", table, "--save-scores", tmp_path / "s.txt"], "must end in"),
    ]:
        assert main(list(map(str, words))) == 2
        assert message in capsys.readouterr().err


def test_results_are_saved_and_groups_are_heeded(milgui, table, tmp_path):
    names = ["predictions.xlsx", "scores.csv", "folds.csv", "matrix.npz", "report.html"]
    flags = [
        f"--save-{name.split('.')[0]}={tmp_path / name}" for name in (*names, "project.milgui")
    ]
    report = milgui("evaluate", table, "--cv", "3", "--group", "patient", "--tune", *flags)
    assert all((tmp_path / name).stat().st_size for name in names)
    result = load_project(tmp_path / "project.milgui").runs[0].result
    assert result.job.protocol == KFold(3, grouped=True)
    assert report["tuned"] == list(result.chosen)
    assert report["f1"]["y z"] == result.scores.f1[1]
    assert report["spread"]["accuracy"] == result.scores.spread.accuracy


def test_weka_flags(milgui, tmp_path, capsys):
    save(data := made_up(), path := tmp_path / "bags.npz")
    report = milgui("evaluate", path, "--cv", "loo", "--weka", "-R", 2, "-H", 3)
    assert np.array_equal(
        shares(report), WekaCitationKNN(2, 1, 3).leave_one_out(data).probabilities
    )
    for flags, message in [
        (["--weka", "--distance", "min"], "excludes --distance"),
        (["--weka", "--scaling", "none"], "excludes --scaling"),
        (["--weka", "--method", "famer"], "not for famer"),
        (["-H", "2"], "-H needs --weka"),
    ]:
        assert main(["evaluate", str(path), *flags]) == 2
        assert message in capsys.readouterr().err


def test_the_light_modules_import_nothing_heavy():
    script = (
        "import sys, milgui.cli, engine.evaluation.comparison, engine.targets.classes.curves; "
        "print(*{'numba', 'sklearn', 'scipy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


@pytest.fixture
def study(tmp_path):
    """A table with two splits, one of which has a name that says nothing."""
    data, path = made_up(feature_names=list("vwxyz")), tmp_path / "study.csv"
    lines = ["bag,label,split,batch,v,w,x,y,z"] + [
        ",".join(map(str, [f"b{n}", data.labels[n], PARTS[n], n // 12, *row]))
        for n, bag in enumerate(data)
        for row in bag
    ]
    path.write_text("\n".join(lines))
    return path


PARTS = ["train"] * 20 + ["val"] * 8 + ["test"] * 8


def test_a_given_split_with_calibration_and_a_threshold(milgui, study, tmp_path):
    options = ("--method", "stk", "--tune", "--calibrate", "--threshold", "sensitivity=0.9")
    outputs = ("--save-project", tmp_path / "p.milgui", "--save-report", tmp_path / "r.html")
    report = milgui("evaluate", study, "--splits", "split", *options, *outputs)
    assert [row["bag"] for row in report["predictions"]] == [f"b{n}" for n in range(28, 36)]
    project = load_project(tmp_path / "p.milgui")
    result = project.runs[0].result
    assert report["intervals"] == {name: list(ends) for name, ends in result.intervals.items()}
    for name in ("sensitivity", "specificity", "brier"):
        assert report[name] == getattr(result.scores, name)
    for row in report["predictions"]:
        assert (row["predicted"] == "yes") == (row["probabilities"]["yes"] >= report["threshold"])
    assert_repeats(milgui, result, project.datasets[0].origin)


def test_a_column_of_folds_is_no_feature_and_exported_folds_can_be_given(milgui, study, tmp_path):
    outputs = ("--save-project", tmp_path / "p.milgui", "--save-folds", tmp_path / "folds.csv")
    report = milgui("evaluate", study, "--splits", "batch", *outputs)
    project = load_project(tmp_path / "p.milgui")
    result = project.runs[0].result
    assert result.job.data.feature_names == tuple("vwxyz")
    assert result.folds[0].tolist() == [n // 12 for n in range(36)]
    assert_repeats(milgui, result, project.datasets[0].origin)
    again = milgui("evaluate", study, "--ignore", "batch", "--splits", tmp_path / "folds.csv")
    assert again["predictions"] == report["predictions"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--splits", "split", "--cv", "3"], "excludes --cv"), (["--splits", "splat"], "splat")],
)
def test_splits_that_cannot_be_used_are_refused(study, capsys, words, message):
    assert main(["evaluate", str(study), *words]) == 2
    assert message in capsys.readouterr().err


def test_a_column_that_looks_like_a_split_is_pointed_out(study, capsys):
    assert main(["evaluate", str(study)]) == 0
    assert "'split' looks like a given split" in capsys.readouterr().err


def test_only_calibrated_values_are_called_probabilities(study, capsys):
    for flags in ([], ["--calibrate"]):
        assert main(["classify", str(study), str(study), "--method", "stk", *flags]) == 0
        printed = capsys.readouterr()
        assert ("probabilit" in printed.out.lower()) == bool(flags)
        assert "95% interval" in printed.out
        assert "or nearly the same: 36 of 36" in printed.err


def test_a_models_threshold_is_kept_and_can_be_replaced(milgui, study, tmp_path):
    model = tmp_path / "m.milmodel"
    trained = milgui("train", study, "-o", model, "--method", "stk", "--threshold", "balanced")
    assert milgui("classify", model, study)["threshold"] == trained["threshold"] != 0.5
    assert milgui("classify", model, study, "--threshold", 0)["specificity"] == 0
    assert main(["classify", str(model), str(study), "--threshold", "balanced"]) == 2


def test_new_bags_with_options_of_their_own_still_have_their_gaps_filled(milgui, tmp_path):
    save(made_up(gaps=True), first := tmp_path / "a.npz")
    save(made_up(4, seed=1, gaps=True), second := tmp_path / "b.csv")
    report = milgui("classify", first, second, "--missing", "fill", "--new-delimiter", ",")
    assert len(report["predictions"]) == 4
    assert load(second, like=load(first, missing="fill")).has_missing
    assert main(["classify", str(first), str(second), "--missing", "fill", "--new-guessed"]) == 2
