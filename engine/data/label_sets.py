"""`LabelSet`: several yes-or-no labels of one bag, such as the genes that are mutated in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import DataError
from .labels import UNKNOWN


@dataclass(frozen=True, order=True, slots=True)
class LabelSet:
    """Which of several labels a bag has. `label_sets` makes them.

    Attributes
    ----------
    names : tuple of str
        Of all the labels.
    values : tuple of int
        For each: 1 if the bag has it, 0 if not, and -1 if that is unknown.
    """

    names: tuple[str, ...]
    values: tuple[int, ...]

    def as_dict(self) -> dict[str, int | None]:
        """The values by name, with None for an unknown one."""
        pairs = zip(self.names, self.values, strict=True)
        return {name: None if value == UNKNOWN else value for name, value in pairs}

    def __str__(self) -> str:
        """The labels that it has. Those that it may have end in a question mark."""
        pairs = zip(self.names, self.values, strict=True)
        return (
            ", ".join(name + "?" * (value == UNKNOWN) for name, value in pairs if value) or "none"
        )


def label_sets(values: Any, names: Sequence[str] | None = None) -> Array:
    """Labels for predicting several at once.

    Parameters
    ----------
    values : 2-D array-like or DataFrame
        Bags x labels: 1 or True if the bag has the label, 0 or False if not, NaN if it is unknown.
    names : list of str, optional
        By default a DataFrame's columns, or else "label 1", "label 2" and so on.

    Returns
    -------
    ndarray of LabelSet
        With None for a bag of which no label is known.

    Examples
    --------
    >>> from milgui import label_sets
    >>> [str(each) for each in label_sets([[1, 1], [0, None]], ["wren", "robin"])]
    ['wren, robin', 'robin?']
    """
    try:
        table = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"Several labels must be a table of 0 and 1: {error}.") from error
    if table.ndim != 2 or table.shape[1] < 2:
        raise DataError(f"Several labels need a column each, but their shape is {table.shape}.")
    numbered = [f"label {number}" for number in range(1, table.shape[1] + 1)]
    titles = tuple(map(str, getattr(values, "columns", numbered) if names is None else names))
    if len(titles) != table.shape[1] or len(set(titles)) != len(titles):
        raise DataError(f"The {table.shape[1]} labels need a different name each.")
    if len(odd := np.argwhere((table != 0) & (table != 1) & ~np.isnan(table))):
        row, column = odd[0]
        raise DataError(f"The label {titles[column]!r} must be 0 or 1, not {table[row, column]:g}.")
    return as_label_sets(np.nan_to_num(table, nan=UNKNOWN).astype(np.int64), titles)


def as_label_sets(values: Ints, names: tuple[str, ...]) -> Array:
    """From bags x labels of 1, 0 and `UNKNOWN`, which are not checked."""
    labels = np.full(len(values), None)
    for bag in np.flatnonzero((values != UNKNOWN).any(axis=1)).tolist():
        labels[bag] = LabelSet(names, tuple(values[bag].tolist()))
    return labels


def label_names(labels: Array | None) -> tuple[str, ...]:
    """Empty unless the labels are sets."""
    if labels is None or labels.dtype != object:
        return ()
    first = next((each for each in labels if each is not None), None)
    return first.names if isinstance(first, LabelSet) else ()


def label_values(labels: Any, names: Sequence[str]) -> Ints:
    """Bags x these labels, matched by name. What a bag's label does not tell is `UNKNOWN`."""
    table = np.full((len(labels), len(names)), UNKNOWN)
    for row, label in zip(table, labels, strict=True):
        if isinstance(label, LabelSet):
            by_name = dict(zip(label.names, label.values, strict=True))
            row[:] = [by_name.get(name, UNKNOWN) for name in names]
    return table
