"""Completes the guessed roles to a `Schema`."""

from collections.abc import Sequence

import numpy as np

from engine.data.schema import TILES, ColumnSchema, Role, Schema
from engine.formats.columns import grouping
from engine.formats.errors import LabelsOnly, Question
from engine.formats.options import Options, training_schema
from engine.formats.text.column_names import category_prefix, names_centre
from engine.formats.text.table import Column, Table
from engine.runtime.messages import Message, Option
from .guess import Guess
from .label_codes import event_codes, label_codes
from .other_labels import has_many_values

_FEWEST_PIXELS = 50  # for each tile, in the rectangle around a bag's positions


def propose_schema(table: Table, guess: Guess, options: Options, notices: list[str]) -> Schema:
    """Raises the guess's question, if it has one."""
    if guess.question is not None:
        raise LabelsOnly if _only_labels(table, guess) else guess.question
    require_features(table, guess)
    bag = table.columns[guess.columns_of(Role.BAG)[0]]
    position = guess.column_of(Role.LABEL)
    from_instances = position is None and guess.derive_labels
    if from_instances:
        position = guess.column_of(Role.INSTANCE_LABEL)
    event = guess.column_of(Role.EVENT)
    several = label_codes(table, guess.columns_of(Role.LABEL), options, notices)
    if options.label_above is not None and (several or event is not None):
        fact = " needs a single label of numbers."
        raise Question(Message(Option("label_above"), fact), "label_above")
    label = None if position is None or several else table.columns[position]
    return Schema(
        _columns(table, guess, options),
        layout="" if table.structured else guess.layout,
        encoding=options.encoding,
        missing=options.missing,
        padding=options.padding,
        microns_per_pixel=options.microns_per_pixel,
        label_above=None if options.label_above is None else float(options.label_above),
        instance_positive=None if label is None else _deciding_label(bag, label, options),
        numeric_labels=label is not None and _is_measured(bag, label, options),
        event_codes={} if event is None else event_codes(table, event, options, notices),
        label_codes=several,
        labels_from_instances=from_instances and label is not None,
        has_label_table=table.has_label_table,
        unit=TILES if _count_tiles(table, guess) else "",
        centred=any(names_centre(table.columns[j].name) for j in guess.columns_of(Role.COORDINATE)),
    )


def _count_tiles(table: Table, guess: Guess) -> bool:
    """Whether the positions in the first columns are too close together to be tiles' pixels."""
    axes = [
        table.columns[j].numbers for j in guess.tile_places if guess.roles[j] == Role.COORDINATE
    ]
    if not axes:
        return False
    bags = table.columns[guess.columns_of(Role.BAG)[0]].codes
    rows = bags == np.bincount(bags[bags >= 0]).argmax()
    area = np.prod([np.ptp(np.asarray(axis, float)[rows]) + 1 for axis in axes])
    return bool(area < rows.sum() * _FEWEST_PIXELS)


def require_features(table: Table, guess: Guess) -> None:
    """A table with one row per bag and nothing but text is a table of labels."""
    is_all_text = all(
        table.columns[j].is_text and not table.columns[j].nominal and j not in guess.kept
        for j in guess.columns_of(Role.FEATURE)
    )
    bag = table.columns[guess.columns_of(Role.BAG)[0]]
    if is_all_text and not table.is_sparse and bag.n_distinct == table.n_rows:
        raise LabelsOnly


def _only_labels(table: Table, guess: Guess) -> bool:
    """One row per name, a label, and no measurements."""
    first = table.columns[0]
    return (
        guess.column_of(Role.BAG) is None
        and not table.is_sparse
        and (guess.column_of(Role.LABEL) is not None or len(table.columns) == 2)
        and first.is_text
        and first.n_distinct == table.n_rows
        and len(table.columns) <= 3
        and all(column.is_discrete for column in table.columns)
    )


def _columns(table: Table, guess: Guess, options: Options) -> tuple[ColumnSchema, ...]:
    trained = (options.like.feature_names if options.like is not None else None) or ()
    with_category = [name for name in trained if "=" in name]
    known_names, categories = set(trained), {}
    for number, position in enumerate(guess.columns_of(Role.FEATURE), 1):
        column = table.columns[position]
        prefix = category_prefix(column.name, number)
        found = [name.removeprefix(prefix) for name in with_category if name.startswith(prefix)]
        if found and column.name not in known_names:
            categories[position] = tuple(found)
        elif _has_categories(column, is_kept=position in guess.kept):
            categories[position] = tuple(sorted(column.words or []))
    return tuple(
        ColumnSchema(column.name, role, categories.get(position))
        for position, (column, role) in enumerate(zip(table.columns, guess.roles, strict=True))
    )


def _has_categories(column: Column, *, is_kept: bool) -> bool:
    if column.is_true_or_false:
        return False
    is_declared = column.nominal and not set(column.words or []) <= {"0", "1"}
    return is_declared or (is_kept and column.is_text)


def _is_measured(bag: Column, label: Column, options: Options) -> bool:
    """Whether the labels are numbers to predict, and not the names of classes."""
    trained: Sequence[object] = [] if options.like is None else list(options.like.class_counts())
    if any(isinstance(each, float) for each in trained):
        return True
    return not label.is_whole and has_many_values(label, bag.n_distinct)


def _deciding_label(bag: Column, label: Column, options: Options) -> str | None:
    """The label that a bag gets if any of its instances has it. None if that is unclear."""
    codes, classes = label.classes
    names = [str(each) for each in classes]
    if len(classes) != 2:
        return None
    for wanted in (options.instance_positive, training_schema(options).instance_positive):
        if wanted is not None and str(wanted) in names:
            return str(wanted)
    if not grouping.mixed_bags(bag.codes, codes).any():
        return None
    # Bags that are numbered afresh in each class look like one bag in two stretches of rows.
    stretches = grouping.n_runs(bag.codes)
    are_names_reused = grouping.n_runs(bag.codes * 3 + codes) == stretches <= 0.7 * len(codes)
    positive = grouping.positive_code(classes)
    return None if positive is None or are_names_reused else names[positive]
