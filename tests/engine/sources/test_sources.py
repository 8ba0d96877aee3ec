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
from engine.data.giveaways import giveaway_notices
from engine.formats import Question, load, save
from engine.runtime.errors import Cancelled, DataError, SettingsError
from engine.runtime.notices import NoticeKind
from engine.runtime.threads import threads_limited_to
from engine.sources import cache
from engine.sources.previews import preview_of
from engine.sources.registry import SOURCES
from milgui.cli import main

EXAMPLE = Path(__file__).parents[3] / "docs/example-plugin/src/milgui_example/sentences.py"
SENTENCES = runpy.run_path(str(EXAMPLE))["SENTENCES"]
SAID = NoticeKind("said", "Read {what}.")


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


def test_a_computed_feature_that_separates_the_classes_casts_no_doubt(reviews):
    bags = load(reviews, word_features=2)
    separating = replace(bags, store=np.repeat(bags.labels == "good", 4).reshape(-1, 2) * 1.0)
    assert giveaway_notices(replace(separating, schema=None), milgui.Monitor())
    assert not giveaway_notices(separating, milgui.Monitor())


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


def test_a_bad_file_is_named_and_costs_nothing_else(reviews):
    bad = reviews / "bad" / "review0.txt"
    bad.write_bytes(b"Caf\xe9 is open.")
    bags = load(reviews)
    assert len(bags) == 11
    assert any("bad/review0.txt: The source 'sentences' failed" in each for each in bags.warnings)
    with pytest.raises(DataError, match="The source 'sentences' failed"):
        load(bad)


def test_a_missing_extra_is_named(reviews, install):
    install(replace(SENTENCES, modules=("no_such_library",), extra="words"))
    with pytest.raises(DataError, match=r'no_such_library.*pip install "some-package\[words\]"'):
        load(reviews)


def test_settled_settings_hold_for_new_bags(reviews, install):
    def settle(paths, settings, monitor):
        return {} if "settled_on" in settings else {"word_features": len(paths), "settled_on": 1}

    install(replace(SENTENCES, settle=settle))
    bags = load(reviews)
    assert bags.n_features == 12
    assert np.array_equal(load(reviews / "bad" / "review0.txt", like=bags)[0], bags[0])


@pytest.fixture
def read_files(reviews, install):
    """The names of the files that a source with a cache has really read."""
    names = []

    def read(path, settings, monitor):
        names.append(path.name)
        return replace(SENTENCES.read(path, settings, monitor), warnings=[SAID(what="all")])

    install(replace(SENTENCES, read=read, version=1))
    return names


def test_the_cache_goes_by_content_and_settings(reviews, read_files, scratch_instances):
    first = load(reviews)
    read_files.clear()
    (reviews / "bad" / "review0.txt").rename(reviews / "bad" / "review00.txt")
    again = load(reviews)
    assert not read_files
    assert np.array_equal(again.matrix, first.matrix)
    assert preview_of(again, 1).text == "It broke at once."
    assert sum(map(SAID.matches, again.warnings)) == 1
    (reviews / "bad" / "review2.txt").write_text("It fell apart.")
    load(reviews)
    assert read_files == ["review2.txt"]
    for file in scratch_instances.iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert len(load(reviews)) == 12
    assert load(reviews, word_features=8).n_features == 8


def test_the_cache_is_bounded(reviews, read_files, scratch_instances, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    load(reviews)
    assert 0 < sum(file.stat().st_size for file in scratch_instances.iterdir()) <= 20_000


def test_a_stopped_reading_resumes(reviews, read_files):
    class StopsHalfWay(milgui.Monitor):
        def report(self, stage, fraction=None):
            if len(read_files) >= 6:
                self.cancel()
            super().report(stage, fraction)

    with threads_limited_to(2), pytest.raises(Cancelled):
        load(reviews, monitor=StopsHalfWay())
    assert len(read_files) < 12
    assert len(load(reviews)) == 12
    assert len(read_files) == 12
