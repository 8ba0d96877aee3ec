"""Dense matrices whose rows are read or worked out only when they are asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from engine.runtime.arrays import Array, Ints, Matrix, frozen, offsets_of
from engine.runtime.limits import check_memory
from engine.runtime.monitor import Monitor

# A copy of up to this size is simply made, which is quicker for whoever reads it often.
COPIED_BYTES = 2**26
BLOCK_BYTES = 2**24


class Stream(ABC):
    """Indexed by a slice or by row numbers, it gives a read-only C-ordered array.

    One that comes from files is pickled as references to them, and any other as an array.
    """

    ndim = 2

    def __init__(self, shape: tuple[int, int], dtype: Any, on_disk: bool) -> None:
        self.shape, self.dtype, self.on_disk = shape, np.dtype(dtype), on_disk
        self.whole: Array | None = None  # once it has been gathered

    @abstractmethod
    def _read(self, rows: Ints) -> Array:
        """At least one row, none of them negative."""

    @property
    def nbytes(self) -> int:
        return self.shape[0] * self.shape[1] * int(self.dtype.itemsize)

    def __getitem__(self, rows: slice | Sequence[int] | Ints) -> Array:
        if self.whole is not None:
            return frozen(np.ascontiguousarray(self.whole[rows]))
        return self._taken(self._numbered(rows), None)

    def _taken(self, wanted: Ints, monitor: Monitor | None) -> Array:
        step = block_rows(self)
        if 0 < len(wanted) <= step:
            return frozen(np.ascontiguousarray(self._read(wanted), self.dtype))
        taken = np.empty((len(wanted), self.shape[1]), self.dtype)
        for start in range(0, len(wanted), step):
            if monitor is not None:
                monitor.check()
            taken[start : start + step] = self._read(wanted[start : start + step])
        return frozen(taken)

    def _numbered(self, rows: slice | Sequence[int] | Ints) -> Ints:
        length = self.shape[0]
        if isinstance(rows, slice):
            return np.arange(*rows.indices(length))
        numbers = np.asarray(rows)
        if numbers.ndim != 1 or (len(numbers) and numbers.dtype.kind not in "iu"):
            raise IndexError("Rows are chosen by a slice or a list of numbers.")
        if len(numbers) and not -length <= int(numbers.min()) <= int(numbers.max()) < length:
            raise IndexError(f"There are only {length} rows.")
        return numbers.astype(np.int64) % length

    def gathered(self, monitor: Monitor | None = None) -> Array:
        """All rows, which are kept from now on."""
        if self.whole is None:
            check_memory(self.nbytes, "Holding all the instances at once")
            self.whole = self._taken(np.arange(self.shape[0]), monitor)
        return self.whole

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "whole": None}

    def __reduce_ex__(self, protocol: Any) -> Any:
        return super().__reduce_ex__(protocol) if self.on_disk else (frozen, (self[:],))


class Taken(Stream):
    """Some rows of a matrix."""

    def __init__(self, source: Matrix, rows: Ints) -> None:
        super().__init__((len(rows), source.shape[1]), source.dtype, is_on_disk(source))
        self._source, self._rows = source, rows

    def _read(self, rows: Ints) -> Array:
        wanted = self._rows[rows]
        if (np.diff(wanted) == 1).all():  # a slice of an array needs no copy
            return np.asarray(self._source[wanted[0] : wanted[-1] + 1])
        return np.asarray(self._source[wanted])


class Joined(Stream):
    """The rows of several matrices, one after another."""

    def __init__(self, parts: Sequence[Matrix]) -> None:
        self._parts, self._starts = parts, offsets_of([part.shape[0] for part in parts])
        dtype = np.float32 if all(part.dtype == np.float32 for part in parts) else np.float64
        shape = int(self._starts[-1]), parts[0].shape[1]
        super().__init__(shape, dtype, any(map(is_on_disk, parts)))

    def _read(self, rows: Ints) -> Array:
        owners = np.searchsorted(self._starts, rows, "right") - 1
        if owners.min() == owners.max():
            return np.asarray(self._parts[owners[0]][rows - self._starts[owners[0]]])
        taken, order = np.empty((len(rows), self.shape[1]), self.dtype), np.argsort(owners)
        for places in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            owner = owners[places[0]]
            places.sort()
            taken[places] = self._parts[owner][rows[places] - self._starts[owner]]
        return taken


class Converted(Stream):
    """A matrix with a function applied, which treats each row on its own and can be pickled."""

    def __init__(
        self, source: Matrix, convert: Callable[[Array], Array], width: int, dtype: Any
    ) -> None:
        super().__init__((source.shape[0], width), dtype, is_on_disk(source))
        self._source, self._convert = source, convert

    def _read(self, rows: Ints) -> Array:
        step = block_rows(self._source)  # which may be far wider
        parts = [self._convert(self._source[rows[n : n + step]]) for n in range(0, len(rows), step)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def is_on_disk(matrix: Matrix) -> bool:
    return isinstance(matrix, Stream) and matrix.on_disk


def is_better_streamed(sources: Sequence[Matrix], copy_bytes: int) -> bool:
    """Whether what is made from these matrices should be a stream rather than a copy."""
    if not all(isinstance(source, Stream | np.ndarray) for source in sources):
        return False
    return copy_bytes > COPIED_BYTES or any(map(is_on_disk, sources))


def block_rows(matrix: Matrix) -> int:
    """How many rows to handle at a time."""
    return max(BLOCK_BYTES // (8 * int(matrix.shape[1])), 1)


def blocks(matrix: Matrix) -> Iterator[tuple[int, Array]]:
    """A dense matrix or a stream, a few rows at a time, each with the number of its first row."""
    step = block_rows(matrix)
    for start in range(0, matrix.shape[0], step):
        yield start, matrix[start : start + step]
