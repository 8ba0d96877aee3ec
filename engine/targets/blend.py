"""How the members of a blend did inside the training bags, and how much each counts."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_NAMED_WEIGHT = 0.75  # a sentence names the members that make up so much, but no more than three


class Standing(NamedTuple):
    title: str
    auc: float | None  # or R², in the inner folds; None if the bags are too few for any
    weight: float  # those of a blend add up to 1


class Blend(tuple[Standing, ...]):
    """The members that `auto` blended. `sentence` sums them up.

    It is a tuple, with each member's `title`, its `auc` in the inner folds, and its `weight`.
    """

    @staticmethod
    def titles(score: str) -> tuple[str, str, str]:
        return "Member", f"Inner {score}", "Weight"

    @classmethod
    def mean(cls, blends: Sequence[Blend | None]) -> Blend | None:
        """Over folds or repeats. A member weighs nothing where it took no part."""
        found: dict[str, list[Standing]] = {}
        for blend in blends:
            for standing in blend or ():
                found.setdefault(standing.title, []).append(standing)
        means = []
        for title, standings in found.items():
            aucs = [each.auc for each in standings if each.auc is not None]
            weight = sum(each.weight for each in standings) / len(blends)
            means.append(Standing(title, fmean(aucs) if aucs else None, weight))
        return cls(means) or None

    def rows(self) -> list[tuple[str, str, str]]:
        """For a table under `titles`, the heaviest first."""
        return [
            (title, "–" if auc is None else f"{auc:.3f}", f"{weight:.0%}")
            for title, auc, weight in sorted(self, key=lambda each: -each.weight)
        ]

    @property
    def sentence(self) -> str:
        """Which members won."""
        ranked = sorted(self, key=lambda each: -each.weight)
        if ranked[0].auc is None:
            return "The training bags were too few to compare the methods, so all count alike."
        named, weight = [], 0.0
        for each in ranked[:3]:
            if weight < _NAMED_WEIGHT:
                named.append(f"{each.title} ({each.weight:.0%})")
                weight += each.weight
        winners = " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))
        return f"Judged inside the training bags, most weight went to {winners}."
