"""Collects the bags nearest to one bag, ties included, while a search shrinks its radius."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.heaps import sort_by_key
from engine.runtime.compiled.references import by_reference

_DEPTH, _FOUND = 0, 1


@by_reference
class Neighbours(NamedTuple):
    """One thread's scratch space. Its size is linear in the bags, however many tie."""

    best: Floats  # per bag: the smallest distance offered in this search
    smallest: Floats  # the `depth` smallest of those, ascending
    bags: Ints  # those offered; after `finish`, the neighbours in order
    distances: Floats  # after `finish`, theirs
    state: Ints

    @classmethod
    def among(cls, n_bags: int) -> Neighbours:
        return cls(
            np.full(n_bags, np.inf),
            np.empty(n_bags),
            np.empty(n_bags, np.int64),
            np.empty(n_bags),
            np.zeros(2, np.int64),
        )


@inlined
def begin(near: Neighbours, depth: int) -> None:
    """Start a search for the `depth` nearest bags."""
    near.state[_DEPTH] = min(depth, len(near.best))
    near.state[_FOUND] = 0
    for place in range(near.state[_DEPTH]):
        near.smallest[place] = math.inf


@inlined
def radius(near: Neighbours) -> float:
    """No bag beyond this is a neighbour. It is infinite until `depth` bags were offered."""
    return np.float64(near.smallest[near.state[_DEPTH] - 1])


@inlined
def offer(near: Neighbours, bag: int, distance: float) -> None:
    """Record a bag's distance. The same bag may be offered again at a smaller one."""
    before = near.best[bag]
    if distance >= before:
        return
    if before == math.inf:
        near.bags[near.state[_FOUND]] = bag
        near.state[_FOUND] += 1
    near.best[bag] = distance
    place = near.state[_DEPTH] - 1
    if distance >= near.smallest[place]:
        return
    while near.smallest[place] > before:  # the bag's old entry is the one to go
        place -= 1
    while place > 0 and near.smallest[place - 1] > distance:
        near.smallest[place] = near.smallest[place - 1]
        place -= 1
    near.smallest[place] = distance


@routine
def finish(near: Neighbours, reach: Floats) -> int:
    """Sort the neighbours into `bags` and `distances`, and return how many there are.

    If `reach` is not empty, a bag is also kept if its distance is at most `reach[bag]`.
    """
    limit, count = radius(near), 0
    for bag in near.bags[: near.state[_FOUND]]:
        distance, near.best[bag] = near.best[bag], math.inf
        if distance <= limit or (len(reach) > 0 and distance <= reach[bag]):
            near.bags[count], near.distances[count] = bag, distance
            count += 1
    sort_by_key(near.distances, near.bags, count)
    return count


@inlined
def offered(near: Neighbours) -> int:
    """How many bags this search has measured so far."""
    return int(near.state[_FOUND])


@inlined
def depth_of(near: Neighbours) -> int:
    return int(near.state[_DEPTH])
