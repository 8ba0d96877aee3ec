"""What a value per bag says about the folds: train, val and test, or the name of a fold."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.runtime.arrays import Array
from engine.runtime.errors import SettingsError
from .folds import TEST, TRAIN, UNUSED, VALIDATION

MOST_FOLDS = 1000
_PARTS = {
    **dict.fromkeys(("train", "training", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev", "tune", "tuning"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), TEST),
}
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NEVER_TESTED = "-1"  # as in scikit-learn's PredefinedSplit
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_NUMBERED = re.compile(r"(?:fold|split)?[ _-]?\d+")


def part_named(word: str) -> int | None:
    return _PARTS.get(re.sub(r"[\W_]+", "", word.casefold()).removesuffix("set"))


def part_mentioned(name: str) -> tuple[int | None, str]:
    """The one part that a heading or a path such as `train_slides` mentions, and the rest of it."""
    words = _WORDS.findall(name)
    parts = {part_named(word) for word in words} - {None}
    if parts == {TRAIN, VALIDATION}:  # train_val
        parts = {TRAIN}
    rest = " ".join(word.casefold() for word in words if part_named(word) is None)
    return (parts.pop() if len(parts) == 1 else None), rest


def as_word(value: Any) -> str:
    """Empty for a missing value."""
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    return str(value).strip().casefold().removesuffix(".0")


def in_natural_order(text: str) -> list[str | int]:
    """A sorting key that puts fold 2 before fold 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))]


def is_flag_column(name: str, words: Sequence[str]) -> bool:
    """Whether it says yes or no under a name such as is_test or train."""
    return _flagged_part(name) in (TRAIN, TEST) and set(words) <= {"", *FLAGS}


def _flagged_part(name: str) -> int | None:
    return part_named(re.sub(r"^(?:is|in)[ _-]?", "", name, flags=re.IGNORECASE))


def _flagged_parts(name: str, words: Sequence[str]) -> list[int | None]:
    """Each word's part in a column of flags. Empty for any other column."""
    if not is_flag_column(name, words):
        return []
    yes, no = (TEST, TRAIN) if _flagged_part(name) == TEST else (TRAIN, TEST)
    parts = {"": UNUSED} | {word: yes if flag else no for word, flag in FLAGS.items()}
    return [parts[word] for word in words]


def parts_in(values: Array, name: str) -> Array:
    """Folds x bags. Beside bags that are marked as test, numbered folds take turns to validate."""
    distinct, places = np.unique([as_word(each) for each in values.tolist()], return_inverse=True)
    words: list[str] = distinct.tolist()
    parts = _flagged_parts(name, words) or [part_named(word) if word else UNUSED for word in words]
    names = [w for w, part in zip(words, parts, strict=True) if part is None and w != _NEVER_TESTED]
    if any(parts) and (odd := [word for word in names if not _NUMBERED.fullmatch(word)]):
        raise SettingsError(
            f"{name} has {odd[0]!r}, which is neither train, val, test nor the number of a fold.",
            "splits",
        )
    if len(names) > MOST_FOLDS:
        raise SettingsError(
            f"{name} has {len(names):,} different values, but there can be at most "
            f"{MOST_FOLDS:,} folds.",
            "splits",
        )
    fixed_parts = np.array([TRAIN if part is None else part for part in parts], np.int8)
    folds = np.tile(fixed_parts, (len(names) or 1, 1))
    for fold, word in enumerate(sorted(names, key=in_natural_order)):
        folds[fold, words.index(word)] = VALIDATION if TEST in parts else TEST
    return np.asarray(folds[:, places])
