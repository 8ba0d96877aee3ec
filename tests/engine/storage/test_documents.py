"""Sound archives whose document holds a wrong value, as `benchmarks.fuzz` makes them."""

import json
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.runtime.errors import DataError
from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, load_project, save_project
from engine.storage.split_codec import get_given

DOCUMENT = "milgui-project.json"
KEPT = Path(__file__).with_name("versions") / "1.milgui"


def changed(folder, place, value):
    bags = BagSet.from_arrays(csr_array([[1.0, 0], [0, 2]]), [0, 1, 2], [0, 1])
    save_project(Project((Dataset(bags, Origin(folder / "a.csv")),)), folder / "sound")
    with zipfile.ZipFile(folder / "sound") as old, zipfile.ZipFile(folder / "changed", "w") as new:
        document = json.loads(old.read(DOCUMENT))
        reduce(getitem, place[:-1], document)[place[-1]] = value
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == DOCUMENT else old.read(name))
    return folder / "changed"


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["settings"], None, "'settings' is of the wrong kind"),
        (["settings"], "text", "'settings' is of the wrong kind"),
        (["datasets", 0, "credit"], 7, "'credit' is of the wrong kind"),
        (["datasets", 0, "bags", "warnings"], [1], "'warnings' is of the wrong kind"),
        (["datasets", 0, "origin", "options"], {"keep": 0.5}, "damaged.*--keep is a column"),
        (["datasets", 0, "bags", "features", "shape"], [2, 2 * 10**9], "2,000,000,000 features"),
    ],
)
def test_a_wrong_value_is_refused_on_opening(tmp_path, place, value, message):
    with pytest.raises(DataError, match=message):
        load_project(changed(tmp_path, place, value))


def test_settings_may_use_any_key(tmp_path):
    settings = {"name": 7, "window": {"shape": "round"}}
    assert load_project(changed(tmp_path, ["settings"], settings)).settings == settings


@pytest.mark.parametrize("factor", [10**9, -2])
@pytest.mark.parametrize("place", [["truth"], ["answers", "codes"]])
def test_a_run_with_classes_out_of_range(tmp_path, place, factor):
    with zipfile.ZipFile(KEPT) as old, zipfile.ZipFile(tmp_path / "changed", "w") as new:
        member = reduce(getitem, place, json.loads(old.read(DOCUMENT))["results"][0])
        for name in old.namelist():
            with new.open(name, "w") as file:
                if name == member:
                    np.save(file, np.full_like(np.load(old.open(name)), factor))
                else:
                    file.write(old.read(name))
    with pytest.raises(DataError, match="names classes that it lacks"):
        load_project(tmp_path / "changed")


@pytest.mark.parametrize("values", [None, 7])
def test_a_given_split_that_is_no_list(values):
    data = BagSet.from_bags([[[0.0]], [[1.0]]])
    with pytest.raises(TypeError):  # which opening a file reports as damage
        get_given({"splits": [], "sources": [{"values": values}]}, data)
