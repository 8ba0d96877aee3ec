"""Statistics of the features, and warnings about what silently ruins results."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.copies import find_copies
from engine.data.giveaways import giveaway_notices
from engine.data.labels import first_few
from engine.data.splits import places_by_number
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.targets.registry import task_for

SCALE_RATIO = 1000.0
_BLOCK_CELLS = 1 << 20


class FeatureStatistics(NamedTuple):
    """Over all instances, skipping missing values. Sparse data lists only features in use."""

    features: Ints
    minimum: Floats
    maximum: Floats
    mean: Floats
    deviation: Floats
    missing: Ints


class Diagnosis(NamedTuple):
    statistics: FeatureStatistics
    warnings: list[str]


def diagnose(data: BagSet) -> list[str]:
    return examine(data).warnings


def examine(data: BagSet, monitor: Monitor | None = None) -> Diagnosis:
    monitor = monitor or Monitor(traced=False)
    summary = _Summary(data)
    for first, last in summary.blocks():
        monitor.report("Checking the data", first / len(data))
        summary.add(first, last)
    statistics = summary.statistics()
    warnings = [
        *giveaway_notices(data, monitor),
        *_duplicates(data, data.remembered("copies", lambda: find_copies(data, monitor))),
        *_odd_labels(data),
        *_constants(data, statistics),
        *_scales(data, statistics),
    ]
    if data.n_instances == len(data) > 1:
        warnings.append("Every bag has a single instance. Is the bag column the right one?")
    return Diagnosis(statistics, warnings)


class _Summary:
    """One pass over the data, a few bags at a time, so that no large copy is made."""

    def __init__(self, data: BagSet) -> None:
        self.data, self.matrix, self.features = data, data.store, np.arange(0)
        if data.is_sparse:
            self.features, columns = np.unique(data.matrix.indices, return_inverse=True)
            self.matrix = type(data.matrix)(
                (data.matrix.data, columns, data.matrix.indptr),
                shape=(data.n_instances, max(len(self.features), 1)),
            )
        width = self.matrix.shape[1]
        if len(self.features) != width:
            self.features = np.arange(width)
        self.count, self.mean, self.squares = np.zeros((3, width))
        self.lowest, self.highest = np.full((2, width), np.nan)

    def blocks(self) -> Iterator[tuple[int, int]]:
        offsets, rows = self.data.offsets, max(_BLOCK_CELLS // self.matrix.shape[1], 1)
        first = 0
        while first < len(self.data):
            last = max(int(np.searchsorted(offsets, offsets[first] + rows, "right")) - 1, first + 1)
            yield first, last
            first = last

    def _instances(self, first: int, last: int) -> Floats:
        block = self.matrix[self.data.offsets[first] : self.data.offsets[last]]
        block = block.toarray() if self.data.is_sparse else block
        return np.asarray(np.add(block, 0.0, dtype=np.float64))  # also turns -0 into 0

    def add(self, first: int, last: int) -> None:
        block = self._instances(first, last)
        self.lowest = np.fmin(self.lowest, np.fmin.reduce(block))
        self.highest = np.fmax(self.highest, np.fmax.reduce(block))
        self._add_moments(block)

    def _add_moments(self, block: Array) -> None:
        """Chan's update, which stays accurate for features far from zero."""
        gaps = np.isnan(block)
        count = len(block) - gaps.sum(axis=0)
        block[gaps] = 0.0
        mean = block.sum(axis=0) / np.maximum(count, 1)
        block -= mean
        block[gaps] = 0.0
        share, step = count / np.maximum(self.count + count, 1), mean - self.mean
        self.squares += np.einsum("ij,ij->j", block, block) + step**2 * self.count * share
        self.mean += step * share
        self.count += count

    def statistics(self) -> FeatureStatistics:
        count = np.where(self.count > 0, self.count, np.nan)
        return FeatureStatistics(
            self.features,
            self.lowest,
            self.highest,
            np.where(self.count > 0, self.mean, np.nan),
            np.where(self.lowest == self.highest, 0.0, np.sqrt(self.squares / count)),
            (self.data.n_instances - self.count).astype(np.int64),
        )


def _features(data: BagSet, features: Ints) -> str:
    names = data.feature_names
    first = [repr(names[j]) if names else f"feature {j + 1}" for j in features[:4]]
    return first_few(first, len(features))


def _duplicates(data: BagSet, copies: Ints) -> Iterator[str]:
    def named(sets: list[Ints]) -> str:
        pairs = [" = ".join(repr(str(data.ids[bag])) for bag in bags[:3]) for bags in sets[:3]]
        return first_few(pairs, len(sets))

    sets = [bags for bags in places_by_number(copies) if len(bags) > 1]
    if sets:
        yield (
            f"Duplicate bags hold the same instances, or nearly so: {named(sets)}. "
            "A copy among the training bags makes scores look better than they are."
        )
    if (labels := data.labels) is not None:
        conflicting = [bags for bags in sets if len(set(labels[bags].tolist()) - {None}) > 1]
        if conflicting:
            yield f"Duplicate bags have conflicting labels: {named(conflicting)}."


def _odd_labels(data: BagSet) -> Iterator[str]:
    counts = data.class_counts()
    spellings = defaultdict(list)
    for label in counts:
        if isinstance(label, str):
            plain = unicodedata.normalize("NFKC", label).casefold()
            spellings[re.sub(r"[\s._*]", "", plain)].append(repr(label))
    for alike in spellings.values():
        if len(alike) > 1:
            yield f"The labels {' and '.join(alike)} look like one class spelled differently."
    if not counts:
        yield "The bags have no labels, so they can be classified but not learned from."
    elif len(counts) == 1:
        (label,) = counts
        shown = repr(label) if isinstance(label, str) else label
        yield f"Every labelled bag has the label {shown}."
    else:
        yield from task_for(data).label_notices(data)


def _constants(data: BagSet, statistics: FeatureStatistics) -> Iterator[str]:
    constant = statistics.features[~(statistics.minimum < statistics.maximum)]
    if len(constant):
        subject = "1 feature is" if len(constant) == 1 else f"{len(constant):,} features are"
        yield f"{subject} constant, and so of no use: {_features(data, constant)}."
    if unused := data.n_features - len(statistics.features):
        yield f"{unused:,} of the {data.n_features:,} features are constant: they are always zero."


def _scales(data: BagSet, statistics: FeatureStatistics) -> Iterator[str]:
    varying = statistics.deviation > 0
    if not varying.any():
        return
    features, spread = statistics.features[varying], statistics.deviation[varying]
    widest, narrowest = [int(spread.argmax())], [int(spread.argmin())]
    if spread.max() / SCALE_RATIO > spread.min():
        yield (
            "The features have wildly different scales: the standard deviation is "
            f"{spread.max():.3g} in {_features(data, features[widest])} and {spread.min():.3g} in "
            f"{_features(data, features[narrowest])}. Without scaling, the largest decide every "
            "distance."
        )
