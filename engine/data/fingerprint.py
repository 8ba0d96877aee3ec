"""A SHA-256 digest of bags, by which projects and reports name their data."""

import hashlib
import json

import numpy as np

from engine.runtime.arrays import Array
from engine.runtime.monitor import Monitor
from .absent import Absent, require_values
from .bags import BagSet
from .streams import blocks

_ODD_CONSTANT = np.uint64(0x9E3779B97F4A7C15)


def fingerprint(bags: BagSet, monitor: Monitor) -> str:
    """It covers all that a result depends on, and not the file's format or the values' type."""
    if isinstance(bags.store, Absent) and bags.store.fingerprint:
        return bags.store.fingerprint
    # Hashing gigabytes takes a while, and a recovery copy is saved after every run.
    return bags.remembered("fingerprint", lambda: _digest(bags, monitor))


def _digest(bags: BagSet, monitor: Monitor) -> str:
    require_values(bags.store)
    columns = (bags.offsets, bags.labels, bags.ids, bags.groups)
    listed = [None if column is None else column.tolist() for column in columns]
    digest = hashlib.sha256(json.dumps([bags.n_features, *listed], default=str).encode())
    if bags.is_sparse:
        digest.update(bags.matrix.indptr.astype("<i8").tobytes())
        digest.update(bags.matrix.indices.astype("<i8").tobytes())
    values = bags.matrix.data[:, None] if bags.is_sparse else bags.store
    for start, rows in blocks(values):
        monitor.report("Checking the data", start / values.shape[0])
        digest.update(_canonical(rows).data)
    return digest.hexdigest()


def instance_checksums(bags: BagSet, monitor: Monitor) -> Array:
    """32 bits for each instance of dense bags, by which it is recognised in another order.

    They only suggest an order. The fingerprint decides whether the bags are the same.
    """
    return bags.remembered("instance checksums", lambda: _checksums(bags, monitor))


def _checksums(bags: BagSet, monitor: Monitor) -> Array:
    columns = np.arange(bags.n_features, dtype=np.uint64)
    checksums = np.empty(bags.n_instances, np.uint32)
    for start, rows in blocks(bags.store):
        monitor.check()
        bits = _canonical(rows).view("<u8") + columns
        for _ in range(2):  # spread each bit over the others
            bits ^= bits >> np.uint64(32)
            bits *= _ODD_CONSTANT
        checksums[start : start + len(rows)] = bits.sum(axis=1) >> np.uint64(32)
    return checksums


def _canonical(rows: Array) -> Array:
    block = rows.astype("<f8")
    block[np.isnan(block)] = np.inf  # NaN has many bit patterns, and no value is infinite
    return block
