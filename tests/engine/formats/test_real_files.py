import numpy as np
import pandas as pd
import pytest

from engine.formats import load
from milgui import CitationKNN
from milgui.cli import main
from .real_answers import assert_is_right, cases_in, first_tile

MUSK_COPIES = [
    "arff/musk1.arff",
    "arff/musk1-flat.arff",
    "c45/clean1.data",
    "mat/prtools-musk1.mat",
    "three-files",
]


@pytest.mark.parametrize("collection", ["pipelines", "cases", "formats"])
def test_every_file_gives_its_labels_and_values_or_its_refusal(
    collection, real_data, capsys, monkeypatch, tmp_path
):
    for name, folder, (path, *options), expect in cases_in(real_data, collection):
        monkeypatch.chdir(folder)
        reading = options[: options.index("--splits")] if "--splits" in options else options
        status = main(["convert", path, str(tmp_path / "bags.npz"), *reading])
        if expect.get("refused"):
            assert status
            assert expect["naming"] in capsys.readouterr().err, name
            continue
        assert not status, name
        assert_is_right(load(tmp_path / "bags.npz"), name, folder, expect)
        evaluate = ["evaluate", path, *options, "--method", "stk"]
        if "test_bags" in expect:
            assert not main([*evaluate, "--save-predictions", str(tmp_path / "p.csv")])
            assert sorted(pd.read_csv(tmp_path / "p.csv")["bag"]) == expect["test_bags"], name
        if "first_tile" in expect:
            assert not main([*evaluate, "--cv", "2", "--save-geojson", str(tmp_path / name)])
            assert first_tile(tmp_path / name, expect["bag"]) == expect["first_tile"], name
        capsys.readouterr()


def test_one_of_many_label_columns(real_data):
    data = load(real_data / "formats" / "arff" / "birds-multilabel.arff", label="PSFL")
    assert (len(data), data.n_instances, data.n_features) == (52, 434, 38)


@pytest.mark.parametrize("name", MUSK_COPIES)
def test_the_copies_of_musk1_give_the_same_votes(real_data, benchmark_set, name):
    def content(bag):
        return tuple(sorted(map(tuple, bag.tolist())))

    reference, copy = benchmark_set("musk1"), load(real_data / "formats" / name)
    position = {content(bag): index for index, bag in enumerate(copy)}
    copy = copy[[position[content(bag)] for bag in reference]]
    votes = [
        CitationKNN(variant="heap").leave_one_out(data, data.labels).votes
        for data in (reference, copy)
    ]
    np.testing.assert_array_equal(*votes)


def test_the_values_that_pytorch_wrote(real_data):
    folder = real_data / "cases" / "slideflow-bags"
    data = load(folder / "bags", labels=folder / "annotations.csv")
    assert data.labels.tolist() == ["normal", "normal", "tumor", "tumor"]
    places = [np.load(folder / f"bags/{name}.index.npz")["arr_0"] for name in data.ids]
    assert data.coordinates.tolist() == np.vstack(places).tolist()
    for bag in [*data, *load(real_data / "cases" / "clam-pt-files")]:
        assert set(np.diff(bag.ravel())) == {0.25}
