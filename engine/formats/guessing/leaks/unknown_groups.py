"""Tests whether a column that is not named like a group looks like one."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from engine.data.bags import BagSet
from engine.formats.text.column_names import names_description, names_key, names_site
from engine.runtime.arrays import Array, Ints
from .bag_values import sketch

_FEWEST_IDS = 6
_FEWEST_OTHER_VALUES = 10
_FEWEST_REPEATS = 2
# How much bags of one value may differ, as a share of how much bags of neighbouring values do.
_LABELS_ALIKE = 0.25
_FEATURES_ALIKE = 0.6
_NUMBERED = re.compile(r"(\D+)\d+")
_LONG_CODE = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z])[\w-]{8,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?-?[A-Za-z]{3}-?\d{2,4}")


class GroupEvidence:
    def __init__(self, data: BagSet, classes: Ints, numbers: Array | None) -> None:
        """`classes` is -1 for an unlabelled bag. `numbers` is the label as a measurement."""
        self.data, self.classes, self.numbers = data, classes, numbers

    @cached_property
    def _sketch(self) -> Array:
        return sketch(self.data)

    def p_value(self, name: str | None, values: Array, *, by_labels: bool = True) -> float:
        """The probability that the column only happens to look like a group. 1 if it does not.

        Ids need only the shape of a group. An age or a date has that shape too, so for other
        columns the bags of one value must also share their label or look alike.
        """
        codes, distinct = pd.factorize(values, sort=True)
        if any(isinstance(value, float) and not value.is_integer() for value in distinct.tolist()):
            return 1.0
        if _holds_ids(name, distinct.tolist()) and _has_many_small_groups(codes, _FEWEST_IDS):
            return 0.0
        if not _has_many_small_groups(codes, _FEWEST_OTHER_VALUES):
            return 1.0
        # Each bag is compared with the next in the order of the values. A smooth effect, such as
        # that of age, then makes bags of neighbouring values as alike as bags of one value.
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
        bags = shuffled[np.argsort(codes[shuffled], kind="stable")]
        distances = (np.diff(self._sketch[bags], axis=0) ** 2).sum(axis=1)
        by_features = _p_value_of_likeness(codes[bags], distances, _FEATURES_ALIKE)
        if not by_labels:
            return by_features
        bags = bags[self.classes[bags] >= 0]
        if self.numbers is None:
            distances = (np.diff(self.classes[bags]) != 0).astype(float)
        else:
            distances = np.abs(np.diff(self.numbers[bags]))
        return min(by_features, _p_value_of_likeness(codes[bags], distances, _LABELS_ALIKE))


def _has_many_small_groups(codes: Ints, fewest: int) -> bool:
    """Many values, each shared by a few bags. A site has a few values with many bags each."""
    sizes = np.bincount(codes[codes >= 0])
    if sizes.sum() - len(sizes) < _FEWEST_REPEATS:
        return False
    usual_size = (sizes**2).sum() / sizes.sum()  # of the group that a bag finds itself in
    return bool(sizes.sum() / usual_size >= max(fewest, min(usual_size, 2 * _FEWEST_OTHER_VALUES)))


def _holds_ids(name: str | None, values: list[object]) -> bool:
    """By its name, such as `lesion_id`, or by values such as P17 or TCGA-A7-0412."""
    if names_site(name) or names_description(name):
        return False
    if names_key(name):
        return True
    words = [value for value in values if isinstance(value, str)]
    if not words or any(map(_DATE.fullmatch, words)):
        return False
    stems = {match and match[1] for match in map(_NUMBERED.fullmatch, words)}
    return (len(stems) == 1 and None not in stems) or all(map(_LONG_CODE.fullmatch, words))


def _p_value_of_likeness(codes: Ints, distances: Array, most: float) -> float:
    """`distances` are those between each bag and the next."""
    is_same = np.diff(codes) == 0
    within, between = distances[is_same], distances[~is_same]
    if not len(within) or not len(between) or within.mean() >= most * between.mean():
        return 1.0
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(within, between, alternative="less", method="asymptotic").pvalue)
