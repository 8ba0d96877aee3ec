"""Writing then reading changes nothing, and broken files give only our own errors."""

import numpy as np
import pytest
from openpyxl import Workbook
from scipy.io import savemat
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.formats import load, save
from engine.runtime.arrays import offsets_of
from engine.runtime.errors import Cancelled, DataError
from engine.runtime.monitor import Monitor
from tests.engine.formats.test_arrays_and_folders import MATLAB, save_73, save_bag
from tests.engine.formats.test_text_formats import nominal, relational, sparse
from tests.engine.formats.toy import X, rows, text, written

ODD = [
    *["a b", " a", "a ", "a,b", "a;b", "it's", "'q'", '"q"', "a\\nb", "a\nb", "a\r\nb", "a\tb"],
    *["007", "7", "1.0", "1e3", "1,5", "-1x", "NA", "?", "nan", "None", "=1+1", "@x", "#1", "%"],
    *["{6}", "é", "e\u0301", "日本", "😀", "label", "bag", "class", "x", "y", "Total", "\\", "3:4"],
    *["patient", "instance", "coord_x", "true", "a 1:2", "|", "a.", "0", "1", "2"],
]


def odd_names(random, count):
    return [ODD[index] for index in random.choice(len(ODD), count, replace=False)]


def random_bags(random):
    sizes = random.integers(1, 4, random.integers(1, 8))
    n, width = sizes.sum(), random.integers(1, 14)

    def maybe(values):
        return values if random.random() < 0.5 else None

    matrix = random.normal(size=(n, width)) * 10.0 ** random.integers(-300, 130, (n, width))
    for column in matrix.T:
        kind = random.integers(6)
        if kind < 3:
            column[:] = [np.arange(n), random.integers(0, 2, n), -0.0][kind]
    if random.random() < 0.2:
        matrix = csr_array(matrix * (random.random(matrix.shape) < 0.4))
    elif random.random() < 0.2:
        matrix[random.random(matrix.shape) < 0.2] = np.nan
    elif random.random() < 0.2:
        matrix = random.normal(size=matrix.shape).astype(np.float32)
    classes = [[0, 1], [-1, 1, None], [f"{name}z" for name in odd_names(random, 3)], ["?", "NA"]]
    chosen = classes[random.integers(4)]
    return BagSet.from_arrays(
        matrix,
        offsets_of(sizes),
        maybe([chosen[index] for index in random.integers(len(chosen), size=len(sizes))]),
        ids=odd_names(random, len(sizes)),
        groups=maybe(odd_names(random, len(sizes))),
        instance_ids=maybe(odd_names(random, n)),
        instance_labels=maybe(random.integers(0, 2, n)),
        coordinates=maybe(random.integers(0, 9999, (n, 2))),
        feature_names=maybe(odd_names(random, width)),
        allow_missing=True,
    )


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".arff", ".csv", ".npz", ".csv.gz"])
def test_write_then_read_is_the_identity(tmp_path, suffix):
    for seed in range(50 if suffix == ".arff" else 150):  # its header declares 10,000 bags
        data = random_bags(np.random.default_rng(seed))
        save(data, tmp_path / f"a{suffix}")
        back = load(tmp_path / f"a{suffix}", missing="fill" if data.has_missing else None)
        for field in (
            "offsets",
            "ids",
            "labels",
            "groups",
            "instance_ids",
            "instance_labels",
            "coordinates",
        ):
            found, expected = (getattr(each, field) for each in (back, data))
            assert np.asarray(found).tolist() == np.asarray(expected).tolist(), (seed, field)
        assert back.feature_names == data.feature_names, seed
        for found, expected in zip(back, data, strict=True):
            assert found.astype(float).tobytes() == expected.astype(float).tobytes(), seed
        assert back.is_sparse == (data.is_sparse and ".csv" not in suffix)


def test_spreadsheets_get_no_formulas(tmp_path):
    data = BagSet.from_bags([X], ["@b"], ids=["=1+1"], feature_names=["+a", "-b", "c"])
    save(data, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines[0] == "bag,label,'+a','-b',c"
    assert lines[1].startswith("'=1+1','@b',")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path, monitor = written(tmp_path, "old"), Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        save(BagSet.from_bags([X]), path, monitor=monitor)
    with pytest.raises(DataError, match="share a name"):
        save(BagSet.from_bags([X, X], ids=["a", "a"]), path)
    with pytest.raises(DataError, match="must end in"):
        save(BagSet.from_bags([X]), tmp_path / "a.xlsx")
    with pytest.raises(DataError, match="cannot be written"):
        save(BagSet.from_bags([X]), tmp_path / "nowhere" / "a.csv")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def save_workbook(path):
    book = Workbook()
    for row in rows("NL*"):
        book.active.append(row)
    book.save(path)


def as_text(content):
    return lambda path: path.write_text(content)


SAMPLES = {
    "header.csv": as_text(text("GNU*T", "patient,bag,instance,a,b,c,label")),
    "bare.csv": as_text(text("BLIJ*", delimiter=" ")),
    "commas.csv": as_text(text("LB*", delimiter=";").replace(".", ",")),
    "toy.data": as_text(text("NU*T").replace("\n", ".\n")),
    "toy.svm": as_text(sparse("{i}:{b}:{l} ")),
    "toy.arff": as_text(relational()),
    "nominal.arff": as_text(nominal("red,'a b'", """p,"red,1\\n'a b',2",yes\nq,'{1 3}',no\n""")),
    "written.arff": lambda path: save(random_bags(np.random.default_rng(3)), path),
    "toy.csv.gz": lambda path: save(random_bags(np.random.default_rng(1)), path),
    "toy.npz": lambda path: save(random_bags(np.random.default_rng(1)), path),
    "toy.npy": lambda path: np.save(path, MATLAB["one matrix"]["m"]),
    "toy.xlsx": save_workbook,
    "toy.h5": lambda path: save_bag(path, X),
    "cells.mat": lambda path: savemat(path, MATLAB["structure array"]),
    "sparse.mat": lambda path: savemat(path, MATLAB["instance labels"]),
    "packed.mat": lambda path: savemat(path, MATLAB["PRTools"], do_compression=True),
    "hdf5.mat": lambda path: save_73(path, MATLAB["transposed cells"]),
}
MARKS = b",;\t \n\"'\\{}%#?:-.e0919@\0"


def mutated(content, random):
    broken = bytearray(content)
    for _ in range(random.integers(1, 4)):
        at, kind = random.integers(max(len(broken), 1)), random.integers(6)
        mark = bytes([MARKS[random.integers(len(MARKS))]])
        end = [len(broken), at + 1, at + 1, at, at + random.integers(30), at][kind]
        broken[at:end] = [b"", random.bytes(1), mark, mark, b"", broken[at : at + 30]][kind]
    return broken


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_broken_files_give_data_or_our_own_error(tmp_path, name):
    path, random, refusals = tmp_path / name, np.random.default_rng(0), []
    SAMPLES[name](path)
    content = path.read_bytes()
    assert len(load(path, missing="fill"))
    for _ in range(80):
        path.write_bytes(mutated(content, random))
        try:
            load(path, missing="fill")
        except DataError as error:
            refusals.append(str(error))
    assert refusals
    assert all(message.startswith(name) for message in refusals)
