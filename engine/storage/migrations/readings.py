"""The load options with which a file reads as it did when versions 1 and 2 were written.

Then only `group`, `patient`, `case` and `subject` named a group, nothing was asked about other
columns, and every other column of numbers was a feature.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from engine.formats.errors import Question
from engine.formats.options import NO_COLUMN, Options, Role
from engine.runtime.monitor import Monitor
from engine.storage.origin import Origin

if TYPE_CHECKING:
    from engine.formats.draft import Draft
    from engine.formats.guessing.guess import Guess
    from engine.formats.text.table import Table

Json: TypeAlias = dict[str, Any]


def former_origins(origin: Origin, monitor: Monitor) -> Iterator[Origin]:
    """`origin` with options that undo newer guesses and answer newer questions, likeliest first."""
    from engine.formats.draft import Draft

    options = Options.checked(dict(origin.options))
    draft = Draft.read(origin.path, options, monitor)
    choices: list[Json] = [{}]
    if options.group is None and not any(c.role == Role.GROUP for c in draft.table.columns):
        # A patient in a bag's own file, or beside the arrays of an .npz file, was no group.
        groups = dict.fromkeys([_former_group(draft, options), NO_COLUMN])
        choices = [{"group": group} for group in groups]
    for choice in choices:
        yield replace(origin, options=_with_answers(draft, {**origin.options, **choice}, monitor))


def _with_answers(draft: "Draft", given: Json, monitor: Monitor) -> Json:
    question = draft.guess(Options.checked(given)).question
    if question is not None and question.option == Role.LABEL and question.choices:
        given = given | {"label": question.choices[0]}  # a site was taken for the label
    options = Options.checked(given)
    kept = _former_features(draft.table, draft.guess(options), options)
    options = replace(options, keep=[*options.keep, *kept])
    while give_aways := _give_aways(draft, options, monitor):
        options = replace(options, keep=[*options.keep, *give_aways])
    return given | ({"keep": options.keep} if options.keep else {})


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
        and not (table.structured and column.words)
    ]


def _give_aways(draft: "Draft", options: Options, monitor: Monitor) -> tuple[str, ...]:
    try:
        draft.bags(draft.guess(options), options, monitor)
    except Question as question:
        return question.choices if question.option == Role.IGNORE else ()
    return ()
