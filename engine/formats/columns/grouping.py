"""Tests of how one column relates to the bags that another forms."""

import numpy as np

from engine.formats.text.table import Column
from engine.runtime.arrays import Array, Bools, Ints

_POSITIVE = frozenset({"true", "t", "yes", "y", "positive", "pos", "+", "tumor", "tumour"})
_NEGATIVE = frozenset({"false", "f", "no", "n", "negative", "neg", "-", "normal", "benign"})


def extremes(bags: Ints, values: Array) -> tuple[Array, Array]:
    """Each bag's lowest and highest value. Rows with a negative value or bag are skipped."""
    known = (bags >= 0) & (values >= 0)
    lowest = np.full(bags.max(initial=-1) + 1, np.iinfo(np.int64).max)
    highest = np.full(len(lowest), -1)
    np.minimum.at(lowest, bags[known], values[known])
    np.maximum.at(highest, bags[known], values[known])
    return np.minimum(lowest, highest), highest


def mixed_bags(bags: Ints, codes: Ints) -> Bools:
    lowest, highest = extremes(bags, codes)
    return np.asarray(lowest != highest)


def is_constant_within(bag: Column, column: Column) -> bool:
    return not mixed_bags(bag.codes, column.codes).any()


def codes_by_bag(bag: Column, column: Column) -> Ints:
    """Of a column that is constant within bags: each bag's code, or -1 if it has no value."""
    return extremes(bag.codes, column.codes)[1]


def n_runs(codes: Ints) -> int:
    return int(np.count_nonzero(np.diff(codes))) + 1


def is_contiguous(bag: Column) -> bool:
    return n_runs(bag.codes[~bag.missing]) == bag.n_distinct


def names_instances(bag: Column, column: Column) -> bool:
    """Whether the column holds text or whole numbers that never repeat within a bag."""
    if not (column.is_text or column.is_whole) or column.missing.any():
        return False
    pairs = np.sort((bag.codes * column.n_distinct + column.codes)[~bag.missing], kind="stable")
    return bool(np.all(pairs[1:] != pairs[:-1]))


def positive_code(classes: list[object]) -> int | None:
    """Which of two sorted classes is evidently the positive one."""
    if len(classes) != 2:
        return None
    if not isinstance(classes[0], str):
        return 1
    for code, word in enumerate(str(label).casefold() for label in classes):
        if word in _POSITIVE:
            return code
        if word in _NEGATIVE or word.startswith(("non-", "non_", "not ", "no_")):
            return 1 - code
    return None


def could_label_instances(bag: Column, column: Column) -> bool:
    """Two values, such that "positive if any instance is" leaves some bag negative."""
    if not column.is_discrete or column.n_distinct != 2:
        return False
    codes, classes = column.classes
    if not (column.is_text or set(classes) <= {-1, 0, 1}):
        return False
    lowest, highest = extremes(bag.codes, codes)
    return bool((highest == 0).any() or (column.is_text and (lowest == 1).any()))


def holds_instance_labels(bag: Column, label: Column, column: Column) -> bool:
    """Whether the column has two values, and its maximum is the label in every bag."""
    if column.numbers is None or not column.is_whole or column.n_distinct != 2:
        return False
    (codes, values), (label_codes, classes) = column.classes, label.classes
    if len(classes) != 2:
        return False
    highest, labels = extremes(bag.codes, codes)[1], extremes(bag.codes, label_codes)[1]
    highest, labels = highest[labels >= 0], labels[labels >= 0]
    if values == classes:
        return bool(np.array_equal(highest, labels))
    # The same thing in another coding, given enough bags to rule out chance.
    if len(labels) < 6 or not set(values) <= {-1, 0, 1}:
        return False
    return bool(np.array_equal(highest, labels if positive_code(classes) != 0 else 1 - labels))
