"""What every route offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers

INSTANCES_PER_THREAD = 8192  # laying out fewer is quicker than waking another thread
DONE = -1  # in `owed`, which has the pairs of progress that each bag's search will settle


class Batch(NamedTuple):
    """Bags that are ready to be searched around."""

    bags: Ints
    # From the training bags and the queries, it makes one thread's named tuple for `graph`.
    searcher: Callable[[Bags, Bags], Any]


class Route(ABC):
    """One way to find a bag's nearest bags, with the training bags laid out for it."""

    @abstractmethod
    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        """Prepare the searches around the queries that are not DONE in `owed`.

        If `queries` is None, they are the training bags. Any progress that the preparation settles
        is subtracted from `owed`.
        """

    def prepare_reach(self, reach: Floats) -> None:  # noqa: B027  # most routes need nothing
        """Before searches that also find each bag within its own squared `reach`."""


def unsearched(owed: Ints) -> Ints:
    return np.flatnonzero(owed != DONE)
