"""What every reader yields: columns with one row per instance, not yet grouped into bags."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from engine.formats.errors import check_columns, check_free_memory, shape_in_words, shown
from engine.formats.options import Role
from engine.runtime.arrays import Array, Bools, Ints, Matrix
from engine.runtime.errors import DataError
from engine.runtime.limits import check_shape
from .cell_values import TRUTH_VALUES, are_errors, evident_decimals, is_ambiguous, number_in

_INTEGER = re.compile(r"[+-]?\d{1,18}", re.A)


@dataclass(eq=False)
class Column:
    """Numbers, or indices into `words` if there are any. A missing value is NaN, or index -1."""

    values: Array
    words: list[str] | None = None
    name: str | None = None
    role: Role | None = None  # if the file settles it
    declared: bool = False  # the file lists it among its attributes, so it is never left out
    nominal: bool = False  # the file lists `words` as its categories
    exact: bool = False  # the words are names to be taken letter for letter
    per_bag: bool = False  # describes whole bags: a label, a group, or nothing of use
    is_in_label_set: bool = False  # the file marks it as one of several labels
    aside: bool = False  # stands beside the features, and may describe instances or bags
    aliases: tuple[str, ...] = ()  # the names of the columns that it was put together from
    listed_as: int | None = None  # its number in the label table that it comes from, from 1
    doubt: str = ""  # why it cannot be used, which matters only once it is given a role
    decimal: str | None = None
    stored_in: tuple[Array, int] | None = None  # the matrix that `values` is a column of, and which
    as_written: Callable[[], Column] | None = None  # recovers 007 from a column read as numbers

    @classmethod
    def of(cls, values: Any, **details: Any) -> Column:
        """From an array or list of numbers, or of text with None for a missing value."""
        array = np.asarray(values, dtype=object if isinstance(values, list) else None)
        if array.dtype.kind in "biuf":
            return cls(array.astype(np.int8) if array.dtype == bool else array, **details)
        index: dict[str, int] = {}
        codes = [
            -1 if item is None or item != item else index.setdefault(_text(item), len(index))
            for item in array.tolist()
        ]
        return cls(np.array(codes, dtype=np.int64), list(index), **details)

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.values) if self.words is None else self.values < 0)

    @cached_property
    def word_values(self) -> list[float | None]:
        """Each word as a number. None marks text, and numbers like 1,234 if in doubt."""
        words = self.words or []
        marks = {self.decimal} if self.decimal else evident_decimals(words)
        if len(marks) == 1:
            (mark,) = marks
            return [number_in(word, mark) for word in words]
        return [
            None if "," in word and is_ambiguous(word) else _with_either_mark(word)
            for word in words
        ]

    @cached_property
    def numbers(self) -> Array | None:
        """The values as numbers, unless any is text."""
        if self.words is None:
            return self.values
        return None if None in self.word_values else self.by_word(self.word_values)

    @cached_property
    def is_text(self) -> bool:
        """Mostly text, as opposed to numbers with a slip here and there."""
        if self.words is None:
            return False
        is_word = [_with_either_mark(word) is None for word in self.words]
        if not self.nominal and are_errors(list(compress(self.words, is_word)), not all(is_word)):
            return False
        texts = self.by_word(is_word, False)
        return bool(2 * np.count_nonzero(texts) > np.count_nonzero(~self.missing))

    @cached_property
    def is_whole(self) -> bool:
        numbers = self.numbers
        if numbers is None or numbers.dtype.kind != "f":
            return numbers is not None
        return bool(np.all((numbers == np.floor(numbers)) | np.isnan(numbers)))

    @property
    def is_true_or_false(self) -> bool:
        words = self.words or []
        return bool(words) and all(word.casefold() in TRUTH_VALUES for word in words)

    @property
    def is_discrete(self) -> bool:
        return self.numbers is None or self.is_whole

    @cached_property
    def codes(self) -> Ints:
        """Equal values share a code. Codes count up in order of appearance; missing is -1."""
        if not self.missing.any():
            return np.asarray(pd.factorize(self.values)[0], np.int64)
        codes = np.full(len(self.values), -1, np.int64)
        codes[~self.missing] = pd.factorize(self.values[~self.missing])[0]
        return codes

    @cached_property
    def n_distinct(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    def as_text(self) -> Column:
        """This column with words, exactly as the file has them."""
        return self if self.words is not None else self._as_words

    @cached_property
    def _as_words(self) -> Column:
        if self.as_written:
            return self.as_written()
        codes, distinct = pd.factorize(self.values)
        return Column(codes, [_text(value) for value in distinct.tolist()])

    def reworded(self, words: Sequence[str | None]) -> Column:
        """With another spelling for each word. Equal ones merge, and None is a missing value."""
        merged = Column.of([*words, None])
        return replace(self, values=merged.values[self.values], words=merged.words)

    def by_word(self, values: Sequence[Any], missing: Any = np.nan) -> Array:
        """Each row's value, given one for each word."""
        return np.asarray(np.array([*values, missing])[self.values])

    def texts(self) -> Array:
        """Each row's text, empty for a missing value."""
        as_text = self.as_text()
        return values_at([*(as_text.words or []), ""], as_text.values)

    @cached_property
    def classes(self) -> tuple[Ints, list[Any]]:
        """Codes into the sorted labels, which are integers if all are whole, else text."""
        as_text = self if self.is_whole else self.as_text()
        _, first_rows = np.unique(as_text.codes, return_index=True)
        found: list[Any] = [as_text.cell(row) for row in first_rows if not as_text.missing[row]]
        whole = [_whole(text) for text in found]
        if None not in whole and (self.nominal or self.exact):  # 1 and 01 may be two classes
            declared = [_whole(word) for word in self.words or []]
            numbers = [number for number in declared if number is not None]
            whole = whole if len(set(numbers)) == len(numbers) else [None]
        labels: list[Any] = found if None in whole else whole
        ordered = sorted(set(labels))
        position = {label: code for code, label in enumerate(ordered)}
        return np.array([*map(position.get, labels), -1], dtype=np.int64)[as_text.codes], ordered

    def cell(self, row: int) -> str:
        if self.words is not None:
            return self.words[self.values[row]] if self.values[row] >= 0 else ""
        return "" if np.isnan(self.values[row]) else _text(self.values[row].item())


@dataclass(eq=False)
class Table:
    columns: list[Column]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    # The features as the file stores them. If dense, the first columns are views of it.
    block: Matrix | None = None
    block_names: Sequence[str] | None = None  # of a sparse block, which has no columns
    structured: bool = False  # the file's structure gives bags and labels, so none is guessed
    from_matrices: bool = False  # of one bag each, whose first columns may be no features
    has_label_table: bool = False  # the reader has already joined one
    joined_on: Column | None = None  # the bags' names, if the table was joined after reading
    dropped_keys: frozenset[str] = frozenset()  # columns that the reader dropped as options asked
    padding: Bools | None = None  # the rows that a mask or lengths mark as no instances
    tile_size: Array | None = None  # for each row, in the units of the coordinates
    files: Array | None = None  # for each row, the raw material that a source made it from
    stand_ins: int = 0  # the made-up rows of each bag, if the material has only been sketched
    notices: list[str] = field(default_factory=list)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)  # such as the sheets

    @classmethod
    def around(cls, block: Matrix, columns: Sequence[Column], *, declared: bool = False) -> Table:
        """A matrix of features, followed by columns that say what its rows are."""
        if block.ndim != 2 or block.dtype.kind not in "biuf" or 0 in block.shape:
            raise DataError(
                "The features are not a 2-D array of real numbers with values in it, but "
                f"{shape_in_words(block.shape)} of the type {block.dtype.name}."
            )
        check_shape(*block.shape)
        single = block.dtype.kind == "f" and block.dtype.itemsize <= 4
        kind = np.dtype(np.float32 if single else np.float64)
        if dense := isinstance(block, np.ndarray):
            check_columns(block.shape[1])
            check_free_memory(block.size * kind.itemsize * (block.dtype != kind))
        block = block.astype(kind, copy=False)
        for column in columns:
            if column.values.shape != block.shape[:1]:
                raise DataError(
                    f"{shown(column.name)} has {column.values.size:,} values "
                    f"for {block.shape[0]:,} instances."
                )
        features = [
            Column(values, declared=declared, stored_in=(block, position))
            for position, values in enumerate(block.T if dense else [])
        ]
        return cls([*features, *columns], block=block, structured=True)

    def name_features(self, names: Sequence[str | None]) -> None:
        """Of a table made by `around`."""
        self.block_names = [name or "" for name in names] if self.is_sparse else None
        for column, name in zip([] if self.is_sparse else self.columns, names, strict=False):
            column.name = name

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def is_sparse(self) -> bool:
        return self.block is not None and not isinstance(self.block, np.ndarray)

    def title(self, position: int) -> str:
        """The column in a message."""
        name = self.columns[position].name
        return f"column {shown(name) if name else position + 1}"

    def key(self, position: int) -> str:
        """The column as an option's value: its name, if that is safe to type and unmistakable."""
        name = self.columns[position].name or ""
        plain = re.fullmatch(r"[^\W\d][\w.]*", name) and name.lower() != "none"
        if plain and sum(column.name == name for column in self.columns) == 1:
            return name
        number = str(position + 1)
        taken = any(c.name == number or c.listed_as == position + 1 for c in self.columns)
        return f"+{number}" if taken else number


def values_at(values: Sequence[Any], codes: Ints) -> Array:
    """The value that each code stands for. NumPy gives every text the room of the longest."""
    longest = max((len(value) for value in values if isinstance(value, str)), default=0)
    advice = f"One name or label has {longest:,} characters; a quote may be left open."
    check_free_memory(4 * longest * (len(values) + len(codes)), advice if longest > 1000 else None)
    return np.asarray(np.array(values)[codes])


def bag_column(ids: Sequence[Any], sizes: Any) -> Column:
    """For bags that the file keeps apart, even if two share a name."""
    codes = np.repeat(np.arange(len(ids)), sizes)  # an empty bag leaves only its word
    return Column(codes, [_text(name) for name in ids], "bag", Role.BAG, exact=True)


def coordinate_columns(coordinates: Array) -> list[Column]:
    return [
        Column.of(axis, name=f"coordinate_{number}", role=Role.COORDINATE)
        for number, axis in enumerate(coordinates.T, 1)
    ]


def spread(column: Column, rows: Any, **details: Any) -> Column:
    """A column with a value per bag, taken once for each instance. Row -1 gives a missing value."""
    as_text = column.as_text()
    values = np.append(as_text.values, -1)[rows]
    kept = ("name", "nominal", "exact", "aliases", "listed_as", "doubt")
    return Column(values, as_text.words, **{name: getattr(column, name) for name in kept} | details)


def indicator_columns(lists: Sequence[Sequence[str] | None]) -> list[Column]:
    """From the list of labels of each bag, or None if unknown: a 0/1 column for each label."""
    labels = sorted({label for each in lists for label in each or ()}, key=lambda x: (len(x), x))
    check_free_memory(16 * len(labels) * len(lists))
    place = {label: j for j, label in enumerate(labels)}
    marks = np.zeros((len(labels), len(lists)))
    for row, each in enumerate(lists):
        if each is None:
            marks[:, row] = np.nan
        else:
            marks[[place[label] for label in each], row] = 1
    return [
        Column(values, name=label if label[:1].isalpha() else f"label_{label}")
        for label, values in zip(labels, marks, strict=True)
    ]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    return str(value)


def _with_either_mark(word: str) -> float | None:
    value = number_in(word, ".")
    return number_in(word, ",") if value is None else value


def _whole(text: str) -> int | None:
    if _INTEGER.fullmatch(text):
        return int(text)
    if not re.fullmatch(r"[+−-]?\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?", text):
        return None
    value = number_in(text.replace(",", "."), ".")
    return int(value) if value is not None and value.is_integer() and abs(value) < 1e18 else None
