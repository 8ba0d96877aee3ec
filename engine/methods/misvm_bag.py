"""MI-SVM, which looks for one witness in each positive bag."""

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.targets.target import TargetKind
from .contract.fields import with_settings
from .contract.method import Method, Tuning
from .shared.instance_svm.classifier import INSTANCE_FAMILY, InstanceSvm, Pool, grid


@with_settings
class BagMISVM(InstanceSvm):
    """MI-SVM: an SVM between one witness from each positive bag and the negative bags' instances.

    In each round, the witness moves to its bag's top instance. A bag's score is that of its top
    instance.

    References
    ----------
    S. Andrews, I. Tsochantaridis and T. Hofmann, "Support Vector Machines for Multiple-Instance
    Learning", NIPS 2002.

    Notes
    -----
    It departs from the paper in two ways. The first witnesses come from the features whose extremes
    differ between the classes, because starting from the bags' means never finds rare ones. And
    each negative instance has a slack of its own, because LIBSVM cannot give one to a whole bag.

    Examples
    --------
    >>> from milgui import BagMISVM, load_sample
    >>> bags = load_sample("musk1")
    >>> model = BagMISVM().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    def _examples(self, pool: Pool, scores: Floats, is_first: bool) -> Ints:
        return np.where(pool.positive, pool.top(scores), -1)


METHOD = Method(
    name="misvm-bag",
    label="MI-SVM",
    full_label="MI-SVM on key instances",
    help="An SVM that looks for one deciding instance in each positive bag.",
    use="To find rare instances, such as a few tumour patches.",
    family=INSTANCE_FAMILY,
    estimator=BagMISVM,
    parameters=BagMISVM.parameters,
    tuning=Tuning(grid),
    advice=lambda settings: "use fewer instances per SVM",
    targets=(TargetKind.CLASSES, TargetKind.LABEL_SETS),
)
