"""Sources of bags, tried with the example package's sentences and a few made up here."""

import json
import runpy
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import milgui
from engine.formats import Question, load, save
from engine.runtime.errors import DataError, SettingsError
from engine.sources.previews import preview_of
from engine.sources.registry import SOURCES
from milgui.cli import main

EXAMPLE = Path(__file__).parents[3] / "docs/example-plugin/src/milgui_example/sentences.py"
SENTENCES = runpy.run_path(str(EXAMPLE))["SENTENCES"]


@pytest.fixture
def install():
    before = set(SOURCES)
    yield lambda source: SOURCES.register(source, "some-package")
    for name in set(SOURCES) - before:
        SOURCES.unregister(name)


def write_reviews(folder):
    for number in range(12):
        label, verdict = [("bad", "It broke at once."), ("good", "It works well!")][number % 2]
        (folder / label).mkdir(parents=True, exist_ok=True)
        text = f"I bought {'very ' * number}many.\n{verdict}"
        (folder / label / f"review{number}.txt").write_text(text)
    return folder


@pytest.fixture
def reviews(tmp_path, install):
    install(SENTENCES)
    return write_reviews(tmp_path / "reviews")


def test_class_folders_label_the_files(reviews):
    (reviews / "good" / "blank.txt").write_text("")
    bags = load(reviews, word_features=32)
    assert (len(bags), bags.n_instances, bags.n_features) == (12, 24, 32)
    assert bags.class_counts() == {"bad": 6, "good": 6}
    assert any("blank.txt" in warning for warning in bags.warnings)
    assert bags[0].sum(axis=1).tolist() == [2, 4]  # words of two letters or more
    assert preview_of(bags[6:], 1).text == "It works well!"
    assert Path(bags[6:].files[0]).name == "review1.txt"


def test_a_table_labels_the_files_also_in_an_archive(reviews, tmp_path):
    rows = [f"review{number}.txt,{number // 6}" for number in range(12)]
    (reviews / "labels.txt").write_text("\n".join(["file,label", *rows]))
    for path in (reviews, shutil.make_archive(tmp_path / "all", "zip", reviews)):
        bags = load(path)
        assert dict(zip(bags.ids, bags.labels, strict=True)) == {
            f"review{number}": number // 6 for number in range(12)
        }


def test_files_of_features_are_not_taken_for_material(reviews, tmp_path):
    for number in range(4):
        (tmp_path / "tables").mkdir(exist_ok=True)
        (tmp_path / "tables" / f"bag{number}.txt").write_text("0.5 1.5\n2.5 3.5\n")
        np.save(reviews / f"bag{number}.npy", np.ones((2, 3)))
    assert load(tmp_path / "tables").n_features == 2
    assert load(reviews).n_features == 3
    assert load(reviews, source="sentences").n_features == 256


def test_two_sources_that_fit_are_a_question(reviews, install):
    install(replace(SENTENCES, name="phrases"))
    with pytest.raises(Question) as asked:
        load(reviews)
    assert asked.value.choices == ("sentences", "phrases")


def test_a_model_reads_new_material_with_its_settings(reviews, tmp_path, capsys):
    model, new = str(tmp_path / "m.milmodel"), tmp_path / "new.txt"
    new.write_text("I bought many. It works well!")
    assert (
        main(["train", str(reviews), "-o", model, "--method", "stk", "--word-features", "32"]) == 0
    )
    assert b"review" not in b"".join(_members(model))
    capsys.readouterr()
    assert main(["classify", model, str(new), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["predictions"][0]["predicted"] == "good"
    with pytest.raises(SettingsError, match="was 32 for the training bags"):
        load(new, like=milgui.load_model(model).job.data, word_features=64)
    SOURCES.unregister("sentences")
    assert main(["classify", model, str(new)]) == 2
    assert "Install the package some-package" in capsys.readouterr().err


def _members(path):
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist()]


def test_an_npz_file_remembers_the_source(reviews, tmp_path):
    bags = load(reviews, word_features=16)
    save(bags, tmp_path / "bags.npz")
    converted = load(tmp_path / "bags.npz")
    assert np.array_equal(load(reviews, like=converted).matrix, bags.matrix)
    assert preview_of(converted, 1).text == "It broke at once."


def test_one_file_can_hold_many_bags(tmp_path, install):
    def letters(path, settings, monitor):
        pairs = [line.split() for line in path.read_text().splitlines()]
        rows = [(word, label, ord(letter)) for word, label in pairs for letter in word]
        words, labels, codes = zip(*rows, strict=True)
        features = np.array(codes, float)[:, None]
        return milgui.FileInstances(features, bags=words, bag_columns={"label": labels})

    install(milgui.Source("letters", "Letters", (".words",), letters))
    (tmp_path / "list.words").write_text("cat animal\nfern plant\nox animal\n")
    bags = load(tmp_path / "list.words")
    assert bags.ids.tolist() == ["cat", "fern", "ox"]
    assert bags.labels.tolist() == ["animal", "plant", "animal"]
    assert bags[2].tolist() == [[111], [120]]


def test_a_failure_names_the_file_and_the_source(reviews):
    (reviews / "bad" / "review0.txt").write_bytes(b"Caf\xe9 is open.")
    with pytest.raises(DataError, match=r"bad/review0.txt: The source 'sentences' failed"):
        load(reviews)
