import csv
import inspect
from dataclasses import replace
from datetime import date
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pytest
from scipy.spatial.distance import cdist

from engine.data.fingerprint import fingerprint
from engine.documents import Picture
from engine.exports.matrix import export_matrix
from engine.exports.methods_text import references_of
from engine.exports.results import export_grid
from engine.exports.tables import write_table
from engine.methods.registry import METHODS
from milgui import (
    DataError,
    Job,
    KFold,
    Monitor,
    __version__,
    bag_matrix,
    compare,
    export_folds,
    export_predictions,
    export_scores,
    run,
    search,
    write_report,
)
from tests.engine.made_up import NAMES, made_up


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_no_cell_is_a_formula(tmp_path):
    row = ["=A1", " +B1", "@x", "-a", "-1", -2.5, "é", "#N/A", "a\0b", None]
    write_table(tmp_path / "t.csv", [range(len(row)), row])
    assert list(read(tmp_path / "t.csv")[0].values()) == [
        *("'=A1", "' +B1", "'@x", "'-a", "-1", "-2.5", "é", "'#N/A'", "a\0b", "")
    ]
    write_table(tmp_path / "t.xlsx", [row])
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active[1]
    assert [cell.value for cell in cells] == ["=A1", "' +B1'", *row[2:7], "'#N/A'", "a\\x00b"]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    with pytest.raises(DataError, match="must end in"):
        write_table(tmp_path / "t.xls", [row])


def test_the_tables_hold_the_result(tmp_path):
    result, path = run(Job(made_up(), "stk", protocol=KFold(3, 2))), tmp_path / "t.csv"
    export_predictions(result, path)
    rows = read(path)[36:]
    assert [row["predicted"] for row in rows] == result.repeats[1].predictions.tolist()
    assert [float(row["decision yes"]) for row in rows] == result.repeats[1].scores[:, 1].tolist()
    export_folds(result, path)
    assert [int(row["fold in repeat 1"]) for row in read(path)] == result.splits.folds[1].tolist()
    export_scores(result, path)
    values = {(row["score"], row["class"]): float(row["value"]) for row in read(path)}
    assert values["auc", ""] == result.scores.auc
    assert values["f1", "yes"] == result.scores.f1[1]
    export_grid(search(result.job, {"degree": [1, 2]}), path)
    assert sorted(row["note"] for row in read(path)) == ["", "best of grid (optimistic)"]


def test_the_matrices_are_the_methods_own(tmp_path):
    data = made_up(12)
    squares = [[cdist(a, b, "sqeuclidean") for b in data] for a in data]
    export_matrix(Job(data, protocol=KFold(2)), tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as file:
        assert file["matrix"] ** 2 == pytest.approx(
            np.array([[d.min() for d in r] for r in squares])
        )
    settings = {"gamma": 0.1, "scaling": "none", "normalize": False}
    means = np.array([[np.exp(-0.1 * each).mean() for each in row] for row in squares])
    assert bag_matrix(Job(data, "nsk", settings, KFold(2))) == pytest.approx(means, abs=1e-5)
    export_matrix(Job(data, "famer", protocol=KFold(2)), tmp_path / "m.csv")
    assert float(read(tmp_path / "m.csv")[4]["007"]) == pytest.approx(1)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_self_contained_and_names_stay_text(tmp_path):
    job = Job(made_up(classes=("<i>", "<u>"), name="</title><script>"), tune=True)
    result = run(job)
    write_report(
        result,
        tmp_path / "r.html",
        figures=[Picture('"><b>', b"png")],
        command="milgui '<b>'",
        grid=search(job),
        comparison=compare(result, result),
    )
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert not {"b", "i", "u", "script"} & set(page.tags)
    assert page.tags.count("svg") == 2
    assert page.links == ["data:image/png;base64,cG5n"]
    assert set(NAMES) <= set(page.texts)
    for words in (f"{result.scores.accuracy:.1%}", "optimistic", "nested tuning"):
        assert any(words in text for text in page.texts)


def test_the_report_says_what_a_paper_needs(tmp_path):
    def text_of(job):
        write_report(run(job), tmp_path / "r.html")
        return " ".join(Page((tmp_path / "r.html").read_text(encoding="utf-8")).texts)

    job = Job(made_up(), "falcon", {"distance": "max"}, KFold(3))
    text, (low, high) = text_of(job), run(job).intervals["auc"]
    for words in (
        f"milgui {__version__} on {date.today()}",
        fingerprint(job.data, Monitor()),
        f"(95% CI {low:.3f} to {high:.3f})",
        "Maximal Hausdorff",
        "stratified 3-fold cross-validation",
        "[1, 2]",
        'S. Yang and X. Shen, "FALCON',
    ):
        assert words in text
    assert "probabilit" not in text.lower()
    text = text_of(replace(job, calibrate=True, threshold="sensitivity=0.9"))
    for words in ("Probability of yes", "Platt scaling [3]", "sensitivity of 90%", "Reliability"):
        assert words in text


@pytest.mark.parametrize("method", METHODS)
def test_every_paper_in_a_methods_help_is_cited(method):
    estimator = METHODS[method].estimator()
    section = inspect.getdoc(estimator).partition("References\n---")[2].split("\n\n")[0]
    cited, titles = (
        " ".join(references_of(METHODS[method])),
        " ".join(section.split()).split('"')[1::2],
    )
    assert titles
    assert all(title in cited for title in titles)
    assert ("FAMER" in cited) == (method in ("famer", "auto"))
