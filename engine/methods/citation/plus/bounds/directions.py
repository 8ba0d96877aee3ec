"""A sample's leading principal directions, roughly. Only speed depends on how good they are."""

import math

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.simd import WIDE_LANES
from engine.runtime.arrays import Floats
from engine.runtime.compiled.decorators import compiled, inlined

_LOST_IN_ROUNDING = 1e-26  # of a squared length


def principal_directions(centred: Floats, count: int) -> Floats:
    """Orthonormal rows, the widest first. Where the sample spans too few, the rest are zero."""
    if count == centred.shape[1]:  # these must span everything, whatever the sample does
        return np.asarray(np.linalg.eigh(centred.T @ centred)[1].T[::-1])
    # Subspace iteration among the instances, of which there are few.
    products = centred @ centred.T
    weights = products[np.arange(count) * len(centred) // count]
    for _ in range(2):
        _orthonormalise(weights)
        weights = weights @ products
    _orthonormalise(weights)
    directions = weights @ centred
    _orthonormalise(directions)
    return np.asarray(directions)


@compiled
def _orthonormalise(rows: Floats) -> None:
    """Gram-Schmidt, twice over. LAPACK's QR would take as long as a small set's whole search."""
    for i in range(len(rows)):
        row = rows[i]
        before = _dot(row, row)
        for _ in range(2):
            for earlier in rows[:i]:
                overlap = _dot(row, earlier)
                whole = len(row) & -WIDE_LANES
                for k in range(0, whole, WIDE_LANES):
                    simd.store(
                        row, k, simd.load(row, k) - simd.splat(overlap) * simd.load(earlier, k)
                    )
                for k in range(whole, len(row)):
                    row[k] -= overlap * earlier[k]
        after = _dot(row, row)
        factor = 1 / math.sqrt(after) if after > max(before * _LOST_IN_ROUNDING, 1e-200) else 0.0
        for k in range(len(row)):
            row[k] *= factor


@inlined
def _dot(left: Floats, right: Floats) -> float:
    total, whole = simd.splat(0.0), len(left) & -WIDE_LANES
    for k in range(0, whole, WIDE_LANES):
        total = simd.multiply_add(simd.load(left, k), simd.load(right, k), total)
    result = np.float64(simd.lane_sum(total))
    for k in range(whole, len(left)):
        result += left[k] * right[k]
    return result
