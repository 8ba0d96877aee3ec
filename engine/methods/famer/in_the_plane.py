"""FAMER fitted to a few bags of two features, laid open for the "How it works" view."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.simd import STRIP_LANES
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.threads import Workers
from .collisions import collision_matrix
from .estimator import FAMER
from .hashes import STRIPES, THRESHOLDS
from .hashing import hash_codes, histograms, histograms_and_sums
from .model import FamerModel, class_members, famer_kernel

Polygon = list[tuple[float, float]]
_SLIVER = 1e-5  # of the area's extent across a line; lines that meet in a point leave such pieces


class Cell(NamedTuple):
    """A convex piece of the plane. Stripes repeat, so several cells can share a code."""

    corners: Polygon
    code: int


class Comparison(NamedTuple):
    """Two bags under one hash. The arrays have an entry per code."""

    first: Ints  # histogram
    second: Ints
    weights: Floats
    n_pairs: int

    @property
    def products(self) -> Floats:
        return np.asarray(self.first * self.weights * self.second)

    @property
    def share(self) -> float:
        """The weighted share of the pairs of instances that fall in the same bin."""
        return float(self.products.sum() / self.n_pairs)


@dataclass(frozen=True, eq=False)
class OpenFamer:
    """Hashes are numbered so that the families of a mixed set take turns."""

    bags: BagSet
    model: FamerModel
    counts: Array  # bags x bins
    kernel: Floats  # formula (3.6) between the bags, before it is normalised

    @classmethod
    def fit(cls, bags: BagSet, **settings: Any) -> "OpenFamer":
        """Every hash must have the same `n_bits`."""
        model = FAMER(solver="kernel", scaling="zscore", n_jobs=1, **settings).fit(bags).model_
        counts = histograms(bags, model.hashes, np.zeros(len(bags), np.int64), _one_thread())
        n_hashes = model.hashes.n_hashes
        collisions = collision_matrix(counts, bags.sizes, model.weights, n_hashes, _one_thread())
        return cls(bags, model, counts, famer_kernel(collisions, model.gamma))

    @cached_property
    def bins(self) -> Ints:
        """Hashes x codes: the place in a histogram."""
        groups = self.model.hashes.groups
        numbers, families = np.divmod(np.arange(self.model.hashes.n_hashes), len(groups))
        _, sizes, _, _, starts = groups[families].T
        return np.asarray((starts + numbers)[:, None] + np.outer(sizes, range(1 << groups[0, 2])))

    def compare(self, first: int, second: int, hash_number: int) -> Comparison:
        bins, sizes = self.bins[hash_number], self.bags.sizes
        one, other = self.counts[[first, second]][:, bins].astype(np.int64)
        return Comparison(one, other, self.model.weights[bins], int(sizes[first] * sizes[second]))

    def class_counts(self, hash_number: int) -> Ints:
        """Classes x codes: instances under their bags' labels, from which the weights come."""
        classes, codes = np.unique(np.asarray(self.bags.labels), return_inverse=True)
        counts = class_members(codes, len(classes)) @ self.counts[:, self.bins[hash_number]]
        return np.asarray(counts, np.int64)

    def instance_terms(self, bag: int) -> tuple[Floats, float]:
        """What each instance adds to the bag's decision value for its own class, and that value."""
        code = np.unique(np.asarray(self.bags.labels), return_inverse=True)[1][bag]
        parts = self.model.parts(self.bags[[bag]], _one_thread())
        decision = _per_class(parts.decisions[0])[code]
        return self.scores_at(self.bags[bag])[code] / parts.divisors[0], float(decision)

    def kernel_by_hash(self, first: int, second: int) -> Floats:
        """What each hash alone makes of two bags. The mean is their entry of `kernel`."""
        products = self.model.weights * self.counts[first] * self.counts[second]
        n_pairs = self.bags.sizes[first] * self.bags.sizes[second]
        return famer_kernel(products[self.bins].sum(axis=1) / n_pairs, self.model.gamma)

    def codes_at(self, points: Floats, hash_number: int) -> Ints:
        groups = self.model.hashes.groups
        number, family = divmod(hash_number, len(groups))
        codes = hash_codes(_one_bag(points), self.model.hashes, _one_thread())
        return codes[:, groups[:family, 1].sum() + number].astype(np.int64)

    def scores_at(self, points: Floats) -> Floats:
        """Classes x points: what an instance there adds to a decision, up to a factor per bag."""
        hashes, values, bag = self.model.hashes, self.model.bin_values, _one_bag(points)
        no_pairs = np.zeros(1, np.int64)
        rows = [
            histograms_and_sums(bag, hashes, values, np.array([row]), no_pairs, _one_thread())[1]
            for row in range(len(values))
        ]
        return _per_class(np.array(rows))

    def cells(self, hash_number: int, area: Polygon) -> list[Cell]:
        """A rectangle, cut along the hash's lines. Each piece's code comes from the engine."""
        area = self._near_bags(area)
        pieces = [area]
        for a, b, c in self.lines(hash_number, area):
            slack = _SLIVER * float(np.ptp(np.array(area) @ [a, b]))
            pieces = [part for piece in pieces for part in _cut(piece, a, b, c, slack)]
        middles = np.array([np.mean(piece, axis=0) for piece in pieces])
        return list(map(Cell, pieces, self.codes_at(middles, hash_number).tolist()))

    def _near_bags(self, rectangle: Polygon) -> Polygon:
        """Far beyond the bags' range, as beside a flat set, stripes would be countless."""
        low, high = self.bags.matrix.min(axis=0), self.bags.matrix.max(axis=0)
        margin = np.where(high > low, high - low, np.inf)
        return [(x, y) for x, y in np.clip(rectangle, low - margin, high + margin).tolist()]

    def lines(self, hash_number: int, area: Polygon) -> list[tuple[float, float, float]]:
        """Where one of the hash's bits flips, as (a, b, c) for a x + b y = c."""
        hashes, lines = self.model.hashes, []
        number, family = divmod(hash_number, len(hashes.groups))
        kind, n_hashes, n_bits, first_bit, _ = hashes.groups[family].tolist()
        features, centre, scale = hashes.frame
        for bit in range(first_bit + number, first_bit + n_bits * n_hashes, n_hashes):
            if kind == THRESHOLDS:
                direction = np.eye(len(features))[hashes.first[bit]]
            else:
                one, other = (
                    hashes.directions[each // STRIP_LANES, :, each % STRIP_LANES]
                    for each in (hashes.first[bit], hashes.second[bit])
                )
                direction = one + hashes.sign[bit] * other
            normal, middle = np.zeros(2), float((direction * scale) @ centre)
            normal[features] = direction * scale
            levels = [float(hashes.level[bit]) if kind == THRESHOLDS else 0.0]
            if kind == STRIPES:  # the bit is the parity of the rounded value
                values = np.array(self._near_bags(area)) @ normal - middle + hashes.level[bit]
                bands = range(math.floor(values.min()), math.ceil(values.max()))
                levels = [band + 0.5 - float(hashes.level[bit]) for band in bands]
            lines += [(float(normal[0]), float(normal[1]), middle + level) for level in levels]
        return lines


def _cut(polygon: Polygon, a: float, b: float, c: float, slack: float) -> list[Polygon]:
    """A convex polygon's parts on either side of a line."""
    heights = [a * x + b * y - c for x, y in polygon]
    if min(heights) >= -slack or max(heights) <= slack:
        return [polygon]
    below: Polygon = []
    above: Polygon = []
    for corner, (x, y) in enumerate(polygon):
        (last_x, last_y), last, height = polygon[corner - 1], heights[corner - 1], heights[corner]
        if (last > 0) != (height > 0):
            share = last / (last - height)
            crossing = (last_x + share * (x - last_x), last_y + share * (y - last_y))
            below.append(crossing)
            above.append(crossing)
        (above if height > 0 else below).append((x, y))
    return [below, above]


def _per_class(rows: Floats) -> Floats:
    """Two classes share the second's row of the SVM."""
    return np.concatenate([-rows, rows]) if len(rows) == 1 else rows


def _one_bag(points: Floats) -> BagSet:
    return BagSet.from_arrays(np.ascontiguousarray(points, np.float64), [0, len(points)])


def _one_thread() -> Workers:
    return Workers.of(1, None)
