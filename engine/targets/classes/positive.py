"""Which of the classes is the positive one: the one that is to be found."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.data.labels import read_numbers
from engine.runtime.errors import SettingsError

_EVIDENTLY_POSITIVE = ("1", "+1", "1.0", "true", "yes", "positive")
_NOTHING_FOUND = (
    *("negative", "neg", "normal", "healthy", "benign", "control", "decoy", "absent"),
    *("wt", "wildtype", "wild type", "wild-type"),
)
_SOMETHING_FOUND = ("tumor", "tumour", "cancer", "malignant", "mutant", "mutated", "active")
_NEGATION = r"(in|im|un|non|not|no)[\W_]?"


def positive_class(values: Sequence[Any], positive_label: Any = None) -> Any:
    """Of the sorted classes, the one that is named, or else the one that the rule chooses."""
    return values[positive_code(list(values), positive_label)]


def positive_is_arbitrary(values: Sequence[Any], positive_label: Any = None) -> bool:
    """Whether of two classes none is named as the positive one, and their words do not tell."""
    if positive_label is not None or len(values) != 2:
        return False
    names = [str(value) for value in values]
    are_numbers = not np.isnan(read_numbers(names)).any()
    is_evident = any(name.strip().lower() in _EVIDENTLY_POSITIVE for name in names)
    return not (are_numbers or is_evident or len(_by_their_words(names)) == 1)


def former_positive_class(values: Sequence[Any]) -> Any:
    """What a file that names no positive class was made with. It ignores the classes' words."""
    evident = [value for value in values if str(value).strip().lower() in _EVIDENTLY_POSITIVE]
    return (evident or values)[-1]


def positive_code(values: list[Any], positive_label: Any) -> int:
    if positive_label is not None:
        return code_of(positive_label, values, "positive_label")
    found = _by_their_words([str(value) for value in values]) if len(values) == 2 else []
    return found[0] if len(found) == 1 else values.index(former_positive_class(values))


def _by_their_words(names: list[str]) -> list[int]:
    """Of two classes, those that the other points to: "active", beside "inactive" or "decoy"."""
    words = [name.strip().casefold() for name in names]
    opposites = [code for code in (0, 1) if words[1 - code] in _NOTHING_FOUND]
    negated = [
        code for code in (0, 1) if re.fullmatch(_NEGATION + re.escape(words[code]), words[1 - code])
    ]
    return opposites or negated or [code for code in (0, 1) if words[code] in _SOMETHING_FOUND]


def code_of(label: Any, values: list[Any], setting: str) -> int:
    for code, value in enumerate(values):
        if value == label or _spells(label, value):
            return code
    raise SettingsError(
        f"The {setting.replace('_', ' ')} {label!r} is not among the labels: "
        f"{', '.join(map(str, values))}.",
        setting,
    )


def _spells(text: Any, value: Any) -> bool:
    """Whether text from a command line, such as "+1", means this numeric label."""
    if not isinstance(text, str) or isinstance(value, str):
        return False
    try:
        return bool(float(text) == value)
    except ValueError:
        return text == str(value)
