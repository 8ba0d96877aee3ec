"""One label for each bag, from a label on each of its rows."""

import math
from collections import defaultdict
from typing import Any
from unicodedata import normalize

import numpy as np

from engine.data.schema import Schema
from engine.formats.columns import grouping
from engine.formats.errors import Question, counted, listed, shown
from engine.formats.options import Options, Role
from engine.formats.text.table import Table, values_at
from engine.runtime.arrays import Array, Ints
from engine.runtime.messages import Message, Option
from engine.runtime.notices import NoticeKind
from .label_columns import LabelColumns

LABELS_SPELLED_ALIKE = NoticeKind(
    "labels_spelled_alike",
    "The labels {labels} count as different classes. If they are one, spell them alike.",
)
_MOST_SPELLINGS = 5


def labels_of(
    table: Table, schema: Schema, bags: Ints, options: Options, notices: list[str]
) -> tuple[list[Any] | None, Array | None]:
    """The bags' labels, and the rows' own if they have any. `bags` is -1 for a dropped row."""
    position, marks = schema.column_of(Role.LABEL), schema.column_of(Role.INSTANCE_LABEL)
    own = None if marks is None else _row_labels(table, marks)
    if schema.column_of(Role.EVENT) is not None:
        return LabelColumns(table, schema, bags, notices).outcomes().tolist(), own
    if schema.label_codes:
        return LabelColumns(table, schema, bags, notices).label_sets().tolist(), own
    if position is None and schema.labels_from_instances:
        position = marks
    codes, classes = (bags, []) if position is None else table.columns[position].classes
    lowest, highest = grouping.extremes(bags, codes)
    if position is not None and (lowest != highest).any():
        positive = _deciding_class(table, schema, position, bags)
        highest = highest if positive else lowest
        notices.append(
            f"The labels are per instance. A bag is {shown(classes[positive])} if any of its "
            "instances is."
        )
        own = _row_labels(table, position) if own is None else own
    elif options.instance_positive is not None and options.like is None:
        unused = " was not used: no bag's instances differ in label."
        notices.append(Message(Option("instance_positive"), unused))
    notices += _spelling_notices(classes)
    if classes and (n_unlabelled := np.count_nonzero(highest < 0)):
        notices.append(f"There is no label for {counted(int(n_unlabelled), 'bag')}.")
    if position is None:
        if options.label_above is not None and options.like is None:
            notices.append(Message(Option("label_above"), " was not used: there are no labels."))
        return None, own
    classes = _as_numbers(table, position, schema, notices) or classes
    return _labels_or_none(classes, highest).tolist(), own


def _spelling_notices(classes: list[Any]) -> list[str]:
    """Active and active are most likely one class, but only the user can know."""
    spellings = defaultdict(list)
    for label in classes:
        if isinstance(label, str):
            spellings[normalize("NFKC", label).casefold().rstrip(". ")].append(label)
    alike = [labels for labels in spellings.values() if len(labels) > 1]
    return [LABELS_SPELLED_ALIKE(labels=listed(labels)) for labels in alike[:_MOST_SPELLINGS]]


def _as_numbers(table: Table, position: int, schema: Schema, notices: list[str]) -> list[Any]:
    """For each class its number, or 0 or 1 by `label_above`. Empty if they stay as they are."""
    column, above = table.columns[position], schema.label_above
    codes, classes = column.classes
    if above is None and (column.numbers is None or not schema.numeric_labels):
        return []
    if column.numbers is None:
        word = (column.words or [])[column.word_values.index(None)]
        fact = f" needs numbers, but {table.title(position)} holds {shown(word)}."
        raise Question(Message(Option("label_above"), fact), "label_above")
    numbers = np.zeros(len(classes))
    numbers[codes[codes >= 0]] = column.numbers[codes >= 0]
    if above is not None:
        notices.append(f"The label is 1 where {table.title(position)} is above {above:g}, else 0.")
    return [
        None if math.isnan(number) else number if above is None else int(number > above)
        for number in numbers.tolist()
    ]


def _row_labels(table: Table, position: int) -> Array | None:
    codes, classes = table.columns[position].classes
    return _labels_or_none(classes, codes) if classes else None


def _labels_or_none(classes: list[Any], codes: Ints) -> Array:
    return values_at([*classes, None] if (codes < 0).any() else classes, codes)


def _deciding_class(table: Table, schema: Schema, position: int, bags: Ints) -> int:
    """Which class decides a bag whose rows disagree; or why that cannot be told."""
    codes, classes = table.columns[position].classes
    names = [str(label) for label in classes]
    if len(classes) == 2 and schema.instance_positive in names:
        return names.index(str(schema.instance_positive))
    mixed = np.append(grouping.mixed_bags(bags, codes), False)[bags]
    first = int(np.argmax(mixed & (codes >= 0)))
    row = int(np.argmax((bags == bags[first]) & (codes >= 0) & (codes != codes[first])))
    name = table.columns[schema.columns_of(Role.BAG)[0]].as_text().cell(row)
    conflict = (
        f"{table.place(row)}: Bag {shown(name)} has the label {shown(names[codes[row]])} here, "
        f"but {shown(names[codes[first]])} in {table.place(first)}."
    )
    if len(classes) > 2:
        advice = (
            "Mend that, or pass --label with another column, or "
            f"--instance-label {table.key(position)} --label none."
        )
        raise Question(conflict, "label", advice=advice)
    advice = (
        "If two bags share that name, rename one. If the labels are per instance, "
        "pass --instance-positive with the label that decides a bag."
    )
    raise Question(conflict, "instance_positive", names, advice=advice)
