import json
import sys
import zipfile

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import milgui
from engine.storage.project import Dataset, Project, SavedRun, save_project
from milgui import Entry, Job, KFold, MilError, SettingsError, cli, run
from tests.engine.made_up import assert_same_answers, made_up
from tests.own_estimators import FirstLabel, MaxLogistic, MaxRidge, maxima

NAME = "tests.own_estimators:MaxLogistic"


@pytest.mark.parametrize("classes", [("no", "yes"), (3, 1, 2)])
def test_an_estimator_gets_the_answers_that_scikit_learn_gives_it(classes):
    data, folds = made_up(classes=classes), StratifiedKFold(3, shuffle=True, random_state=0)
    result = run(Job(data, MaxLogistic(C=0.5), protocol=KFold(3)))
    expected = cross_val_predict(
        MaxLogistic(C=0.5), list(data), data.labels, cv=folds, method="predict_proba"
    )
    assert result.answers.probabilities == pytest.approx(expected)
    assert (result.job.method, result.job.settings["C"]) == (NAME, 0.5)
    assert result.intervals["auc"][0] > 0.5
    assert len(milgui.instance_scores(result)) == len(data)


@pytest.mark.parametrize(
    ("estimator", "name", "settings"),
    [
        (milgui.STK(degree=2, random_state=3), "stk", {"degree": 2}),
        (milgui.CitationKNN(citers=1, variant="heap", random_state=3), "heap", {"citers": 1}),
    ],
)
def test_one_of_our_estimators_stands_for_its_method(estimator, name, settings):
    job = Job(made_up(), estimator, protocol=KFold(3))
    assert job.method == name
    assert_same_answers(run(job), run(Job(made_up(), name, settings, KFold(3), seed=3)))


def test_it_is_calibrated_tuned_and_searched():
    grid = {"C": [1e-6, 1.0]}
    job = Job(made_up(), MaxLogistic(), protocol=KFold(3), tune=grid, calibrate=True)
    assert {each["C"] for each in run(job).chosen} <= {1e-6, 1.0}
    assert milgui.search(job).accuracy.shape == (2,)
    with pytest.raises(SettingsError, match="no grid of its own"):
        run(Job(made_up(), MaxLogistic(), tune=True))


def test_a_regressor_predicts_numbers():
    labels = np.round(maxima(list(made_up()))[:, 1])
    assert run(Job(made_up(labels=labels), MaxRidge(), protocol=KFold(3))).scores.r2 > 0.9
    with pytest.raises(SettingsError, match="predicts classes"):
        Job(made_up(labels=labels), MaxLogistic(), task="regression")


def test_fit_and_predict_are_enough_and_the_data_stays_as_it_was():
    data = made_up(gaps=True)
    assert run(Job(data, FirstLabel, protocol=KFold(3))).scores.auc == 0.5
    assert np.array_equal(data.matrix, made_up(gaps=True).matrix, equal_nan=True)


def test_two_pipelines_are_two_rows_of_a_study(scratch_cells):
    pooling = FunctionTransformer(maxima)
    methods = [make_pipeline(pooling, last) for last in (LogisticRegression(), LinearSVC())]
    found = milgui.study([made_up()], [*methods, Entry(MaxLogistic(C=2)), f"{NAME}:C=3"], KFold(3))
    assert [each.scores.auc > 0.7 for each in found.results] == [True] * 4
    assert [each.name for each in found.entries[2:]] == [f"{NAME}:C=2", f"{NAME}:C=3"]
    assert not list(scratch_cells.glob("*.cell"))


def test_its_failures_are_named():
    with pytest.raises(MilError, match=r"MaxLogistic failed: .*solver"):
        run(Job(made_up(), MaxLogistic(solver="none of them")))
    for method, message in (("no.such:Thing", "cannot be imported"), (7, "fit and predict")):
        with pytest.raises(SettingsError, match=message):
            Job(made_up(), method)
    with pytest.raises(SettingsError, match="cannot be saved"):
        milgui.save_model(milgui.train(Job(made_up(), MaxLogistic())), "never written")


def test_the_command_line_finds_a_file_in_the_working_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("from tests.own_estimators import MaxLogistic as Mine")
    milgui.save(made_up(), "bags.npz")
    flags = ["--method", "mine:Mine", "--set", "solver=liblinear", "--grid", "C=0.1,10", "--json"]
    assert cli.main(["evaluate", "bags.npz", "--cv", "3", "--save-report", "r.html", *flags]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["method"], printed["settings"]["solver"]) == ("mine:Mine", "liblinear")
    assert {each["C"] for each in printed["tuned"]} <= {0.1, 10}
    assert "--grid C=0.1,10" in (tmp_path / "r.html").read_text("utf-8")
    assert cli.main(["study", "bags.npz", "--cv", "3", "--methods", "mine:Mine:C=2,falcon+"]) == 0
    del sys.modules["mine"]


def test_opening_a_project_imports_nothing_that_it_names(tmp_path, monkeypatch):
    found = milgui.study([made_up()], [MaxLogistic(C=2)], KFold(3))
    [result] = found.results
    project = Project((Dataset(result.job.data),), (SavedRun(1, result),), study=found)
    save_project(project, tmp_path / "honest")
    with zipfile.ZipFile(tmp_path / "honest") as old, zipfile.ZipFile(tmp_path / "p", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"tests.own_estimators", b"marker"))
    (tmp_path / "marker.py").write_text("raise SystemExit('imported')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    opened = milgui.load_project(tmp_path / "p")
    assert_same_answers(opened.runs[0].result, result)
    milgui.write_report(opened.runs[0].result, tmp_path / "report.html")
    milgui.export_study(opened.study, tmp_path / "study.html")
    with pytest.raises(SettingsError, match="imports no code"):
        run(opened.runs[0].result.job)
