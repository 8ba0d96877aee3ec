"""The kinds of files that feature extractors and clinical databases write."""

import pickle
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest

from benchmarks.fuzzing.torch_files import archive
from engine.formats import Question, load, reload, save
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from milgui import BagSet
from .toy import BAGS, LABELS, OWNER, X, assert_is_toy, text, told, written

NAMES = [f"s{number}" for number in range(6)]
WORDS = [["clear", "involved"][label] for label in LABELS]
EMBEDDINGS = np.random.default_rng(1).normal(size=(6, 6, 8))
GRID = np.array([[x, y] for x in (84, 85, 86) for y in (64, 65)])


def slides(folder, bags=BAGS, names=NAMES):
    for name, bag in zip(names, bags, strict=True):
        (path := folder / "slides" / f"{name}.npy").parent.mkdir(parents=True, exist_ok=True)
        np.save(path, bag)
    return folder / "slides"


def table(folder, header=True, **columns):
    pd.DataFrame(columns).to_csv(folder / "t.csv", index=False, header=header)
    return folder / "t.csv"


def read_twice(path, **options):
    """Also by the schema, as a project does."""
    data = load(path, **options)
    again = reload(path, type(data.schema).from_json(data.schema.to_json()), options, Monitor())
    for field in ("ids", "labels", "groups", "coordinates"):
        np.testing.assert_array_equal(getattr(again, field), getattr(data, field))
    assert again.n_features == data.n_features
    assert (again.schema.unit, again.schema.centred) == (data.schema.unit, data.schema.centred)
    return data


def annotated(path, matrix, places=None, uns=(), **obs):
    """An .h5ad file. `places` is an array, or the columns of a data frame."""

    def frame(name, index, columns):
        group = file.create_group(name)
        group.attrs.update({"_index": "_index", "encoding-type": "dataframe"})
        group.attrs["column-order"] = np.array(list(columns), "S")
        for key, values in {"_index": [f"n{j}" for j in range(index)], **columns}.items():
            values = np.asarray(values)
            group[key] = values.astype("S") if values.dtype.kind == "U" else values

    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file["X"] = matrix
        frame("obs", len(matrix), obs)
        frame("var", matrix.shape[1], {})
        if isinstance(places, dict):
            frame("obsm/spatial", len(matrix), places)
        elif places is not None:
            file["obsm/spatial"] = places
        for key, value in dict(uns).items():
            file[f"uns/{key}"] = value
    return path


def test_a_number_counts_the_label_tables_columns(tmp_path):
    folder = slides(tmp_path, [bag[0] for bag in BAGS])
    labels = table(tmp_path, False, name=NAMES, margin=WORDS, side=list("llrrlr"))
    data = read_twice(folder, labels=labels, label=2)
    assert (data.labels.tolist(), data.n_features) == (WORDS, 3)
    with pytest.raises(Question) as asked:
        load(folder, labels=labels)
    assert asked.value.choices == ("2", "3")
    with pytest.raises(Question, match="names the bags"):
        load(folder, labels=labels, label=1)
    assert load(folder, labels=labels, label="+2").n_features == 2


def test_a_number_that_fits_both_tables_is_a_question(tmp_path):
    labels = table(tmp_path, False, name=range(1, 7), side=list("llrrlr"), margin=WORDS)
    path = written(tmp_path, text("BL*", "bag,old,a,b,c"))
    assert load(path, labels=labels, label=3, ignore="old").labels.tolist() == WORDS
    with pytest.raises(Question, match="the data or those of a label table"):
        load(path, labels=labels, label=2)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("order", ["zxy", "xyz", "xy"])
def test_a_zoom_level_and_a_position_are_no_features(order, stream, tmp_path):
    columns = {"z": np.full(6, 16), "x": GRID[:, 0], "y": GRID[:, 1]}
    folder = slides(tmp_path, [np.c_[*map(columns.get, order), bag] for bag in EMBEDDINGS])
    data = read_twice(folder, stream=stream)
    np.testing.assert_array_equal(data.store[:], np.vstack(EMBEDDINGS))
    assert (data.coordinates[:6].tolist(), data.schema.unit) == (GRID.tolist(), "tiles")
    np.testing.assert_array_equal(load(folder, like=data).matrix, data.store[:])
    kept = load(folder, keep=f"1-{len(order)}")
    assert kept.n_features == load(folder, like=kept).n_features == 8 + len(order)


def test_positions_are_also_found_in_one_file_of_many_slides(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        for name, bag in zip(NAMES, EMBEDDINGS, strict=True):
            file[f"{name}/features"] = np.c_[np.full(6, 16), GRID, bag]
    np.testing.assert_array_equal(read_twice(path).matrix, np.vstack(EMBEDDINGS))


def test_an_instances_number_and_label_are_no_position(tmp_path):
    rows = [
        [bag, label, row + 1, label * (row == 2), *EMBEDDINGS[bag, row]]
        for bag, label in enumerate(LABELS)
        for row in range(6)
    ]
    data = load(written(tmp_path, pd.DataFrame(rows).to_csv(header=False, index=False)))
    assert (data.coordinates, data.instance_labels.sum(), data.n_features) == (None, 3, 8)


def test_counts_in_the_first_columns_stay_features_or_raise_a_question(tmp_path):
    rng = np.random.default_rng(0)
    counts = [rng.permutation(999)[:12].reshape(6, 2) for _ in NAMES]
    assert load(slides(tmp_path, np.dstack([counts, EMBEDDINGS]))).n_features == 10
    wide = slides(tmp_path, np.dstack([counts, rng.normal(size=(6, 6, 64))]))
    with pytest.raises(Question, match="where each tile lies"):
        load(wide)
    assert load(wide, ignore="1,2").n_features == 64


@pytest.mark.parametrize("word", ["--", "[Not Available]", "'--", "not reported", "Unknown", "-"])
@pytest.mark.parametrize("classes", [WORDS, LABELS])
def test_a_word_for_unknown_is_no_class(word, classes, tmp_path):
    folder, labels = slides(tmp_path), table(tmp_path, slide=NAMES, stage=[*classes[:5], word])
    data = read_twice(folder, labels=labels)
    assert_is_toy(data, [*classes[:5], None])
    assert told(data, "for an unknown value")
    kept = load(folder, labels=labels, unknown="none")
    assert kept.labels[5] == load(folder, labels=labels, like=kept).labels[5] == word.lstrip("'")


def test_slips_in_a_label_table_make_no_classes(tmp_path):
    slips = [WORDS[0].upper(), f"{WORDS[1]}.", *WORDS[2:]]
    assert_is_toy(read_twice(slides(tmp_path), labels=table(tmp_path, s=NAMES, y=slips)), WORDS)
    genes = ["AA", "aa", "Aa"] * 2
    assert_is_toy(load(slides(tmp_path), labels=table(tmp_path, s=NAMES, y=genes)), genes)
    with pytest.raises(Question, match=r"'label' of t\.csv is empty"):
        load(slides(tmp_path), labels=table(tmp_path, s=NAMES, label=None, age=range(6)))


def test_signs_and_quoted_words_stay_classes(tmp_path):
    grades = ["++", "+", "-", "--", "+", "-"]
    assert_is_toy(load(slides(tmp_path), labels=table(tmp_path, slide=NAMES, grade=grades)), grades)
    words = ["a", "b", "--", "unknown", "a", "b"]
    for suffix in ("csv", "arff", "npz"):
        save(BagSet.from_bags(BAGS, words), tmp_path / f"saved.{suffix}")
        assert_is_toy(load(tmp_path / f"saved.{suffix}"), words)


@pytest.mark.parametrize(
    ("above", "unsorted"),
    [("training/", "testing/images"), ("", "test/all"), ("", "test_images"), ("", "unlabelled")],
)
def test_an_unsorted_folder_is_no_class(above, unsorted, tmp_path):
    places = [*(above + word for word in WORDS[:4]), unsorted, unsorted]
    data = read_twice(
        slides(tmp_path, names=[f"{a}/{b}" for a, b in zip(places, NAMES, strict=True)])
    )
    assert dict(zip(data.ids, data.labels, strict=True)) == dict(
        zip(NAMES, [*WORDS[:4], None, None], strict=True)
    )


@pytest.mark.parametrize("arms", [["control", "treated"] * 3, [1, 2, 3] * 2])
def test_a_group_of_few_values_may_be_the_label(arms, tmp_path):
    folder, sex = slides(tmp_path), list("FFMMFM")
    labels = table(tmp_path, file=NAMES, group=arms, sex=sex)
    rows = pd.read_csv(labels).iloc[OWNER].rename(columns={"file": "bag"}).assign(a=X[:, 0])
    for source, options in ((folder, {"labels": labels}), (rows, {})):
        with pytest.raises(Question) as asked:
            load(source, **options)
        assert set(asked.value.choices) == {"group", "sex"}
        for name, values in (("group", arms), ("sex", sex)):
            trained = load(source, label=name, **options)
            assert trained.labels.tolist() == values
            assert load(source, like=trained, **options).labels.tolist() == values


@pytest.mark.parametrize("header", [False, True])
def test_slides_take_the_label_of_the_patient_they_start_with(header, tmp_path):
    folder = slides(tmp_path, names=["P1-a", "P1-b", "P2_a.x1", "P10-a", "P10-b", "P11"])
    patients = ["P1", "P2", "P10", "P11", "P12"]
    data = read_twice(folder, labels=table(tmp_path, header, who=patients, label=[0, 1, 1, 0, 1]))
    assert_is_toy(data, [0, 0, 1, 1, 1, 0])
    assert data.groups.tolist() == ["P1", "P1", "P2", "P10", "P10", "P11"]


def test_the_label_table_tells_which_column_is_the_bag(tmp_path):
    rows = pd.DataFrame(X, columns=["CD3", "CD4", "CD8"]).assign(patient_id=np.array(NAMES)[OWNER])
    rows.to_csv(path := tmp_path / "cells.csv", index=False)
    assert_is_toy(read_twice(path, labels=table(tmp_path, patient_id=NAMES, label=LABELS)))


def test_a_zipped_table_may_be_named_by_a_path_upwards(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.csv.zip", "w") as packed:
        packed.writestr("../t.csv.zip", table(tmp_path, slide=NAMES, label=LABELS).read_text())
    assert_is_toy(read_twice(slides(tmp_path), labels=path))
    with zipfile.ZipFile(path, "w") as packed:
        packed.writestr("../../t.csv", text("BL*"))
    assert_is_toy(load(path))


def test_a_test_list_may_repeat_val_and_parts_may_be_in_any_case(tmp_path):
    lists = "train,train_label,val,val_label,test,test_label\n"
    lists += "s0,1,s4,0,s4,0\ns1,0,s5,1,s5,1\ns2,1,,,,\ns3,0,,,,\n"
    parts = ["train"] * 4 + ["test"] * 2
    mixed = table(tmp_path, slide=NAMES, label=LABELS, split=["TRAIN", *parts[1:5], "Test"])
    for labels in (written(tmp_path, lists), mixed):
        data = read_twice(slides(tmp_path), labels=labels)
        assert_is_toy(data)
        assert data.bag_columns["split"].tolist() == parts


def test_a_bit_array_holds_labels(tmp_path):
    with h5py.File(path := tmp_path / "bags.jld", "w") as file:
        file["X"], file["bag_ids"] = X, OWNER
        chunks = file.create_dataset("_refs/1", data=np.array([0b100101], "u8"))
        file["y"] = np.array((chunks.ref, 6), [("chunks_", h5py.ref_dtype), ("len_", "i8")])
    assert_is_toy(load(path))


@pytest.mark.parametrize("tag", [".position", "_boxes", "_locations"])
def test_positions_lie_beside_the_features(tag, tmp_path):
    folder = slides(tmp_path, EMBEDDINGS, [f"{name}.features" for name in NAMES])
    places = GRID * 10.5 if "loc" in tag else np.c_[GRID, GRID + 1] * 224
    slides(tmp_path, [places] * 6, [name + tag for name in NAMES])
    data = read_twice(folder, labels=table(tmp_path, slide=NAMES, label=LABELS))
    assert (data.labels.tolist(), data.n_features) == (LABELS, 8)
    assert data.coordinates[:6].tolist() == places[:, :2].tolist()
    assert "loc" in tag or data.tile_size.tolist() == [224] * 6


def test_a_folder_of_anndata_files(tmp_path):
    for number, bag in enumerate(BAGS):
        obs = {"label": [LABELS[number]] * len(bag), "patient": [f"p{number // 2}"] * len(bag)}
        annotated(tmp_path / f"s{number}.h5ad", bag, bag[:, :2], **obs)
    data = read_twice(tmp_path)
    assert_is_toy(data)
    assert data.groups.tolist() == ["p0", "p0", "p1", "p1", "p2", "p2"]
    assert data.coordinates.tolist() == X[:, :2].tolist()


def test_coordinates_as_a_data_frame(tmp_path):
    places = {"y": X[:, 1], "x": X[:, 0]}
    data = load(
        annotated(tmp_path / "a.h5ad", X, places, slide=OWNER, label=np.take(LABELS, OWNER))
    )
    assert_is_toy(data)
    assert data.coordinates.tolist() == X[:, :2].tolist()


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_numpy_arrays_inside_pt_files(protocol, tmp_path):
    for number, bag in enumerate(BAGS):
        features = [bag, np.asfortranarray(bag), bag.astype(">f8")][number % 3]
        value = {"features": features, "label": np.int64(LABELS[number]), "none": np.empty(0)}
        written(tmp_path, archive(pickle.dumps(value, protocol), []), f"s{number}.pt")
    assert_is_toy(load(tmp_path))
    written(tmp_path, archive(pickle.dumps(np.array([print]), protocol), []), "s0.pt")
    with pytest.raises(DataError, match="never loaded"):
        load(tmp_path)


def test_sparse_rows_with_names_beside_them(tmp_path):
    path = written(tmp_path, "0:1 2:4\n\n1:3\n0:2\n", "d.txt")
    written(tmp_path, "a:1\na:1\nb:0\nb:0\n", "d.rownames")
    data = read_twice(path)
    assert (data.ids.tolist(), data.labels.tolist()) == (["a", "b"], [1, 0])
    assert data.matrix.toarray().tolist() == [[1, 0, 4], [0, 0, 0], [0, 3, 0], [2, 0, 0]]
    written(tmp_path, "p\nq\nr\ns\n", "d.colnames")
    assert load(path).feature_names == tuple("pqrs")
    written(tmp_path, "a:1\nb:0\n", "d.rownames")
    with pytest.raises(DataError, match=r"4 rows, but d\.rownames names 2"):
        load(path)


def test_only_damage_is_called_damage(tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    with h5py.File(tmp_path / "a.h5", "w") as file:
        how = {"chunks": (2, 2), "compression": 32001, "allow_unknown_filter": True}
        file.create_dataset("features", (2, 2), "f4", **how).id.write_direct_chunk((0, 0), b"abcd")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("a.csv", text("BL*"))
        packed.getinfo("a.csv").compress_type = 9  # Deflate64
    for cause, path, options in [
        ("LFS", written(tmp_path, pointer, "lfs/a.pt").parent, {}),
        ("LFS", slides(tmp_path), {"labels": written(tmp_path, pointer)}),
        ("compressed with the HDF5 filter", tmp_path / "a.h5", {}),
        ("compressed or stored in a way", tmp_path / "a.zip", {}),
        ("2 × 49 × 3", slides(tmp_path / "deep", np.zeros((6, 2, 49, 3))), {}),
        ("2 × 2 × 2 × 2", slides(tmp_path / "one", [np.ones([2] * 4)], "a") / "a.npy", {}),
    ]:
        with pytest.raises(DataError, match=cause) as refusal:
            load(path, **options)
        assert "damaged" not in str(refusal.value)


def test_a_schema_replays_a_folder_whatever_is_guessed_now(tmp_path, monkeypatch):
    folder = slides(tmp_path, EMBEDDINGS, [f"{a}/{b}" for a, b in zip(WORDS, NAMES, strict=True)])
    slides(tmp_path, [GRID] * 6, [f"{a}/{b}_coords" for a, b in zip(WORDS, NAMES, strict=True)])
    options = {
        "labels": table(tmp_path, slide=[f"{n}.svs" for n in NAMES], y=[*"ab" * 2, "a", "NA"])
    }
    data, by_folders = load(folder, **options), load(folder)
    for name, guess in {
        "readers.folders.survey._actual_content": lambda *_, **__: "",
        "readers.folders.survey.Survey.beside": lambda *_: [],
        "readers.folders.subfolders._guess_levels": lambda *_: [],
        "readers.label_tables.matching.BagNames._closest": lambda *_: ((0, 0, 0), []),
        "inputs._LISTED_MISSING_WORDS": ["", "b"],
    }.items():
        monkeypatch.setattr(f"engine.formats.{name}", guess)
    for saved, given in ((data, options), (by_folders, {})):
        again = reload(folder, saved.schema, given, Monitor())
        assert again.labels.tolist() == saved.labels.tolist()
        assert again.coordinates.tolist() == saved.coordinates.tolist()
