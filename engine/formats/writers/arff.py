"""Relational ARFF, with the three attributes that Weka's multi-instance learners expect."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.formats.errors import shown
from engine.formats.options import Role
from engine.formats.readers.arff import EXTRAS_MARK
from engine.formats.text.arff_syntax import quoted
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .label_columns import TIME, label_columns
from .text_rows import each_bag, feature_names, number_list

# Weka takes a test file only if it declares the same values as the training file, and the bag's id
# must be nominal. So ids are numbers from a list that is always the same; names go in comments.
_FEWEST_IDS = 10_000
_USUAL_CLASSES = (["0", "1"], ["-1", "1"])


def write(data: BagSet, file: Any, monitor: Monitor, like: BagSet | None = None) -> None:
    names = feature_names(data)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise DataError(f"Two features are named {shown(twice)}, which ARFF forbids. Write CSV.")
    n_ids = max(_FEWEST_IDS, 10 ** len(str(len(data) - 1)))
    attributes, labels = _label_attributes(data, like)
    header = [
        f"@relation {quoted(data.name or 'bags')}",
        f"@attribute bag_id {{{','.join(map(str, range(1, n_ids + 1)))}}}",
        "@attribute bag relational",
        *(f"  @attribute {quoted(name)} numeric" for name in names),
        "@end bag",
        *attributes,
        "@data\n",
    ]
    file.write("\n".join(header).encode())
    for index, rows in each_bag(data, monitor):
        extras = {
            role: np.asarray(values[part]).tolist()
            for role, values, part in (
                (Role.BAG, data.ids, index),
                (Role.GROUP, data.groups, index),
                (Role.INSTANCE, data.instance_ids, rows),
                (Role.INSTANCE_LABEL, data.instance_labels, rows),
                (Role.COORDINATE, data.coordinates, rows),
            )
            if values is not None
        }
        if data.carried:
            extras[Role.CARRY] = {name: each[rows].tolist() for name, each in data.carried.items()}
        file.write(f"{EXTRAS_MARK}{json.dumps(extras, default=str)}\n".encode())
        if data.is_sparse:
            lines = _sparse_lines(data.matrix[rows])
        else:
            lines = (number_list(row, "?") for row in data[index])
        instances = "\\n".join(lines)
        file.write(f'{index + 1},"{instances}",{labels[index]}\n'.encode())


def _label_attributes(data: BagSet, like: BagSet | None) -> tuple[list[str], list[str]]:
    """Their declarations, and each bag's values."""
    if columns := label_columns(data, like):
        declared = [
            f"@attribute {quoted(n)} {'numeric' if n == TIME else '{0,1}'}" for n in columns
        ]
        return declared, [number_list(row, "?") for row in np.column_stack([*columns.values()])]
    classes = [quoted(str(label)) for label in _classes(data, like)]
    labels = [None] * len(data) if data.labels is None else data.labels.tolist()
    values = ["?" if label is None else quoted(str(label)) for label in labels]
    return [f"@attribute class {{{','.join(classes)}}}"], values


def _classes(data: BagSet, like: BagSet | None) -> list[str]:
    """With those of the training bags, which a test file may lack."""
    own = [str(label) for label in data.class_counts()]
    if like is not None and like.labels is not None:
        return list(dict.fromkeys([*_classes(like, None), *own]))
    return next((usual for usual in _USUAL_CLASSES if set(own) <= set(usual)), own)


def _sparse_lines(bag: Any) -> Iterator[str]:
    for start, end in zip(bag.indptr[:-1], bag.indptr[1:], strict=True):
        pairs = zip(
            bag.indices[start:end], number_list(bag.data[start:end], "?").split(","), strict=False
        )
        yield "{" + ",".join(f"{index} {value}" for index, value in pairs) + "}"
