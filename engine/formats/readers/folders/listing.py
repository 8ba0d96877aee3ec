"""The files in a folder, and what their names and folders say about them."""

import re
from collections.abc import Iterator
from pathlib import Path

from engine.formats.inputs import Input, is_hidden, stem_of
from engine.formats.text.column_names import normalized

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_DEEPEST = 8
# What a file may hold about the bag of the same name, by the words for it.
_CONTENTS = {
    "coords": r"coord(?:inate)?s?|xy",
    "patches": r"index|patches|positions?|locs|locations?|bounds|b?box(?:es)?",  # if they look so
    "instance_labels": r"(?:inst|instance|patch|tile)[ _-]?labels?",
    "labels": r"(?:(?:bag|slide)[ _-]?)?labels?",
    "mask": r"masks?",
    "adjacency": r"adj|adjacency|edge[ _-]?index",
    "": r"features?|feats|embeddings?",
}
_TAGS = {name: re.compile(rf"(?:^|[._-])(?:{words})$", re.I) for name, words in _CONTENTS.items()}
_FOLDERS = {name: re.compile(rf"(?:{words})(?:files|\d+)?") for name, words in _CONTENTS.items()}


def files_under(folder: Path, source: Input, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """A folder that lies too deep is given as it is, so that it can be named."""

    def natural(path: Path) -> list[str]:
        return [
            part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)
        ]

    source.monitor.check()
    above = (*above, folder.resolve())
    for path in sorted(folder.iterdir(), key=natural):
        if is_hidden(path.name) or path.name.lower().startswith(("readme", "license")):
            continue
        if not path.is_dir() or len(above) > _DEEPEST:
            yield path
        elif path.resolve() not in above:  # a link may lead back up
            yield from files_under(path, source, above)


def content_of(path: Path, folder: Path) -> tuple[str, str]:
    """What a file's name or its folders say it holds, empty for features; and its bag's name."""
    stem = stem_of(path)
    for content, tag in _TAGS.items():
        if found := tag.search(stem):
            return content, stem[: found.start()]
    for name in reversed((folder.resolve().name, *path.parent.relative_to(folder).parts)):
        for content, words in _FOLDERS.items():
            if words.fullmatch(normalized(name)) or (not content and "feat" in name.lower()):
                return content, stem
    return "", stem
