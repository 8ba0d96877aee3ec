"""Ranks the fragments that recur across molecules, by their scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import UNKNOWN
from engine.evaluation.result import Result
from engine.runtime.arrays import Array, Floats, Ints
from .key_instances import KeyInstances

FRAGMENT = "fragment"  # the carried column
FEWEST_MOLECULES = 2
RANKING_RULE = (
    "Fragments found in at least two molecules, ranked by their mean score less a margin that is "
    "wider for rarer ones. A * marks where a fragment was attached."
)
_MARGIN = 3  # standard errors


def has_fragments(data: BagSet) -> bool:
    return FRAGMENT in data.carried


@dataclass(frozen=True, eq=False)
class FragmentRanking:
    """A row per fragment, the best first."""

    keys: KeyInstances
    fragments: Array
    entries: list[Ints]  # of `keys`: its best occurrence in each molecule, the highest first
    mean_scores: Floats
    times_top: Ints  # the molecules in which no other fragment scores higher
    outcomes: Floats  # of its labelled molecules: the share in that class, or their mean number
    has_classes: bool
    mean_title: str  # of the outcomes, if there are no classes

    @classmethod
    def of(cls, keys: KeyInstances, result: Result) -> FragmentRanking:
        """`keys` has all the instances that `result` classified, scored for one class."""
        names = keys.data.carried[FRAGMENT][keys.rows]
        found: dict[str, dict[int, int]] = {}
        occurrences = zip(names.tolist(), keys.bags.tolist(), strict=True)
        for entry, (name, bag) in enumerate(occurrences):
            found.setdefault(name, {}).setdefault(bag, entry)
        recurring = [
            np.array(list(by_bag.values()))
            for name, by_bag in found.items()
            if name and len(by_bag) >= FEWEST_MOLECULES
        ]
        spread = keys.scores.std()
        recurring.sort(key=lambda e: _MARGIN * spread / len(e) ** 0.5 - keys.scores[e].mean())
        highest = np.full(len(keys.data), -np.inf)
        np.maximum.at(highest, keys.bags, keys.scores)
        is_top = keys.scores == highest[keys.bags]
        first = np.array([each[0] for each in recurring], np.int64)
        return cls(
            keys,
            names[first],
            recurring,
            np.array([keys.scores[each].mean() for each in recurring]),
            np.array([is_top[each].sum() for each in recurring], np.int64),
            _outcomes(keys, recurring, result),
            result.outputs.labels_instances or result.outputs.are_independent,
            result.task.reporter.mean_label,
        )

    @property
    def counts(self) -> Ints:
        return np.array([len(each) for each in self.entries], np.int64)

    @property
    def outcome_title(self) -> str:
        return f"Share {self.keys.labels[0]}" if self.has_classes else self.mean_title

    def outcome_text(self, outcome: float) -> str:
        if np.isnan(outcome):
            return ""
        return f"{outcome:.0%}" if self.has_classes else f"{outcome:.4g}"

    def table(self) -> Iterator[Sequence[Any]]:
        """The header, then a row per fragment."""
        mean_key = self.mean_title.lower().replace(" ", "_")
        columns = {
            "fragment": self.fragments,
            "score_for": self.keys.labels[: len(self.fragments)],
            "molecules": self.counts,
            "mean_score": self.mean_scores,
            "times_top": self.times_top,
            "share_in_class" if self.has_classes else mean_key: self.outcomes,
        }
        yield list(columns)
        yield from zip(*(values.tolist() for values in columns.values()), strict=True)


def _outcomes(keys: KeyInstances, recurring: list[Ints], result: Result) -> Floats:
    output = result.outputs.values.tolist().index(keys.labels[0])
    truth, is_known = result.target.as_matrix()[:, output], result.truth != UNKNOWN
    if result.outputs.are_independent:
        is_known = np.isin(np.arange(len(truth)), result.target.separately()[output][0])
    found = []
    for entries in recurring:
        rows = np.searchsorted(result.bags, keys.bags[entries])
        known = rows[is_known[rows]]
        found.append(truth[known].mean() if len(known) else np.nan)
    return np.array(found)
