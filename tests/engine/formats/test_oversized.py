"""Files beyond the limits, files that only declare a huge size, and files that do not fit."""

import bz2
import gzip
import io
import lzma
import re
import struct
import tracemalloc
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from openpyxl import Workbook
from scipy.io import savemat
from scipy.sparse import coo_array

from engine.formats import load
from engine.formats.readers import delimited
from engine.formats.text import parsing
from engine.runtime import limits
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.storage.archive import reading
from tests.engine.formats.test_arrays_and_folders import save_73
from tests.engine.formats.toy import OWNER, assert_is_toy, rows, text, written

ROOT = Path(__file__).parents[3]
TABLE = text("BL*", "bag,label,a,b,c").encode()
MODEL = ROOT / "tests/engine/storage/versions/1-nsk.milmodel"


def refused(path, message, read=load, most_bytes=60e6):
    """Refused, and without first taking the memory."""
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=message):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < most_bytes
    finally:
        tracemalloc.stop()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def declaring(archive, size):
    """With another unpacked size for the last member."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def read_model(path):
    with reading(path, "model", Monitor()) as reader:
        reader.get("arrays/0.npy")


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 20_000_000)


def test_the_manual_states_the_limits():
    section = (
        (ROOT / "docs/reference/limits.md").read_text(encoding="utf-8").partition("## Files")[2]
    )
    stated = dict(re.findall(r"^\| (.+?) \| (.+?) \|$", section.partition("\n#")[0], re.M)[1:])
    assert stated == {
        "Rows (instances)": f"{limits.MAX_ROWS:,}",
        "Features, columns or the highest sparse index": f"{limits.MAX_FEATURES:,}",
        "Length of a line": limits.in_units(limits.MAX_LINE_BYTES),
        "Unpacked size, over all layers": limits.in_units(limits.MAX_UNPACKED_BYTES),
        f"Unpacked size beyond {limits.in_units(limits.ANY_RATIO_BYTES)}": (
            f"{limits.MAX_PACKING_RATIO:,} times the file's size"
        ),
        "Cells without a value in a worksheet": f"{limits.MAX_EMPTY_CELLS:,}",
        "Elements of style in a workbook": f"{limits.MAX_WORKBOOK_STYLES:,}",
        "Zip archives inside each other": f"{limits.MAX_NESTED_ARCHIVES}",
    }


ARFF = "@relation r\n@attribute bag string\n{}@attribute class {{0,1}}\n@data\n{}"
NUMERIC = "".join(f"@attribute f{j} numeric\n" for j in range(3))
SMALL = {
    "a.csv": TABLE,
    "a.arff": ARFF.format(NUMERIC, text("B*L")),
    "a.svm": "".join(f"{bag % 2} qid:{bag} 1:2 3:4 5:6\n" for bag in OWNER),
}


@pytest.mark.parametrize("name", [*SMALL, "a.mat", "a.npz"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 10), ("MAX_FEATURES", 2)])
def test_every_reader_keeps_to_rows_and_features(tmp_path, monkeypatch, name, limit, value):
    arrays = {"X": np.ones((len(OWNER), 3)), "bag_ids": OWNER}
    savemat(tmp_path / "a.mat", arrays)
    np.savez(tmp_path / "a.npz", **arrays)
    path = written(tmp_path, SMALL[name], name) if name in SMALL else tmp_path / name
    assert len(load(path)) == 6
    monkeypatch.setattr(limits, limit, value)
    refused(path, f"limit (is|of) {value}")


@pytest.mark.parametrize("end", [b"\n", b"\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_longest_line(tmp_path, monkeypatch, end, pack):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 100)
    lines = TABLE.replace(b"\n", end)
    assert_is_toy(load(written(tmp_path, pack(lines + b"#" * 100 + end))))
    refused(written(tmp_path, pack(lines + b"#" * 101 + end)), "line is longer than 100 bytes")


ENDLESS = b"1," * 3_000_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ENDLESS, "3,000,001 columns"),
        (ENDLESS.replace(b",", b" "), "3,000,000 columns"),
        (TABLE * 9 + ENDLESS + b"\n" + TABLE, "3,000,001 columns"),
        (ARFF.format(NUMERIC, "").encode() + ENDLESS, "line 8: There are more than 1,005 values"),
        (b"1 qid:1 1:1\n" * 20 + b"1:1 " * 1_500_000, "1,500,000 pairs"),
    ],
    ids=["commas", "blanks", "later", "arff", "sparse"],
)
def test_an_endless_row_is_not_taken_apart(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "MAX_FEATURES", 1_000_000)
    monkeypatch.setattr(parsing, "PIECE_BYTES", 1 << 20)
    refused(written(tmp_path, content), message)


def test_a_huge_sparse_index(tmp_path):
    line = "1 qid:1 1:1\n0 qid:2 {}:1\n".format
    assert load(written(tmp_path, line(limits.MAX_FEATURES))).n_features == limits.MAX_FEATURES
    refused(written(tmp_path, line(2_000_000_000)), "line 2: The index '2000000000' is beyond")
    refused(written(tmp_path, ARFF.format(NUMERIC, "{2000000000 1}")), "line 8: A sparse row")


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda content: zipped({"a.csv": content}),
        lambda content: zipped({"a.csv": content}, zipfile.ZIP_BZIP2),
        lambda content: zipped({"a.csv": content}, zipfile.ZIP_LZMA),
        lambda content: zipped({"a.zip": zipped({"a.csv.gz": gzip.compress(content)})}),
    ],
)
def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    assert_is_toy(load(written(tmp_path, pack(TABLE))))
    refused(written(tmp_path, pack(TABLE * 40)), "unpacks to more than 10 kB")


def test_the_ratio_is_that_of_the_outermost_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1000)
    inner = gzip.compress(TABLE + (b"#" * 100_000 + b"\n") * 5)
    assert_is_toy(load(written(tmp_path, inner)))
    refused(written(tmp_path, zipped({"a.gz": inner})), "1,000 times the packed size")


def test_archives_inside_archives(tmp_path):
    content = TABLE
    for _ in range(limits.MAX_NESTED_ARCHIVES):
        content = zipped({"a": content})
    assert_is_toy(load(written(tmp_path, content)))
    refused(written(tmp_path, zipped({"a": content})), "nested more than")


@pytest.mark.parametrize("name", ["a.csv", "X.npy", "xl/workbook.xml"])
def test_a_member_that_declares_too_much(tmp_path, name):
    refused(written(tmp_path, declaring(zipped({name: TABLE}), 4 * 10**9)), "unpack to 4 GB")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_that_declares_too_little(tmp_path, method):
    archive = declaring(zipped({"a.csv": TABLE}, method), 20)
    refused(written(tmp_path, archive), "larger than it declares")


def workbook(tmp_path, old=b"", new=b"", copies=1):
    book = Workbook()
    for row in rows("NL*") * copies:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    members = members_of(path)
    assert old in members["xl/worksheets/sheet1.xml"]
    members["xl/worksheets/sheet1.xml"] = members["xl/worksheets/sheet1.xml"].replace(old, new, 1)
    return written(tmp_path, zipped(members), "a.xlsx")


def test_far_away_cells(tmp_path):
    assert_is_toy(load(workbook(tmp_path, b'ref="A1:E17"', b'ref="A1:XFD1048576"')))
    far = b'<c r="XFD1"><v>1</v></c></row>'
    with pytest.raises(DataError, match="row 1: There is a value in column 16,384"):
        load(workbook(tmp_path, b"</row>", far, 8))
    with pytest.raises(DataError, match="beyond 1,048,576"):
        load(workbook(tmp_path, b'<row r="17"', b'<row r="2000000000"'))


def test_a_sheet_of_empty_elements(tmp_path, little_memory):
    refused(workbook(tmp_path, b"</row>", b"<c/>" * 300_000 + b"</row>"), "Save the sheet as CSV")


@pytest.mark.parametrize("version", ["4", "5"])
@pytest.mark.parametrize("shape", [(10**6, 10**6), (2 * 10**9, 0), (0, 2 * 10**9)])
def test_matlab_dimensions(tmp_path, version, shape):
    savemat(path := tmp_path / "a.mat", {"X": np.ones((17, 3))}, format=version)
    path.write_bytes(path.read_bytes().replace(struct.pack("2i", 17, 3), struct.pack("2i", *shape)))
    refused(path, "declares more values than the file holds")


def test_matlab_sparse_dimensions(tmp_path):
    tall = coo_array(([1.0], ([0], [0])), shape=(2 * 10**9, 3))
    for version, matrix in [("5", tall), ("4", tall), ("4", tall.T)]:
        savemat(tmp_path / "a.mat", {"X": matrix}, format=version)
        refused(tmp_path / "a.mat", "declares .*2,000,000,000.* but holds next to none")


def test_a_compressed_matlab_variable(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    savemat(tmp_path / "a.mat", {"X": np.ones((1000, 3))}, do_compression=True)
    refused(tmp_path / "a.mat", "unpacks to more than 10 kB")


WIDE = "".join(f"@attribute f{j} numeric\n" for j in range(2000))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (lambda: TABLE * 60_000, "one per .npy"),
        (lambda: gzip.compress(TABLE * 10_000, 1) * 14, "one per .npy"),
        (lambda: TABLE + b"1,1,1,1,1\n" * 300_000, "one per .npy"),
        (lambda: b"1," * 50_000, "one per .npy"),
        (
            lambda: (
                TABLE
                + b"".join(b"b%d,0,1,1,1\n" % n for n in range(99))
                + b"a,%s,1,1,1" % (b"x" * 10**5)
            ),
            "a quote may be left open",
        ),
        (lambda: b"1 qid:1 1:1\n" * 100_000, "one per .npy"),
        (lambda: ARFF.format(WIDE, "{}\n" * 2000), "Sparse rows stay sparse only"),
    ],
    ids=["file", "unpacked", "values", "columns", "label", "pairs", "sparse ARFF"],
)
def test_what_does_not_fit_is_refused_with_advice(tmp_path, little_memory, content, advice):
    message = rf"needs about [\d.]+ .B of memory, and 20 MB are free\..*{advice}"
    refused(written(tmp_path, content()), message, most_bytes=90e6)


def run_out(*_, **__):
    raise MemoryError


def test_running_out_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "parse", run_out)
    monkeypatch.setattr(np.lib.format, "read_array", run_out)
    refused(written(tmp_path, TABLE), r"^bags.csv: There is not enough memory")
    refused(MODEL, "not enough memory", read_model)
    monkeypatch.setattr(gzip.GzipFile, "read", run_out)
    refused(written(tmp_path, gzip.compress(TABLE)), "not enough memory")


def header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("arrays/0.npy", header((10**8, 5)), "declares the shape .*, but holds 128 bytes"),
        ("arrays/0.npy", header((10**12, 0)), "declares the shape .*, but holds 128 bytes"),
        ("milgui-model.json", "[" * 100_000, "nested more than"),
        ("milgui-model.json", '{"version": 1, "a": ' + "[" * 99 + "]" * 99 + "}", "nested more"),
        ("milgui-model.json", "[" + "{}," * 400_000, r"^(?!.*damaged).*needs about 36 MB"),
    ],
    ids=["values", "hollow", "endless nesting", "deep nesting", "document"],
)
def test_projects_and_models(tmp_path, little_memory, name, content, message):
    path = written(tmp_path, zipped(members_of(MODEL) | {name: content}))
    refused(path, message, read_model)


def test_a_model_that_declares_a_huge_member(tmp_path):
    path = written(tmp_path, declaring(zipped(members_of(MODEL)), 4 * 10**9))
    refused(path, "unpack to 4 GB", read_model)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [((10**6, 10**6), "double"), ((0, 10**9), "cell"), ((0, 10**9), "char"), (None, "sparse")],
)
def test_matlab_73_dimensions(tmp_path, shape, kind):
    save_73(path := tmp_path / "a.mat", {"bag_ids": OWNER})
    with h5py.File(path, "r+") as file:
        if kind == "sparse":
            file.create_group("X").attrs["MATLAB_sparse"] = 10**9
            file["X/jc"] = [0, 0, 0]
        else:
            stored_as = {"double": "f8", "cell": h5py.ref_dtype, "char": "u2"}[kind]
            file.create_dataset("X", shape, stored_as).attrs["MATLAB_class"] = np.bytes_(kind)
    refused(path, "declares")


def test_one_endless_bag_name(tmp_path, little_memory):
    names = [b"x" * 10**5, *(b"b%d" % number for number in range(99))]
    table = b"bag,label,a\n" + b"".join(name + b",0,1\n" for name in names)
    refused(written(tmp_path, table), "One name or label has 100,000 characters")


@pytest.mark.parametrize("content", [b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", header((10**9, 0, 3))])
def test_numpy_headers(tmp_path, content):
    refused(written(tmp_path, content), "declares the shape|expected 4294967295 bytes")


@pytest.mark.parametrize(
    ("member", "element", "before"),
    [("xl/styles.xml", b"<xf/>", b"</cellXfs>"), ("xl/worksheets/sheet1.xml", b"<c/>", b"</row>")],
)
def test_empty_elements_are_refused_whatever_the_memory(tmp_path, member, element, before):
    members = members_of(workbook(tmp_path))
    members[member] = members[member].replace(before, element * 2_100_000 + before, 1)
    refused(written(tmp_path, zipped(members)), "the limit. Save the sheet as CSV")


def test_a_vast_packed_text_is_refused_from_its_start(tmp_path):
    refused(written(tmp_path, bz2.compress(b"\n" * 2**22) * 50_000), "1,000 times the packed size")
