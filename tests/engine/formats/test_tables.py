import bz2
import doctest
import gzip
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from engine.formats import Question, load, save
from engine.formats.text import parsing
from engine.runtime.errors import Cancelled, DataError, SettingsError
from engine.runtime.monitor import Monitor
from tests.engine.formats.toy import LABELS, X, assert_is_toy, rows, text, told, written

HEADER = "bag,label,a,b,c"
CLEAN = text("BL*", HEADER)
LINES = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";")


def with_line(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number:]])


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "colons": CLEAN.replace(",", ":"),
    "aligned blanks": re.sub(r"(?m)^", "  ", CLEAN.strip().replace(",", "   ")),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "blanks and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "titles": "My bags,,,,\nExported,2024,,,\n,,,,\n" + CLEAN,
    "comments": "# made by hand\n" + with_line(6, "# checked\n" + LINES[5]),
    "NumPy header": "# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "units": with_line(1, HEADER + "\n,,mm,mm,kg"),
    "dashes for units": with_line(1, HEADER + "\n,,-,-,-"),
    "remarks": "\n".join(
        f"{line},{['Notes', 'ok', ''][min(n, 2)]}" for n, line in enumerate(LINES)
    ),
    "totals": CLEAN + "Total,,1,2,3\n\n\n\n\n",
    "blanks on Windows": CLEAN.replace(",", " ").replace("\n", " \r\n\r\n"),
    "titles and totals on Windows": f"sep=,\nMine\n\n{CLEAN}Sum,,1,2,3\n\n".replace("\n", "\r\n"),
    "empty rows": with_line(4, ",,,,\n  \n\n" + LINES[3]) + "\n,,,,\n",
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "empty first column": re.sub(r"(?m)^(?=.)", ",", CLEAN),
    "header twice": with_line(7, HEADER + "\n" + LINES[6]),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "typographic minus": CLEAN.replace("-", "−"),
    "accountants' minus": re.sub(r"-([\d.]+)", r"(\1)", CLEAN),
    "bag 1.0 is bag 1": with_line(3, LINES[2].replace("1,1,", "1.0,1.0,", 1)),
    "pandas index": "\n".join(f"{n - 1 if n else ''},{line}" for n, line in enumerate(LINES)),
    "R row names": "\n".join(f"r{n}," * bool(n) + line for n, line in enumerate(LINES)),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 5),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_however_it_is_saved_it_reads_the_same(tmp_path, way):
    data = load(written(tmp_path, SAVED_AS[way]))
    assert_is_toy(data)
    assert data.feature_names == ("a", "b", "c")
    assert data.ids.tolist() == list("123456")


@pytest.mark.parametrize("title", ["", "Results\n", "% one\n% two, three\n", "0,1,2,3,4\n"])
def test_no_header_means_no_feature_names(tmp_path, title):
    data = load(written(tmp_path, title + text("LB*")))
    assert_is_toy(data)
    assert data.feature_names is None


def test_a_header_of_wavelengths(tmp_path):
    data = load(written(tmp_path, text("NL*", "Probe,Sorte,400,410,420")))
    assert_is_toy(data)
    assert data.feature_names == ("400", "410", "420")


def test_zip_of_one_table_and_of_two(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("inner/train.csv", CLEAN)
        archive.writestr("__MACOSX/inner/._train.csv", "junk")
    assert_is_toy(load(tmp_path / "a.zip"))
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("inner/test.csv", "bag,a\n1,2\n")
    with pytest.raises(Question, match="--sheet"):
        load(tmp_path / "a.zip")
    assert_is_toy(load(tmp_path / "a.zip", sheet="train.csv"))


@pytest.mark.parametrize("ids", [["007", "7"], ["1.1", "1.10"], ["9" * 22, "9" * 21 + "8"]])
@pytest.mark.parametrize("template", ["{bag},{value}", "{value},{value},{value},{bag}"])
def test_names_that_are_equal_as_numbers_stay_apart(tmp_path, ids, template):
    lines = [template.format(bag=bag, value=0.5) for bag in ids * 2]
    path = written(tmp_path, "\n".join(lines))
    data = load(path, bag=template.count(",") + 1 if template.endswith("{bag}") else 1)
    assert data.ids.tolist() == ids


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["+1", "-1"], [1, -1]),
        (["1.0", "0.0"], [1, 0]),
        (["1", "x"], ["1", "x"]),
        (["0.5", "1"], ["0.5", "1"]),
        (["None", "mild"], ["None", "mild"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["1", "?"], [1, None]),
    ],
)
def test_labels_are_integers_if_all_are_whole(tmp_path, labels, expected):
    lines = [f"b{n},{label},0.5" for n, label in enumerate(labels)]
    data = load(written(tmp_path, "\n".join(["bag,label,f", *lines])))
    assert data.labels.tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_line(5, "2,0,1.5,2.5"), "line 5: There are 4 values"),
        (with_line(5, "2,0,1.5,2.5,3.5,4.5"), "line 5: There are 6 values"),
        (with_line(2, "1,1,1.5,2.5,3.5,4.5,5.5"), "line 2: There are 7 values"),
        ("\n\n" + with_line(5, "2,0,1.5,about 2,3"), "line 7: 'about 2' in column 'b' is not a"),
        (with_line(5, "2,0,1.5,inf,3"), "line 5: The value in column 'b' is infinite"),
        (with_line(5, ",0,1.5,2,3"), "line 5: The row belongs to no bag"),
        (with_line(5, "2,0,1.5,#DIV/0!,3"), "line 5: A value is missing in column 'b'"),
        (with_line(6, "2,7,1.5,2,3"), "line 6: Bag '2' has the label '7' here, but '0' in line 5"),
        ('bag,label,a\n1,1,"1,234"\n2,0,5\n', "line 2: .* --decimal"),
        ("bag;label;a\n1;1;1.234\n2;0;5\n", "line 2: .* --decimal"),
        (text("LB*").replace(str(X[0, 0]), "oops"), "line 1: .* --no-header"),
        (HEADER, "There are no rows"),
        ("", "The file is empty"),
        (b"\x80\x04\x95junk", "This is a pickle"),
        (gzip.compress(CLEAN.encode())[:-20], "This compressed file is damaged"),
    ],
)
def test_refusals_name_file_line_and_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=rf"^bags\.csv[,:] {message}"):
        load(written(tmp_path, content))


def test_the_decimal_option_settles_it(tmp_path):
    path = written(tmp_path, "bag;label;a\n1;1;1.234\n2;0;5\n")
    assert load(path, decimal=",").matrix[0, 0] == 1234
    assert load(path, decimal=".").matrix[0, 0] == 1.234


def test_missing_values_three_ways(tmp_path):
    path = written(tmp_path, with_line(5, "2,0,1.5,,3"))
    assert load(path, missing="drop-rows").sizes.tolist() == [3, 1, 4, 2, 3, 3]
    assert load(path, missing="drop-features").feature_names == ("a", "c")
    filled = load(path, missing="fill")
    assert filled.has_missing
    assert np.argwhere(np.isnan(filled.matrix)).tolist() == [[3, 1]]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("bad_row", [120, 121, 122])
@pytest.mark.parametrize("cells", ["1,2,3,4", "1,2,3,4,5", "1,2,3,,5", "1,2", "1,x,3"])
def test_faults_at_the_edge_of_a_piece_are_found(tmp_path, monkeypatch, bad_row, cells):
    monkeypatch.setattr(parsing, "piece_size", lambda width: 40)
    lines = [f"{row // 9},1,0.5,{row},2.5" for row in range(130)]
    lines[bad_row] = f"5,1,{cells}"
    with pytest.raises(DataError, match=f"line {bad_row + 2}:"):
        load(written(tmp_path, "\n".join([HEADER, *lines])))


@pytest.mark.parametrize("size", [1, 50])
def test_the_size_of_the_pieces_changes_nothing(tmp_path, monkeypatch, size):
    monkeypatch.setattr(parsing, "piece_size", lambda width: size)
    data = load(written(tmp_path, re.sub(r"(mol) (\d)", r'\n"\1\n\2"', text("NL*", HEADER))))
    assert_is_toy(data)
    assert data.ids[0] == "mol\n1"


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        for row in table:
            sheet.append(row)
    book.save(path)
    return book


CELLS = [HEADER.split(","), *([float(cell) for cell in row] for row in rows("BL*"))]


def test_a_workbook_with_notes_and_a_title(tmp_path):
    workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=[["Title"], [], *CELLS])
    data = load(tmp_path / "a.xlsx")
    assert_is_toy(data)
    assert told(data, "sheet 'Data'")


def test_two_sheets_of_data_are_a_question(tmp_path):
    workbook(tmp_path / "a.xlsx", old=CELLS[:5], new=CELLS)
    with pytest.raises(Question, match="--sheet") as asked:
        load(tmp_path / "a.xlsx")
    assert asked.value.choices == ("old", "new")
    assert_is_toy(load(tmp_path / "a.xlsx", sheet="new"))


def test_merged_cells_padded_ids_and_numbers_typed_as_text(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Data=CELLS)
    sheet = book["Data"]
    sheet.merge_cells("A2:A4")
    sheet["A2"].number_format = "000"
    sheet["C3"] = str(X[1, 0]).replace(".", ",")
    book.save(tmp_path / "a.xlsx")
    data = load(tmp_path / "a.xlsx")
    assert_is_toy(data)
    assert data.ids[0] == "001"


def test_data_frames(tmp_path):
    frame = pd.read_csv(written(tmp_path, text("NL*", HEADER)))
    assert_is_toy(load(frame))
    assert_is_toy(load(frame.set_index("bag")))
    assert_is_toy(load(frame.astype({"label": "Int64", "bag": "category", "a": "Float64"})))
    assert_is_toy(load(frame.rename(columns={"bag": "k", "label": "v"}), bag="k", label="v"))
    assert load(frame.astype(dict.fromkeys("abc", "float32"))).matrix.dtype == np.float32
    assert load(frame.assign(label=frame.label == 1)).labels.tolist() == LABELS


def test_stop_and_progress(tmp_path):
    path, monitor = written(tmp_path, CLEAN), Monitor()
    load(path, monitor=monitor)
    assert monitor.stage
    monitor.cancel()
    with pytest.raises(Cancelled):
        load(path, monitor=monitor)


def test_bad_options_and_paths(tmp_path):
    path = written(tmp_path, CLEAN)
    with pytest.raises(SettingsError, match="no option 'lable'"):
        load(path, lable=1)
    with pytest.raises(Question, match=r"--label 'klass'.*'label'"):
        load(path, label="klass")
    with pytest.raises(DataError, match=r"nothing\.csv: (No such file|File not found)"):
        load(tmp_path / "nothing.csv")


@pytest.mark.parametrize("function", [load, save])
def test_the_docstrings_example_runs(function):
    (example,) = doctest.DocTestFinder().find(function, globs={})
    assert doctest.DocTestRunner().run(example) == (0, 4 if function is load else 3)


def test_importing_the_package_is_light():
    code = (
        "import sys, engine.formats; print({'pandas', 'scipy', 'h5py', 'numba'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_a_very_wide_table(tmp_path, delimiter, decimal):
    values = np.random.default_rng(0).normal(size=(4, 6000))
    cells = [[repr(x).replace(".", decimal) for x in row] for row in values.tolist()]
    cells[1][7], cells[3][4000], values[1, 7], values[3, 4000] = "NA", "failed", np.nan, np.nan
    lines = [["bag", "label", *(f"f{j}" for j in range(6000))]]
    lines += [[f"00{j // 2}", f'"no {j // 2}"', *row] for j, row in enumerate(cells)]
    data = load(written(tmp_path, "\r\n".join(map(delimiter.join, lines))), missing="fill")
    np.testing.assert_array_equal(data.matrix, values)
    assert (data.ids.tolist(), data.labels.tolist()) == (["000", "001"], ["no 0", "no 1"])
