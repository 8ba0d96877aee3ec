"""Makes columns of the arrays beside the features: labels, names, coordinates and masks."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.formats.inputs import Input
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.column_names import mentions_label, name_suggests, names_places
from engine.formats.text.table import Column, coordinate_columns, indicator_columns, spread
from engine.runtime.arrays import Array, Bools, Ints, Matrix
from .padding import padding_by_lengths, padding_by_mask
from .variables import Variables, is_matrix, is_numeric, is_vector, last_part, n_values, vector

_MOST_LABELS = 1000


@dataclass
class Companions:
    """Each method takes an array if it fits. One that none takes stays in the inventory."""

    variables: Variables
    matrix: Matrix
    source: Input
    columns: list[Column] = field(default_factory=list)
    padding: Bools | None = None

    def used(self, name: str) -> None:
        self.source.inventory.uses(Part.VARIABLE, name)

    def title(self, name: str) -> str:
        short = name.rpartition(".")[2]
        alone = sum(other.rpartition(".")[2] == short for other in self.variables) <= 1
        return short if alone else name

    def take_row_values(self, name: str, values: Array) -> bool:
        """An array with a value, or a few, for each row, whose name says what it is."""
        short, flat = name.rpartition(".")[2], values.size == len(values)
        roles = [r for r in (Role.INSTANCE, Role.INSTANCE_LABEL) if name_suggests(short, r)]
        has_places = any(column.role == Role.COORDINATE for column in self.columns)
        if flat and (mask := padding_by_mask(short, np.ravel(values), self.matrix)) is not None:
            self.padding = mask if self.padding is None else mask | self.padding
        elif flat and roles:
            self.columns.append(vector(values, name=self.title(name), role=roles[0]))
        elif names_places(short) and is_numeric(values) and values.ndim == 2 and not has_places:
            self.columns += coordinate_columns(values)
        else:
            return False
        self.used(name)
        return True

    def take_lengths(self, name: str, value: Any, sizes: Ints) -> bool:
        if not is_numeric(value) and not is_vector(value):
            return False
        numbers = vector(value).numbers
        if numbers is None or mentions_label(name):
            return False
        padding = padding_by_lengths(last_part(name), numbers, sizes, self.matrix)
        if padding is not None:
            self.padding = padding if self.padding is None else self.padding
            self.used(name)
        return padding is not None

    def label_matrix(self, name: str, value: Any, length: int) -> list[Column]:
        """A column for each label, if this array holds several labels for `length` things."""
        if (
            not is_matrix(value)
            or length not in value.shape
            or n_values(value) > length * _MOST_LABELS
        ):
            return []
        values = value if isinstance(value, np.ndarray) else value.toarray()
        if not mentions_label(name.rpartition(".")[2]) and not (
            np.isin(values, (-1, 0, 1)).all() and not self._has_label_vector(length)
        ):
            return []
        self.used(name)
        title = self.title(name)
        if values.shape[0] == values.shape[1]:  # either way round could be meant
            return [
                Column.of(line, name=f"{title}_{way}_{number}")
                for way, lines in (("column", values.T), ("row", values))
                for number, line in enumerate(lines, 1)
            ]
        values = values if len(values) == length else values.T
        names = self._class_names(values.shape[1]) or [
            f"{title}_{number}" for number in range(1, values.shape[1] + 1)
        ]
        columns = [Column.of(line, name=each) for each, line in zip(names, values.T, strict=True)]
        if ((values > 0).sum(axis=1) == 1).all():  # perhaps one label, with a column per class
            columns.append(Column.of([names[j] for j in values.argmax(axis=1)], name="which"))
        return columns

    def label_lists(self, name: str, cells: Array) -> list[Column]:
        """The same from a cell for each bag, which holds a mark for each label or lists them."""
        if not all(isinstance(c, np.ndarray) and (not c.size or is_vector(c)) for c in cells):
            return []
        lists: list[list[str]] = [
            vector(cell).texts().tolist() if cell.size else [] for cell in cells
        ]
        self.used(name)
        are_marks = {value for each in lists for value in each} <= {"-1", "0", "1"}
        if are_marks and len(set(map(len, lists))) == 1:
            return [
                Column.of(list(line), name=f"{self.title(name)}_{number}")
                for number, line in enumerate(zip(*lists, strict=True), 1)
            ]
        return indicator_columns(lists)

    def add_per_bag(self, columns: list[Column], rows: Ints) -> None:
        self.columns += [spread(column, rows, per_bag=True) for column in columns]

    def _has_label_vector(self, length: int) -> bool:
        return any(
            is_vector(value) and n_values(value) == length and mentions_label(last_part(name))
            for name, value in self.variables.items()
        )

    def _class_names(self, count: int) -> list[str]:
        for name, value in self.variables.items():
            if is_vector(value) and n_values(value) == count and "name" in last_part(name):
                column = vector(value)
                if column.is_text and column.n_distinct == count and "feat" not in last_part(name):
                    self.used(name)
                    return list(column.texts().tolist())
        return []
