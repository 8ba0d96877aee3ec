"""Finds the columns that options name."""

import re
from collections.abc import Iterator
from numbers import Integral

from engine.formats.errors import Question, listed, shown
from engine.formats.options import NO_COLUMN, SHARED_ROLES, SINGLE_ROLES, ColumnKey, Options, Role
from engine.formats.text.column_names import series_of
from engine.formats.text.table import Table
from engine.runtime.messages import Message, Option

_RANGE = re.compile(r"\+?(\d{1,9})(?:-(\d{1,9}))?", re.A)


def chosen_roles(table: Table, options: Options) -> Iterator[tuple[Role, int | None]]:
    """Each role that the options give, with its column, or None for "no such column"."""
    for role in (*SINGLE_ROLES, *SHARED_ROLES):
        value = getattr(options, role)
        for key in value if role in SHARED_ROLES else [] if value is None else [value]:
            found = positions_of(table, key)
            if found and found[1:] and role == Role.LABEL:  # a label table's, before the file's own
                found = [
                    j for j in found if table.columns[j].per_bag and not table.columns[j].role
                ] or found
            if found is None and key == NO_COLUMN and role != Role.BAG:
                yield role, None
            elif found is not None and (len(found) == 1 or role in SHARED_ROLES):
                yield from ((role, position) for position in found)
            # New bags may lack columns of the training file.
            elif options.like is None and key not in table.dropped_keys:
                names = [column.name for column in table.columns if column.name]
                fact = (
                    f" {shown(key)} does not name one column. Use a number from 1 to "
                    f"{len(table.columns)}{f', or one of {listed(names)}' if names else ''}."
                )
                raise Question(Message(Option(role), fact), role)


def split_positions(table: Table, options: Options) -> list[int]:
    """The columns that the option `splits` names. New bags may lack them."""
    positions: list[int] = []
    for key in options.split_keys:
        found = positions_of(table, key) or []
        if not found and options.like is None:
            # In a wide table, the column that was meant is hardly among the first features.
            columns = sorted(table.columns, key=lambda column: series_of(column.name) is not None)
            names = [column.name for column in columns if column.name]
            others = f" The columns are {listed(names, 12)}." if names else ""
            raise Question(f"There is no column {shown(key)}.{others}", "splits")
        positions += found
    return list(dict.fromkeys(positions))


def positions_of(table: Table, key: ColumnKey) -> list[int] | None:
    text = str(key)
    if not isinstance(key, Integral):
        for fold in (str, str.casefold):
            found = [
                j for j, c in enumerate(table.columns) if c.name and fold(c.name) == fold(text)
            ] or [j for j, c in enumerate(table.columns) if fold(text) in map(fold, c.aliases)]
            if found:
                return found
    if match := _RANGE.fullmatch(text):
        first, last = int(match[1]), int(match[2] or match[1])
        return list(range(first - 1, last)) if 1 <= first <= last <= len(table.columns) else None
    if "," not in text:
        return None
    parts = [positions_of(table, part.strip()) for part in text.split(",")]
    return None if None in parts else [position for part in parts for position in part or []]
