"""What a model's file holds, and that it predicts from only that."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import milgui
from engine.data import streams
from engine.data.absent import AbsentValuesError
from engine.inspection.inspector import Inspector
from engine.methods.registry import METHODS
from engine.runtime.monitor import Monitor
from engine.storage.model_file import HOLDS_EXAMPLES, HOLDS_INSTANCES
from engine.storage.project import Dataset, Project, SavedRun, save_project
from milgui import BagSet, Job, LeaveOneOut, load_model, load_project, save_model, train
from tests.engine.peak_memory import peak_of

EARLIER = Path(__file__).with_name("versions") / "more_methods"
FIXED_SIZE = ("famer", "attention", "dd", "emdd", "apr")
N_BAGS = 37


def patients(seed=0, n_bags=N_BAGS, gaps=False):
    """Every name has the word "secret" in it."""
    random, sick = np.random.default_rng(seed), np.arange(n_bags) % 2
    bags = [random.normal(2.5 * each, size=(random.integers(2, 6), 5)) for each in sick]
    if gaps:
        bags[0][0, 1] = np.nan
    n_instances = sum(map(len, bags))
    return BagSet.from_bags(
        bags,
        np.where(sick, "sick", "well"),
        ids=[f"secret slide {seed} {n}" for n in range(n_bags)],
        groups=[f"secret patient {seed} {n}" for n in range(n_bags)],
        instance_ids=[f"secret tile {n}" for n in range(n_instances)],
        coordinates=np.full((n_instances, 2), 123456.5),
        carried={"secret note": ["secret clinical text"] * n_instances},
        bag_columns={"secret status": ["secret clinical fact"] * n_bags},
        name="secret cohort",
        warnings=["Did not use the secret clinical column."],
        allow_missing=True,
    )


def contents(path):
    """All the text in the file, and its arrays."""
    with zipfile.ZipFile(path) as archive:
        document, *members = (archive.read(name) for name in archive.namelist())
    arrays = [np.load(io.BytesIO(member)) for member in members]
    words = [str(each.tolist()) for each in arrays if each.dtype.kind == "U"]
    return " ".join([document.decode(), *words]), arrays


def saved(model, path, **options):
    monitor = Monitor()
    save_model(model, path, monitor=monitor, **options)
    return load_model(path), monitor.notes


def assert_predicts_alike(ours, theirs, new):
    assert np.array_equal(ours.classify(new).answers.scores, theirs.classify(new).answers.scores)
    scores = (np.concatenate(each.estimator.instance_scores(new)) for each in (ours, theirs))
    assert np.array_equal(*scores)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", METHODS)
def test_a_model_holds_no_names_and_says_how_many_instances(method, tmp_path):
    data = patients()
    settings = {} if method in ("auto", "weka") else {"scaling": "none"}
    model = train(Job(data, method, settings))
    loaded, notes = saved(model, tmp_path / "m")
    assert_predicts_alike(loaded, model, patients(1, 6, gaps=True))
    text, arrays = contents(tmp_path / "m")
    assert "secret" not in text
    values = np.concatenate([each.ravel() for each in arrays if each.dtype.kind == "f"])
    assert 123456.5 not in values
    rows = {tuple(row) for each in arrays if each.shape[1:] == (5,) for row in each.tolist()}
    held = sum(tuple(row) in rows for row in data.matrix.tolist())
    said = sum(note.values["count"] for note in notes if HOLDS_INSTANCES.matches(note))
    assert said >= held if method == "auto" else said == held  # some of its members clip theirs
    if method in FIXED_SIZE:
        assert not notes
        assert not any(N_BAGS in each.shape for each in arrays)
    if method in ("nsk", "migraph", "miles", "misvm-bag"):
        assert 0 < held < data.n_instances
    assert loaded.job.data.class_counts() == data.class_counts()
    assert loaded.job.data.n_instances == data.n_instances


def test_python_is_warned_of_instances(tmp_path):
    data = patients()
    with pytest.warns(UserWarning, match=f"holds {data.n_instances} of the {data.n_instances}"):
        save_model(train(Job(data)), tmp_path / "m")


def test_a_regression_holds_no_label(tmp_path):
    numbers = np.random.default_rng(0).normal(6, size=N_BAGS)
    model = train(Job(replace(patients(), labels=numbers), "famer"))
    loaded, _ = saved(model, tmp_path / "m")
    assert_predicts_alike(loaded, model, patients(1, 6))
    assert not any(np.isin(numbers, each).any() for each in contents(tmp_path / "m")[1])


@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_examples_explain_but_hold_no_other_columns(method, tmp_path):
    model, new = train(Job(patients(), method)), patients(1, 4)
    loaded, [note] = saved(model, tmp_path / "m", with_examples=True)
    assert HOLDS_EXAMPLES.matches(note)
    text, arrays = contents(tmp_path / "m")
    assert "secret slide 0 36" in text
    assert "clinical" not in text
    assert sum(each.shape == model.job.data.matrix.shape for each in arrays) == 1
    ours, theirs = (Inspector(each.classify(new)) for each in (loaded, model))
    if method == "famer":
        bags = (each.decision(N_BAGS, Monitor()).support.bags for each in (ours, theirs))
    else:
        bags = (each.neighbourhood(N_BAGS, Monitor()).bags for each in (ours, theirs))
    assert np.array_equal(*bags)
    without, _ = saved(loaded, tmp_path / "again")
    assert "secret" not in contents(tmp_path / "again")[0]
    with pytest.raises(milgui.SettingsError, match="does not hold its training bags"):
        save_model(without, tmp_path / "no", with_examples=True)


@pytest.mark.parametrize("method", ["falcon", "famer", "auto"])
def test_a_project_holds_no_more_than_the_model(method, tmp_path):
    model = train(Job(patients(), method))
    new = BagSet.from_bags(list(patients(1, 6)))
    loaded, _ = saved(model, tmp_path / "m")
    result, expected = loaded.classify(new), model.classify(new)
    assert result.work.all_pairs == expected.work.all_pairs
    project = Project((Dataset(loaded.job.data), Dataset(new)), (SavedRun(1, result),))
    save_project(project, tmp_path / "p")
    assert "secret" not in contents(tmp_path / "p")[0]
    reopened = load_project(tmp_path / "p").runs[0].result
    scores = (np.concatenate(milgui.instance_scores(each)) for each in (reopened, expected))
    assert np.array_equal(*scores)
    inspector = Inspector(reopened)
    assert inspector.decision(0, Monitor()).support is None
    with pytest.raises(AbsentValuesError, match="--with-examples"):
        inspector.neighbourhood(0, Monitor())


@pytest.mark.slow
@pytest.mark.parametrize("method", ["falcon+", "pooled"])
def test_data_on_disk_is_saved_piece_by_piece(method, tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(12, 400, 256))
    (tmp_path / "bags").mkdir()
    for number, bag in enumerate(values):
        np.save(tmp_path / "bags" / f"{number}.npy", bag)
    rows = [f"{number},{number % 2}" for number in range(12)]
    (tmp_path / "labels.csv").write_text("\n".join(["bag,label", *rows]))
    data = milgui.load(tmp_path / "bags", labels=tmp_path / "labels.csv", stream=True)
    model = train(Job(data, method, protocol=LeaveOneOut()))
    monkeypatch.setattr(streams, "BLOCK_BYTES", 2**18)
    monkeypatch.setattr("engine.data.bags.PIECE_BYTES", 2**18)
    monkeypatch.setattr("engine.data.scaling.PIECE_BYTES", 2**18)
    peak = peak_of(lambda: save_model(model, tmp_path / "m", monitor=Monitor(traced=False)))
    assert data.is_on_disk
    assert peak < values.nbytes / 2
    monkeypatch.undo()
    new = BagSet.from_bags(values[:2, :9] + 1)
    assert_predicts_alike(load_model(tmp_path / "m"), model, new)
    monkeypatch.setattr("engine.formats.arrays.streaming.ALWAYS_STREAMED_BYTES", 2**20)
    save_model(model, tmp_path / "full", with_examples=True, monitor=Monitor())
    in_place = load_model(tmp_path / "full")
    assert in_place.job.data.is_on_disk
    assert np.array_equal(in_place.job.data[11], data[11])
    assert_predicts_alike(in_place, model, new)
    assert_predicts_alike(load_model(tmp_path / "m"), model, new)
    content = bytearray((tmp_path / "full").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "full").write_bytes(content)
    with pytest.raises(milgui.DataError, match="damaged"):
        load_model(tmp_path / "full")


@pytest.mark.parametrize("path", sorted(EARLIER.glob("*.milmodel")), ids=lambda path: path.stem)
def test_released_models_predict_as_before_and_can_shed_their_bags(path, tmp_path):
    """These files were written by the release of version 2. Never rewrite them."""
    expected = json.loads((EARLIER / "expected.json").read_text())
    new = BagSet.from_bags([np.array(bag, float) for bag in expected["bags"]], allow_missing=True)
    model = load_model(path)
    scores, instances = expected[path.stem]
    assert np.allclose(model.estimator.classify(new).scores, scores, atol=1e-4)
    assert np.allclose(np.concatenate(model.estimator.instance_scores(new)), instances, atol=1e-4)
    assert_predicts_alike(saved(model, tmp_path / "m")[0], model, new)
    assert "secret" not in contents(tmp_path / "m")[0].lower()
