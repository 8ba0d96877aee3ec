"""Checks the kinds of the values in a project's or model's JSON that opening it does not use."""

from typing import Any

from engine.runtime.errors import DataError
from engine.runtime.limits import check_shape
from .origin import plain_options

_DEEPEST = 32
TOO_DEEP = f"Its contents are nested more than {_DEEPEST} deep."
# By key, wherever it occurs. Values that are used while a file is opened need no entry.
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("settings", "options"), dict),
    **dict.fromkeys(("name", "description", "credit"), str),
    **dict.fromkeys(("number", "all_pairs", "training_bags"), int),
    **dict.fromkeys(("seconds", "compile_seconds"), int | float),
    "embedded": bool,
    "sample": str | None,
}
_LISTS = {"warnings": str, "chosen": dict}
# The keys inside these are not ours, or are checked where they are read.
_FREE_FORM = ("settings", "options", "chosen", "learned", "values", "tune", "schema")


def check_values(node: Any, depth: int = 0, *, free: bool = False) -> None:
    if depth > _DEEPEST:
        raise DataError(TOO_DEEP)
    if isinstance(node, list):
        for value in node:
            check_values(value, depth + 1, free=free)
    elif isinstance(node, dict):
        for key, value in node.items():
            check_values(value, depth + 1, free=free or key in _FREE_FORM)
            if not free:
                _check_value(key, value)


def _check_value(key: str, value: Any) -> None:
    if key in _LISTS:
        fits = isinstance(value, list) and all(isinstance(item, _LISTS[key]) for item in value)
    else:
        fits = isinstance(value, _KINDS.get(key, object))
    if not fits:
        raise DataError(f"The value of {key!r} is of the wrong kind.")
    if key == "options":
        plain_options(value)
    elif key == "shape":  # a small file can declare a sparse matrix of any size
        check_shape(*value)
