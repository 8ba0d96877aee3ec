"""Whatever an input holds is used, or named in a notice, or makes a question."""

import struct

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from engine.formats import Question, load, save
from engine.runtime.errors import DataError
from tests.engine.formats.layouts import h5, h5ad, npy
from tests.engine.formats.test_arrays_and_folders import cells, save_73
from tests.engine.formats.toy import (
    BAGS,
    LABELS,
    OWNER,
    SIZES,
    X,
    assert_is_toy,
    text,
    told,
    written,
)

ROW_LABELS = np.array(LABELS)[OWNER]
OTHER = np.array([0, 0, 1, 1, 0, 1])


def slides(folder, pattern="s{j}.npy"):
    for j, bag in enumerate(BAGS):
        npy(folder / pattern.format(j=j, label=LABELS[j], half=j // 2, odd=j % 2), bag)
    return folder


def table(folder, header, line, name="t.csv"):
    rows = [
        line.format(j=j, n=j + 1, label=LABELS[j], other=OTHER[j], half=j // 2) for j in range(6)
    ]
    return written(folder, "\n".join([header, *rows]), name)


def frame(**per_bag):
    about = {name: np.array(values)[OWNER] for name, values in per_bag.items()}
    return pd.DataFrame({"bag": OWNER, "a": X[:, 0], "b": X[:, 1], "c": X[:, 2], **about})


def test_variables_files_and_columns_are_named(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, bag_ids=OWNER, y=LABELS, weights=np.ones((4, 4)), seed=3)
    assert told(load(tmp_path / "a.npz"), "Did not use the variables 'weights', 'seed'")
    folder = slides(tmp_path / "bags")
    for name in ("notes.json", "s9.tif", *(f"thumbs/{j}.png" for j in range(6))):
        written(folder, "x", name)
    data = load(folder, labels=table(tmp_path, "slide,label,age", "s{j},{label},6{j}"))
    assert told(data, "files 'notes.json', 's9.tif', 'thumbs/*.png'")
    assert told(data, "Did not use the column 'age'")


def test_a_name_that_fits_two_bags(tmp_path):
    folder = slides(tmp_path / "bags", "site{odd}/s{half}.npy")
    with pytest.raises(Question, match=r"'s0', which fits 2 bags: 'site0/s0', 'site1/s0'"):
        load(folder, labels=written(tmp_path, "slide,label\ns0,1\ns1,0\n"))
    data = load(folder, labels=written(tmp_path, "slide,label\nsite1\\s0,1\nsite0/s2.czi,0\n"))
    assert dict(zip(data.ids[data.labelled], data.labels[data.labelled], strict=True)) == {
        "site1/s0": 1,
        "site0/s2": 0,
    }


def test_another_folders_row_is_another_bag(tmp_path):
    folder = slides(tmp_path / "a")
    labels = written(tmp_path, "slide,label\na/s0,1\nb/s0,0\nb/s1,0\na/s2,0\n")
    assert load(folder, labels=labels).labels.tolist() == [1, None, 0, None, None, None]


def test_tables_that_disagree(tmp_path):
    folder, first = slides(tmp_path / "bags"), table(tmp_path, "slide,label", "s{j},{label}")
    with pytest.raises(DataError, match="gives 's0' the label '0', but another table gives '1'"):
        load(folder, labels=[first, table(tmp_path, "slide,label", "s{j},{other}", "u.csv")])
    with pytest.raises(DataError, match=r"No column of u\.csv .* shares none"):
        load(folder, labels=[first, table(tmp_path, "patient,age", "p{j},5", "u.csv")])
    twice = written(tmp_path, "slide,label,grade\ns0,1,a\ns0.svs,1,b\ns1,0,a\n")
    assert load(folder, labels=twice).labels.tolist()[:3] == [1, 0, None]
    with pytest.raises(DataError, match="listed twice"):
        load(folder, labels=twice, label="grade")


def test_patients_are_not_classes(tmp_path):
    folder = slides(tmp_path / "bags")
    table(folder, "PATIENT,FILENAME", "p{half},s{j}.npy", "slide_table.csv")
    data = load(folder)
    assert (data.labels, data.groups.tolist()[:3]) == (None, ["p0", "p0", "p1"])
    written(folder, "PATIENT,MSI\np0,high\np1,low\np2,low\n", "clini_table.csv")
    assert load(folder).labels.tolist() == ["high"] * 2 + ["low"] * 4
    data = load(slides(tmp_path / "by", "patient{half}/s{j}.npy"))
    assert (data.labels, data.groups.tolist()[1:3]) == (None, ["patient0", "patient1"])


@pytest.mark.parametrize("names", [("features_a", "features_b"), ("mine", "theirs")])
def test_two_encoders(tmp_path, names):
    for name in names:
        slides(tmp_path / name)
    with pytest.raises(Question, match="--subfolder") as question:
        load(tmp_path)
    assert question.value.choices == (*names, "all")
    assert_is_toy(load(tmp_path, subfolder=names[1]), None)
    assert len(load(tmp_path, subfolder="all")) == 12


def test_two_encoders_in_two_formats(tmp_path):
    for j, bag in enumerate(BAGS):
        h5(tmp_path / f"s{j}.h5", features=bag + 1)
    with pytest.raises(Question, match=r"'\*.h5', '\*.npy'"):
        load(slides(tmp_path))
    assert_is_toy(load(tmp_path, subfolder="*.npy"), None)


def test_coordinates_are_never_features(tmp_path):
    for j in range(3):
        npy(tmp_path / f"coords/s{j}.npy", np.ones((4, 2)))
        np.savez(tmp_path / f"s{j}.index.npz", np.ones((4, 2)))
    for folder in (tmp_path, tmp_path / "coords"):
        with pytest.raises(DataError, match="only coordinates"):
            load(folder)


def test_a_class_may_be_called_mask(tmp_path):
    for j, bag in enumerate(BAGS):
        npy(tmp_path / ("bare", "mask")[LABELS[j]] / f"s{j}.npy", bag)
    assert load(tmp_path).class_counts() == {"bare": 3, "mask": 3}


def test_two_levels_of_folders_are_a_question(tmp_path):
    slides(tmp_path, "site{odd}/kind{label}/s{j}.npy")
    with pytest.raises(Question, match="'folder', 'folder_2'"):
        load(tmp_path)
    assert load(tmp_path, label="folder_2").class_counts() == {"kind0": 3, "kind1": 3}


def test_empty_slides_and_single_vectors(tmp_path):
    for j in range(3):
        h5(tmp_path / f"h5/s{j}.h5", features=X[j])
        written(tmp_path, "a,b,c\n" + "1.5,2,3\n" * j, f"csv/s{j}.csv")
    h5(tmp_path / "h5/s3.h5", features=np.empty(0))
    data = load(tmp_path / "h5")
    assert (data.sizes.tolist(), data.matrix.tolist()) == ([1, 1, 1], X[:3].tolist())
    assert told(data, "1 bag without instances: 's3.h5'")
    assert load(tmp_path / "csv").ids.tolist() == ["s1", "s2"]


@pytest.mark.parametrize("odd", [[0], [3], [0, 1, 2]])
def test_another_width_is_named_and_nothing_is_turned(tmp_path, odd):
    for j in range(7):
        npy(tmp_path / f"s{j}.npy", np.ones((5, 4 if j in odd else 6)))
    with pytest.raises(DataError, match=rf"s{odd[0]}\.npy has 4 features"):
        load(tmp_path)


def test_rows_of_zeros_are_told_of(tmp_path):
    cube = np.zeros((6, 4, 3))
    cube[np.arange(4) < np.array(SIZES)[:, None]] = X
    np.savez(tmp_path / "a.npz", X=cube, y=LABELS)
    save(data := load(tmp_path / "a.npz"), tmp_path / "a.csv")
    assert data.n_instances == 24
    assert told(data, "5 of the 6 bags end in rows of zeros")
    assert_is_toy(load(tmp_path / "a.csv", padding="drop"))
    np.savez(tmp_path / "a.npz", X=cube[:, ::-1], y=LABELS, n=SIZES)
    assert load(tmp_path / "a.npz").sizes.tolist() == SIZES
    assert load(tmp_path / "a.npz", padding="keep").n_instances == 24


@pytest.mark.parametrize("names", [("cat", "dog"), ("y1", "y2"), ("label_a", "label_b")])
def test_a_second_label_is_a_question_and_then_no_feature(names):
    bags = frame(**{names[0]: LABELS, names[1]: OTHER})
    with pytest.raises(Question, match=names[1]):
        load(bags)
    assert_is_toy(data := load(bags, label=names[0]))
    assert told(data, "another label")
    assert load(bags, label=names[0], keep=names[1]).n_features == 4


def test_a_fact_beside_the_label_stays_a_feature():
    data = load(frame(smoker=OTHER, label=LABELS))
    assert data.n_features == 4
    assert told(data, "Kept 'smoker'")
    assert_is_toy(load(frame(outcome=OTHER, label=LABELS)))


@pytest.mark.parametrize("cell", ["wren;owl", "['wren', 'owl']"])
def test_several_labels_in_one_cell(tmp_path, cell):
    alone = cell.replace(";owl", "").replace(", 'owl'", "")
    lines = [f's{j},"{cell if label else alone}"' for j, label in enumerate(LABELS)]
    labels = written(tmp_path, "\n".join(["slide,labels", *lines]))
    with pytest.raises(Question, match="'owl', 'wren'"):
        load(slides(tmp_path / "bags"), labels=labels)
    assert_is_toy(load(tmp_path / "bags", labels=labels, label="owl"))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("fold", [0, 1, 2] * 2),
        ("CV Fold", [1, 2] * 3),
        ("is_test", OTHER),
        ("x", ["Train", "val"] * 3),
    ],
)
def test_a_split_is_neither_feature_nor_label(name, values):
    assert_is_toy(load(frame(**{name: values, "label": LABELS})))
    assert_is_toy(load(frame(**{name: values})), None)


def test_a_fold_change_is_a_feature():
    assert load(frame(label=LABELS).rename(columns={"a": "fold"})).n_features == 3


def test_the_axis_of_the_bags(tmp_path):
    cube = np.arange(48.0).reshape(4, 3, 4)
    savemat(tmp_path / "a.mat", {"X": cube, "labels": [0, 1, 0, 1]})
    with pytest.raises(Question, match="axis 1 or 3"):
        load(tmp_path / "a.mat")
    assert load(tmp_path / "a.mat", bag_axis=3)[1].tolist() == cube[:, :, 1].tolist()
    np.savez(tmp_path / "a.npz", X=cube, y=[0, 1, 0])
    assert load(tmp_path / "a.npz")[1].tolist() == cube[:, 1].tolist()


def matlab_object(name, kind):
    def element(code, content):
        return struct.pack("<II", code, len(content)) + content + bytes(-len(content) % 8)

    def array(flags, *parts):
        return element(14, element(6, struct.pack("<II", flags, 0)) + b"".join(parts))

    inner = array(13, element(5, struct.pack("<ii", 1, 1)), element(1, b""), element(6, bytes(4)))
    return array(17, *(element(1, text) for text in (name, b"MCOS", kind)), inner)


def test_what_only_matlab_can_decode_is_named(tmp_path):
    savemat(path := tmp_path / "a.mat", {"bags": cells(BAGS)})
    path.write_bytes(path.read_bytes() + matlab_object(b"grade", b"categorical"))
    with pytest.raises(DataError, match=r"'grade' is a MATLAB categorical.*cellstr"):
        load(path)
    savemat(path, {"bags": cells(BAGS), "y": LABELS})
    path.write_bytes(
        path.read_bytes() + matlab_object(b"a", b"string") + matlab_object(b"b", b"table")
    )
    assert_is_toy(data := load(path))
    assert told(data, "'a' is a MATLAB string")


def test_a_3d_char_array_is_no_damage(tmp_path):
    save_73(tmp_path / "a.mat", {"bags": cells(BAGS), "y": LABELS})
    with h5py.File(tmp_path / "a.mat", "a") as file:
        file["notes"] = np.full((2, 5, 3), ord("a"), "u2")
        file["notes"].attrs["MATLAB_class"] = np.bytes_("char")
    assert_is_toy(data := load(tmp_path / "a.mat"))
    assert told(data, "'notes'")


def test_anndata_asks_among_its_columns(tmp_path):
    obs = {"batch": OWNER // 2, "well": OWNER, "ill": ROW_LABELS, "depth": X[:, 0]}
    path = h5ad(tmp_path / "a.h5ad", X, **obs)
    with h5py.File(path, "a") as file:
        file["obsm/X_pca"], file["obsm/spatial"] = X[:, :1], X[:, 1:]
    with pytest.raises(Question, match=r"'batch', 'well', 'ill'.*--bag"):
        load(path)
    with pytest.raises(Question, match=r"'batch', 'ill'.*--label"):
        load(path, bag="well")
    assert_is_toy(data := load(path, bag="well", label="ill", group="batch"))
    assert data.coordinates.tolist() == X[:, 1:].tolist()
    assert told(data, "'obsm/X_pca'")
    assert told(data, "'depth'")
    assert (
        load(path, bag="well", label="ill", variable="X_pca").matrix.tolist() == X[:, :1].tolist()
    )


@pytest.mark.parametrize("bad", ["inf", "-Infinity", "could not compute", "timed out"])
def test_infinite_values_and_error_text_are_missing(tmp_path, bad):
    path = written(tmp_path, text("BL*", "bag,label,a,b,c").replace(str(X[5, 1]), bad))
    with pytest.raises(Question, match=r"line 7.*--missing"):
        load(path)
    assert load(path, missing="drop-features").feature_names == ("a", "c")
    assert load(path, missing="drop-rows").n_instances == len(X) - 1
    data = load(path, missing="fill")
    assert np.argwhere(np.isnan(data.matrix)).tolist() == [[5, 1]]
    assert told(data, "as missing")


def test_a_descriptor_that_always_failed():
    bags = frame(label=LABELS, MOMI=["missing 3D coordinate (MOMI-X)"] * 6)
    assert_is_toy(load(bags, missing="drop-features"))


def test_infinite_values_on_disk(tmp_path):
    npy(slides(tmp_path) / "s0.npy", np.where(BAGS[0] == X[0, 0], np.inf, BAGS[0]))
    data = load(tmp_path, stream=True, missing="fill")
    assert data.is_on_disk
    assert np.argwhere(np.isnan(data.matrix)).tolist() == [[0, 0]]


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".npz"])
def test_text_is_carried_along(tmp_path, suffix):
    bags = frame(label=LABELS, SMILES=["C" * j + "=O" for j in range(6)], vendor=list("xxyyzz"))
    save(load(bags, carry="vendor"), tmp_path / f"a{suffix}")
    assert_is_toy(data := load(tmp_path / f"a{suffix}"))
    carried = {name: values.tolist() for name, values in data[[3]].carried.items()}
    assert carried == {"SMILES": ["CCC=O"] * 2, "vendor": ["y"] * 2}


@pytest.mark.parametrize(
    "content",
    [
        "train,val,train_label,val_label\ns0,s3,1,0\ns1,s4,0,0\ns2,s5,1,1\n",
        "label,slide,label,slide\n1,s0,0,s3\n0,s1,0,s4\n1,s2,1,s5\n",
        "s0,1,s3,0\ns1,0,s4,0\ns2,1,s5,1\n",
    ],
)
def test_lists_side_by_side(tmp_path, content):
    assert_is_toy(load(slides(tmp_path / "bags"), labels=written(tmp_path, content)))


def test_a_label_table_beside_labels_in_the_file(tmp_path):
    labels = table(tmp_path, "bag,grade", "mol {n},{other}")
    assert_is_toy(load(written(tmp_path, text("LN*")), labels=labels), OTHER.tolist())
    with pytest.raises(Question, match="'label', 'grade'"):
        load(written(tmp_path, text("LN*", "label,bag,a,b,c")), labels=labels)
    written(tmp_path, labels.read_text(), "labels.csv")
    assert told(load(written(tmp_path, text("N*"), "new.csv")), "Did not use 'labels.csv' beside")


def test_the_result_of_a_test_is_a_label():
    assert_is_toy(load(frame(test=LABELS)))
    assert_is_toy(load(frame(test=OTHER, label=LABELS)))


def test_lists_of_labels_as_a_spreadsheet_saves_them(tmp_path):
    lines = [f"s{j},{'1.0,2.0' if label else '2.0,'}," for j, label in enumerate(LABELS)]
    labels = written(tmp_path, "\n".join(["bag,[labels],,", *lines]))
    assert_is_toy(load(slides(tmp_path / "bags"), labels=labels, label="label_1"))
