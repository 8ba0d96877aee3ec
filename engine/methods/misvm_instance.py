"""mi-SVM, which guesses a label for every instance."""

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.targets.target import TargetKind
from .contract.fields import with_settings
from .contract.method import Method, Tuning
from .shared.instance_svm.classifier import INSTANCE_FAMILY, InstanceSvm, Pool, grid


@with_settings
class InstanceMISVM(InstanceSvm):
    """mi-SVM: an SVM on instances, which guesses the label of each one in a positive bag.

    They all start as positive. In each round they take the label that the SVM gives them, but a
    positive bag's top instance stays positive. A bag's score is that of its top instance.

    References
    ----------
    S. Andrews, I. Tsochantaridis and T. Hofmann, "Support Vector Machines for Multiple-Instance
    Learning", NIPS 2002.

    Examples
    --------
    >>> from milgui import InstanceMISVM, load_sample
    >>> bags = load_sample("musk1")
    >>> model = InstanceMISVM().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    def _examples(self, pool: Pool, scores: Floats, is_first: bool) -> Ints:
        return np.where(pool.positive & (is_first | (scores > 0) | pool.top(scores)), 1, -1)


METHOD = Method(
    name="misvm-instance",
    label="mi-SVM",
    full_label="mi-SVM on all instances",
    help="An SVM that guesses a label for every instance.",
    use="If many of a positive bag's instances are positive.",
    family=INSTANCE_FAMILY,
    estimator=InstanceMISVM,
    parameters=InstanceMISVM.parameters,
    tuning=Tuning(grid),
    advice=lambda settings: "use fewer instances per SVM",
    targets=(TargetKind.CLASSES, TargetKind.LABEL_SETS),
)
