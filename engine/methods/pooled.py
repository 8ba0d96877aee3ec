"""Pooled: an SVM on each feature's minimum, maximum and mean over the bag."""

from dataclasses import KW_ONLY, replace

from engine.data.bags import BagSet
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Method, Reports, Tuning
from .contract.saved_arrays import SavedArrays
from .contract.training import Training
from .shared import memory
from .shared import settings as shared
from .shared.vectors.classifier import (
    KERNEL,
    VECTOR_FAMILY,
    Embedded,
    EmbeddingSize,
    VectorClassifier,
    kernel_grid,
)
from .shared.vectors.model import Embedding
from .shared.vectors.summaries import POOLED, Summary, pooled


@with_settings
class Pooled(VectorClassifier):
    """An SVM on each feature's minimum, maximum and mean over the bag.

    It is quick, and a strong baseline. It reads data that stays on disk in pieces.

    References
    ----------
    T. Gärtner, P. Flach, A. Kowalczyk and A. Smola, "Multi-Instance Kernels", ICML 2002, describe
    bags by the minimum and maximum. This adds the mean.

    Examples
    --------
    >>> from milgui import Pooled, load_sample
    >>> bags = load_sample("musk1")
    >>> model = Pooled().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    kernel: str = setting(replace(KERNEL, default="rbf"))
    scaling: str = setting(shared.CLIPPED)

    def _embed(self, training: Training) -> Embedded:
        return Embedded(*pooled(training, self.scaling))

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        summary = Summary.restored(POOLED, saved, training.bags.n_features)
        return summary, len(POOLED) * len(summary.used)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        fold = self._size(bags, n_training)
        return EmbeddingSize(len(POOLED) * fold.features_in_use, memory.of_statistics(fold))

    def _memory_kept(self, bags: BagSet, n_training: int) -> memory.Kept:
        length = self._sizes(bags, n_training).length
        support = self._support_bytes(length, n_training)
        return memory.Kept(support, (POOLED, self.scaling), 8 * length * n_training)


METHOD = Method(
    name="pooled",
    label="Pooled",
    help="An SVM on each feature's minimum, maximum and mean over the bag.",
    use="For a quick baseline, or if a few features decide.",
    family=VECTOR_FAMILY,
    estimator=Pooled,
    parameters=Pooled.parameters,
    tuning=Tuning(kernel_grid),
    reports=Reports.KERNEL,
    targets=ANY_TARGET,
)
