"""The files in `unnamed_positive` were written by the first release, whose rule took "inactive"."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import milgui
from engine.evaluation.protocols import KFold
from milgui.cli import main

OLD = Path(__file__).parents[1] / "engine" / "storage" / "unnamed_positive"


def positive(result):
    return result.classes.values[result.classes.positive]


def document(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(next(n for n in archive.namelist() if n.endswith(".json"))))


@pytest.mark.slow
def test_the_window_the_command_line_and_python_agree(user, window, tmp_path):
    window.opening.open_path(OLD / "molecules.csv")
    user.wait()
    data, table = window.session.listed, tmp_path / "instances.csv"
    assert positive(user.run()) == "active"
    assert positive(milgui.run(milgui.Job(data, protocol=KFold(2)))) == "active"
    assert milgui.CitationKNN().fit(data).positive_label_ == "active"
    command = ["evaluate", str(OLD / "molecules.csv"), "--cv", "2", "--save-instances", str(table)]
    assert main(command) == 0
    with table.open(encoding="utf-8-sig") as file:
        assert {row["score_for"] for row in csv.DictReader(file)} == {"active"}


def test_new_files_store_the_class_itself(tmp_path):
    data, model, project = (str(OLD / "molecules.csv"), tmp_path / "m", tmp_path / "p.milgui")
    assert main(["train", data, "-o", str(model)]) == 0
    assert main(["evaluate", data, "--cv", "2", "--save-project", str(project)]) == 0
    assert document(model)["positive_label"] == "active"
    assert document(project)["results"][0]["positive_label"] == "active"
    assert milgui.load_model(model).estimator.positive_label_ == "active"


@pytest.mark.parametrize("name", ["knn.milmodel", "famer.milmodel"])
def test_an_old_model_keeps_its_class_and_its_answers_also_when_saved_again(name, tmp_path):
    assert document(OLD / name)["positive_label"] is None
    expected = json.loads((OLD / "expected.json").read_text())[name]
    milgui.save_model(milgui.load_model(OLD / name), tmp_path / name)
    for model in map(milgui.load_model, (OLD / name, tmp_path / name)):
        new = milgui.load(OLD / "new.csv")
        result = model.classify(new)
        assert positive(result) == "inactive"
        assert result.answers.predictions.tolist() == expected["predictions"]
        scores = np.concatenate(model.estimator.instance_scores(new))
        assert scores == pytest.approx(expected["instances"], abs=1e-4)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", ["command.milgui", "window.milgui"])
def test_an_old_project_keeps_its_class_in_its_runs_and_in_the_form(user, window, name):
    assert document(OLD / name)["results"][0]["positive_label"] is None
    window.opening.open_path(OLD / name)
    user.wait()
    old = window.session.run.result
    assert positive(old) == old.job.positive_label == window.form.positive.label == "inactive"
    assert user.run().answers.predictions.tolist() == old.answers.predictions.tolist()
