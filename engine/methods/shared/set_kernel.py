"""NSK and miGraph: weighted means of the RBF kernel over the instance pairs of two bags."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.eight_bit.rounding import Grid
from engine.methods.compute.instances import (
    EightBitInstances,
    Float32Instances,
    ScaledInstances,
    SparseInstances,
)
from engine.methods.compute.kernel_sums import Comparison, kernel_sums
from engine.methods.compute.neighbour_counts import neighbour_counts
from engine.methods.contract.saved_arrays import Instances, Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers
from .grids import grid_arrays, grid_if_close, restored_grid
from .moments import Moments
from .svm import Machine, batches

_PARTS = 16  # of the training instances, for the threads


class Weighted(NamedTuple):
    """Scaled instances, each with its weight within its bag."""

    instances: ScaledInstances
    weights: Floats  # each bag's add up to 1

    def against(self, other: Weighted, comparison: Comparison, workers: Workers) -> Floats:
        return kernel_sums(*self, *other, comparison, workers)

    def shares(self, known: Weighted, coefficients: Floats, workers: Workers) -> Floats:
        """Each instance's term in the sum of coefficient × kernel value over the known bags."""
        weights = known.weights * np.repeat(coefficients, np.diff(known.instances.offsets))
        parts = np.unique(np.linspace(0, len(weights), _PARTS + 1).astype(np.int64))
        singles = self.instances._replace(offsets=np.arange(len(self.weights) + 1))
        first = np.zeros(len(parts) - 1, np.int64)
        sums = Weighted(known.instances._replace(offsets=parts), weights).against(
            Weighted(singles, self.weights),
            Comparison(first, first + len(self.weights), False),
            workers,
        )
        return np.asarray(sums.sum(axis=0))


class Reading(NamedTuple):
    """How a set kernel scales and weights instances. `by_graph` gives miGraph's weights."""

    centre: Floats
    scale: Floats
    sparse: bool
    by_graph: bool
    grid: Grid | None = None  # to compare instances in 8 bits

    @classmethod
    def of(
        cls, training: Training, gamma: float | None, scaling: str, by_graph: bool = False
    ) -> Reading:
        bags, moments = training.bags, Moments.of_training(training)
        scale = np.sqrt(float(gamma or 1 / bags.n_features)) / moments.divisor(scaling)
        return cls(moments.centre(bags, scale), scale, bags.is_sparse, by_graph)

    def read(self, bags: BagSet, workers: Workers) -> Weighted:
        instances: ScaledInstances
        weights = np.ones(bags.n_instances)
        if self.by_graph or self.grid is None:
            instances = unrounded = self._unrounded(bags, workers)
        if self.by_graph:  # never from rounded instances, since rounding could change a count
            weights /= np.maximum(neighbour_counts(unrounded, workers), 1)
        if self.grid is not None:
            instances = EightBitInstances.of(bags, self.grid, workers)
        totals = np.add.reduceat(weights, bags.offsets[:-1])
        return Weighted(instances, weights / np.repeat(totals, bags.sizes))

    def _unrounded(self, bags: BagSet, workers: Workers) -> Float32Instances | SparseInstances:
        if self.sparse:
            return SparseInstances.of(bags, self.centre, self.scale)
        return Float32Instances.of(bags, self.centre, self.scale, workers)


@dataclass(frozen=True, eq=False)
class SetKernelModel:
    reading: Reading
    bags: BagSet  # the training bags or, after saving, only the support bags
    read: Weighted  # the same bags
    support: Ints  # those that the machine has coefficients for
    machine: Machine

    @classmethod
    def unsolved(
        cls, training: Training, gamma: float | None, scaling: str, *, by_graph: bool
    ) -> tuple[Floats, Callable[[Machine], SetKernelModel]]:
        """The training bags' kernel matrix, and a function that makes the model from its SVM."""
        bags, workers = training.bags, training.workers
        reading = Reading.of(training, gamma, scaling, by_graph)
        reading = reading._replace(grid=grid_if_close(bags, reading.scale, workers))
        read, each = reading.read(bags, workers), np.arange(len(bags))
        kernel = read.against(read, Comparison(0 * each, each + 1, True), workers)
        kernel += np.tril(kernel, -1).T  # only the lower half was computed
        return kernel, lambda machine: cls(reading, bags, read, *machine.on_support())

    @classmethod
    def restored(
        cls, saved: SavedArrays, training: Training, normalize: bool, *, by_graph: bool
    ) -> SetKernelModel:
        width = training.bags.n_features
        bags = saved.take_bags("support_bags", width)
        centre, scale = saved.take("centre", width), saved.take("scale", width)
        reading = Reading(centre, scale, bags.is_sparse, by_graph, restored_grid(saved, width))
        machine = Machine.restored(saved, training.target, normalize, len(bags))
        read = reading.read(bags, training.workers)
        return cls(reading, bags, read, np.arange(len(bags)), machine)

    def arrays(self) -> Learned:
        own: Learned = {"centre": self.reading.centre, "scale": self.reading.scale}
        own["support_bags"] = Instances.of_bags(self.bags, self.support)
        return self.machine.arrays() | own | grid_arrays(self.reading.grid)

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        parts = batches(len(bags), len(self.bags))
        if len(parts) == 1:
            return self._decide(bags, workers)
        return np.concatenate([self._decide(bags[part], workers) for part in parts])

    def _decide(self, bags: BagSet, workers: Workers) -> Floats:
        queries, each = self.reading.read(bags, workers), np.arange(len(bags))
        everyone = np.full(len(bags), len(self.bags))
        kernel = queries.against(self.read, Comparison(0 * each, everyone, False), workers)
        return self.machine.decide(kernel.take(self.support, axis=1), self._own(queries, workers))

    def _own(self, bags: Weighted, workers: Workers) -> Floats:
        """Each bag's kernel value with itself, if the SVM needs that."""
        each = np.arange(len(bags.instances.offsets) - 1)
        if not self.machine.normalize:
            return np.ones(len(each))
        return bags.against(bags, Comparison(each, each + 1, True), workers)[:, 0]

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        terms, known = np.empty(bags.n_instances), self.read
        if len(self.support) < len(self.bags):  # the others would change the rounding
            known = self.reading.read(self.bags[self.support], workers)
        for column in np.unique(columns):
            wanted = columns == column
            found = self._terms(bags[wanted], known, column, workers)
            terms[np.repeat(wanted, bags.sizes)] = found
        return terms

    def _terms(self, bags: BagSet, known: Weighted, column: int, workers: Workers) -> Floats:
        queries = self.reading.read(bags, workers)
        sums = queries.shares(known, self.machine.coefficients[column], workers)
        lengths = self.machine.lengths(self._own(queries, workers))
        return np.asarray(sums / np.repeat(lengths, bags.sizes))
