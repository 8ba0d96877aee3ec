"""Exported tables read back as splits and as labels, however the names are spelled."""

import numpy as np
import pytest

from engine.data.bags import BagSet
from engine.evaluation.given.folds import TEST
from engine.evaluation.given.tables import read_splits
from engine.exports.tables import write_table
from engine.formats import load, save

NAMES = ["=a", "'=a", "''=a", "=a'", "'=a'", "+b", "-c", "@d", "'e", "'e'", "e", "-", "-5", "'-5"]
NAMES += ["NA", "#1", "=1+1", "#N/A", " e", "e ", " =a ", "<r>&</r>", "Total"]
FOLDS = np.arange(len(NAMES)) % 3
LABELS = [["+", "-ve", "'='"][fold] for fold in FOLDS]
ROWS = np.arange(len(NAMES), dtype=float).reshape(-1, 1, 1)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("field", ["ids", "groups"])
def test_folds(tmp_path, suffix, field):
    data = BagSet.from_bags(ROWS, LABELS, **{field: NAMES})
    write_table(
        path := tmp_path / f"a{suffix}", [["name", "fold"], *zip(NAMES, FOLDS, strict=True)]
    )
    ((_, parts, notices),) = read_splits(path, data)
    assert (parts == TEST).tolist() == [(fold == FOLDS).tolist() for fold in range(3)]
    assert not notices


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_labels(tmp_path, suffix):
    save(BagSet.from_bags(ROWS, ids=NAMES), tmp_path / "bags.npz")
    rows = [["bag", "predicted"], *zip(NAMES, LABELS, strict=True)]
    write_table(path := tmp_path / f"a{suffix}", rows)
    assert load(tmp_path / "bags.npz", labels=path).labels.tolist() == LABELS


def test_apostrophes_that_belong_to_the_names(tmp_path):
    save(BagSet.from_bags(ROWS[:2], ids=["'=a", "'-b"]), tmp_path / "bags.npz")
    (tmp_path / "a.csv").write_text("bag,label\n'=a,x\n'-b,y\n")
    assert load(tmp_path / "bags.npz", labels=tmp_path / "a.csv").labels.tolist() == ["x", "y"]
