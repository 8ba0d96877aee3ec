"""`milgui train`, and `classify` with a model that holds no examples."""

import json
import zipfile

import numpy as np
import pytest

from milgui.cli import main


@pytest.fixture
def slides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    for name, word in (("train.csv", "secret"), ("new.csv", "fresh")):
        rows = ["bag,split,x,y,a,b,label"]
        for bag in range(24):
            part, label = ("train", "train", "val", "test")[bag // 2 % 4], bag % 2
            for x, (a, b) in enumerate(random.normal(label, size=(3, 2))):
                rows.append(f"{word}{bag},{part},{256 * x},0,{a},{b},{label}")
        (tmp_path / name).write_text("\n".join(rows))
    return tmp_path


def printed(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("flags", "count"), [("", 18), ("--with-test-bags", 24), ("--splits split", 12)]
)
def test_train_leaves_out_test_bags(slides, capsys, flags, count):
    found = printed(capsys, f"train train.csv --coordinates x,y -o m {flags}")
    assert found["bags"] == count
    said = " ".join(found["warnings"])
    assert ("marked as test were left out of training: 6" in said) == (not flags)
    assert f"the model holds {3 * count} of the {3 * count}" in said


@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_every_output_is_the_same_without_examples(slides, capsys, method):
    tables = ("predictions", "instances", "folds")
    others = "--save-report r.html --save-project p.milgui --save-geojson tiles --tile-size 256"
    others += " --save-scores scores.csv"
    for model, flag in (("full", "--with-examples"), ("bare", "")):
        printed(capsys, f"train train.csv --coordinates x,y --method {method} -o {model} {flag}")
        saves = " ".join(f"--save-{what} {model}-{what}.csv" for what in tables)
        printed(capsys, f"classify {model} new.csv {saves} {others}")
    for what in tables:
        assert (slides / f"bare-{what}.csv").read_text() == (
            slides / f"full-{what}.csv"
        ).read_text()
    report = (slides / "r.html").read_text(encoding="utf-8")
    assert "18 bags, 54 instances, 2 features" in report
    with zipfile.ZipFile(slides / "p.milgui") as project:
        held = b"".join(map(project.read, project.namelist())).replace(b"\0", b"")
    assert b"fresh" in held
    assert b"secret" not in held
