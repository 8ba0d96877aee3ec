"""What `torch.save` writes, read without PyTorch: tensors or arrays, also in dicts or lists."""

import io
import math
import struct
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import numpy as np

from engine.formats.arrays.array_files import read_arrays
from engine.formats.arrays.on_disk import StridedMatrix, Values, extent
from engine.formats.arrays.pickled_numpy import PickledArray
from engine.formats.arrays.tensor_pickle import BFLOAT16, Storage, Tensor, unpickled
from engine.formats.arrays.variables import Variables
from engine.formats.errors import check_free_memory, damaged
from engine.formats.inputs import Input
from engine.formats.inventory import Part
from engine.formats.text.table import Table
from engine.runtime import limits
from engine.runtime.errors import DataError
from .numpy_files import member_start

OTHER_PICKLE = "a pickle, which could run code and is never loaded. Save it as .npz, .h5 or CSV"
_OLD_SIGNATURE = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"  # a pickled number
_LARGEST_PICKLE = 1 << 26  # if it only describes tensors; NumPy's arrays lie inside it
_COPIES_OF_A_PICKLE = 5  # as bytes and as text, while its arrays are rebuilt
_DEEPEST = 8


def recognises(source: Input) -> bool:
    return _is_before_zip_format(source) or _pickle_member(source) is not None


def read(source: Input) -> Table:
    return read_arrays(arrays_in, source)


def _is_before_zip_format(source: Input) -> bool:
    return source.head.startswith(b"\x80") and _OLD_SIGNATURE in source.head[:32]


def _pickle_member(source: Input) -> str | None:
    if not source.head.startswith(b"PK") or b"/data.pkl" not in source.head[:1000]:
        return None
    with source.open() as file, damaged("PyTorch file"), zipfile.ZipFile(file) as archive:
        return next((name for name in archive.namelist() if name.endswith("/data.pkl")), None)


def arrays_in(source: Input, *, lazy: bool = False) -> Variables:
    """Every tensor, by its dotted path. If `lazy`, matrices stay in the file where they can."""
    with source.open() as file, damaged("PyTorch file"), ExitStack() as stack:
        reader = _Reader(file, source, lazy and not source.compression)
        if (name := _pickle_member(source)) is None:
            value = reader.from_sequence()
        else:
            value = reader.from_archive(stack.enter_context(zipfile.ZipFile(file)), name)
        variables = reader.flattened(value, "", 0)
    source.inventory.holds(Part.VARIABLE, variables)
    return variables


class _Reader:
    def __init__(self, file: IO[bytes], source: Input, lazy: bool) -> None:
        self.file, self.source, self.lazy = file, source, lazy
        self.size = file.seek(0, io.SEEK_END)
        self.order, self.visits, self.bytes_read = "<", 0, 0
        self.storages: dict[str, Storage] = {}
        # Per storage: its bytes, and where they start in the file or else how to unpack them.
        self.places: dict[str, tuple[int, int | Callable[[], IO[bytes]]]] = {}

    def from_sequence(self) -> Any:
        """Before PyTorch 1.6: five pickles, then each storage after its length."""
        self.file.seek(0)
        head = _pickle_in(self.file, self.size)
        *_, value, keys = (unpickled(head, self.storages, self.source.monitor) for _ in range(5))
        position = head.tell()
        for key in keys:
            storage = self.storages[key if isinstance(key, str) else ""]
            self.file.seek(position)
            if struct.unpack("<q", self.file.read(8)) != (storage.count,):
                raise ValueError("a storage has another length than it declares")
            size = storage.count * self.values(storage.kind).stored.itemsize
            self.places[key], position = (size, position + 8), position + 8 + size
        if position > self.size:
            raise ValueError("a storage runs past the end")
        return value

    def from_archive(self, archive: zipfile.ZipFile, name: str) -> Any:
        self.source.unpack_limit.add_members(archive, self.source.monitor)
        root = name.removesuffix("data.pkl")
        with archive.open(name) as member:
            description = _pickle_in(member, archive.getinfo(name).file_size)
        value = unpickled(description, self.storages, self.source.monitor)
        if f"{root}byteorder" in archive.namelist():
            with archive.open(f"{root}byteorder") as member:
                self.order = ">" if member.read(3) == b"big" else "<"
        for key in self.storages:
            info = archive.getinfo(f"{root}data/{key}")
            if info.compress_type == zipfile.ZIP_STORED:
                start = member_start(self.file, info)
                self.places[key] = (min(info.file_size, self.size - start), start)
            else:  # another program has packed it again
                self.places[key] = (info.file_size, partial(archive.open, info))
        return value

    def values(self, kind: str) -> Values:
        stored = np.dtype("uint16" if kind == BFLOAT16 else kind).newbyteorder(self.order)  # type: ignore[arg-type]
        return Values(stored, kind == BFLOAT16)

    def flattened(self, value: Any, name: str, depth: int) -> Variables:
        self._visit(depth)
        if _is_list(value) and value and all(isinstance(item, dict) for item in value):
            value = {key: [item.get(key) for item in value] for key in value[0]}  # one per bag
        elif depth == 0 and type(value) is tuple:
            value = {f"item_{number}": item for number, item in enumerate(value, 1)}
        if not isinstance(value, dict):
            return {name or "features": self.array(value, depth, self.lazy)}
        found: Variables = {}
        for key, item in value.items():
            found |= self.flattened(item, f"{name}.{key}" if name else key, depth + 1)
        return found

    def array(self, value: Any, depth: int, lazy: bool) -> Any:
        self._visit(depth)
        if isinstance(value, Tensor):
            return self.tensor(value, lazy)
        if isinstance(value, PickledArray):
            self.bytes_read += (size := value.n_bytes)
            limits.check_unpacked(self.bytes_read, self.size)
            check_free_memory(2 * size)
            if limits.is_hollow(value.shape, size):
                raise ValueError("an array declares more values than the file holds")
            return value.values()
        if not _is_list(value):
            return np.array(value) if isinstance(value, str | int | float) else None
        cells = np.empty(len(value), object)
        for index, item in enumerate(value):
            cells[index] = self.array(item, depth + 1, False)
        plain = all(isinstance(c, np.ndarray) and c.dtype.kind in "biuf" for c in cells)
        if plain and {cell.shape for cell in cells} in ({()}, {(2,)}, {(3,)}):
            return np.stack(list(cells))  # numbers, or pairs of coordinates
        return cells

    def tensor(self, tensor: Tensor, lazy: bool) -> Any:
        kind, (size, place) = self.values(tensor.kind), self.places[tensor.storage.key]
        shape, strides, start = tensor.shape, tensor.strides, tensor.offset * kind.stored.itemsize
        span, n_bytes = extent(shape, strides) * kind.stored.itemsize, math.prod(shape) * 4
        if (span and start + span > size) or limits.is_hollow(shape, span):
            raise ValueError("a tensor declares more values than the file holds")
        if lazy and isinstance(place, int) and span and len(shape) > 1 and shape[:-2] in ((), (1,)):
            return StridedMatrix(
                self.source.path, (shape[-2], shape[-1]), kind, place + start, strides[-2:]
            )
        self.bytes_read += max(span, n_bytes)  # many views may share one storage
        limits.check_unpacked(self.bytes_read, self.size)
        check_free_memory(span + 2 * n_bytes)
        file = self.file if isinstance(place, int) else place()
        file.seek((start if span else 0) + (place if isinstance(place, int) else 0))
        return kind.view(file, shape, strides)

    def _visit(self, depth: int) -> None:
        self.source.monitor.check()
        self.visits += 1  # a few lists that each hold the next many times have countless paths
        if depth > _DEEPEST or self.visits > 2 * self.size:
            raise DataError("Its dicts or lists are nested too deeply.")


def _pickle_in(file: IO[bytes], size: int) -> IO[bytes]:
    """In memory, where a length that it declares cannot make a read take more than it holds."""
    start = file.read(min(size, _LARGEST_PICKLE))
    if len(start) == size or b"numpy" not in start:
        return io.BytesIO(start)
    check_free_memory(_COPIES_OF_A_PICKLE * size)
    return io.BytesIO(start + file.read(size - len(start)))


def _is_list(value: Any) -> bool:
    return type(value) in (list, tuple)
