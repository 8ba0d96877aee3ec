"""One numbering for every bag that a run has to do with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.features import matched_features
from engine.data.stand_in import is_stand_in
from engine.data.targets import HIGHER, look_like_numbers, number_text, read_numbers
from engine.evaluation.job import Job
from engine.evaluation.protocols import NewBags
from engine.evaluation.result import Result
from engine.methods.contract.capabilities import ExplainsVotes
from engine.runtime.arrays import Array, Bools, Floats, Ints


def is_voted(job: Job) -> bool:
    """Whether its predictions can be explained by their voters."""
    if is_stand_in(job.data):
        return False
    return job.declaration.offers(ExplainsVotes) and not job.is_regression


@dataclass(frozen=True, eq=False)
class BagIndex:
    """The data's bags, followed by those of the second file if the run classified one.

    Labels that are numbers are drawn as two classes: the higher half, and then the lower.
    """

    data: BagSet
    new: BagSet | None
    ids: Array
    sizes: Ints
    classes: tuple[str, ...]
    codes: Ints  # of the label, or -1
    predicted: Ints  # in the first repeat, or -1
    numbers: Floats | None = None  # the labels, then the predictions; NaN where there is none

    @classmethod
    def of(cls, data: BagSet, result: Result | None = None) -> BagIndex:
        labels, values = data.labels, list(data.class_counts())
        if is_stand_in(data):  # it has no bag to show
            data = data[:0]
        second = result is not None and isinstance(result.job.protocol, NewBags)
        new = result.queried if result and second else None
        parts = [data] if new is None else [data, new]
        ids = np.concatenate([part.ids for part in parts])
        sizes = np.concatenate([part.sizes for part in parts])
        asked = result.bags + (len(data) if second else 0) if result else None
        if result.job.is_regression if result else look_like_numbers(data.labels):
            numbers = np.full((2, len(ids)), np.nan)
            numbers[0, : len(data)] = read_numbers(() if data.labels is None else data.labels)
            middle = np.nanmedian(read_numbers(() if labels is None else labels))
            if result:
                numbers[:, asked] = result.numbers, result.answers.predictions
            halves = np.where(np.isnan(numbers), -1, numbers <= middle)
            names = f"Above {middle:.4g}", f"Up to {middle:.4g}"
            return cls(data, new, ids, sizes, names, halves[0], halves[1], numbers)
        values = values if result is None else result.classes.values.tolist()
        codes, predicted = np.full(len(ids), -1), np.full(len(ids), -1)
        if data.labels is not None:
            code_of = {value: code for code, value in enumerate(values)}
            codes[: len(data)] = [code_of.get(label, -1) for label in data.labels.tolist()]
        if result:
            codes[asked], predicted[asked] = result.truth, result.answers.codes
        return cls(data, new, ids, sizes, tuple(map(str, values)), codes, predicted)

    @property
    def first_queried(self) -> int:
        """The number of the first bag of `Result.queried`."""
        return 0 if self.new is None else len(self.data)

    @property
    def wrong(self) -> Bools:
        differ = (self.codes >= 0) & (self.predicted >= 0) & (self.codes != self.predicted)
        return np.asarray(differ & (self.numbers is None))

    def label(self, bag: int) -> str:
        if self.codes[bag] < 0:
            return "–"
        return (
            self.classes[self.codes[bag]] if self.numbers is None else f"{self.numbers[0, bag]:g}"
        )

    def prediction(self, bag: int) -> str:
        """Of a bag that has one."""
        if self.numbers is None:
            return self.classes[int(self.predicted[bag])]
        return number_text(self.numbers[1, bag])

    def scored_for(self, code: int) -> str:
        return self.classes[code] if self.numbers is None else HIGHER

    def facts(self) -> dict[str, Array]:
        """The bag columns and the group, by name. A bag whose file lacks one has None."""
        found: dict[str, Array] = {}
        for part, start in ((self.data, 0), (self.new, len(self.data))):
            if part is None or len(part) == 0:
                continue
            columns = dict(part.bag_columns)
            if part.groups is not None:
                columns.setdefault("Group", part.groups)
            for name, values in columns.items():
                column = found.setdefault(name, np.full(len(self.ids), None, object))
                column[start : start + len(part)] = values.tolist()
        return found

    def together(self) -> BagSet:
        if self.new is None:
            return self.data
        data = self.data
        new = matched_features(self.new, data.feature_names, data.n_features)
        return data.followed_by(new) if len(data) else new
