"""Each feature's minimum, maximum or mean over a bag, as one vector per bag."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import LARGEST_VALUE
from engine.data.pieces import each_bag, each_piece
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared.moments import Moments
from engine.runtime.arrays import Array, Floats, Ints, Matrix
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import my_tasks
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .kernels import Vectors

POOLED = MINIMUM, MAXIMUM, MEAN = (0, 1, 2)
_VALUES_AT_ONCE = 2**20  # wide sparse data is summarised a few bags at a time


class Summary(NamedTuple):
    statistics: tuple[int, ...]
    shift: Floats
    divisor: Floats
    used: Ints  # the features that are not 0 throughout the scaled training bags

    @classmethod
    def of(cls, statistics: tuple[int, ...], training: Training, scaling: str) -> Summary:
        moments = Moments.of_training(training)
        shift = moments.shift(scaling) + training.scaler.clipped_mean
        used = np.flatnonzero((moments.low != shift) | (moments.high != shift))
        return cls(statistics, shift, moments.divisor(scaling), used)

    @classmethod
    def restored(cls, statistics: tuple[int, ...], saved: SavedArrays, width: int) -> Summary:
        used = saved.take("used", None, kind=np.int64, below=width)
        return cls(statistics, saved.take("shift", width), saved.take("divisor", width), used)

    @property
    def length(self) -> int:
        """Of its vectors."""
        return len(self.used) * len(self.statistics)

    def arrays(self) -> Learned:
        return {"shift": self.shift, "divisor": self.divisor, "used": self.used}

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        """Each bag's vector over the used features, and its whole vector's product with itself."""
        step = max(1, _VALUES_AT_ONCE // bags.n_features)
        vectors = np.empty((len(bags), len(self.used) * len(self.statistics)))
        squares = np.empty(len(bags))

        def summarise(first: int, piece: BagSet, workers: Workers) -> None:
            for start in range(0, len(piece), step):
                statistics = _statistics(piece, piece.offsets[start : start + step + 1], workers)
                scaled = statistics.take(self.statistics, axis=1) - self.shift
                scaled = np.clip(scaled / self.divisor, -LARGEST_VALUE, LARGEST_VALUE)
                rows = slice(first + start, first + start + len(scaled))
                squares[rows] = np.square(scaled).reshape(len(scaled), -1).sum(axis=1)
                vectors[rows] = scaled.take(self.used, axis=2).reshape(len(scaled), -1)

        each_piece(bags, summarise, workers)
        return Vectors(vectors, squares)

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        """A mean is shared by all the instances; a minimum or maximum by those that have it."""
        averages = np.split(average, len(self.statistics))
        shift, divisor = self.shift[self.used], self.divisor[self.used]

        def of_bag(bag: int, matrix: Matrix) -> Floats:
            shares, step = np.zeros(matrix.shape[0]), max(1, _VALUES_AT_ONCE // matrix.shape[0])
            per_statistic = np.split(slopes[bag], len(self.statistics))
            for start in range(0, len(self.used), step):
                some = slice(start, start + step)
                values = matrix[:, self.used[some]]
                values = (values.toarray() if bags.is_sparse else values) - shift[some]
                values = np.clip(values / divisor[some], -LARGEST_VALUE, LARGEST_VALUE)
                for kind, slope, usual in zip(
                    self.statistics, per_statistic, averages, strict=True
                ):
                    extreme = values.min(axis=0) if kind == MINIMUM else values.max(axis=0)
                    holders = (values == extreme) | (kind == MEAN)
                    shares += (holders * (values - usual[some])) @ (
                        slope[some] / holders.sum(axis=0)
                    )
            return shares

        return np.concatenate(each_bag(bags, of_bag, workers))


def pooled(training: Training, scaling: str) -> tuple[Summary, Floats]:
    """All three statistics over the features that vary, and the training bags' vectors."""

    def summarised() -> tuple[Summary, Floats]:
        moments = Moments.of_training(training)
        summary = Summary(POOLED, moments.mean, moments.divisor(scaling), moments.varying)
        return summary, summary.vectors(training.bags, training.workers).values

    return training.once((POOLED, scaling), summarised)


def _statistics(bags: BagSet, offsets: Ints, workers: Workers) -> Floats:
    """Bags x (minimum, maximum, mean) x features."""
    matrix, n_bags = bags.matrix, len(offsets) - 1
    out = np.zeros((n_bags, 3, bags.n_features))

    def work(meter: Meter) -> None:
        if bags.is_sparse:
            stored = np.zeros(bags.n_features, np.int64)
            arrays = (matrix.data, matrix.indices, matrix.indptr)
            _sparse_statistics(arrays, offsets, stored, out, meter)
        else:
            _dense_statistics(matrix, offsets, out, meter)

    workers.at_most(min(n_bags, matrix.size // 2**17)).share(work)
    out[:, 2] /= np.diff(offsets)[:, None]
    return out


@compiled
def _dense_statistics(matrix: Array, offsets: Ints, out: Floats, meter: Meter) -> None:
    for bag in my_tasks(len(out), meter):
        low, high, sums = out[bag, 0], out[bag, 1], out[bag, 2]
        for feature in range(len(low)):
            low[feature], high[feature] = np.inf, -np.inf
        for row in range(offsets[bag], offsets[bag + 1]):
            values = matrix[row]
            for feature in range(len(low)):
                value = np.float64(values[feature])
                low[feature] = value if value < low[feature] else low[feature]
                high[feature] = value if value > high[feature] else high[feature]
                sums[feature] += value


@compiled
def _sparse_statistics(
    arrays: tuple[Floats, Array, Array], offsets: Ints, stored: Ints, out: Floats, meter: Meter
) -> None:
    values, columns, starts = arrays
    for bag in my_tasks(len(out), meter):
        low, high, sums = out[bag, 0], out[bag, 1], out[bag, 2]
        for entry in range(starts[offsets[bag]], starts[offsets[bag + 1]]):
            feature, value = columns[entry], values[entry]
            low[feature] = min(low[feature], value) if stored[feature] else value
            high[feature] = max(high[feature], value) if stored[feature] else value
            sums[feature] += value
            stored[feature] += 1
        for feature in range(len(low)):
            if stored[feature] < offsets[bag + 1] - offsets[bag]:  # some instance has a 0
                low[feature], high[feature] = min(low[feature], 0.0), max(high[feature], 0.0)
            stored[feature] = 0
