"""Lists the bins of a histogram that are not empty.

It takes no branch that depends on the counts, since the processor would often guess it wrong.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from engine.methods.compute import simd
from engine.runtime.arrays import Array
from engine.runtime.compiled.atomics import element_pointer
from engine.runtime.compiled.decorators import inlined, intrinsic

SPARE_PLACES = 8  # a list needs room for so many more than it holds
_PLACES = ir.VectorType(ir.IntType(16), 8)
# For each value of a byte, the positions of its ones and then of its zeros.
_ONES_FIRST = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable")


@intrinsic
def _write_places(_: Any, places: Any, index: Any, byte: Any, start: Any) -> Any:
    """Write 8 numbers from `index` on. The first are `start` plus the positions of the ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.insert_const_bytes(builder.module, _ONES_FIRST.astype(np.uint16).tobytes())
        row = builder.gep(builder.bitcast(table, _PLACES.as_pointer()), [arguments[2]])
        starts = simd.emit_splat(builder, arguments[3], _PLACES.count)
        pointer = element_pointer(context, builder, signature, arguments)
        found = builder.add(builder.load(row, align=1), starts)
        builder.store(found, builder.bitcast(pointer, _PLACES.as_pointer()), align=2)
        return context.get_dummy_value()

    return types.none(places, types.intp, types.intp, types.uint16), generate


@inlined
def list_nonzeros(counts: Array, length: int, places: Array, found: int) -> int:
    """Of the first `length` counts, to uint16 `places` from `found` on. Returns where they end."""
    for start in range(0, length, 64):
        filled = simd.nonzeros(counts, start, length - start)
        for shift in range(0, 64, 8):
            byte = filled >> shift & 255
            _write_places(places, found, byte, start + shift)
            found += simd.count_ones(byte)
    return found
