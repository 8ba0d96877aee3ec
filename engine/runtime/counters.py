"""What a run counts, and `Work`, a snapshot of those counts."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from .arrays import Ints


class Counter(IntEnum):
    """The things that a run counts. Read one with ``result.work[Counter.HASHES]``.

    Attributes
    ----------
    SETTLED
        Progress: the pairs that are computed or no longer needed. It never falls, is never below
        `UNAVOIDED`, and ends at `Work.all_pairs`.
    GROUPING, BAG_BOUNDS, INSTANCE_BOUNDS, UNAVOIDED
        Full distance calculations, in the categories of the FALCON paper's section 4.3.
        The first three are the cost of bounds.
    EXTRA
        Full distance calculations beyond `Work.all_pairs`: those of inner folds, and any that
        exceed the number of pairs because some were computed twice.
    PROJECTIONS
        Products of an instance with a direction.
    BOX_BOUNDS, PAIR_BOUNDS
        Low-precision bounds: on a whole bag or tree node, and on one pair of instances.
    HASHES
        Hash codes of instances.
    CONDITION_1, ..., CONDITION_7
        How often each of the paper's filtering conditions fired.
    REUSED
        Pairs of bags decided by a distance or bound that was already known.
    CITER_TESTS, EARLY_STOPS, STOP_DEPTH_SUM
        Citer tests, those that ended before all bags were visited, and the bags that these visited.
    BAGS_RULED_OUT, BAGS_CHECKED
        FALCON+ has no citer tests, but searches once around each bag. These are the bags that it
        dismissed by bounds alone, and those to which it computed at least one exact distance.
    STOP_DEPTHS
        The first bin of `Work.stop_depths`.
    """

    SETTLED = 0
    GROUPING = auto()
    BAG_BOUNDS = auto()
    INSTANCE_BOUNDS = auto()
    UNAVOIDED = auto()
    PROJECTIONS = auto()
    BOX_BOUNDS = auto()
    PAIR_BOUNDS = auto()
    HASHES = auto()
    CONDITION_1 = auto()
    CONDITION_2 = auto()
    CONDITION_3 = auto()
    CONDITION_4 = auto()
    CONDITION_5 = auto()
    CONDITION_6 = auto()
    CONDITION_7 = auto()
    REUSED = auto()
    CITER_TESTS = auto()
    EARLY_STOPS = auto()
    STOP_DEPTH_SUM = auto()
    BAGS_RULED_OUT = auto()
    BAGS_CHECKED = auto()
    EXTRA = auto()
    STOP_DEPTHS = auto()  # must stay last


# An early stop after d bags falls in the first bin whose limit is at least d.
STOP_DEPTH_LIMITS = (*range(1, 17), *(2**power for power in range(5, 25)))
N_COUNTERS = int(Counter.STOP_DEPTHS) + len(STOP_DEPTH_LIMITS)

BOUND_CATEGORIES = (Counter.GROUPING, Counter.BAG_BOUNDS, Counter.INSTANCE_BOUNDS)
DISTANCE_CATEGORIES = (*BOUND_CATEGORIES, Counter.UNAVOIDED)  # the paper's four
ALL_DISTANCES = (*DISTANCE_CATEGORIES, Counter.EXTRA)
CHEAP_CATEGORIES = (Counter.PROJECTIONS, Counter.BOX_BOUNDS, Counter.PAIR_BOUNDS, Counter.HASHES)
CONDITIONS = tuple(Counter(Counter.CONDITION_1 + index) for index in range(7))


@dataclass(frozen=True, eq=False)
class Work:
    """The counts of a run so far, from `Result.work` or `Monitor.snapshot`.

    ``work[counter]`` is the present count of a `Counter`.

    Attributes
    ----------
    all_pairs : int
        The size of the whole job, in pairs of instances, or 0 while that is unknown.
    trace : ndarray of shape (n_moments, n_counters)
        How the counts grew. It starts at zero and ends at the present counts.
    """

    all_pairs: int
    trace: Ints

    def __getitem__(self, counter: Counter) -> int:
        return int(self.trace[-1, counter])

    def until(self, moment: int) -> Work:
        """The run as it stood at one row of the trace."""
        return Work(self.all_pairs, self.trace[: moment + 1])

    @property
    def progress(self) -> float:
        """The share of `all_pairs` that is settled, from 0 to 1."""
        return self[Counter.SETTLED] / self.all_pairs if self.all_pairs else 0.0

    @property
    def distance_trace(self) -> Ints:
        """`distance_calculations` at each moment of the trace."""
        return np.asarray(self.trace[:, ALL_DISTANCES].sum(axis=1))

    @property
    def distance_calculations(self) -> int:
        """The full distances computed between instances."""
        return sum(self[category] for category in ALL_DISTANCES)

    @property
    def bounds_cost(self) -> int:
        """Those of `distance_calculations` that went into grouping, bag and instance bounds."""
        return sum(self[category] for category in BOUND_CATEGORIES)

    @property
    def avoided(self) -> int:
        """The settled pairs less the distances computed, or 0 if nothing was saved on balance."""
        return max(self[Counter.SETTLED] - self.distance_calculations, 0)

    @property
    def early_stops(self) -> int:
        """The citer tests that ended before all bags were visited."""
        return self[Counter.EARLY_STOPS]

    @property
    def stop_depths(self) -> Ints:
        """Early stops per bin of `STOP_DEPTH_LIMITS`."""
        return self.trace[-1, Counter.STOP_DEPTHS :]
