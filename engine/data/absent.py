"""The store of a `BagSet` whose feature values are not at hand."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from engine.runtime.arrays import Ints
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .streams import Stream


class AbsentValuesError(DataError):
    """Something needed feature values that are not at hand. The message says why they are not."""


class Absent(Stream):
    """A matrix of which only the shape is known. Reading from it raises an error with `reason`.

    A `BagSet` with this store still has its names, labels and sizes, and can be sliced.
    """

    def __init__(self, shape: tuple[int, int], reason: str, dtype: Any = np.float64) -> None:
        super().__init__(shape, dtype, on_disk=False)
        self.reason = reason
        self.fingerprint: str | None = None  # of the bags with their values, if it is known

    def with_rows(self, count: int) -> "Absent":
        return Absent((count, self.shape[1]), self.reason, self.dtype)

    @property
    def nbytes(self) -> int:
        return 0

    def __getitem__(self, rows: slice | Sequence[int] | Ints) -> NoReturn:
        raise AbsentValuesError(self.reason)

    def _read(self, rows: Ints) -> NoReturn:
        raise AbsentValuesError(self.reason)

    def gathered(self, monitor: Monitor | None = None) -> NoReturn:
        raise AbsentValuesError(self.reason)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Absent, (self.shape, self.reason, self.dtype)


def is_absent(matrix: Any) -> bool:
    """Whether this store, such as `bags.store`, has no values to give."""
    return isinstance(matrix, Absent)


def knows_shape(matrix: Any) -> bool:
    """False for the store of bags that are known only from the results of an old project.

    Such bags have no instances and no features, and their names and most labels may be unknown.
    """
    return bool(matrix.shape[1] > 0)


def require_values(matrix: Any) -> None:
    """Raise now what reading from this store would raise later."""
    if isinstance(matrix, Absent):
        raise AbsentValuesError(matrix.reason)
