"""miGraph, a set kernel that discounts near-copies within a bag."""

from collections.abc import Callable
from dataclasses import KW_ONLY

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats
from .contract.fields import setting, with_settings
from .contract.method import ANY_TARGET, Method, Reports, Tuning
from .contract.saved_arrays import SavedArrays
from .contract.training import Training
from .shared import memory
from .shared import settings as shared
from .shared.kernel_classifier import KernelClassifier
from .shared.set_kernel import SetKernelModel
from .shared.svm import Machine


@with_settings
class MiGraph(KernelClassifier[SetKernelModel]):
    """miGraph: like `NSK`, but instances with many neighbours in their bag weigh less.

    References
    ----------
    Z.-H. Zhou, Y.-Y. Sun and Y.-F. Li, "Multi-Instance Learning by Treating Instances as
    Non-I.I.D. Samples", ICML 2009.

    Notes
    -----
    An instance weighs 1 / the number of its bag's instances, itself included, that are nearer to it
    than the bag's mean distance between pairs. The kernel is the weighted mean over all pairs.

    Examples
    --------
    >>> from milgui import MiGraph, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MiGraph().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    gamma: float | None = setting(shared.RBF_GAMMA)

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        return memory.of_pairs(self._size(bags, n_training))

    def _restore(self, saved: SavedArrays, training: Training) -> SetKernelModel:
        """The model that `_learned_arrays` came from."""
        return SetKernelModel.restored(saved, training, self.normalize, by_graph=True)

    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], SetKernelModel]]:
        return SetKernelModel.unsolved(training, self.gamma, self.scaling, by_graph=True)


METHOD = Method(
    name="migraph",
    label="miGraph",
    help="Like NSK, but instances that resemble each other within a bag share their weight.",
    use="If bags hold many near-copies of some instances.",
    family=shared.KERNEL_FAMILY,
    estimator=MiGraph,
    parameters=MiGraph.parameters,
    tuning=Tuning(shared.rbf_grid),
    advice=shared.use_famer,
    reports=Reports.DISTANCES | Reports.KERNEL,
    targets=ANY_TARGET,
)
