"""Reads a file as versions 1 and 2 did, whose projects refer to their data without a schema.

Then only `group`, `patient`, `case` and `subject` named a group, nothing was asked about other
columns, and every other column of numbers was a feature. Version 1 also kept padding, took columns
of folds for features, and read measured labels as text. Neither version knew the readers' guesses
in `_FORMER_DECISIONS`, positions in the first columns, or a label table's own column numbers.

The project's fingerprint says which reading is right. Saving it again stores that schema.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

from engine.data.bags import BagSet
from engine.data.schema import EVERY_FILE, Schema
from engine.data.split_columns import split_columns
from engine.formats.errors import Question
from engine.formats.options import NO_COLUMN, NO_SOURCE, Options, Role
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from engine.storage.origin import Origin

if TYPE_CHECKING:
    from engine.formats.draft import Draft
    from engine.formats.guessing.guess import Guess
    from engine.formats.text.table import Table

Json: TypeAlias = dict[str, Any]
Reading: TypeAlias = Callable[[], tuple[Origin, BagSet]]

_READ_AS_BEFORE = (
    "The data is read as it was when the project was saved. Opened by itself, the file reads "
    "differently: with other groups or features, without padding, or with labels that are numbers."
)
_PLAIN_LABEL = "has_plain_label"
_MOST_LABELS = 4  # to try
_FORMER_DECISIONS = {
    "spellings": {},
    "may_be_prefixes": False,
    "bag_that_labels_list": None,
    "has_row_names": False,
    "unsorted_folders": [],
    "worded_split_folders": {},
    "suffixes": [".h5", ".hdf5", ".npy", ".npz", ".pt", ".pth", ".csv", ".tsv", ".parquet", ".txt"],
}


def former_readings(origin: Origin, monitor: Monitor) -> Iterator[Reading]:
    """The likeliest first."""
    from engine.formats.draft import Draft

    with suppress(MilError):  # then the file cannot be read in any way
        origin = replace(origin, options={**origin.options, _PLAIN_LABEL: True})
        options = replace(Options.checked(origin.options), source=NO_SOURCE)  # there were none
        former = Schema(decisions={EVERY_FILE: _FORMER_DECISIONS})
        draft = Draft.read(origin.path, options, monitor, former)
        for labelled in _former_labels(draft, _with_former_numbers(draft, origin.options)):
            with suppress(MilError):
                for given in _former_options(draft, labelled, monitor):
                    with suppress(MilError):
                        yield from _variants(draft, replace(origin, options=given), monitor)


def _with_former_numbers(draft: "Draft", given: Mapping[str, Any]) -> Json:
    """A number counted the data's columns and then the label table's, as one with a plus does."""
    names = {column.name for column in draft.table.columns}

    def former(key: Any) -> Any:
        if isinstance(key, list | tuple):
            return [former(each) for each in key]
        is_number = str(key).isdigit() and not (isinstance(key, str) and key in names)
        return f"+{key}" if is_number and draft.table.has_label_table else key

    numbered = {name: former(given[name]) for name in ("label", "group", "splits") if name in given}
    return {**given, **numbered}


def _former_labels(draft: "Draft", given: Json) -> Iterator[Json]:
    """`given`, and then with each label that may have been guessed instead of today's."""
    yield given
    if given.get("label") is None:
        question = draft.guess(Options.checked(given)).question
        choices = question.choices if question and question.option == Role.LABEL else ()
        yield from (given | {"label": key} for key in (*choices[1:_MOST_LABELS], NO_COLUMN))


def _variants(draft: "Draft", origin: Origin, monitor: Monitor) -> Iterator[Reading]:
    """The reading of version 2, and then with each of the differences of version 1."""
    _, bags = first = _read(draft, origin, monitor, labels_as_text=False)
    yield lambda: first
    paddings: list[Json] = [{}, {"padding": "keep"}]
    features: list[Json] = [{}]
    if folds := split_columns(bags):
        features.append({"keep": [*origin.options.get("keep", ()), *folds]})
    has_numbers = any(isinstance(label, float) for label in bags.class_counts())
    for padding, kept, as_text in product(paddings, features, {False, has_numbers}):
        if padding or kept or as_text:
            changed = replace(origin, options={**origin.options, **padding, **kept})
            yield partial(_read, draft, changed, monitor, labels_as_text=as_text)


def _read(
    draft: "Draft", origin: Origin, monitor: Monitor, *, labels_as_text: bool
) -> tuple[Origin, BagSet]:
    options = Options.checked(origin.options)
    bags = draft.bags(draft.guess(options), options, monitor)
    warnings = (*bags.warnings, _READ_AS_BEFORE)
    if labels_as_text and bags.schema is not None:
        bags = draft.bags_by(replace(bags.schema, numeric_labels=False), options, monitor)
    given = {name: value for name, value in origin.options.items() if name != _PLAIN_LABEL}
    return replace(origin, options=given), replace(bags, warnings=warnings)


def _former_options(draft: "Draft", given: Json, monitor: Monitor) -> Iterator[Json]:
    """`given`, with options that undo newer guesses and answer newer questions."""
    options = Options.checked(given)
    choices: list[Json] = [{}]
    if options.group is None and not any(c.role == Role.GROUP for c in draft.table.columns):
        # A patient in a bag's own file, or beside the arrays of an .npz file, was no group.
        groups = dict.fromkeys([_former_group(draft, options), NO_COLUMN])
        choices = [{"group": group} for group in groups]
    for choice in choices:
        yield _with_answers(draft, given | choice, monitor)
    yield given


def _with_answers(draft: "Draft", given: Json, monitor: Monitor) -> Json:
    question = draft.guess(Options.checked(given)).question
    if question is not None and question.option == Role.LABEL and question.choices:
        given = given | {"label": question.choices[0]}  # a site was taken for the label
    options = Options.checked(given)
    guess = draft.guess(options)
    kept = _former_features(draft.table, guess, options)
    kept += [draft.table.key(position) for position in guess.tile_places]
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
