"""A dense copy of the training bags for compiled loops. It is bounded, so large data is sampled."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import even_sample
from engine.data.pieces import each_piece
from engine.methods.compute.frame import Frame
from engine.methods.compute.simd import LANES, aligned
from engine.methods.contract.training import Training
from engine.methods.shared.frames import frame_of, framed
from engine.methods.shared.memory import FoldSize, of_reading
from engine.methods.shared.moments import Moments
from engine.runtime.arrays import Floats, Ints, Matrix, Singles, offsets_of
from engine.runtime.threads import Workers, serial_blas

T = TypeVar("T")
MOST_VALUES, MOST_FEATURES = 2**25, 8192
FEWEST_BAGS = 64  # below this, instances are sampled from each bag instead
VALUES_AT_ONCE = 2**19
FEATURES_NOTE = f"This method used only the {MOST_FEATURES:,} features that vary most."
SAMPLE_NOTE = "The training bags are too large for this method, so it learned from a sample."


class BagSample(NamedTuple):
    """Some training bags, with the classes as even as possible."""

    bags: Ints
    rows: Ints  # among the training instances
    offsets: Ints

    @classmethod
    def of(cls, training: Training, most_rows: int, most_bags: int | None = None) -> BagSample:
        """Whole bags if enough of them fit, since a bag's label may rest on one instance."""
        sizes, codes = training.bags.sizes, training.target.codes
        count = min(len(sizes), most_bags or most_rows, most_rows)
        bags = even_sample(codes, count, training.seed)
        while sizes[bags].sum() > most_rows and count > FEWEST_BAGS:
            count = max(count * 7 // 8, FEWEST_BAGS)
            bags = even_sample(codes, count, training.seed)
        kept = sizes[bags]
        while kept.sum() > most_rows:
            kept = np.minimum(kept, kept.max() * 7 // 8)
        random = np.random.default_rng(training.seed)
        rows = [
            training.bags.offsets[bag] + np.sort(random.permutation(sizes[bag])[:size])
            for bag, size in zip(bags, kept, strict=True)
        ]
        return cls(bags, np.concatenate(rows), offsets_of(kept))


class DenseBags(NamedTuple):
    values: Singles  # a row per instance, padded with zeros to whole vectors
    offsets: Ints
    codes: Ints
    frame: Frame

    @classmethod
    def of(cls, training: Training, scaling: str) -> DenseBags:
        frame = unit_frame(training, scaling)
        sample = BagSample.of(training, MOST_VALUES // padded(len(frame.features)))
        if len(sample.rows) < training.bags.n_instances:
            training.workers.monitor.note([SAMPLE_NOTE])
        values = read_rows(training, sample.rows, frame)
        return cls(values, sample.offsets, training.target.codes[sample.bags], frame)

    @property
    def width(self) -> int:
        return len(self.frame.features)


def unit_frame(training: Training, scaling: str) -> Frame:
    """In it, the features' mean variance is 1."""
    features, centre, scale = frame_of(training, scaling)
    scale = scale * np.sqrt(len(features))
    if len(features) <= MOST_FEATURES:
        return Frame(features, centre, scale)
    training.workers.monitor.note([FEATURES_NOTE])
    moments = Moments.of_training(training)
    spreads = moments.deviation[features] / (moments.high - moments.low)[features]
    kept = np.sort(np.argsort(-spreads.astype(np.float32), kind="stable")[:MOST_FEATURES])
    return Frame(features[kept], centre[kept], scale[kept])


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def read_rows(training: Training, rows: Ints, frame: Frame) -> Singles:
    width, bags = len(frame.features), training.bags
    values = aligned((len(rows), padded(width)), fill=0)
    step = max(1, VALUES_AT_ONCE // (width if bags.is_sparse else bags.n_features))
    for start in range(0, len(rows), step):
        training.workers.monitor.check()
        values[start : start + step, :width] = framed(bags.rows(rows[start : start + step]), frame)
    return values


def map_bags(bags: BagSet, work: Callable[[int, Matrix, Workers], T], workers: Workers) -> list[T]:
    """`work(bag, its instances, its thread)` for each bag, where one bag is worth a thread."""
    values: dict[int, T] = {}

    def in_piece(first: int, piece: BagSet, workers: Workers) -> None:
        def one(bag: int, worker: Workers) -> None:
            rows = piece.matrix[piece.offsets[bag] : piece.offsets[bag + 1]]
            values[first + bag] = work(first + bag, rows, worker)

        workers.at_most(len(piece)).for_each(range(len(piece)), one)

    with serial_blas():
        each_piece(bags, in_piece, workers)
    return [values[bag] for bag in range(len(bags))]


def map_instances(
    bags: BagSet, frame: Frame, work: Callable[[Floats], Floats], workers: Workers
) -> Floats:
    """`work` turns some framed instances into as many rows, each regardless of the others."""
    found: dict[int, Floats] = {}
    step = max(1, VALUES_AT_ONCE // 8 // len(frame.features))

    def in_piece(first: int, piece: BagSet, workers: Workers) -> None:
        def some(start: int, worker: Workers) -> None:
            part = framed(piece.matrix[start : start + step], frame)
            found[bags.offsets[first] + start] = work(part)

        starts = range(0, piece.n_instances, step)
        workers.at_most(len(starts)).for_each(starts, some)

    each_piece(bags, in_piece, workers)
    return np.concatenate([found[start] for start in sorted(found)])


def dense_width(fold: FoldSize) -> int:
    """At most, of a row of `DenseBags`."""
    return padded(max(1, min(fold.features_in_use, MOST_FEATURES)))


def dense_values(fold: FoldSize) -> int:
    """At most, of `DenseBags`."""
    return min(fold.bags.n_instances * dense_width(fold), MOST_VALUES)


def dense_bytes(fold: FoldSize) -> int:
    """To read the bags, and to hold `DenseBags`."""
    parts = 32 * fold.threads * min(VALUES_AT_ONCE, dense_values(fold))
    return of_reading(fold) + 4 * dense_values(fold) + parts + 32 * fold.bags.n_instances
