"""What can be said of an instance that no source can show: its text, and its unusual features."""

from functools import partial
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified
from engine.runtime.arrays import Floats
from .key_instances import feature_name

_SAMPLED_INSTANCES = 2000
_SAMPLED_VALUES = 2**22
_FEWEST_SAMPLED = 50


class UnusualFeature(NamedTuple):
    name: str
    value: float
    mean: float  # over the instances of all the bags
    deviations: float  # how many standard deviations lie between the two


def carried_text(data: BagSet, row: int) -> dict[str, str]:
    return {name: str(texts[row]) for name, texts in data.carried.items() if texts[row]}


def unusual_features(data: BagSet, row: int, count: int = 5) -> list[UnusualFeature]:
    """The furthest from their means first. Those of large data come from a sample."""
    size, means, squares = data.remembered("moments of a sample", partial(_moments, data))
    values = np.asarray(densified(data.rows(np.array([row]))), np.float64)[0]
    # The instance counts towards the spread, or a feature that only it has would have none.
    spreads = np.sqrt((squares + (values - means) ** 2 * (squares == 0)) / np.maximum(size, 1))
    deviations = np.nan_to_num((values - means) / np.where(spreads > 0, spreads, 1))
    order = np.argsort(-np.abs(deviations), kind="stable")[:count]
    return [
        UnusualFeature(feature_name(data, j), values[j], means[j], deviations[j])
        for j in order.tolist()
        if deviations[j]
    ]


def _moments(data: BagSet) -> tuple[Floats, Floats, Floats]:
    """For each feature: its known values' number, mean, and sum of squares about that."""
    wanted = min(_SAMPLED_INSTANCES, max(_SAMPLED_VALUES // data.n_features, _FEWEST_SAMPLED))
    size = min(wanted, data.n_instances)
    rows = np.sort(np.random.default_rng(0).choice(data.n_instances, size, replace=False))
    values = np.asarray(densified(data.rows(rows)), np.float64)
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    means = np.nansum(values, axis=0) / np.maximum(counts, 1)
    is_constant = np.fmax.reduce(values, axis=0) == np.fmin.reduce(values, axis=0)
    means = np.where(is_constant, np.fmax.reduce(values, axis=0), means)  # free of rounding
    return counts, means, np.nansum((values - means) ** 2, axis=0)
