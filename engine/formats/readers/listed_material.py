"""Raw material with a bag in each row, such as molecules: a table's column, or a source's files.

The rows are repeated for their instances, and the other columns come to describe whole bags.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.schema import UsedSource
from engine.formats.columns.column_keys import chosen_roles
from engine.formats.errors import Question, counted, listed, naming_file
from engine.formats.guessing.list_columns import name_column, roles_without_use, text_among_numbers
from engine.formats.inputs import Input, suffix_of
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.cell_values import MISSING_WORDS
from engine.formats.text.column_names import names_description, names_group
from engine.formats.text.table import Column, Table, bag_column, spread
from engine.runtime.arrays import Ints
from engine.runtime.errors import DataError
from engine.runtime.notices import NoticeKind
from engine.sources.entries import Encoded, encode_entries, list_reader
from engine.sources.registry import SOURCES, blaming, require_libraries
from engine.sources.source import Listing, Source
from . import raw_material
from .folders import folder
from .label_tables.joining import label_columns
from .label_tables.matching import BagNames

_MOST_EXPLAINED = 10  # bad rows; any further ones are only listed
_MOST_LISTED = 200

BAD_ROW = NoticeKind("bad_row", "Left out {place}: {cause}")
MORE_BAD_ROWS = NoticeKind("more_bad_rows", "Also left out {count}, as unreadable: {places}.")
ROWS_REMARK = NoticeKind("rows_remark", "{remark} This holds for {count}: {places}.")
SHARED_NAMES = NoticeKind(
    "shared_names", "Several rows are called {names}. Each is a bag of its own."
)


def from_column(source: Source, table: Table, position: int, opened: Input) -> Table:
    settings = raw_material.settings_for(source, opened)
    settings[list_reader(source).setting] = table.columns[position].name or str(position + 1)
    return _expanded(source, settings, table, position, opened)[0]


def from_files(source: Source, opened: Input) -> Table:
    settings = raw_material.settings_for(source, opened)
    paths, label_tables = raw_material.files_to_read(source, opened)
    table, files = _stacked(_listings(source, paths, opened), opened)
    if not opened.is_folder:
        return _expanded(source, settings, table, 0, opened)[0]
    is_one_per_file = len(set(files)) == len(files)
    file_names = dict(zip(paths, folder.bag_names(paths, opened), strict=True))
    by_file = Column.of([file_names[path] for path in files], name="file")
    if is_one_per_file:
        by_file.role = Role.BAG
    elif label_tables or len({path.parent for path in paths}) > 1 or len(paths) == 1:
        by_file.role = Role.IGNORE  # else the files may be the classes, as actives.smi is
    table.columns.append(by_file)
    table, rows = _expanded(source, settings, table, 0, opened)
    bag_files = [files[row] for row in rows]
    ids = next(column for column in table.columns if column.role == Role.BAG).words or []
    names = BagNames(ids, bag_files if is_one_per_file else None)
    labels = label_columns(label_tables, bag_column(ids, 1), opened, names) if label_tables else []
    # What the source itself says of a bag, such as its scaffold, is no rival of a label table.
    own = [column for column in table.columns if names_description(column.name)]
    table.columns = [column for column in table.columns if column not in own]
    folder.add_labels(table, labels, bag_files, opened)
    table.columns += own
    return table


def _listings(source: Source, paths: list[Path], opened: Input) -> dict[Path, Listing]:
    found = {}
    for count, path in enumerate(paths):
        opened.monitor.report(f"Reading {path.name}", count / len(paths))
        opened.inventory.uses(Part.FILE, path)
        try:
            with naming_file(""), blaming(source):
                text = opened.beside(path).text.decode()
                found[path] = list_reader(source).split(text, suffix_of(path))
        except DataError as error:
            if len(paths) == 1:
                raise
            name = path.relative_to(opened.path).as_posix()
            opened.notices.append(raw_material.BAD_FILE(file=name, cause=str(error)))
    if not any(listing.entries for listing in found.values()):
        raise DataError(f"It holds no {list_reader(source).noun}.")
    return found


def _stacked(listings: dict[Path, Listing], opened: Input) -> tuple[Table, list[Path]]:
    """One table with the entries in its first column, and each row's file."""
    places = [(path, line) for path, listing in listings.items() for line in listing.lines]
    cells: dict[str | int, list[str | None]] = {}  # by the column's name, or else its position
    start = 0
    for listing in listings.values():
        for position, (name, values) in enumerate(listing.columns):
            column = cells.setdefault(name or position, [None] * len(places))
            column[start : start + len(values)] = [
                None if v in MISSING_WORDS else v for v in values
            ]
        start += len(listing.entries)

    def place(row: int) -> str:
        path, line = places[row]
        file = f" of {path.relative_to(opened.path).as_posix()}" if opened.is_folder else ""
        return f"line {line}{file}"

    entries = Column.of([entry for listing in listings.values() for entry in listing.entries])
    others = [Column.of(v, name=key if isinstance(key, str) else None) for key, v in cells.items()]
    return Table([entries, *others], place), [path for path, _ in places]


def _expanded(
    source: Source, settings: dict[str, Any], table: Table, position: int, opened: Input
) -> tuple[Table, Ints]:
    """A table of instances, whose first columns are the file's. Also gives each bag's row."""
    require_libraries(source)
    column, column_name = table.columns[position].as_text(), table.columns[position].name
    words = [*(column.words or []), ""]
    made = encode_entries(source, [words[code] for code in column.values], settings, opened.monitor)
    noun = list_reader(source).noun
    if not len(made.entries):
        raise DataError(f"{table.place(0)}: {made.failures[0]} No {noun} could be read.")
    opened.notices += _row_notices(made, table.place, noun)
    opened.found.source = UsedSource(source.name, settings, SOURCES.package_of(source.name))

    own = [_repeated(each, made.entries) for each in table.columns]
    entry_text, *added = _columns_of(made, table)
    for each in own:
        if each.name in made.carried and each is not own[position]:
            each.name = f"{each.name}_of_table"
    own[position] = replace(entry_text, aliases=(column_name,) if column_name else ())
    features = Table.around(made.features, [], declared=True)
    features.name_features(made.feature_names)
    result = replace(
        table,
        columns=[*own, *added, *features.columns],
        place=lambda row: table.place(int(made.entries[row])),
        block=features.block,
        structured=True,
    )
    rows = _name_the_bags(result, table, position, made.entries, opened)
    return result, rows


def _repeated(column: Column, rows: Ints) -> Column:
    """Unlike `spread`, it keeps the numbers as they were read."""
    return replace(
        column,
        values=column.values[rows],
        per_bag=True,
        declared=False,
        stored_in=None,
        as_written=lambda: spread(column, rows),
    )


def _columns_of(made: Encoded, table: Table) -> list[Column]:
    """The first is the entry as the source spells it. A table's own scaffolds come before ours."""
    columns = [Column.of(texts, name=n, role=Role.CARRY) for n, texts in made.carried.items()]
    columns.append(Column.of(made.names, name="instance", role=Role.INSTANCE))
    own_names = [column.name for column in table.columns]
    is_given = any(names_group(name) and names_description(name) for name in own_names)
    for name, values in made.bag_columns.items():
        if name not in own_names and not (is_given and names_group(name)):
            columns.append(Column.of(values, name=name, per_bag=True))
    return columns


def _name_the_bags(result: Table, table: Table, position: int, owners: Ints, opened: Input) -> Ints:
    """By the table's column of names, or else by the entries. Gives each bag's row."""
    taken: set[int] = set()
    with suppress(Question):  # the options may also name the columns of a label table
        chosen = chosen_roles(result, opened.options)
        taken = {j for role, j in chosen if j is not None and role != Role.BAG}
    others = [j for j in range(len(table.columns)) if j != position]
    trained = opened.training_schema
    named = opened.decide(
        "row_names",
        lambda: name_column(table, [j for j in others if j not in taken], trained),
        lambda stored: stored is None or stored in others,
    )
    for j, role in roles_without_use(table, others, trained).items():
        result.columns[j].role = role
    for j in others:
        is_free = result.columns[j].role is None and not names_group(table.columns[j].name)
        if is_free and j != named and not result.columns[j].doubt:
            result.columns[j].doubt = text_among_numbers(table, j)
    rows, first, sizes = np.unique(owners, return_index=True, return_counts=True)
    names = [result.columns[position].cell(row) for row in first]
    if named is None:
        result.columns.append(bag_column(names, sizes))
        return rows
    given = table.columns[named].as_text()
    names = [given.cell(row) or entry for row, entry in zip(rows, names, strict=True)]
    result.columns[named] = replace(bag_column(names, sizes), name=table.columns[named].name)
    distinct, counts = np.unique(names, return_counts=True)
    if (counts > 1).any():
        opened.notices.append(SHARED_NAMES(names=listed(distinct[counts > 1].tolist())))
    return rows


def _row_notices(made: Encoded, place: Callable[[int], str], noun: str) -> list[str]:
    def about(rows: Sequence[int]) -> dict[str, str]:
        places = [place(row) for row in rows[:_MOST_LISTED]]
        more = f" and {len(rows) - len(places):,} more" if len(rows) > len(places) else ""
        return {"count": counted(len(rows), noun), "places": ", ".join(places) + more}

    bad = sorted(made.failures)
    notices: list[str] = [
        BAD_ROW(place=place(row), cause=made.failures[row]) for row in bad[:_MOST_EXPLAINED]
    ]
    if bad[_MOST_EXPLAINED:]:
        notices.append(MORE_BAD_ROWS(**about(bad[_MOST_EXPLAINED:])))
    return notices + [
        ROWS_REMARK(remark=text, **about(rows)) for text, rows in made.remarks.items()
    ]
