"""Finds the columns that options name."""

import re
from collections.abc import Iterator, Sequence
from numbers import Integral

from engine.formats.columns.grouping import is_constant_within
from engine.formats.errors import Question, listed, shown
from engine.formats.option_kinds import SHARED_ROLES
from engine.formats.options import (
    BAG_ROLES,
    LABELLING_ROLES,
    NO_COLUMN,
    SINGLE_ROLES,
    ColumnKey,
    Options,
    Role,
)
from engine.formats.text.column_names import series_of
from engine.formats.text.table import Table
from engine.runtime.messages import Message, Option

ABOUT_BAGS = (*BAG_ROLES, "splits")
_NUMBER = re.compile(r"\d{1,9}", re.A)
_RANGE = re.compile(r"\+?(\d{1,9})(?:-(\d{1,9}))?", re.A)


def chosen_roles(table: Table, options: Options) -> Iterator[tuple[Role, int | None]]:
    """Each role that the options give, with its column, or None for "no such column"."""
    for role in (*SINGLE_ROLES, *SHARED_ROLES):
        for key in _keys_for(role, table, options):
            found = positions_for(role, table, key)
            if found and found[1:] and role in LABELLING_ROLES:
                found = _apart_first(table, found)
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


def _apart_first(table: Table, namesakes: list[int]) -> list[int]:
    """A label table's column comes before the file's own."""
    apart = [j for j in namesakes if table.columns[j].per_bag and not table.columns[j].role]
    return apart or namesakes


def label_position(table: Table, name: str) -> int | None:
    """Of the label, time or event with this name."""
    return next(iter(_apart_first(table, named_positions(table, name))), None)


def _keys_for(role: Role, table: Table, options: Options) -> Sequence[ColumnKey]:
    value = getattr(options, role)
    if role in SHARED_ROLES or value is None:
        return value or ()
    if role == Role.EVENT:
        return [event_key_and_values(table, value)[0]]
    if role == Role.LABEL:
        keys = value if isinstance(value, tuple) else [value]
        return [each for key in keys for each in _one_key_each(table, key)]
    return [value]


def _one_key_each(table: Table, key: ColumnKey) -> list[ColumnKey]:
    """From a list such as `A,B` or `3-5`, unless a column has that very name."""
    if not isinstance(key, str) or named_positions(table, key):
        return [key]
    if "," in key:
        return [each for part in key.split(",") for each in _one_key_each(table, part.strip())]
    if (match := _RANGE.fullmatch(key)) and match[2] and positions_of(table, key):
        plus = "+" * key.startswith("+")
        return [f"{plus}{number}" for number in range(int(match[1]), int(match[2]) + 1)]
    return [key]


def event_key_and_values(table: Table, key: ColumnKey | None) -> tuple[ColumnKey, list[str]]:
    """The option `event` as its column, and the values after `=` that mean the event."""
    if not isinstance(key, str) or "=" not in key or named_positions(table, key):
        return "" if key is None else key, []
    cuts = [at for at, mark in enumerate(key) if mark == "="]
    at = next((at for at in cuts if named_positions(table, key[:at])), cuts[0])
    column, value = key[:at].strip(), key[at + 1 :].strip()
    is_one = any(value in (table.columns[j].words or []) for j in positions_of(table, column) or [])
    return column, [value] if is_one else [part.strip() for part in value.split(",")]


def label_titles(table: Table, positions: Sequence[int], known: Sequence[str] = ()) -> list[str]:
    """A name of its own for each of several labels, spelled as it is among the `known` ones."""
    spellings = {name.casefold(): name for name in known} | {name: name for name in known}
    titles: dict[str, None] = {}
    for number, position in enumerate(positions, 1):
        title = table.columns[position].name or f"label {number}"
        title = spellings.get(title) or spellings.get(title.casefold(), title)
        while title in titles:
            title += f" ({number})"
        titles[title] = None
    return list(titles)


def split_positions(table: Table, options: Options) -> list[int]:
    """The columns that the option `splits` names. New bags may lack them."""
    positions: list[int] = []
    for key in options.split_keys:
        found = positions_for("splits", table, key) or []
        if not found and options.like is None:
            # In a wide table, the column that was meant is hardly among the first features.
            columns = sorted(table.columns, key=lambda column: series_of(column.name) is not None)
            names = [column.name for column in columns if column.name]
            others = f" The columns are {listed(names, 12)}." if names else ""
            raise Question(f"There is no column {shown(key)}.{others}", "splits")
        positions += found
    return list(dict.fromkeys(positions))


def positions_for(option: str, table: Table, key: ColumnKey) -> list[int] | None:
    """For an option about whole bags, a number counts the label table's own columns.

    With a plus before it, it counts the data's columns and then the label table's.
    """
    found, text = positions_of(table, key), str(key)
    is_number = _NUMBER.fullmatch(text) and (
        isinstance(key, Integral) or all(column.name != text for column in table.columns)
    )
    if option not in ABOUT_BAGS or not is_number or not any(c.listed_as for c in table.columns):
        return found
    fits = _meanings_of(int(text), table)
    if len(fits) == 1 or not (fits or table.structured):
        return fits or found
    if fits:
        fact = f" {text} could count the columns of the data or those of a label table."
    else:
        fact = f" {text} is no column of the label table, or is the one that names the bags."
        fits = [j for j, column in enumerate(table.columns) if column.listed_as]
    keys = [table.key(j) for j in fits]
    message = Message(Option(option), fact)
    raise Question(message, option, keys, advice=f"Pass one of {listed(keys)} instead.")


def key_for_label(table: Table, position: int) -> str:
    """As `Table.key`, but a label table's column without a name has its number in that table."""
    column = table.columns[position]
    number = None if column.name else column.listed_as
    if number and _meanings_of(number, table) == [position]:
        return str(number)
    return table.key(position)


def _meanings_of(number: int, table: Table) -> list[int]:
    """The columns about whole bags that have this number, in the data or in a label table."""
    fits = {j for j, column in enumerate(table.columns) if column.listed_as == number}
    if 1 <= number <= len(table.columns):
        column, bag = table.columns[number - 1], table.joined_on
        is_candidate = column is not bag and (column.aside or not table.structured)
        if column.per_bag or (bag and is_candidate and is_constant_within(bag, column)):
            fits.add(number - 1)
    return sorted(fits)


def named_positions(table: Table, name: str) -> list[int]:
    """The columns with this name, or else with this name in another case."""
    for fold in (str, str.casefold):
        found = [
            j for j, c in enumerate(table.columns) if c.name and fold(c.name) == fold(name)
        ] or [j for j, c in enumerate(table.columns) if fold(name) in map(fold, c.aliases)]
        if found:
            return found
    return []


def positions_of(table: Table, key: ColumnKey) -> list[int] | None:
    text = str(key)
    if not isinstance(key, Integral) and (found := named_positions(table, text)):
        return found
    if match := _RANGE.fullmatch(text):
        first, last = int(match[1]), int(match[2] or match[1])
        return list(range(first - 1, last)) if 1 <= first <= last <= len(table.columns) else None
    if "," not in text:
        return None
    parts = [positions_of(table, part.strip()) for part in text.split(",")]
    return None if None in parts else [position for part in parts for position in part or []]
