"""The minimal Hausdorff distance under filtering conditions 3, 5 and 6.

Instances are named by their places in `Landmarks`. Bounds are on squared distances.
"""

import math

from engine.methods.citation.paper.known import Question
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .conditions import condition_3, condition_5, condition_6
from .distance_cache import Filtered, between
from .lemmas import at_least, lemma_3_4
from .proofs import Evidence, Proof
from .trace import count_skip


@inlined
def _filtered_out(
    measure: Filtered,
    evidence: Evidence,
    bound: float,
    closest: float,
    question: Question,
    meter: Meter,
) -> bool:
    """Whether pairs with this lower bound can be skipped."""
    if condition_3(bound, closest):
        count_skip(measure.trace, Counter.CONDITION_3, evidence, bound, closest, meter)
        return True
    if condition_5(bound, question.ceiling):
        # In a search for references the ceiling is the farthest neighbour, which is condition 3.
        fired = Counter.CONDITION_5 if question.floor > 0 else Counter.CONDITION_3
        count_skip(measure.trace, fired, evidence, bound, question.ceiling, meter)
        return True
    return False


@routine
def narrow_minimal(
    measure: Filtered, question: Question, lower: float, closest: float, meter: Meter
) -> tuple[float, float]:
    """Tighten the known bounds until they answer the question.

    The upper bound, `closest`, is always the distance of some pair of instances.
    """
    landmarks, a, b = measure.landmarks, question.a, question.b
    anchor_a, skipped = measure.bags.offsets[a], math.inf  # the least bound of a skipped pair
    # Landmarks come first: their distances are needed anyway, and soon give a close pair.
    for landmarks_only in (True, False):
        for group_b in range(landmarks.bag_groups[b], landmarks.bag_groups[b + 1]):
            landmark_b, radius_b = landmarks.group_starts[group_b], landmarks.group_radii[group_b]
            from_anchor = math.sqrt(
                between(measure, anchor_a, landmark_b, Counter.INSTANCE_BOUNDS, meter)
            )
            for group_a in range(landmarks.bag_groups[a], landmarks.bag_groups[a + 1]):
                radii = 0.0 if landmarks_only else landmarks.group_radii[group_a] + radius_b
                landmark_a, to_anchor = (
                    landmarks.group_starts[group_a],
                    landmarks.to_anchor[group_a],
                )
                evidence = Evidence(
                    Proof.TWO_GROUPS, anchor_a, landmark_a, landmark_b, to_anchor, from_anchor
                )
                bound = at_least(max(from_anchor, to_anchor), min(from_anchor, to_anchor) + radii)
                if landmarks_only:
                    if bound < closest and bound <= question.ceiling:
                        squared = between(
                            measure, landmark_a, landmark_b, Counter.INSTANCE_BOUNDS, meter
                        )
                        closest = min(closest, squared)
                elif _filtered_out(measure, evidence, bound, closest, question, meter):
                    skipped = min(skipped, bound)
                else:
                    bound, closest = _search_groups(
                        measure, question, group_a, group_b, closest, meter
                    )
                    skipped = min(skipped, bound)
                if condition_6(closest, question.floor):
                    evidence = Evidence(
                        Proof.NEAR_PAIR, landmark_a, landmark_a, landmark_b, 0.0, math.sqrt(closest)
                    )
                    count_skip(
                        measure.trace, Counter.CONDITION_6, evidence, closest, question.floor, meter
                    )
                    return lower, closest
                if closest <= lower or stopped(meter):
                    return closest, closest
    return max(lower, min(skipped, closest)), closest


@inlined
def _search_groups(
    measure: Filtered, question: Question, group_a: int, group_b: int, closest: float, meter: Meter
) -> tuple[float, float]:
    """The least bound among the skipped pairs of two groups, and the closest distance so far."""
    landmarks, skipped = measure.landmarks, math.inf
    landmark_a, landmark_b = landmarks.group_starts[group_a], landmarks.group_starts[group_b]
    squared = between(measure, landmark_a, landmark_b, Counter.INSTANCE_BOUNDS, meter)
    closest, apart = min(closest, squared), math.sqrt(squared)
    radius_b = landmarks.group_radii[group_b]
    bound = at_least(apart, landmarks.group_radii[group_a] + radius_b)
    evidence = Evidence(Proof.TWO_GROUPS, landmark_a, landmark_a, landmark_b, 0.0, apart)
    if _filtered_out(measure, evidence, bound, closest, question, meter):
        return bound, closest
    for p in range(landmark_a, landmarks.group_starts[group_a + 1]):
        if condition_6(closest, question.floor) or stopped(meter):
            break
        # Formula 6 comes before Lemma 3.4, because it needs no new distance.
        to_p = landmarks.to_landmark[p]
        bound = at_least(apart, to_p + radius_b)
        evidence = Evidence(Proof.INSTANCE_AND_GROUP, landmark_a, p, landmark_b, to_p, apart)
        if _filtered_out(measure, evidence, bound, closest, question, meter):
            skipped = min(skipped, bound)
            continue
        squared = between(measure, p, landmark_b, Counter.INSTANCE_BOUNDS, meter)
        closest, to_landmark_b = min(closest, squared), math.sqrt(squared)
        for q in range(landmark_b + 1, landmarks.group_starts[group_b + 1]):
            if condition_6(closest, question.floor):
                break
            to_q = landmarks.to_landmark[q]
            bound = lemma_3_4(to_landmark_b, to_q)
            evidence = Evidence(Proof.TWO_INSTANCES, landmark_b, p, q, to_landmark_b, to_q)
            if _filtered_out(measure, evidence, bound, closest, question, meter):
                skipped = min(skipped, bound)
                continue
            # Lemma 3.4 again, with the triangle of the other landmark.
            squared = between(measure, landmark_a, q, Counter.INSTANCE_BOUNDS, meter)
            closest, to_q = min(closest, squared), math.sqrt(squared)
            if p == landmark_a:  # then that was the pair's own distance
                continue
            bound = lemma_3_4(to_q, to_p)
            evidence = Evidence(Proof.TWO_INSTANCES, landmark_a, p, q, to_p, to_q)
            if _filtered_out(measure, evidence, bound, closest, question, meter):
                skipped = min(skipped, bound)
            else:
                closest = min(closest, between(measure, p, q, Counter.UNAVOIDED, meter))
    return skipped, closest
