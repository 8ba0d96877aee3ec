"""Lets an IntEnum index an array, as in `meter.counts[Counter.X]`, in numba before 0.68."""

import operator
from typing import Any

import numba
from numba import types
from numba.core.typing.arraydecl import GetItemBuffer, SetItemBuffer
from numba.core.typing.templates import infer_global


class _AsInteger:
    def generic(self, arguments: Any, named: Any) -> Any:
        array, index, *value = arguments
        if not isinstance(index, types.IntEnumMember):
            return None
        return super().generic((array, types.intp, *value), named)  # type: ignore[misc]


def allow_enum_indices() -> None:
    if numba.version_info.short < (0, 68):
        for function, usual in (operator.getitem, GetItemBuffer), (operator.setitem, SetItemBuffer):
            infer_global(function)(type(usual.__name__, (_AsInteger, usual), {}))
