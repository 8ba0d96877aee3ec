"""Data that stays in its files, and small files that declare much."""

import gzip
import os
import pickle
import shutil
import zipfile
from functools import partial

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from engine.formats import Question, load, save
from engine.formats.arrays import streaming
from engine.formats.draft import Draft
from engine.formats.options import Options
from engine.runtime import limits
from engine.runtime.errors import Cancelled, DataError
from engine.runtime.monitor import Monitor
from tests.engine.streamed import (
    assert_same_bags,
    loaded_both_ways,
    shrink_pieces,
    write_folder,
    write_h5,
    write_npy,
)

SIZES = [30, 1, 7, 45, 3, 12]
OWNER = np.repeat(np.arange(6), SIZES)
X = np.random.default_rng(0).integers(-900, 900, (sum(SIZES), 5)).astype(np.float32)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    shrink_pieces(monkeypatch)


def split(values):
    return np.split(values, np.cumsum(SIZES)[:-1])


def three_files(folder, values, owner=OWNER):
    for name, array in (("features", values), ("bag_ids", owner), ("labels", owner % 2)):
        np.save(folder / name, array)
    return folder / "features.npy"


def write_turned_h5(path, values):
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file["features"] = values.T


WRITERS = {
    "npy": write_npy,
    "Fortran": lambda path, values: write_npy(path, np.asfortranarray(values)),
    "turned npy": lambda path, values: write_npy(path, values.T.copy()),
    "turned Fortran": lambda path, values: write_npy(path, values.T),
    "npy of one batch": lambda path, values: write_npy(path, values[None]),
    "h5": write_h5,
    "compressed": partial(write_h5, chunks=(1, 2), compression="gzip", shuffle=True),
    "turned h5": write_turned_h5,
    "h5 of one batch": lambda path, values: write_h5(path, values[None]),
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("layout", WRITERS)
@pytest.mark.parametrize(
    ("stored", "kept"), [("<f4", "f4"), (">f2", "f4"), (">f8", "f8"), ("<i2", "f8")]
)
def test_every_layout_gives_the_values(tmp_path, layout, stored, kept):
    write_folder(tmp_path, split(X.astype(stored)), write=WRITERS[layout])
    held, streamed = loaded_both_ways(tmp_path)
    np.testing.assert_array_equal(held.matrix, X.astype(kept), strict=True)
    scattered = np.array([97, 0, 5, 5, 29, 40, 82, 38, -1])
    assert np.array_equal(streamed.rows(scattered), X[scattered])


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, lambda values: values.T.copy()])
def test_three_files_with_bags_that_interleave(tmp_path, form):
    owner = np.random.default_rng(1).permutation(OWNER)
    _, streamed = loaded_both_ways(three_files(tmp_path, form(X), owner))
    for name, bag in zip(streamed.ids, streamed, strict=True):
        assert np.array_equal(bag, X[owner == int(name)])


def test_single_files(tmp_path):
    np.save(tmp_path / "cube.npy", X[:96].reshape(8, 12, 5))
    assert np.array_equal(loaded_both_ways(tmp_path / "cube.npy")[1][3], X[36:48])
    write_h5(tmp_path / "slide", X)
    assert np.array_equal(loaded_both_ways(tmp_path / "slide.h5")[1][0], X)


def test_options_that_did_not_apply_are_told(tmp_path):
    write_h5(tmp_path / "slide", X)
    assert load(tmp_path / "slide.h5", variable="features").warnings == ()
    notes = load(tmp_path / "slide.h5", variable="other", delimiter=";").warnings
    assert [note.partition(" was not used")[0] for note in notes] == ["--delimiter", "--variable"]


def test_the_checksum_of_a_streamed_archive_is_checked(tmp_path):
    path = tmp_path / "bags.npz"
    np.savez(path, X=np.tile(X, (9, 1)), offsets=[0, 30, 9 * len(X)], y=[0, 1])
    assert np.array_equal(loaded_both_ways(path)[1][0], X[:30])
    path.write_bytes(path.read_bytes().replace(X[50].tobytes(), X[51].tobytes()))
    with pytest.raises(DataError, match="damaged"):
        load(path, stream=True)


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "fill"},
        {"missing": "drop-rows"},
        {"missing": "drop-features"},
        {"ignore": "2,4"},
        {"missing": "fill", "coordinates": "3", "ignore": 5},
    ],
)
def test_options_mean_the_same(tmp_path, options):
    values = X.copy()
    values[[30, 77], [1, 3]] = np.nan
    loaded_both_ways(write_folder(tmp_path, split(values)), **options)


def test_instance_labels_among_the_features_are_found(tmp_path):
    marks = [np.arange(6)[:, None] < number % 2 for number in range(24)]
    write_folder(tmp_path, [np.hstack([X[n : n + 6], mark]) for n, mark in enumerate(marks)])
    assert loaded_both_ways(tmp_path)[1].n_features == 5


def test_a_coordinate_that_is_made_a_feature_needs_memory(tmp_path):
    write_folder(tmp_path, split(X), write=write_h5)
    data = load(tmp_path, stream=True, keep="coordinate_1")
    assert_same_bags(data, load(tmp_path, keep="coordinate_1"))
    assert data.n_features == 6
    assert "cannot be left on disk" in data.warnings[-1]


@pytest.mark.parametrize(("value", "told"), [(np.nan, "missing"), (np.inf, "infinite")])
def test_bad_values_are_named(tmp_path, value, told):
    values = X.copy()
    values[80, 2] = value
    with pytest.raises(DataError, match=f"row 43 of bag3.npy: .*{told}") as caught:
        load(write_folder(tmp_path, split(values)), stream=True)
    assert "column 3" in str(caught.value)
    assert isinstance(caught.value, Question) == (not np.isfinite(value))


def test_the_preview_reads_no_whole_column(tmp_path):
    table = Draft.read(write_folder(tmp_path, split(X)), Options(stream=True), Monitor()).table
    assert [column.cell(33) for column in table.columns[:5]] == [f"{x:.0f}" for x in X[33]]
    assert set(streaming.scan_of(table).columns) == {0, 4}


def test_size_and_free_memory_decide(tmp_path, monkeypatch):
    write_folder(tmp_path, split(X))
    monkeypatch.setattr(streaming, "BLOCK_BYTES", 0)
    assert not load(tmp_path).is_on_disk
    with monkeypatch.context() as patch:
        patch.setattr(limits, "available_memory", lambda: 3 * X.nbytes)
        assert load(tmp_path).is_on_disk
    monkeypatch.setattr(streaming, "ALWAYS_STREAMED_BYTES", X.nbytes - 1)
    assert load(tmp_path).is_on_disk


def test_checking_can_be_stopped(tmp_path):
    class Impatient(Monitor):
        def report(self, stage, fraction=None):
            if stage == "Checking the values" and fraction > 0.5:
                self.cancel()
            super().report(stage, fraction)

    with pytest.raises(Cancelled):
        load(write_folder(tmp_path, split(X)), stream=True, monitor=Impatient())


def test_packed_files_are_read_into_memory(tmp_path):
    folder = write_folder(tmp_path / "bags", split(X))
    data = load(shutil.make_archive(tmp_path / "packed", "zip", folder), stream=True)
    assert not data.is_streamed
    assert "cannot be left on disk" in data.warnings[-1]
    assert np.array_equal(data.matrix, X)
    (folder / "bag2.npy.gz").write_bytes(gzip.compress((folder / "bag2.npy").read_bytes()))
    (folder / "bag2.npy").unlink()
    assert np.array_equal(loaded_both_ways(folder)[1].matrix, X)


def rewrite(path):
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-4] + b"\1\2\3\4")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 10**10))


@pytest.mark.parametrize("write", [write_npy, write_h5])
@pytest.mark.parametrize("harm", [os.remove, partial(os.truncate, length=200), rewrite])
def test_a_file_that_changes_later_is_named(tmp_path, write, harm):
    data = load(write_folder(tmp_path, split(X), write=write), stream=True)
    harm(next(tmp_path.glob("bag3.*")))
    assert np.array_equal(data[0], X[:30])
    with pytest.raises(DataError, match=r"bag3\.(npy|h5): "):
        data[3]


def test_a_pickle_refers_to_the_files_from_any_folder(tmp_path, monkeypatch):
    wide = np.tile(X, 200)
    write_folder(tmp_path / "bags", split(wide), write=write_h5)
    monkeypatch.chdir(tmp_path)
    data = load("bags", stream=True)[::-1]
    assert data.matrix.shape == wide.shape
    reference, copy = pickle.dumps(data), pickle.dumps(data.in_memory())
    assert len(reference) < wide.nbytes / 20
    monkeypatch.chdir(tmp_path.parent)
    assert np.array_equal(pickle.loads(reference)[-1], wide[:30])
    shutil.rmtree(tmp_path / "bags")
    assert np.array_equal(pickle.loads(copy)[-1], wide[:30])


@pytest.mark.parametrize("suffix", [".arff", ".csv", ".npz"])
def test_writing_gathers_nothing(tmp_path, suffix):
    held, streamed = loaded_both_ways(write_folder(tmp_path / "bags", split(X)))
    save(streamed, tmp_path / f"copy{suffix}")
    assert streamed.bytes_to_gather == X.nbytes
    copy = load(tmp_path / f"copy{suffix}", stream=True)
    assert np.array_equal(copy.matrix, X)
    assert copy.is_on_disk == (suffix == ".npz")
    assert np.array_equal(copy.labels, held.labels)


def test_float32_stays_float32(tmp_path):
    named = {"X": X, "bag": OWNER, "label": OWNER % 2}
    savemat(tmp_path / "m.mat", named)
    np.savez_compressed(tmp_path / "n.npz", **named)
    with h5py.File(tmp_path / "h.h5", "w") as file:
        file.update(named)
    frame = pd.DataFrame(X, columns=[*"pqrst"]).assign(bag=OWNER, label=OWNER % 2)
    for source in (*tmp_path.iterdir(), frame):
        data = load(source, ignore=2)
        assert data.matrix.dtype == data[[2, 0]].followed_by(data).matrix.dtype == np.float32
    save(data, tmp_path / "copy.npz")
    assert load(tmp_path / "copy.npz").matrix.dtype == np.float32


@pytest.mark.parametrize("shape", [(10**9, 1000), (10**12, 0), (-1, 5), (10**5, 10**5, 10**5)])
@pytest.mark.parametrize("stream", [False, True])
def test_a_numpy_header_that_declares_too_much(tmp_path, shape, stream):
    path = write_folder(tmp_path / "bags", split(X)) / "bag2.npy"
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(tmp_path / "bags.npz", "w") as archive:
        archive.write(path, "X.npy")
        archive.write(path, "offsets.npy")
    for source in (path, path.parent, tmp_path / "bags.npz"):
        with pytest.raises(DataError, match="declares the shape"):
            load(source, stream=stream)


def unwritten(file):
    file.create_dataset("features", (10**8, 1024), "f4", chunks=(8, 1024))[0] = 1


def external(file):
    file.create_dataset("features", (4, 4), "f4", external=[("other.bin", 0, 64)])


def virtual(file):
    layout = h5py.VirtualLayout((4, 4), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "features", (4, 4))
    file.create_virtual_dataset("features", layout)


def linked(file):
    file.update(features=h5py.ExternalLink("other.h5", "features"), attention=X)


def linked_sparse(file):
    group = file.create_group("features")
    group.attrs["MATLAB_sparse"] = 3
    group["jc"] = h5py.ExternalLink("other.h5", "features")


def vast_chunk(file):
    file.create_dataset("features", (4, 4), "f4", chunks=(2**27, 4), maxshape=(None, 4))


@pytest.mark.parametrize(
    ("fill", "told"),
    [
        (unwritten, "declares far more"),
        (external, "other files"),
        (virtual, "other files"),
        (linked, "only a link"),
        (linked_sparse, "no jc of its own"),
        (vast_chunk, "unpack"),
    ],
)
def test_hdf5_values_must_be_in_the_file(tmp_path, fill, told):
    write_h5(tmp_path / "other", X[:4, :4])
    with h5py.File(tmp_path / "slide.h5", "w") as file:
        fill(file)
    for stream in (False, True):
        with pytest.raises(DataError, match=told):
            load(tmp_path / "slide.h5", stream=stream)


def test_hdf5_groups_with_countless_paths(tmp_path):
    with h5py.File(tmp_path / "maze.h5", "w", libver="latest") as file:
        group = file
        for _ in range(10):
            inner = group.create_group("0")
            group.update(dict.fromkeys("1234567", inner))
            group = inner
    with pytest.raises(DataError, match="nested too deeply"):
        load(tmp_path / "maze.h5")
