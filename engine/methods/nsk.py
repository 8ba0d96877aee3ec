"""NSK, the normalised set kernel."""

from collections.abc import Callable
from dataclasses import KW_ONLY

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats
from engine.runtime.parameters import Parameter
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Axes, Method, Reports, Settings, Tuning
from .contract.saved_arrays import SavedArrays
from .contract.training import Training
from .shared import memory
from .shared import settings as shared
from .shared.kernel_classifier import KernelClassifier
from .shared.set_kernel import SetKernelModel
from .shared.svm import Machine
from .shared.vectors.kernels import Linear
from .shared.vectors.model import VectorModel
from .shared.vectors.summaries import MEAN, Summary

INSTANCE_KERNEL = Parameter(
    "kernel",
    "Instance kernel",
    "How two instances are compared. Linear needs only each bag's mean, and ignores γ.",
    str,
    "rbf",
    flags=("--kernel",),
    choices=(("rbf", "RBF"), ("linear", "Linear")),
)


@with_settings
class NSK(KernelClassifier[SetKernelModel | VectorModel]):
    """The normalised set kernel: an SVM on the mean similarity of two bags' pairs of instances.

    References
    ----------
    T. Gärtner, P. Flach, A. Kowalczyk and A. Smola, "Multi-Instance Kernels", ICML 2002.

    Examples
    --------
    >>> from milgui import NSK, load_sample
    >>> bags = load_sample("musk1")
    >>> model = NSK().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    kernel: str = setting(INSTANCE_KERNEL)
    gamma: float | None = setting(shared.RBF_GAMMA)

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        size = self._size(bags, n_training)
        return memory.of_summaries(size, 1) if self.kernel == "linear" else memory.of_pairs(size)

    def _memory_kept(self, bags: BagSet, n_training: int) -> memory.Kept:
        return memory.Kept(8 * n_training**2 + memory.of_scaled_instances(bags))

    def _restore(self, saved: SavedArrays, training: Training) -> SetKernelModel | VectorModel:
        """The model that `_learned_arrays` came from."""
        if self.kernel == "rbf":
            return SetKernelModel.restored(saved, training, self.normalize, by_graph=False)
        means = Summary.restored((MEAN,), saved, training.bags.n_features)
        return VectorModel.restored(
            saved, means, means.length, Linear(), training.target, self.normalize
        )

    def _kernel(
        self, training: Training
    ) -> tuple[Floats, Callable[[Machine], SetKernelModel | VectorModel]]:
        if self.kernel == "rbf":
            return SetKernelModel.unsolved(training, self.gamma, self.scaling, by_graph=False)
        means = Summary.of((MEAN,), training, self.scaling)
        vectors = means.vectors(training.bags, training.workers)
        return VectorModel.unsolved(means, Linear(), vectors, training.workers)


def _grid(settings: Settings, bags: BagSet) -> Axes:
    is_linear = settings["kernel"] == "linear"
    return {"cost": shared.COSTS} if is_linear else shared.rbf_grid(settings, bags)


METHOD = Method(
    name="nsk",
    label="NSK",
    help="The normalised set kernel: an SVM on the mean similarity of all pairs of instances.",
    use="If the average instance matters, and the data is small.",
    family=shared.KERNEL_FAMILY,
    estimator=NSK,
    parameters=NSK.parameters,
    tuning=Tuning(_grid),
    advice=shared.use_famer,
    reports=Reports.DISTANCES | Reports.KERNEL,
    targets=ANY_TARGET,
)
