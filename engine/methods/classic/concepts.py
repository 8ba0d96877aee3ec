"""What Diverse Density, EM-DD and MG-ACC share: the search for concepts from many starts."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.frame import Frame
from engine.methods.compute.simd import aligned
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.method import Axes, Settings
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared.memory import FoldSize
from engine.runtime.arrays import Bools, Floats, Ints, Singles
from engine.runtime.monitor import Meter
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from .likelihood import Evidence, Scratch, climb, find_nearest
from .sample import DenseBags, dense_bytes, dense_values, dense_width, map_instances
from .top_instance import RegionClassifier

N_STARTS = Parameter(
    "n_starts",
    "Starts",
    "How many times the search is run, each time from a different instance of a positive bag. "
    "The result that fits the training bags best is kept.",
    int,
    24,
    flags=("--starts",),
    minimum=1,
    maximum=10000,
)
STEPS = Parameter(
    "steps",
    "Steps",
    "The maximum number of optimiser steps in each search. More fit the training bags more "
    "closely.",
    int,
    25,
    flags=("--steps",),
    minimum=1,
    maximum=10000,
)
RULE = InstanceRule(
    "An instance’s score is how far within the concept’s threshold it lies, in squared scaled "
    "distance. A bag gets that of its top one."
)
FIRST_DISTANCE = 2.0  # between two average instances, by the scales that a search starts with
# Improves a concept in place, and gives minus the logarithm of its likelihood.
Search: TypeAlias = Callable[[Evidence, Singles, Scratch, Meter], float]


class SearchResult(NamedTuple):
    """The end of one search."""

    point: Floats
    scales: Floats
    loss: float
    threshold: float  # on the distance of a bag's nearest instance
    accuracy: float  # on the training bags, with both sides weighing the same


class Concepts(NamedTuple):
    frame: Frame
    points: Floats  # concepts x features
    scales: Floats
    thresholds: Floats

    @classmethod
    def of(cls, frame: Frame, found: list[SearchResult]) -> Concepts:
        points, scales, _, thresholds, _ = map(np.array, zip(*found, strict=True))
        return cls(frame, points, scales, thresholds)

    @classmethod
    def restored(cls, saved: SavedArrays, frame: Frame, count: int) -> Concepts:
        points, scales = (saved.take(name, count, len(frame.features)) for name in cls._fields[1:3])
        return cls(frame, points, scales, saved.take("thresholds", count))

    def distances(self, instances: Floats, workers: Workers) -> Floats:
        """Framed instances x concepts."""
        found = np.empty((len(instances), len(self.points)))
        for column, point, scales in zip(found.T, self.points, self.scales, strict=True):
            workers.monitor.check()
            gaps = instances - point
            column[:] = np.einsum("if,f->i", np.square(gaps, out=gaps), scales**2)
        return found

    def scores(self, bags: BagSet, workers: Workers) -> Floats:
        return map_instances(
            bags, self.frame, lambda part: self.thresholds - self.distances(part, workers), workers
        )

    def arrays(self) -> Learned:
        return self.frame._asdict() | dict(zip(self._fields[1:], self[1:], strict=True))


class ConceptClassifier(RegionClassifier):
    n_starts: int
    steps: int

    @abstractmethod
    def _search(
        self, evidence: Evidence, concept: Singles, scratch: Scratch, meter: Meter
    ) -> float:
        """A `Search`."""

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        return search_bytes(self._size(bags, n_training), self.n_starts)

    def _scorer(self, dense: DenseBags, sides: list[Bools], training: Training) -> Concepts:
        found = search_all(dense, sides, self._search, self.n_starts, training)
        return Concepts.of(dense.frame, [min(side, key=lambda each: each.loss) for side in found])

    def _restored_scorer(self, saved: SavedArrays, frame: Frame, count: int) -> Concepts:
        return Concepts.restored(saved, frame, count)


def full_search(steps: int) -> Search:
    """Diverse Density's own search, on all the instances."""
    return lambda evidence, concept, scratch, meter: climb(evidence, concept, steps, scratch, meter)


def search_all(
    dense: DenseBags, sides: list[Bools], search: Search, n_starts: int, training: Training
) -> list[list[SearchResult]]:
    """Per side, the end of each search. A search stays on one thread."""
    values, offsets, width = dense.values, dense.offsets, dense.width
    random, every_row = np.random.default_rng(training.seed), np.arange(len(values))
    starts = [_starts(offsets, positive, n_starts, random) for positive in sides]
    tasks = [(side, row) for side, rows in enumerate(starts) for row in rows]
    found: dict[tuple[int, int], SearchResult] = {}

    def from_start(task: tuple[int, int], worker: Workers) -> None:
        positive, halves = sides[task[0]], aligned((2, values.shape[1]), fill=0)
        halves[0], halves[1, :width] = values[task[1]], np.sqrt(FIRST_DISTANCE / (2 * width))
        concept, evidence = halves.reshape(-1), Evidence(values, every_row, offsets, positive)
        scratch = Scratch.of(len(concept), int(np.diff(offsets).max()))
        loss = search(evidence, concept, scratch, worker.meter())
        point, scales = halves[:, :width].astype(np.float64)
        _, distances = nearest(evidence, concept)
        found[task] = SearchResult(point, scales, loss, *best_cut(distances, positive))
        Progress(training, len(tasks)).reach(1, worker)

    training.workers.at_most(len(tasks)).for_each(tasks, from_start)
    return [[found[side, row] for row in rows] for side, rows in enumerate(starts)]


def nearest(evidence: Evidence, concept: Singles) -> tuple[Ints, Floats]:
    """Each bag's nearest instance, and its distance."""
    rows, distances = np.empty(len(evidence.positive), np.int64), np.empty(len(evidence.positive))
    find_nearest(evidence.values, evidence.offsets, concept, rows, distances)
    return rows, distances


def best_cut(distances: Floats, positive: Bools) -> tuple[float, float]:
    """The threshold with the best balanced accuracy, halfway between two bags, and that score."""
    order = np.argsort(distances, kind="stable")
    ranked, hits = distances[order], positive[order]
    gains = np.cumsum(hits) / max(hits.sum(), 1) - np.cumsum(~hits) / max((~hits).sum(), 1)
    following = np.append(ranked[1:], ranked[-1] + 1)
    gains[following == ranked] = -1  # no threshold parts equal distances
    best = len(gains) - 1 - int(gains[::-1].argmax())
    return float(ranked[best] + following[best]) / 2, float(1 + gains[best]) / 2


def search_bytes(fold: FoldSize, n_starts: int) -> int:
    found = 48 * (fold.n_rows * n_starts + 4 * fold.threads) * (dense_width(fold) + 16)
    return dense_bytes(fold) + found + (24 * fold.n_rows + 8 * fold.threads) * fold.bags.n_instances


def search_effort(fold: FoldSize, passes: int) -> float:
    """Of so many passes over the instances for each class."""
    return 4.0 * fold.n_rows * passes * dense_values(fold) * (1 + 128 / dense_width(fold))


def grid(settings: Settings, bags: BagSet) -> Axes:
    return {"steps": (3, 10, 25, 100)}


def _starts(offsets: Ints, positive: Bools, most: int, random: np.random.Generator) -> list[int]:
    """Random instances of positive bags. Those of small bags are likelier to be positive."""
    sizes = np.diff(offsets)
    rows = np.flatnonzero(np.repeat(positive, sizes))
    turns = random.random(len(rows)) * np.repeat(sizes, sizes)[rows]
    return rows[np.argsort(turns, kind="stable")[:most]].tolist() or [0]
