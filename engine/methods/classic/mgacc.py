"""MG-ACC: a set kernel in which two instances count as far as their probable labels agree."""

from collections.abc import Callable
from dataclasses import KW_ONLY, replace
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Reports
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import memory
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import restored_frame
from engine.methods.shared.kernel_classifier import KernelClassifier
from engine.methods.shared.set_kernel import Reading
from engine.methods.shared.svm import Machine, n_rows
from engine.runtime.arrays import Floats
from engine.runtime.monitor import ChildMonitor
from engine.runtime.threads import Workers
from . import KERNEL_FAMILY
from .concepts import (
    N_STARTS,
    STEPS,
    Concepts,
    full_search,
    search_all,
    search_bytes,
    search_effort,
)
from .kernel_sum import TUNING, KernelSumModel
from .sample import DenseBags, map_instances
from .top_instance import sides_of


class ProbableLabels(NamedTuple):
    concepts: Concepts
    weights: Floats  # classes x concepts; in proportion to accuracy, and 1 per class

    def describe(self, bags: BagSet, workers: Workers) -> tuple[Floats, Floats]:
        """Each instance's chance of speaking for each class, and last for none."""

        def of_some(part: Floats) -> Floats:
            chances = np.exp(-self.concepts.distances(part, workers))
            return np.asarray(np.einsum("ih,ch->ic", chances, self.weights))

        chances = map_instances(bags, self.concepts.frame, of_some, workers)
        chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1)
        return np.vstack([chances.T, 1 - chances.sum(axis=1)]), np.zeros((len(bags), 1))

    def arrays(self) -> Learned:
        return self.concepts.arrays() | {"trust": self.weights}


@with_settings
class MGACC(KernelClassifier[KernelSumModel]):
    """The marginalised kernel: like `NSK`, but pairs weigh as much as their labels likely agree.

    An instance's chance of being positive comes from several `DiverseDensity` concepts, each
    weighted by its accuracy on the training bags. The formulas are a reconstruction.

    References
    ----------
    J. Kwok and P.-M. Cheung, "Marginalized Multi-Instance Kernels", IJCAI 2007.

    Notes
    -----
    If q and r are two instances' chances of being positive, their pair weighs q r + (1 − q)(1 − r).
    With more classes, the weight is again the chance that the two labels agree. The concepts are
    found anew in every fit. No other implementation was found to compare with.

    Examples
    --------
    >>> from milgui import MGACC, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MGACC().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    _: KW_ONLY
    gamma: float | None = setting(shared.RBF_GAMMA)
    n_starts: int = setting(replace(N_STARTS, default=8))
    steps: int = setting(replace(STEPS, default=10))

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold = self._size(bags, n_training)
        chances = 16 * fold.threads * fold.n_rows * self.n_starts * min(bags.n_instances, 2**16)
        sums = (
            16 * n_training**2 + 2 * memory.of_queries(fold) + 16 * fold.n_rows * bags.n_instances
        )
        return memory.of_pairs(fold) + search_bytes(fold, self.n_starts) + chances + sums

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        fold, per_pair = self._size(bags, len(bags)), 8 if bags.is_sparse else 1
        pairs = (
            (fold.n_rows + 1)
            * bags.n_instances
            * (per_pair * bags.n_values + 32 * bags.n_instances)
        )
        return pairs / 2 + search_effort(fold, self.n_starts * (self.steps + 10))

    def _restore(self, saved: SavedArrays, training: Training) -> KernelSumModel:
        """The model that `_learned_arrays` came from."""
        weights = saved.take("trust", n_rows(training.target), None)
        frame = restored_frame(saved, training.bags.n_features)
        labels = ProbableLabels(Concepts.restored(saved, frame, weights.shape[1]), weights)
        return KernelSumModel.restored(saved, training, labels, self.normalize)

    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], KernelSumModel]]:
        reading = Reading.of(training, self.gamma, self.scaling)
        dense = DenseBags.of(training, self.scaling)
        with ChildMonitor(training.workers.monitor) as child:  # the kernel is the progress
            aside = replace(training, workers=replace(training.workers, monitor=child))
            sides = sides_of(dense, training.target)
            found = search_all(dense, sides, full_search(self.steps), self.n_starts, aside)
        everyone = [each for side in found for each in side]
        weights = np.repeat(np.eye(len(found)), [len(side) for side in found], axis=1)
        weights *= [each.accuracy for each in everyone]
        weights /= weights.sum(axis=1, keepdims=True)
        labels = ProbableLabels(Concepts.of(dense.frame, everyone), weights)
        return KernelSumModel.unsolved(training, reading, labels)


METHOD = Method(
    name="mgacc",
    label="MG-ACC",
    help="Like NSK, but two instances count only as far as they are likely to share a label.",
    use="Like NSK, if some instances matter more than others.",
    family=KERNEL_FAMILY,
    estimator=MGACC,
    parameters=MGACC.parameters,
    tuning=TUNING,
    advice=shared.use_famer,
    reports=Reports.KERNEL,
    is_reconstruction=True,
)
