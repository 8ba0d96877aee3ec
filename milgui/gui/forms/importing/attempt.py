"""One try at reading a file with some options: the dialog's background work. Knows no widgets."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.data.bags import BagSet
from engine.formats.options import (
    SHARED_ROLES,
    SINGLE_ROLES,
    ColumnKey,
    Options,
    Role,
    Scope,
    options_in,
)
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor

if TYPE_CHECKING:
    from engine.formats.draft import Draft

PREVIEW_ROWS = 30


@dataclass(frozen=True)
class Attempt:
    options: dict[str, Any]
    draft: Draft | None = None
    names: list[str] = field(default_factory=list)  # per column
    cells: list[list[str]] = field(default_factory=list)  # per column, its first rows
    roles: list[Role] = field(default_factory=list)
    bags: BagSet | None = None
    problem: MilError | None = None
    asides: tuple[int, ...] = ()  # the columns that the reader itself left out


def attempt(path: Path, options: dict[str, Any], last: Attempt | None, monitor: Monitor) -> Attempt:
    from engine.formats.draft import Draft

    try:
        checked = Options.checked(options)
        if last and last.draft and _reading(last.options) == _reading(options):
            draft, names, cells = last.draft, last.names, last.cells
        else:
            draft = Draft.read(path, checked, monitor)
            rows = range(min(draft.table.n_rows, PREVIEW_ROWS))
            names = [column.name or "" for column in draft.table.columns]
            cells = [[column.cell(row) for row in rows] for column in draft.table.columns]
    except MilError as problem:
        return Attempt(options, problem=problem)
    guess = draft.guess(checked)
    tried = Attempt(options, draft, names, cells, guess.roles, asides=guess.asides)
    try:
        return replace(tried, bags=draft.bags(guess, checked, monitor))
    except MilError as problem:
        return replace(tried, problem=problem)


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    """The options whose change makes the file be read again."""
    later = set(options_in(Scope.MEANING))
    if "labels" in options:
        later.remove(Role.BAG)  # label tables are joined on it
    return {name: value for name, value in options.items() if name not in later}


def role_options(
    roles: list[Role], edited: dict[int, Role], asides: tuple[int, ...] = ()
) -> dict[str, Any]:
    """Options that give the edited columns their roles, and hold the others where they are.

    `asides` are left to the reader, which would not ask about a group that the user ignores.
    """
    options: dict[str, Any] = {role.value: [] for role in SHARED_ROLES}
    for position, shown in enumerate(roles):
        role = edited.get(position, shown)
        if role in SINGLE_ROLES and position not in edited and role in edited.values():
            role = Role.IGNORE  # the former bag or label is hardly a feature
        if role in SINGLE_ROLES:
            options[role.value] = position + 1
        elif position in edited or (role != Role.FEATURE and position not in asides):
            options[role.value].append(position + 1)
    for position, role in edited.items():
        if roles[position] in SINGLE_ROLES and roles[position] not in (role, Role.BAG):
            options.setdefault(roles[position].value, "none")
    return options


def by_name(tried: Attempt) -> dict[str, Any]:
    """Its options, with names for column numbers: a second file may lack or move a column."""
    options = dict(tried.options)
    for role in (*SINGLE_ROLES, *SHARED_ROLES):
        if isinstance(keys := options.get(role), list):
            options[role.value] = [column_key(tried, key) for key in keys]
        elif role in options:
            options[role.value] = column_key(tried, options[role])
    return options


def column_key(tried: Attempt, key: ColumnKey) -> ColumnKey:
    """The name of a numbered column, if it is the only one of that name."""
    names = [column.name for column in tried.draft.table.columns] if tried.draft else []
    name = names[key - 1] if isinstance(key, int) and 1 <= key <= len(names) else ""
    return name if name and names.count(name) == 1 else key


def named_columns(tried: Attempt, key: str) -> list[int]:
    from engine.formats.columns.column_keys import positions_of

    return (positions_of(tried.draft.table, key) if tried.draft else None) or []
