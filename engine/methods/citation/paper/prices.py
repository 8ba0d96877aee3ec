"""What the steps of `heap` and `falcon` cost, for the estimate of the time left.

Repeats reuse the distances of the first, but make all their citer tests anew. With many small
bags, these tests take most of the time. The prices are nanoseconds that were measured once, and
only their ratios matter.
"""

import numpy as np

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.runtime.counters import Counter
from engine.runtime.monitor import Steps

_TEST = 200.0
_DISTANCE, _FILTERS = 2.0, 50.0  # `falcon` tries its filters around each distance
_PAIR_OF_BAGS = 300.0  # what `heap` takes to start on one, and to record its distance
_DENSE_FEATURE, _SPARSE_VALUE = 0.1, 4.0


def citer_tests(splits: Splits, bags: BagSet, *, filtered: bool) -> Steps:
    """Each query of each repeat has one for every bag outside its fold."""
    total = sum(
        int((len(bags) - np.bincount(folds)[folds[splits.queries]]).sum()) for folds in splits.folds
    )
    per_value = _SPARSE_VALUE if bags.is_sparse else _DENSE_FEATURE
    overhead = _FILTERS if filtered else _PAIR_OF_BAGS / float(bags.sizes.mean()) ** 2
    distance = _DISTANCE + overhead + per_value * bags.n_values / bags.n_instances
    return Steps(Counter.CITER_TESTS, total, _TEST / distance)
