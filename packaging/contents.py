"""What goes into the standalone app, and what stays out."""

import json
import os
import py_compile
import shutil
import subprocess
import tomllib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path, PurePath

from bootstrap import SOURCES
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from processors import KINDS, numba_variables

from engine.runtime.compiled.ahead import helper_command
from engine.runtime.compiled.cache_folders import SHIPPED
from milgui.locations import resource

ROOT = Path(__file__).resolve().parents[1]
_SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = _SETTINGS["project"]
_OF_SOURCES = [each for name in sorted(SOURCES) for each in PROJECT["optional-dependencies"][name]]
REQUIREMENTS = [*PROJECT["dependencies"], *_OF_SOURCES]
Entry = tuple[str, str, str]  # as PyInstaller lists a file: its name in the app, source and kind

# pyqtgraph imports these by names that it puts together.
_IMPORTED_BY_NAME = ("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets")
_UNUSED_MODULES = (
    "PySide6.QtNetwork",
    "PySide6.QtTest",
    "PySide6.QtUiTools",
    "curses",
    "distutils",
    "numba.np.ufunc.omppool",
    "numba.np.ufunc.tbbpool",
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
    "readline",  # under the GPL
    "sqlite3",
    "tkinter",
)
_UNUSED_FOLDERS = {"tests", "translations"}
_UNUSED_SUFFIXES = {".build", ".cpp", ".h", ".lib", ".pxd", ".pxi", ".pyi", ".pyx", ".tp"}


def own_data() -> list[tuple[str, str]]:
    """What the wheel holds besides code: each file, with its folder in the app."""
    included = _SETTINGS["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    return [
        (str(file), str((home / file.relative_to(ROOT / name)).parent))
        for name, home in included.items()
        for file in (ROOT / name, *sorted((ROOT / name).rglob("*")))
        if file.is_file() and "__pycache__" not in file.parts
    ]


def hidden_imports() -> list[str]:
    """All of our own modules, since many are loaded by name on first use."""
    sources = [path for package in ("engine", "milgui") for path in (ROOT / package).rglob("*.py")]
    names = {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in sources}
    ours = {name.removesuffix(".__init__") for name in names} - {"milgui.__main__"}
    return [*sorted(ours), *_IMPORTED_BY_NAME]


def excluded_modules() -> list[str]:
    """Libraries import what they find, such as Dask or pytest. Only our requirements may come."""
    required = {"milgui", "pyinstaller", *_with_their_requirements(REQUIREMENTS)}
    strangers = {
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and required.isdisjoint(map(canonicalize_name, owners))
    }
    return [*sorted(strangers), *_UNUSED_MODULES]


def _with_their_requirements(requirements: Iterable[str]) -> set[str]:
    names: set[str] = set()
    for each in map(Requirement, requirements):
        if each.marker is None or each.marker.evaluate({"extra": ""}):
            names.add(canonicalize_name(each.name))
            names |= _with_their_requirements(metadata.requires(each.name) or ())
    return names


def used_data(entries: Iterable[Entry]) -> list[Entry]:
    def is_used(name: PurePath) -> bool:
        unused = name.suffix in _UNUSED_SUFFIXES or _UNUSED_FOLDERS.intersection(name.parts)
        return name.parts[0] == "milgui" or not unused

    return [entry for entry in entries if is_used(PurePath(entry[0]))]


def shipped_code(folder: Path) -> list[Entry]:
    """The usual runs, compiled for each common kind of processor, which need not be this one."""
    listing, cache = resource("first_runs.json"), {"MILGUI_CACHE_DIR": str(folder)}
    command = helper_command(listing, list(json.loads(listing.read_text(encoding="utf-8"))))
    shutil.rmtree(folder, ignore_errors=True)

    def compile_for(kind: tuple[str, str]) -> None:
        subprocess.run(command, env={**os.environ, **cache, **numba_variables(*kind)}, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_for, KINDS))
    home = SHIPPED.relative_to(ROOT)
    files = sorted(folder.rglob("*.nbc"))
    return [(str(home / file.parent.name / file.name), str(file), "DATA") for file in files]


def engine_bytecode(folder: Path) -> list[Entry]:
    """The engine ships as source, for numba. Without this, every start would parse it again."""
    entries = []
    for source in sorted((ROOT / "engine").rglob("*.py")):
        name = source.relative_to(ROOT)
        compiled = name.parent / "__pycache__" / Path(cache_from_source(str(name))).name
        # Unpacking may change a file's time, so the usual check by time would fail.
        by_content = py_compile.PycInvalidationMode.CHECKED_HASH
        py_compile.compile(str(source), str(folder / compiled), str(name), True, 0, by_content)
        entries.append((str(compiled), str(folder / compiled), "DATA"))
    return entries
