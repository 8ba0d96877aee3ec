"""Recognises columns that hold a given split: train, val and test, or the numbers of folds."""

import re
from collections.abc import Collection

from .bags import BagSet

SPLIT_WORDS = frozenset(
    {"train", "training", "trainval", "val", "valid", "validation", "dev", "tune", "tuning"}
    | {"test", "testing", "holdout", "heldout"}
)
MOST_FOLDS = 20
_MARKS = re.compile(r"[\W_]+")
_FOLD = re.compile(r"(?:fold|split)?(\d{1,2})")
_NAME = re.compile(
    r"(?:k|cv|data|test|val|outer|inner|traintest|trainvaltest|random|scaffold)?"
    r"(?:folds?|splits?|partition)(?:id|idx|index|no|nr|num|number|\d+)?"
    r"|cv|(?:sub)?set|(?:is|in)?(?:train|training|test|val|valid|validation)(?:set)?"
)
_TRUTH = frozenset({"true", "false", "yes", "no"})


def split_columns(bags: BagSet) -> list[str]:
    """The names of the `bag_columns` that look like a split."""
    return [
        name
        for name, values in bags.bag_columns.items()
        if looks_like_split(name, set(values.tolist()) - {None})
    ]


def names_split(name: str | None) -> bool:
    return _NAME.fullmatch(_plain(name or "")) is not None


def is_split_word(text: str) -> bool:
    return _plain(text).removesuffix("set") in SPLIT_WORDS


def looks_like_split(name: str | None, values: Collection[object]) -> bool:
    """`values` are the column's distinct values, without the missing ones."""
    if not 0 < len(values) <= MOST_FOLDS + 1:
        return False
    if all(isinstance(value, str) and is_split_word(value) for value in values):
        return True
    return names_split(name) and all(map(_could_name_a_fold, values))


def _could_name_a_fold(value: object) -> bool:
    text = str(value).removesuffix(".0")
    if "." in text:
        return False
    if number := _FOLD.fullmatch(_plain(text)):
        return int(number[1]) <= MOST_FOLDS
    return is_split_word(text) or _plain(text) in _TRUTH


def _plain(text: str) -> str:
    return _MARKS.sub("", text.casefold())
