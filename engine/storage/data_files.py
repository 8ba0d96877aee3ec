"""How a project names its data files, and where it looks for them."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from engine.runtime.safe_write import PathLike
from .archive import Json

Moves: TypeAlias = Mapping[Path, Path]  # from where a file was expected to where it is
# Given where a file is expected, the places to try, the likeliest first.
Places: TypeAlias = Callable[[Path], list[Path]]


def put_path(path: PathLike, project: Path) -> Json:
    stored = {"absolute": str(Path(path).absolute())}
    with suppress(ValueError):  # there is no relative path between two drives
        stored["relative"] = Path(os.path.relpath(path, project.parent)).as_posix()
    return stored


def expected_path(stored: Json, project: Path) -> Path:
    """Beside the project first, so that a copied folder uses its own data."""
    beside = _beside(stored, project)
    return beside if os.path.exists(beside) else Path(stored["absolute"])  # noqa: PTH110


def rebased_path(stored: Json, project: Path, new_project: Path) -> Json:
    """A stored path, with its relative form adjusted for a project that is saved elsewhere."""
    return put_path(_beside(stored, project), new_project) | {"absolute": stored["absolute"]}


def named_place(moved: Moves, path: Path) -> list[Path]:
    """Only the place that the user named for a file."""
    seen = set()
    while path in moved and path not in seen:  # the user may have corrected an earlier answer
        seen.add(path)
        path = Path(moved[path])
    return [path]


def likely_places(moves: Moves, project: Path, path: Path) -> list[Path]:
    """Files tend to move together, so each move hints at the others. The latest counts most."""
    places = [moves.get(path, path), path]
    for old, new in reversed(list(moves.items())):
        with suppress(ValueError):  # the files are on two drives
            places.append(Path(os.path.normpath(new.parent / os.path.relpath(path, old.parent))))
        places += [folder / path.name for folder in (new.parent, new, new.parent.parent)]
    places.append(project.absolute().parent / path.name)
    return list(filter(os.path.exists, dict.fromkeys(places))) or [path]


def _beside(stored: Json, project: Path) -> Path:
    relative = stored.get("relative") or stored["absolute"]
    return Path(os.path.normpath(project.absolute().parent / relative))
