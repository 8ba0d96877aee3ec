"""Version 2 marked a regression by a made-up positive class. Its first release wrote the files."""

from pathlib import Path

import pytest

from engine.storage.project import save_project
from milgui import load_model, load_project

KEPT = Path(__file__).with_name("versions")


def test_a_regression_of_version_2_opens_and_is_saved_again(tmp_path):
    old = load_project(KEPT / "2-regression.milgui")
    save_project(old, tmp_path / "again.milgui")
    for project in (old, load_project(tmp_path / "again.milgui")):
        result = project.runs[0].result
        assert (result.task.name, result.job.positive_label) == ("regression", None)
        assert result.scores.r2 == pytest.approx(0.5964896896605658, rel=1e-12)


def test_a_regression_model_of_version_2_predicts_the_same():
    bags = load_project(KEPT / "2-regression.milgui").datasets[0].bags
    answers = load_model(KEPT / "2-regression.milmodel").classify(bags[:2]).answers
    assert answers.predictions == pytest.approx([0.07703486881184682, -0.006992989917241302])
