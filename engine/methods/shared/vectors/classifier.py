"""The base of the methods that give only a vector per bag. It centres them and fits the SVM."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import LARGEST_VALUE
from engine.data.pieces import at_hand
from engine.methods.contract.explanations import EXACT_SHARES, InstanceRule
from engine.methods.contract.method import Axes, Settings
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import memory
from engine.methods.shared.inner_folds import InnerFolds, Tried
from engine.methods.shared.kernel_classifier import KernelClassifier
from engine.methods.shared.settings import COSTS
from engine.methods.shared.svm import Machine, SvmSettings, fold_decisions
from engine.runtime.arrays import Floats, Ints
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from engine.targets.goals import Sides
from .kernels import Laplace, Linear, Rbf, VectorKernel, Vectors
from .landmarks import LANDMARKS, MOST_KERNEL_BAGS, fit_by_landmarks, landmark_bytes
from .model import ESTIMATED_SHARES, Embedding, VectorModel

VECTOR_FAMILY = "One vector per bag"
KERNEL = Parameter(
    "kernel",
    "Kernel",
    "Linear separates the classes by a flat boundary. RBF and Laplace allow a curved one. "
    "Laplace is less affected by large differences in a few features.",
    str,
    "linear",
    flags=("--kernel",),
    choices=(("linear", "Linear"), ("rbf", "RBF"), ("laplace", "Laplace")),
)


class Embedded(NamedTuple):
    embedding: Embedding
    values: Floats  # the training bags' vectors
    # Per column, if it compares with a training bag, that bag. Such columns are standardised.
    sources: Ints | None = None


class EmbeddingSize(NamedTuple):
    """Upper bounds, for forecasts of memory."""

    length: int  # of a vector
    scratch: int  # the bytes that making the vectors takes, beside the vectors
    held: int = 0  # the bytes of the embedding itself


class Centred(NamedTuple):
    """An embedding about the training bags' mean, on the scale that suits a kernel."""

    inner: Embedding
    mean: Floats
    divisor: Floats

    @classmethod
    def of(cls, embedded: Embedded, kernel: str) -> Centred:
        """The mean distance between two training bags becomes about 1."""
        values, mean = embedded.values, embedded.values.mean(axis=0)
        divisor, deviation = np.ones(len(mean)), values.std(axis=0)
        if embedded.sources is not None:
            divisor = np.where(deviation > 1e-6 * np.abs(mean) + 1e-30, deviation, 1.0)
        if kernel == "laplace":
            ranks = 2 * np.arange(len(values)) + 1 - len(values)
            gaps = np.einsum("b,bc->c", ranks, np.sort(values, axis=0))
            distance = 2 * (gaps / divisor).sum() / len(values) ** 2
        else:
            distance = np.sqrt(2) * np.linalg.norm(deviation / divisor)
        # Among equal bags, rounding noise must not be blown up into a difference.
        is_noise = distance <= 1e-12 * np.abs(mean / divisor).sum()
        return cls(embedded.embedding, mean, divisor * (1.0 if is_noise else distance))

    @np.errstate(over="ignore")
    def applied(self, values: Floats) -> Vectors:
        centred = values - self.mean
        centred /= self.divisor
        return Vectors.of(np.clip(centred, -LARGEST_VALUE, LARGEST_VALUE, out=centred))

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        return self.applied(self.inner.vectors(bags, workers).values)

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        usual = self.mean + average * self.divisor
        return self.inner.shares(bags, slopes / self.divisor, usual, workers)

    def arrays(self) -> Learned:
        return self.inner.arrays() | {"vector_mean": self.mean, "vector_divisor": self.divisor}


class VectorClassifier(KernelClassifier[VectorModel]):
    kernel: str

    @abstractmethod
    def _embed(self, training: Training) -> Embedded:
        """How a bag becomes a vector. It may use labels only to sample the classes evenly."""

    @abstractmethod
    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        """From its `arrays`; and the length of its vectors."""

    @abstractmethod
    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        """Of what `_embed` makes."""

    @property
    def instance_rule(self) -> InstanceRule:
        return EXACT_SHARES if isinstance(self._vector_kernel(), Linear) else ESTIMATED_SHARES

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold, (length, scratch, held) = self._size(bags, n_training), self._sizes(bags, n_training)
        vectors, new_vectors = 8 * length * n_training, 8 * length * fold.n_held_out
        # Vectors are held both as they are made and centred.
        learning = vectors + max(scratch, vectors + self._memory_to_solve(fold, length))
        comparing = new_vectors + 2 * memory.of_queries(fold, _most_support(n_training))
        answering = self._support_bytes(length, n_training) + new_vectors + max(scratch, comparing)
        return memory.of_reading(fold) + held + max(learning, answering)

    def _memory_to_solve(self, fold: memory.FoldSize, length: int) -> int:
        """Beside the vectors."""
        if fold.n_training > MOST_KERNEL_BAGS:
            return landmark_bytes(fold, length)
        return memory.of_svm_on_vectors(fold, length)

    def _memory_kept(self, bags: BagSet, n_training: int) -> memory.Kept:
        length, _, held = self._sizes(bags, n_training)
        return memory.Kept(held + 8 * length * n_training)

    def _support_bytes(self, length: int, n_training: int) -> int:
        return 8 * length * _most_support(n_training)

    def _svm_settings(self) -> SvmSettings:
        """Unlike a boundary, a linear prediction needs the lengths that normalising drops."""
        keeps_lengths = self._target_type.goal_type is not Sides and self.kernel == "linear"
        return SvmSettings(self.cost, self.balanced, self.normalize and not keeps_lengths)

    def _learn(self, training: Training) -> VectorModel:
        if len(training.bags) <= MOST_KERNEL_BAGS:
            return super()._learn(training)
        training = replace(training, bags=at_hand(training.bags))
        return self._solved(self._embed(training), training)

    def _try_on(self, training: Training, folds: InnerFolds) -> Tried:
        """For `auto`. A fold leaves out the columns that compare with its held-out bags."""
        embedded, workers, kernel = self._embed(training), training.workers, self._vector_kernel()
        vectors = Centred.of(embedded, self.kernel).applied(embedded.values[folds.bags])
        target, matrix, decisions = training.target[folds.bags], None, []
        for seen, held_out in folds.sides():
            if embedded.sources is not None:
                kept = ~np.isin(embedded.sources, folds.bags[held_out])
                fewer = Vectors.of(vectors.values[:, kept] / np.sqrt(kept.mean() or 1))
                matrix = kernel.between(fewer, fewer, workers)
            elif matrix is None:
                matrix = kernel.between(vectors, vectors, workers)
            sides = seen, held_out
            decisions.append(fold_decisions(matrix, target, sides, self._svm_settings(), workers))
        return Tried(decisions, lambda: self._solved(embedded, training))

    def _restore(self, saved: SavedArrays, training: Training) -> VectorModel:
        """The model that `_learned_arrays` came from."""
        inner, length = self._restored_embedding(saved, training)
        centred = Centred(
            inner, saved.take("vector_mean", length), saved.take("vector_divisor", length)
        )
        kernel, normalize = self._vector_kernel(), self._svm_settings().normalize
        return VectorModel.restored(saved, centred, length, kernel, training.target, normalize)

    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], VectorModel]]:
        return self._unsolved(self._embed(training), training.workers)

    def _unsolved(
        self, embedded: Embedded, workers: Workers
    ) -> tuple[Floats, Callable[[Machine], VectorModel]]:
        centred, kernel = Centred.of(embedded, self.kernel), self._vector_kernel()
        vectors = centred.applied(embedded.values)

        def model_of(machine: Machine) -> VectorModel:
            used, kept = machine.on_support()
            return VectorModel(centred, kernel, vectors.some(used), 0 * centred.mean, kept)

        return kernel.between(vectors, vectors, workers), model_of

    def _solved(self, embedded: Embedded, training: Training) -> VectorModel:
        svm, workers = self._svm_settings(), training.workers
        if len(training.bags) <= MOST_KERNEL_BAGS:
            matrix, model_of = self._unsolved(embedded, workers)
            return model_of(Machine.fit(matrix, training.target, svm, workers))
        centred, kernel = Centred.of(embedded, self.kernel), self._vector_kernel()
        landmarks, machine = fit_by_landmarks(
            centred.applied(embedded.values), kernel, training, svm
        )
        return VectorModel(centred, kernel, landmarks, 0 * centred.mean, machine)

    def _vector_kernel(self) -> VectorKernel:
        return {"rbf": Rbf(), "laplace": Laplace()}.get(self.kernel, Linear())


def _most_support(n_training: int) -> int:
    return n_training if n_training <= MOST_KERNEL_BAGS else LANDMARKS


def kernel_grid(settings: Settings, bags: BagSet) -> Axes:
    return {"kernel": tuple(dict(KERNEL.choices)), "cost": COSTS}
