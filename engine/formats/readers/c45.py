"""C4.5 data: a table with the class last, described by a `.names` file beside it."""

import re
from pathlib import Path

from engine.formats.errors import naming_file
from engine.formats.inputs import Input, stem_of, suffix_of
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.table import Table
from engine.runtime.errors import DataError
from . import delimited

_DATA_SUFFIXES = (".data", ".test")


def recognises(source: Input) -> bool:
    return suffix_of(source.path) in (*_DATA_SUFFIXES, ".names")


def read(source: Input) -> Table:
    if suffix_of(source.path) == ".names":
        data = _companion(source.path, ".data")
        if data is None:
            raise DataError("This only describes a .data file, and there is none beside it.")
        source = source.beside(data)
    if b"|" in source.text and b"," in source.text:
        source.text = re.sub(rb"\|.*", b"", source.text)
    table = delimited.read(source)
    last = table.columns[-1]
    if last.words and any(word.endswith(".") for word in last.words):
        words = [word.removesuffix(".") for word in last.words]
        table.columns[-1] = last.reworded([None if word == "?" else word for word in words])
    names = _companion(source.path, ".names")
    if names and not any(column.name for column in table.columns):
        with naming_file(names.name):
            text = source.beside(names).text.decode() if names.stat().st_size else ""
        source.inventory.uses(Part.FILE, names)
        if not _describe(table, text):
            source.notices.append(f"{names.name} does not describe these columns and was not used.")
    return table


def _companion(path: Path, suffix: str) -> Path | None:
    found = (
        other
        for other in sorted(path.parent.iterdir())
        if stem_of(other) == stem_of(path) and suffix_of(other) == suffix and other.is_file()
    )
    return next(found, None)


def _kind(text: str) -> str:
    """Without the words that other programs add, as in `continuous scale=0.1`."""
    found = re.match(
        r"\s*(continuous|ignore|label)(?:\s*$|\s[^,]*$|\s*[(\[]|\s.*[=(\[])", text, re.I
    )
    return found[1].lower() if found else text.strip()


def _describe(table: Table, text: str) -> bool:
    """Name and declare the columns, if the description fits them."""
    entries = re.split(r"\.(?:\s+|$)|\n(?=[^\n:]*:)", re.sub(r"\|.*", "", text).strip())
    pairs = [entry.split(":", 1) for entry in entries[1:] if entry.strip()]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        return False
    attributes = [(name.strip(), _kind(kind)) for name, kind in pairs]
    target = entries[0].strip()  # C5.0 names an attribute here, where C4.5 lists the classes
    if target not in dict(attributes):
        target = "class"
        if len(attributes) == len(table.columns) - 1:
            attributes.append((target, entries[0]))
    if len(attributes) != len(table.columns) or any(
        kind == "continuous" and column.is_text
        for column, (_, kind) in zip(table.columns, attributes, strict=True)
    ):
        return False
    for position, (name, kind) in enumerate(attributes):
        column = table.columns[position]
        if name == target:
            column.role = Role.LABEL
        elif kind == "ignore":
            column.role = Role.IGNORE
        elif kind not in ("continuous", "label"):
            column = table.columns[position] = column.as_text()
            column.nominal = True
        column.name, column.declared = name, True
    return True
