"""A small summary of each bag, made in one pass, by which bags can be compared for copies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Array, Floats, Ints, Matrix, offsets_of
from engine.runtime.monitor import Monitor
from .bags import BagSet
from .matrices import is_sparse

KEPT_INSTANCES = 48  # of each bag
_WIDTH = 32  # of a projected instance, and of a signature
_PIECE_VALUES = 2**18
_SAMPLE_ROWS = 256
_FARTHEST = 1e6  # standard deviations; keeps single precision from overflowing


@dataclass(frozen=True)
class Sketches:
    """Instances are standardised and projected, so that two at random are about 1 apart."""

    sizes: Ints
    checksums: Array  # equal for bags that hold the same instances in single precision
    signatures: Array  # close for bags that hold similar instances
    signature_variances: Floats  # how much a signature would vary if the instances were drawn anew
    # Each bag's distinct instances that lie farthest in one direction, the farthest first.
    # So a bag and its copy keep much the same ones, whatever their order.
    instances: Array
    offsets: Ints
    dimension: float  # roughly, the number of directions in which instances vary


def memory_for_sketches(bags: BagSet) -> int:
    """Bytes to make and compare them: a few copies of one piece, and of the kept instances."""
    n_kept = int(np.minimum(bags.sizes, KEPT_INSTANCES).sum())
    return 24 * min(bags.n_values, _PIECE_VALUES) + 12 * _WIDTH * (n_kept + len(bags))


def sketch(bags: BagSet, monitor: Monitor) -> Sketches:
    random = np.random.default_rng(0)
    projection = _Projection(bags, random, monitor)
    waves = random.normal(0, 2, (projection.width, _WIDTH)).astype(np.float32)
    phases = random.uniform(0, 2 * np.pi, _WIDTH).astype(np.float32)
    direction = random.normal(size=projection.width).astype(np.float32)
    checksums, signatures, variances, instances, counts = [], [], [], [], []
    for rows, sizes in _pieces(bags):
        monitor.check()
        starts = offsets_of(sizes)[:-1]
        points, hashes = projection.apply(rows), _instance_checksums(rows)
        checksums.append(np.add.reduceat(hashes, starts))
        # The mean of random Fourier features, which describes the distribution of the instances.
        features = np.cos(points @ waves + phases)
        means = np.add.reduceat(features, starts) / sizes[:, None].astype(np.float32)
        features -= np.repeat(means, sizes, axis=0)
        signatures.append(means)
        variances.append(np.add.reduceat(np.square(features).sum(axis=1), starts) / sizes**2)
        kept, count = _farthest_instances(points @ direction, hashes, sizes)
        instances.append(points[kept])
        counts.append(count)
    return Sketches(
        bags.sizes,
        np.concatenate(checksums),
        np.concatenate(signatures),
        np.concatenate(variances),
        np.concatenate(instances),
        offsets_of(np.concatenate(counts)),
        projection.dimension,
    )


class _Projection:
    """Standardises the features and reduces them to a few."""

    def __init__(self, bags: BagSet, random: np.random.Generator, monitor: Monitor) -> None:
        fitting = max(4 * _PIECE_VALUES * bags.n_instances // (bags.n_values + 1), _WIDTH)
        n_rows = min(fitting, _SAMPLE_ROWS, bags.n_instances)
        sample = bags.rows(np.sort(random.choice(bags.n_instances, n_rows, replace=False)))
        if bags.is_sparse:
            self.used = np.unique(np.append(bags.store.indices, 0))
            self.centre, deviation = _sparse_moments(self._used_columns(bags.store))
        else:
            # A sample misses rare large values, so it stands in only for data that is on disk.
            parts = [sample] if bags.is_on_disk else (rows for rows, _ in _pieces(bags))
            self.centre, deviation = _dense_moments(parts, sample, monitor)
        # Features that hardly vary are not magnified: noise or rounding may be all that they hold.
        varying = deviation[deviation > 0]
        typical = np.quantile(varying, 0.5, method="lower") if len(varying) else 1.0
        self.scale = np.maximum(deviation, typical)
        self.width = min(len(deviation), _WIDTH)
        self.axes = np.eye(self.width, dtype=np.float32)
        if len(deviation) > _WIDTH:
            self.axes = random.standard_normal((len(deviation), _WIDTH), np.float32)
        points = self.apply(sample).astype(np.float64)
        points -= points.mean(axis=0)
        spreads = np.linalg.svd(points, compute_uv=False) / np.sqrt(len(points))
        variance = float(spreads @ spreads)
        self.dimension = float(spreads.sum()) ** 2 / variance if variance else 0.0
        self.axes /= np.sqrt(2 * variance) if variance > 1e-12 else 1.0

    def apply(self, rows: Matrix) -> Array:
        """A missing value counts as the feature's mean."""
        if is_sparse(rows):
            rows = self._used_columns(rows)
            values = np.where(np.isnan(rows.data), self.centre[rows.indices], rows.data)
            rows.data = values / self.scale[rows.indices]
            shift = (self.centre / self.scale) @ self.axes
            return np.asarray(np.clip(rows @ self.axes - shift, -_FARTHEST, _FARTHEST), np.float32)
        with np.errstate(over="ignore"):
            values = rows - self.centre
            values /= self.scale
            values = values.astype(np.float32)
        values[np.isnan(values)] = 0
        return np.asarray(np.clip(values, -_FARTHEST, _FARTHEST, out=values) @ self.axes)

    def _used_columns(self, rows: Matrix) -> Matrix:
        columns = np.searchsorted(self.used, rows.indices)
        return type(rows)((rows.data, columns, rows.indptr), shape=(rows.shape[0], len(self.used)))


def _dense_moments(
    parts: Iterable[Array], sample: Array, monitor: Monitor
) -> tuple[Floats, Floats]:
    """Summed around a value from the sample, which keeps features far from zero accurate."""
    origin = np.nan_to_num(np.fmin.reduce(sample)).astype(np.float64)
    count, sums, squares = np.zeros((3, len(origin)))
    for rows in parts:
        monitor.check()
        values = rows - origin
        count += len(rows)
        if (missing := np.isnan(values)).any():
            values[missing] = 0
            count -= missing.sum(axis=0)
        sums += np.ones(len(rows)) @ values
        squares += np.einsum("ij,ij->j", values, values)
    shift = sums / np.maximum(count, 1)
    return origin + shift, np.sqrt(np.maximum(squares / np.maximum(count, 1) - shift**2, 0))


def _sparse_moments(rows: Matrix) -> tuple[Floats, Floats]:
    n_rows, width = rows.shape
    known = ~np.isnan(rows.data)
    values, columns = rows.data[known], rows.indices[known]
    count = np.maximum(n_rows - np.bincount(rows.indices[~known], minlength=width), 1)
    mean = np.bincount(columns, values, width) / count
    zeros = count - np.bincount(columns, minlength=width)
    squares = np.bincount(columns, (values - mean[columns]) ** 2, width) + zeros * mean**2
    deviation = np.sqrt(squares / count)
    return mean, np.where(deviation > 1e-12 * np.abs(mean), deviation, 0.0)


def _pieces(bags: BagSet) -> Iterator[tuple[Matrix, Ints]]:
    """The instances and sizes of a few whole bags at a time. Sparse data is split up too."""
    most_rows = _PIECE_VALUES // max(bags.n_values // bags.n_instances, _WIDTH) + 1
    firsts = np.flatnonzero(np.diff(bags.offsets[:-1] // most_rows, prepend=-1))
    for first, last in zip(firsts, [*firsts[1:], len(bags)], strict=True):
        yield bags.store[bags.offsets[first] : bags.offsets[last]], bags.sizes[first:last]


def _farthest_instances(reach: Array, hashes: Array, sizes: Ints) -> tuple[Ints, Ints]:
    """The rows that the bags keep, and how many each keeps."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    # The reach tells apart instances that are equal only in single precision.
    keys = hashes + _mixed(_mixed(owners) + _bits(reach.round(3)))
    _, distinct = np.unique(keys, return_index=True)
    order = distinct[np.lexsort((-reach[distinct], owners[distinct]))]
    counts = np.bincount(owners[order], minlength=len(sizes))
    ranks = np.arange(len(order)) - np.repeat(offsets_of(counts)[:-1], counts)
    return order[ranks < KEPT_INSTANCES], np.minimum(counts, KEPT_INSTANCES)


def _instance_checksums(rows: Matrix) -> Array:
    """In single precision, so that a copy is found however it was stored."""
    if not is_sparse(rows):
        return _mixed(np.einsum("ij,j->i", _bits(rows), _mixed(np.arange(rows.shape[1]))))
    running = np.cumsum(_bits(rows.data) * _mixed(rows.indices))
    return _mixed(np.diff(np.append(np.uint64(0), running)[rows.indptr]))


def _bits(values: Array) -> Array:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    single += np.float32(0)  # turns -0 into 0
    single[np.isnan(single)] = np.nan  # which has many bit patterns
    return np.asarray(single.view(np.uint32))


def _mixed(numbers: Array) -> Array:
    """Every bit of the result depends on every bit of the number."""
    words = numbers.astype(np.uint64) + np.uint64(1)
    for _ in range(2):
        words *= np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(32)
    return words
