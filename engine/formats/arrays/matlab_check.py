"""Walks the tags of a MATLAB file of version 4 or 5 before SciPy does.

SciPy trusts them: an unknown data type crashes the process, and a declared size is allocated.
The walk takes the elements in the order in which SciPy reads them.
"""

import io
import math
import struct
import zlib

from engine.formats.errors import check_free_memory
from engine.formats.inputs import Input
from engine.formats.unpack_limit import BLOCK_BYTES
from engine.runtime.limits import is_hollow

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG = 1 << 11
_DEEPEST = 50
_MOST_DIMENSIONS = 32  # that SciPy reads
_ARRAY_BYTES = 200  # of a NumPy array without its values
_VALUE_BYTES_4 = (8, 4, 4, 2, 2, 1)
_SPARSE_4 = 2
_TOO_FEW = "an array declares more values than the file holds"


def check_structure(source: Input) -> dict[str, str]:
    """The class of each variable that is an object. Raises whatever describes the first fault."""
    content = source.content
    if 0 in content[:4]:  # as SciPy tells version 4 from version 5
        _check_version_4(content)
        return {}
    objects: dict[str, str] = {}
    order = "<" if content[126:128] == b"IM" else ">"
    view, position, needed = memoryview(content), _HEADER_BYTES, 0
    while position < len(content):
        source.monitor.report("Checking the variables", position / len(content))
        kind, size = struct.unpack_from(f"{order}II", view, position)
        packed = view[position + 8 : position + 8 + size]
        walker = _TagWalker(
            _unpacked(packed, source) if kind == _COMPRESSED else view[position:], order
        )
        needed += walker.all()
        objects |= walker.objects
        check_free_memory(needed)
        position += 8 + size
    return objects


def _unpacked(packed: memoryview, source: Input) -> memoryview:
    unpacker, inner = zlib.decompressobj(), io.BytesIO()
    step = BLOCK_BYTES // 1000  # as far as deflate can shrink a block
    for start in range(0, len(packed), step):
        source.monitor.check()
        before = inner.tell()
        source.unpack_limit.add(inner.write(unpacker.decompress(packed[start : start + step])))
        if unpacker.eof:
            break
        if inner.tell() // BLOCK_BYTES > before // BLOCK_BYTES:
            check_free_memory(inner.tell() // 2)  # the end is unknown, so leave room to go on
    return inner.getbuffer()


def _check_version_4(content: bytes) -> None:
    order = "<" if 0 <= struct.unpack_from("<i", content)[0] <= 5000 else ">"
    position = 0
    while position < len(content):
        kind, rows, columns, imaginary, name = struct.unpack_from(f"{order}5i", content, position)
        parts = 2 if imaginary == 1 and kind % 10 != _SPARSE_4 else 1
        position += 20 + name + parts * rows * columns * _VALUE_BYTES_4[kind // 10 % 10]
        if min(name, rows, columns) < 0 or position > len(content):
            raise ValueError(_TOO_FEW)
        _check_shape((rows, columns), len(content))


def _check_shape(shape: tuple[int, ...], n_bytes: int) -> None:
    if math.prod(shape) > n_bytes or is_hollow(shape, n_bytes):
        raise ValueError(_TOO_FEW)


class _TagWalker:
    def __init__(self, view: memoryview, order: str) -> None:
        self.view, self.order, self.position, self.n_arrays = view, order, 0, 0
        self.objects: dict[str, str] = {}

    def all(self) -> int:
        """Walk one variable, and tell how much memory it will take."""
        self._matrix(0)
        return self.position + self.n_arrays * _ARRAY_BYTES

    def _words(self) -> tuple[int, ...]:
        self.position += 8
        return struct.unpack_from(f"{self.order}II", self.view, self.position - 8)

    def _element(self) -> memoryview:
        kind, size = self._words()
        start = self.position
        if kind >> 16:  # a small element keeps its size and values inside the tag
            kind, size, start = kind & 0xFFFF, kind >> 16, start - 4
        else:
            self.position += -(-size // 8) * 8
        if kind not in _DATA_TYPES or start + size > len(self.view):
            raise ValueError("an element has an unknown type or runs past the end")
        return self.view[start : start + size]

    def _integers(self) -> tuple[int, ...]:
        element = self._element()
        if len(element) > 4 * _MOST_DIMENSIONS:
            raise ValueError("an array has too many dimensions")
        return struct.unpack(f"{self.order}{len(element) // 4}i", element)

    def _matrix(self, depth: int) -> None:
        kind, size = self._words()
        if kind != _MATRIX or depth > _DEEPEST:
            raise ValueError("an array is missing or nested too deeply")
        if size == 0 and depth:
            return
        self._words()
        flags = self._words()[0]
        inside = self._contents(flags & 0xFF, bool(flags & _COMPLEX_FLAG))
        self.n_arrays += inside
        if inside > len(self.view) // 8:
            raise ValueError(_TOO_FEW)
        check_free_memory(inside * _ARRAY_BYTES)
        for _ in range(inside):
            self._matrix(depth + 1)

    def _contents(self, kind: int, is_complex: bool) -> int:
        """Skip an array's own elements, and tell how many arrays follow inside it."""
        if kind == _OPAQUE:
            name, _, of_class = (bytes(self._element()).decode("latin-1") for _ in range(3))
            if name:  # one inside a cell or a structure has none
                self.objects[name] = of_class
            return 1
        shape = self._integers()
        if len(shape) < 2 or min(shape) < 0:
            raise ValueError("an array has no shape")
        if kind != _SPARSE:
            _check_shape(shape, len(self.view))
        count = math.prod(shape)
        self._element()  # its name
        if kind in (_CELL, _FUNCTION):
            return count if kind == _CELL else 1
        if kind in (_STRUCT, _OBJECT):
            if kind == _OBJECT:
                self._element()  # its class
            (name_length,) = self._integers()
            if name_length <= 0:
                raise ValueError("a structure's field names have no length")
            return count * (len(self._element()) // name_length)
        for _ in range(1 if kind == _CHAR else 1 + is_complex + 2 * (kind == _SPARSE)):
            self._element()
        return 0
