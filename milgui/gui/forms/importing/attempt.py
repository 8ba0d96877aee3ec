"""One try at reading a file with some options: the dialog's background work. Knows no widgets."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.data.bags import BagSet
from engine.formats.errors import NeedsDownload
from engine.formats.option_kinds import SHARED_ROLES, Scope
from engine.formats.options import (
    BAG_ROLES,
    LABELLING_ROLES,
    NO_COLUMN,
    SINGLE_ROLES,
    SURVIVAL_ROLES,
    ColumnKey,
    Options,
    Role,
    options_in,
)
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from engine.sources.reading import needed_download
from engine.sources.registry import SOURCES
from engine.sources.source import Download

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
    is_sketch: bool = False  # no material has been read yet, and the features are stand-ins
    download: Download | None = None  # that reading it needs


def attempt(path: Path, options: dict[str, Any], last: Attempt | None, monitor: Monitor) -> Attempt:
    """Material that is slow to read is only sketched."""
    tried = _attempt(path, options, last, monitor, sketch=True, may_download=False)
    if isinstance(tried.problem, NeedsDownload):
        return replace(tried, download=tried.problem.download)
    if tried.draft is None or not tried.draft.table.stand_ins:
        return tried
    used = tried.draft.found.source
    assert used is not None
    download = needed_download(SOURCES[used.name], used.settings)
    return replace(tried, is_sketch=True, download=download)


def read_in_full(path: Path, tried: Attempt, monitor: Monitor) -> Attempt:
    """Once the user has agreed to a sketch, and to any download that it names."""
    return _attempt(path, by_name(tried), None, monitor, may_download=tried.download is not None)


def _attempt(
    path: Path, options: dict[str, Any], last: Attempt | None, monitor: Monitor, **how: bool
) -> Attempt:
    from engine.formats.draft import Draft

    try:
        checked = Options.checked(options | how)
        if last and last.draft and _reading(last.options) == _reading(options):
            draft, names, cells = last.draft, last.names, last.cells
        else:
            draft = Draft.read(path, checked, monitor)
            rows = range(0, draft.table.n_rows, draft.table.stand_ins or 1)[:PREVIEW_ROWS]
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
    replaced = {rival for role in edited.values() for rival in rivals_of(role)}
    labels = []
    for position, shown in enumerate(roles):
        role = edited.get(position, shown)
        if position not in edited and role in replaced:
            role = Role.IGNORE  # the former bag or label is hardly a feature
        if role == Role.LABEL:
            labels.append(position + 1)
        elif role in SINGLE_ROLES:
            options[role.value] = position + 1
        elif position in edited or (role != Role.FEATURE and position not in asides):
            options[role.value].append(position + 1)
    if labels:
        options[Role.LABEL.value] = labels if labels[1:] else labels[0]
    for position, role in edited.items():
        is_moved = roles[position] in SURVIVAL_ROLES and role in SURVIVAL_ROLES
        if (
            roles[position] in SINGLE_ROLES
            and roles[position] not in (role, Role.BAG)
            and not is_moved
        ):
            options.setdefault(roles[position].value, NO_COLUMN)
    return options


def rivals_of(role: Role) -> tuple[Role, ...]:
    """The roles that other columns lose when one is given this role."""
    if role == Role.LABEL:
        return LABELLING_ROLES
    if role in SURVIVAL_ROLES:
        return (role, Role.LABEL)
    return (role,) if role in SINGLE_ROLES else ()


def by_name(tried: Attempt) -> dict[str, Any]:
    """Its options, with names for column numbers: a second file may lack or move a column."""
    options = dict(tried.options)
    has_label_table = tried.draft and any(each.listed_as for each in tried.draft.table.columns)
    for role in (*SINGLE_ROLES, *SHARED_ROLES):
        if has_label_table and role in BAG_ROLES:
            continue  # a number counts the label table's columns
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


def with_plain_numbers(tried: Attempt, options: dict[str, Any]) -> dict[str, Any]:
    """Beside a label table, a bare number for the label or the group would count its columns."""
    if tried.draft is None or not any(column.listed_as for column in tried.draft.table.columns):
        return options

    def plain(key: Any) -> Any:
        if isinstance(key, list):
            return [plain(each) for each in key]
        name = column_key(tried, key)
        return f"+{name}" if isinstance(name, int) else name

    return options | {role.value: plain(options[role]) for role in BAG_ROLES if role in options}


def named_columns(tried: Attempt, key: str, option: str) -> list[int]:
    from engine.formats.columns.column_keys import event_key_and_values, positions_for

    if tried.draft is None:
        return []
    table = tried.draft.table
    column = event_key_and_values(table, key)[0] if option == Role.EVENT else key
    return positions_for(option, table, column) or []
