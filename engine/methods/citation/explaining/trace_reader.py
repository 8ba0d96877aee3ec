"""Reads FALCON's trace: its rows name places, and the views want instances."""

import math

import numpy as np

from engine.methods.citation.paper.falcon import trace as columns
from engine.methods.citation.paper.falcon.landmarks import Landmarks
from engine.methods.citation.paper.falcon.proofs import Proof
from engine.runtime.arrays import Ints
from engine.runtime.counters import Counter
from .skips import UNNAMED, Skip

_Spread = tuple[slice, float]  # some places, and the radius of the circle that holds them


class TraceReader:
    """A trace can be long, so a row becomes a `Skip` only when it is asked for."""

    def __init__(self, trace: columns.Trace, landmarks: Landmarks, offsets: Ints) -> None:
        self.landmarks, self._offsets = landmarks, offsets
        self._rows = trace.rows[: trace.state[columns.LENGTH]].copy()
        self.conditions = self._rows[:, columns.CONDITION].astype(np.int64)  # per row
        self._ends = self._rows[:, [columns.FIRST, columns.SECOND]].astype(np.int64)

    def skip_rows(self, rows: range) -> Ints:
        is_skip = self.conditions[rows.start : rows.stop] != columns.MEASURED
        return rows.start + np.flatnonzero(is_skip)

    def measured(self, rows: range) -> Ints:
        """The pairs of instances whose distance was computed in these rows."""
        span = slice(rows.start, rows.stop)
        places = self._ends[span][self.conditions[span] == columns.MEASURED]
        return np.asarray(self.landmarks.instances[places])

    def clarity_order(self, rows: Ints) -> Ints:
        """Sorts some skips, as `argsort` does, so that the easiest to see comes first.

        That is a plain triangle with no tiny side, whose bound clearly differs from its limit.
        """
        found = self._rows[rows]
        bounds, limits = found[:, columns.BOUND], found[:, columns.LIMIT]
        is_marginal = np.isclose(bounds, limits, rtol=0.15, atol=0)
        is_old = found[:, columns.PROOF] == Proof.REMEMBERED
        is_plain = found[:, columns.PROOF] == Proof.TWO_INSTANCES
        shortest = found[:, [columns.TO_FIRST, columns.TO_SECOND]].min(axis=1)
        return np.lexsort((-shortest, ~is_plain, is_marginal, is_old))

    def most_telling(self, rows: range, deciding: Counter | None) -> Skip | None:
        """The skip that ended a step or, if many shared the work, the clearest of them."""
        skips = self.skip_rows(rows)
        if deciding is not None and (self.conditions[skips] == deciding).any():
            skips = skips[self.conditions[skips] == deciding]
        return self.skip(skips[self.clarity_order(skips)[0]]) if len(skips) else None

    def skip(self, row: int) -> Skip:
        values, instances = self._rows[row].tolist(), self.landmarks.instances
        proof = Proof(int(values[columns.PROOF]))
        pivot, first, second = (int(each) for each in values[columns.PIVOT : columns.SECOND + 1])
        (firsts, first_radius), (seconds, second_radius) = self._spreads(proof, first, second)
        corners = instances[[pivot, first, second]].tolist()
        if proof is Proof.NEAR_PAIR:
            near = self._pair_at(values[columns.BOUND], firsts, seconds)
            corners = [near[0], *near]
        return Skip(
            Counter(int(values[columns.CONDITION])),
            proof,
            math.sqrt(values[columns.BOUND]),
            math.sqrt(values[columns.LIMIT]),
            corners[0],
            corners[1],
            corners[2],
            values[columns.TO_FIRST],
            values[columns.TO_SECOND],
            first_radius,
            second_radius,
            instances[firsts],
            instances[seconds],
        )

    def _spreads(self, proof: Proof, first: int, second: int) -> tuple[_Spread, _Spread]:
        """What each of the two corners stands for."""
        alone = (slice(first, first + 1), 0.0)
        match proof:
            case Proof.TWO_INSTANCES:
                return alone, (slice(second, second + 1), 0.0)
            case Proof.INSTANCE_AND_GROUP:
                return alone, self._group(second)
            case Proof.TWO_GROUPS:
                return self._group(first), self._group(second)
            case Proof.TWO_BAGS:
                return self._bag(first), self._bag(second)
            case Proof.ANCHOR_AND_BAG | Proof.NEAR_BAGS:
                return (self._bag(first)[0], 0.0), self._bag(second)
            case Proof.NEAR_INSTANCE:
                return alone, (self._bag(second)[0], 0.0)
            case Proof.NEAR_LANDMARK:  # the rest of the group is nearer still to the landmark
                return (slice(first, self._group(first)[0].stop), 0.0), (self._bag(second)[0], 0.0)
            case _:
                return (self._bag(first)[0], 0.0), (self._bag(second)[0], 0.0)

    def _group(self, place: int) -> _Spread:
        starts = self.landmarks.group_starts
        group = starts.searchsorted(place, "right") - 1
        return slice(starts[group], starts[group + 1]), float(self.landmarks.group_radii[group])

    def _bag(self, place: int) -> _Spread:
        offsets = self._offsets
        bag = offsets.searchsorted(place, "right") - 1
        return slice(offsets[bag], offsets[bag + 1]), float(self.landmarks.bag_radii[bag])

    def _pair_at(self, squared: float, one: slice, other: slice) -> list[int]:
        """The instances of two bags that were measured to be so far apart."""
        low, high = sorted((one, other), key=lambda bag: bag.start)
        is_it = (self.conditions == columns.MEASURED) & (self._rows[:, columns.BOUND] == squared)
        for p, q in np.sort(self._ends[is_it], axis=1).tolist():
            if low.start <= p < low.stop and high.start <= q < high.stop:
                return [int(each) for each in self.landmarks.instances[[p, q]]]
        return [UNNAMED, UNNAMED]
