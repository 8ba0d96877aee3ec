"""Decides which columns are predicted together, where the options do not list them."""

from engine.data.label_sets import label_names
from engine.data.split_columns import names_split
from engine.formats.columns import grouping
from engine.formats.columns.column_keys import (
    chosen_roles,
    label_position,
    named_positions,
    positions_for,
)
from engine.formats.errors import Question, listed
from engine.formats.options import ALL_LABELS, Options, Role
from engine.formats.text.table import Column, Table
from engine.formats.text.yes_or_no import is_yes_or_no, known_words
from engine.runtime.messages import Message, Option, message_of
from .guess import Guess, Guesser, Labelling
from .other_labels import columns_as_in_training


def asks_for_all(table: Table, options: Options) -> bool:
    return options.label == ALL_LABELS and not named_positions(table, ALL_LABELS)


def marked_labels(table: Table) -> Labelling | None:
    """Those that the file itself marks as a set, as the files that we write do."""
    found = [j for j, c in enumerate(table.columns) if c.is_in_label_set and c.role is None]
    return _labelling(found) if found else None


def labels_as_in_training(table: Table, options: Options) -> Labelling:
    """New bags may have only some of the training bags' labels, or none."""
    assert options.like is not None
    chosen = [j for role, j in chosen_roles(table, options) if role == Role.LABEL]
    if chosen:
        return _labelling([j for j in chosen if j is not None])
    named = [label_position(table, name) for name in label_names(options.like.labels)]
    found = [j for j in named if j is not None]
    return _labelling(found or list(columns_as_in_training(table, options, [Role.LABEL])))


def all_labels(table: Table, options: Options, guess: Guesser) -> Labelling | None:
    """Those that the question would list, or else every yes-or-no column about whole bags."""
    plain = guess(None)
    found = _among_choices(table, plain.question)
    if len(found) < 2:
        taken = {j for _, j in chosen_roles(table, options)}
        found = [j for j in _yes_or_no_columns(table, guess(Labelling({}))) if j not in taken]
    if len(found) > 1:
        names = listed([table.columns[j].name or j + 1 for j in found], 20)
        return _labelling(found, f"Took {len(found):,} columns as labels: {names}.")
    if plain.question is not None or plain.column_of(Role.LABEL) is not None:
        return None
    fact = Message(Option(Role.LABEL), f" {ALL_LABELS} found no yes-or-no columns about the bags.")
    raise Question(fact, Role.LABEL, advice="Name the labels, as in --label A,B,C.")


def offering_all(table: Table, question: Question) -> Question:
    """The question which column is the label, with all of them as one more answer."""
    found = _among_choices(table, question)
    if len(found) < 2:
        return question
    keys = [table.key(j) for j in found]
    answer = ",".join(keys) if named_positions(table, ALL_LABELS) else ALL_LABELS
    which = "all" if len(keys) == len(question.choices) else f"the {len(keys)} with two values"
    advice = Option(Role.LABEL, f" To predict {which} at once, pass --label {answer}.")
    offer = Question(Message(message_of(question), advice), Role.LABEL, question.choices)
    offer.together = tuple(keys)
    return offer


def _labelling(positions: list[int], *notices: str) -> Labelling:
    return Labelling(dict.fromkeys(positions, Role.LABEL), notices)


def _among_choices(table: Table, question: Question | None) -> list[int]:
    keys = question.choices if question and question.option == Role.LABEL else ()
    found = [j for key in keys for j in positions_for(Role.LABEL, table, key) or []]
    return [j for j in found if _could_be_one_of_several(table.columns[j])]


def _could_be_one_of_several(column: Column) -> bool:
    if is_yes_or_no(column):
        return True
    is_made_of_others = bool(column.aliases) and column.name == "combination"
    return column.is_discrete and not is_made_of_others and len(known_words(column)) == 2


def _yes_or_no_columns(table: Table, unlabelled: Guess) -> list[int]:
    if (position := unlabelled.column_of(Role.BAG)) is None:
        return []
    bag = table.columns[position]
    # Where each bag is one row, a feature of 0 and 1 has one value in each bag too.
    may_be_among_features = not table.structured and bag.n_distinct < table.n_rows

    def fits(column: Column) -> bool:
        if column is bag or not (column.per_bag or column.aside or may_be_among_features):
            return False
        is_free = column.role in (None, Role.LABEL) and not names_split(column.name)
        return is_free and is_yes_or_no(column) and grouping.is_constant_within(bag, column)

    return [j for j, column in enumerate(table.columns) if fits(column)]
