"""The load options with which a file reads as it did when versions 1 and 2 were written.

Then only `group`, `patient`, `case` and `subject` named a group, nothing was asked about other
columns, and every other column of numbers was a feature.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from engine.formats.errors import Question
from engine.formats.options import NO_COLUMN, Options, Role
from engine.runtime.monitor import Monitor
from engine.storage.origin import Origin

if TYPE_CHECKING:
    from engine.formats.columns.guess import Guess
    from engine.formats.draft import Draft
    from engine.formats.text.table import Table


def with_former_roles(origin: Origin, monitor: Monitor) -> Origin:
    """`origin` with the options that undo newer guesses, and answer newer questions."""
    from engine.formats.draft import Draft

    options: dict[str, Any] = dict(origin.options)
    draft = Draft.read(origin.path, checked := Options.checked(options), monitor)
    table = draft.table
    if checked.group is None and not any(column.role == Role.GROUP for column in table.columns):
        options["group"] = _former_group(draft, checked)
    checked = Options.checked(options)
    kept = _former_features(table, draft.guess(checked), checked)
    checked = replace(checked, keep=[*checked.keep, *kept])
    while give_aways := _give_aways(draft, checked, monitor):
        checked = replace(checked, keep=[*checked.keep, *give_aways])
    return replace(origin, options=options | ({"keep": checked.keep} if checked.keep else {}))


def _former_group(draft: "Draft", options: Options) -> str:
    from engine.formats.columns.column_keys import chosen_roles, split_positions
    from engine.formats.columns.grouping import is_constant_within
    from engine.formats.text.column_names import name_suggests, role_by_name

    table, guess = draft.table, draft.guess(replace(options, group=NO_COLUMN))
    bag = guess.column_of(Role.BAG)
    taken = {bag, *split_positions(table, options), *(j for _, j in chosen_roles(table, options))}
    found = [
        position
        for position, column in enumerate(table.columns)
        if bag is not None
        and position not in taken
        and column.role is None
        and name_suggests(column.name, Role.GROUP)
        and (column.per_bag or column.aside or not table.structured)
        and (column.is_discrete or not column.declared)
        and is_constant_within(table.columns[bag], column)
    ]
    if len(found) == 1 and guess.roles[found[0]] == Role.LABEL:  # case or control
        return NO_COLUMN
    found.sort(key=lambda j: role_by_name(table.columns[j].name) != (Role.GROUP, 0))
    return table.key(found[0]) if found else NO_COLUMN


def _former_features(table: "Table", guess: "Guess", options: Options) -> list[str]:
    """The numbers that are now taken for a site, a group or an id."""
    from engine.formats.columns.column_keys import split_positions

    if options.like is not None or table.is_sparse:
        return []  # the training bags decide the features of new ones
    splits = split_positions(table, options)
    columns = {j: table.columns[j] for j in guess.asides if j not in splits}
    return [
        table.key(position)
        for position, column in columns.items()
        if guess.roles[position] == Role.IGNORE
        and not (column.is_text or column.per_bag or column.aside)
    ]


def _give_aways(draft: "Draft", options: Options, monitor: Monitor) -> tuple[str, ...]:
    try:
        draft.bags(draft.guess(options), options, monitor)
    except Question as question:
        return question.choices if question.option == Role.IGNORE else ()
    return ()
