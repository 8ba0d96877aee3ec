"""FALCON's seven conditions in words, and why one skip is safe, with the recorded numbers."""

import math
from dataclasses import dataclass

from engine.methods.citation.explaining.skips import UNNAMED, Skip
from engine.methods.citation.paper.falcon.proofs import Proof
from engine.runtime.arrays import Array, Ints
from engine.runtime.counters import CONDITIONS, Counter

# A short name, and what the condition shows without measuring it.
CONDITION_WORDS = {
    Counter.CONDITION_1: ("Bag too far", "a bag is too far away to be among the nearest"),
    Counter.CONDITION_2: ("Not the nearest", "a pair is farther than an instance’s nearest so far"),
    Counter.CONDITION_3: ("Not the closest pair", "a pair is farther than the closest pair so far"),
    Counter.CONDITION_4: ("Not the farthest", "an instance is too near to be the farthest one"),
    Counter.CONDITION_5: ("Pair no closer", "a pair is no closer than the tested bag is"),
    Counter.CONDITION_6: ("Bag surely closer", "a bag is closer than the tested bag is"),
    Counter.CONDITION_7: ("Bag surely no closer", "a bag is no closer than the tested bag is"),
}
RULES = {
    Counter.CONDITION_1: "A bag that is surely beyond the farthest neighbour needs no measuring.",
    Counter.CONDITION_2: "A pair that cannot be an instance’s nearest needs no measuring.",
    Counter.CONDITION_3: "A pair that cannot beat the best so far needs no measuring.",
    Counter.CONDITION_4: "An instance with a near partner cannot set the maximal distance.",
    Counter.CONDITION_5: "A pair that is no closer than the query cannot push the query out.",
    Counter.CONDITION_6: "One pair that is closer than the query makes its whole bag closer.",
    Counter.CONDITION_7: "One instance as far away as the query makes its whole bag no closer.",
}
# What a bound is compared with, where that is not the step's threshold.
_BEST_SO_FAR = {
    Counter.CONDITION_2: "the nearest partner so far",
    Counter.CONDITION_3: "the closest pair so far",
    Counter.CONDITION_4: "the bags’ distance so far",
}
_UNBROKEN = "\N{NO-BREAK SPACE}"
QUERY_DISTANCE = "the query’s distance"
_OUTCOMES = {
    Proof.TWO_INSTANCES: "the pair is skipped",
    Proof.INSTANCE_AND_GROUP: "all those pairs are skipped",
    Proof.TWO_GROUPS: "all those pairs are skipped",
    Proof.NEAR_LANDMARK: "it is skipped, with the rest of its group",
    Proof.NEAR_INSTANCE: "its other pairs are skipped",
}


@dataclass(frozen=True, eq=False)
class Names:
    """Of bags, and of instances given as rows of those bags' matrix."""

    bags: Array
    offsets: Ints

    def bag_of(self, instance: int) -> str:
        return str(self.bags[self.offsets.searchsorted(instance, "right") - 1])

    def instance(self, instance: int) -> str:
        start = self.offsets[self.offsets.searchsorted(instance, "right") - 1]
        bag = self.bag_of(instance)
        joint = "" if len(bag) == 1 and bag.isalpha() else f"{_UNBROKEN}#"
        return f"{bag}{joint}{instance - start + 1}"


def length(value: float) -> str:
    """Short enough to stand beside a line, and to check a sum in one's head."""
    if 1e3 <= value < 1e7:
        return f"{value:,.0f}"
    if value == 0 or 0.1 <= value < 1e3:
        return f"{value:.{1 if value >= 100 else 2}f}"
    return f"{value:.3g}"


def condition_title(condition: Counter) -> str:
    return f"Condition {CONDITIONS.index(condition) + 1}: {CONDITION_WORDS[condition][0].lower()}"


def limit_name(skip: Skip, threshold: float, threshold_name: str) -> str:
    if math.isclose(skip.limit, threshold):
        return threshold_name
    return _BEST_SO_FAR.get(skip.condition, threshold_name)


def about_skip(skip: Skip, names: Names, limit: str) -> str:
    """`limit` is from `limit_name`."""
    side = "within" if skip.proof.is_upper_bound else "no less than"
    outcome = _OUTCOMES.get(skip.proof, "the two bags need no more measuring")
    return f"{_evidence(skip, names)} That is {side} {limit}, {length(skip.limit)}, so {outcome}."


def arithmetic(skip: Skip) -> str:
    """Such as 3.20 − 0.90 = 2.30."""
    sides = sorted((skip.to_first, skip.to_second), reverse=True)
    terms = [each for each in (*sides, skip.first_radius, skip.second_radius) if each > 0]
    if len(terms) < 2 or skip.bound == 0:
        return length(skip.bound)
    sign = " + " if skip.proof.is_upper_bound else " − "
    return f"{sign.join(map(length, terms))} = {length(skip.bound)}".replace(" ", _UNBROKEN)


def _evidence(skip: Skip, names: Names) -> str:
    bound, total = length(skip.bound), arithmetic(skip)
    one_bag, other_bag = names.bag_of(skip.firsts[0]), names.bag_of(skip.seconds[0])
    if skip.first == UNNAMED:
        return f"A pair of bags {one_bag} and {other_bag} was measured at {bound}."
    pivot, first, second = map(names.instance, (skip.pivot, skip.first, skip.second))
    to_first, to_second = length(skip.to_first), length(skip.to_second)
    radius = length(skip.second_radius)
    known = f"Landmarks {pivot} and {second} are {to_second} apart"
    if skip.is_triangle:
        known = f"Landmark {pivot} is {to_first} from {first} and {to_second} from {second}"
    match skip.proof:
        case Proof.TWO_INSTANCES:
            return f"{known}, so {first} and {second} are at least {total} apart."
        case Proof.INSTANCE_AND_GROUP:
            group = f"{second}’s group lies within {radius} of it"
            return f"{known}, and {group}. So {first} is at least {total} from all of that group."
        case Proof.TWO_GROUPS | Proof.TWO_BAGS:
            what = "groups" if skip.proof is Proof.TWO_GROUPS else "bags"
            radii = f"lie within {length(skip.first_radius)} and {radius} of them"
            return (
                f"{known}. The {what} of {first} and {second} {radii}, so are "
                f"at least {total} apart."
            )
        case Proof.ANCHOR_AND_BAG | Proof.NEAR_BAGS:
            kind = "at most" if skip.proof.is_upper_bound else "at least"
            spread = f"bag {other_bag} lies within {radius} of {second}"
            return f"{known}, and {spread}. So the bags are {kind} {total} apart."
        case Proof.FAR_INSTANCE:
            return f"{first} is at least {bound} from every instance of bag {other_bag}."
        case Proof.REMEMBERED:
            return (
                f"An earlier look showed that {one_bag} and {other_bag} are at least {bound} apart."
            )
        case Proof.NEAR_LANDMARK:
            return f"{known}, so {first} is at most {total} from bag {other_bag}."
        case _:
            return f"{first} and {second} were measured to be {bound} apart."
