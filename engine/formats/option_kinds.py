"""What the declaration of an option of `load` holds, and how its value is checked."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from numbers import Integral, Real
from typing import Any

from engine.data.bags import BagSet
from engine.data.schema import Role
from engine.runtime.errors import SettingsError
from engine.runtime.messages import Message, Option

SHARED_ROLES = (Role.COORDINATE, Role.FEATURE, Role.CARRY, Role.IGNORE)


class Kind(Enum):
    """What an option's value is. Each has its type as `help(load)` words it."""

    COLUMN = "str or int"
    COLUMNS = "str, int or list of them"
    ONE_OR_MORE_COLUMNS = "str or int, or a list of them"
    TEXT = "str"
    SWITCH = "bool"
    COUNT = "int"
    NUMBER = "float"
    FILES = "str, path or list of them"
    FOLDER = "str or path"
    BAGS = "BagSet"


class Scope(Enum):
    """Which new bags inherit an option from their training bags."""

    MEANING = auto()  # all: it says what the columns mean, so a model carries it
    FOLDER = auto()  # a folder, from a folder: the two are taken to be laid out alike
    FILE = auto()  # none: it is about one file


@dataclass(frozen=True)
class LoadOption:
    title: str  # of its control in the import dialog
    help: str
    kind: Kind = Kind.TEXT
    placeholder: str = "NAME"  # for its value in the command line's help
    scope: Scope = Scope.FILE
    # The dialog's list: words, and the value that they stand for.
    offers: Mapping[str, Any] = field(default_factory=dict)
    allowed: tuple[Any, ...] = ()  # the only values, if there are few
    rule: tuple[Callable[[Any], bool], str] | None = None  # a further test, and what it demands
    applies_to: str = ""  # the files that it is for, to be named if it was not used
    remedy: str = ""  # what the dialog advises when the reader asks for it
    changes_columns: bool = False  # so that the roles have to be guessed again
    has_flag: bool = True

    def check(self, name: str, value: Any) -> Any:
        """The value as `Options` holds it, or a `SettingsError` that says what is allowed."""
        if self.kind == Kind.COLUMNS and name in SHARED_ROLES and isinstance(value, str | int):
            return (value,)
        if self.kind == Kind.ONE_OR_MORE_COLUMNS and not isinstance(value, str):
            keys = tuple(value) if isinstance(value, Iterable) else (value,)
            if not keys:
                raise _refusal(name, "names no column")
            return keys if keys[1:] else keys[0]
        if self.allowed and value not in self.allowed:
            *others, last = map(str, self.allowed)
            raise _refusal(name, f"is {', '.join(others)} or {last}")
        for rule in (_KIND_RULES.get(self.kind), self.rule):
            if rule is not None and not rule[0](value):
                raise _refusal(name, rule[1])
        return value


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _are_paths(value: Any) -> bool:
    paths = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(path, str | os.PathLike) for path in paths)


_KIND_RULES: dict[Kind, tuple[Callable[[Any], bool], str]] = {
    Kind.COLUMNS: (
        lambda v: isinstance(v, Iterable | Integral),
        "is a column or a list of columns",
    ),
    Kind.COUNT: (lambda value: isinstance(value, Integral), "is a whole number"),
    Kind.NUMBER: (_is_number, "is a number"),
    Kind.FILES: (_are_paths, "is the path of a table, or a list of such paths"),
    Kind.FOLDER: (lambda value: isinstance(value, str | os.PathLike), "is the path of a folder"),
    Kind.BAGS: (lambda value: isinstance(value, BagSet), "is a BagSet"),
}


def _refusal(option: str, rule: str) -> SettingsError:
    return SettingsError(Message(Option(option), f" {rule}."), option)
