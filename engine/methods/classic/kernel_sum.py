"""What MIGraph and MG-ACC share: a sum of weighted set kernels, and of a product of vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.kernel_sums import Comparison
from engine.methods.contract.method import Candidate, Settings, Tuning, cells
from engine.methods.contract.saved_arrays import Instances, Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared.set_kernel import Reading, Weighted
from engine.methods.shared.settings import rbf_grid
from engine.methods.shared.svm import Machine, batches
from engine.methods.shared.vectors.kernels import Vectors, products
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import ChildMonitor
from engine.runtime.threads import Workers


def _shortlist(settings: Settings, bags: BagSet) -> list[Candidate]:
    return cells({"gamma": rbf_grid(settings, bags)["gamma"][:3], "cost": (10.0, 100.0)})


TUNING = Tuning(rbf_grid, _shortlist)


class Description(Protocol):
    def describe(self, bags: BagSet, workers: Workers) -> tuple[Floats, Floats]:
        """Each set kernel's factor for each instance, and a vector for each bag."""

    def arrays(self) -> Learned: ...


class _Described(NamedTuple):
    parts: list[Weighted]
    vectors: Vectors

    @classmethod
    def of(
        cls, bags: BagSet, reading: Reading, description: Description, workers: Workers
    ) -> _Described:
        instances, weights = reading.read(bags, workers)
        factors, vectors = description.describe(bags, workers)
        return cls([Weighted(instances, weights * each) for each in factors], Vectors.of(vectors))

    def set_kernels(self, other: _Described, comparison: Comparison, workers: Workers) -> Floats:
        """Their sum. Only the last shows as progress, in which each pair counts once."""
        *first, (ours, theirs) = zip(self.parts, other.parts, strict=True)
        with ChildMonitor(workers.monitor) as child:
            aside = replace(workers, monitor=child)
            total = sum(left.against(right, comparison, aside) for left, right in first)
        return total + ours.against(theirs, comparison, workers)

    def own(self, workers: Workers) -> Floats:
        each = np.arange(len(self.vectors.squares))
        sums = self.set_kernels(self, Comparison(each, each + 1, True), workers)
        return np.asarray(sums[:, 0] + self.vectors.squares)


@dataclass(frozen=True, eq=False)
class KernelSumModel:
    reading: Reading
    description: Description
    bags: BagSet  # the training bags or, after saving, only the support bags
    described: _Described  # the same bags
    support: Ints  # those that the machine has coefficients for
    machine: Machine

    @classmethod
    def unsolved(
        cls, training: Training, reading: Reading, description: Description
    ) -> tuple[Floats, Callable[[Machine], KernelSumModel]]:
        """The training bags' kernel matrix, and a function that makes the model from its SVM."""
        workers, each = training.workers, np.arange(len(training.bags))
        known = _Described.of(training.bags, reading, description, workers)
        lower = known.set_kernels(known, Comparison(0 * each, each + 1, True), workers)
        kernel = lower + np.tril(lower, -1).T + products(known.vectors, known.vectors, workers)

        def model_of(machine: Machine) -> KernelSumModel:
            return cls(reading, description, training.bags, known, *machine.on_support())

        return kernel, model_of

    @classmethod
    def restored(
        cls, saved: SavedArrays, training: Training, description: Description, normalize: bool
    ) -> KernelSumModel:
        bags = saved.take_bags("support_bags", training.bags.n_features)
        centre, scale = (saved.take(f"set_{name}", bags.n_features) for name in ("centre", "scale"))
        reading = Reading(centre, scale, bags.is_sparse, False)
        known = _Described.of(bags, reading, description, training.workers)
        machine = Machine.restored(saved, training.target, normalize, len(bags))
        return cls(reading, description, bags, known, np.arange(len(bags)), machine)

    def arrays(self) -> Learned:
        own: Learned = {"set_centre": self.reading.centre, "set_scale": self.reading.scale}
        own["support_bags"] = Instances.of_bags(self.bags, self.support)
        return self.machine.arrays() | self.description.arrays() | own

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        known, decisions = self.described, []
        for batch in batches(len(bags), count := len(known.vectors.squares)):
            new = _Described.of(bags[batch], self.reading, self.description, workers)
            first = np.zeros(len(new.vectors.squares), np.int64)
            kernel = new.set_kernels(known, Comparison(first, first + count, False), workers)
            kernel = kernel.take(self.support, axis=1)
            kernel += products(new.vectors, known.vectors.some(self.support), workers)
            decisions.append(self.machine.decide(kernel, new.own(workers)))
        return np.concatenate(decisions)

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        """Their shares of the set kernels. The vectors' part stays in the remainder."""
        terms, known = np.empty(bags.n_instances), self.described
        if len(self.support) < len(self.bags):  # the others would change the rounding
            known = _Described.of(self.bags[self.support], self.reading, self.description, workers)
        for column in np.unique(columns):
            some, coefficients = bags[columns == column], self.machine.coefficients[column]
            new = _Described.of(some, self.reading, self.description, workers)
            pairs = zip(new.parts, known.parts, strict=True)
            sums = sum(ours.shares(theirs, coefficients, workers) for ours, theirs in pairs)
            lengths = np.repeat(self.machine.lengths(new.own(workers)), some.sizes)
            terms[np.repeat(columns == column, bags.sizes)] = sums / lengths
        return terms
