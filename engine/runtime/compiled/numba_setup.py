"""Two adjustments to numba, which must be made before anything is compiled."""

import operator
from typing import Any

import numba
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.arraydecl import GetItemBuffer, SetItemBuffer
from numba.core.typing.templates import infer_global

from engine.runtime.processor import arm_features


def enable_arm_features() -> None:
    """Add them to the processor that numba compiles for, unless the user has described that."""
    found = [f"+{feature}" for feature in arm_features()]
    if found and numba.config.CPU_NAME is None and numba.config.CPU_FEATURES is None:
        numba.config.CPU_FEATURES = ",".join(filter(None, [get_host_cpu_features(), *found]))


class _AsInteger:
    def generic(self, arguments: Any, named: Any) -> Any:
        array, index, *value = arguments
        if not isinstance(index, types.IntEnumMember):
            return None
        return super().generic((array, types.intp, *value), named)  # type: ignore[misc]


def allow_enum_indices() -> None:
    """Let an IntEnum index an array, as in `meter.counts[Counter.X]`. numba 0.68 does so itself."""
    if numba.version_info.short < (0, 68):
        for function, usual in (operator.getitem, GetItemBuffer), (operator.setitem, SetItemBuffer):
            infer_global(function)(type(usual.__name__, (_AsInteger, usual), {}))
