"""MInD: a bag is described by how far it is from each training bag."""

from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.threads import Workers
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Method, Reports, Tuning
from .contract.saved_arrays import Learned, SavedArrays
from .contract.training import Training
from .shared import settings as shared
from .shared.memory import Kept
from .shared.vectors.classifier import (
    KERNEL,
    VECTOR_FAMILY,
    Embedded,
    EmbeddingSize,
    VectorClassifier,
    kernel_grid,
)
from .shared.vectors.kernels import Vectors
from .shared.vectors.model import Embedding
from .shared.vectors.nearest import (
    N_PROTOTYPES,
    Nearest,
    is_large,
    is_mostly_zeros,
    most_owners,
    most_prototypes,
    prototype_bytes,
    scratch_bytes,
    smallest_bytes,
)

_FOR_WORDS = 8192  # words are rare, so a smaller sample of the instances would miss most of them
PROTOTYPES = replace(
    N_PROTOTYPES,
    help=f"{N_PROTOTYPES.help} It is {_FOR_WORDS:,} if most values are 0, as word counts are.",
)


class Dissimilarities(NamedTuple):
    """Per training bag, the mean over a bag's instances of the squared distance to its nearest."""

    nearest: Nearest

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        return Vectors.of(self.nearest.smallest(bags, workers).to_bags)

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        shares, starts = np.empty(bags.n_instances), self.nearest.starts

        def split(rows: slice, owners: Ints, block: Singles, worker: Workers) -> None:
            gaps = np.minimum.reduceat(block, starts, axis=1) - average
            shares[rows] = np.einsum("it,it->i", gaps, slopes[owners]) / bags.sizes[owners]

        self.nearest.prototypes.reduce_distances(bags, split, workers)
        return shares

    def arrays(self) -> Learned:
        return self.nearest.arrays()


@with_settings
class MInD(VectorClassifier):
    """Multiple-instance dissimilarities: an SVM on a bag's distances to the training bags.

    The distance to a training bag is the mean, over the bag's instances, of the squared distance
    to the nearest instance there.

    References
    ----------
    V. Cheplygina, D. Tax and M. Loog, "Multiple Instance Learning with Bag Dissimilarities",
    Pattern Recognition, 2015.

    Examples
    --------
    >>> from milgui import MInD, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MInD().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    n_prototypes: int | None = setting(PROTOTYPES)
    kernel: str = setting(KERNEL)
    cost: float = setting(replace(shared.COST, default=100.0))  # its columns are much alike
    scaling: str = setting(shared.CLIPPED)

    def _settings_at_size(self, bags: BagSet, n_training: int) -> dict[str, Any]:
        return {"n_prototypes": self._most_prototypes(bags, n_training)}

    def _most_prototypes(self, bags: BagSet, n_training: int) -> int:
        if self.n_prototypes or is_large(bags, n_training) or not is_mostly_zeros(bags):
            return most_prototypes(self.n_prototypes, bags, n_training)
        return _FOR_WORDS

    def _embed(self, training: Training) -> Embedded:
        count = self._most_prototypes(training.bags, len(training.bags))
        nearest, smallest = Nearest.of(training, self.scaling, None, count)
        return Embedded(Dissimilarities(nearest), smallest.to_bags, nearest.owners[nearest.starts])

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        nearest = Nearest.restored(saved, training.bags.n_features)
        return Dissimilarities(nearest), len(nearest.starts)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        fold = self._size(bags, n_training)
        count = min(self._most_prototypes(bags, n_training), bags.n_instances)
        scratch = scratch_bytes(fold, count) + 4 * count * max(n_training, fold.n_held_out)
        length = most_owners(bags, n_training, count)
        return EmbeddingSize(length, scratch, prototype_bytes(bags, count))

    def _memory_kept(self, bags: BagSet, n_training: int) -> Kept:
        count = min(self._most_prototypes(bags, n_training), bags.n_instances)
        length, _, prototypes = self._sizes(bags, n_training)
        nearest = prototypes + n_training * smallest_bytes(bags, n_training, count)
        support = self._support_bytes(length, n_training)
        return Kept(support, ("nearest", self.scaling, count), nearest)


METHOD = Method(
    name="mind",
    label="MInD",
    help="An SVM on a bag's distances to the training bags.",
    use="If most instances matter. Unscaled, it suits word counts.",
    family=VECTOR_FAMILY,
    estimator=MInD,
    parameters=MInD.parameters,
    tuning=Tuning(kernel_grid),
    advice=lambda settings: "use fewer prototypes",
    reports=Reports.KERNEL,
    targets=ANY_TARGET,
)
