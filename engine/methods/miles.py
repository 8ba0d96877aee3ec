"""MILES: a bag is described by how closely it matches each training instance."""

from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import at_hand
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.threads import Workers
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Method, Tuning
from .contract.saved_arrays import Learned, SavedArrays
from .contract.training import Training
from .shared import settings as shared
from .shared.memory import FoldSize, Kept
from .shared.svm import Machine, SvmSettings
from .shared.vectors.classifier import (
    KERNEL,
    VECTOR_FAMILY,
    Centred,
    Embedded,
    EmbeddingSize,
    VectorClassifier,
)
from .shared.vectors.kernels import Linear, Vectors
from .shared.vectors.model import Embedding, VectorModel
from .shared.vectors.nearest import (
    N_PROTOTYPES,
    Nearest,
    most_prototypes,
    prototype_bytes,
    scratch_bytes,
    smallest_bytes,
)
from .shared.vectors.one_norm import one_norm_svm

SOLVER = replace(
    KERNEL,
    help=f"Sparse is the paper's linear SVM, which keeps only a few prototypes. {KERNEL.help}",
    default="sparse",
    choices=(("sparse", "Sparse"), *KERNEL.choices),
)


class Matches(NamedTuple):
    """Per prototype, exp(-γ d²) for the nearest of a bag's instances."""

    nearest: Nearest

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        return Vectors.of(_similarities(self.nearest.smallest(bags, workers).to_prototypes))

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        """A prototype's term goes to the instance that is nearest to it. Several divide it."""
        smallest = self.nearest.smallest(bags, workers).to_prototypes
        terms, shares = slopes * (_similarities(smallest) - average), np.empty(bags.n_instances)
        n_nearest = np.zeros(terms.shape, np.int32)

        def credit(rows: slice, owners: Ints, block: Singles, worker: Workers) -> None:
            places, won = np.divmod(np.flatnonzero(block == smallest[owners]), block.shape[1])
            shares[rows] = np.bincount(places, terms[owners[places], won], len(block))
            np.add.at(n_nearest, (owners[places], won), 1)

        self.nearest.prototypes.reduce_distances(bags, credit, workers)
        if (n_nearest > 1).any():
            terms /= np.maximum(n_nearest, 1)
            self.nearest.prototypes.reduce_distances(bags, credit, workers)
        return shares

    def arrays(self) -> Learned:
        return self.nearest.arrays()


def _similarities(squared_distances: Singles) -> Floats:
    exponents = np.negative(squared_distances, dtype=np.float64)
    return np.asarray(np.exp(exponents, out=exponents))


@with_settings
class MILES(VectorClassifier):
    """An SVM on how closely a bag matches each of many training instances, the prototypes.

    Only the bag's nearest instance counts for a prototype, so a single instance can decide.

    References
    ----------
    Y. Chen, J. Bi and J. Wang, "MILES: Multiple-Instance Learning via Embedded Instance
    Selection", IEEE TPAMI, 2006.

    Notes
    -----
    A bag's vector holds exp(−γ d²) for each prototype, where d is the distance to the bag's nearest
    instance. The columns are standardised on the training bags. The kernel "sparse" is the paper's
    1-norm SVM, which minimises 30 ‖w‖₁ + cost × the hinge losses.

    Examples
    --------
    >>> from milgui import MILES, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MILES().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    gamma: float | None = setting(shared.RELATIVE_GAMMA)
    n_prototypes: int | None = setting(N_PROTOTYPES)
    kernel: str = setting(SOLVER)
    scaling: str = setting(shared.CLIPPED)

    def _learn(self, training: Training) -> VectorModel:
        if self.kernel != "sparse":
            return super()._learn(training)
        embedded = self._embed(replace(training, bags=at_hand(training.bags)))
        centred = Centred.of(embedded, self.kernel)
        weights, intercepts = one_norm_svm(
            centred.applied(embedded.values).values, training, self._svm_settings()
        )
        machine = Machine(np.eye(len(weights)), intercepts, False)
        assert isinstance(embedded.embedding, Matches)
        used = np.flatnonzero(weights.any(axis=0)) if weights.any() else np.zeros(1, np.int64)
        matches = Matches(embedded.embedding.nearest.only(used))
        centred = Centred(matches, centred.mean[used], centred.divisor[used])
        support = Vectors.of(weights.take(used, axis=1))
        return VectorModel(centred, Linear(), support, 0 * centred.mean, machine)

    def _svm_settings(self) -> SvmSettings:
        svm = super()._svm_settings()
        return svm._replace(normalize=False) if self.kernel == "sparse" else svm

    def _settings_at_size(self, bags: BagSet, n_training: int) -> dict[str, Any]:
        return {"n_prototypes": most_prototypes(self.n_prototypes, bags, n_training)}

    def _embed(self, training: Training) -> Embedded:
        nearest, smallest = Nearest.of(training, self.scaling, self.gamma, self.n_prototypes)
        return Embedded(Matches(nearest), _similarities(smallest.to_prototypes), nearest.owners)

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        nearest = Nearest.restored(saved, training.bags.n_features)
        return Matches(nearest), len(nearest.owners)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        fold = self._size(bags, n_training)
        count = min(most_prototypes(self.n_prototypes, bags, n_training), bags.n_instances)
        smallest = max(n_training, fold.n_held_out) * smallest_bytes(bags, n_training, count)
        scratch = scratch_bytes(fold, count) + smallest
        return EmbeddingSize(count, scratch, prototype_bytes(bags, count))

    def _memory_to_solve(self, fold: FoldSize, length: int) -> int:
        if self.kernel != "sparse":
            smallest = fold.n_training * smallest_bytes(fold.bags, fold.n_training, length)
            return smallest + super()._memory_to_solve(fold, length)
        rescaled, per_row = 8 * fold.n_training * length, 128 * (fold.n_training + length)
        return rescaled + 16 * min(length, fold.n_training) ** 2 + fold.n_rows * per_row

    def _memory_kept(self, bags: BagSet, n_training: int) -> Kept:
        count, _, prototypes = self._sizes(bags, n_training)
        nearest = prototypes + n_training * smallest_bytes(bags, n_training, count)
        return Kept(8 * count * n_training, ("nearest", self.scaling, count), nearest)


METHOD = Method(
    name="miles",
    label="MILES",
    help="An SVM on how closely a bag matches each training instance.",
    use="If one rare kind of instance decides the label.",
    family=VECTOR_FAMILY,
    estimator=MILES,
    parameters=MILES.parameters,
    tuning=Tuning(shared.rbf_grid),
    advice=lambda settings: "use fewer prototypes",
    targets=ANY_TARGET,
)
