"""Finds bags that are copies of each other. A copy among the training bags gives a label away."""

import numpy as np

from engine.runtime.arrays import Array, Ints
from engine.runtime.monitor import Monitor
from .bags import BagSet

_PIECE_BYTES = 2**23


def find_copies(bags: BagSet, monitor: Monitor) -> Ints:
    """For each bag, the position of the first bag among it and its copies. No label is read."""
    checksums = _checksums(bags, np.arange(len(bags)), monitor)
    _, firsts, kinds = np.unique(checksums, return_index=True, return_inverse=True)
    return np.asarray(firsts[kinds], np.int64)


def _checksums(pool: BagSet, bags: Ints, monitor: Monitor) -> Array:
    """In single precision, so that a copy is found however it was stored."""
    sums = []
    most_rows = _PIECE_BYTES * pool.n_instances // (8 * max(pool.n_values, 1)) + 1
    batches = np.cumsum(pool.sizes[bags]) // most_rows
    for batch in np.split(bags, np.flatnonzero(np.diff(batches)) + 1):
        monitor.check()
        sizes = pool.sizes[batch]
        starts = np.cumsum(sizes) - sizes
        rows = pool.rows(np.repeat(pool.offsets[batch] - starts, sizes) + np.arange(sizes.sum()))
        if pool.is_sparse:
            running = np.cumsum(_bits(rows.data) * _mixed(rows.indices))
            instances = np.diff(np.append(np.uint64(0), running)[rows.indptr])
        else:
            instances = _bits(rows) @ _mixed(np.arange(pool.n_features))
        sums.append(np.add.reduceat(_mixed(instances), starts))
    return np.concatenate(sums)


def _bits(values: Array) -> Array:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)  # also turns -0 into 0
    single[np.isnan(single)] = np.nan  # which has many bit patterns
    return np.asarray(single.view(np.uint32), np.uint64)


def _mixed(numbers: Array) -> Array:
    """Every bit of the result depends on every bit of the number."""
    words = numbers.astype(np.uint64) + np.uint64(1)
    for _ in range(2):
        words *= np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(32)
    return words
