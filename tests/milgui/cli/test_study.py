import html
import json
import re
import shlex
import subprocess
import sys
import time

import numpy as np
import pytest

from milgui import load_project, save
from milgui.cli import main
from tests.engine.made_up import made_up
from tests.milgui.gui.chemist import write_molecules


@pytest.fixture
def milgui(capsys):
    def call(*words):
        capsys.readouterr()
        assert main([*map(str, words), "--json"]) == 0
        return timeless(json.loads(capsys.readouterr().out))

    return call


def timeless(report):
    for each in report.get("cells", [report]):
        each.pop("seconds", None)
    return report


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(names := ["a_b & 5%.npz", "second.npz", "third.npz"]):
        save(made_up(seed=seed), name)
    return names


@pytest.mark.slow
def test_a_cell_has_the_figures_of_evaluate(milgui, files):
    folds = ("--cv", 3, "--repeats", 2, "--seed", 5, "--scaling", "minmax")
    found = milgui("study", *files, "--methods", "stk,falcon+,nsk:kernel=linear", "-R", 3, *folds)
    assert [cell["data"] for cell in found["cells"][::3]] == ["a_b & 5%", "second", "third"]
    for cell, own in zip(found["cells"][3:5], (("stk",), ("falcon+", "-R", 3)), strict=True):
        alone = milgui("evaluate", files[1], "--method", *own, *folds)
        del alone["predictions"]
        assert {name: cell[name] for name in alone} == alone
    assert list(found["ranks"]) == ["stk", "falcon+", "nsk:kernel=linear"]
    assert sum(found["ranks"].values()) == pytest.approx(6)
    assert len(found["tests"]["against_baseline"]) == 6
    assert 0 < found["tests"]["overall"]["p_value"] <= 1


def test_the_table_is_printed_and_a_failed_cell_says_why(files, capsys, milgui):
    save(made_up(labels=np.arange(36) / 7), "numbers.npz")
    words = ["study", files[0], "numbers.npz", "--methods", "stk,apr:starts=1", "--cv", "3"]
    assert main([*words, "--score", "r2", "--save-project", "p.milgui"]) == 0
    printed, said = capsys.readouterr()
    assert re.search(r"^STK +– +-?\d\.\d{3} ± ", printed, re.MULTILINE)
    assert "on numbers: APR predicts classes" in said
    assert len(load_project("p.milgui").study.results) == 3
    assert "predicts classes" in milgui(*words)["cells"][3]["error"]
    assert main(["study", "numbers.npz", "--methods", "apr"]) == 2


@pytest.mark.slow
def test_the_reports_command_repeats_a_study_of_files_with_options_of_their_own(
    milgui, files, tmp_path
):
    write_molecules(tmp_path / "mol.csv")
    own = ["--for", "mol.csv", "group=scaffold", "--for", "2", "ignore=mass"]
    own += ["--for", "1", "positive=no", "--methods", "stk:tune,falcon+:threshold=0.4"]
    own += ["--rename", "2=-Ours, k=3: it's $new"]
    found = milgui(
        "study", files[0], "mol.csv", *own, "--cv", 3, "--score", "auc", "--save-report", "r.html"
    )
    reading = ("--group", "scaffold", "--ignore", "mass")
    alone = milgui("evaluate", "mol.csv", *reading, "--cv", 3, "--threshold", 0.4)
    assert found["cells"][3]["intervals"] == alone["intervals"]
    assert found["cells"][3]["title"] == "-Ours, k=3: it's $new"
    command = re.search("<pre>(.*)</pre>", (tmp_path / "r.html").read_text("utf-8"))[1]
    again = milgui(*shlex.split(html.unescape(command))[1:], "--fresh")
    spelled_out = {"file": "", "method": ""}
    assert [c | spelled_out for c in again["cells"]] == [c | spelled_out for c in found["cells"]]
    assert list(again["means"].values()) == list(found["means"].values())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["--baseline", "nsk"], "baseline"),
        (["--hashes", "8"], "not for stk"),
        (["--save-table", "t.pdf"], "must end in"),
        (["--save-table", "nowhere/t.tex"], "folder does not exist"),
        (["--for", "other.csv", "label=y"], "not among"),
        (["--for", "1", "colour=red"], "no option"),
        (["--rename", "9=Ours"], "N=NAME"),
        (["--for", "1", "skip-rows=x"], "invalid int"),
        (["--folder", "second.npz"], "cannot hold"),
    ],
)
def test_bad_input_is_refused_before_any_cell(files, capsys, scratch_cells, words, message):
    assert main(["study", files[0], *words, "--methods", "stk"]) == 2
    assert message in capsys.readouterr().err
    assert list(scratch_cells.glob("*")) == []


@pytest.mark.slow
def test_a_study_that_is_killed_and_resumed_equals_one_that_was_not(milgui, files, scratch_cells):
    words = ["study", *files, "--methods", "stk,stk:degree=3,stk:cost=3", "--repeats", "3"]
    process = subprocess.Popen([sys.executable, "-m", "milgui", *words])
    while not list(scratch_cells.glob("*.cell")) and process.poll() is None:
        time.sleep(0.002)
    process.kill()
    process.wait()
    saved = {file: file.read_bytes() for file in scratch_cells.glob("*.cell")}
    assert 0 < len(saved) < 9
    resumed = milgui(*words)
    assert saved == {file: file.read_bytes() for file in saved}
    assert resumed == milgui(*words, "--fresh")
