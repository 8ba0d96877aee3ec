"""Vector operations for compiled code, with + - * between vectors of one type.

A vector has 16 float32 or 8 float64, or it is a row of a strip, with 32 float32. LLVM splits it
into whatever the processor has, so the code is portable. Each operation is one IEEE operation per
lane; only `multiply_add` and `exp2_negative` may round differently between processors. Indices
count flat through a C-ordered array, and nothing checks them.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from engine.runtime.arrays import Array
from engine.runtime.compiled.atomics import element_pointer
from engine.runtime.compiled.decorators import intrinsic

LANES = 16  # of float32
WIDE_LANES = 8  # of float64
STRIP_LANES = 32  # of float32, in a row of a strip
# Adding this rounds a float32 to a whole number, which is then in the low bits of the sum.
ROUNDER = 1.5 * 2**23
_LARGEST_POWER = 80.0  # 2^-80 is as good as 0, and keeps clear of slow subnormal numbers

Vector: TypeAlias = Any
_INT32 = ir.IntType(32)


def aligned(shape: tuple[int, ...], dtype: Any = np.float32, fill: float | None = None) -> Array:
    """An array that starts on a cache line. NumPy's own do not, which splits every vector load."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    array: Array = np.ndarray(shape, dtype, raw, start)
    if fill is not None:
        array.fill(fill)
    return array


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype = dtype
        self.lanes = lanes or 512 // dtype.bitwidth
        super().__init__(f"{dtype}x{self.lanes}")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


register_model(VectorType)(_VectorModel)


def emit_call(builder: Any, name: str, returns: Any, arguments: list[Any]) -> Any:
    """Call an LLVM intrinsic by its full name."""
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def emit_multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    name = f"llvm.fmuladd.{_type_suffix(left.type)}"
    return emit_call(builder, name, left.type, [left, right, addend])


def _type_suffix(vector: Any) -> str:
    """A vector of floats as the names of LLVM's intrinsics have it, such as v16f32."""
    return f"v{vector.count}f{64 if isinstance(vector.element, ir.DoubleType) else 32}"


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def emit_splat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    return _shuffle(builder, builder.insert_element(empty, value, _INT32(0)), [0] * lanes)


def _lanes_where(builder: Any, comparison: str, number: Any, lanes: int) -> Any:
    numbers = ir.Constant(ir.VectorType(_INT32, lanes), list(range(lanes)))
    limit = emit_splat(builder, builder.trunc(number, _INT32), lanes)
    return builder.icmp_signed(comparison, numbers, limit)


def _vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    pointer = element_pointer(context, builder, signature, arguments)
    element = context.get_value_type(signature.args[0].dtype)
    return builder.bitcast(pointer, ir.VectorType(element, lanes).as_pointer())


def _converted(builder: Any, vector: Any, target: Any) -> Any:
    if vector.type == target:
        return vector
    widens = isinstance(target.element, ir.DoubleType)
    return builder.fpext(vector, target) if widens else builder.fptrunc(vector, target)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A number in every lane."""
    vector = VectorType(value)
    return vector(value), lambda c, builder, s, values: emit_splat(builder, values[0], vector.lanes)


@intrinsic
def splat_row(_: Any, value: Any) -> Any:
    """A number, as float32, in every lane of a strip's row."""
    signature = VectorType(types.float32, STRIP_LANES)(types.float32)
    return signature, lambda c, builder, s, values: emit_splat(builder, values[0], STRIP_LANES)


@intrinsic
def only_lane(_: Any, value: Any, lane: Any) -> Any:
    """The value in one lane, and zero in the others."""
    vector = VectorType(value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        everywhere = emit_splat(builder, arguments[0], vector.lanes)
        chosen = _lanes_where(builder, "==", arguments[1], vector.lanes)
        return builder.select(chosen, everywhere, ir.Constant(everywhere.type, None))

    return vector(value, types.int64), generate


@intrinsic
def only_between(_: Any, vector: Any, first: Any, end: Any) -> Any:
    """The lanes from `first` to before `end`, and infinity in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, first, end = arguments
        inside = builder.and_(
            _lanes_where(builder, ">=", first, vector.lanes),
            _lanes_where(builder, "<", end, vector.lanes),
        )
        return builder.select(inside, values, values.type([math.inf] * vector.lanes))

    return vector(vector, types.int64, types.int64), generate


@intrinsic
def only_lanes(_: Any, vector: Any, bits: Any) -> Any:
    """The lanes whose bits are set, and infinity in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, integers = arguments[0], ir.VectorType(_INT32, vector.lanes)
        everywhere = emit_splat(builder, builder.trunc(arguments[1], _INT32), vector.lanes)
        own = builder.and_(everywhere, integers([1 << lane for lane in range(vector.lanes)]))
        is_set = builder.icmp_unsigned("!=", own, integers(None))
        return builder.select(is_set, values, values.type([math.inf] * vector.lanes))

    return vector(vector, types.int64), generate


@intrinsic
def mark_at_most(_: Any, marks: Any, bit: Any, left: Any, right: Any) -> Any:
    """The int32 `marks`, with bit number `bit` set in each lane where left <= right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        before, place, *compared = arguments
        mark = emit_splat(builder, builder.shl(_INT32(1), place), marks.lanes)
        chosen = builder.sext(builder.fcmp_ordered("<=", *compared), before.type)
        return builder.or_(before, builder.and_(chosen, mark))

    return marks(marks, types.int32, left, left), generate


def _loader(dtype: Any) -> Any:
    def define(_: Any, array: Any, index: Any) -> Any:
        vector = VectorType(dtype or array.dtype)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = _vector_pointer(context, builder, signature, arguments, vector.lanes)
            loaded = builder.load(pointer, align=4)
            return _converted(builder, loaded, context.get_value_type(vector))

        return vector(array, index), generate

    return intrinsic(define)


load = _loader(None)  # (array, index): a vector of the array's own type
load_wide = _loader(types.float64)  # (array, index): eight numbers as float64


@intrinsic
def load_row(_: Any, strip: Any, row: Any) -> Any:
    """A row of a float32 array that has STRIP_LANES columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.mul(arguments[1], cgutils.intp_t(STRIP_LANES))
        pointer = _vector_pointer(context, builder, signature, (arguments[0], start), STRIP_LANES)
        return builder.load(pointer, align=4)

    return VectorType(types.float32, STRIP_LANES)(strip, types.intp), generate


@intrinsic
def load_wide_head(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The first `count` of eight numbers as float64, then zeros. Reads no further."""
    vector = VectorType(types.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _vector_pointer(context, builder, signature, arguments, WIDE_LANES)
        stored = ir.VectorType(context.get_value_type(array.dtype), WIDE_LANES)
        wanted = _lanes_where(builder, "<", arguments[2], WIDE_LANES)
        operands = [pointer, _INT32(4), wanted, ir.Constant(stored, None)]
        loaded = emit_call(builder, f"llvm.masked.load.{_type_suffix(stored)}.p0", stored, operands)
        return _converted(builder, loaded, context.get_value_type(vector))

    return vector(array, index, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching an element's cache line. The index may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = element_pointer(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, data = _INT32(0), _INT32(2), _INT32(1)
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), read, keep, data])
        return context.get_dummy_value()

    return types.none(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write every lane, converted to the array's type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _vector_pointer(context, builder, signature, arguments, vector.lanes)
        stored = ir.VectorType(context.get_value_type(array.dtype), vector.lanes)
        builder.store(_converted(builder, arguments[2], stored), pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, index, vector), generate


@intrinsic
def store_minimum(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Lower the stored numbers to the vector's, where those are smaller."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _vector_pointer(context, builder, signature, arguments, vector.lanes)
        # Adding zero keeps LLVM from making this a masked store, which is slow on AMD's processors.
        stored = builder.fadd(builder.load(pointer, align=4), arguments[2].type(None))
        builder.store(_smaller(builder, arguments[2], stored), pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, index, vector), generate


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write 16 whole numbers from -128 to 127 as bytes, whatever the array's type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(ir.IntType(8), LANES)
        whole = builder.trunc(builder.fptosi(arguments[2], ir.VectorType(_INT32, LANES)), stored)
        pointer = element_pointer(context, builder, signature, arguments)
        builder.store(whole, builder.bitcast(pointer, stored.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), generate


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    def typer(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, VectorType) and left == right else None

    type_callable(function)(typer)
    lower_builtin(function, VectorType, VectorType)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


for _function, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
):
    _define_operator(_function, _instruction)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, fused where the processor can. For bounds and hashing only."""
    return left(left, left, left), lambda c, builder, s, values: emit_multiply_add(builder, *values)


@intrinsic
def exp2_negative(_: Any, powers: Any) -> Any:
    """2^-power in each float32 lane, for powers of at least 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats, integers = arguments[0].type, ir.VectorType(_INT32, powers.lanes)
        power = _smaller(builder, arguments[0], floats([_LARGEST_POWER] * powers.lanes))
        # -power = whole + fraction. A Taylor series gives 2^fraction, and `whole` is then added to
        # the bits of its exponent.
        rounder = floats([ROUNDER] * powers.lanes)
        whole = builder.fsub(rounder, power)
        fraction = builder.fsub(builder.fsub(rounder, whole), power)
        terms = [floats([math.log(2) ** k / math.factorial(k)] * powers.lanes) for k in range(7)]
        series = terms.pop()
        for term in reversed(terms):
            series = emit_multiply_add(builder, series, fraction, term)
        exponent = builder.shl(builder.bitcast(whole, integers), integers([23] * powers.lanes))
        return builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), floats)

    return powers(powers), generate


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _lane_by_lane(combine: Callable[..., Any]) -> Any:
    def define(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda c, builder, s, values: combine(builder, *values)

    return intrinsic(define)


minimum = _lane_by_lane(_smaller)
maximum = _lane_by_lane(_larger)


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def define(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            rest = arguments[0]
            while (half := rest.type.count // 2) >= 1:
                halves = (_shuffle(builder, rest, range(at, at + half)) for at in (0, half))
                rest = combine(builder, *halves)
            return builder.extract_element(rest, _INT32(0))

        return vector.dtype(vector), generate

    return intrinsic(define)


# Each folds the upper half of the lanes onto the lower until one is left: a fixed order.
lane_sum = _across_lanes(lambda builder, left, right: builder.fadd(left, right))
lane_min = _across_lanes(_smaller)
lane_max = _across_lanes(_larger)


def _as_bits(compare: Callable[..., Any]) -> Any:
    def define(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            bits = builder.bitcast(compare(builder, *arguments), ir.IntType(left.lanes))
            return builder.zext(bits, ir.IntType(64))

        return types.int64(left, left), generate

    return intrinsic(define)


# Each gives an integer whose bit i is the comparison in lane i. `unequal` is for int32.
at_most = _as_bits(lambda builder, left, right: builder.fcmp_ordered("<=", left, right))
unequal = _as_bits(lambda builder, left, right: builder.icmp_signed("!=", left, right))


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """The number of set bits in a 32-bit word."""
    return types.uint32(types.uint32), lambda c, builder, s, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, which must exist."""
    return types.int64(types.int64), lambda c, builder, s, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@intrinsic
def nonzeros(_: Any, array: Any, index: Any, count: Any) -> Any:
    """A bit for each of the next 64 integers that is not 0. It reads no more than `count`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _vector_pointer(context, builder, signature, arguments, 64)
        zeros = ir.Constant(pointer.type.pointee, None)
        found = cgutils.alloca_once_value(builder, zeros)
        has_all = builder.icmp_signed(">=", arguments[2], arguments[2].type(64))
        with builder.if_else(has_all) as (then, otherwise):
            with then:
                builder.store(builder.load(pointer, align=1), found)
            with otherwise:
                cgutils.raw_memcpy(builder, found, pointer, arguments[2], array.dtype.bitwidth // 8)
        bits = builder.icmp_unsigned("!=", builder.load(found), zeros)
        return builder.bitcast(bits, ir.IntType(64))

    return types.int64(array, index, types.int64), generate
