"""Checks the bags' labels, and reads them as numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from engine.runtime.arrays import Array, Floats
from engine.runtime.errors import DataError
from .matrices import LARGEST_VALUE

UNKNOWN = -1  # the code of a bag whose label a method must not see, or that has none
_FEW_FRACTIONS, _FEW_WHOLE_NUMBERS = 10, 20  # so many different labels may well be classes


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


def are_single_values(labels: Array | None) -> bool:
    """Whether each is a number or a word, and not a record such as a time with an event."""
    if labels is None or labels.dtype != object:
        return True
    return not is_dataclass(next((each for each in labels if each is not None), None))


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


def first_few(items: Sequence[str], total: int) -> str:
    """The first few of so many names."""
    return ", ".join(items) + (f" and {total - len(items):,} more" if total > len(items) else "")
