"""One skip of FALCON's, as the views show it. This module is light, so the window can import it."""

from dataclasses import dataclass

from engine.methods.citation.paper.falcon.proofs import Proof
from engine.runtime.arrays import Ints
from engine.runtime.counters import Counter

UNNAMED = -1  # in place of an instance that the trace did not keep


@dataclass(frozen=True, eq=False)
class Skip:
    """A filtering condition fired. Instances are rows of the bags' matrix; nothing is squared."""

    condition: Counter
    proof: Proof
    bound: float
    limit: float  # what the bound was compared with
    # The triangle: `pivot` is the landmark whose distances to the other two corners are known.
    pivot: int
    first: int
    second: int
    to_first: float
    to_second: float
    # Of the circle around a corner that stands for a whole group or bag, and otherwise 0.
    first_radius: float
    second_radius: float
    # No further distance between one of these and one of those is needed.
    firsts: Ints
    seconds: Ints

    @property
    def is_triangle(self) -> bool:
        """Otherwise there is only one known length."""
        return self.pivot not in (self.first, self.second)
