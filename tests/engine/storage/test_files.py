import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine.methods.contract.live import fold_scores
from engine.storage.archive import VERSION, kind_of
from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, SavedRun, save_project
from milgui import (
    DataError,
    GivenSplits,
    HoldOut,
    Job,
    KFold,
    NewBags,
    load,
    load_model,
    load_project,
    race,
    run,
    save,
    save_model,
    search,
    train,
)
from tests.engine.made_up import assert_same_answers, made_up

KEPT = Path(__file__).with_name("versions")
RELEASED = ("original", "heap", "falcon", "falcon+", "weka", "nsk", "stk", "migraph", "famer")
METHODS = [
    *((name, {}) for name in ("falcon", "weka", "nsk", "stk", "migraph")),
    ("falcon+", {"scaling": "zscore", "distance": "max"}),
    ("famer", {"n_hashes": 32}),
    ("famer", {"n_hashes": 8, "family": "thresholds", "normalize": False}),
    ("nsk", {"kernel": "linear"}),
]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("method", "settings"), METHODS)
@pytest.mark.parametrize("kind", [{}, {"sparse": True}, {"gaps": True, "classes": (1, 2, 3)}])
def test_a_loaded_model_answers_like_a_run(method, settings, kind, tmp_path, monkeypatch):
    new = made_up(9, seed=1, **kind)
    job = Job(made_up(**kind), method, settings, NewBags(new), seed=2)
    expected = run(job)
    save_model(train(job), tmp_path / "model")
    if method == "famer":
        monkeypatch.setattr(np.random, "default_rng", None)  # its stream may change one day
    result = load_model(tmp_path / "model").classify(new)
    assert_same_answers(result, expected)
    assert (result.scores.accuracy, result.work.progress) == (expected.scores.accuracy, 1)


@pytest.mark.slow
def test_a_model_predicts_identically_in_a_new_process(tmp_path):
    new, expected = made_up(9, seed=1), []
    save(new, tmp_path / "new.npz")
    for number, (method, settings) in enumerate(METHODS):
        model = train(Job(made_up(), method, settings, tune=method == "famer"))
        save_model(model, tmp_path / str(number))
        expected.append(model.classify(new).answers.scores.tolist())
    script = (
        "import milgui; new = milgui.load('new.npz'); "
        "print([milgui.load_model(str(n)).classify(new).answers.scores.tolist() "
        f"for n in range({len(METHODS)})])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(printed) == expected


def a_project():
    data = made_up(groups=np.arange(36) // 2, labels=["a", "b"] * 17 + [None] * 2)
    raced = race(Job(data, protocol=HoldOut(3)))
    results = [
        run(Job(data, "famer", {"n_hashes": 8}, KFold(3, 2, grouped=True))),
        run(Job(data, protocol=NewBags(made_up(6, ("a", "b"), sparse=True)), tune=True)),
    ]
    runs = (*map(SavedRun, (1, 2), results), SavedRun(3, raced.results[2], raced))
    grid = search(Job(data), {"citers": [1, 2]})
    return Project((Dataset(data, None, "about", "by"),), runs, {"tab": [1, "é"]}, grids=(grid,))


def test_a_project_comes_back_whole(tmp_path):
    project = a_project()
    save_project(project, tmp_path / "p")
    loaded = load_project(tmp_path / "p")
    assert (loaded.settings, loaded.datasets[0].credit) == (project.settings, "by")
    for name in ("matrix", "offsets", "ids", "labels", "groups"):
        ours, theirs = (getattr(each.datasets[0].bags, name) for each in (loaded, project))
        assert np.array_equal(ours, theirs)
    for ours, theirs in zip(*([r.result for r in p.runs] for p in (loaded, project)), strict=True):
        assert ours.job.data is loaded.datasets[0].bags
        assert_same_answers(ours, theirs)
        assert_same_answers(run(ours.job), theirs)
        assert np.array_equal(ours.work.trace, theirs.work.trace)
        assert repr(ours.scores) == repr(theirs.scores)
        assert ours.posted.keys() == theirs.posted.keys()
        for name in ("seconds", "chosen", "warnings"):
            assert getattr(ours, name) == getattr(theirs, name)
    live = [fold_scores(p.runs[0].result.posted, p.datasets[0].bags) for p in (loaded, project)]
    assert np.array_equal(*live)
    assert loaded.runs[2].race.results[2] is loaded.runs[2].result
    assert loaded.grids[0].axes == {"citers": (1, 2)}
    assert np.array_equal(loaded.grids[0].accuracy, project.grids[0].accuracy)
    assert b"engine" not in zipfile.ZipFile(tmp_path / "p").read("milgui-project.json")


def test_a_reference_follows_its_folder_and_notices_changes(tmp_path):
    (first := tmp_path / "first").mkdir()
    save(made_up(feature_names=list("vwxyz")), first / "bags.csv")
    origin = Origin(first / "bags.csv", options={"ignore": ["z"]})
    data = load(origin.path, **origin.options)
    project = Project((Dataset(data, origin),), (SavedRun(1, run(Job(data))),))
    save_project(project, first / "p", embed=False)
    second = first.rename(tmp_path / "second")
    assert load_project(second / "p").datasets[0].bags.n_features == 4

    elsewhere = (second / "bags.csv").rename(tmp_path / "other.csv")
    with pytest.warns(UserWarning, match="no longer there"):
        (missing,) = load_project(second / "p").missing
    assert not load_project(second / "p", moved={missing.path: elsewhere}).missing

    changed = made_up(feature_names=list("vwxyz"))
    save(replace(changed, labels=changed.labels[::-1]), second / "bags.csv")
    with pytest.warns(UserWarning, match="does not hold the bags"):
        load_project(second / "p")


def test_bags_from_a_model_are_always_embedded(tmp_path):
    model = load_model(path := KEPT / "1-nsk.milmodel")
    result = model.classify(new := made_up(4))
    assert result.work.all_pairs == model.job.data.n_instances * new.n_instances
    project = Project((Dataset(model.job.data, Origin(path)),), (SavedRun(1, result),))
    save_project(project, tmp_path / "p", embed=False)
    assert_same_answers(load_project(tmp_path / "p").runs[0].result, result)


def test_every_format_version_still_opens():
    """These files were written by the first release of each version. Never rewrite them."""
    expected = json.loads((KEPT / "expected.json").read_text())
    for version in range(1, VERSION + 1):
        runs = load_project(KEPT / f"{version}.milgui").runs
        accuracies = [each.result.scores.accuracy for each in runs]
        assert accuracies == pytest.approx(expected[f"{version}.milgui"], rel=1e-12)
    for version in range(1, VERSION + 1):
        names = [name for name in expected if name.startswith(f"{version}-") and "model" in name]
        assert len(names) >= (len(RELEASED) if version == 1 else 1)
        for name in names:
            answers = load_model(KEPT / name).classify(made_up(6, seed=1)).answers
            scores = answers.scores if version == 1 else answers.probabilities
            assert scores[:, 1] == pytest.approx(expected[name], abs=1e-4)


def test_the_runs_of_a_released_project_are_repeated_today():
    results = [each.result for each in load_project(KEPT / "1-every-method.milgui").runs]
    assert tuple(stored.job.method for stored in results) == RELEASED
    for stored in results:
        today = run(stored.job).answers
        assert np.array_equal(today.codes, stored.answers.codes)
        # An SVM's solver stops within about 1e-3 of the optimum.
        assert today.scores == pytest.approx(stored.answers.scores, abs=5e-3)


def version_of(path, kind):
    return json.loads(zipfile.ZipFile(path).read(f"milgui-{kind}.json"))["version"]


@pytest.mark.parametrize(
    "options",
    [{}, {"threshold": 0.3}, {"calibrate": True, "threshold": "sensitivity=0.9", "tune": True}],
)
def test_a_model_keeps_its_calibration_and_threshold(options, tmp_path):
    job = Job(made_up(), "stk", protocol=NewBags(made_up(9, seed=1)), **options)
    save_model(train(job), tmp_path / "m")
    result, expected = load_model(tmp_path / "m").classify(job.protocol.new), run(job)
    assert_same_answers(result, expected)
    assert (result.thresholds, result.intervals) == (expected.thresholds, expected.intervals)
    assert version_of(tmp_path / "m", "model") == VERSION


def test_a_project_keeps_given_splits_and_thresholds(tmp_path):
    parts = np.array(["train"] * 18 + ["val"] * 6 + ["test"] * 10 + [None] * 2)
    protocol = GivenSplits([parts, np.roll(parts, 4)])
    job = Job(made_up(), "stk", {}, protocol, tune=True, calibrate=True, threshold="balanced")
    project = Project((Dataset(job.data),), (SavedRun(1, result := run(job)),))
    save_project(replace(project, grids=(search(job),)), tmp_path / "p")
    loaded = load_project(tmp_path / "p").runs[0].result
    assert_same_answers(loaded, result)
    assert_same_answers(run(loaded.job), result)
    assert repr(loaded.scores) == repr(result.scores)
    for name in ("intervals", "thresholds", "chosen", "warnings"):
        assert getattr(loaded, name) == getattr(result, name)
    assert version_of(tmp_path / "p", "project") == VERSION


def test_newer_and_other_files_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as archive:
        archive.writestr("milgui-model.json", json.dumps({"version": VERSION + 1}))
    (tmp_path / "text").write_text("a,b")
    for path, message in [
        (tmp_path / "new", "newer milgui"),
        (tmp_path / "text", "not a milgui model"),
        (tmp_path / "absent", "cannot be read"),
        (KEPT / "1.milgui", "project, not a model"),
    ]:
        with pytest.raises(DataError, match=message):
            load_model(path)
    assert kind_of(tmp_path) is None


def test_damage_is_refused_or_harmless(tmp_path):
    whole, new = (KEPT / "1-famer.milmodel").read_bytes(), made_up(4)
    expected, refusals = load_model(KEPT / "1-famer.milmodel").classify(new), 0
    for place in np.random.RandomState(0).randint(len(whole), size=60):
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for content in (flipped, whole[:place]):
            (tmp_path / "m").write_bytes(content)
            try:
                assert_same_answers(load_model(tmp_path / "m").classify(new), expected)
            except DataError:
                refusals += 1
    assert refusals > 100


SAVING = """
import os, sys, signal, numpy as np
from milgui import BagSet, DataError, Monitor
from engine.storage.project import *
data = BagSet.from_arrays(np.random.rand(9000, 9), [0, 5, 9000], [0, 1])
class Fatal(Monitor):
    def report(self, stage, fraction=None):
        if fraction and sys.argv[2] == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[2] == "full":
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))
try:
    save_project(Project((Dataset(data),)), sys.argv[1], monitor=Fatal())
except DataError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
@pytest.mark.parametrize("mishap", ["killed", "full"])
def test_a_failed_save_leaves_the_previous_file_whole(mishap, tmp_path):
    (path := tmp_path / "p.milgui").write_bytes(before := (KEPT / "1.milgui").read_bytes())
    done = subprocess.run([sys.executable, "-c", SAVING, path, mishap], capture_output=True)
    assert path.read_bytes() == before
    if mishap == "killed":
        assert done.returncode == -9
    else:
        assert b"cannot be written" in done.stdout
        assert list(tmp_path.iterdir()) == [path]


def test_a_stored_study_of_version_2_opens_whole():
    study = load_project(KEPT / "2-study.milgui").study
    assert [entry.title for entry in study.entries] == ["FALCON+ (R 3)", "APR (starts 1)"]
    assert (study.protocol, study.seed) == (KFold(3, grouped=False), 2)
    first, second, numbers = study.results
    assert [first.scores.accuracy, second.scores.accuracy] == pytest.approx(
        [0.6666666666666666, 0.4166666666666667]
    )
    assert numbers.scores.rmse == pytest.approx(1.4091348991042068)
    assert "predicts classes" in study.cells["numbers", "apr:n_starts=1"].error


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_model_keeps_its_metric(metric, tmp_path):
    model = train(Job(made_up(), "falcon+", {"metric": metric}))
    save_model(model, tmp_path / "model")
    assert load_model(tmp_path / "model").job.settings == model.job.settings
