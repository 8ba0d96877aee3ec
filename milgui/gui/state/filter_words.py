"""FALCON's seven filtering conditions, for a reader who has not seen the paper."""

from engine.runtime.counters import Counter

# A short name, and what the filter shows without measuring it.
FILTERS = {
    Counter.CONDITION_1: ("Bag too far", "a bag is too far away to be among the nearest"),
    Counter.CONDITION_2: ("Not the nearest", "a pair is farther than an instance’s nearest so far"),
    Counter.CONDITION_3: ("Not the closest pair", "a pair is farther than the closest pair so far"),
    Counter.CONDITION_4: ("Not the farthest", "an instance is too near to be the farthest one"),
    Counter.CONDITION_5: ("Pair no closer", "a pair is no closer than the tested bag is"),
    Counter.CONDITION_6: ("Bag surely closer", "a bag is closer than the tested bag is"),
    Counter.CONDITION_7: ("Bag surely no closer", "a bag is no closer than the tested bag is"),
}
