"""Matrices that stay in their files.

A file is opened for each read, and never mapped: a folder may hold more files than a process can
keep open, and touching a mapping of a file that has been cut short ends the process.
"""

from __future__ import annotations

import copy
import io
import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np

from engine.data.streams import Stream, block_rows
from engine.formats.errors import damaged, naming_file
from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import DataError

_SKIPPED_BYTES = 2**16  # reading through a gap of this size is quicker than starting anew


class StoredMatrix(Stream):
    """Gives float32 for floats of up to that size, and float64 for all other numbers."""

    def __init__(self, path: Path, shape: tuple[int, int], dtype: np.dtype[Any]) -> None:
        single = dtype.kind == "f" and dtype.itemsize <= 4
        super().__init__(shape, np.float32 if single else np.float64, on_disk=True)
        # Resolved, so that neither another working folder nor a changed link leads elsewhere.
        self._path, self._size_and_time = str(path.resolve()), _size_and_time(path.stat())
        self._is_transposed = False  # the file holds an instance in each column

    @property
    def T(self) -> Self:
        other = copy.copy(self)
        other.shape, other._is_transposed = (
            (self.shape[1], self.shape[0]),
            not self._is_transposed,
        )
        return other

    def __len__(self) -> int:
        return self.shape[0]

    @abstractmethod
    @contextmanager
    def _opened(self, file: IO[bytes]) -> Iterator[Any]:
        """What `_read_range` reads from."""

    @abstractmethod
    def _read_range(self, opened: Any, start: int, stop: int) -> Array:
        """Consecutive instances, one in each row."""

    def _read(self, rows: Ints) -> Array:
        with naming_file(self._path), Path(self._path).open("rb") as file:
            self._require_unchanged(file)
            try:
                with self._opened(file) as opened, np.errstate(over="ignore"):
                    return self._rows(opened, rows)
            finally:
                self._require_unchanged(file)

    def _rows(self, opened: Any, rows: Ints) -> Array:
        if (np.diff(rows) == 1).all():
            span = self._read_range(opened, int(rows[0]), int(rows[-1]) + 1)
            return np.ascontiguousarray(span, self.dtype)
        taken, order = np.empty((len(rows), self.shape[1]), self.dtype), np.argsort(rows)
        apart = np.diff(rows[order] // block_rows(self)) > 0
        if not self._is_transposed:
            apart |= np.diff(rows[order]) > 1 + _SKIPPED_BYTES * len(self) // self.nbytes
        for places in np.split(order, np.flatnonzero(apart) + 1):
            start, last = rows[places[[0, -1]]].tolist()
            taken[places] = self._read_range(opened, start, last + 1)[rows[places] - start]
        return taken

    def _require_unchanged(self, file: IO[bytes]) -> None:
        if _size_and_time(os.fstat(file.fileno())) != self._size_and_time:
            raise DataError("The file has changed since it was opened. Open the data again.")


class RawMatrix(StoredMatrix):
    """Values that follow one another, row by row, from `offset` on."""

    def __init__(
        self, path: Path, shape: tuple[int, int], dtype: np.dtype[Any], offset: int
    ) -> None:
        super().__init__(path, shape, dtype)
        self._stored_as, self._offset = dtype, offset

    @contextmanager
    def _opened(self, file: IO[bytes]) -> Iterator[Any]:
        yield file

    def _read_range(self, opened: io.BufferedReader, start: int, stop: int) -> Array:
        def fill(target: Array, position: int) -> None:
            opened.seek(self._offset + position * target.itemsize)
            if opened.readinto(target.reshape(-1).view(np.uint8).data) != target.nbytes:
                raise DataError("The file is cut short.")

        length, width = self.shape
        if not self._is_transposed:
            fill(rows := np.empty((stop - start, width), self._stored_as), start * width)
            return rows
        columns = np.empty((width, stop - start), self._stored_as)
        if stop - start == length:
            fill(columns, 0)
        else:
            for feature, column in enumerate(columns):
                fill(column, feature * length + start)
        return columns.T


class StridedMatrix(StoredMatrix):
    """A view of the values from `offset` on, with `strides` counted in values."""

    def __init__(
        self, path: Path, shape: tuple[int, int], kind: Values, offset: int, strides: Sequence[int]
    ) -> None:
        super().__init__(path, shape, kind.dtype)
        self._kind, self._offset, self._strides = kind, offset, tuple(strides)

    @contextmanager
    def _opened(self, file: IO[bytes]) -> Iterator[Any]:
        yield file

    def _read_range(self, opened: IO[bytes], start: int, stop: int) -> Array:
        down, across = self._strides[:: -1 if self._is_transposed else 1]
        height, width = stop - start, self.shape[1]

        def view(first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
            opened.seek(self._offset + first * self._kind.stored.itemsize)
            return self._kind.view(opened, shape, strides)

        if extent((height, width), (down, across)) <= 4 * height * width + _SKIPPED_BYTES:
            return view(start * down, (height, width), (down, across))
        if down >= across:  # the gaps are too long to read through
            return np.array([view(row * down, (width,), (across,)) for row in range(start, stop)])
        firsts = (start * down + column * across for column in range(width))
        return np.array([view(first, (height,), (down,)) for first in firsts]).T


class Values(NamedTuple):
    """How numbers are stored."""

    stored: np.dtype[Any]
    is_bfloat16: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32) if self.is_bfloat16 else self.stored.newbyteorder("=")

    def view(self, file: IO[bytes], shape: Sequence[int], strides: Sequence[int]) -> Array:
        """Read from the file's position on."""
        size = self.stored.itemsize
        content = file.read(needed := extent(shape, strides) * size)
        if len(content) < needed:
            raise DataError("The file is cut short.")
        steps = [
            stride * size * (length > 1) for length, stride in zip(shape, strides, strict=True)
        ]
        values: Array = np.ndarray(shape, self.stored, content, 0, steps if needed else None)
        if self.is_bfloat16:
            return np.asarray(values.astype(np.uint32) << np.uint32(16)).view(np.float32)
        return values.astype(self.dtype)


def extent(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many values lie from a view's first to its last."""
    last = sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    return 0 if 0 in shape else last + 1


class Hdf5Matrix(StoredMatrix):
    """A data set of two dimensions, or of three of which the first has length 1."""

    def __init__(self, path: Path, dataset: Any) -> None:
        super().__init__(path, dataset.shape[-2:], dataset.dtype)
        self._name = dataset.name

    @contextmanager
    def _opened(self, file: IO[bytes]) -> Iterator[Any]:
        import h5py

        with damaged("HDF5 file"), h5py.File(file, "r") as opened:
            yield opened[self._name]

    def _read_range(self, opened: Any, start: int, stop: int) -> Array:
        if self._is_transposed:
            return np.asarray(opened[..., start:stop]).reshape(-1, stop - start).T
        return np.asarray(opened[..., start:stop, :]).reshape(stop - start, -1)


def _size_and_time(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
