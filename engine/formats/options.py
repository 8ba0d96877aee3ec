"""The options of `load`, each declared once. Those that are left out are guessed.

The keyword and its check, the flags, `help(load)`, the import dialog's controls and what a model
carries over to new bags all come from these declarations.
"""
# ruff: noqa: RUF009  (the calls in the defaults make fields)

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

from engine.data.bags import BagSet
from engine.data.schema import Role as Role
from engine.data.schema import Schema
from engine.runtime.errors import SettingsError
from engine.sources.registry import SOURCES, source_parameters
from .option_kinds import Kind, LoadOption, Scope

# A column's name, or its number counted from 1.
ColumnKey: TypeAlias = str | int
PathName: TypeAlias = str | os.PathLike[str]

NO_COLUMN = "none"
NO_SOURCE = "none"
ALL_FOLDERS = "all"
ALL_LABELS = "all"
SURVIVAL_ROLES = (Role.TIME, Role.EVENT, Role.FOLLOW_UP)
LABELLING_ROLES = (Role.LABEL, *SURVIVAL_ROLES)
# Beside a label table, the number given for one of these counts that table's columns.
BAG_ROLES = (*LABELLING_ROLES, Role.GROUP)
# Each is for one column, but there may be several labels.
SINGLE_ROLES = (Role.BAG, *LABELLING_ROLES, Role.INSTANCE, Role.INSTANCE_LABEL, Role.GROUP)
_INTERNAL = ("sketch", "may_download", "has_plain_label")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "blank": " ", "space": " ", "comma": ","}


def _is_delimiter(value: Any) -> bool:
    is_character = isinstance(value, str) and len(value) == 1 and value.isascii()
    return is_character and value not in '"\r\n\0'


def _option(*words: Any, default: Any = None, **details: Any) -> Any:
    return field(default=default, metadata={"option": LoadOption(*words, **details)})


def _role(title: str, help: str, kind: Kind = Kind.COLUMN, remedy: str = "") -> Any:
    default = () if kind == Kind.COLUMNS else None
    return _option(title, help, kind, "COLUMN", Scope.MEANING, default=default, remedy=remedy)


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `load`."""

    bag: ColumnKey | None = _role(
        "Bag",
        "The column that groups the rows into bags.",
        remedy="Click the role above the right column and choose Bag.",
    )
    label: ColumnKey | tuple[ColumnKey, ...] | None = _role(
        "Label",
        "The column of bag labels, or `none`. Several yes-or-no columns, such as `A,B,C` or `all`, "
        "are predicted at once.",
        Kind.ONE_OR_MORE_COLUMNS,
        "Click the role above a column, and choose Label if it is the one.",
    )
    time: ColumnKey | None = _role(
        "Time",
        "For survival, the column of times to the event or to censoring.",
        remedy="Click the role above the right column and choose Time.",
    )
    event: ColumnKey | None = _role(
        "Event",
        "For survival, the column in which 1 is the event and 0 is censoring. `COLUMN=VALUE` names "
        "another value for the event, as in `censored=0`. With `none`, times are plain numbers.",
        remedy="Click the role above the right column and choose Event.",
    )
    follow_up: ColumnKey | None = _role(
        "Follow-up",
        "For survival, the times of the censored bags, if they have a column of their own.",
        remedy="Give the events' times the role Time, and the others the role Follow-up.",
    )
    instance: ColumnKey | None = _role("Instance id", "The column of instance names, or `none`.")
    instance_label: ColumnKey | None = _role(
        "Instance label", "The column of instance labels, or `none`."
    )
    group: ColumnKey | None = _role(
        "Group", "The column that groups the bags, such as the patient, or `none`."
    )
    coordinates: Sequence[ColumnKey] = _role(
        "Coordinate", "Columns that say where an instance lies.", Kind.COLUMNS
    )
    keep: Sequence[ColumnKey] = _role(
        "Feature", "Columns that are features, whatever they look like.", Kind.COLUMNS
    )
    carry: Sequence[ColumnKey] = _role(
        "Carry along",
        "Columns of text, such as SMILES, to take along to the exports.",
        Kind.COLUMNS,
    )
    ignore: Sequence[ColumnKey] = _role(
        "Ignore",
        "Columns to leave out.",
        Kind.COLUMNS,
        "Mend the file, or click the role above that column to change it. Text among numbers can "
        "also count as missing, under “Missing values”.",
    )
    splits: ColumnKey | Sequence[ColumnKey] | None = _option(
        "Splits",
        "Columns to split the bags by, such as folds or sites. They go to `bag_columns`, and are "
        "never features.",
        Kind.COLUMNS,
        has_flag=False,  # the flags that use such columns set it
    )
    header: bool | None = _option(
        "First row",
        "Whether the first row names the columns.",
        Kind.SWITCH,
        scope=Scope.FOLDER,
        offers={"Column names": True, "Data": False},
        applies_to="tables",
        remedy="Say which under “First row”.",
    )
    delimiter: str | None = _option(
        "Delimiter",
        "One character, `tab` or `blank`.",
        placeholder="CHARACTER",
        scope=Scope.FOLDER,
        offers={"Comma": ",", "Semicolon": ";", "Tab": "\t", "Blanks": " ", "Bar": "|"},
        rule=(_is_delimiter, "is one character, `tab` or `blank`"),
        applies_to="tables saved as text",
        remedy="Mend the file, or set “Delimiter” or “Lines to skip”.",
        changes_columns=True,
    )
    decimal: str | None = _option(
        "Decimal mark",
        "The decimal mark: a point or a comma.",
        placeholder="MARK",
        scope=Scope.FOLDER,
        offers={"Point: 1.5": ".", "Comma: 1,5": ","},
        rule=(lambda mark: mark in (".", ","), "is a point or a comma"),
        applies_to="tables",
        remedy="Say which under “Decimal mark”.",
    )
    encoding: str | None = _option(
        "Encoding",
        "The text's encoding, such as cp1251.",
        offers={
            "UTF-8": "utf-8",
            "UTF-16": "utf-16",
            "Western European": "cp1252",
            "Central European": "cp1250",
            "Cyrillic": "cp1251",
            "Greek": "cp1253",
            "Turkish": "cp1254",
            "Japanese": "cp932",
            "Simplified Chinese": "gbk",
            "Traditional Chinese": "cp950",
            "Korean": "cp949",
            "Mac Roman": "mac-roman",
        },
        applies_to="text files",
        remedy="Choose it under “Encoding”.",
    )
    transposed: bool | None = _option(
        "Instances are",
        "Whether arrays hold an instance in each column.",
        Kind.SWITCH,
        scope=Scope.FOLDER,
        offers={"Rows": False, "Columns": True},
        applies_to="arrays whose layout leaves that open",
        remedy="Say which under “Instances are”.",
        changes_columns=True,
    )
    missing: str = _option(
        "Missing values",
        "What to do about missing values; by default, refuse them. With `fill` they stay NaN, and "
        "each model fills them from its own training instances. Infinite values, and text among "
        "numbers, count as missing.",
        default="refuse",
        scope=Scope.MEANING,
        allowed=("refuse", "drop-rows", "drop-features", "fill"),
        offers={
            "Drop their rows": "drop-rows",
            "Drop their features": "drop-features",
            "Fill from training data": "fill",
        },
        remedy="Choose what to do under “Missing values”.",
    )
    unknown: str | None = _option(
        "Words for unknown",
        "Words that stand for an unknown label or value, with commas between them; or `none`. By "
        "default they are the usual ones, such as `--` and `[Not Available]`.",
        placeholder="WORDS",
        scope=Scope.FOLDER,
        offers={"None: all are values": "none"},
        rule=(lambda words: isinstance(words, str), "is words with commas between them"),
    )
    padding: str | None = _option(
        "Padding",
        "Whether rows of zeros that end a bag are instances. By default a mask or lengths decide.",
        scope=Scope.MEANING,
        allowed=("keep", "drop"),
        offers={"Drop rows of zeros": "drop", "Keep every row": "keep"},
    )
    sheet: str | None = _option(
        "Sheet or file",
        "The worksheet, or the file inside a zip archive.",
        applies_to="workbooks, and zip archives with a file of that name",
        remedy="Choose one under “Sheet or file”.",
        changes_columns=True,
    )
    variable: str | None = _option(
        "Variable",
        "The MATLAB, HDF5 or .npz variable that holds the features.",
        scope=Scope.FOLDER,
        applies_to="MATLAB, HDF5 and .npz files with a choice of arrays",
        remedy="Choose one under “Variable”.",
        changes_columns=True,
    )
    instance_positive: str | int | None = _option(
        "Deciding label",
        "If the labels are per instance, the one that decides its bag.",
        placeholder="LABEL",
        scope=Scope.MEANING,
        remedy="Rename one if two bags share that name. If the labels are per instance, choose "
        "the “Deciding label”.",
    )
    subfolder: str | None = _option(
        "Sub-folder",
        "The sub-folder with the features, where several hold the same bags; or `all`.",
        scope=Scope.FOLDER,
        applies_to="folders with a file per bag",
        remedy="Choose one under “Sub-folder”.",
        changes_columns=True,
    )
    bag_axis: int | None = _option(
        "Axis of the bags",
        "The axis of a 3-D array that holds the bags.",
        Kind.COUNT,
        allowed=(1, 2, 3),
        applies_to="3-D arrays",
        remedy="Choose one under “Axis of the bags”.",
        changes_columns=True,
    )
    index_base: int | None = _option(
        "First index",
        "The number of the first feature in sparse `index:value` rows.",
        Kind.COUNT,
        allowed=(0, 1),
        offers={"0": 0, "1": 1},
        applies_to="sparse `index:value` rows",
        remedy="Say which under “First index”.",
    )
    skip_rows: int | None = _option(
        "Lines to skip",
        "The number of lines above the table.",
        Kind.COUNT,
        "N",
        rule=(lambda count: count >= 0, "cannot be negative"),
        applies_to="tables",
        remedy="Mend the file, or set “Lines to skip”.",
    )
    label_above: float | None = _option(
        "Label 1 above",
        "Turns a numeric label, such as pIC50, into two classes: 1 above this value, and else 0.",
        Kind.NUMBER,
        "X",
        Scope.MEANING,
        remedy="Choose another label, or empty that field.",
    )
    labels: PathName | Sequence[PathName] | None = _option(
        "Label table",
        "A table of bag names and labels. Several are joined on the columns that they share.",
        Kind.FILES,
        "FILE",
        Scope.FOLDER,
        remedy="Choose one under “Label table”.",
        changes_columns=True,
    )
    stream: bool | None = _option(
        "Leave on disk",
        "Whether .npy, .npz, .pt and .h5 features stay on disk. By default they do if large.",
        Kind.SWITCH,
        applies_to="bags in .npy, .npz, .pt and .h5 files that are not packed",
    )
    source: str | None = _option(
        "Source",
        "The plug-in that turns raw material, such as pictures, into instances; or `none`. Its "
        "settings are further options.",
        rule=(lambda name: isinstance(name, str), "is the name of a source"),
        remedy="Choose one under “Source”.",
        changes_columns=True,
    )
    slides: PathName | None = _option(
        "Slides",
        "The folder with the slide pictures that ready-made features were made from. They are "
        "found by the bags' names, and shown under the heat map.",
        Kind.FOLDER,
        "FOLDER",
        Scope.FOLDER,
        remedy="Open the data without “Slides”.",
    )
    microns_per_pixel: float | None = _option(
        "Slides' own µm per pixel",
        "The size of a slide's own pixels in micrometres, where no file states it.",
        Kind.NUMBER,
        "X",
        Scope.FOLDER,
        rule=(lambda microns: microns > 0, "must be above 0"),
    )
    like: BagSet | None = _option(
        "Training bags",
        "The training bags, if these are new bags to classify. They are read by the same `Schema`, "
        "and their features are matched to those of the training bags.",
        Kind.BAGS,
        has_flag=False,
    )
    # For the window. With `sketch`, a source that has one reads nothing, and the features are
    # stand-ins. Without `may_download`, a source that needs a download raises `NeedsDownload`.
    sketch: bool = False
    may_download: bool = True
    # For projects that were saved before a label could take several columns.
    has_plain_label: bool = False
    # The keywords that are settings of a source. They are checked once the source is known.
    source_settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label_tables(self) -> list[Path]:
        return label_tables(self.labels)

    @property
    def split_keys(self) -> list[ColumnKey]:
        """The option `splits` as a list, however it was given."""
        if self.splits is None:
            return []
        if isinstance(self.splits, list | tuple):
            return list(self.splits)
        return [cast(ColumnKey, self.splits)]

    def following(self, schema: Schema) -> Options:
        """With what a stored schema says in place of today's defaults."""
        return replace(
            self,
            missing=schema.missing or self.missing,
            padding=schema.padding,
            label_above=schema.label_above,
            microns_per_pixel=schema.microns_per_pixel,
            source=schema.source.name if schema.source else NO_SOURCE,
            source_settings={
                **self.source_settings,
                **(schema.source.settings if schema.source else {}),
            },
        )

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Options:
        settings = {n: v for n, v in given.items() if n not in (*LOAD_OPTIONS, *_INTERNAL)}
        _check_are_settings(settings, given.get("source"))
        values = {n: v for n, v in given.items() if n in LOAD_OPTIONS and v is not None}
        if isinstance(delimiter := values.get("delimiter"), str):
            values["delimiter"] = _DELIMITER_NAMES.get(delimiter, delimiter)
        values = {name: LOAD_OPTIONS[name].check(name, value) for name, value in values.items()}
        if (like := values.get("like")) is not None:
            values = _inherited_from(like) | values
        return cls(
            **values,
            **{name: given[name] for name in _INTERNAL if name in given},
            source_settings={
                name: os.fspath(value) if isinstance(value, os.PathLike) else value
                for name, value in settings.items()
                if value is not None
            },
        )


LOAD_OPTIONS: dict[str, LoadOption] = {
    each.name: each.metadata["option"] for each in fields(Options) if each.metadata
}


def training_schema(options: Options) -> Schema:
    """That of the training bags. It is blank without any, or if they were not read from a file."""
    like = options.like
    return Schema() if like is None or like.schema is None else like.schema.for_new_bags()


def options_in(*scopes: Scope) -> list[str]:
    return [name for name, option in LOAD_OPTIONS.items() if option.scope in scopes]


def documented_options() -> str:
    """The options as entries of a docstring's Parameters."""
    lines = []
    for name, option in LOAD_OPTIONS.items():
        kind = "{" + ", ".join(map(repr, option.allowed)) + "}"
        lines.append(f"{name} : {kind if option.allowed else option.kind.value}, optional")
        lines += [f"    {line}" for line in textwrap.wrap(option.help, 88)]
    return "\n".join(lines)


def label_tables(labels: PathName | Sequence[PathName] | None) -> list[Path]:
    """The option `labels` as a list, however it was given."""
    paths = [labels] if isinstance(labels, str | os.PathLike) else labels or []
    return [Path(path) for path in paths if path]


def _inherited_from(like: BagSet) -> dict[str, Any]:
    """New bags' missing values and padding are treated like those of their training bags."""
    schema = training_schema(Options(like=like))
    usual = "fill" if like.has_missing else "refuse"
    return {"missing": schema.missing or usual, "padding": schema.padding}


def _check_are_settings(names: Iterable[str], source: Any) -> None:
    for name in names:
        if source not in (None, NO_SOURCE) and source not in list(SOURCES):
            return  # reading says that the source is missing, and a project opens all the same
        if name not in source_parameters():
            known = ", ".join([*LOAD_OPTIONS, *source_parameters()])
            raise SettingsError(f"There is no option {name!r}, only {known}.", name)
