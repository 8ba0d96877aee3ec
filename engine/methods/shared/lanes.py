"""Vector operations on *strips*: float32 arrays of depth x 32, one instance or bag per lane.

They are written in LLVM's portable vectors, which it maps to whatever the processor has. Lanes
never mix, so an instance's result does not depend on its neighbours. Arrays must be C-ordered.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from engine.runtime.compiled.decorators import intrinsic
from engine.runtime.compiled.simd import emit_call, emit_splat

LANES = 32
TILE_ROWS = 8

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
# Adding this rounds a float32 to a whole number, which is then the low bits of the sum.
_ROUNDER = 1.5 * 2**23
_SMALLEST_POWER = 80.0  # 2^-80 is as good as 0, and keeps clear of slow subnormal numbers


class _Emitter:
    """Writes vector instructions for one call of an intrinsic."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.lanes = LANES
        self.has_wide_registers = "+avx512f" in context.codegen().magic_tuple()[2]
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.intp)
            if isinstance(kind, types.Integer)
            else context.cast(builder, value, kind, types.float32)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def at(self, data: Any, row: Any = 0, lane: Any = 0) -> Any:
        row, lane = (cgutils.intp_t(x) if isinstance(x, int) else x for x in (row, lane))
        start = self.builder.mul(row, cgutils.intp_t(LANES))
        return self.builder.gep(data, [self.builder.add(start, lane)])

    def load(self, address: Any) -> Any:
        return self.builder.load(self._as_vector(address), align=4)

    def store(self, value: Any, address: Any) -> None:
        self.builder.store(value, self._as_vector(address), align=4)

    def constant(self, value: float, kind: Any = _FLOAT) -> Any:
        return ir.Constant(ir.VectorType(kind, self.lanes), [value] * self.lanes)

    def spread(self, value: Any) -> Any:
        return emit_splat(self.builder, value, self.lanes)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return emit_call(self.builder, "fmuladd", a.type, [a, b, c])

    def bits(self, value: Any) -> Any:
        return self.builder.bitcast(value, ir.VectorType(_INT, self.lanes))

    def _as_vector(self, address: Any) -> Any:
        return self.builder.bitcast(address, ir.VectorType(_FLOAT, self.lanes).as_pointer())


def _emitted(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emitter = _Emitter(context, builder, signature, arguments)
        result = emit(emitter, builder, *emitter.arguments)
        return context.get_dummy_value() if result is None else result

    return generate


def _tile_of(differences: bool) -> Callable[..., Any]:
    def emit(e: _Emitter, b: Any, left: Any, first: Any, right: Any, depth: Any, tile: Any) -> None:
        # The running sums must stay in registers, so narrower processors go a quarter at a time.
        rows, e.lanes = (TILE_ROWS, LANES) if e.has_wide_registers else (TILE_ROWS // 2, LANES // 2)
        for top in range(0, TILE_ROWS, rows):
            for lane in range(0, LANES, e.lanes):
                sums = [cgutils.alloca_once_value(b, e.constant(0)) for _ in range(rows)]
                with cgutils.for_range(b, depth) as loop:
                    theirs = e.load(e.at(right, loop.index, lane))
                    for row, total in enumerate(sums, top):
                        ours = e.spread(b.load(e.at(e.at(left, loop.index, first), 0, row)))
                        factors = [b.fsub(theirs, ours)] * 2 if differences else [ours, theirs]
                        b.store(e.multiply_add(factors[0], factors[1], b.load(total)), total)
                for row, total in enumerate(sums, top):
                    e.store(b.load(total), e.at(tile, row, lane))

    def define(_: Any, left: Any, first: Any, right: Any, depth: Any, tile: Any) -> Any:
        return types.void(left, first, right, depth, tile), _emitted(emit)

    return intrinsic(define)


# Both take (left, first, right, depth, tile), and fill tile[r, c] from lane first + r of the left
# strip and lane c of the right one, for r below TILE_ROWS.
products = _tile_of(differences=False)
squared_distances = _tile_of(differences=True)


def _emit_decay(b: Any, power: Any) -> Any:
    floats, ints = power.type, ir.VectorType(_INT, power.type.count)
    limit, rounder = (floats([value] * floats.count) for value in (_SMALLEST_POWER, _ROUNDER))
    power = b.select(b.fcmp_ordered("<", power, limit), power, limit)
    whole = b.fsub(rounder, power)
    fraction = b.fsub(b.fsub(rounder, whole), power)
    terms = [floats([math.log(2) ** k / math.factorial(k)] * floats.count) for k in range(7)]
    series = terms.pop()
    for term in reversed(terms):
        series = emit_call(b, "fmuladd", floats, [series, fraction, term])
    exponent = b.shl(b.bitcast(whole, ints), ints([23] * ints.count))
    return b.bitcast(b.add(b.bitcast(series, ints), exponent), floats)


@intrinsic
def decay(_: Any, powers: Any) -> Any:
    """2^-power in each lane of a `simd` vector, for powers of at least 0."""
    return powers(powers), lambda c, builder, s, values: _emit_decay(builder, values[0])


@intrinsic
def add_decays(_: Any, tile: Any, weights: Any, sums: Any) -> Any:
    """sums[c] += the sum over r of weights[r] * 2^-tile[r, c], to float32's precision."""

    def emit(e: _Emitter, b: Any, tile: Any, weights: Any, sums: Any) -> None:
        total = e.constant(0)
        for row in range(TILE_ROWS):
            weight = e.spread(b.load(e.at(weights, 0, row)))
            total = e.multiply_add(weight, _emit_decay(b, e.load(e.at(tile, row))), total)
        e.store(b.fadd(e.load(sums), total), sums)

    return types.void(tile, weights, sums), _emitted(emit)


@intrinsic
def above(_: Any, strip: Any, row: Any, level: Any) -> Any:
    """A bit per lane: strip[row] > level."""

    def emit(e: _Emitter, b: Any, strip: Any, row: Any, level: Any) -> Any:
        return b.bitcast(b.fcmp_ordered(">", e.load(e.at(strip, row)), e.spread(level)), _INT)

    return types.uint32(strip, row, level), _emitted(emit)


def _blend(e: _Emitter, strip: Any, first: Any, second: Any, sign: Any) -> Any:
    return e.multiply_add(e.spread(sign), e.load(e.at(strip, second)), e.load(e.at(strip, first)))


@intrinsic
def positive(_: Any, strip: Any, first: Any, second: Any, sign: Any) -> Any:
    """A bit per lane: strip[first] + sign * strip[second] > 0."""

    def emit(e: _Emitter, b: Any, *blended: Any) -> Any:
        return b.bitcast(b.fcmp_ordered(">", _blend(e, *blended), e.constant(0)), _INT)

    return types.uint32(strip, first, second, sign), _emitted(emit)


@intrinsic
def odd(_: Any, strip: Any, first: Any, second: Any, sign: Any, offset: Any) -> Any:
    """A bit per lane: strip[first] + sign * strip[second] + offset rounds to an odd number."""

    def emit(e: _Emitter, b: Any, *arguments: Any) -> Any:
        place = b.fadd(_blend(e, *arguments[:4]), e.spread(arguments[4]))
        lowest = b.and_(e.bits(b.fadd(place, e.constant(_ROUNDER))), e.constant(1, _INT))
        return b.bitcast(b.icmp_unsigned("!=", lowest, e.constant(0, _INT)), _INT)

    return types.uint32(strip, first, second, sign, offset), _emitted(emit)


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint32(types.uint32), generate
