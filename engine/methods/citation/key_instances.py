"""Citation KNN's score for single instances."""

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.explanations import InstanceRule
from engine.runtime.arrays import Floats, Ints, offsets_of
from engine.runtime.threads import Workers
from engine.targets.classes.target import ClassTarget
from engine.targets.target import Target
from .core.tally import REFERENCE
from .plus.index import Index

NEARNESS = InstanceRule(
    "An instance’s score, from −1 to 1, is how much nearer it is to the training bags of the class "
    "than to the others."
)


def nearness_margins(
    training: BagSet, target: Target, bags: BagSet, wanted: Ints, workers: Workers
) -> Floats:
    """Per instance, (other - own) / (other + own), from -1 to 1.

    `own` is its distance to the nearest instance in a training bag of its bag's `wanted` class,
    and `other` that to the nearest in any other training bag.
    """
    parts = target.separately()
    if len(parts) == 1:
        return _margins(training, target.as_classes(), bags, target.as_class_codes(wanted), workers)
    margins = np.zeros(bags.n_instances)
    for output in np.unique(wanted).tolist():
        (known, part), asked = parts[output], wanted == output
        positive = np.full(asked.sum(), part.outputs.positive)
        own = _margins(training[known], part, bags[asked], positive, workers)
        margins[np.repeat(asked, bags.sizes)] = own
    return margins


def _margins(
    training: BagSet, target: Target, bags: BagSet, wanted: Ints, workers: Workers
) -> Floats:
    if not target.varies:
        return np.zeros(bags.n_instances)
    # With each class as a bag and each instance as a query, these are minimal Hausdorff distances.
    codes, classes = target.codes, target.classes
    each_class = np.arange(len(classes))
    grouped = training[np.argsort(codes, kind="stable")].store
    by_class = BagSet(grouped, offsets_of(np.bincount(codes, training.sizes)), each_class)
    rows = np.arange(bags.n_instances)
    singles = BagSet(bags.store, np.arange(bags.n_instances + 1), rows)
    index = Index(by_class, ClassTarget(classes, each_class), False, len(classes), 0, 0, workers)
    nearest = np.sqrt(index.tally(singles, 0, workers).nearest[:, REFERENCE].min(axis=1))
    columns = np.repeat(wanted, bags.sizes)
    own = nearest[rows, columns]
    nearest[rows, columns] = np.inf
    other = nearest.min(axis=1)
    totals = other + own
    return np.asarray(np.divide(other - own, totals, out=np.zeros(len(rows)), where=totals > 0))
