"""Reads a table of splits. It has one of three layouts.

Lists of names under train, val and test, as CLAM and TransMIL write them; a name in each row with
true or false under those headings, as in CLAM's `_bool` files; or a name in each row, with a
column that holds its part or its fold. The names are those of bags, or else of their groups.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.data.split_columns import looks_like_split
from engine.formats.errors import naming_file
from engine.formats.inputs import Input
from engine.formats.options import Options
from engine.formats.readers import delimited, workbook
from engine.formats.readers.label_tables.matching import BagNames, best_match
from engine.formats.readers.label_tables.reading import without_formula_escapes
from engine.formats.text.column_names import mentions_label
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .columns import FLAGS, as_word, part_named, parts_in
from .folds import UNUSED

Found = tuple[str, Array, tuple[str, ...]]  # a name, folds x bags of parts, and notices


class _Names:
    """Finds the bags that a table's names stand for."""

    def __init__(self, names: Array) -> None:
        distinct, self.places = np.unique(names, return_inverse=True)
        self.known = BagNames(distinct.tolist())
        self.absent: list[str] = []

    def rows(self, column: Column) -> dict[int, list[int]]:
        """By the position of a distinct name."""
        match = self.known.match(column)
        for name, bags in match.unclear.items():
            raise DataError(f"The name {name!r} fits {len(bags):,} bags.")
        self.absent += match.absent
        return match.rows


def read_splits(path: Path, data: BagSet) -> list[Found]:
    with naming_file(path.name):
        table = _read(path, data, header=True)
        if _lacks_header(table, data):
            table = _read(path, data, header=False)
        headed = [(part, c) for c in table.columns if (part := part_named(c.name or ""))]
        is_lists = not all(_is_flags(column) for _, column in headed)
        # An unnamed first column numbers the rows of lists, and could pass for bags' names.
        keys = Table([c for _, c in headed] if is_lists else table.columns)
        options = [_Names(each.astype(str)) for each in (data.ids, data.groups) if each is not None]
        matches = [best_match(keys, names.known) for names in options]
        reach = [
            np.isin(n.places, [*m.rows]).sum() for n, (_, m) in zip(options, matches, strict=True)
        ]
        best = int(np.argmax(reach))
        if not matches[best][1].n_found:
            raise DataError(f"It names none of the bags, such as {str(data.ids[0])!r}.")
        names, key = options[best], keys.columns[matches[best][0]]
        if is_lists:
            lists = [(part, list(names.rows(column))) for part, column in headed]
        elif len(headed) > 1:
            rows = names.rows(key)
            lists = [(part, _marked(rows, column)) for part, column in headed]
        else:
            return list(_from_columns(path, table, key, names))
        return [_from_lists(path, lists, names)]


def _read(path: Path, data: BagSet, *, header: bool) -> Table:
    names = [*data.ids.tolist(), *([] if data.groups is None else data.groups.tolist())]
    source = Input(path, Options(header=header), Monitor(traced=False), bag_names=names)
    if workbook.recognises(source):
        return workbook.read(source)
    return without_formula_escapes(delimited.read(source), names)


def _lacks_header(table: Table, data: BagSet) -> bool:
    """Whether its first row is a bag's name beside that bag's part."""
    first = Column.of([table.columns[0].name or None])
    return len(table.columns) == 2 and bool(BagNames(data.ids.tolist()).match(first).rows)


def _is_flags(column: Column) -> bool:
    return set(map(as_word, column.texts().tolist())) <= {"", *FLAGS}


def _marked(rows: dict[int, list[int]], column: Column) -> list[int]:
    flags = [FLAGS.get(as_word(text), False) for text in column.texts().tolist()]
    return [name for name, own in rows.items() if any(flags[row] for row in own)]


def _from_lists(path: Path, lists: list[tuple[int, list[int]]], names: _Names) -> Found:
    parts: Ints = np.full(len(names.known.names), UNUSED)
    twice: set[int] = set()
    for part, members in sorted(lists):  # so that a test bag is never anything else
        twice.update(name for name in members if parts[name] not in (UNUSED, part))
        parts[members] = part
    notices = _notices(path, names)
    if twice:
        notices += (
            f"Names that {path.name} lists in two parts: {len(twice):,}, such as "
            f"{names.known.names[min(twice)]!r}. Test goes before val, and val before train.",
        )
    return path.name, parts[names.places][None], notices


def _from_columns(path: Path, table: Table, key: Column, names: _Names) -> Iterator[Found]:
    others = [c for c in table.columns if c is not key and not mentions_label(c.name)]
    columns = [c for c in others if _holds_split(c)] or others * (len(table.columns) == 2)
    if not columns:
        raise DataError(
            "No column holds a split. It needs train, val and test, or a heading such as fold."
        )
    rows = names.rows(key)
    for column in columns:
        texts, values = column.texts().tolist(), np.full(len(names.known.names), None, object)
        for name, own in rows.items():
            said = {as_word(texts[row]) for row in own} - {""}
            if len(said) > 1:
                raise DataError(
                    f"{names.known.names[name]!r} is listed as {' and as '.join(sorted(said))}."
                )
            values[name] = min(said, default=None)
        parts = parts_in(values[names.places], column.name or path.name)
        yield f"{column.name or 'The split'} in {path.name}", parts, _notices(path, names)


def _holds_split(column: Column) -> bool:
    name = str(column.name).partition(" in repeat ")[0]  # as milgui exports its folds
    values = set(column.texts().tolist()) - {""}
    return name.casefold() == "fold" or looks_like_split(name, values)


def _notices(path: Path, names: _Names) -> tuple[str, ...]:
    if not names.absent:
        return ()
    count, first = len(names.absent), names.absent[0]
    return (f"Names in {path.name} that the data lacks: {count:,}, such as {first!r}.",)
