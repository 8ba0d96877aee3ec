import importlib.util
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's system libraries")


@pytest.fixture
def bootstrap(monkeypatch, tmp_path):
    """The script on a Debian that lacks libEGL, with its commands recorded instead of run."""
    path = Path(__file__).parents[2] / "packaging" / "bootstrap.py"
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("script", path))
    module.__spec__.loader.exec_module(module)
    module.commands = []
    module.ENVIRONMENT, module.PYTHON = tmp_path, Path(sys.executable)
    module.can_load = lambda library: library != "libEGL.so.1"
    monkeypatch.setattr(module.os, "environ", {})
    monkeypatch.setattr(module.shutil, "which", lambda name: name)
    monkeypatch.setattr(
        module.subprocess,
        "call",
        lambda words, **_: module.commands.append(" ".join(map(str, words))) or 0,
    )
    return module


def test_a_user_gets_the_exact_command(bootstrap, monkeypatch):
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match="sudo apt-get install -y libegl1"):
        bootstrap.main(["run"])
    assert bootstrap.commands == []


def test_root_gets_the_libraries_installed(bootstrap, monkeypatch):
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 0)
    assert bootstrap.main(["test", "-k", "bags"]) == 0
    assert "--no-install-recommends libegl1" in bootstrap.commands[1]
    assert bootstrap.commands[-2].endswith("[chem,dev,images]")
    assert bootstrap.commands[-1].endswith("--dist=worksteal -k bags")


def test_a_command_needs_no_qt_and_installs_only_once(bootstrap):
    for _ in range(2):
        assert bootstrap.main(["run", "info", "bags.csv"]) == 0
    steps = ("-m venv", "-m pip", "compile_first_runs.py", "-m milgui", "-m milgui")
    assert all(step in each for step, each in zip(steps, bootstrap.commands, strict=True))


def test_the_program_starts_even_if_compiling_fails(bootstrap, monkeypatch, capsys):
    record = bootstrap.subprocess.call
    monkeypatch.setattr(
        bootstrap.subprocess,
        "call",
        lambda words, **_: record(words) or int(str(words[-1]).endswith("compile_first_runs.py")),
    )
    assert bootstrap.main(["run", "methods"]) == 0
    assert bootstrap.commands[-1].endswith("-m milgui methods")
    assert "left to be compiled" in capsys.readouterr().err


def test_the_site_needs_no_qt_and_is_built_strictly(bootstrap):
    assert bootstrap.main(["docs"]) == 0
    _, installing, building = bootstrap.commands
    assert installing.endswith("[chem,docs,images]")
    assert building.endswith("-m zensical build --clean --strict")


def test_building_needs_x11_libraries_even_without_a_display(bootstrap, monkeypatch):
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 1000)
    bootstrap.can_load = lambda library: library != "libxcb-cursor.so.0"
    with pytest.raises(SystemExit, match="install -y libxcb-cursor0"):
        bootstrap.main(["build"])


def test_each_extra_is_installed_once(bootstrap):
    bootstrap.can_load = lambda library: True
    for task in ("test", "build", "test", "build", "run"):
        assert bootstrap.main([task]) == 0
    installs = [each.rpartition("[")[2] for each in bootstrap.commands if " pip install " in each]
    assert installs == ["chem,dev,images]", "build,chem,dev,images]"]
