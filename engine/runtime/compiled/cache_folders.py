"""Where compiled code is kept: a folder for each state of a module's sources.

numba keys its own cache on the function's file alone, so it misses a change in a callee. A *stamp*
covers the function's module and all that it imports from the engine, however indirectly. Only their
content counts, so moving or reinstalling the program compiles nothing again.
"""

import hashlib
import os
import re
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from engine.runtime.user_folders import long_unused, writable_folder

_ROOT = Path(__file__).resolve().parents[3]  # the folder that holds `engine`
_IMPORT = re.compile(rb"^from (engine\.|\.)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_STAMP = re.compile(r"\w+-[0-9a-f]{16}")
SHIPPED = _ROOT / "engine" / "shipped_code"  # only the standalone app has it


@cache
def cache_folder() -> Path | None:
    """None if there is nowhere safe to write."""
    return writable_folder(_usual_folder, "kernels")


def _usual_folder() -> Path:
    chosen = os.environ.get("MILGUI_CACHE_DIR")
    folder = (Path(chosen).absolute() if chosen else user_cache_path("milgui", False)) / "kernels"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = folder.stat()
    # Cached code is run when it is loaded, so nobody else may be able to write it.
    if sys.platform != "win32" and (found.st_uid != os.geteuid() or found.st_mode & 0o022):
        raise PermissionError(f"Others can write to {folder}.")
    return folder


def source_of(module: str) -> Path:
    """Found by the module's name, since `__file__` is not reliable in a frozen build."""
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def stamp_of(file: Path) -> str:
    """The module's name, and a digest of it and of all that it imports from the engine."""
    sources = [file]
    for source in sources:  # the list grows during the loop
        sources += [each for each in _read(source)[1] if each not in sources]
    digest = hashlib.sha256(b"".join(_read(source)[0] for source in sources))
    return f"{file.stem}-{digest.hexdigest()[:16]}"


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A source's digest, and the engine's files that it imports at its top level."""
    text, named = file.read_bytes(), []
    for start, module, names in _IMPORT.findall(text):
        folder = file.parent if start == b"." else _ROOT / "engine"
        named += _files_at(folder, module.decode(), names.decode())
    return hashlib.sha256(text).digest(), list(dict.fromkeys(named))


@cache
def _files_at(folder: Path, module: str, names: str) -> list[Path]:
    place = folder.joinpath(*module.split("."))
    if not place.is_dir():
        return [each for each in [place.with_suffix(".py")] if each.is_file()]
    inside = (place / name for name in ("__init__", *re.findall(r"\w+", names)))
    files = (each / "__init__.py" if each.is_dir() else each.with_suffix(".py") for each in inside)
    return [each for each in files if each.is_file()]


@cache
def folder_of(stamp: str) -> Path | None:
    """The cache folder for a stamp. It also deletes the folders that have long been unused."""
    root = cache_folder()
    if root is None:
        return None
    with suppress(OSError):
        os.utime(root / stamp)
    for folder in long_unused(root, _STAMP):
        shutil.rmtree(folder, ignore_errors=True)
    return root / stamp
