"""The cells with the highest scores: their markers beside the rest's, and their share per donor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.data.matrices import densified
from engine.runtime.arrays import Array, Floats, Ints
from .key_instances import KeyInstances, feature_name

USUAL_PERCENT = 1.0
CAVEAT = (
    "Some cells always score highest. They matter only if the run does better than guessing, and "
    "their share then differs between the donors’ labels."
)
NO_TOP_CELLS = "No cells stand out: the highest scores are all equal."
_MOST_SAMPLED = 20_000


class Profile(NamedTuple):
    """A row per marker, the most different first."""

    features: Ints
    names: list[str]
    top: Floats  # medians
    rest: Floats
    differences: Floats  # in standard deviations of the rest


class Shares(NamedTuple):
    """A row per donor and label, the highest share first. Without groups, each tube is a donor."""

    donors: list[str]
    labels: list[Any]
    bags: list[list[int]]
    n_top: Ints
    n_cells: Ints

    @property
    def percents(self) -> Floats:
        return np.asarray(100 * self.n_top / self.n_cells)

    def table(self) -> Iterator[Sequence[Any]]:
        """The header, then the rows."""
        yield "donor", "label", "top_cells", "cells", "percent"
        counts = self.n_top.tolist(), self.n_cells.tolist(), self.percents.tolist()
        yield from zip(self.donors, self.labels, *counts, strict=True)


@dataclass(frozen=True, eq=False)
class TopCells:
    keys: KeyInstances  # all scored for one class
    n_top: int

    @classmethod
    def of(cls, keys: KeyInstances, percent: float = USUAL_PERCENT) -> TopCells:
        """Cells that tie with the first one left out are left out too, whatever their tube."""
        scores = keys.scores
        count = min(max(round(len(scores) * percent / 100), 1), len(scores) - 1)
        return cls(keys, int(np.count_nonzero(scores > scores[count])))

    @property
    def entries(self) -> Ints:
        """Of all the cells in `keys`."""
        return np.arange(len(self.keys.rows))

    @cached_property
    def profile(self) -> Profile:
        top, rest = (
            values_of(self.keys, sampled(part)) for part in np.split(self.entries, [self.n_top])
        )
        medians = np.median(top, axis=0), np.median(rest, axis=0)
        spreads = rest.std(axis=0)
        differences = (medians[0] - medians[1]) / np.where(spreads > 0, spreads, 1)
        order = np.argsort(-np.abs(differences), kind="stable")
        names = [feature_name(self.keys.data, feature) for feature in order]
        return Profile(order, names, medians[0][order], medians[1][order], differences[order])

    @cached_property
    def shares(self) -> Shares:
        data, owners = self.keys.data, self.keys.bags
        n_top = np.bincount(owners[: self.n_top], minlength=len(data))
        members: dict[tuple[str, Any], list[int]] = {}
        for bag in np.unique(owners).tolist():
            group = None if data.groups is None else data.groups[bag]
            label = data.labels[bag : bag + 1].tolist()[0] if data.labels is not None else None
            donor = data.ids[bag] if group is None or group == "" else group
            members.setdefault((str(donor), label), []).append(bag)
        rows = sorted(members.items(), key=lambda r: -n_top[r[1]].sum() / data.sizes[r[1]].sum())
        return Shares(
            [donor for (donor, _), _ in rows],
            [label for (_, label), _ in rows],
            [bags for _, bags in rows],
            np.array([n_top[bags].sum() for _, bags in rows]),
            np.array([data.sizes[bags].sum() for _, bags in rows]),
        )

    def summary(self, most_labels: int = 6) -> str:
        """The median share for each label, if there are few."""
        labels, percents = np.array(self.shares.labels, object), self.shares.percents
        known = sorted(set(self.shares.labels) - {None})
        if not 0 < len(known) <= most_labels:
            return ""
        parts = (f"{np.median(percents[labels == each]):.3g}% in {each}" for each in known)
        return f"Median share: {', '.join(parts)}."


def sampled(entries: Ints, most: int = _MOST_SAMPLED) -> Ints:
    """A fixed random sample, in the same order."""
    if len(entries) <= most:
        return entries
    return entries[np.sort(np.random.default_rng(0).choice(len(entries), most, replace=False))]


def values_of(keys: KeyInstances, entries: Ints) -> Array:
    return np.asarray(densified(keys.data.rows(keys.rows[entries])), np.float64)
