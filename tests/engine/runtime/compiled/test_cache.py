import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import pytest

import engine
from engine.runtime.compiled import cache_folders as cache
from engine.runtime.compiled.decorators import compiled

pytestmark = pytest.mark.slow

PROGRAM = """
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.monitor import Monitor
monitor = Monitor()
settle_from_python(monitor.meter(), 7)
print(monitor.snapshot().trace[-1, 0], len(settle_from_python.stats.cache_hits))
"""


def doubled(value):
    return 2 * value


def answer_and_cache_hits(value=21):
    fresh = compiled(doubled)
    return fresh(value), len(fresh.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    cache.folder_of.cache_clear()
    yield tmp_path
    cache.folder_of.cache_clear()


def spoil_machine_code(content):
    """Leaves a pickle that loads."""
    start = max(map(content.find, (b"\x7fELF", b"\xcf\xfa\xed\xfe", b".text"))) + 64
    return content[:start] + b"\xcc" * 200 + content[start + 200 :]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda _: b"junk" * 99, lambda c: c[:-50], spoil_machine_code]
)
def test_the_cache_is_used_and_heals_when_damaged(folder, damage):
    assert answer_and_cache_hits() == (42, 0)
    assert answer_and_cache_hits() == (42, 1)
    (file,) = folder.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert answer_and_cache_hits() == (42, 0)
    assert answer_and_cache_hits() == (42, 1)


def test_code_for_one_signature_is_never_run_for_another(folder):
    answer_and_cache_hits(21)
    (for_integers,) = folder.rglob("*.nbc")
    answer_and_cache_hits(0.25)
    (for_floats,) = set(folder.rglob("*.nbc")) - {for_integers}
    shutil.copy(for_integers, for_floats)
    assert answer_and_cache_hits(0.25) == (0.5, 0)


def test_without_a_folder_the_cache_is_done_without(folder, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: None)
    assert answer_and_cache_hits() == answer_and_cache_hits() == (42, 0)


def test_only_our_own_long_unused_folders_are_removed(folder):
    in_use = cache.stamp_of(Path(__file__))
    days = {in_use: 99, f"kernels-{'a' * 16}": 99, f"kernels-{'b' * 16}": 30, "holiday": 99}
    for name, age in days.items():
        (folder / name).mkdir()
        (folder / name / "file").touch()
        os.utime(folder / name, (time.time() - age * 86_400,) * 2)
    answer_and_cache_hits()
    assert {each.parent.name for each in folder.glob("*/file")} == days.keys() - {
        f"kernels-{'a' * 16}"
    }


def test_a_moved_program_without_a_home_compiles_again_only_if_a_source_changes(tmp_path):
    def start(place):
        homeless = {"MILGUI_CACHE_DIR": str(tmp_path / "file"), "XDG_RUNTIME_DIR": str(tmp_path)}
        environment = {**os.environ, **homeless, "PYTHONPATH": str(place)}
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.check_output(command, env=environment, cwd=place, text=True).split()

    def change(copy, remark):
        with (copy / "runtime" / "counters.py").open("a") as file:
            file.write(f"# {remark}\n")

    (tmp_path / "file").touch()
    this_run = uuid4()  # on Windows the fallback folder outlives the test
    for place in ("here", "there"):
        copy = tmp_path / place / "engine"
        shutil.copytree(Path(engine.__file__).parent, copy, copy_function=shutil.copy)
        change(copy, this_run)
    assert start(tmp_path / "here") == ["7", "0"]
    assert start(tmp_path / "there") == ["7", "1"]
    change(copy, "changed")
    assert start(tmp_path / "there") == ["7", "0"]


def test_a_change_in_a_callee_compiles_again_and_one_in_another_method_does_not(tmp_path):
    def start():
        program = (
            "from engine.methods.ours.top import top as f; print(f(), len(f.stats.cache_hits))"
        )
        environment = {**os.environ, "MILGUI_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True).split()

    def write(name, decorator, result, imports=""):
        path = tmp_path / "engine" / "methods" / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"from engine.runtime.compiled.decorators import {decorator}\n{imports}\n"
            f"@{decorator}\ndef {path.stem}():\n    return {result}\n"
        )

    shutil.copytree(Path(engine.__file__).parent / "runtime", tmp_path / "engine" / "runtime")
    (tmp_path / "engine" / "__init__.py").touch()
    write("ours/top", "compiled", "middle()", "from .middle import middle")
    write("ours/middle", "routine", "bottom()", "from engine.methods.shared import bottom")
    write("shared/bottom", "routine", 1)
    (tmp_path / "engine/methods/shared/__init__.py").write_text("from .bottom import bottom\n")
    write("theirs/other", "compiled", 1)
    assert start() == ["1", "0"]
    write("theirs/other", "compiled", 2)
    assert start() == ["1", "1"]
    write("shared/bottom", "routine", 2)
    assert start() == ["2", "0"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_folder_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("MILGUI_CACHE_DIR", str(tmp_path / "chosen"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    chosen = cache.cache_folder.__wrapped__()
    assert chosen.parent == tmp_path / "chosen"
    chosen.chmod(0o777)
    assert cache.cache_folder.__wrapped__().parent == tmp_path / "milgui"
