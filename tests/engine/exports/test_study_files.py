import csv
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from openpyxl import load_workbook

from engine.exports.study.latex import escaped
from milgui import DataError, KFold, export_study, standings, study
from tests.engine.made_up import made_up

NAMES = ["a_b & 5%", "=1+1 | <b>x</b>", '[x]*\\end{table}#$^~\n--"`', "γ é ą 中 \U0001f600\x07"]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    sets = {name: made_up(seed=seed) for seed, name in enumerate(NAMES)} | {"few": made_up(4)}
    methods = ["stk", "falcon+:references=40:citers=0", "falcon+"]
    return study(sets, methods, KFold(4, 2), folder=tmp_path_factory.mktemp("cells"))


def written(found, path, **options):
    export_study(found, path, **options)
    return path.read_text(encoding="utf-8-sig")


def test_latex_has_booktabs_the_best_in_bold_and_escaped_names(found, tmp_path):
    text = written(found, tmp_path / "t.tex")
    assert r"Method & a\_b \& 5\% & " in text
    rows = [line.split(" & ") for line in text.split("\\midrule\n")[1].splitlines()[:3]]
    values = standings(found).values[0]
    assert [row[1].startswith(r"\textbf") for row in rows] == (values == values.max()).tolist()
    assert rows[0][5] == "failed"
    assert escaped("x--y [1]") == "x-{}-y {[}1{]}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize(("score", "more"), [("accuracy", ",graphicx"), ("r2", "")])
def test_latex_compiles_whatever_the_names(found, tmp_path, score, more):
    export_study(found, tmp_path / "t.tex", score=score)
    letters = escaped("".join(map(chr, range(1, 1100))))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs{more}}}\begin{{document}}\input{{t}}"
        r"\providecommand{\unicodeor}[2]{#2}" + letters + r"\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-600:]


def test_markdown_keeps_its_columns_and_names_the_failures(found, tmp_path):
    text = written(found, tmp_path / "t.md", score="auc", baseline="falcon+")
    rows = [line.replace("\\|", "").count("|") for line in text.splitlines() if line[:1] == "|"]
    assert rows == [10] * 5
    assert r"\<b\>x" in text
    assert "worse than FALCON+," in text
    assert "STK on few: 4 stratified folds need" in text


def test_spreadsheets_hold_the_exact_figures_and_no_formula(found, tmp_path):
    header, first, *_ = csv.reader(written(found, tmp_path / "t.csv").splitlines(keepends=True))
    scores = found.results[0].scores
    row = dict(zip(header, first, strict=True))
    assert float(row[NAMES[0]]) == scores.accuracy
    assert float(row[f"{NAMES[0]} deviation"]) == scores.spread.accuracy
    assert header[3] == f"'{NAMES[1]}"
    export_study(found, tmp_path / "t.xlsx")
    sheet = load_workbook(tmp_path / "t.xlsx").active
    assert (sheet["D1"].value, sheet["D1"].data_type) == (NAMES[1], "s")
    assert sheet["C2"].value == pytest.approx(scores.accuracy)


def test_the_reports_table_comes_in_blocks_that_fit_a_page(found, tmp_path):
    page = written(found, tmp_path / "t.html")
    blocks = re.findall("<table>.*?</table>", page.partition("The best is in bold")[0], re.DOTALL)
    headers = [re.findall("<th.*?>(.*?)</th>", block, re.DOTALL) for block in blocks]
    assert [(header[0], len(header)) for header in headers] == [("Method", 5)] * 2
    assert headers[1][1:] == ["few", "Mean", "Mean rank", "W/T/L"]


def test_the_report_and_the_diagram(found, tmp_path):
    page = written(found, tmp_path / "t.html", command="milgui study 'a & b'")
    assert "<b>x</b>" not in page
    for words in ("<svg", "Friedman", "Nadeau", "Wang", "Corrected p", "&#x27;a &amp; b&#x27;"):
        assert words in page
    drawing = ElementTree.fromstring(written(found, tmp_path / "t.svg"))
    texts = [each.text for each in drawing.findall("{*}text")]
    assert f"STK: {standings(found).ranks['stk']:.2f}" in texts
    with pytest.raises(DataError, match="3 or more data sets"):
        export_study(study([made_up()], ["stk"], KFold(2)), tmp_path / "small.svg")
    with pytest.raises(DataError, match="must end in"):
        export_study(found, tmp_path / "t.pdf")
