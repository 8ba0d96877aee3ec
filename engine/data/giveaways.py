"""Finds features that give the label away, as one that was derived from the label would."""

import math

import numpy as np

from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, Notice, NoticeKind
from .absent import is_absent
from .bags import BagSet
from .folds import in_turns

GIVEAWAY = NoticeKind(
    "feature_gives_label_away",
    "One feature alone gives the label away: {features}. Its highest or lowest value in a bag "
    "separates the classes without error.",
    Gravity.DOUBT,
    "ignore",
    "If it was derived from the label, leave it out with --ignore.",
)
# A perfect split by one feature is reported only if luck would give one less often than this.
_FALSE_ALARM_RATE = 0.01
_MOST_CELLS = 2**22  # classes x features
_MOST_NAMED = 4


def giveaway_notices(data: BagSet, monitor: Monitor) -> tuple[Notice, ...]:
    # Features that were computed from raw material cannot have been derived from the label.
    are_computed = data.schema is not None and data.schema.for_new_bags().source is not None
    if are_computed or is_absent(data.store):
        return ()
    features = data.remembered("giveaways", lambda: _giveaways(data, monitor))
    if len(features) == 0:
        return ()
    names = data.feature_names
    named = [repr(names[j]) if names else f"feature {j + 1}" for j in features[:_MOST_NAMED]]
    more = f" and {len(features) - len(named):,} more" if len(features) > len(named) else ""
    return (GIVEAWAY(features=", ".join(named) + more),)


def _giveaways(data: BagSet, monitor: Monitor) -> Ints:
    """An ordinary feature's classes overlap after a few bags, so the search ends early."""
    bags = np.flatnonzero(data.labelled)
    features = np.unique(data.matrix.indices) if data.is_sparse else np.arange(data.n_features)
    if data.labels is None or len(features) == 0:
        return features[:0]
    codes = np.unique(data.labels[bags], return_inverse=True)[1]
    counts = np.bincount(codes).tolist()
    if len(counts) * len(features) > _MOST_CELLS or not _is_unlikely_by_chance(
        counts, len(features)
    ):
        return features[:0]
    # The lowest and highest value, within each class, of the bags' minimum and of their maximum.
    # Both are indexed by [minimum or maximum, class, feature].
    floor, ceiling = np.full((2, 2, len(counts), len(features)), np.nan)
    for done, place in enumerate(in_turns(codes, seed=0), 1):
        monitor.check()
        ends, code = _extremes_in_bag(data, bags[place], features), codes[place]
        floor[:, code] = np.fmin(floor[:, code], ends)
        ceiling[:, code] = np.fmax(ceiling[:, code], ends)
        if done % (2 * len(counts)) == 0 or done == len(bags):
            left = _classes_are_apart(floor, ceiling, is_final=done == len(bags))
            features, floor, ceiling = features[left], floor[..., left], ceiling[..., left]
            if len(features) == 0:
                break
    return features


def _is_unlikely_by_chance(class_sizes: list[int], n_features: int) -> bool:
    """Whether a feature in random order would hardly ever separate classes of these sizes."""
    orders = math.lgamma(sum(class_sizes) + 1) - sum(math.lgamma(n + 1) for n in class_sizes)
    lucky_orders = math.lgamma(len(class_sizes) + 1) + math.log(2 * n_features)
    return lucky_orders - orders <= math.log(_FALSE_ALARM_RATE)


def _extremes_in_bag(data: BagSet, bag: int, features: Ints) -> Floats:
    """The bag's lowest and highest value of each feature."""
    rows = data.store[data.offsets[bag] : data.offsets[bag + 1]][:, features]
    if data.is_sparse:
        return np.array([rows.min(axis=0).toarray().ravel(), rows.max(axis=0).toarray().ravel()])
    return np.array([np.fmin.reduce(rows), np.fmax.reduce(rows)])


def _classes_are_apart(floor: Floats, ceiling: Floats, *, is_final: bool) -> Bools:
    """Per feature. Until the end, a class whose values were all missing overlaps with none."""
    order = np.argsort(floor, axis=1)
    floor, ceiling = (np.take_along_axis(each, order, axis=1) for each in (floor, ceiling))
    below, above = ceiling[:, :-1], floor[:, 1:]
    are_apart = below < above if is_final else ~(below >= above)
    return np.asarray(are_apart.all(axis=1).any(axis=0))
