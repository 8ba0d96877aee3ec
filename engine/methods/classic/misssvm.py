"""MissSVM, which takes the instances of positive bags as unlabelled."""

from dataclasses import KW_ONLY, replace

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Tuning, cells
from engine.methods.shared.instance_svm.classifier import (
    POOL_SIZE,
    ROUNDS,
    SWEEPS,
    InstanceSvm,
    Pool,
    grid,
)
from engine.runtime.arrays import Floats, Ints
from engine.runtime.parameters import Parameter
from . import INSTANCE_FAMILY

UNLABELLED_WEIGHT = Parameter(
    "unlabelled_weight",
    "Weight of unlabelled",
    "The penalty for unlabelled instances that lie near the boundary. These are the instances of "
    "positive bags other than the top ones. At 1, together they weigh as much as the top ones.",
    float,
    1.0,
    flags=("--unlabelled-weight",),
    minimum=1e-6,
    maximum=1000,
)
_WITNESS = 2  # a positive label, which shows when a bag's top instance changes


@with_settings
class MissSVM(InstanceSvm):
    """MissSVM: a semi-supervised SVM, for which the instances of positive bags are unlabelled.

    Each positive bag's top instance must be positive. Its others may lie on either side, but clear
    of the boundary. A bag's score is that of its top instance.

    References
    ----------
    Z.-H. Zhou and J.-M. Xu, "On the Relation Between Multi-Instance Learning and Semi-Supervised
    Learning", ICML 2007.

    Notes
    -----
    Each round fixes every positive bag's top instance as positive, gives the others the side that
    they are on, and fits a weighted SVM. The negative, the top and the other instances have the
    same total weight, and `unlabelled_weight` multiplies the last. A top instance does not also
    count as unlabelled. The first top instances are chosen as in `BagMISVM`.

    Examples
    --------
    >>> from milgui import MissSVM, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MissSVM().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    _: KW_ONLY
    unlabelled_weight: float = setting(UNLABELLED_WEIGHT)
    pool_size: int = setting(replace(POOL_SIZE, default=1024))
    rounds: int = setting(replace(ROUNDS, default=5))

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        fits = self._size(bags, len(bags)).n_rows * SWEEPS * self.rounds
        return 200.0 * fits * min(self.pool_size, bags.n_instances) ** 2

    def _examples(self, pool: Pool, scores: Floats, is_first: bool) -> Ints:
        unlabelled = 0 if is_first else np.where(scores > 0, 1, -1)
        return np.where(pool.positive, np.where(pool.top(scores), _WITNESS, unlabelled), -1)

    def _weights(self, pool: Pool, labels: Ints) -> Floats:
        """If balanced, the negative instances, the witnesses and the rest weigh alike in all."""
        kinds = np.select([~pool.positive, labels == _WITNESS], [0, 1], 2)
        weights = np.array([1, 1, self.unlabelled_weight], np.float64)
        if self.balanced:
            counts = np.bincount(kinds, minlength=3)
            weights *= counts[:2].mean() / np.maximum(counts, 1)
        return np.asarray(weights[kinds[labels != 0]])


METHOD = Method(
    name="misssvm",
    label="MissSVM",
    help="An SVM that takes the instances of positive bags as unlabelled.",
    use="If positive and negative instances form separate clusters.",
    family=INSTANCE_FAMILY,
    estimator=MissSVM,
    parameters=MissSVM.parameters,
    tuning=Tuning(
        grid, lambda settings, bags: cells({"unlabelled_weight": (0.1, 1.0), "cost": (1.0, 10.0)})
    ),
    advice=lambda settings: "use fewer instances per SVM",
)
