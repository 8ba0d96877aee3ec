"""CSV, with a row per instance."""

import csv
import io
import re
from typing import IO, Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.split_columns import names_split
from engine.formats.applying.bag_set import POINT_ZERO
from engine.formats.guessing.layouts import feature_values
from engine.formats.guessing.leaks.questions import questionable_features
from engine.formats.text.cell_values import as_literal, may_mean_unknown, word_in
from engine.formats.text.column_names import (
    CARRIED_MARK,
    LABEL_MARK,
    mentions_label,
    names_group,
    names_key,
    names_site,
    normalized,
    role_by_name,
)
from engine.formats.text.survival_names import survival_name
from engine.formats.text.table_bounds import COMMENT_MARKS, TOTALS
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .label_columns import label_columns
from .text_rows import each_bag, feature_names, number_list


def _cell(value: Any, *, literal: bool = False) -> str:
    """Text that would not read back as it is, or that a spreadsheet would compute, is quoted."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    risky = (
        word_in(value) != value
        or may_mean_unknown(value)
        or (value.startswith(("=", "+", "-", "@", *COMMENT_MARKS)) and not value[1:].isdigit())
        or POINT_ZERO.fullmatch(value)
        or value.strip(" :").casefold() in TOTALS
        or any(mark in value for mark in "\r\0")
    )
    return as_literal(value) if risky or literal else value


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()[:-1]


def _could_pass_for_no_feature(data: BagSet, feature: int, name: str) -> bool:
    """Whether the reader might give this feature another role, unless its name is quoted."""
    if role_by_name(name) is not None or normalized(name) in ("x", ""):
        return True
    if names_group(name) or names_site(name) or names_key(name):
        return True
    if mentions_label(name) or names_split(name) or name.startswith((CARRIED_MARK, LABEL_MARK)):
        return True
    if survival_name(name) is not None:
        return True
    if feature not in (1, data.n_features - 1):
        return False
    values = feature_values(data, feature)
    return len(np.unique(values[~np.isnan(values)])) == 2


def write(data: BagSet, file: IO[bytes], monitor: Monitor) -> None:
    ids = data.ids.tolist()
    if len(set(ids)) < len(ids):
        raise DataError("Some bags share a name, so CSV would merge them. Write ARFF or .npz.")
    labels = [None] * len(data) if data.labels is None else data.labels.tolist()
    several = {
        name: number_list(values, "").split(",") for name, values in label_columns(data).items()
    }
    per_bag: dict[str, list[Any]] = (
        {"bag": ids, **several} if several else {"bag": ids, "label": labels}
    )
    if data.groups is not None:
        per_bag["group"] = data.groups.tolist()
    per_instance = {
        name: values.tolist()
        for name, values in (
            ("instance", data.instance_ids),
            ("instance_label", data.instance_labels),
        )
        if values is not None
    }
    if data.coordinates is not None:
        axes = data.coordinates.reshape(data.n_instances, -1).T.tolist()
        per_instance |= {f"coordinate_{number}": axis for number, axis in enumerate(axes, 1)}
    per_instance |= {CARRIED_MARK + name: each.tolist() for name, each in data.carried.items()}
    questionable = questionable_features(data)
    names = [
        _cell(
            name, literal=feature in questionable or _could_pass_for_no_feature(data, feature, name)
        )
        for feature, name in enumerate(feature_names(data))
    ]
    file.write(f"{_csv_line([*per_bag, *per_instance, *names])}\n".encode())
    for index, rows in each_bag(data, monitor):
        lead = [
            values[index] if name in several else _cell(values[index])
            for name, values in per_bag.items()
        ]
        if isinstance(label := labels[index], str) and re.fullmatch(r"(?:\+|-?0)\d+", label):
            lead[1] = as_literal(label)  # or 01 would be the class 1
        for row, features in enumerate(data[index], rows.start):
            about = _csv_line(lead + [_cell(values[row]) for values in per_instance.values()])
            file.write(f"{about},{number_list(features, 'NaN')}\n".encode())
