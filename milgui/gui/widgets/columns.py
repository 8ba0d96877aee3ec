"""What a column of a sortable table is, and the columns that describe any bag."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.runtime.arrays import Array, Bools, Ints


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    keys: Array  # a value per row, to sort by
    text: Callable[[int], str]  # of a row; only asked of the rows in sight
    help: str = ""
    flagged: Bools | None = None  # rows to draw in the colour of errors
    wordy: bool = False  # set flush left, and shortened when room is short
    names_a_class: bool = False  # shortened likewise
    figures: bool = False  # set flush right
    tip: Callable[[int], str] | None = None  # of a row, if it says more than the text
    bold: Bools | None = None  # rows to draw in bold
    name: str = ""  # for code that looks for it, since titles are worded for people


def value_column(
    title: str, values: Array, write: Callable[[Any], str] = str, help: str = "", **looks: Any
) -> Column:
    """It sorts by the values that it shows."""
    return Column(title, values, lambda row: write(values[row]), help, **looks)


def name_column(data: BagSet, bags: Ints) -> Column:
    ids = data.ids[bags]
    # Numbers sort by value: bag 10 comes after bag 9.
    numbered = np.char.isdecimal(ids).all()
    return Column(
        "Bag", ids.astype(float) if numbered else ids, lambda row: str(ids[row]), wordy=True
    )


def label_column(data: BagSet, bags: Ints) -> Column:
    known, keys = data.labelled[bags], np.full(len(bags), -1)
    labels = keys if data.labels is None else data.labels[bags]
    keys[known] = np.unique(labels[known], return_inverse=True)[1]
    return Column(
        "Label", keys, lambda row: str(labels[row]) if known[row] else "–", names_a_class=True
    )


def group_column(data: BagSet, bags: Ints) -> Column:
    keys = group_numbers(data, bags)
    assert keys is not None
    assert data.groups is not None
    names = data.groups[bags]
    return Column(
        "Group",
        keys,
        lambda row: "–" if names[row] is None else str(names[row]),
        "Such as the patient or scaffold",
        names_a_class=True,
    )
