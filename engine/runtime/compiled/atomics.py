"""Atomic access to one element of a contiguous 1-D array. Loads take 8-byte numbers only.

LLVM moves plain loads and stores out of loops, where another thread never sees them. It moves
nothing across these.
"""

from typing import Any

from llvmlite import ir
from numba import types

from .decorators import intrinsic


def element_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of element `arguments[1]`, counted flat, of the array `arguments[0]`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(array.data, [index])


@intrinsic
def atomic_load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = element_pointer(context, builder, signature, arguments)
        return builder.load_atomic(pointer, "seq_cst", 8)

    return array.dtype(array, index), generate


def _read_modify_write(operation: str) -> Any:
    def define(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = element_pointer(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, pointer, arguments[2], "seq_cst")

        return array.dtype(array, index, array.dtype), generate

    return intrinsic(define)


# Both take (array, index, value) and return what was there before.
atomic_add = _read_modify_write("add")
atomic_swap = _read_modify_write("xchg")


@intrinsic
def atomic_min(_: Any, array: Any, index: Any, value: Any) -> Any:
    """For float64 values of at least 0, which are in the same order as their bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, bits = element_pointer(context, builder, signature, arguments), ir.IntType(64)
        pointer = builder.bitcast(pointer, bits.as_pointer())
        builder.atomic_rmw("umin", pointer, builder.bitcast(arguments[2], bits), "monotonic")
        return context.get_dummy_value()

    return types.void(array, index, types.float64), generate
