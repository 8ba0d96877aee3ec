"""An SVM on one vector per bag, however that vector is made."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.saved_arrays import SUPPORT_VECTORS, Learned, SavedArrays
from engine.methods.shared.svm import Machine, batches
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers, serial_blas
from engine.targets.target import Target
from .kernels import VectorKernel, Vectors

ESTIMATED_SHARES = InstanceRule(
    "An instance’s score is its estimated share of the decision value: how far it moves the bag "
    "from an average one, times how much the SVM responds to that.",
    True,
)
_STEPS = (np.arange(4) + 0.5) / 4  # along the way from an average bag, where the slope is measured


class Embedding(Protocol):
    def vectors(self, bags: BagSet, workers: Workers) -> Vectors: ...

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        """Each instance's part of `slopes[its bag] @ (its bag's vector - average)`."""

    def arrays(self) -> Learned: ...


@dataclass(frozen=True, eq=False)
class VectorModel:
    embedding: Embedding
    kernel: VectorKernel
    support: Vectors  # those that the machine has coefficients for
    average: Floats  # of the training bags' vectors
    machine: Machine

    @classmethod
    def unsolved(
        cls, embedding: Embedding, kernel: VectorKernel, vectors: Vectors, workers: Workers
    ) -> tuple[Floats, Callable[[Machine], VectorModel]]:
        """The vectors' kernel matrix, and a function that makes the model from its SVM."""
        average = vectors.values.mean(axis=0)

        def model_of(machine: Machine) -> VectorModel:
            used, kept = machine.on_support()
            return cls(embedding, kernel, vectors.some(used), average, kept)

        return kernel.between(vectors, vectors, workers), model_of

    @classmethod
    def restored(
        cls,
        saved: SavedArrays,
        embedding: Embedding,
        length: int,
        kernel: VectorKernel,
        target: Target,
        normalize: bool,
    ) -> VectorModel:
        """`length` is that of the embedding's vectors."""
        values = saved.take(SUPPORT_VECTORS, None, length)
        support = Vectors(values, saved.take("support_squares", len(values)))
        machine = Machine.restored(saved, target, normalize, len(values))
        return cls(embedding, kernel, support, saved.take("average", length), machine)

    def arrays(self) -> Learned:
        support = {SUPPORT_VECTORS: self.support.values, "support_squares": self.support.squares}
        return self.machine.arrays() | self.embedding.arrays() | support | {"average": self.average}

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        vectors, decisions = self.embedding.vectors(bags, workers), []
        for batch in map(vectors.some, batches(len(bags), len(self.support.values))):
            matrix = self.kernel.between(batch, self.support, workers)
            decisions.append(self.machine.decide(matrix, self.kernel.own(batch.squares)))
        return np.concatenate(decisions)

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        """By the SVM's mean slope between an average bag and each bag, which is exact if linear."""
        values, squares = self.embedding.vectors(bags, workers)
        slopes = np.zeros_like(values)
        with serial_blas():
            for slope, vector, column in zip(slopes, values, columns, strict=True):
                for step in _STEPS:
                    workers.monitor.check()
                    point = self.average + step * (vector - self.average)
                    coefficients = self.machine.coefficients[column]
                    slope += self.kernel.gradient(point, self.support, coefficients)
        slopes /= len(_STEPS) * self.machine.lengths(self.kernel.own(squares))[:, None]
        return self.embedding.shares(bags, slopes, self.average, workers)
