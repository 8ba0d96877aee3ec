"""The maximal Hausdorff distance under filtering conditions 2, 4 and 7.

Instances are named by their places in `Landmarks`. Bounds are on squared distances.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.methods.citation.paper.known import Question
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .conditions import condition_2, condition_4, condition_7
from .distance_cache import Filtered, between
from .lemmas import at_least, at_most, lemma_3_4
from .proofs import Evidence, Proof
from .trace import count_skip


class _Search(NamedTuple):
    """For the instance of a target bag that is nearest to the instance at `place`."""

    place: int
    landmark: int  # of that instance's group
    target: int
    harmless: float  # an instance this near the target cannot change the answer
    ceiling: float


class _Match(NamedTuple):
    """The target's nearest instance so far."""

    distance: float
    place: int
    group: int


@routine
def narrow_maximal(
    measure: Filtered, question: Question, lower: float, upper: float, meter: Meter
) -> tuple[float, float]:
    """Tighten the known lower and upper bound until they answer the question."""
    landmarks, trace, a, b = measure.landmarks, measure.trace, question.a, question.b
    if landmarks.bag_radii[a] < landmarks.bag_radii[b]:
        a, b = b, a  # the wider bag is more likely to set the distance
    harmless = max(lower, np.nextafter(question.floor, -1.0))
    largest = 0.0  # of the instances' upper bounds
    # Landmarks come first: they are far apart, so one of them soon shows a large distance.
    for landmarks_only in (True, False):
        for source, target in ((a, b), (b, a)):
            match = _Match(math.inf, measure.bags.offsets[target], landmarks.bag_groups[target])
            for group in range(landmarks.bag_groups[source], landmarks.bag_groups[source + 1]):
                landmark, to_target = landmarks.group_starts[group], math.inf
                via = match.place  # the instance that is `to_target` from the landmark
                end = landmark + 1 if landmarks_only else landmarks.group_starts[group + 1]
                for place in range(landmark, end):
                    offset = landmarks.to_landmark[place]
                    bound = at_most(to_target + offset)
                    if condition_4(bound, harmless):
                        evidence = Evidence(
                            Proof.NEAR_LANDMARK, landmark, place, via, offset, to_target
                        )
                        count_skip(trace, Counter.CONDITION_4, evidence, bound, harmless, meter)
                        largest = max(largest, bound)
                        break  # the rest of the group is even nearer to its landmark
                    search = _Search(place, landmark, target, harmless, question.ceiling)
                    least, match = _nearest(measure, search, match, meter)
                    if match.distance > harmless and condition_7(least, question.ceiling):
                        # In a search for references, the same test is condition 1.
                        is_citer_test = question.floor > 0
                        fired = Counter.CONDITION_7 if is_citer_test else Counter.CONDITION_1
                        evidence = _measured(Proof.FAR_INSTANCE, place, match)
                        count_skip(trace, fired, evidence, least, question.ceiling, meter)
                        return max(lower, least), upper
                    if stopped(meter):
                        return lower, upper
                    if match.distance > harmless:
                        lower = harmless = match.distance
                    largest = max(largest, match.distance)
                    if place == landmark:
                        to_target, via = math.sqrt(match.distance), match.place
    return lower, min(upper, largest)


@inlined
def _nearest(
    measure: Filtered, search: _Search, previous: _Match, meter: Meter
) -> tuple[float, _Match]:
    """A lower bound on the distance from one instance to the target bag, and its best match.

    Both are exact unless the distance is harmless or above the ceiling. The search starts at the
    previous instance's match, which is often near this one too.
    """
    landmarks = measure.landmarks
    distance = between(measure, search.place, previous.place, _category(search), meter)
    match, skipped = _Match(distance, previous.place, previous.group), math.inf
    first, end = landmarks.bag_groups[search.target], landmarks.bag_groups[search.target + 1]
    for landmarks_only in (True, False):
        start = match.group
        for step in range(start, start + end - first):
            if condition_4(match.distance, search.harmless):
                break
            group = step if step < end else step - (end - first)
            bound, match = _search_group(measure, search, group, landmarks_only, match, meter)
            skipped = min(skipped, bound)
    if condition_4(match.distance, search.harmless):
        evidence, trace = _measured(Proof.NEAR_INSTANCE, search.place, match), measure.trace
        count_skip(trace, Counter.CONDITION_4, evidence, match.distance, search.harmless, meter)
        return 0.0, match
    return min(skipped, match.distance), match


@inlined
def _search_group(
    measure: Filtered,
    search: _Search,
    group: int,
    landmark_only: bool,
    match: _Match,
    meter: Meter,
) -> tuple[float, _Match]:
    """The least bound among the skipped instances of a target's group, and the best match."""
    landmarks, skipped = measure.landmarks, math.inf
    place, ours = search.place, search.landmark
    theirs = landmarks.group_starts[group]  # `ours` and `theirs` are the two landmarks
    to_ours = landmarks.to_landmark[search.place]
    apart = math.sqrt(between(measure, ours, theirs, Counter.INSTANCE_BOUNDS, meter))
    radius = 0.0 if landmark_only else landmarks.group_radii[group]
    bound = at_least(apart, to_ours + radius)
    if _can_skip(bound, match, search):
        if landmark_only:
            return skipped, match
        evidence = Evidence(Proof.INSTANCE_AND_GROUP, ours, place, theirs, to_ours, apart)
        _count_condition_2(measure, evidence, bound, match, search, meter)
        return bound, match

    squared = between(measure, search.place, theirs, Counter.INSTANCE_BOUNDS, meter)
    if squared < match.distance:
        match = _Match(squared, theirs, group)
    if landmark_only:
        return skipped, match

    to_theirs = math.sqrt(squared)
    for other in range(theirs + 1, landmarks.group_starts[group + 1]):
        if condition_4(match.distance, search.harmless):
            break
        # Lemma 3.4 has a triangle for each of the two landmarks. The second costs a distance.
        to_other = landmarks.to_landmark[other]
        bound = lemma_3_4(to_theirs, to_other)
        evidence = Evidence(Proof.TWO_INSTANCES, theirs, place, other, to_theirs, to_other)
        if not _can_skip(bound, match, search) and place != ours:
            to_other = math.sqrt(between(measure, ours, other, Counter.INSTANCE_BOUNDS, meter))
            bound = lemma_3_4(to_other, to_ours)
            evidence = Evidence(Proof.TWO_INSTANCES, ours, place, other, to_ours, to_other)
        if _can_skip(bound, match, search):
            _count_condition_2(measure, evidence, bound, match, search, meter)
            skipped = min(skipped, bound)
            continue
        squared = between(measure, search.place, other, _category(search), meter)
        if squared < match.distance:
            match = _Match(squared, other, group)
    return skipped, match


@inlined
def _can_skip(bound: float, match: _Match, search: _Search) -> bool:
    """Condition 2, which also covers distances that are too large to matter."""
    return condition_2(bound, match.distance) or bound > search.ceiling


@inlined
def _count_condition_2(
    measure: Filtered,
    evidence: Evidence,
    bound: float,
    match: _Match,
    search: _Search,
    meter: Meter,
) -> None:
    limit = match.distance if condition_2(bound, match.distance) else search.ceiling
    count_skip(measure.trace, Counter.CONDITION_2, evidence, bound, limit, meter)


@inlined
def _measured(proof: Proof, place: int, match: _Match) -> Evidence:
    return Evidence(proof, place, place, match.place, 0.0, math.sqrt(match.distance))


@inlined
def _category(search: _Search) -> Counter:
    """Distances from a landmark count as the cost of bounds."""
    return Counter.INSTANCE_BOUNDS if search.place == search.landmark else Counter.UNAVOIDED
