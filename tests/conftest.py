import os
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest

from engine.data.bags import BagSet

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"  # no test downloads anything


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets and their right answers, which is not ours to ship."""
    folder = os.environ.get("MILGUI_TEST_DATA")
    if not folder:
        pytest.skip("MILGUI_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def benchmark_set(real_data):
    def read(name):
        with np.load(real_data / "benchmarks" / f"{name}.npz") as file:
            return BagSet.from_arrays(file["X"], file["offsets"], file["y"], name=name)

    return read


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Moves to the second tier whatever reads the real data sets, and the surplus cases."""
    seen = set()
    for item in items:
        test = item.nodeid.partition("[")[0]
        is_surplus = test in seen and item.get_closest_marker("slow_after_first")
        seen.add(test)
        if is_surplus or "real_data" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def scratch_cells(tmp_path_factory, monkeypatch):
    """No test finds the finished cells of another, or of the user."""
    folder = tmp_path_factory.getbasetemp() / "cells" / uuid4().hex
    monkeypatch.setenv("MILGUI_STUDY_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def scratch_instances(tmp_path_factory, monkeypatch):
    """Likewise for the instances that sources have made."""
    folder = tmp_path_factory.getbasetemp() / "instances" / uuid4().hex
    monkeypatch.setenv("MILGUI_INSTANCES_DIR", str(folder))
    monkeypatch.setenv("MILGUI_ENCODER_DIR", str(folder.with_suffix(".encoders")))
    return folder


@pytest.fixture
def register_method():
    """Adds a method to the list for one test."""
    from engine.methods.registry import METHODS

    names = set()

    def register(method):
        METHODS.register(method)
        names.add(method.name)

    yield register
    for name in names:
        METHODS.unregister(name)
