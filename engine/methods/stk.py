"""STK, the statistic kernel."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from .contract.explanations import InstanceRule
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Method, Reports, Tuning
from .contract.saved_arrays import SavedArrays
from .contract.training import Training
from .shared import memory
from .shared import settings as shared
from .shared.kernel_classifier import KernelClassifier
from .shared.svm import Machine
from .shared.vectors.kernels import VectorKernel, Vectors, products
from .shared.vectors.model import ESTIMATED_SHARES, VectorModel
from .shared.vectors.summaries import MAXIMUM, MINIMUM, Summary

DEGREE = Parameter(
    "degree",
    "Degree",
    "The power of the polynomial kernel. A higher degree makes only very similar bags count.",
    int,
    5,
    flags=("--degree",),
    minimum=1,
    maximum=20,
)
_STATISTICS = (MINIMUM, MAXIMUM)


@dataclass(frozen=True)
class Polynomial(VectorKernel):
    """(x · y + 1)^degree."""

    degree: int
    normalize: bool

    @np.errstate(over="ignore")  # the SVM refuses that, with advice
    def between(self, ours: Vectors, theirs: Vectors, workers: Workers) -> Floats:
        base = products(ours, theirs, workers) + 1
        if self.normalize:  # before the power, which could overflow
            base /= np.outer(np.sqrt(ours.squares + 1), np.sqrt(theirs.squares + 1))
        return np.asarray(base**self.degree)

    @np.errstate(over="ignore", invalid="ignore")
    def gradient(self, point: Floats, theirs: Vectors, coefficients: Floats) -> Floats:
        own = point @ point + 1
        lengths = np.sqrt(own) * np.sqrt(theirs.squares + 1) if self.normalize else 1.0
        base = (theirs.values @ point + 1) / lengths
        terms = self.degree * coefficients * base ** (self.degree - 1)
        shrinking = (terms @ base) * point / own if self.normalize else 0
        return np.asarray(
            np.nan_to_num((terms / lengths) @ theirs.values - shrinking, posinf=0, neginf=0)
        )


@with_settings
class STK(KernelClassifier[VectorModel]):
    """The statistic kernel: a polynomial SVM on each feature's minimum and maximum over a bag.

    References
    ----------
    T. Gärtner, P. Flach, A. Kowalczyk and A. Smola, "Multi-Instance Kernels", ICML 2002.

    Examples
    --------
    >>> from milgui import STK, load_sample
    >>> bags = load_sample("musk1")
    >>> model = STK().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    degree: int = setting(DEGREE)

    @property
    def instance_rule(self) -> InstanceRule:
        return ESTIMATED_SHARES

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        return memory.of_summaries(self._size(bags, n_training), len(_STATISTICS))

    def _restore(self, saved: SavedArrays, training: Training) -> VectorModel:
        """The model that `_learned_arrays` came from."""
        summary = Summary.restored(_STATISTICS, saved, training.bags.n_features)
        kernel = Polynomial(self.degree, self.normalize)
        return VectorModel.restored(
            saved, summary, summary.length, kernel, training.target, self.normalize
        )

    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], VectorModel]]:
        summary = Summary.of(_STATISTICS, training, self.scaling)
        vectors = summary.vectors(training.bags, training.workers)
        return VectorModel.unsolved(
            summary, Polynomial(self.degree, self.normalize), vectors, training.workers
        )


METHOD = Method(
    name="stk",
    label="STK",
    help="The statistic kernel: an SVM on each bag's smallest and largest value of every feature.",
    use="If extreme values decide, as they can among conformers.",
    family=shared.KERNEL_FAMILY,
    estimator=STK,
    parameters=STK.parameters,
    tuning=Tuning(lambda settings, bags: {"degree": (1, 2, 5, 10), "cost": shared.COSTS}),
    advice=shared.use_famer,
    reports=Reports.DISTANCES | Reports.KERNEL,
    targets=ANY_TARGET,
)
