"""The columns that are no features and have one value in each bag."""

import re
from typing import Any

import numpy as np

from engine.data.schema import Schema
from engine.formats.columns import grouping
from engine.formats.columns.column_keys import split_positions
from engine.formats.errors import Question
from engine.formats.options import Options, Role
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Array, Ints


def bag_column_positions(table: Table, schema: Schema, bags: Ints, options: Options) -> list[int]:
    splits, found = split_positions(table, options), []
    # A label that is cut in two would lose its numbers.
    roles = [Role.IGNORE, Role.CARRY, Role.GROUP] + [Role.LABEL] * (options.label_above is not None)
    for position, (column, role) in enumerate(zip(table.columns, schema.roles, strict=True)):
        if position not in splits and (role not in roles or column.role == Role.GROUP):
            continue
        if column.doubt or grouping.mixed_bags(bags, column.codes).any():
            if position in splits:
                fact = f"A bag has more than one value in {table.title(position)}."
                raise Question(column.doubt or fact, "splits")
        elif column.n_distinct or position in splits:
            found.append(position)
    return found


def values_by_bag(column: Column, bags: Ints) -> Array:
    """Whole numbers, other numbers or text, with None for a bag that has no value."""
    rows = np.full(bags.max() + 1, -1)
    known = np.flatnonzero((bags >= 0) & ~column.missing)
    rows[bags[known]] = known
    is_text = column.numbers is None or any(re.match(r"0\d", word) for word in column.words or [])
    values: list[Any] = [None if row < 0 else column.cell(row) for row in rows]
    if column.numbers is not None and not is_text:
        numbers = [np.nan if row < 0 else float(column.numbers[row]) for row in rows]
        kind = int if column.is_whole else float
        values = [kind(number) if np.isfinite(number) else None for number in numbers]
    return np.array(values, object if None in values else None)
