"""The minimal Hausdorff distance under filtering conditions 3, 5 and 6."""

import math

from engine.methods.citation.paper.known import Question
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .lemmas import at_least, lemma_3_4
from .memo import Filtered, between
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
    if bound < closest and bound <= question.ceiling:
        return False
    if bound < closest and question.floor > 0:
        # Condition 5: they are no closer than the query, so they cannot push it out.
        count_skip(measure.trace, Counter.CONDITION_5, evidence, bound, question.ceiling, meter)
    else:
        # Condition 3: they are no closer than a pair already found.
        limit = closest if bound >= closest else question.ceiling
        count_skip(measure.trace, Counter.CONDITION_3, evidence, bound, limit, meter)
    return True


@routine
def narrow_minimal(
    measure: Filtered, question: Question, lower: float, closest: float, meter: Meter
) -> tuple[float, float]:
    """Tighter bounds, given the known ones. The upper bound is always some pair's distance."""
    marks, a, b = measure.landmarks, question.a, question.b
    anchor_a, skipped = measure.bags.offsets[a], math.inf  # the least bound of a skipped pair
    # Landmarks come first: their distances are needed anyway, and soon give a close pair.
    for landmarks_only in (True, False):
        for group_b in range(marks.bag_groups[b], marks.bag_groups[b + 1]):
            mark_b, radius_b = marks.group_starts[group_b], marks.group_radii[group_b]
            from_anchor = math.sqrt(
                between(measure, anchor_a, mark_b, Counter.INSTANCE_BOUNDS, meter)
            )
            for group_a in range(marks.bag_groups[a], marks.bag_groups[a + 1]):
                radii = 0.0 if landmarks_only else marks.group_radii[group_a] + radius_b
                mark_a, to_anchor = marks.group_starts[group_a], marks.to_anchor[group_a]
                evidence = Evidence(
                    Proof.TWO_GROUPS, anchor_a, mark_a, mark_b, to_anchor, from_anchor
                )
                bound = at_least(max(from_anchor, to_anchor), min(from_anchor, to_anchor) + radii)
                if landmarks_only:
                    if bound < closest and bound <= question.ceiling:
                        squared = between(measure, mark_a, mark_b, Counter.INSTANCE_BOUNDS, meter)
                        closest = min(closest, squared)
                elif _filtered_out(measure, evidence, bound, closest, question, meter):
                    skipped = min(skipped, bound)
                else:
                    bound, closest = _search_groups(
                        measure, question, group_a, group_b, closest, meter
                    )
                    skipped = min(skipped, bound)
                if closest < question.floor:
                    # Condition 6: one pair closer than the query makes the whole bag closer.
                    evidence = Evidence(
                        Proof.NEAR_PAIR, mark_a, mark_a, mark_b, 0.0, math.sqrt(closest)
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
    marks, skipped = measure.landmarks, math.inf
    mark_a, mark_b = marks.group_starts[group_a], marks.group_starts[group_b]
    squared = between(measure, mark_a, mark_b, Counter.INSTANCE_BOUNDS, meter)
    closest, marks_apart = min(closest, squared), math.sqrt(squared)
    radius_b = marks.group_radii[group_b]
    bound = at_least(marks_apart, marks.group_radii[group_a] + radius_b)
    evidence = Evidence(Proof.TWO_GROUPS, mark_a, mark_a, mark_b, 0.0, marks_apart)
    if _filtered_out(measure, evidence, bound, closest, question, meter):
        return bound, closest
    for p in range(mark_a, marks.group_starts[group_a + 1]):
        if closest < question.floor or stopped(meter):
            break
        # Formula 6 comes before Lemma 3.4, because it needs no new distance.
        to_p = marks.to_landmark[p]
        bound = at_least(marks_apart, to_p + radius_b)
        evidence = Evidence(Proof.INSTANCE_AND_GROUP, mark_a, p, mark_b, to_p, marks_apart)
        if _filtered_out(measure, evidence, bound, closest, question, meter):
            skipped = min(skipped, bound)
            continue
        squared = between(measure, p, mark_b, Counter.INSTANCE_BOUNDS, meter)
        closest, p_to_mark_b = min(closest, squared), math.sqrt(squared)
        for q in range(mark_b + 1, marks.group_starts[group_b + 1]):
            if closest < question.floor:
                break
            to_q = marks.to_landmark[q]
            bound = lemma_3_4(p_to_mark_b, to_q)
            evidence = Evidence(Proof.TWO_INSTANCES, mark_b, p, q, p_to_mark_b, to_q)
            if not _filtered_out(measure, evidence, bound, closest, question, meter):
                squared = between(measure, mark_a, q, Counter.INSTANCE_BOUNDS, meter)
                closest = min(closest, squared)
                to_q = math.sqrt(squared)
                bound = lemma_3_4(to_q, to_p)
                evidence = Evidence(Proof.TWO_INSTANCES, mark_a, p, q, to_p, to_q)
                if p == mark_a:
                    continue
                if not _filtered_out(measure, evidence, bound, closest, question, meter):
                    closest = min(closest, between(measure, p, q, Counter.UNAVOIDED, meter))
                    continue
            skipped = min(skipped, bound)
    return skipped, closest
