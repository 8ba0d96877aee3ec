"""Vector operations on *words*. Bit i of a word is a hash bit of the instance in a strip's lane i.

As in `simd`, indices count flat and nothing checks them.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from engine.methods.compute.simd import ROUNDER, STRIP_LANES, VectorType, emit_call, emit_splat
from engine.runtime.compiled.atomics import element_pointer
from engine.runtime.compiled.decorators import intrinsic

WORDS = STRIP_LANES  # in a vector, so that a strip's codes are stored in the same way
MOST_TALLIED = 255 // STRIP_LANES  # so many words' ones add up within a byte

_BYTE, _SHORT, _WORD = (ir.IntType(bits) for bits in (8, 16, 32))
_WORDS, _BYTES = ir.VectorType(_WORD, WORDS), ir.VectorType(_BYTE, 4 * WORDS)
_Words = VectorType(types.uint32, WORDS)


def _signs_as_word(context: Any, builder: Any, lanes: Any) -> Any:
    """Of a strip's row of int32."""
    features = context.codegen().magic_tuple()[2]
    if "+avx2" not in features or "+avx512f" in features:
        return builder.bitcast(builder.icmp_signed("<", lanes, lanes.type(None)), _WORD)
    # For AVX2, LLVM would put the lanes back in order after each packing. Once is enough.
    eight, shorts, bytes_ = (
        ir.VectorType(each, 256 // each.width) for each in (_WORD, _SHORT, _BYTE)
    )
    parts = [
        builder.shuffle_vector(lanes, lanes, eight(list(range(first, first + 8))))
        for first in range(0, STRIP_LANES, 8)
    ]
    halves = [
        emit_call(builder, "llvm.x86.avx2.packssdw", shorts, parts[at : at + 2]) for at in (0, 2)
    ]
    packed = builder.bitcast(emit_call(builder, "llvm.x86.avx2.packsswb", bytes_, halves), eight)
    ordered = builder.shuffle_vector(packed, packed, eight([0, 4, 1, 5, 2, 6, 3, 7]))
    return emit_call(builder, "llvm.x86.avx2.pmovmskb", _WORD, [builder.bitcast(ordered, bytes_)])


@intrinsic
def where_greater(_: Any, left: Any, right: Any) -> Any:
    """The word of the lanes in which one row of a strip exceeds another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_greater = builder.fcmp_ordered(">", *arguments)
        lanes = builder.sext(is_greater, ir.VectorType(_WORD, STRIP_LANES))
        return _signs_as_word(context, builder, lanes)

    return types.uint32(left, left), generate


@intrinsic
def where_odd(_: Any, row: Any) -> Any:
    """The word of the lanes whose nearest whole number is odd."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, integers = arguments[0], ir.VectorType(_WORD, STRIP_LANES)
        whole = builder.bitcast(
            builder.fadd(values, values.type([ROUNDER] * STRIP_LANES)), integers
        )
        return _signs_as_word(context, builder, builder.shl(whole, integers([31] * STRIP_LANES)))

    return types.uint32(row), generate


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    element = context.get_value_type(signature.args[0].dtype)
    pointer = element_pointer(context, builder, signature, arguments)
    return builder.bitcast(pointer, ir.VectorType(element, WORDS).as_pointer())


@intrinsic
def load_words(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return _Words(array, index), generate


@intrinsic
def store_words(_: Any, array: Any, index: Any, words: Any) -> Any:
    """Write every lane, cut to the array's type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments)
        builder.store(_as(builder, arguments[2], pointer.type.pointee), pointer, align=1)
        return context.get_dummy_value()

    return types.none(array, index, words), generate


@intrinsic
def add_words(_: Any, array: Any, index: Any, words: Any) -> Any:
    """Add every lane to the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments)
        added = _as(builder, arguments[2], pointer.type.pointee)
        builder.store(builder.add(builder.load(pointer, align=1), added), pointer, align=1)
        return context.get_dummy_value()

    return types.none(array, index, words), generate


def _as(builder: Any, words: Any, kind: Any) -> Any:
    return words if kind == words.type else builder.trunc(words, kind)


@intrinsic
def same_words(_: Any, word: Any) -> Any:
    """One word in every lane."""
    return _Words(types.uint32), lambda c, builder, s, values: emit_splat(builder, values[0], WORDS)


def _bitwise(combine: Callable[..., Any]) -> Any:
    def define(_: Any, left: Any, right: Any) -> Any:
        return _Words(_Words, _Words), lambda c, builder, s, values: combine(builder, *values)

    return intrinsic(define)


both = _bitwise(lambda builder, left, right: builder.and_(left, right))
only_first = _bitwise(lambda builder, left, right: builder.and_(left, builder.not_(right)))


@intrinsic
def tally(_: Any, so_far: Any, words: Any) -> Any:
    """Add each byte's number of ones to that byte of `so_far`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        so_far, words = (builder.bitcast(each, _BYTES) for each in arguments)
        ones = emit_call(builder, f"llvm.ctpop.v{_BYTES.count}i8", _BYTES, [words])
        return builder.bitcast(builder.add(so_far, ones), _WORDS)

    return _Words(_Words, _Words), generate


@intrinsic
def tallied(_: Any, tallies: Any) -> Any:
    """The sum of each word's four bytes, which must be below 256."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = builder.mul(arguments[0], _WORDS([0x01010101] * WORDS))
        return builder.lshr(sums, _WORDS([24] * WORDS))

    return _Words(_Words), generate


@intrinsic
def no_codes(_: Any) -> Any:
    """A code of no bits for each of a strip's lanes."""
    codes = VectorType(types.uint16, STRIP_LANES)
    return codes(), lambda context, b, s, v: context.get_value_type(codes)(None)


@intrinsic
def with_bit(_: Any, codes: Any, word: Any) -> Any:
    """Each lane's code, with the lane's bit of the word appended as its lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        codes, word = arguments
        bits = builder.bitcast(word, ir.VectorType(ir.IntType(1), STRIP_LANES))
        return builder.sub(builder.add(codes, codes), builder.sext(bits, codes.type))

    return codes(codes, types.uint32), generate
