import json

import numpy as np
import pytest

import milgui
from engine.inspection.inspector import Inspector
from milgui.cli import main
from tests.engine.exports.test_instances import read, slides


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    milgui.save(slides(), "train.npz")
    milgui.save(slides(3, seed=1, instance_ids=list("abcd") * 3), "new.npz")
    milgui.save(slides(coordinates=None), "plain.npz")


def predictions(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["predictions"]


def test_classify_names_the_top_instances_in_every_output(capsys, tmp_path):
    assert main(["train", "train.npz", "-o", "model", "--method", "stk"]) == 0
    scored = milgui.load_model("model").estimator.instance_scores(milgui.load("new.npz"))
    expected = ["abcd"[scores.argmax()] for scores in scored]
    assert main(["classify", "model", "new.npz"]) == 0
    lines = capsys.readouterr().out.splitlines()[2:6]
    assert [line[lines[0].index("Top instance")] for line in lines[1:]] == expected
    saves = "--save-predictions p.csv --save-instances i.csv --save-geojson tiles --tile-size 9"
    for source in ("model", "train.npz --method stk"):
        train, _, flags = source.partition(" ")
        found = predictions(capsys, f"classify {train} new.npz {flags} {saves}")
        assert [each["top_instance"]["instance"] for each in found] == expected
        assert found[0]["top_instance"]["score"] == pytest.approx(scored[0].max())
        assert [row["top_instance"] for row in read(tmp_path / "p.csv")] == expected
        firsts = [row["instance"] for row in read(tmp_path / "i.csv") if row["rank"] == "1"]
        assert firsts == expected
        tile = json.loads((tmp_path / "tiles" / "s2.geojson").read_text())["features"][0]
        assert tile["geometry"]["coordinates"][0][2] == [1033, 521]


def test_no_instance_is_scored_unless_an_output_needs_it(capsys, monkeypatch):
    command = "evaluate train.npz --cv loo"
    assert "top_instance" in predictions(capsys, f"{command} --save-predictions p.csv")[0]
    assert "top_instance" in predictions(capsys, f"{command} --top-instances")[0]
    monkeypatch.setattr(Inspector, "instance_scores", lambda *_: pytest.fail("It was scored."))
    for each in (
        f"{command} --save-scores s.csv",
        f"{command} --save-report r.html --no-top-instances",
        f"{command} --save-predictions p.csv --no-top-instances",
        "classify train.npz new.npz --no-top-instances",
    ):
        assert "top_instance" not in predictions(capsys, each)[0]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate plain.npz --cv 2 --save-geojson tiles", "no coordinates"),
        ("classify train.npz plain.npz --save-geojson tiles", "no coordinates"),
        ("evaluate train.npz --cv 2 --save-geojson new.npz", "needs a folder"),
        ("evaluate train.npz --cv 2 --save-geojson a/b", "does not exist"),
        ("evaluate train.npz --cv 2 --save-geojson tiles --tile-size 0", "from 1 to"),
        ("evaluate train.npz --cv 2 --tile-size 256", "needs --save-geojson"),
        ("evaluate train.npz --cv 2 --save-instances i.txt", ".csv or .xlsx"),
    ],
)
def test_a_slip_is_refused_before_the_run(capsys, command, words):
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert words in printed.err
    assert printed.out == ""


def test_the_best_conformer_of_each_new_molecule_is_one_row(capsys, tmp_path):
    random, header = np.random.default_rng(0), "molecule,conformer,SMILES,a,b,label"
    for name, count in (("known.csv", 30), ("more.csv", 6)):
        lines = [header]
        for molecule, conformer in np.ndindex(count, 4):
            binds = molecule % 2 and conformer == molecule % 4
            a, b = random.normal(6 * binds, 1, 2)
            label = ("inactive", "active")[molecule % 2]
            lines.append(f"m{molecule},c{conformer},{'C' * molecule}O,{a},{b},{label}")
        (tmp_path / name).write_text("\n".join(lines))
    command = "classify known.csv more.csv --instance conformer --method misvm-bag"
    found = predictions(capsys, f"{command} --save-predictions p.csv")
    expected = [("c1", "CO"), ("c3", "CCCO"), ("c1", "CCCCCO")]
    assert [
        (row["top_instance"], row["SMILES"]) for row in read(tmp_path / "p.csv")[1::2]
    ] == expected
    tops = [each["top_instance"] for each in found[1::2]]
    assert [(top["instance"], top["SMILES"]) for top in tops] == expected
