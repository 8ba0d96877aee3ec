"""Section 3.1.3: each bag's landmarks are the seeds that k-means++ picks among its instances."""

import math
from typing import NamedTuple

import numpy as np

from engine.methods.citation.core.distance import Bags, packed, squared_distance
from engine.methods.citation.core.problem import Problem
from engine.runtime.arrays import Floats, Ints, offsets_of
from engine.runtime.compiled.decorators import compiled, routine
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter


@by_reference
class Landmarks(NamedTuple):
    """Instances in a new order of *places*: bag by bag, and within a bag group by group.

    A group starts with its landmark, and goes on from its farthest member to its nearest. A bag's
    first landmark is its *anchor*. The distances here are not squared.
    """

    instances: Ints  # per place
    to_landmark: Floats  # per place
    group_starts: Ints
    group_radii: Floats
    to_anchor: Floats  # per group, from its landmark
    bag_groups: Ints  # bag b has the groups from bag_groups[b] to bag_groups[b + 1]
    bag_radii: Floats  # from the anchor to the farthest instance


@by_reference
class _Seeding(NamedTuple):
    """Per instance. A bag's k-th group has the number of the bag's k-th instance."""

    draws: Floats
    groups: Ints
    to_landmark: Floats  # squared
    to_anchor: Floats  # squared
    landmarks: Ints  # per group number, or -1
    to_newest: Floats  # per group number: squared, from its landmark to the newest one


def choose_landmarks(problem: Problem) -> Landmarks:
    bags = packed(problem.bags)
    n, offsets = problem.bags.n_instances, bags.offsets
    # The last factor keeps 30 * 0.1, which is slightly above 3, from being rounded up to 4.
    wanted = np.ceil(problem.bags.sizes * problem.landmark_density * (1 - 1e-12)).astype(np.int64)
    draws = np.random.default_rng(problem.seed).random(n)
    seeding = _Seeding(
        draws, np.empty(n, np.int64), np.empty(n), np.empty(n), np.full(n, -1), np.empty(n)
    )
    problem.workers.run(_seed_bags, bags, wanted, seeding)
    numbers = np.flatnonzero(seeding.landmarks >= 0)
    chosen = seeding.landmarks[numbers]
    priority = -seeding.to_landmark
    priority[chosen] = -np.inf
    order = np.lexsort((priority, seeding.groups))
    to_landmark = np.sqrt(seeding.to_landmark[order])
    starts = offsets_of(np.bincount(seeding.groups)[numbers])
    return Landmarks(
        order,
        to_landmark,
        starts,
        np.maximum.reduceat(to_landmark, starts[:-1]),
        np.sqrt(seeding.to_anchor[chosen]),
        np.searchsorted(numbers, offsets),
        np.sqrt(np.maximum.reduceat(seeding.to_anchor, offsets[:-1])),
    )


@compiled
def _seed_bags(bags: Bags, wanted: Ints, seeding: _Seeding, meter: Meter) -> None:
    for bag in my_tasks(len(wanted), meter):
        first, end = bags.offsets[bag], bags.offsets[bag + 1]
        for i in range(first, end):
            seeding.groups[i], seeding.to_landmark[i] = first, math.inf
        landmark = first + int(seeding.draws[first] * (end - first))
        for group in range(first, first + wanted[bag]):
            if group > first:
                landmark = _draw(seeding.to_landmark, first, end, seeding.draws[group])
            if landmark < 0 or stopped(meter):
                break
            _add_landmark(bags, first, end, group, landmark, seeding, meter)


@routine
def _draw(weights: Floats, first: int, end: int, draw: float) -> int:
    """An instance, with a chance in proportion to its weight; -1 if all lie on landmarks."""
    total, chosen = 0.0, -1
    for i in range(first, end):
        total += weights[i]
    left = draw * total
    for i in range(first, end):
        if weights[i] > 0:
            chosen, left = i, left - weights[i]
            if left < 0:
                break
    return chosen


@routine
def _add_landmark(
    bags: Bags, first: int, end: int, group: int, landmark: int, seeding: _Seeding, meter: Meter
) -> None:
    """Start a new group, and move to it the instances that are nearer to its landmark."""
    instances, computed = bags.instances, 0
    for older in range(first, group):
        if older == first:
            distance = seeding.to_anchor[landmark]
        elif older == seeding.groups[landmark]:
            distance = seeding.to_landmark[landmark]
        else:
            distance = squared_distance(instances, landmark, instances, seeding.landmarks[older])
            computed += 1
        seeding.to_newest[older] = distance
    seeding.landmarks[group], seeding.groups[landmark] = landmark, group
    seeding.to_landmark[landmark] = seeding.to_newest[group] = 0.0
    for i in range(first, end):
        # By the triangle inequality, only one over halfway to the new landmark can move.
        if 4 * seeding.to_landmark[i] > seeding.to_newest[seeding.groups[i]]:
            distance = squared_distance(instances, landmark, instances, i)
            computed += 1
            if distance < seeding.to_landmark[i]:
                seeding.groups[i], seeding.to_landmark[i] = group, distance
        if group == first:
            seeding.to_anchor[i] = seeding.to_landmark[i]
    meter.counts[Counter.GROUPING] += computed
