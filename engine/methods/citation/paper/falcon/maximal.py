"""The maximal Hausdorff distance under filtering conditions 2, 4 and 7."""

import math

import numpy as np

from engine.methods.citation.paper.known import Question
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .lemmas import at_least, at_most, lemma_3_4
from .memo import Filtered, between
from .proofs import Evidence, Proof
from .trace import count_skip


@routine
def narrow_maximal(
    measure: Filtered, question: Question, lower: float, upper: float, meter: Meter
) -> tuple[float, float]:
    """Tighter bounds, given the known ones."""
    marks, trace, a, b = measure.landmarks, measure.trace, question.a, question.b
    if marks.bag_radii[a] < marks.bag_radii[b]:  # the wider bag more likely sets the distance
        a, b = b, a
    # An instance this near the other bag cannot change the answer.
    harmless = max(lower, np.nextafter(question.floor, -1.0))
    largest = 0.0  # of the instances' upper bounds
    # Landmarks come first: they are far apart, so one of them soon shows a large distance.
    for landmarks_only in (True, False):
        for source, target in ((a, b), (b, a)):
            match, match_group = measure.bags.offsets[target], marks.bag_groups[target]
            for group in range(marks.bag_groups[source], marks.bag_groups[source + 1]):
                mark, to_bag = marks.group_starts[group], math.inf
                mark_match = match  # the instance that is `to_bag` away from the landmark
                for p in range(mark, mark + 1 if landmarks_only else marks.group_starts[group + 1]):
                    to_p = marks.to_landmark[p]
                    bound = at_most(to_bag + to_p)
                    if bound <= harmless:
                        # Condition 4 by the upper bound. The group's rest is nearer its landmark.
                        evidence = Evidence(Proof.NEAR_LANDMARK, mark, p, mark_match, to_p, to_bag)
                        count_skip(trace, Counter.CONDITION_4, evidence, bound, harmless, meter)
                        largest = max(largest, bound)
                        break
                    least, nearest, match, match_group = _nearest(
                        measure,
                        p,
                        mark,
                        target,
                        match,
                        match_group,
                        harmless,
                        question.ceiling,
                        meter,
                    )
                    if nearest > harmless and least > question.ceiling:
                        # Condition 7: this instance alone puts the bag beyond the query. Against
                        # the farthest neighbour instead, it is condition 1's lower bound.
                        condition = (
                            Counter.CONDITION_7 if question.floor > 0 else Counter.CONDITION_1
                        )
                        evidence = Evidence(
                            Proof.FAR_INSTANCE, p, p, match, 0.0, math.sqrt(nearest)
                        )
                        count_skip(trace, condition, evidence, least, question.ceiling, meter)
                        return max(lower, least), upper
                    if stopped(meter):
                        return lower, upper
                    if nearest > harmless:
                        lower = harmless = nearest
                    largest = max(largest, nearest)
                    if p == mark:
                        to_bag, mark_match = math.sqrt(nearest), match
    return lower, min(upper, largest)


@inlined
def _nearest(
    measure: Filtered,
    p: int,
    mark: int,
    target: int,
    match: int,
    match_group: int,
    harmless: float,
    ceiling: float,
    meter: Meter,
) -> tuple[float, float, int, int]:
    """Bounds on the distance from place p, whose landmark is `mark`, to the target bag.

    They are exact unless the distance is harmless or above the ceiling. The search starts at the
    previous instance's match, and also returns this one's, with its group.
    """
    marks, trace = measure.landmarks, measure.trace
    direct = Counter.INSTANCE_BOUNDS if p == mark else Counter.UNAVOIDED
    to_mark, skipped = marks.to_landmark[p], math.inf
    nearest = between(measure, p, match, direct, meter)
    first, end = marks.bag_groups[target], marks.bag_groups[target + 1]
    for landmarks_only in (True, False):
        start = match_group
        for step in range(end - first):
            if nearest <= harmless:
                break
            group = start + step if start + step < end else start + step - (end - first)
            other = marks.group_starts[group]
            apart = math.sqrt(between(measure, mark, other, Counter.INSTANCE_BOUNDS, meter))
            bound = at_least(apart, to_mark + (0.0 if landmarks_only else marks.group_radii[group]))
            if bound >= nearest or bound > ceiling:
                if not landmarks_only:
                    evidence = Evidence(Proof.INSTANCE_AND_GROUP, mark, p, other, to_mark, apart)
                    limit = nearest if bound >= nearest else ceiling
                    count_skip(trace, Counter.CONDITION_2, evidence, bound, limit, meter)
                    skipped = min(skipped, bound)
                continue
            squared = between(measure, p, other, Counter.INSTANCE_BOUNDS, meter)
            if squared < nearest:
                nearest, match, match_group = squared, other, group
            to_other = math.sqrt(squared)
            for q in range(other + 1, other if landmarks_only else marks.group_starts[group + 1]):
                if nearest <= harmless:
                    break
                to_q = marks.to_landmark[q]
                bound = lemma_3_4(to_other, to_q)
                evidence = Evidence(Proof.TWO_INSTANCES, other, p, q, to_other, to_q)
                if bound < nearest and bound <= ceiling and p != mark:
                    to_q = math.sqrt(between(measure, mark, q, Counter.INSTANCE_BOUNDS, meter))
                    bound = lemma_3_4(to_q, to_mark)
                    evidence = Evidence(Proof.TWO_INSTANCES, mark, p, q, to_mark, to_q)
                if bound >= nearest or bound > ceiling:
                    # Condition 2: no nearer than the nearest so far, or than could matter.
                    limit = nearest if bound >= nearest else ceiling
                    count_skip(trace, Counter.CONDITION_2, evidence, bound, limit, meter)
                    skipped = min(skipped, bound)
                    continue
                squared = between(measure, p, q, direct, meter)
                if squared < nearest:
                    nearest, match, match_group = squared, q, group
    if nearest <= harmless:
        # Condition 4 by a computed distance: this instance cannot raise the maximum.
        evidence = Evidence(Proof.NEAR_INSTANCE, p, p, match, 0.0, math.sqrt(nearest))
        count_skip(trace, Counter.CONDITION_4, evidence, nearest, harmless, meter)
        return 0.0, nearest, match, match_group
    return min(skipped, nearest), nearest, match, match_group
