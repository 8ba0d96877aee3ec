"""Bag-level filtering (section 3.1.1), and the way into the instance-level filters."""

import math
from collections.abc import Callable

import numpy as np

from engine.methods.citation.core.distance import packed
from engine.methods.citation.core.problem import Problem
from engine.methods.citation.paper.known import Known, Question, is_answered
from engine.runtime.compiled.decorators import inlined
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .conditions import condition_1
from .distance_cache import Filtered, between
from .landmarks import Landmarks
from .lemmas import at_most, lemma_3_2, lemma_3_3
from .maximal import narrow_maximal
from .minimal import narrow_minimal
from .proofs import Evidence, Proof
from .trace import Trace, count_skip

_MOST_SLOTS = 2**16  # of the cache of distances


def filtered_measures(
    problem: Problem, landmarks: Landmarks, trace: Trace
) -> Callable[[], Filtered]:
    """Returns what makes a measure for each thread."""
    bags = packed(problem.bags)
    stride = int(problem.bags.sizes.max())
    slots = min(_MOST_SLOTS, 1 << max(12, (stride * stride).bit_length()))
    return lambda: Filtered(
        bags, problem.maximal, landmarks, np.zeros(slots, np.int64), np.empty(slots), stride, trace
    )


@inlined
def narrow_by_filters(
    measure: Filtered, question: Question, lower: float, upper: float, known: Known, meter: Meter
) -> tuple[float, float]:
    """Tighten the bounds on two bags' distance: at bag level first, then at instance level."""
    if upper == math.inf:
        lower, upper = _bag_level_bounds(measure, question.a, question.b, meter)
        if is_answered(question, lower, upper):
            _count_bag_level_skip(measure, question, lower, upper, meter)
            return lower, upper
    if measure.maximal:
        return narrow_maximal(measure, question, lower, upper, meter)
    return narrow_minimal(measure, question, lower, upper, meter)


@inlined
def _bag_level_bounds(measure: Filtered, a: int, b: int, meter: Meter) -> tuple[float, float]:
    """A lower and an upper bound, from the one distance between the bags' anchors."""
    offsets, radii = measure.bags.offsets, measure.landmarks.bag_radii
    squared = between(measure, offsets[a], offsets[b], Counter.BAG_BOUNDS, meter)
    if offsets[a + 1] - offsets[a] == 1 and offsets[b + 1] - offsets[b] == 1:
        return squared, squared
    anchors = math.sqrt(squared)
    if measure.maximal:
        return lemma_3_3(anchors, radii[a], radii[b]), at_most(anchors + max(radii[a], radii[b]))
    return lemma_3_2(anchors, radii[a], radii[b]), squared


@inlined
def _count_bag_level_skip(
    measure: Filtered, question: Question, lower: float, upper: float, meter: Meter
) -> None:
    offsets, radii, trace = measure.bags.offsets, measure.landmarks.bag_radii, measure.trace
    wide, narrow = offsets[question.a], offsets[question.b]  # the two bags' anchors
    if radii[question.a] < radii[question.b]:
        wide, narrow = narrow, wide
    anchors = math.sqrt(between(measure, wide, narrow, Counter.BAG_BOUNDS, meter))  # just computed
    if condition_1(lower, question.ceiling):
        proof = Proof.ANCHOR_AND_BAG if measure.maximal else Proof.TWO_BAGS
        evidence = Evidence(proof, wide, wide, narrow, 0.0, anchors)
        count_skip(trace, Counter.CONDITION_1, evidence, lower, question.ceiling, meter)
    if upper < question.floor < math.inf:
        # Conditions 4 and 6: the anchors alone show that the bag is closer than the query.
        condition = Counter.CONDITION_4 if measure.maximal else Counter.CONDITION_6
        proof = Proof.NEAR_BAGS if measure.maximal else Proof.NEAR_PAIR
        evidence = Evidence(proof, narrow, narrow, wide, 0.0, anchors)
        count_skip(trace, condition, evidence, upper, question.floor, meter)
