"""Files of version 2 whose tables would now be given other roles, or raise a question."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from engine.formats import load
from engine.formats.guessing.leaks.questions import KEPT_GIVE_AWAY
from engine.storage.model_file import load_model
from engine.storage.project import load_project, save_project

KEPT = Path(__file__).with_name("former_readings")
NUMBER = np.arange(40)
POTENCY = 4 + NUMBER * 17 % 40 / 8
# For each table: its columns, the features beside f0, and the number of groups.
TABLES = {
    "scaffold": ({"scaffold": ["C" * (1 + n // 4) for n in NUMBER]}, [], 0),
    "twin": ({"label": POTENCY, "IC50": (10 ** (9 - POTENCY)).round()}, ["IC50"], 0),
    "numbers": ({"site": NUMBER % 3, "donor": NUMBER // 2}, ["site", "donor"], 0),
    "unknown": ({"lesion_id": NUMBER // 2}, ["lesion_id"], 0),
    "two_groups": ({"case": NUMBER // 2, "patient": NUMBER // 4}, ["patient"], 20),
    "condition": ({"patient": NUMBER // 2, "group": NUMBER // 20}, ["patient"], 2),
}


def write_tables(folder):
    for name, (columns, _, _) in TABLES.items():
        bags = pd.DataFrame({"bag": NUMBER, "label": NUMBER % 2, **columns})
        rows = bags.loc[NUMBER.repeat(2)].assign(f0=np.arange(80) * 37 % 83 / 8)
        rows.to_csv(folder / f"{name}.csv", index=False)


def test_a_project_reads_its_tables_as_it_did(tmp_path):
    write_tables(tmp_path)
    project = load_project(shutil.copy(KEPT / "project.milgui", tmp_path))
    save_project(project, tmp_path / "again.milgui", embed=False)
    for opened in (project, load_project(tmp_path / "again.milgui")):
        for dataset, (_, features, n_groups) in zip(opened.datasets, TABLES.values(), strict=True):
            bags = dataset.bags
            assert bags.matrix.shape == (80, len(features) + 1)
            assert bags.feature_names == (*features, "f0")
            assert len(set([] if bags.groups is None else bags.groups)) == n_groups
            assert load(dataset.origin.path, **dataset.origin.options).n_features == bags.n_features
        assert KEPT_GIVE_AWAY.is_among(opened.datasets[1].bags.warnings)


def test_a_model_reads_new_bags_as_it_did(tmp_path):
    write_tables(tmp_path)
    model = load_model(KEPT / "numbers.model")
    new = load(tmp_path / "numbers.csv", like=model.job.data, **model.options)
    assert new.feature_names == ("site", "donor", "f0")
    expected = (KEPT / "predictions.txt").read_text().split()
    assert model.classify(new).answers.predictions.astype(str).tolist() == expected
