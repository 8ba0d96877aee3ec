"""Feature scaling and the filling of missing values, both learned from training instances."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.runtime.arrays import Floats, Ints, Matrix
from engine.runtime.monitor import Monitor
from .bags import PIECE_BYTES, BagSet
from .matrices import as_matrix, check_values, is_sparse, loaded
from .streams import Converted, is_better_streamed

SCALINGS = {"none": "None", "zscore": "Z-score", "minmax": "Min-max", "clipped": "Clipped z-score"}
CLIP = 3.0  # standard deviations
_STRIP_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Scaler:
    """x -> (x - shift) / divisor, after missing values are filled. None skips a step."""

    fill: Floats | None = None
    shift: Floats | None = None
    divisor: Floats | None = None
    clip_centre: Floats | None = None  # scaled values are cut off at `CLIP` either side of this

    @classmethod
    def fit(
        cls, bags: BagSet, scaling: str, monitor: Monitor | None = None, *, will_fill: bool = False
    ) -> Scaler:
        """`will_fill` prepares for missing values even though these bags have none."""
        fill = _known_means(bags, monitor) if bags.has_missing or will_fill else None
        if scaling == "none":
            return cls(fill)
        low, high = np.full(bags.n_features, np.inf), np.full(bags.n_features, -np.inf)
        sums = _ColumnSums(bags)
        for first, matrix, offsets in _filled_pieces(bags, fill, monitor):
            lowest, highest = extremes(matrix)
            low, high = np.minimum(low, lowest), np.maximum(high, highest)
            if scaling != "minmax":
                sums.add(first, matrix, offsets)
        if scaling == "minmax":
            shift, spread = low, high - low
        else:
            shift = sums.total() / bags.n_instances
            spread = _deviations(bags, fill, shift, monitor)
        # A constant feature's deviation is rounding noise rather than zero.
        divisor = np.where((high > low) & (spread > 0), spread, 1.0)
        # Centring changes no distance, and would make sparse data dense.
        centre = shift / divisor if bags.is_sparse else np.zeros_like(shift)
        return cls(
            fill,
            None if bags.is_sparse else shift,
            divisor,
            centre if scaling == "clipped" else None,
        )

    def with_fill(self, bags: BagSet, monitor: Monitor | None) -> Scaler:
        """Ready for missing values in new bags, even if these, which it was fitted to, had none."""
        return self if self.fill is not None else replace(self, fill=_known_means(bags, monitor))

    @property
    def clipped_mean(self) -> Floats | float:
        """Where clipping puts each feature's mean: at 0, unless the training bags are sparse."""
        return 0.0 if self.clip_centre is None else np.clip(self.clip_centre, -CLIP, CLIP)

    def unscaled(self, feature: int, value: float) -> float:
        """A scaled value in the feature's own unit."""
        if self.divisor is None:
            return value
        if self.clip_centre is not None:
            centre = self.clip_centre[feature]
            value += np.clip(0, centre - CLIP, centre + CLIP)
        shift = 0 if self.shift is None else self.shift[feature]
        return float(value * self.divisor[feature] + shift)

    def apply(self, bags: BagSet) -> BagSet:
        """Sparse bags stay sparse unless the training bags were dense and are centred."""
        return self._converted(bags, check=False)

    def apply_to_new(self, bags: BagSet) -> BagSet:
        """Also checks the values, since only the training bags are sure to land in range.

        Streamed bags are checked as they are read.
        """
        return self._converted(bags, check=self.divisor is not None)

    def _converted(self, bags: BagSet, check: bool) -> BagSet:
        if self.divisor is None and not bags.has_missing:
            return bags
        convert = partial(self._scaled, has_missing=bags.has_missing, check=check)
        if is_better_streamed([bags.store], 8 * bags.n_values):
            store = Converted(bags.store, convert, bags.n_features, np.float64)
        else:
            store = convert(loaded(bags.store))
        return replace(bags, store=store, has_missing=False)

    @np.errstate(over="ignore")
    def _scaled(self, matrix: Matrix, has_missing: bool, check: bool) -> Matrix:
        if has_missing:
            assert self.fill is not None
            matrix = _filled(matrix, self.fill)
        if self.shift is not None:
            matrix = (matrix.toarray() if is_sparse(matrix) else matrix) - self.shift
            matrix /= self.divisor
        elif self.divisor is not None and is_sparse(matrix):
            matrix = _with_values(matrix, matrix.data / self.divisor[matrix.indices])
        elif self.divisor is not None:
            matrix = matrix / self.divisor
        if self.clip_centre is not None:
            matrix = _clipped(matrix, self.clip_centre)
        matrix = as_matrix(matrix)
        if check:
            check_values(matrix, lambda _, k: f"feature {k + 1}, once scaled,", False)
        return matrix


def _clipped(matrix: Matrix, centre: Floats) -> Matrix:
    """Changes the matrix. Each feature is then moved so that zeros stay zeros, and sparse."""
    values, columns = (matrix.data, matrix.indices) if is_sparse(matrix) else (matrix, ...)
    low, high = centre - CLIP, centre + CLIP
    np.clip(values, low[columns], high[columns], out=values)
    if (moved := np.clip(0, low, high)).any():
        values -= moved[columns]
    return matrix


def _with_values(matrix: Matrix, values: Floats) -> Matrix:
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


class _ColumnSums:
    """Summed in order of size, so that the rounding does not depend on the order of the bags."""

    def __init__(self, bags: BagSet) -> None:
        self._per_bag = np.empty((1 if bags.is_sparse else len(bags), bags.n_features))

    def add(self, first: int, matrix: Matrix, offsets: Ints, centre: Floats | None = None) -> None:
        """Add a piece's values, or if dense, their squared distances from a `centre`."""
        if is_sparse(matrix):
            order = np.argsort(matrix.data)
            self._per_bag[0] = np.bincount(
                matrix.indices[order], matrix.data[order], matrix.shape[1]
            )
            return
        sums = self._per_bag[first : first + len(offsets) - 1]
        step = _STRIP_CELLS // len(matrix) + 1
        for start in range(0, matrix.shape[1], step):  # small copies, which stay in the cache
            columns = slice(start, start + step)
            strip = matrix[:, columns].astype(np.float64)
            if centre is not None:
                strip -= centre[columns]
                strip *= strip
            sums[:, columns] = np.add.reduceat(strip, offsets[:-1], axis=0)

    def total(self) -> Floats:
        self._per_bag.sort(axis=0)
        return np.asarray(self._per_bag.sum(axis=0))


def _filled_pieces(
    bags: BagSet, fill: Floats | None, monitor: Monitor | None
) -> Iterator[tuple[int, Matrix, Ints]]:
    for first, piece in bags.pieces(PIECE_BYTES // 4):
        if monitor is not None:
            monitor.check()
        matrix = piece.matrix
        if fill is not None and bags.has_missing:
            matrix = _filled(matrix, fill)
        yield first, matrix, piece.offsets


def extremes(matrix: Matrix) -> tuple[Floats, Floats]:
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    if is_sparse(matrix):
        low, high = low.toarray().ravel(), high.toarray().ravel()
    return low.astype(np.float64), high.astype(np.float64)


def _deviations(
    bags: BagSet, fill: Floats | None, means: Floats, monitor: Monitor | None
) -> Floats:
    squares, zeros = _ColumnSums(bags), np.zeros(bags.n_features)
    for first, matrix, offsets in _filled_pieces(bags, fill, monitor):
        if is_sparse(matrix):
            zeros += matrix.shape[0] - np.bincount(matrix.indices, minlength=matrix.shape[1])
            matrix = _with_values(matrix, (matrix.data - means[matrix.indices]) ** 2)
        squares.add(first, matrix, offsets, means)
    return np.asarray(np.sqrt((squares.total() + zeros * means**2) / bags.n_instances))


def _known_means(bags: BagSet, monitor: Monitor | None) -> Floats:
    """Each feature's mean over the values that are there, or 0 if none is."""
    sums, missing = _ColumnSums(bags), np.zeros(bags.n_features, np.int64)
    for first, matrix, offsets in _filled_pieces(bags, None, monitor):
        if is_sparse(matrix):
            missing += np.bincount(matrix.indices[np.isnan(matrix.data)], minlength=matrix.shape[1])
        else:
            missing += np.isnan(matrix).sum(axis=0)
        sums.add(first, _filled(matrix, np.zeros(bags.n_features, matrix.dtype)), offsets)
    return np.asarray(sums.total() / np.maximum(bags.n_instances - missing, 1))


def _filled(matrix: Matrix, fill: Floats) -> Matrix:
    if is_sparse(matrix):
        values = np.where(np.isnan(matrix.data), fill[matrix.indices], matrix.data)
        return _with_values(matrix, values)
    return np.where(np.isnan(matrix), fill, matrix)
