"""Instances ranked by their scores, with their names, coordinates and labels."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Array, Floats, Ints
from engine.targets.classes.auc import auc_of
from engine.targets.classes.target import ClassTarget
from engine.targets.target import Outputs


@dataclass(frozen=True, eq=False)
class KeyInstances:
    """An entry per instance, the highest score first."""

    data: BagSet
    bags: Ints  # in `data`
    rows: Ints  # of its matrix
    scores: Floats
    labels: Array  # the class that the score is for
    auc: float | None  # None unless instances of that class and others are known

    @classmethod
    def ranked(
        cls, data: BagSet, bags: Ints, scores: Sequence[Floats], wanted: Ints, classes: Outputs
    ) -> KeyInstances:
        """From an array of scores and a class code per bag."""
        sizes, flat = data.sizes[bags], np.concatenate(scores)
        order = np.argsort(-flat, kind="stable")
        rows = np.concatenate([np.arange(*data.offsets[bag : bag + 2]) for bag in bags])[order]
        labels = classes.values[np.repeat(wanted, sizes)[order]]
        auc = _auc(data, rows, flat[order], labels, classes)
        return cls(data, np.repeat(bags, sizes)[order], rows, flat[order], labels, auc)

    def name(self, entry: int) -> str:
        return instance_name(self.data, int(self.bags[entry]), int(self.positions[entry]))

    @cached_property
    def positions(self) -> Ints:
        """Within the bag, from 0."""
        return np.asarray(self.rows - self.data.offsets[self.bags])

    def table(self) -> Iterator[Sequence[Any]]:
        """The header, then a row per instance."""
        first = {"rank": np.arange(len(self.rows)) + 1, "bag": self.data.ids[self.bags]}
        figures = {"score": self.scores, "score_for": self.labels}
        columns = first | instance_columns(self.data, self.rows, figures)
        yield list(columns)
        yield from zip(*(values.tolist() for values in columns.values()), strict=True)


def instance_columns(data: BagSet, rows: Ints, figures: dict[str, Array]) -> dict[str, Array]:
    """For exports: the instances' names, then the figures, then all else that is known of them."""
    positions = rows - data.offsets[np.searchsorted(data.offsets, rows, "right") - 1] + 1
    names = positions if data.instance_ids is None else data.instance_ids[rows]
    columns = {"instance": names, "position": positions, **figures}
    if data.instance_labels is not None:
        columns["instance_label"] = data.instance_labels[rows]
    if data.coordinates is not None:
        for axis, values in enumerate(data.coordinates[rows].reshape(len(rows), -1).T):
            columns["xyz"[axis] if axis < 3 else f"coordinate_{axis + 1}"] = values
    for name, values in data.carried.items():
        columns[unused_name(name, {*columns, "bag", "rank"})] = values[rows]
    return columns


def unused_name(name: str, taken: Container[str]) -> str:
    """A carried column may have the name of one of ours."""
    return unused_name(f"carried_{name}", taken) if name in taken else name


def ranks_of(scores: Floats) -> Ints:
    """From 1 for the highest. Of equal scores, the earlier comes first."""
    return np.argsort(np.argsort(-scores, kind="stable")) + 1


def instance_name(data: BagSet, bag: int, position: int) -> str:
    if data.instance_ids is None:
        return str(position + 1)
    return str(data.instance_ids[data.offsets[bag] + position])


def feature_name(data: BagSet, feature: int) -> str:
    return data.feature_names[feature] if data.feature_names else f"feature {feature + 1}"


def picture_shape(data: BagSet) -> tuple[int, int] | None:
    """If the features are named pixel_ROW_COLUMN, and fill a grid row by row."""
    names = data.feature_names or ("",)
    pattern = re.compile(r"pixel_(\d{1,4})_(\d{1,4})", re.IGNORECASE)
    matches = [pattern.fullmatch(name) for name in names]
    cells = np.array([(int(each[1]), int(each[2])) for each in matches if each])
    if len(cells) < len(names):
        return None
    height, width = (cells[-1] - cells[0] + 1).tolist()
    if height < 1 or height * width != len(cells):
        return None
    grid = np.column_stack(np.divmod(np.arange(len(cells)), width))
    return (height, width) if np.array_equal(cells - cells[0], grid) else None


def _auc(data: BagSet, rows: Ints, scores: Floats, wanted: Array, classes: Outputs) -> float | None:
    if data.instance_labels is None or not classes.labels_instances:
        return None
    own = data.instance_labels[rows].tolist()
    known = np.array([label is not None and label == label for label in own])
    values = {label for label in set(data.instance_labels.tolist()) - {None} if label == label}
    targets = wanted.tolist()
    if len(classes) == len(values) == 2:
        in_their_terms = {
            target: _positive_among(values, data, target)
            for target in set(targets)
            if not any(_same(target, each) for each in values)
        }
        targets = [in_their_terms.get(target, target) for target in targets]
    truth = np.array([_same(*pair) for pair in zip(own, targets, strict=True)])[known]
    if truth.all() or not truth.any():
        return None
    return auc_of(truth, scores[known])


def _positive_among(values: set[Any], data: BagSet, positive: object) -> Any:
    """For instances that are labelled in other terms than their bags, such as 0 and 1.

    It is the label that is commoner in positive bags than in others, or else the evident one.
    """
    theirs = ClassTarget.of(list(values)).classes
    code = theirs.positive
    if data.labels is not None:
        marked = data.instance_labels == theirs.values[code]
        inside = np.repeat([_same(label, positive) for label in data.labels.tolist()], data.sizes)
        outside = np.repeat(data.labelled, data.sizes) & ~inside
        if inside.any() and outside.any() and marked[inside].mean() < marked[outside].mean():
            code = 1 - code
    return theirs.values[code]


def _same(one: object, other: object) -> bool:
    return bool(one == other) or str(one) == str(other)
