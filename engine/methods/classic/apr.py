"""Iterated-discrim APR: a small box that holds an instance of every positive bag."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from engine.data.bags import BagSet
from engine.methods.compute.frame import Frame
from engine.methods.compute.simd import (
    LANES,
    aligned,
    lane_sum,
    load,
    maximum,
    minimum,
    splat,
    store,
)
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Tuning
from engine.methods.contract.parameters import scaling_parameter
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.runtime.arrays import Array, Bools, Floats, Ints, Singles, offsets_of
from engine.runtime.compiled.decorators import compiled, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.monitor import Meter
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from . import INSTANCE_FAMILY
from .concepts import N_STARTS
from .sample import (
    VALUES_AT_ONCE,
    DenseBags,
    dense_bytes,
    dense_values,
    dense_width,
    map_instances,
    padded,
)
from .top_instance import RegionClassifier

MARGIN = Parameter(
    "margin",
    "Margin",
    "How far outside the box a negative instance must lie for a feature to rule it out, in "
    "standard deviations of an average feature.",
    float,
    1.0,
    flags=("--margin",),
    minimum=0,
    maximum=100,
)
TAU = Parameter(
    "tau",
    "Tightness (τ)",
    "The box is widened by putting a Gaussian on each positive instance. τ is the share of a "
    "central Gaussian that lies inside the tight box, so a lower τ gives a wider box.",
    float,
    0.999,
    flags=("--tau",),
    minimum=0.01,
    maximum=0.999999,
)
EPSILON = Parameter(
    "epsilon",
    "Left outside (ε)",
    "The share of the Gaussians that the widened box leaves outside, in each feature. A lower ε "
    "gives a wider box.",
    float,
    0.01,
    flags=("--epsilon",),
    minimum=1e-9,
    maximum=0.5,
)
RULE = InstanceRule(
    "An instance’s score is how far inside the box it lies, as a share of the side where that is "
    "least. A bag gets that of its top one."
)
_THINNEST = 1e-3  # a side of 0 could not be widened
_MOST_SWEEPS = 20  # of backfitting, which rounding errors could keep from converging
_HALVINGS = 30


class Boxes(NamedTuple):
    frame: Frame
    centres: Floats  # boxes x features
    per_side: Floats  # 1 / the side, or 0 for a feature that the box leaves open

    def scores(self, bags: BagSet, workers: Workers) -> Floats:
        def depths(part: Floats) -> Floats:
            pairs = zip(self.centres, self.per_side, strict=True)
            farthest = [(abs(part - at) * per).max(axis=1) for at, per in pairs]
            return np.asarray(0.5 - np.column_stack(farthest))

        return map_instances(bags, self.frame, depths, workers)

    def arrays(self) -> Learned:
        return self.frame._asdict() | {"centres": self.centres, "per_side": self.per_side}


@with_settings
class APR(RegionClassifier):
    """Iterated-discrim APR: an axis-parallel rectangle, or box, on a few of the features.

    It grows a small box around one instance of each positive bag, keeps the features that rule out
    the negative instances, repeats that, and widens the box. A bag with an instance inside is
    positive. Of several starts, the box with the fewest errors on the training bags wins.

    References
    ----------
    T. Dietterich, R. Lathrop and T. Lozano-Pérez, "Solving the Multiple Instance Problem with
    Axis-Parallel Rectangles", Artificial Intelligence, 1997.

    Notes
    -----
    The box grows from a seed, each time by the instance of an uncovered positive bag that adds
    least to the sum of its sides. Features are then kept greedily, until they rule out every
    negative instance outside the box. Because sides are added up, scale features whose units
    differ.

    The published method has one seed, in the middle of the positive bags, which `n_starts=1` gives.
    That often misses a box that lies off centre, so the other seeds are random instances. Among
    many irrelevant features, all of them can miss. One mislabelled positive bag stretches the box.

    Its accuracy on Musk is below the published one. The method was designed on that data, and the
    published figures are understood to come from settings that were tuned on it.

    Examples
    --------
    >>> from milgui import APR, load_sample
    >>> bags = load_sample("musk1")
    >>> model = APR().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    _: KW_ONLY
    n_starts: int = setting(replace(N_STARTS, default=8))
    margin: float = setting(MARGIN)
    tau: float = setting(TAU)
    epsilon: float = setting(EPSILON)
    scaling: str = setting(scaling_parameter("none", " Scale features whose units differ."))

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold = self._size(bags, n_training)
        copies = fold.threads * (12 * dense_values(fold) + 128 * dense_width(fold))
        return (
            dense_bytes(fold)
            + copies
            + 24 * fold.n_rows * (bags.n_instances + self.n_starts * dense_width(fold))
        )

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        fold = self._size(bags, len(bags))
        return self.n_starts * (20.0 * len(bags) + 500 * fold.n_rows) * dense_values(fold)

    def _scorer(self, dense: DenseBags, sides: list[Bools], training: Training) -> Boxes:
        sizes, random = np.diff(dense.offsets), np.random.default_rng(training.seed)
        tasks = [
            (side, start, seed)
            for side, positive in enumerate(sides)
            if positive.any()
            for start, seed in enumerate(
                [None, *random.permutation(sizes[positive].sum())[: self.n_starts - 1]]
            )
        ]
        found = {}

        def fit(task: tuple[int, int, int | None], worker: Workers) -> None:
            side, start, seed = task
            features, low, high = self._box(dense, sides[side], seed, worker)
            values = dense.values[:, features]
            inside = ((values >= low) & (values <= high)).all(axis=1)
            errors = np.sum(np.logical_or.reduceat(inside, dense.offsets[:-1]) != sides[side])
            found[side, errors, start] = features, low, high
            Progress(training, len(tasks)).reach(1, worker)

        training.workers.at_most(len(tasks)).for_each(tasks, fit)
        centres, per_side = np.zeros((2, len(sides), dense.width))
        for side, keys in groupby(sorted(found), key=lambda key: key[0]):
            features, low, high = found[next(keys)]
            centres[side, features], per_side[side, features] = (low + high) / 2, 1 / (high - low)
        return Boxes(dense.frame, centres, per_side)

    def _restored_scorer(self, saved: SavedArrays, frame: Frame, count: int) -> Boxes:
        shape = count, len(frame.features)
        return Boxes(frame, saved.take("centres", *shape), saved.take("per_side", *shape))

    def _box(
        self, dense: DenseBags, positive: Bools, seed: int | None, worker: Workers
    ) -> tuple[Ints, Floats, Floats]:
        sizes, features = np.diff(dense.offsets), np.arange(dense.width)
        offsets, is_ours = offsets_of(sizes[positive]), np.repeat(positive, sizes)
        ours, theirs = (dense.values[rows, : dense.width] for rows in (is_ours, ~is_ours))
        while True:
            first = central_instance(ours, offsets) if seed is None else seed
            chosen = ours[grow(ours, offsets, first, worker)]
            low, high = chosen.min(axis=0), chosen.max(axis=0)
            kept = discriminate(theirs, low, high, self.margin, worker)
            if len(kept) in (0, len(features)):
                break
            features, ours, theirs = features[kept], ours[:, kept], theirs[:, kept]
        inside = ours[((ours >= low) & (ours <= high)).all(axis=1)].astype(np.float64)
        spreads = np.maximum(high - low, _THINNEST) / (2 * ndtri((1 + self.tau) / 2))
        return (
            features,
            -_upper_bounds(-inside, spreads, self.epsilon, worker),
            _upper_bounds(inside, spreads, self.epsilon, worker),
        )


def central_instance(instances: Singles, offsets: Ints) -> int:
    """The paper's seed: nearest to the centre of the box that every bag reaches in each feature."""
    highest_low = np.minimum.reduceat(instances, offsets[:-1]).max(axis=0)
    lowest_high = np.maximum.reduceat(instances, offsets[:-1]).min(axis=0)
    return int(np.square(instances - (highest_low + lowest_high) / 2).sum(axis=1).argmin())


def grow(instances: Singles, offsets: Ints, seed: int, worker: Workers) -> Ints:
    """An instance of each bag, such that the sides of the box around them add up to little."""
    values = aligned((len(instances), padded(instances.shape[1])), fill=0)
    values[:, : instances.shape[1]] = instances
    bags, rows = np.arange(len(offsets) - 1), np.full(len(offsets) - 1, seed)
    first = int(offsets.searchsorted(seed, "right")) - 1
    bags[[0, first]] = first, 0
    _grow(values, offsets, bags, rows, aligned((len(bags) + 2, 2, values.shape[1])), worker.meter())
    worker.monitor.check()
    return rows


def discriminate(
    negatives: Singles, low: Singles, high: Singles, margin: float, worker: Workers
) -> Ints:
    """Few features that rule out all the negative instances outside the box, chosen greedily."""
    rules_out, step = np.zeros(negatives.shape, bool), max(1, VALUES_AT_ONCE // len(low))
    for start in range(0, len(negatives), step):
        worker.monitor.check()
        some = negatives[start : start + step]
        beyond = np.maximum(low - some, some - high)
        enough = np.minimum(beyond.max(axis=1, keepdims=True), margin)
        rules_out[start : start + step] = (beyond >= enough) & (beyond > 0)
    counts, left, kept = rules_out.sum(axis=0), np.ones(len(negatives), bool), []
    while counts.any():
        worker.monitor.check()
        kept.append(counts.argmax())
        gone = left & rules_out[:, kept[-1]]
        counts -= rules_out[gone].sum(axis=0)
        left &= ~gone
    return np.sort(np.array(kept, np.int64))


def _upper_bounds(inside: Floats, spreads: Array, epsilon: float, worker: Workers) -> Floats:
    """Per feature, where ε / 2 of the Gaussians around the instances lies above. By bisection."""
    low, high = inside.min(axis=0), inside.max(axis=0) - spreads * ndtri(epsilon / 2)
    step = max(1, VALUES_AT_ONCE // len(spreads))
    for _ in range(_HALVINGS):
        middle, above = (low + high) / 2, np.zeros(len(spreads))
        for start in range(0, len(inside), step):
            worker.monitor.check()
            above += ndtr((inside[start : start + step] - middle) / spreads).sum(axis=0)
        is_low = above > len(inside) * epsilon / 2
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return np.asarray(high)


@routine
def _size_with(box: Singles, values: Singles, row: int) -> float:
    """The sum of a box's sides, with this instance in it. A box is its lows, then its highs."""
    width, total = values.shape[1], splat(np.float32(0))
    for at in range(0, width, LANES):
        value = load(values, row * width + at)
        total += maximum(load(box, width + at), value) - minimum(load(box, at), value)
    return float(lane_sum(total))


@routine
def _enclose(target: Singles, box: Singles, low: Singles, high: Singles) -> None:
    for at in range(0, len(low), LANES):
        store(target, at, minimum(load(box, at), load(low, at)))
        store(target, len(low) + at, maximum(load(box, len(low) + at), load(high, at)))


@routine
def _empty(box: Singles) -> None:
    for at in range(box.shape[1]):
        box[0, at], box[1, at] = math.inf, -math.inf


@compiled
def _grow(
    values: Singles, offsets: Ints, bags: Ints, rows: Ints, boxes: Singles, meter: Meter
) -> None:
    """`bags` gets the order in which they are covered, and `rows` the instance of each."""
    so_far, others = boxes[len(bags) + 1], boxes[len(bags)]
    _empty(so_far)
    _enclose(so_far, so_far, values[rows[0]], values[rows[0]])
    for newest in range(1, len(bags)):
        smallest, best = math.inf, newest
        for place in range(newest, len(bags)):
            for row in range(offsets[bags[place]], offsets[bags[place] + 1]):
                size = _size_with(so_far, values, row)
                if size < smallest:
                    smallest, best, rows[newest] = size, place, row
        bags[newest], bags[best] = bags[best], bags[newest]
        for _ in range(_MOST_SWEEPS):
            if stopped(meter):
                return
            # boxes[i] holds the choices after the i-th, and `so_far` those before it.
            _empty(boxes[newest])
            for place in range(newest, 0, -1):
                _enclose(boxes[place - 1], boxes[place], values[rows[place]], values[rows[place]])
            _empty(so_far)
            changed = False
            for place in range(newest + 1):
                _enclose(others, so_far, boxes[place, 0], boxes[place, 1])
                smallest = _size_with(others, values, rows[place])
                for row in range(offsets[bags[place]], offsets[bags[place] + 1]):
                    size = _size_with(others, values, row)
                    if size < smallest:
                        smallest, rows[place], changed = size, row, True
                _enclose(so_far, so_far, values[rows[place]], values[rows[place]])
            if not changed:
                break


METHOD = Method(
    name="apr",
    label="APR",
    help="Finds a small box, on a few features, that holds an instance of every positive bag.",
    use="If a few features' ranges decide, and no label is wrong.",
    family=INSTANCE_FAMILY,
    estimator=APR,
    parameters=APR.parameters,
    tuning=Tuning(lambda settings, bags: {"margin": (0.25, 1.0), "tau": (0.99, 0.999)}),
)
