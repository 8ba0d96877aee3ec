"""Draws FAMER's locality-sensitive hashes. It reads the training instances, and no label.

A direction of its own for every bit would cost more than all the rest of a fit. So instances are
projected onto a pool of Gaussian directions, and a bit takes the sum or difference of two. That is
Gaussian again, so each bit collides with the probability that its family's theory gives. With many
features, the pool is the nearly Gaussian one of `hadamard`, which is far quicker to project onto.
"""

from typing import NamedTuple

import numpy as np

from engine.data.bags import PIECE_BYTES, BagSet
from engine.data.pieces import fits_one_piece
from engine.methods.compute.frame import Frame
from engine.methods.compute.simd import STRIP_LANES
from engine.methods.shared.moments import Moments
from engine.runtime.arrays import Array, Floats, Ints, Singles
from engine.runtime.compiled.references import by_reference
from engine.runtime.errors import SettingsError
from engine.runtime.threads import Workers
from .hadamard import POOL, directions_of, draw_factors

_MOST_GAUSSIAN_FEATURES = 32  # up to here, plain products are about as quick
MOST_BINS = 2**24  # over all hashes; a fit holds about ten numbers for each
STRIPES, THRESHOLDS, HYPERPLANES = range(3)
_KINDS = {
    "mixed": (STRIPES, THRESHOLDS),
    "stripes": (STRIPES,),
    "thresholds": (THRESHOLDS,),
    "hyperplanes": (HYPERPLANES,),
}
_USUAL_BITS = {STRIPES: 4, THRESHOLDS: 6, HYPERPLANES: 6}


@by_reference
class Hashes(NamedTuple):
    """In a group of m hashes, hash h has its bit j at j * m + h and its bin c at c * m + h."""

    frame: Frame  # standardises the features that vary; the others cannot tell instances apart
    directions: Singles  # the pool, as strips x features x STRIP_LANES
    factors: Singles  # of a Hadamard pool, from which its directions follow; else empty
    groups: Ints  # a row per family: kind, hashes, bits per hash, first bit, first bin
    # Per bit:
    first: Ints  # a direction, or for a threshold a row of the frame
    second: Ints  # another direction
    sign: Singles  # of the second direction
    level: Singles  # the threshold, or the stripes' offset

    @property
    def n_hashes(self) -> int:
        return int(self.groups[:, 1].sum())

    @property
    def n_bins(self) -> int:
        return _bins_of(self.groups)

    def as_table(self, per_bin: Array) -> Array:
        """The last axis, reordered so that each hash's bins lie side by side."""
        return self._transposed(per_bin, to_table=True)

    def per_bin(self, table: Array) -> Array:
        return self._transposed(table, to_table=False)

    def _transposed(self, values: Array, *, to_table: bool) -> Array:
        moved, rows = np.empty(values.shape, values.dtype), values.shape[:-1]
        for _, n_hashes, n_bits, _, first in self.groups.tolist():
            bins = slice(first, first + (n_hashes << n_bits))
            shape = (1 << n_bits, n_hashes) if to_table else (n_hashes, 1 << n_bits)
            turned = values[..., bins].reshape(*rows, *shape).swapaxes(-1, -2)
            moved[..., bins] = turned.reshape(*rows, n_hashes << n_bits)
        return moved

    def hash_of(self, bin_: int) -> tuple["Hashes", int]:
        """The one hash that a bin belongs to, and the bin's code under it."""
        group = int(np.searchsorted(self.groups[:, 4], bin_, "right")) - 1
        kind, n_hashes, n_bits, first_bit, first_bin = self.groups[group].tolist()
        code, number = divmod(bin_ - first_bin, n_hashes)
        bits = first_bit + number + n_hashes * np.arange(n_bits)
        per_bit = (each[bits] for each in (self.first, self.second, self.sign, self.level))
        groups = np.array([[kind, 1, n_bits, 0, 0]], np.int64)
        return Hashes(self.frame, self.directions, self.factors, groups, *per_bit), code


class HashSettings(NamedTuple):
    family: str
    n_hashes: int
    n_bits: int | None
    width: float
    scaling: str

    @property
    def n_bins(self) -> int:
        return _bins_of(_groups(self))

    @property
    def most_bits(self) -> int:
        return int(_groups(self)[:, 2].max())

    def check(self) -> None:
        if self.n_bins > MOST_BINS:
            raise SettingsError(
                f"{self.n_hashes:,} hashes of {self.most_bits} bits have {self.n_bins:,} bins, and "
                f"the limit is {MOST_BINS:,}. Use fewer bits or fewer hashes: so many bits allow "
                f"{MOST_BINS >> self.most_bits:,} hashes.",
                "n_bits",
            )


def draw_hashes(
    bags: BagSet,
    settings: HashSettings,
    seed: int,
    workers: Workers,
    moments: Moments | None = None,
) -> Hashes:
    """`moments` are those of the bags, if they are known already."""
    settings.check()
    random, moments = np.random.default_rng(seed), moments or Moments.of(bags, workers)
    frame = _standardising(moments)
    groups = _groups(settings)
    projected = bool((groups[:, 0] != THRESHOLDS).any())
    pool = _pool(_stretch(moments, frame, settings), projected, random)
    bits = [
        _thresholds(bags, frame, hashes * n_bits, random, workers)
        if kind == THRESHOLDS
        else _direction_pairs(hashes * n_bits, random)
        for kind, hashes, n_bits, _, _ in groups.tolist()
    ]
    first, second, sign, level = map(np.concatenate, zip(*bits, strict=True))
    return Hashes(
        frame, *pool, groups, first, second, sign.astype(np.float32), level.astype(np.float32)
    )


def _pool(stretch: Floats, is_needed: bool, random: np.random.Generator) -> tuple[Singles, Singles]:
    """Its directions and factors."""
    if is_needed and len(stretch) > _MOST_GAUSSIAN_FEATURES:
        factors = draw_factors(stretch, random)
        return directions_of(factors, len(stretch)), factors
    directions = random.standard_normal(
        (is_needed * POOL // STRIP_LANES, len(stretch), STRIP_LANES), np.float32
    )
    directions *= stretch.astype(np.float32)[:, None]
    return directions, no_factors()


def no_factors() -> Singles:
    return np.empty((0, 2, POOL), np.float32)


def _groups(settings: HashSettings) -> Ints:
    kinds = _KINDS[settings.family][: settings.n_hashes]
    groups, first_bit, first_bin = [], 0, 0
    for index, kind in enumerate(kinds):
        hashes = len(range(index, settings.n_hashes, len(kinds)))
        n_bits = int(settings.n_bits or _USUAL_BITS[kind])
        groups.append((kind, hashes, n_bits, first_bit, first_bin))
        first_bit += hashes * n_bits
        first_bin += hashes << n_bits
    return np.array(groups, np.int64)


def _bins_of(groups: Ints) -> int:
    return int((groups[:, 1] << groups[:, 2]).sum())


def _standardising(moments: Moments) -> Frame:
    features = np.flatnonzero(moments.deviation)
    if len(features) == 0:  # every instance lands in the same bins
        return Frame(np.zeros(1, np.int64), np.zeros(1), np.zeros(1))
    return Frame(features, moments.mean[features], 1 / moments.deviation[features])


def _stretch(moments: Moments, frame: Frame, settings: HashSettings) -> Floats:
    """From standardised features to the user's scaling, in units of one stripe's width."""
    spread = (moments.deviation / moments.divisor(settings.scaling))[frame.features]
    typical_distance = np.sqrt(2 * np.square(spread).sum()) or 1.0  # the root mean square
    pair_length = np.sqrt(2)
    return np.asarray(spread / (typical_distance * settings.width * pair_length))


def _direction_pairs(count: int, random: np.random.Generator) -> tuple[Array, ...]:
    first = random.integers(0, POOL, count)
    second = (first + random.integers(1, POOL, count)) % POOL
    return first, second, 2 * random.integers(0, 2, count) - 1, random.random(count)


def _thresholds(
    bags: BagSet, frame: Frame, count: int, random: np.random.Generator, workers: Workers
) -> tuple[Array, ...]:
    rows = random.integers(0, len(frame.features), count)
    values = _values(
        bags, random.integers(0, bags.n_instances, count), frame.features[rows], workers
    )
    # The same arithmetic as in `load_strip`, so that a value never exceeds itself.
    return rows, rows, np.zeros(count), (values - frame.centre[rows]) * frame.scale[rows]


def _values(bags: BagSet, instances: Ints, features: Ints, workers: Workers) -> Array:
    """One feature of each of some instances."""
    if fits_one_piece(bags):
        return np.asarray(bags.in_memory().matrix[instances, features])
    values, order = np.empty(len(instances)), np.argsort(instances)
    step = max(1, PIECE_BYTES // 4 // (8 * bags.n_features))
    for start in range(0, len(order), step):
        workers.monitor.check()
        taken = order[start : start + step]
        values[taken] = bags.rows(instances[taken])[np.arange(len(taken)), features[taken]]
    return values
