"""Folders that version 2 misread. Its projects and models keep that reading."""

import shutil

import numpy as np
import pandas as pd
import pytest

from engine.formats import load
from engine.storage.model_file import load_model
from engine.storage.project import load_project, save_project
from .test_former_readings import KEPT

NAMES = [f"s{number}" for number in range(8)]
STAGES = ["early", "late"] * 4
# For each folder: the columns of its label table, and further options.
FOLDERS = {
    "dashes": ({"stage": [*STAGES[:6], "--", "--"]}, {}),
    "positions": ({"label": STAGES}, {}),
    "condition": ({"group": ["control", "treated"] * 4, "sex": list("FFMMFFMM")}, {}),
    "numbered": ({"margin": STAGES, "side": list("llrrllrr")}, {"label": 2}),
    "unsorted": ({}, {}),
}


def write_folders(root):
    for kind, (columns, _) in FOLDERS.items():
        for number, name in enumerate(NAMES):
            bag = (np.arange(24).reshape(4, 6) * 37 + number * 11) % 83 / 8 + number % 2 * 5
            if kind == "positions":
                bag = np.c_[[16] * 4, [84, 84, 85, 85], [64, 65, 64, 65], bag]
            place = f"training/{STAGES[number]}" if number < 6 else "testing/images"
            folder = root / kind / (place if kind == "unsorted" else "")
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{name}.npy", bag[:1] if kind == "numbered" else bag)
        if columns:
            pd.DataFrame({"slide": NAMES, **columns}).to_csv(root / f"{kind}_t.csv", index=False)


def options_for(root, kind):
    columns, options = FOLDERS[kind]
    return options | ({"labels": root / f"{kind}_t.csv"} if columns else {})


def test_a_project_reads_its_folders_as_it_did(tmp_path):
    write_folders(tmp_path)
    project = load_project(shutil.copy(KEPT / "folders.milgui", tmp_path))
    save_project(project, tmp_path / "again.milgui", embed=False)
    for opened in (project, load_project(tmp_path / "again.milgui")):
        assert not opened.missing
        bags = dict(zip(FOLDERS, (each.bags for each in opened.datasets), strict=True))
        assert [each.n_features for each in bags.values()] == [6, 9, 6, 5, 6]
        assert bags["dashes"].class_counts() == {"--": 2, "early": 3, "late": 3}
        assert bags["condition"].labels.tolist() == list("FFMMFFMM")
        assert bags["unsorted"].class_counts() == {"early": 3, "images": 2, "late": 3}


@pytest.mark.parametrize(
    ("kind", "expected"), [("positions", STAGES), ("dashes", [*STAGES[:6], "--", "--"])]
)
def test_a_model_reads_new_folders_as_it_did(kind, expected, tmp_path):
    write_folders(tmp_path)
    model = load_model(KEPT / f"{kind}.model")
    new = load(tmp_path / kind, like=model.job.data, **model.options, **options_for(tmp_path, kind))
    assert new.labels.tolist() == model.classify(new).answers.predictions.tolist() == expected
