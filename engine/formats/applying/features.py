"""Turns the feature columns into one matrix of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data.matrices import some_columns
from engine.data.schema import Schema
from engine.formats.arrays.streaming import in_memory, scan_of
from engine.formats.errors import (
    LabelsOnly,
    Question,
    check_free_memory,
    counted,
    decimal_question,
    listed,
    shown,
)
from engine.formats.options import Role
from engine.formats.text.cell_values import TRUTH_VALUES, is_ambiguous
from engine.formats.text.column_names import category_prefix, real_names
from engine.formats.text.parsing import fill_columns
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Array, Matrix
from engine.runtime.errors import DataError

_MOST_CATEGORIES = 1000


class Features(NamedTuple):
    matrix: Matrix
    names: list[str] | None
    origins: Sequence[int]  # the table's column behind each feature; empty if sparse


def features_of(table: Table, schema: Schema, notices: list[str]) -> Features:
    positions = schema.columns_of(Role.FEATURE)
    if table.is_sparse:
        for position in positions:
            notices.append(f"Did not use {table.title(position)}: sparse features take no others.")
        return Features(table.block, list(table.block_names or []) or None, ())
    if not positions:
        raise LabelsOnly
    names = real_names([table.columns[j].name for j in positions])
    as_they_are = all(schema.columns[j].categories is None for j in positions)
    if scan := scan_of(table):
        if as_they_are and len(positions) == positions[-1] + 1 == scan.matrix.shape[1]:
            return Features(scan.matrix, names, positions)
        if as_they_are and positions[-1] < scan.matrix.shape[1]:
            return Features(some_columns(scan.matrix, np.array(positions)), names, positions)
        table = in_memory(table, scan)
    stored = _stored_together([table.columns[position] for position in positions])
    if stored is not None and as_they_are:
        check_free_memory(0 if stored.flags.c_contiguous else stored.nbytes)  # the bags copy it
        return Features(stored, names, positions)
    if schema.missing != "refuse":
        table = _without_error_text(table, positions, notices)
    encoded = [
        (name, values, position)
        for count, position in enumerate(positions, 1)
        for name, values in _encoded(
            table, position, schema.columns[position].categories, count, notices
        )
    ]
    if not encoded:
        raise DataError("The features have no values.")
    found, arrays, origins = zip(*encoded, strict=True)
    return Features(side_by_side(arrays), real_names(found), origins)


def _without_error_text(table: Table, positions: list[int], notices: list[str]) -> Table:
    """Text among a feature's numbers counts as missing. A doubtful 1,234 is still a question."""
    columns, count, first = list(table.columns), 0, ""
    for position in positions:
        column = columns[position]
        if column.numbers is not None or column.is_text or column.nominal:
            continue
        pairs = list(zip(column.words or [], column.word_values, strict=True))
        is_error = [value is None and not is_ambiguous(word) for word, value in pairs]
        if len(rows := np.flatnonzero(column.by_word(is_error, False))):
            place = f"{table.place(int(rows[0]))}, {table.title(position)}" if not first else ""
            count, first = count + len(rows), first or f"{shown(column.cell(rows[0]))} in {place}"
            words = [None if bad else word for (word, _), bad in zip(pairs, is_error, strict=True)]
            columns[position] = column.reworded(words)
    if count:
        notices.append(f"Counted the text in {counted(count, 'cell')} as missing, such as {first}.")
    return replace(table, columns=columns)


def _stored_together(columns: Sequence[Column]) -> Array | None:
    """The columns as a view of the matrix that already holds them side by side, if one does."""
    places = [column.stored_in for column in columns if column.stored_in]
    if len(places) < len(columns):
        return None
    block, first = places[0]
    in_line = all(other is block and j == at for at, (other, j) in enumerate(places, first))
    return block[:, first : first + len(columns)] if in_line else None


def side_by_side(arrays: Sequence[Array]) -> Array:
    single = all(array.dtype == np.float32 for array in arrays)
    check_free_memory(len(arrays[0]) * len(arrays) * (4 if single else 8))
    matrix = np.empty((len(arrays[0]), len(arrays)), np.float32 if single else np.float64)
    fill_columns(matrix, arrays)
    return matrix


def numbers_of(table: Table, position: int) -> Array:
    """A column's numbers, or an error that names the first value that is not one."""
    column = table.columns[position]
    if column.numbers is not None:
        return column.numbers
    row = int(np.argmax(column.by_word([value is None for value in column.word_values], False)))
    if is_ambiguous(column.cell(row)):
        raise decimal_question(table.place(row), column.cell(row))
    raise Question(
        f"{table.place(row)}: {shown(column.cell(row))} in {table.title(position)} "
        "is not a number.",
        "ignore",
        advice=f"Mend it, leave the column out with --ignore {table.key(position)}, or count such "
        "text as missing with --missing drop-rows, drop-features or fill.",
    )


def _encoded(
    table: Table, position: int, categories: Sequence[str] | None, count: int, notices: list[str]
) -> Iterator[tuple[str | None, Array]]:
    """The name and values of each feature that the `count`th feature column gives."""
    column = table.columns[position]
    if categories is None:
        yield column.name, _as_one_feature(table, position)
        return
    if len(categories) > _MOST_CATEGORIES:
        raise Question(
            f"There are {len(categories):,} categories in {table.title(position)}, too many for "
            "a feature each.",
            "ignore",
            advice=f"Leave it out with --ignore {table.key(position)}.",
        )
    if unseen := sorted(set(column.texts()[~column.missing].tolist()) - set(categories)):
        notices.append(
            f"The training bags never have {listed(unseen)} in {table.title(position)}, "
            "so these count as none of its categories."
        )
    check_free_memory(8 * len(categories) * table.n_rows)
    prefix, column = category_prefix(column.name, count), column.as_text()
    for category in categories:
        yield prefix + category, column.by_word([word == category for word in column.words or []])


def _as_one_feature(table: Table, position: int) -> Array:
    column = table.columns[position]
    if column.is_true_or_false:
        return column.by_word([TRUTH_VALUES[word.casefold()] for word in column.words or []])
    if not column.is_text:
        return numbers_of(table, position)
    row, key = int(np.argmin(column.missing)), table.key(position)
    raise Question(
        f"{table.place(row)}: There is text ({shown(column.cell(row))}) in "
        f"{table.title(position)}.",
        "ignore",
        advice=f"Pass --ignore {key} to leave it out, --carry {key} to take it along to the "
        f"exports, --keep {key} to make a feature of each of its values, or --group {key} if "
        "it groups the bags.",
    )
