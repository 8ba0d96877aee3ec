"""Sorts the files of a split: a table for each fold, or a list for each part of a fold."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.runtime.errors import SettingsError
from .columns import in_natural_order, part_mentioned, part_named

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".npz", ".npy", ".parquet")
_CLAM_SIDE_FILES = ("_bool", "_descriptor")  # that CLAM writes beside each fold's table
_DEEPEST = 2  # as in fold_0/train/slides.csv

# A file, and the part that all its names are in. None if the file itself must say.
PartFile = tuple[Path, int | None]


def files_by_fold(paths: Sequence[Path]) -> list[list[PartFile]]:
    """The lists of a fold's parts belong together. Any other file stands alone."""
    files = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
    above = Path(os.path.commonpath([file.parent for file in files]))
    folds: dict[object, list[PartFile]] = defaultdict(list)
    for number, file in enumerate(files):
        name = file.relative_to(above).with_suffix("").as_posix()
        part, rest = part_mentioned(name)
        # Lists of one fold may be worded differently, as train_ids and test_slides are.
        folders = [each for each in Path(name).parent.parts if part_mentioned(each)[0] is None]
        fold = (*folders, *re.findall(r"\d+", rest))
        folds[number if part is None else fold].append((file, part))
    return [fold for lists in folds.values() for fold in _as_folds(lists)]


def _as_folds(lists: list[PartFile]) -> list[list[PartFile]]:
    parts = [part for _, part in lists]
    if len(set(parts)) == 1:
        return [[(file, None)] for file, _ in lists]
    if len(set(parts)) == len(parts):
        return [lists]
    by_rest = defaultdict(list)  # such as siteA_train and siteB_train
    for file, part in lists:
        by_rest[part_mentioned(file.stem)[1]].append((file, part))
    are_folds = all(len({part for _, part in each}) > 1 for each in by_rest.values())
    return list(by_rest.values()) if are_folds else [lists]


def _files_in(folder: Path) -> list[Path]:
    """Those at the top, or else those in its sub-folders."""
    if not (found := list(_tables_under(folder, 0))):
        raise SettingsError(f"The folder {folder.name} holds no table of splits.", "splits")
    return found


def _tables_under(folder: Path, depth: int) -> Iterator[Path]:
    paths = sorted(folder.iterdir(), key=lambda path: in_natural_order(path.name))
    paths = [path for path in paths if not path.name.lower().startswith((".", "~$", "readme"))]
    tables = [
        path
        for path in paths
        if path.suffix.lower() in _SUFFIXES and not path.stem.endswith(_CLAM_SIDE_FILES)
    ]
    # Beside lists of the parts, a table such as all.csv is no fold.
    lists = [path for path in tables if part_named(path.stem)]
    yield from lists if len(lists) > 1 and not any(map(_is_numbered, tables)) else tables
    for path in paths if not tables and depth < _DEEPEST else ():
        if path.is_dir():
            yield from _tables_under(path, depth + 1)


def _is_numbered(path: Path) -> bool:
    return any(map(str.isdigit, path.stem))
