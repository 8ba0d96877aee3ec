"""What training instances are like on the whole, and a few measures of a bag against that."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import is_sparse
from engine.runtime.arrays import Array, Floats, Ints, Matrix
from engine.runtime.monitor import Monitor

MEASURES = ("distance", "residual", "residual ratio", "magnitude", "shift")
_MOST_FEATURES = 2048
_MOST_AXES = 24
_BLOCK_VALUES = 2**19
_CLIP = 3.0  # standard deviations; keeps a few extreme values from deciding the axes and residuals
_FARTHEST = 1e30  # standard deviations; keeps squares from overflowing


@dataclass(frozen=True, eq=False)
class Profile:
    """Means, spreads and principal axes of the features in most use. It holds no instance."""

    features: Ints
    mean: Floats
    scale: Floats
    axes: Floats  # features x axes, orthonormal
    other_scale: float  # of the features that are not listed
    magnitude: float  # the typical sum of an instance's absolute values

    @classmethod
    def of(cls, instances: Matrix, seed: int) -> Profile:
        from sklearn.utils.extmath import randomized_svd

        features, uses = _most_used(instances, seed)
        values = _dense_columns(instances, features)
        known = ~np.isnan(values)
        count = np.maximum(known.sum(axis=0), 1)
        mean = values.sum(axis=0, where=known) / count
        centred = np.where(known, values - mean, 0.0)
        deviation = np.sqrt(np.square(centred).sum(axis=0) / count)
        varies = deviation > 1e-9 * np.abs(mean)
        typical = float(np.median(deviation[varies])) if varies.any() else 1.0
        # The sample says little about the spread of a feature that is rarely used.
        is_reliable = varies & (uses >= 0.1 * len(values))
        least = np.maximum(typical, 1e-6 * np.abs(mean))
        scale = np.where(is_reliable, deviation, np.maximum(deviation, least))
        # Far fewer axes than instances, so that they are no record of the instances.
        n_axes = min(_MOST_AXES, 2 * int(varies.sum()) // 3, len(values) // 4)
        axes = np.zeros((len(features), 0))
        if n_axes:
            clipped = np.clip(centred / scale, -_CLIP, _CLIP)
            axes = randomized_svd(clipped, n_axes, n_iter=2, random_state=seed)[2].T
        magnitudes, other_squares = _row_sums(instances, features)
        other_scale = max(typical, float(np.sqrt(other_squares.mean() / len(features))))
        magnitude = float(magnitudes.mean()) or 1.0
        return cls(features, mean, scale, np.ascontiguousarray(axes), other_scale, magnitude)

    def measure(self, bags: BagSet, monitor: Monitor) -> Floats:
        """Bags x `MEASURES`: means over each bag's instances, all but the shift as logarithms.

        The distance is from the mean instance, and the residual is the part of it that the axes
        do not explain. Its ratio to the part that they explain is high where features vary
        together in other ways than in training. The magnitude is that of the values themselves.
        The shift is how far the features lie above their means, on average.
        """
        sums = np.zeros((len(bags), 5))
        step = _BLOCK_VALUES // max(len(self.features), bags.n_values // bags.n_instances) + 1
        for start in range(0, bags.n_instances, step):
            monitor.check()
            rows = np.arange(start, min(start + step, bags.n_instances))
            owners = np.searchsorted(bags.offsets, rows, "right") - 1
            np.add.at(sums, owners, self._measure_instances(bags.store[start : start + step]))
        means = sums / bags.sizes[:, None]
        # The constant keeps a bag of zeros, or one at the very mean, at a finite place.
        distance, residual, explained, magnitude = np.log(means[:, :-1] + 0.01).T
        return np.column_stack([distance, residual, residual - explained, magnitude, means[:, -1]])

    @np.errstate(over="ignore")
    def _measure_instances(self, rows: Matrix) -> Floats:
        values = _dense_columns(rows, self.features)
        missing = np.isnan(values)
        values -= self.mean
        values /= self.scale
        values[missing] = 0
        np.clip(values, -_FARTHEST, _FARTHEST, out=values)
        magnitudes, other_squares = _row_sums(rows, self.features)
        magnitudes += missing @ np.abs(self.mean) if missing.any() else 0
        others = np.minimum(other_squares / self.other_scale / self.other_scale, _FARTHEST**2)
        distance = np.einsum("ij,ij->i", values, values) + others
        np.clip(values, -_CLIP, _CLIP, out=values)
        explained = np.square(values @ self.axes).sum(axis=1)
        residual = np.maximum(np.einsum("ij,ij->i", values, values) - explained, 0) + others
        n_known = np.maximum(len(self.features) - missing.sum(axis=1), 1)
        per_feature = np.column_stack([distance, residual, explained]) / n_known[:, None]
        magnitude = np.minimum(magnitudes / self.magnitude, _FARTHEST)
        return np.column_stack([per_feature, magnitude, values.sum(axis=1) / n_known])


def _most_used(instances: Matrix, seed: int) -> tuple[Ints, Ints]:
    """The features that are most often not zero, at least one, and how often each is."""
    if is_sparse(instances):
        used, uses = np.unique(instances.indices[np.abs(instances.data) > 0], return_counts=True)
    else:
        uses = (np.abs(instances) > 0).sum(axis=0)
        used, uses = np.flatnonzero(uses), uses[uses > 0]
    if not len(used):
        return np.zeros(1, np.int64), np.zeros(1, np.int64)
    tie_breaks = np.random.default_rng(seed).random(len(used))
    chosen = np.sort(np.lexsort((tie_breaks, -uses))[:_MOST_FEATURES])
    return used[chosen].astype(np.int64), uses[chosen]


def _dense_columns(rows: Matrix, features: Ints) -> Floats:
    """A copy."""
    columns = rows[:, features].toarray() if is_sparse(rows) else np.take(rows, features, axis=1)
    return np.asarray(columns, np.float64)


def _row_sums(rows: Matrix, features: Ints) -> tuple[Floats, Floats]:
    """Of each row: the sum of absolute values, and the sum of squares outside `features`."""
    values: Array = np.fmax(np.abs(rows.data if is_sparse(rows) else rows), 0, dtype=np.float64)
    if is_sparse(rows):
        n_rows = rows.shape[0]
        owners = np.repeat(np.arange(n_rows), np.diff(rows.indptr))
        squares = np.where(np.isin(rows.indices, features), 0, values**2)
        sums = (np.bincount(owners, each, n_rows).astype(float) for each in (values, squares))
        return next(sums), next(sums)
    others = np.delete(values, features, axis=1)
    return values.sum(axis=1), np.einsum("ij,ij->i", others, others)
