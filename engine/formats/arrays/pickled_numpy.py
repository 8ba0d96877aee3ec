"""NumPy's arrays as a pickle describes them. Only plain numbers and text are rebuilt."""

import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Array
from engine.runtime.errors import DataError

_MODULES = ("numpy.core", "numpy._core")  # before NumPy 2, and since
_ARRAY = {f"{module}.multiarray._reconstruct" for module in _MODULES}
_SCALAR = {f"{module}.multiarray.scalar" for module in _MODULES}
_FROM_BUFFER = {f"{module}.numeric._frombuffer" for module in _MODULES}
_NO_BYTES = {"__builtin__.bytes", "builtins.bytes"}
_TYPE, _ENCODE = "numpy.dtype", "_codecs.encode"
NUMPY_NAMES = {*_ARRAY, *_SCALAR, *_FROM_BUFFER, *_NO_BYTES, _TYPE, _ENCODE, "numpy.ndarray"}
_PLAIN_TYPE = re.compile(r"b1|[iu][1248]|f[248]|[US][1-9]\d{0,4}")
_MOST_AXES = 8


class _BytesAsText(NamedTuple):
    """Protocol 2 has no bytes, and writes them as Latin-1 text."""

    text: str


@dataclass
class PickledType:
    code: str
    byte_order: str = "="

    def set_state(self, state: Any) -> None:
        if state[1] not in ("<", ">", "|", "="):
            raise ValueError("an array has no known byte order")
        self.byte_order = state[1]


@dataclass
class PickledArray:
    """Its bytes become an array only on demand, since a pickle can repeat them at no cost."""

    shape: Any = None
    kind: Any = None
    is_by_column: Any = False
    content: Any = None

    def set_state(self, state: Any) -> None:
        self.shape, self.kind, self.is_by_column, self.content = state[-4:]

    @property
    def n_bytes(self) -> int:
        content = self.content.text if isinstance(self.content, _BytesAsText) else self.content
        if not isinstance(content, str | bytes | bytearray) or not self._has_a_shape():
            raise ValueError("an array is described wrongly")
        if len(content) != math.prod(self.shape) * self._dtype().itemsize:
            raise ValueError("an array has another size than it declares")
        return len(content)

    def _has_a_shape(self) -> bool:
        is_tuple = type(self.shape) is tuple and len(self.shape) <= _MOST_AXES
        return is_tuple and all(type(length) is int and length >= 0 for length in self.shape)

    def _dtype(self) -> np.dtype[Any]:
        if not isinstance(self.kind, PickledType):
            raise ValueError("an array has no type")
        return np.dtype(self.kind.byte_order + self.kind.code)

    def values(self) -> Array:
        """Once `n_bytes` has been checked."""
        content = self.content.text if isinstance(self.content, _BytesAsText) else self.content
        flat = np.frombuffer(
            content.encode("latin-1") if isinstance(content, str) else content, self._dtype()
        )
        array = flat.reshape(self.shape, order="F" if self.is_by_column else "C")
        return array.astype(array.dtype.newbyteorder("="), order="C")


def numpy_value(function: str, arguments: Any) -> Any:
    """What calling one of the `NUMPY_NAMES` stands for."""
    if function in _ARRAY:
        return PickledArray()
    if function in _SCALAR:
        return PickledArray((), arguments[0], False, arguments[1])
    if function in _FROM_BUFFER:
        content, kind, shape, order = arguments
        return PickledArray(shape, kind, order == "F", content)
    if function in _NO_BYTES and arguments == ():
        return b""
    if function == _ENCODE and isinstance(arguments[0], str) and arguments[1] == "latin1":
        return _BytesAsText(arguments[0])
    if function != _TYPE or not isinstance(arguments[0], str):
        raise ValueError("an array is described wrongly")
    if not _PLAIN_TYPE.fullmatch(arguments[0]):
        raise DataError(
            "It holds a NumPy array of Python objects or of records, which is never loaded. "
            "Save arrays of plain numbers."
        )
    return PickledType(arguments[0])
