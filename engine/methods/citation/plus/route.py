"""What every route offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers

WORTH_A_THREAD = 8192  # instances to lay out; fewer are done before another thread has woken
# Below this, squares underflow, so a computed distance can be zero when the true one is not.
UNDERFLOW = 1e-150
DONE = -1  # in place of the progress that a bag still owes


class Batch(NamedTuple):
    """Bags that are ready to be searched around."""

    bags: Ints
    # From the training bags and the queries, it makes one thread's named tuple for `graph`.
    searcher: Callable[[Bags, Bags], Any]


class Route(ABC):
    """Bags that are laid out for searching."""

    @abstractmethod
    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        """Covers those new bags, or with None the route's own, that are not DONE in `owed`.

        What progress it settles itself, it takes off `owed`.
        """

    def prepare_reach(self, reach: Floats) -> None:  # noqa: B027  # most routes need nothing
        """Before searches that also find each bag within its own squared `reach`."""


def unsearched(owed: Ints) -> Ints:
    return np.flatnonzero(owed != DONE)
