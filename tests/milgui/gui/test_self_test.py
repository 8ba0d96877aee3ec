"""The self-test's checks of raw material and of the manual. `test_launch` runs the whole."""

import shutil
import sys
from dataclasses import replace

import pytest

from milgui import BagSet, load
from milgui.gui import self_test
from milgui.gui.help import manual
from milgui.gui.self_test_sources import CHECKS, Failure
from milgui.locations import shipped


@pytest.mark.parametrize("source", CHECKS)
def test_wrong_features_fail_it(source, tmp_path):
    def faulty(path, **options):
        data = load(path, **options)
        wrong = BagSet.from_arrays(data.matrix * 1.1, data.offsets)
        return replace(data, store=wrong.store)

    with pytest.raises(Failure, match=r"plain calculation|counts of carbon"):
        CHECKS[source](tmp_path, faulty)


def test_it_names_the_extras_that_are_missing(monkeypatch, capsys, tmp_path):
    for module in ("openslide", "rdkit", "flowio"):
        monkeypatch.setitem(sys.modules, module, None)
    self_test._check_sources(None, tmp_path)
    lines = capsys.readouterr().out.splitlines()
    assert all(line.startswith("Not tested: ") for line in lines)
    assert [line.split("[")[1].split("]")[0] for line in lines] == ["images", "chem", "chem"]


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["mkdocs.yml", "docs/ideas", "docs/images"])
def test_a_gap_in_the_manual_fails_it(window, tmp_path, monkeypatch, lost):
    shutil.copytree(shipped("docs"), tmp_path / "docs")
    shutil.copy(shipped("mkdocs.yml"), tmp_path)
    (tmp_path / lost).rename(tmp_path / "elsewhere")
    monkeypatch.setattr(manual, "shipped", tmp_path.joinpath)
    manual.contents.cache_clear()
    with pytest.raises(Failure, match="the manual"):
        self_test._check_manual(window)
    manual.contents.cache_clear()
