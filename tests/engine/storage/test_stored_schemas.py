"""Projects and models read their data as they did, whatever would be guessed today."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from engine.data.fingerprint import fingerprint
from engine.data.schema import Schema
from engine.formats import Question, load, reload, save
from engine.formats.inputs import Input
from engine.formats.readers.sparse_text import ASSUMED_INDEX_BASE
from engine.runtime.monitor import Monitor
from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, load_project, save_project
from milgui import Job, load_model, save_model, train

# Written by the releases of formats 1 and 2 from `write_tables`, with what they read and predicted.
KEPT = Path(__file__).with_name("versions") / "referring"
NEW_ROW = "1 qid:new 1:10 2:20 3:30\n"
FROM_ZERO, FROM_ONE = [[0, 10, 20, 30]], [[10, 20, 30, 0]]


def write_tables(folder):
    """Gives the path of each data set."""
    rows = [(n // 3, n * 37 % 83 / 8, n * 11 % 17 / 4) for n in range(90)]
    tables = {
        "plain.csv": ["bag,label,x1,x2", *(f"b{b},{b % 2},{u},{v}" for b, u, v in rows)],
        "folds.csv": ["bag,x,fold,label", *(f"b{b},{u},{b % 3},{b % 2}" for b, u, _ in rows)],
        "measured.csv": ["bag,x,label", *(f"b{b},{u},{5 + b % 15 / 8:.3f}" for b, u, _ in rows)],
        "zero.txt": [f"{b % 2} qid:{b} 0:{u + 1} 1:{v + 1} 2:1 3:2" for b, u, v in rows],
        "one.txt": [f"{b % 2} qid:{b} 1:{u + 1} 2:{v + 1} 3:1 4:2" for b, u, v in rows],
    }
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines))
    mask = np.arange(3) <= np.arange(30)[:, None] % 3
    cube = np.array(rows)[:, 1:].reshape(30, 3, 2) * mask[..., None]
    np.savez(folder / "padded.npz", X=cube, y=np.arange(30) % 2, mask=mask)
    (folder / "slides").mkdir()
    for bag in range(30):
        np.save(folder / "slides" / f"s{bag}.npy", np.array(rows)[3 * bag : 3 * bag + 3, 1:])
    labels = ["slide,label", *(f"s{bag},{bag % 2}" for bag in range(30))]
    (folder / "slides" / "labels.csv").write_text("\n".join(labels))
    return [folder / name for name in (*tables, "padded.npz", "slides")]


def write_awkward_files(folder):
    """Each needs a guess of another kind."""
    rows = [[f"é{n // 2}", n // 2 % 2, n / 4, n % 5] for n in range(24)]
    lines = ["Results", "bag;label;a;b", *(";".join(map(str, r)).replace(".", ",") for r in rows)]
    (folder / "excel.csv").write_bytes("\n".join(lines).encode("cp1252"))
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    for row in [["bag", "label", "a", "b"], *rows]:
        sheet.append(row)
    book.save(folder / "book.xlsx")
    (folder / "cells").mkdir()
    for bag in range(6):
        (folder / "cells" / f"c{bag}.csv").write_text(f"tile,a,b\nt1,{bag},0.5\nt2,1.5,{bag}\n")
    labels = ["name,label", *(f"c{bag},{bag % 2}" for bag in range(6))]
    (folder / "labels.csv").write_text("\n".join(labels))
    shutil.make_archive(folder / "packed", "zip", folder, "excel.csv")
    return [folder / name for name in ("excel.csv", "book.xlsx", "cells", "packed.zip")]


def forbid_guesses(monkeypatch):
    def fail(*_):
        raise AssertionError("guessed again")

    decide = Input.decide

    def only_stored(self, name, guess, *more):
        # An archive is known by its members.
        return decide(self, name, guess if name == "format" and self.members else fail, *more)

    monkeypatch.setattr(Input, "decide", only_stored)
    for name in ("guess_roles", "propose_schema", "check_for_leaks"):
        monkeypatch.setattr(f"engine.formats.draft.{name}", fail)


def test_a_project_is_reopened_without_a_guess(tmp_path, monkeypatch):
    (first := tmp_path / "first").mkdir()
    paths = write_tables(first) + write_awkward_files(first)
    datasets = [Dataset(load(path), Origin(path)) for path in paths]
    labelled = Origin(first / "cells", options={"labels": first / "labels.csv"})
    datasets.append(Dataset(load(labelled.path, **labelled.options), labelled))
    save_project(Project(tuple(datasets)), first / "p", embed=False)
    forbid_guesses(monkeypatch)
    opened = load_project(first.rename(tmp_path / "moved") / "p")
    for ours, theirs in zip(opened.datasets, datasets, strict=True):
        assert fingerprint(ours.bags, Monitor()) == fingerprint(theirs.bags, Monitor())
        assert ours.bags.matrix.shape == theirs.bags.matrix.shape
        assert ours.bags.warnings == theirs.bags.warnings


def test_the_schema_wins_over_todays_guess(tmp_path):
    _, folds, measured, *_ = write_tables(tmp_path)
    as_text = replace(load(measured).schema, numeric_labels=False)
    datasets = (
        Dataset(load(folds, keep=["fold"]), Origin(folds)),
        Dataset(reload(measured, as_text, {}, Monitor()), Origin(measured)),
    )
    save_project(Project(datasets), tmp_path / "p", embed=False)
    first, second = (each.bags for each in load_project(tmp_path / "p").datasets)
    assert (first.feature_names, load(folds).feature_names) == (("x", "fold"), ("x",))
    assert (second.labels[1], load(measured).labels[1]) == ("5.125", 5.125)


def test_a_file_that_was_saved_in_another_way_is_still_found(tmp_path):
    path = write_tables(tmp_path)[0]
    save_project(Project((Dataset(load(path), Origin(path)),)), tmp_path / "p", embed=False)
    path.write_text("Title\n" + path.read_text().replace(",", "\t"), "utf-16")
    assert not load_project(tmp_path / "p").missing


def test_a_schema_survives_json(tmp_path):
    for path in write_awkward_files(tmp_path):
        schema = load(path).schema
        assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema


def test_new_bags_take_their_roles_from_the_training_bags(tmp_path):
    rows = [f"d{n // 2},{n // 2 % 2},{n // 4 % 2},{n / 3:.2f}" for n in range(40)]
    (path := tmp_path / "a.csv").write_text("\n".join(["drug,toxic,label,mass", *rows]))
    training = load(path, bag="drug", label="toxic", ignore="label")
    save_model(train(Job(training, "stk")), tmp_path / "m")
    new = load(path, like=load_model(tmp_path / "m").job.data)
    assert (new.ids.tolist(), new.labels.tolist()) == (training.ids.tolist(), [0, 1] * 10)


@pytest.mark.parametrize("version", [1, 2])
def test_older_projects_that_refer_to_their_data(version, tmp_path, monkeypatch):
    write_tables(tmp_path)
    expected = json.loads((KEPT / f"{version}.json").read_text())
    project = load_project(shutil.copy(KEPT / f"{version}.milgui", tmp_path))
    save_project(project, tmp_path / "again", embed=False)
    forbid_guesses(monkeypatch)
    for opened in (project, load_project(tmp_path / "again")):
        found = [each.bags for each in opened.datasets]
        assert [[*bags.matrix.shape, bags.labels[1]] for bags in found] == expected["data"]
        assert opened.runs[0].result.scores.accuracy == expected["accuracy"]


def new_row(folder, like, **options):
    (folder / "new.txt").write_text(NEW_ROW)
    return load(folder / "new.txt", like=like, **options)


@pytest.mark.parametrize(("name", "expected"), [("zero", FROM_ZERO), ("one", FROM_ONE)])
def test_sparse_rows_are_not_shifted_after_a_conversion(name, expected, tmp_path):
    write_tables(tmp_path)
    save(load(tmp_path / f"{name}.txt"), tmp_path / "once.npz")
    save(load(tmp_path / "once.npz"), tmp_path / "twice.npz")
    training = load(tmp_path / "twice.npz")
    save_model(train(Job(training, "stk")), tmp_path / "m")
    for like in (training, load_model(tmp_path / "m").job.data):
        assert new_row(tmp_path, like).matrix.toarray().tolist() == expected


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("name", "row"), [("zero", FROM_ZERO), ("one", FROM_ONE)])
def test_older_models_of_sparse_rows(version, name, row, tmp_path):
    write_tables(tmp_path)
    model = load_model(KEPT / f"{version}-{name}.milmodel")
    scores = model.classify(load(tmp_path / f"{name}.txt", like=model.job.data)).answers.scores
    assert np.allclose(scores[:3], json.loads((KEPT / f"{version}.json").read_text())[name])
    assert new_row(tmp_path, model.job.data).matrix.toarray().tolist() == row


def test_an_older_npz_file_does_not_say_where_indices_start(tmp_path):
    write_tables(tmp_path)
    training = load(KEPT / "2-zero.npz")
    with pytest.raises(Question, match="--index-base"):
        new_row(tmp_path, training)
    assert new_row(tmp_path, training, index_base=0).matrix.toarray().tolist() == FROM_ZERO
    of_its_model = load_model(KEPT / "2-converted.milmodel").job.data
    assert ASSUMED_INDEX_BASE.is_among(new_row(tmp_path, of_its_model).warnings)
    for like in (training, of_its_model):  # rows with the index 0 show it themselves
        assert (load(tmp_path / "zero.txt", like=like).matrix != training.matrix).nnz == 0
