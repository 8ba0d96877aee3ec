"""What a model without examples knows about its training bags: counts, and how they were read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Array, frozen
from .absent import Absent
from .bags import BagSet
from .schema import Schema

NO_EXAMPLES = (
    "This model does not hold its training bags. To keep them, save it with --with-examples or, "
    "in the window, tick File ▸ Keep training bags in models."
)


@dataclass(frozen=True, eq=False)
class Totals:
    """Counts over all the training bags, which reveal nothing about any one of them."""

    labels: Array  # such as the classes, or the lowest, the median and the highest number
    task: str  # its name, which so few labels would not show
    counts: list[int]  # of the bags that each of those stands for
    n_instances: int
    n_features: int
    feature_names: tuple[str, ...] | None
    has_missing: bool
    has_instance_ids: bool
    has_instance_labels: bool
    schema: Schema | None

    @classmethod
    def of(cls, bags: BagSet, task: str, labels: Array, counts: list[int]) -> Totals:
        if known := totals_behind(bags):
            return known
        return cls(
            labels,
            task,
            counts,
            bags.n_instances,
            bags.n_features,
            bags.feature_names,
            bags.has_missing,
            bags.instance_ids is not None,
            bags.instance_labels is not None,
            bags.schema,
        )

    def stand_in(self, name: str = "") -> BagSet:
        """Blank bags with these totals, to serve as a job's data and as `like` for `load`.

        Only the totals are true, so show no single bag of it: ask `is_stand_in` first.
        """
        n_bags = sum(self.counts)
        blanks = np.broadcast_to(np.array(""), self.n_instances)
        return BagSet(
            _Withheld(self),
            frozen(np.arange(n_bags + 1) * self.n_instances // n_bags),
            frozen(np.full(n_bags, "")),
            frozen(np.repeat(self.labels, self.counts)),
            instance_ids=blanks if self.has_instance_ids else None,
            instance_labels=blanks if self.has_instance_labels else None,
            feature_names=self.feature_names,
            has_missing=self.has_missing,
            name=name,
            schema=self.schema,
        )


class _Withheld(Absent):
    def __init__(self, totals: Totals) -> None:
        super().__init__((totals.n_instances, totals.n_features), NO_EXAMPLES)
        self.totals = totals

    def __reduce_ex__(self, protocol: object) -> tuple[type, tuple[Totals]]:
        return _Withheld, (self.totals,)


def is_stand_in(bags: BagSet) -> bool:
    """Whether these stand for the training bags of a model that does not hold them."""
    return isinstance(bags.store, _Withheld)


def totals_behind(bags: BagSet) -> Totals | None:
    """None unless the bags are a stand-in."""
    return bags.store.totals if isinstance(bags.store, _Withheld) else None
