"""One numbering for every bag that a run has to do with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.features import matched_features
from engine.data.stand_in import is_stand_in
from engine.evaluation.job import Job
from engine.evaluation.protocols import NewBags
from engine.evaluation.result import Result
from engine.methods.contract.capabilities import ExplainsVotes
from engine.runtime.arrays import Array, Bools, Ints
from engine.targets.registry import task_for
from engine.targets.reporter import ShownLabels


def is_voted(job: Job) -> bool:
    """Whether its predictions can be explained by their voters."""
    if is_stand_in(job.data):
        return False
    return job.declaration.offers(ExplainsVotes) and job.prediction_task.can_be_voted_on


@dataclass(frozen=True, eq=False)
class BagIndex:
    """The data's bags, followed by those of the second file if the run classified one."""

    data: BagSet
    new: BagSet | None
    ids: Array
    sizes: Ints
    shown: ShownLabels

    @classmethod
    def of(cls, data: BagSet, result: Result | None = None) -> BagIndex:
        training = data
        if is_stand_in(data):  # it has no bag to show
            data = data[:0]
        second = result is not None and isinstance(result.job.protocol, NewBags)
        new = result.queried if result and second else None
        parts = [data] if new is None else [data, new]
        ids = np.concatenate([part.ids for part in parts])
        sizes = np.concatenate([part.sizes for part in parts])
        tested = result.bags + (len(data) if second else 0) if result else np.empty(0, np.int64)
        reporter = (result.task if result else task_for(data)).reporter
        shown = reporter.shown_labels(training, data.labels, len(ids), result, tested)
        return cls(data, new, ids, sizes, shown)

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the groups that bags are coloured by: the classes, or ranges of numbers."""
        return self.shown.names

    @property
    def codes(self) -> Ints:
        """Per bag, the group of its label, or -1."""
        return self.shown.codes

    @property
    def predicted(self) -> Ints:
        """Per bag, the group of its prediction in the first repeat, or -1."""
        return self.shown.predicted

    @property
    def first_queried(self) -> int:
        """The number of the first bag of `Result.queried`."""
        return 0 if self.new is None else len(self.data)

    @property
    def wrong(self) -> Bools:
        return self.shown.wrong

    def instance(self, bag: int, position: int) -> tuple[BagSet, int]:
        """The set that holds it, and its row there."""
        if self.new is not None and bag >= self.first_queried:
            return self.new, int(self.new.offsets[bag - self.first_queried] + position)
        return self.data, int(self.data.offsets[bag] + position)

    def label(self, bag: int) -> str:
        return "–" if self.codes[bag] < 0 else self.shown.label(bag)

    def prediction(self, bag: int) -> str:
        """Of a bag that has one."""
        return self.shown.prediction(bag)

    def scored_for(self, code: int) -> str:
        return self.shown.output_name(code)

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
