"""MATLAB, NumPy, three files side by side, and folders of bags."""

import shutil

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from engine.formats import Question, load
from engine.runtime.errors import DataError
from tests.engine.formats.toy import (
    BAGS,
    LABELS,
    MARKS,
    OWNER,
    X,
    assert_is_toy,
    text,
    told,
    written,
)

ROW_LABELS = np.array(LABELS)[OWNER]


def cells(*columns):
    grid = np.empty((len(columns[0]), len(columns)), object)
    for row, column in np.ndindex(grid.shape):
        grid[row, column] = columns[column][row]
    return grid


def structs():
    array = np.empty(6, [("name", object), ("instances", object), ("label", object)])
    for index, bag in enumerate(BAGS):
        array[index] = (f"m{index}", bag, LABELS[index])
    return array


MARKED = [np.column_stack([X, MARKS])[bag == OWNER] for bag in range(6)]
PRTOOLS = {"data": X, "nlab": ROW_LABELS[:, None] + 1, "lablist": [[0], [1]]}
MATLAB = {
    "ids": {"features": X, "bag_ids": OWNER + 1, "labels": ROW_LABELS},
    "odd names": {"A": X.T, "b": OWNER, "c": LABELS},
    "instance labels": {"features": csc_array(X), "bag_ids": OWNER, "labels": MARKS},
    "cells with labels": {"data": cells(BAGS, LABELS)},
    "cells on their side": {"data": cells(BAGS, LABELS).T},
    "cells with instance labels": {"data": cells(BAGS, [MARKS[b == OWNER] for b in range(6)])},
    "transposed cells": {"D": cells([bag.T for bag in BAGS]).T, "L": LABELS},
    "hidden label column": {"data": cells(MARKED, LABELS)},
    "structure array": {"bags": structs()},
    "one matrix": {"m": np.column_stack([ROW_LABELS, OWNER, X])},
    "PRTools": {"x": {**PRTOOLS, "ident": {"milbag": OWNER[:, None]}}},
}


@pytest.mark.parametrize("layout", MATLAB)
def test_matlab(tmp_path, layout):
    savemat(tmp_path / "a.mat", MATLAB[layout])
    assert_is_toy(load(tmp_path / "a.mat"))


def save_73(path, variables):
    """MATLAB's HDF5 layout: a 512-byte header, reversed axes, and cells as references."""

    def store(group, name, value):
        value = np.atleast_2d(value)
        if value.dtype != object:
            dataset = group.create_dataset(name, data=value.T.astype(float))
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
            return dataset
        refs = group.file.require_group("#refs#")
        dataset = group.create_dataset(name, value.T.shape, h5py.ref_dtype)
        dataset.attrs["MATLAB_class"] = np.bytes_("cell")
        for index in np.ndindex(dataset.shape):
            dataset[index] = store(refs, f"r{len(refs)}", value.T[index]).ref
        return dataset

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            store(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("layout", ["ids", "cells with labels", "transposed cells"])
def test_matlab_73(tmp_path, layout):
    save_73(tmp_path / "a.mat", MATLAB[layout])
    assert_is_toy(load(tmp_path / "a.mat"))


def test_two_sets_of_bags_are_a_question(tmp_path):
    savemat(tmp_path / "a.mat", {"train": cells(BAGS, LABELS), "test": cells(BAGS[:4], LABELS)})
    with pytest.raises(Question, match="--variable"):
        load(tmp_path / "a.mat")
    assert_is_toy(load(tmp_path / "a.mat", variable="train"))


def test_npz_never_unpickles(tmp_path):
    np.savez(tmp_path / "a.npz", X=cells(BAGS), offsets=[0, 6])
    with pytest.raises(DataError, match="pickled"):
        load(tmp_path / "a.npz")


def test_a_declared_size_is_not_allocated(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(DataError, match="cut short"):
        load(tmp_path / "a.npy")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("features", (10**7, 10**6), "f4", chunks=(10, 10))
    with pytest.raises(DataError, match="declares far more"):
        load(tmp_path / "a.h5")


@pytest.mark.parametrize("opened", ["toy_data.csv", "toy_bagids.csv", "toy_labels.csv", "."])
@pytest.mark.parametrize(("matrix", "labels"), [(X, LABELS), (X.T, ROW_LABELS), (X, MARKS)])
def test_three_files(tmp_path, opened, matrix, labels):
    np.savetxt(tmp_path / "toy_data.csv", matrix, delimiter="\t")
    np.savetxt(tmp_path / "toy_bagids.csv", OWNER + 1, "%d")
    np.savetxt(tmp_path / "toy_labels.csv", labels, "%d", header="label", comments="")
    assert_is_toy(load(tmp_path / opened))


@pytest.mark.parametrize("header", ["bag,label,a,b,c", None])
def test_a_name_alone_does_not_make_a_companion(tmp_path, header):
    np.savetxt(tmp_path / "bagids.csv", [1, 1, 2, 2], "%d")
    assert_is_toy(load(written(tmp_path, text("BL*", header), "data.csv")))


def save_bag(path, bag):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, bag)
    elif path.suffix == ".csv":
        np.savetxt(path, bag, delimiter=",", header="a,b,c", comments="")
    else:
        with h5py.File(path, "w") as file:
            file["features"], file["coords"] = bag, np.full((len(bag), 2), 256)


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".h5"])
@pytest.mark.parametrize("where", ["bags/labels.csv", "bags/cohort.csv", "labels.csv"])
def test_a_folder_with_a_label_table(tmp_path, suffix, where):
    for index, bag in enumerate(BAGS):
        save_bag(tmp_path / "bags" / f"s{index + 7}{suffix}", bag)
    table = [f"p{n // 2},s{n + 7}.svs,{LABELS[n]},{60 + n}\n" for n in reversed(range(6))]
    written(tmp_path, "".join(["case_id,slide_id,label,age\n", *table, "p9,s99,0,1\n"]), where)
    data = load(tmp_path / "bags")
    assert_is_toy(data)
    assert data.groups.tolist() == ["p0", "p0", "p1", "p1", "p2", "p2"]
    assert told(data, "'s99'")
    assert (data.coordinates is not None) == (suffix == ".h5")


@pytest.mark.parametrize("header", ["", "file,kind\n"])
def test_a_label_table_of_text_alone(tmp_path, header):
    for index, bag in enumerate(BAGS):
        save_bag(tmp_path / "bags" / f"00{index}.npy", bag)
    words = [["low", "high"][label] for label in LABELS]
    table = written(tmp_path, header + "".join(f"00{n}.npy,{words[n]}\n" for n in range(6)))
    assert_is_toy(load(tmp_path / "bags", labels=table), words)


def test_a_sub_folder_per_class_and_float32(tmp_path):
    for index, bag in enumerate(BAGS):
        save_bag(
            tmp_path / "set" / ["normal", "tumor"][LABELS[index]] / f"{index}.h5", bag.astype("f4")
        )
    for path in (tmp_path / "set", shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set")):
        data = load(path)
        assert data.matrix.dtype == np.float32
        assert dict(zip(data.ids, data.labels, strict=True)) == {
            str(index): ["normal", "tumor"][label] for index, label in enumerate(LABELS)
        }
    assert load(tmp_path / "set" / "tumor" / "0.h5", like=data).sizes.tolist() == [3]


def test_folder_faults_name_the_file(tmp_path):
    for index, bag in enumerate(BAGS):
        save_bag(tmp_path / f"s{index}.npy", bag)
    assert_is_toy(load(tmp_path), None)
    save_bag(tmp_path / "s9.npy", X[:5, :2])
    with pytest.raises(DataError, match=r"s9\.npy has 2 features, but s0\.npy has 3"):
        load(tmp_path)


def test_a_folder_of_whole_data_sets_is_not_two_bags(tmp_path):
    for name in ("train.csv", "test.csv"):
        written(tmp_path, text("LB*"), name)
    with pytest.raises(DataError, match="holds several bags"):
        load(tmp_path)


def test_text_in_per_bag_tables_can_be_ignored(tmp_path):
    for index, bag in enumerate(BAGS):
        table = [f"{a},{b},{c},{'uv'[n // 2]}\n" for n, (a, b, c) in enumerate(bag)]
        written(tmp_path, "".join(["a,b,c,stain\n", *table]), f"s{index}.csv")
    with pytest.raises(Question, match=r"s0\.csv: line 2.*--ignore stain"):
        load(tmp_path)
    assert_is_toy(load(tmp_path, ignore="stain"), None)
