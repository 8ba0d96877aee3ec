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
    """All that a model may learn from. No held-out bag or label is in it."""

    bags: BagSet  # with missing values filled, and scaled by `scaler`
    target: Target  # in a fold, it can be left with a single class
    scaler: Scaler
    seed: int
    workers: Workers
    watched: bool = False  # whether to post pictures for a live view
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """The cached value of `work()`, shared by all that learn from this, as in `auto`."""
        if key not in self._kept:
            self._kept[key] = work()
        found: T = self._kept[key]
        return found
