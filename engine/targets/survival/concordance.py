"""Harrell's C: how often, of two bags, the one whose event came first has the higher risk.

Two bags can be compared if one had its event while the other was still followed. A tie in risk
counts half. As for the AUC, bags are compared within their fold unless the folds are too small.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.targets.scoring.bootstrap import Bootstrap, ratio


@dataclass(frozen=True, eq=False)
class Concordance:
    """Only bags of one stratum are compared."""

    times: Floats
    events: Bools
    risks: Floats
    strata: Ints

    @classmethod
    def of_one_model(cls, times: Floats, events: Bools, risks: Floats) -> Concordance:
        return cls(times, events, risks, np.zeros(len(times), np.int64))

    @classmethod
    def of_folds(
        cls, times: Floats, events: Bools, risks: Floats, folds: Ints, values: Ints | None = None
    ) -> Concordance:
        """With `values`, such as each bag's site, only bags of one value are compared."""
        values = np.zeros_like(folds) if values is None else values
        across = cls(times, events, risks, values)
        within = cls(times, events, risks, _ranks(folds, values))
        keeps_most = 2 * np.count_nonzero(within._n_later) >= np.count_nonzero(across._n_later)
        return within if keeps_most else across

    @property
    def has_pairs(self) -> bool:
        return bool(self._n_later.any())

    @property
    def value(self) -> float:
        """NaN if no two bags can be compared."""
        lead = self._lead(self._ends, self._levels, np.ones(len(self.times), bool))[self.events]
        return float(0.5 + lead.sum() / (2 * self._n_later.sum())) if self.has_pairs else np.nan

    def weighted(self, draws: Bootstrap) -> Floats:
        """Under each weighting of the bags, to first order."""
        if len(draws.weights) == 1:
            return np.array([self.value])
        ends, levels, everyone = self._ends, self._levels, np.ones(len(self.times), bool)
        leads = self._lead(ends, levels, everyone) * self.events
        leads += self._lead(ends.max() - ends, levels.max() - levels, self.events)
        shares = 0.5 + ratio(draws.sum(leads), 2 * draws.sum(self._n_pairs))
        # Each pair has two bags, and weighs as much as the product of their weights.
        return np.asarray(np.clip(shares + (shares - shares[0]), 0, 1))

    def chance_deviation(self, units: Ints) -> float:
        """The standard deviation of C if each unit's risk were random."""
        pairs, balances = self._n_later.sum(), np.bincount(units, self._n_later - self._n_earlier)
        return float(ratio(np.sqrt((balances @ balances + pairs) / 12), pairs))

    @cached_property
    def _ends(self) -> Ints:
        """Per bag, its place in the order by stratum and time. At one time, events come first."""
        return _ranks(self.strata, self.times, ~self.events)

    @cached_property
    def _levels(self) -> Ints:
        return _ranks(self.strata, self.risks)

    @cached_property
    def _n_later(self) -> Ints:
        """Per bag, the pairs in which it is the one that had its event first."""
        up_to_its_stratum = np.cumsum(np.bincount(self.strata))[self.strata]
        up_to_its_end = np.cumsum(np.bincount(self._ends))[self._ends]
        return np.asarray((up_to_its_stratum - up_to_its_end) * self.events)

    @cached_property
    def _n_earlier(self) -> Floats:
        """Per bag, the pairs in which it is the other one."""
        by_end, by_stratum = (np.bincount(each, self.events) for each in (self._ends, self.strata))
        before_its_stratum = (np.cumsum(by_stratum) - by_stratum)[self.strata]
        return np.asarray((np.cumsum(by_end) - by_end)[self._ends] - before_its_stratum)

    @property
    def _n_pairs(self) -> Floats:
        return self._n_later + self._n_earlier

    def _lead(self, ends: Ints, levels: Ints, rivals: Bools) -> Ints:
        """Per bag: of the rivals in its stratum that end later, those below it less those above.

        Both orders go by stratum first, so a bag of another stratum is never later and below.
        """
        lowest, highest = np.full((2, self.strata.max() + 1), [[levels.max()], [0]])
        np.minimum.at(lowest, self.strata, levels)
        np.maximum.at(highest, self.strata, levels)
        flipped = (lowest + highest)[self.strata] - levels
        return _later_and_below(ends, levels, rivals) - _later_and_below(ends, flipped, rivals)


def _later_and_below(ends: Ints, levels: Ints, rivals: Bools) -> Ints:
    """Per bag, how many rivals have a later end and a lower level, in near-linear time.

    A lower level has the same leading bits, and then 0 where this one has 1.
    """
    counts, span = np.zeros(len(ends), np.int64), int(ends.max()) + 1
    for bit in range(int(levels.max()).bit_length()):
        heads = levels >> bit
        keys = np.sort((heads * span + ends)[rivals])
        later = keys.searchsorted(heads * span) - keys.searchsorted((heads - 1) * span + ends + 1)
        counts += later * (heads & 1)
    return counts


def _ranks(*keys: Array) -> Ints:
    """Each row's place in the order by the first key, then the second and so on. Ties share one."""
    order = np.lexsort(keys[::-1])
    differs = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    ranks = np.zeros(len(order), np.int64)
    ranks[order[1:]] = np.cumsum(differs)
    return ranks
