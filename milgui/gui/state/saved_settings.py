"""Reads the settings file, whose every value may be damaged or of the wrong type."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

from PySide6.QtCore import QSettings

from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter

T = TypeVar("T")


def stored(settings: QSettings, key: str, default: T) -> T:
    """The value, if it is of the default's type."""
    with suppress(Exception):  # PySide converts some values in Python, which can raise anything
        if isinstance(value := settings.value(key), type(default)):
            return value
    return default


def stored_json(settings: QSettings, key: str) -> dict[str, Any]:
    try:
        return as_dict(json.loads(stored(settings, key, "{}")))
    except (ValueError, RecursionError):
        return {}


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def allowed(parameters: Sequence[Parameter], values: object) -> dict[str, Any]:
    """Those of the values that their parameters accept."""
    kept = {}
    for each in parameters:
        with suppress(KeyError, SettingsError, OverflowError):
            value = each.check(as_dict(values)[each.name])
            if not isinstance(value, int) or abs(value) < 2**31:  # as far as a spin box goes
                kept[each.name] = value
    return kept
