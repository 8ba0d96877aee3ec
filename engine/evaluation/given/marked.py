"""Finds the bags that the data itself sets aside for testing."""

import re

import numpy as np

from engine.data.bags import BagSet
from engine.data.split_columns import names_split, split_columns
from engine.runtime.arrays import Array, Bools
from engine.runtime.notices import NoticeKind
from .columns import as_word, is_flag_column, part_named, parts_in
from .folds import TEST

TEST_BAGS_LEFT_OUT = NoticeKind(
    "test_bags_left_out",
    "Bags marked as test were left out of training: {count:,}.",
    option="with_test_bags",
    advice="To learn from them too, add --with-test-bags.",
)


def marked_test(bags: BagSet) -> Bools:
    """Which bags a split column marks as test. The numbers of folds mark none.

    Columns such as split_0 and split_1 are the folds of one split, whose fixed test set is the
    bags that all of them mark.
    """
    per_split: dict[str, Bools] = {}
    recognised = split_columns(bags)
    for name, values in bags.bag_columns.items():
        if name in recognised or names_split(name):
            marks, split = _marks(name, values), re.sub(r"\d+", "", name)
            if marks.any():
                per_split[split] = per_split.get(split, marks) & marks
    return np.asarray(np.any([np.zeros(len(bags), bool), *per_split.values()], axis=0))


def _marks(name: str, values: Array) -> Bools:
    words = [as_word(each) for each in values.tolist()]
    if is_flag_column(name, words):
        return np.asarray(parts_in(values, name)[0] == TEST)
    tests = {word for word in set(words) if part_named(word) == TEST}
    return np.array([word in tests for word in words], bool)
