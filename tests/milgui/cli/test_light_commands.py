"""Which modules a command imports, since that is most of the time that a short one takes."""

import subprocess
import sys

import pytest

from engine.methods.registry import METHODS

SCRIPT = """
import shlex, sys
from contextlib import suppress
from milgui.cli import main

for line in sys.argv[1:]:
    with suppress(SystemExit):
        assert main(shlex.split(line)) == 0, line
print(*sys.modules)
"""
# numba imports the bare package `scipy`, which is quick, to check its version.
SLOW = {"sklearn", "pandas", "PySide6", "scipy.linalg", "scipy.sparse", "scipy.special"}


def imported_by(*lines):
    done = subprocess.run([sys.executable, "-c", SCRIPT, *lines], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.slow
def test_commands_that_run_no_method_load_none(tmp_path):
    path = (tmp_path / "bags.csv").as_posix()
    lines = ("--help", "--version", f"convert sample:musk1 '{path}'", f"info '{path}'")
    assert {"numba", "sklearn", "PySide6"}.isdisjoint(imported_by(*lines))


def test_citation_knn_loads_neither_the_slow_libraries_nor_the_other_methods():
    lines = (
        "evaluate sample:musk1 -R 3 --citers=2 --jobs -1 --json",
        "classify sample:musk1 --hold-out 0 --method falcon",
        "evaluate --help",
    )
    modules = imported_by(*lines)
    if "scipy.linalg" in modules:  # numba's compiler loads it, so the cache may have been empty
        modules = imported_by(*lines)
    assert modules & SLOW == set()
    others = {type(each.estimator()).__module__ for each in METHODS.all()}
    assert modules & others == set()
