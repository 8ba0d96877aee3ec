"""The choices that a user can make about reading a file. Each is guessed when left out."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, cast

from engine.data.bags import BagSet
from engine.runtime.errors import SettingsError
from engine.runtime.messages import Message, Option

# A column's name, or its number counted from 1.
ColumnKey: TypeAlias = str | int
PathName: TypeAlias = str | os.PathLike[str]

NO_COLUMN = "none"
MISSING_CHOICES = ("refuse", "drop-rows", "drop-features", "fill")
PADDING_CHOICES = ("keep", "drop")
ALL_FOLDERS = "all"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "blank": " ", "space": " ", "comma": ","}


class Role(StrEnum):
    """What a column is for. Each value is also the option that assigns it."""

    BAG = "bag"
    LABEL = "label"
    INSTANCE = "instance"
    INSTANCE_LABEL = "instance_label"
    GROUP = "group"
    COORDINATE = "coordinates"
    FEATURE = "keep"
    CARRY = "carry"
    IGNORE = "ignore"


SINGLE_ROLES = (Role.BAG, Role.LABEL, Role.INSTANCE, Role.INSTANCE_LABEL, Role.GROUP)
SHARED_ROLES = (Role.COORDINATE, Role.FEATURE, Role.CARRY, Role.IGNORE)


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `load`, whose docstring explains them."""

    bag: ColumnKey | None = None
    label: ColumnKey | None = None
    instance: ColumnKey | None = None
    instance_label: ColumnKey | None = None
    group: ColumnKey | None = None
    coordinates: Sequence[ColumnKey] = ()
    keep: Sequence[ColumnKey] = ()
    ignore: Sequence[ColumnKey] = ()
    instance_positive: str | int | None = None
    missing: str = "refuse"
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    variable: str | None = None
    transposed: bool | None = None
    labels: PathName | Sequence[PathName] | None = None
    stream: bool | None = None
    like: BagSet | None = None  # the training bags, when this is a file of new bags
    carry: Sequence[ColumnKey] = ()
    padding: str | None = None
    subfolder: str | None = None
    bag_axis: int | None = None
    splits: ColumnKey | Sequence[ColumnKey] | None = None
    label_above: float | None = None
    text_labels: bool = False

    @property
    def label_tables(self) -> list[Path]:
        return label_tables(self.labels)

    @property
    def split_keys(self) -> list[ColumnKey]:
        """The option `splits` as a list, however it was given."""
        if self.splits is None:
            return []
        return (
            list(self.splits)
            if isinstance(self.splits, list | tuple)
            else [cast(ColumnKey, self.splits)]
        )

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Options:
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise SettingsError(f"There is no option {name!r}, only {', '.join(known)}.", name)
        values = {name: value for name, value in given.items() if value is not None}
        for role in SHARED_ROLES:
            if isinstance(values.get(role), str | int):
                values[role] = (values[role],)
            elif not isinstance(values.get(role, ()), Iterable):
                raise _refusal(role, "is a column or a list of columns")
        if "delimiter" in values:
            values["delimiter"] = _DELIMITER_NAMES.get(values["delimiter"], values["delimiter"])
        options = cls(**values)
        options._check()
        return options

    def _check(self) -> None:
        if self.missing not in MISSING_CHOICES:
            raise _refusal("missing", f"is one of {', '.join(MISSING_CHOICES)}")
        if self.padding not in (None, *PADDING_CHOICES):
            raise _refusal("padding", f"is {' or '.join(PADDING_CHOICES)}")
        above: object = 0 if self.label_above is None else self.label_above
        if isinstance(above, bool) or not isinstance(above, Real) or not math.isfinite(above):
            raise _refusal("label_above", "is a number")
        if self.bag_axis not in (None, 1, 2, 3):
            raise _refusal("bag_axis", "is 1, 2 or 3")
        paths = self.labels if isinstance(self.labels, list | tuple) else [self.labels or ""]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise _refusal("labels", "is the path of a table, or a list of such paths")
        if self.decimal not in (None, ".", ","):
            raise _refusal("decimal", "is a point or a comma")
        if self.delimiter is not None and (
            len(self.delimiter) != 1 or not self.delimiter.isascii() or self.delimiter in '"\r\n\0'
        ):
            raise _refusal("delimiter", "is one character, `tab` or `blank`")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise _refusal("skip_rows", "cannot be negative")


def label_tables(labels: PathName | Sequence[PathName] | None) -> list[Path]:
    """The option `labels` as a list, however it was given."""
    paths = [labels] if isinstance(labels, str | os.PathLike) else labels or []
    return [Path(path) for path in paths if path]


def _refusal(option: str, rule: str) -> SettingsError:
    return SettingsError(Message(Option(option), f" {rule}."), option)
