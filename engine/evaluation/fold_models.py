"""Keeps the models of a run's folds, so that inspecting the run need not fit them again."""

from __future__ import annotations

import gc
import sys
import weakref
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, ClassVar

import numpy as np

from engine.runtime.limits import available_memory

MOST_BYTES = 2**29
_SHARE_OF_FREE_MEMORY = 1 / 4  # of what the run itself leaves
_SURELY_FREE = 2**22  # asking the system takes longer than fitting so small a model


class FoldModels:
    """The fitted estimators of a run's first repeat, by fold, as far as they fit in the budget.

    Only the latest run keeps its models, so a history or a study of many runs does not add up.
    """

    _latest: ClassVar[Callable[[], FoldModels | None]] = type(None)

    def __init__(self, data: object = None, run_needs: int = 0) -> None:
        """What a model shares with the run's `data` costs nothing."""
        self._data, self._run_needs = data, run_needs
        self._models: dict[int, Any] = {}
        self._bytes = 0

    def keep(self, fold: int, fitted: Any) -> None:
        if (latest := FoldModels._latest()) is not self:
            FoldModels._latest = weakref.ref(self)
            if latest is not None:
                latest._models, latest._bytes = {}, MOST_BYTES
        if self._bytes >= MOST_BYTES:
            return
        self._bytes += bytes_held(fitted, beside=self._data)
        if self._bytes < _SURELY_FREE or self._bytes < self._budget():
            self._models[fold] = fitted

    def of(self, repeat: int, fold: int) -> Any:
        """None if it was not kept."""
        return self._models.get(fold) if repeat == 0 else None

    def _budget(self) -> float:
        return min(MOST_BYTES, _SHARE_OF_FREE_MEMORY * (available_memory() - self._run_needs))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle of a result goes without them."""
        return FoldModels, ()


def bytes_held(holder: object, *, beside: object) -> int:
    """Of all the objects that `holder` refers to, however indirectly, and `beside` does not."""
    seen: set[int] = set()

    def size_of_unseen(start: object) -> int:
        total, waiting = 0, [start]
        while waiting:
            each = waiting.pop()
            if id(each) not in seen and not isinstance(each, type | ModuleType | FunctionType):
                seen.add(id(each))
                total += sys.getsizeof(each)
                waiting += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
        return total

    size_of_unseen(beside)
    return size_of_unseen(holder)
