"""Walks a version 5 MATLAB file's tags before SciPy does.

SciPy trusts them: an unknown data type crashes the process, and a declared size is allocated.
The walk takes the elements in the order in which SciPy reads them.
"""

import math
import struct
import zlib

from ..monitor import Monitor

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG = 1 << 11
_DEEPEST = 50


def check_structure(content: bytes, monitor: Monitor) -> None:
    """Raises whatever describes the first fault."""
    order = "<" if content[126:128] == b"IM" else ">"
    view, position = memoryview(content), _HEADER_BYTES
    while position < len(content):
        monitor.report("Checking the variables", position / len(content))
        kind, size = struct.unpack_from(f"{order}II", view, position)
        if kind == _COMPRESSED:
            inner = zlib.decompressobj().decompress(view[position + 8 : position + 8 + size])
            _Walk(memoryview(inner), order).matrix(0)
        else:
            _Walk(view[position:], order).matrix(0)
        position += 8 + size


class _Walk:
    def __init__(self, view: memoryview, order: str) -> None:
        self.view, self.order, self.position = view, order, 0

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
        return struct.unpack(f"{self.order}{len(element) // 4}i", element)

    def matrix(self, depth: int) -> None:
        kind, size = self._words()
        if kind != _MATRIX or depth > _DEEPEST:
            raise ValueError("an array is missing or nested too deeply")
        if size == 0 and depth:
            return
        self._words()
        flags = self._words()[0]
        for _ in range(self._contents(flags & 0xFF, bool(flags & _COMPLEX_FLAG))):
            self.matrix(depth + 1)

    def _contents(self, kind: int, is_complex: bool) -> int:
        """Skip an array's own elements, and tell how many arrays follow inside it."""
        if kind == _OPAQUE:
            for _ in range(3):
                self._element()
            return 1
        shape = self._integers()
        count = math.prod(shape)
        if len(shape) < 2 or min(shape) < 0 or (kind != _SPARSE and count > len(self.view)):
            raise ValueError("an array declares more values than the file holds")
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
