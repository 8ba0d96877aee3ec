"""`Target`: what is to be predicted of each bag, and how labels become one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import DataError, SettingsError
from .matrices import LARGEST_VALUE

UNKNOWN = -1  # the code of a bag whose label a method must not see, or that has none
# Scores speak for the positive class. Where labels are numbers, this takes its place.
HIGHER = "a higher value"
AS_NUMBERS = (
    "The labels are numbers with many different values, so they are predicted as numbers "
    "(regression). If they name classes, set the task to classification."
)
_FEW_FRACTIONS, _FEW_WHOLE_NUMBERS = 10, 20  # so many different labels may well be classes
_EVIDENTLY_POSITIVE = ("1", "+1", "1.0", "true", "yes", "positive")
_NOTHING_FOUND = (
    *("negative", "neg", "normal", "healthy", "benign", "control", "decoy", "absent"),
    *("wt", "wildtype", "wild type", "wild-type"),
)
_SOMETHING_FOUND = ("tumor", "tumour", "cancer", "malignant", "mutant", "mutated", "active")
_NEGATION = r"(in|im|un|non|not|no)[\W_]?"


def as_labels(values: Any) -> Array | None:
    """A 1-D array in which None marks an unlabelled bag; None if no bag has a label."""
    if values is None:
        return None
    labels = _as_array(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise DataError(
            f"There must be one label per bag, but the labels' shape is {labels.shape}."
        )
    if labels.dtype.kind not in "fO" or (labels.dtype != object and not np.isnan(labels).any()):
        return labels
    items = [None if _is_missing(item) else item for item in labels.tolist()]
    known = [item for item in items if item is not None]
    if len({isinstance(item, str) for item in known}) > 1:
        raise DataError("The labels mix text and numbers, so they have no order.")
    if not known:
        return None
    try:
        sorted(set(known))
    except TypeError as error:
        raise DataError(f"The labels cannot be sorted into classes: {error}.") from error
    return np.array(items, dtype=None if len(known) == len(items) else object)


def _as_array(values: Any) -> Array:
    if np.ma.is_masked(values):
        values = values.tolist()
    try:
        labels = np.asarray(values)
    except ValueError as error:
        raise DataError("There must be one label per bag, but some bags have several.") from error
    # Among text, NumPy would spell a NaN or a number out, and so make a class of it.
    spelled = labels.dtype.kind in "US" and not isinstance(values, np.ndarray)
    return np.array(values, dtype=object) if spelled else labels


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself
        return True


@dataclass(frozen=True, eq=False)
class Classes:
    """The sorted classes of some labels. Algorithms see only their positions, the codes."""

    values: Array
    positive: int
    positive_is_arbitrary: bool = False  # of two classes: only the alphabet has chosen it

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_numbers(self) -> bool:
        return is_higher(self.values)

    @property
    def has_known_positive(self) -> bool:
        """If so, evidence is shown for that class. Otherwise it is for each bag's predicted one."""
        return len(self) <= 2 and not self.positive_is_arbitrary

    def among(self, codes: Ints) -> Classes:
        """The classes that occur among these codes."""
        present = np.unique(codes)
        if self.positive in present:
            positive = int(np.searchsorted(present, self.positive))
            return Classes(self.values[present], positive, self.positive_is_arbitrary)
        return Classes(self.values[present], _positive_code(self.values[present].tolist(), None))


NUMBERS = Classes(np.array([HIGHER]), 0)


def is_higher(classes: Array) -> bool:
    """Whether these stand for numbers."""
    return len(classes) == 1 and classes.tolist() == [HIGHER]


def as_numbers(labels: Array | None) -> Floats | None:
    """With NaN where there is no label. None unless all the labels are numbers."""
    if labels is None or labels.dtype.kind not in "iufOU":
        return None
    try:
        return np.array(labels, np.float64)  # also from text, as ARFF's nominal values are
    except (TypeError, ValueError, OverflowError):
        return None


def read_numbers(labels: Iterable[Any]) -> Floats:
    """With NaN for a label that is missing, or is no number."""

    def read(label: Any) -> float:
        try:
            return float(label) if abs(float(label)) <= LARGEST_VALUE else np.nan
        except (TypeError, ValueError, OverflowError):
            return np.nan

    return np.array([read(label) for label in labels], np.float64)


def number_text(value: float, digits: int = 4) -> str:
    """With so many significant digits, but all those before the point."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:#.{digits}g}"


def look_like_numbers(labels: Array | None) -> bool:
    """Whether they are measurements rather than the names of classes."""
    if (numbers := as_numbers(labels)) is None:
        return False
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if (values != np.round(values)).any():
        return len(values) > min(_FEW_FRACTIONS, max(4, counts.sum() // 2))
    return len(values) > _FEW_WHOLE_NUMBERS and bool(np.mean(counts == 1) >= 0.1)


class TargetKind(StrEnum):
    CLASSES = "classes"
    NUMBERS = "numbers"


@dataclass(frozen=True, eq=False)
class Target:
    """The bags' labels as methods see them. Indexing it gives the target of some of the bags."""

    classes: Classes  # for numbers, the single class `HIGHER`
    codes: Ints  # per bag, the position of its class, or `UNKNOWN`
    numbers: Floats | None = None  # NaN where unknown

    @classmethod
    def of(cls, labels: Any, positive_label: Any = None) -> Target:
        checked = as_labels(labels)
        if checked is None:
            raise DataError("The bags have no labels, so there is nothing to learn from.")
        if checked.dtype == object and None in checked.tolist():
            raise DataError(f"Bag {checked.tolist().index(None)} has no label.")
        values, codes = np.unique(checked, return_inverse=True)
        if len(values) < 2:
            raise DataError(
                f"Every bag has the label {values.tolist()[0]!r}; at least two classes are needed."
            )
        if isinstance(positive_label, str) and positive_label == HIGHER:
            return cls(NUMBERS, np.zeros(len(codes), np.int64), _checked_numbers(checked))
        positive = _positive_code(values.tolist(), positive_label)
        is_arbitrary = positive_is_arbitrary(values.tolist(), positive_label)
        return cls(Classes(values, positive, is_arbitrary), codes.astype(np.int64))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, bags: Ints) -> Target:
        return Target(self.classes, self.codes[bags], self._numbers(lambda each: each[bags]))

    @property
    def labels(self) -> Array:
        return np.asarray(self.classes.values[self.codes] if self.numbers is None else self.numbers)

    @property
    def varies(self) -> bool:
        """Whether there is anything to learn. A fold can be left with a single label."""
        return bool((self.labels != self.labels[:1]).any())

    def narrowed(self) -> Target:
        """Without the classes that no bag has, which a training fold must not learn of."""
        if self.numbers is not None:
            return self
        present = self.classes.among(self.codes)
        return Target(present, np.searchsorted(present.values, self.labels))

    def with_unknown(self, before: Ints) -> Target:
        """With a bag of unknown label put before each of these positions."""
        numbers = self._numbers(lambda each: np.insert(each, before, np.nan))
        return Target(self.classes, np.insert(self.codes, before, UNKNOWN), numbers)

    def as_classes(self) -> Target:
        """For what needs classes: numbers become the lower and the upper half of the bags."""
        if self.numbers is None:
            return self
        median = np.median(self.numbers)
        upper = self.numbers > median if self.numbers.max() > median else self.numbers == median
        return Target(Classes(np.arange(2), 1), upper.astype(np.int64))

    def standardised(self) -> tuple[Floats, float, float]:
        """The numbers with a mean of 0 and a deviation of 1, and the mean and deviation before."""
        assert self.numbers is not None
        mean, deviation = float(self.numbers.mean()), float(self.numbers.std())
        return (self.numbers - mean) / (deviation or 1), mean, deviation

    def _numbers(self, change: Callable[[Floats], Floats]) -> Floats | None:
        return None if self.numbers is None else change(self.numbers)


def _checked_numbers(labels: Array) -> Floats:
    numbers = read_numbers(labels.tolist())
    if odd := labels[np.isnan(numbers)][:1].tolist():
        raise SettingsError(
            f"Regression needs labels that are numbers within ±{LARGEST_VALUE:g}, "
            f"but one is {odd[0]!r}.",
            "task",
        )
    return numbers


def positive_class(values: Sequence[Any], positive_label: Any = None) -> Any:
    """Of the sorted classes, the one that is named, or else the one that the rule chooses."""
    return values[_positive_code(list(values), positive_label)]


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


def _positive_code(values: list[Any], positive_label: Any) -> int:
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
