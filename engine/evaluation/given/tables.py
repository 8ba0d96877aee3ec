"""Reads a table of splits. It has one of three layouts.

Lists of names under train, val and test, as CLAM and TransMIL write them; a name in each row with
true or false under those headings, as in CLAM's `_bool` files; or a name in each row, with a
column that holds its part or its fold. The lists may also be arrays, or a file each.
The names are those of bags, or else of their groups.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.data.split_columns import looks_like_split
from engine.formats.arrays.variables import is_vector, vector, with_shapes
from engine.formats.errors import NoRows, naming_file
from engine.formats.inputs import Input
from engine.formats.options import Options
from engine.formats.readers import data_frame, delimited, numpy_files, workbook
from engine.formats.readers.label_tables.matching import BagNames, best_match
from engine.formats.readers.label_tables.reading import without_formula_escapes
from engine.formats.readers.unreadable import refuse_unreadable
from engine.formats.text.column_names import mentions_label
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .columns import FLAGS, as_word, part_mentioned, part_named, parts_in
from .files import PartFile
from .folds import UNUSED

_ROW_NUMBERS = ("", "Unnamed: 0")  # the names of such a column, which could pass for bags' names
_POSITIONS = re.compile(r"\b(?:idxs?|index|indexes|indices|inds?)\b")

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
        table = _read(path, data)
        headed = [(part, c) for c in table.columns if (part := part_named(c.name or ""))]
        if len(headed) < 2 and (folds := _lists_by_fold(table, data)):
            return [_from_columns_of_names(path.name, lists, data) for lists in folds]
        if not all(_is_flags(column) for _, column in headed):
            return [_from_columns_of_names(path.name, headed, data)]
        names, key = _names_in(table.columns, data)
        if len(headed) < 2:
            return list(_from_columns(path, table, key, names))
        rows = names.rows(key)
        return [_from_lists(path.name, [(part, _marked(rows, c)) for part, c in headed], names)]


def read_lists(files: Sequence[PartFile], data: BagSet) -> Found:
    """One fold from a file for each part. One may list bags, and another their groups."""
    lists, absent = [], []
    for path, part in files:
        assert part is not None
        with naming_file(path.name):
            table = _read(path, data)
            columns = [c for c in table.columns if c.name not in _ROW_NUMBERS] or table.columns
            names, key = _names_in(columns, data)
            rows = names.rows(key)
        absent += names.absent
        own_parts = _parts_of_rows(table, part)
        for each in set(own_parts):
            listed = [name for name, own in rows.items() if each in (own_parts[row] for row in own)]
            lists.append((each, np.flatnonzero(np.isin(names.places, listed)).tolist()))
    title = " and ".join(dict.fromkeys(path.name for path, _ in files))
    return _parts_from(title, lists, data.ids.tolist(), absent)


def _parts_of_rows(table: Table, part: int) -> list[int]:
    """The file's part, unless a column says more, as train.csv may with train and val."""
    for column in table.columns:
        if column.words and column.n_distinct > 1 and all(map(part_named, column.words)):
            return [part_named(text) or part for text in column.texts().tolist()]
    return [part] * table.n_rows


def _names_in(columns: Sequence[Column], data: BagSet) -> tuple[_Names, Column]:
    """The bags' names or their groups', whichever reach more bags, and the column with them."""
    options = [_Names(each.astype(str)) for each in (data.ids, data.groups) if each is not None]
    matches = [best_match(Table(list(columns)), names.known) for names in options]
    reach = [
        np.isin(names.places, [*match.rows]).sum()
        for names, (_, match) in zip(options, matches, strict=True)
    ]
    best = int(np.argmax(reach))
    if not matches[best][1].n_found:
        raise DataError(f"It names none of the bags, such as {str(data.ids[0])!r}.")
    return options[best], columns[matches[best][0]]


def _lists_by_fold(table: Table, data: BagSet) -> list[list[tuple[int, Column]]]:
    """The lists of names under headings such as `train_slides`, or `test_3` for one fold."""
    known, folds = BagNames(_all_names(data)), defaultdict(list)
    for column in table.columns:
        part, rest = part_mentioned(column.name or "")
        if part is None or mentions_label(column.name) or _is_flags(column):
            continue
        if _POSITIONS.search(rest) and not column.is_text:
            raise DataError(
                f"{column.name!r} holds positions, and the order that they count in is not known. "
                "List the bags' names instead."
            )
        # Labels or times beside a list could match numbered bags, but they repeat or mostly fail.
        n_found, n_filled = known.match(column).n_found, np.count_nonzero(~column.missing)
        if n_found and (column.is_text or 2 * n_found > n_filled):
            folds[tuple(re.findall(r"\d+", rest))].append((part, column))
    found = [_one_list_each(lists, known) for lists in folds.values()]
    return [lists for lists in found if len(lists) > 1]


def _one_list_each(lists: list[tuple[int, Column]], known: BagNames) -> list[tuple[int, Column]]:
    """Of a part's slides and their patients, the slides."""
    ranked = sorted(lists, key=lambda each: (each[1].is_text, known.match(each[1]).n_found))
    return list(dict(ranked).items())


def _from_columns_of_names(title: str, lists: list[tuple[int, Column]], data: BagSet) -> Found:
    names, _ = _names_in([column for _, column in lists], data)
    return _from_lists(title, [(part, list(names.rows(column))) for part, column in lists], names)


def _all_names(data: BagSet) -> list[str]:
    groups = [] if data.groups is None else data.groups.tolist()
    return list(dict.fromkeys(map(str, [*data.ids.tolist(), *groups])))


def _read(path: Path, data: BagSet) -> Table:
    names = _all_names(data)

    def read(*, header: bool) -> Table:
        source = Input(path, Options(header=header), Monitor(traced=False), bag_names=names)
        if numpy_files.recognises(source):
            return _table_of_arrays(source)
        refuse_unreadable(source := source.only_member())
        if workbook.recognises(source):
            return workbook.read(source)
        if data_frame.recognises(source):
            return data_frame.read(source)
        return without_formula_escapes(delimited.read(source), names)

    try:
        table = read(header=True)
    except NoRows:  # a list of one name
        return read(header=False)
    return read(header=False) if _lacks_header(table, names) else table


def _table_of_arrays(source: Input) -> Table:
    """A column for each list. The shorter ones end in missing values."""
    arrays = numpy_files.read_npz(source) if source.members else {"": numpy_files.read_npy(source)}
    lists = {
        name: vector(each).texts().tolist() for name, each in arrays.items() if is_vector(each)
    }
    if not lists:
        raise DataError(f"It has no list of names, only {with_shapes(arrays)}.")
    height = max(map(len, lists.values()))
    return Table(
        [
            Column.of(each + [None] * (height - len(each)), name=name or None)
            for name, each in lists.items()
        ]
    )


def _lacks_header(table: Table, names: list[str]) -> bool:
    """Whether its first row starts with a name, and names no part in a heading."""
    headings = [column.name or "" for column in table.columns]
    if len(headings) > 2 and any(map(part_named, headings[1:])):
        return False
    if not any(headings):  # 0, 1, 2 were taken for the numbers of the columns
        return "0" in names and len(headings) == 1 and "0" not in (table.columns[0].texts())
    return bool(BagNames(names).match(Column.of([headings[0] or None])).rows)


def _is_flags(column: Column) -> bool:
    return set(map(as_word, column.texts().tolist())) <= {"", *FLAGS}


def _marked(rows: dict[int, list[int]], column: Column) -> list[int]:
    flags = [FLAGS.get(as_word(text), False) for text in column.texts().tolist()]
    return [name for name, own in rows.items() if any(flags[row] for row in own)]


def _from_lists(title: str, lists: list[tuple[int, list[int]]], names: _Names) -> Found:
    title, parts, notices = _parts_from(title, lists, names.known.names, names.absent)
    return title, parts[:, names.places], notices


def _parts_from(
    title: str, lists: list[tuple[int, list[int]]], names: Sequence[str], absent: list[str]
) -> Found:
    """`lists` has each part's positions in `names`."""
    parts: Ints = np.full(len(names), UNUSED)
    twice: set[int] = set()
    for part, members in sorted(lists):  # so that a test bag is never anything else
        twice.update(name for name in members if parts[name] not in (UNUSED, part))
        parts[members] = part
    notices = _notices(title, absent)
    if twice:
        notices += (
            f"Names that {title} lists in two parts: {len(twice):,}, such as "
            f"{names[min(twice)]!r}. Test goes before val, and val before train.",
        )
    return title, parts[None], notices


def _from_columns(path: Path, table: Table, key: Column, names: _Names) -> Iterator[Found]:
    others = [c for c in table.columns if c is not key and not mentions_label(c.name)]
    columns = [c for c in others if _holds_split(c)] or others * (len(table.columns) == 2)
    if not columns:
        raise DataError(
            "No column holds a split. It needs train, val and test, or a heading such as fold. "
            "If it lists one part, name the other parts' files too."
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
        yield (
            f"{column.name or 'The split'} in {path.name}",
            parts,
            _notices(path.name, names.absent),
        )


def _holds_split(column: Column) -> bool:
    name = str(column.name).partition(" in repeat ")[0]  # as milgui exports its folds
    values = set(column.texts().tolist()) - {""}
    return name.casefold() == "fold" or looks_like_split(name, values)


def _notices(title: str, absent: list[str]) -> tuple[str, ...]:
    if not absent:
        return ()
    return (f"Names in {title} that the data lacks: {len(absent):,}, such as {absent[0]!r}.",)
