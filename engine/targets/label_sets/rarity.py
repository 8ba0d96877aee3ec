"""Labels that are too rare, or too common, to be both learned and tested."""

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.data.label_sets import label_names, label_values
from engine.runtime.arrays import Ints
from engine.runtime.notices import Notice, NoticeKind

TOO_RARE = NoticeKind("label_too_rare", "{fact}, so it cannot be tested and gets no scores.")


def too_rare(data: BagSet, bags: Ints) -> dict[int, Notice]:
    """By their positions, the labels that have fewer than two of these bags, or groups, a side."""
    if not (names := label_names(data.labels)):
        return {}
    assert data.labels is not None
    groups = group_numbers(data, bags)
    units = bags if groups is None or not groups.any() else groups
    facts = (
        _shortage(name, values, units)
        for name, values in zip(names, label_values(data.labels[bags], names).T, strict=True)
    )
    return {label: TOO_RARE(fact=fact) for label, fact in enumerate(facts) if fact}


def _shortage(name: str, values: Ints, units: Ints) -> str:
    for value, verb in ((1, "has"), (0, "is known to lack")):
        side = units[values == value]
        if len(np.unique(side)) < 2:
            who = {0: "No bag", 1: "Only one bag"}.get(len(side), "Only one group")
            return f"{who} {verb} the label {name!r}"
    return ""
