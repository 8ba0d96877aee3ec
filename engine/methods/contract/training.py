"""What a method is handed to learn from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from engine.data.bags import BagSet
from engine.data.scaling import Scaler
from engine.runtime.threads import Workers
from engine.targets.target import Target

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model may learn from. No held-out bag or label is in it.

    Attributes
    ----------
    bags : BagSet
        With missing values filled, and scaled by `scaler`.
    target : object
        The labels: `classes`, and each bag's position among them as `codes`. A fold can be left
        with a single class.
    scaler : object
        Fitted on these bags.
    seed : int
        The only source of random numbers.
    workers : object
        The job's threads, and its `monitor`.
    watched : bool
        Whether to post pictures for a live view.
    """

    bags: BagSet
    target: Target
    scaler: Scaler
    seed: int
    workers: Workers
    watched: bool = False
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """The cached value of `work()`, shared by all that learn from this, as in `auto`."""
        if key not in self._kept:
            self._kept[key] = work()
        found: T = self._kept[key]
        return found
