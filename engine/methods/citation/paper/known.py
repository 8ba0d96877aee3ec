"""What is already known about the distances between bags, kept from one query to the next."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.atomics import atomic_load
from engine.runtime.compiled.decorators import inlined
from engine.runtime.compiled.references import by_reference

_MOST_CLOSEST = 64


@by_reference
class Known(NamedTuple):
    """Bounds on squared distances. Equal bounds are an exact distance.

    Threads share `bounds` without a lock. Each bound is valid by itself, so a race can only lose a
    tighter one. The upper bound is stored negated, so untouched zeros mean "nothing known", and the
    memory of pairs that are never looked at stays unallocated.
    """

    bounds: Floats  # two numbers per pair of bags
    closest_bags: Ints  # per bag, those with the smallest upper bounds; one thread's own
    closest_bounds: Floats

    @classmethod
    def sharing(cls, bounds: Floats, n_bags: int, depth: int) -> Known:
        # Longer than R and C, because some of the closest may be held out.
        shape = (n_bags, min(2 * depth + 2, _MOST_CLOSEST))
        return cls(bounds, np.full(shape, -1), np.full(shape, np.inf))


@inlined
def pair_number(a: int, b: int) -> int:
    high = max(a, b)
    return (high * (high - 1) >> 1) + min(a, b)


@inlined
def recall(known: Known, a: int, b: int) -> tuple[float, float]:
    """The known lower and upper bound on the squared distance between two bags."""
    slot = 2 * pair_number(a, b)
    negated = atomic_load(known.bounds, slot + 1)
    upper = -negated if math.copysign(1.0, negated) < 0 else math.inf
    return atomic_load(known.bounds, slot), upper


@inlined
def remember(known: Known, a: int, b: int, lower: float, upper: float) -> None:
    slot = 2 * pair_number(a, b)
    known.bounds[slot], known.bounds[slot + 1] = lower, -upper


@inlined
def note_if_close(known: Known, bag: int, other: int, upper: float) -> None:
    """Keep `other` in the bag's sorted list of closest bags, if its upper bound is small enough."""
    bags, bounds = known.closest_bags[bag], known.closest_bounds[bag]
    if upper >= bounds[len(bags) - 1]:
        return
    place = 0
    while place < len(bags) - 1 and bags[place] != other:
        place += 1
    if upper >= bounds[place]:
        return
    while place > 0 and bounds[place - 1] > upper:
        bags[place], bounds[place] = bags[place - 1], bounds[place - 1]
        place -= 1
    bags[place], bounds[place] = other, upper


@inlined
def known_radius(known: Known, bag: int, citers: int, folds: Ints, held_out: int) -> float:
    """A distance within which the bag is known to have C other training bags."""
    found = 0
    for place in range(known.closest_bags.shape[1]):
        other = known.closest_bags[bag, place]
        found += other >= 0 and folds[other] != held_out
        if found == citers:
            return np.float64(known.closest_bounds[bag, place])
    return math.inf


class Question(NamedTuple):
    """Asks for the distance between two bags, exactly only if it is from `floor` to `ceiling`."""

    a: int
    b: int
    floor: float
    ceiling: float


@inlined
def is_answered(question: Question, lower: float, upper: float) -> bool:
    return lower >= upper or upper < question.floor or lower > question.ceiling
