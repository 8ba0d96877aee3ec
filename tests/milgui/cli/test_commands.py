import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from milgui import CitationKNN, load_sample
from milgui.cli import main

MUSK1 = load_sample("musk1")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("musk.npz", X=MUSK1.matrix, offsets=MUSK1.offsets, y=MUSK1.labels)
    np.savez("new.npz", X=MUSK1[:3].matrix + 1, offsets=MUSK1[:3].offsets)
    (tmp_path / "bad.csv").write_text("bag,label,x\na,1,0.5\na,1,0.7\nb,0,\n")


@pytest.fixture
def report(files, capsys):
    def call(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def test_info(report):
    counted = report("info musk.npz")
    assert isinstance(counted.pop("warnings"), list)
    assert counted == {"bags": 92, "instances": 476, "features": 166, "classes": {"0": 45, "1": 47}}


@pytest.mark.parametrize("method", ["original", "heap", "falcon", "falcon+"])
def test_evaluate_gives_pythons_answers(report, method):
    result = report(f"evaluate musk.npz --cv loo --method {method} -R 3 -C 5 --distance max")
    expected = CitationKNN(3, 5, "max").leave_one_out(MUSK1)
    assert [list(row["votes"].values()) for row in result["predictions"]] == expected.votes.tolist()
    assert result["accuracy"] == np.mean(expected.predictions == MUSK1.labels)
    assert result["all_pairs"] == 110_174
    assert result.keys() >= {
        "balanced_accuracy",
        "auc",
        "distance_calculations",
        "early_stops",
        "seconds",
    }


def test_the_defaults(report):
    plain, spelled = (
        report(f"evaluate musk.npz {flags}") for flags in ("", "--method falcon+ --cv 10 --seed 0")
    )
    assert plain["method"] == "falcon+"
    assert (
        plain["predictions"]
        == spelled["predictions"]
        != report("evaluate musk.npz --seed 1")["predictions"]
    )


def test_classify_one_held_out_bag(report):
    assert report("classify musk.npz --hold-out 2")["predictions"] == [
        {
            "bag": "2",
            "label": 1,
            "predicted": 1,
            "probabilities": {"0": 0.25, "1": 0.75},
            "votes": {"0": 2, "1": 6},
        }
    ]
    assert (
        report("classify musk.npz --hold-out 30 --positive 0")["predictions"][0]["predicted"] == 1
    )


def test_classify_unlabelled_bags(report):
    result = report("classify musk.npz new.npz")
    assert [(row["label"], row["predicted"]) for row in result["predictions"]] == [(None, 1)] * 3
    assert "accuracy" not in result


def test_the_text_report(files, capsys):
    assert main(["evaluate", "musk.npz", "--cv", "loo", "--method", "original"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Accuracy", "90.2%"] in lines
    assert ["Distance", "calculations", "110,174"] in lines


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("info missing.csv", "missing.csv"),
        ("evalaute", "neither a file nor a command"),
        ("evaluate bad.csv", "line 4"),
        ("evaluate new.npz", "no labels"),
        ("evaluate musk.npz --cv many", "--cv"),
        ("evaluate musk.npz --cv 60", "largest has 47"),
        ("evaluate musk.npz --cv loo --repeats 2", "--repeats"),
        ("evaluate musk.npz -R -1", "References"),
        ("evaluate musk.npz --landmark-density 0.5", "--landmark-density is for falcon,"),
        ("evaluate musk.npz --positive musk", "'musk'"),
        ("classify musk.npz", "--hold-out"),
        ("classify musk.npz --hold-out 92", "0 to 91"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(files, capsys, line, words):
    assert main(line.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert words in printed.err


@pytest.mark.parametrize("command", ["info", "evaluate", "classify", "convert", "self-test"])
def test_every_command_has_help(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"milgui {command}" in capsys.readouterr().out


def python(program, **options):
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, **options
    )


@pytest.mark.slow
def test_the_library_and_the_command_line_load_no_qt():
    assert (
        python(
            "import sys, milgui.cli; from milgui import *; print('PySide6' in sys.modules)"
        ).stdout
        == "False\n"
    )


def test_a_users_own_engine_module_is_named(tmp_path):
    (tmp_path / "engine.py").touch()
    assert f"{tmp_path / 'engine.py'} hides" in python("import milgui", cwd=tmp_path).stderr


def test_options_may_stand_between_the_files(report):
    between = report("classify musk.npz -R 3 new.npz")
    assert between["predictions"] == report("classify musk.npz new.npz -R 3")["predictions"]
    with pytest.raises(SystemExit, match="2"):
        main(["classify", "musk.npz", "--json", "new.npz", "third.npz"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["convert", "musk.npz", "./musk.npz"], "./musk.npz is named twice"),
        (["info", ""], "The file's name is empty"),
        (["classify", "model", "new.npz", "--jobs", "0"], "The number of threads"),
    ],
)
def test_slips_are_named(files, capsys, words, message):
    assert main(["train", "musk.npz", "--method", "heap", "-o", "model"]) == 0
    assert main(words) == 2
    assert f"milgui: {message}" in capsys.readouterr().err


def test_an_input_is_not_overwritten_under_another_name(files, capsys):
    Path("alias.npz").hardlink_to("musk.npz")
    assert main(["convert", "musk.npz", "alias.npz"]) == 2
    assert "alias.npz is named twice" in capsys.readouterr().err
