"""A pool of random directions that an instance is projected onto by a few additions per feature.

Each block of 256 features is multiplied by random signs, by the Hadamard matrix H, and by random
signs again. The blocks' sum is multiplied by H once more. The first H spreads any difference
between two instances over all 256 numbers, so each projection is a sum of 256 terms with random
signs, which is very nearly Gaussian. See Yu et al., "Orthogonal Random Features", NIPS 2016.
"""

import numpy as np

from engine.methods.compute import simd
from engine.methods.compute.simd import LANES, STRIP_LANES
from engine.runtime.arrays import Floats, Singles
from engine.runtime.compiled.decorators import routine

POOL = 256
BEFORE, AFTER = range(2)  # a block's factors for its features, and its signs after the first H
_H4 = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32)
_H16 = np.kron(_H4, _H4)  # and H is the same product of two of these
_XOR = np.arange(POOL).reshape(-1, 1, STRIP_LANES) ^ np.arange(POOL)[:, None]


def draw_factors(stretch: Floats, random: np.random.Generator) -> Singles:
    """Blocks x 2 x POOL. A feature's entries in the directions get the deviation `stretch`."""
    factors = 2.0 * random.integers(0, 2, (blocks_for(len(stretch)), 2, POOL)) - 1
    padded = np.pad(stretch, (0, -len(stretch) % POOL))
    factors[:, BEFORE] *= padded.reshape(-1, POOL) / np.sqrt(POOL)
    return factors.astype(np.float32)


def blocks_for(n_features: int) -> int:
    return -(-n_features // POOL)


def share_of_gaussian_variance(factors: Singles) -> float:
    """How much a distance's projections vary between pools, in their sum of squares.

    It is a share of what independent directions give, so 1 for no factors. One block keeps every
    distance exactly, and only the products between blocks are left.
    """
    weights = np.square(factors[:, BEFORE], dtype=np.float64).sum(axis=1)
    return float(1 - np.square(weights / (weights.sum() or 1)).sum())


def directions_of(factors: Singles, n_features: int) -> Singles:
    """The same pool, written out as strips x features x STRIP_LANES.

    Entry (i, j) of H diag(signs) H is entry i XOR j of H signs.
    """
    spectra = _H16 @ factors[:, AFTER].reshape(-1, 16, 16) @ _H16  # whole numbers, so exact
    directions = np.empty((POOL // STRIP_LANES, n_features, STRIP_LANES), np.float32)
    for block, spectrum in enumerate(spectra.reshape(-1, POOL)):
        some = directions[:, block * POOL : (block + 1) * POOL]
        width = some.shape[1]
        np.multiply(spectrum.take(_XOR[:, :width]), factors[block, BEFORE, :width, None], some)
    return directions


@routine
def project(
    features: Singles, count: int, factors: Singles, spare: Singles, projections: Singles
) -> None:
    """From the first `count` lanes of one strip to another. `spare` is 2 x POOL x LANES.

    The rows of `features` must fill whole blocks.
    """
    block, total = spare[0], spare[1]
    for lane in range(0, count, LANES):  # half a strip stays in the fastest cache
        for row in range(POOL):
            simd.store(total, row * LANES, simd.splat(np.float32(0)))
        for number in range(len(factors)):
            before, after = factors[number, BEFORE], factors[number, AFTER]
            for row in range(POOL):
                values = simd.load(features, (number * POOL + row) * STRIP_LANES + lane)
                simd.store(block, row * LANES, values * simd.splat(before[row]))
            _transform(block)
            for row in range(POOL):
                values = simd.load(block, row * LANES) * simd.splat(after[row])
                simd.store(total, row * LANES, simd.load(total, row * LANES) + values)
        _transform(total)
        for row in range(POOL):
            simd.store(projections, row * STRIP_LANES + lane, simd.load(total, row * LANES))


@routine
def _transform(rows: Singles) -> None:
    """Multiply by H in place, four rows at a time."""
    for level in range(4):
        apart = LANES << 2 * level
        for quartet in range(0, POOL // 4 * LANES, LANES):
            at = (quartet & -apart) * 4 + (quartet & (apart - 1))
            a, b = simd.load(rows, at), simd.load(rows, at + apart)
            c, d = simd.load(rows, at + 2 * apart), simd.load(rows, at + 3 * apart)
            a, b, c, d = a + b, a - b, c + d, c - d
            simd.store(rows, at, a + c)
            simd.store(rows, at + apart, b + d)
            simd.store(rows, at + 2 * apart, a - c)
            simd.store(rows, at + 3 * apart, b - d)
