"""Reads the pickles inside PyTorch's files, without running anything.

Python's own unpickler is not used, even with a list of allowed names: it would still set
attributes, hash nested keys and allocate what a file declares. Here `pickletools` only cuts the
bytes into instructions, and the few that build tensors, arrays, lists and dicts are followed.
"""

import pickletools
from typing import IO, Any, NamedTuple

from engine.formats.errors import shown
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .pickled_numpy import NUMPY_NAMES, PickledArray, PickledType, numpy_value

BFLOAT16 = "bfloat16"  # the upper half of a float32, which NumPy lacks
_KINDS = {
    "Double": "float64",
    "Float": "float32",
    "Half": "float16",
    "BFloat16": BFLOAT16,
    "Long": "int64",
    "Int": "int32",
    "Short": "int16",
    "Char": "int8",
    "Byte": "uint8",
    "Bool": "bool",
}
_STORAGES = {f"torch.{name}Storage": kind for name, kind in _KINDS.items()}
_STORAGES["torch.storage.UntypedStorage"] = "uint8"
_DTYPES = {f"torch.{kind}": kind for kind in (*_KINDS.values(), "uint16", "uint32", "uint64")}
_TENSOR = "torch._utils._rebuild_tensor"
_TENSORS = (_TENSOR, f"{_TENSOR}_v2", f"{_TENSOR}_v3")
_PARAMETER, _DICT, _SIZE = (
    "torch._utils._rebuild_parameter",
    "collections.OrderedDict",
    "torch.Size",
)
_ALLOWED = {*_STORAGES, *_DTYPES, *_TENSORS, _PARAMETER, _DICT, _SIZE, *NUMPY_NAMES}
_VALUES = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE"}
_VALUES |= {"BINSTRING", "SHORT_BINSTRING"}  # text from Python 2
_VALUES |= {"SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
# How many values an instruction takes; those that are not listed take all since the last mark.
_TAKES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2}


class Name(NamedTuple):
    text: str


class Storage(NamedTuple):
    key: str
    kind: str
    count: int  # type: ignore[assignment]


class Tensor(NamedTuple):
    """A view of a storage. The offset and strides count values."""

    storage: Storage
    kind: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def refusal(what: str) -> DataError:
    return DataError(
        f"This is a pickle with more than plain tensors ({what}), which could run code and is "
        "never loaded. Save a tensor or a dict of tensors, or use .npz, .h5 or CSV."
    )


def unpickled(file: IO[bytes], storages: dict[str, Storage], monitor: Monitor) -> Any:
    """The next pickle's value. Adds the storages that it refers to.

    A corrupt file can raise any exception.
    """
    machine = _Machine(storages)
    for instruction, argument, _ in pickletools.genops(file):
        monitor.check()
        machine.follow(instruction.name, argument)
    return machine.stack.pop()


class _Machine:
    """The stack machine that a pickle's instructions are written for."""

    def __init__(self, storages: dict[str, Storage]) -> None:
        self.storages = storages
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[Any, Any] = {}

    def follow(self, name: str, argument: Any) -> None:
        if name == "MARK":
            self.marks.append(len(self.stack))
        elif name in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self.memo[len(self.memo) if name == "MEMOIZE" else argument] = self.stack[-1]
        elif name.startswith("APPEND"):
            values = self._pop_for(name)
            self.stack[-1].extend(values)
        elif name.startswith("SETITEM"):
            values = self._pop_for(name)
            self.stack[-1].update(zip(map(_key, values[::2]), values[1::2], strict=True))
        elif name == "BUILD" and isinstance(self.stack[-2], dict):
            self.stack.pop()  # an OrderedDict's attributes
        elif name == "BUILD" and isinstance(self.stack[-2], PickledArray | PickledType):
            state = self.stack.pop()
            self.stack[-1].set_state(state)
        elif name not in ("PROTO", "FRAME", "STOP"):
            self.stack.append(self._new_value(name, argument))

    def _new_value(self, name: str, argument: Any) -> Any:
        if name in _VALUES or name in _CONSTANTS:
            return _CONSTANTS.get(name, argument)
        if name in ("EMPTY_LIST", "EMPTY_DICT"):
            return [] if name == "EMPTY_LIST" else {}
        if name in ("BINGET", "LONG_BINGET"):
            return self.memo[argument]
        if name.startswith("TUPLE"):
            return tuple(self._pop_for(name))
        if name == "GLOBAL":
            return _allowed(str(argument).replace(" ", "."))
        if name == "STACK_GLOBAL":
            return _allowed(".".join(self._pop_for("TUPLE2")))
        if name == "BINPERSID":
            return _storage(self.stack.pop(), self.storages)
        if name == "REDUCE":
            return _rebuilt(*self._pop_for("TUPLE2"))
        raise refusal(f"the instruction {name}")

    def _pop_for(self, name: str) -> list[Any]:
        """The values that this instruction takes from the stack."""
        start = len(self.stack) - _TAKES[name] if name in _TAKES else self.marks.pop()
        values, self.stack[start:] = self.stack[start:], []
        return values


def _key(key: Any) -> str:
    if not isinstance(key, str | int):
        raise refusal("a key that is neither text nor a whole number")
    return str(key)


def _allowed(text: str) -> Name:
    if text not in _ALLOWED:
        raise refusal(shown(text, 80))
    return Name(text)


def _storage(reference: Any, storages: dict[str, Storage]) -> Storage:
    word, kind, key, _device, count, *view = reference
    if word != "storage" or not isinstance(kind, Name) or not _are_counts([count]) or any(view):
        raise ValueError("a storage is described wrongly")
    return storages.setdefault(_key(key), Storage(_key(key), _STORAGES[kind.text], count))


def _rebuilt(function: Any, arguments: Any) -> Any:
    name = function.text if isinstance(function, Name) else None
    if name == _DICT and arguments in ((), ([],)):
        return {}
    if name in (_PARAMETER, _SIZE):
        return arguments[0]
    if name in NUMPY_NAMES:
        return numpy_value(name, arguments)
    if name not in _TENSORS:
        raise refusal("a call that rebuilds no tensor")
    storage, offset, shape, strides, *rest = arguments
    kind = _DTYPES[rest.pop(2).text] if name.endswith("3") else storage.kind
    if any(rest[2:]):
        raise refusal("a negated or conjugated view")
    if not isinstance(storage, Storage) or not len(shape) == len(strides) <= 8:
        raise ValueError("a tensor is described wrongly")
    if not _are_counts([offset, *shape, *strides]):
        raise ValueError("a tensor has an impossible shape")
    return Tensor(storage, kind, offset, tuple(shape), tuple(strides))


def _are_counts(values: list[Any]) -> bool:
    return all(type(value) is int and 0 <= value < 2**62 for value in values)
