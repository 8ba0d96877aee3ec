"""`Schema`: how a set of bags was read, with nothing left to guess."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from engine.runtime.limits import check_features

# Units of coordinates that are no pixels.
MICROMETRES = "um"
TILES = "tiles"  # a tile's column and row in its slide's grid
EVERY_FILE = "*"  # the key of decisions that hold for each file without its own


class Role(StrEnum):
    """What a column is for. Each value is also the option of `load` that assigns it."""

    BAG = "bag"
    LABEL = "label"
    TIME = "time"
    EVENT = "event"
    FOLLOW_UP = "follow_up"
    INSTANCE = "instance"
    INSTANCE_LABEL = "instance_label"
    GROUP = "group"
    COORDINATE = "coordinates"
    FEATURE = "keep"
    CARRY = "carry"
    IGNORE = "ignore"


class ColumnSchema(NamedTuple):
    name: str | None
    role: Role
    categories: tuple[str, ...] | None = None  # of a column that gives a 0/1 feature for each


@dataclass(frozen=True)
class UsedSource:
    """The plug-in that made the instances."""

    name: str
    settings: Mapping[str, Any]  # all of them, so that a new default changes nothing
    package: str = ""  # that provides it; empty for ours


@dataclass(frozen=True)
class Schema:
    """How bags were read, as `BagSet.schema`. Projects, models and .npz files store it.

    A reopened project and new bags (`load(..., like=bags)`) are read by it.

    Attributes
    ----------
    columns : tuple
        For each column of the file and its label tables: its `name`, its `role`, and its
        `categories` if it gives a 0/1 feature for each.
    layout : str
        The order of a table's columns, such as "LB*" for label, bag and features. Empty where the
        file's structure sets them apart.
    decisions : dict
        For each file, what its reader settled: the format, encoding, delimiter, header line, sheet,
        variable, words for missing values, companion files, class sub-folders, the bags that a
        label table names, and so on. The key of the file or folder that was opened is "".
    index_base : {0, 1} or None
        The number of the first feature in sparse `index:value` rows.
    index_base_is_assumed : bool
        Whether `index_base` is only what is usual, since the training file's was not recorded.
    encoding, missing, padding, label_above, instance_positive
        The options of `load` that applied.
    numeric_labels : bool
        Whether the labels are measurements, and so floats.
    event_codes : dict
        For each value of the event's column: 1 for the event, 0 for censoring, or -1 for unknown.
    label_codes : dict
        With several labels, such a dict for each by its name: 1 is yes, and 0 is no.
    labels_from_instances : bool
        Whether a bag's label is derived from its instances' labels.
    has_label_table : bool
        Whether the labels came from outside the file.
    unit : str
        Of the coordinates, such as "px", "um" or "tiles". Empty if it is unknown.
    centred : bool
        Whether the coordinates are the centres of tiles, and not their top left corners.
    microns_per_pixel : float or None
        The option of `load`.
    source : object or None
        The `name`, `settings` and `package` of the `Source` that made the instances.
    original : Schema or None
        For an .npz file that `save` wrote, how its bags were first read.
    """

    columns: tuple[ColumnSchema, ...] = field(default=(), repr=False)
    layout: str = ""
    # Stored schemas may lack a field, so its default must mean the reading without that field.
    decisions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    index_base: int | None = None
    index_base_is_assumed: bool = False
    encoding: str | None = None
    missing: str | None = None
    padding: str | None = None
    label_above: float | None = None
    instance_positive: str | None = None
    numeric_labels: bool = False
    event_codes: Mapping[str, int] = field(default_factory=dict)
    label_codes: Mapping[str, Mapping[str, int]] = field(default_factory=dict, repr=False)
    labels_from_instances: bool = False
    has_label_table: bool = False
    unit: str = ""
    centred: bool = False
    microns_per_pixel: float | None = None
    source: UsedSource | None = None
    original: Schema | None = None

    @property
    def roles(self) -> list[Role]:
        return [column.role for column in self.columns]

    def columns_of(self, role: Role) -> list[int]:
        """The positions of the columns with this role."""
        return [position for position, column in enumerate(self.columns) if column.role == role]

    def column_of(self, role: Role) -> int | None:
        """The position of the first column with this role."""
        return next(iter(self.columns_of(role)), None)

    def for_new_bags(self) -> Schema:
        """The schema that new bags follow. They are written like the file before any conversion.

        The decisions are left out: they are about the training files, and name them.
        """
        if self.original is None:
            return replace(self, decisions={})
        missing = self.original.missing if self.missing == "refuse" else self.missing
        return replace(self.original, missing=missing)

    def to_json(self) -> dict[str, Any]:
        """As plain values. A run of equal columns, as in an array, is stored once with a count."""
        stored = {each.name: getattr(self, each.name) for each in fields(self)}
        return stored | {
            "columns": [[*column, len(list(run))] for column, run in groupby(self.columns)],
            "decisions": _decisions_to_json(self.decisions),
            "source": self.source and asdict(self.source),
            "original": self.original and self.original.to_json(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Schema:
        """The inverse of `to_json`. Damaged values raise an error."""
        plain = {name: stored[name] for name in _JSON_KINDS if name in stored}
        for name, value in plain.items():
            if not isinstance(value, _JSON_KINDS[name]):
                raise ValueError(f"the schema's {name} is of the wrong kind")
        if stored["index_base"] not in (None, 0, 1):
            raise ValueError("the schema's first index is neither 0 nor 1")
        source, original = stored["source"], stored["original"]
        return cls(
            **plain,
            decisions={
                str(file): dict(decided)
                for decided, files in stored.get("decisions", [])
                for file in files
            },
            columns=_columns_from_json(stored["columns"]),
            event_codes=_codes_from_json(stored.get("event_codes", {})),
            label_codes={
                name: _codes_from_json(codes)
                for name, codes in stored.get("label_codes", {}).items()
            },
            source=None
            if source is None
            else UsedSource(str(source["name"]), dict(source["settings"]), str(source["package"])),
            original=None if original is None else cls.from_json({**original, "original": None}),
        )


_JSON_KINDS: dict[str, Any] = {
    **dict.fromkeys(("layout", "unit"), str),
    **dict.fromkeys(("encoding", "missing", "padding", "instance_positive"), str | None),
    **dict.fromkeys(("numeric_labels", "labels_from_instances", "has_label_table"), bool),
    **dict.fromkeys(("index_base_is_assumed", "centred"), bool),
    "index_base": int | None,
    **dict.fromkeys(("label_above", "microns_per_pixel"), int | float | None),
}


def _decisions_to_json(decisions: Mapping[str, Mapping[str, Any]]) -> list[Any]:
    """Each set of decisions once, with its files. Those in a folder are mostly alike."""
    files_by_text = defaultdict(list)
    for file, decided in decisions.items():
        files_by_text[json.dumps(decided)].append(file)
    return [[json.loads(text), files] for text, files in files_by_text.items()]


def _codes_from_json(codes: Mapping[str, Any]) -> dict[str, int]:
    if any(code not in (-1, 0, 1) for code in codes.values()):
        raise ValueError("a value in the schema means neither yes nor no")
    return {word: int(code) for word, code in codes.items()}


def _columns_from_json(runs: list[Any]) -> tuple[ColumnSchema, ...]:
    check_features(sum(abs(run[-1]) for run in runs) // 2, "columns")  # some are no features
    columns = []
    for name, role, categories, count in runs:
        column = ColumnSchema(
            None if name is None else str(name),
            Role(role),
            None if categories is None else tuple(map(str, categories)),
        )
        columns += [column] * count
    return tuple(columns)
