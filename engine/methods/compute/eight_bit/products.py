"""Exact products of 8-bit instances: a tile of 6 rows by up to 64 columns, summed in registers.

A *word* is four features of one instance. Columns come as *panels* of words x 16 instances. Each
*path* is one family of processors' way to multiply words, and all give the same integers.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from engine.methods.compute.simd import LANES, emit_call, emit_splat
from engine.runtime.compiled.atomics import element_pointer
from engine.runtime.compiled.decorators import intrinsic

ROWS, PANELS = 6, 4  # of a tile
COLUMNS = PANELS * LANES
# How a row's word is laid out: as it is, with 128 added to each byte, or as two pairs of int16.
SIGNED, UNSIGNED, WIDENED = range(3)

_BYTE, _SHORT, _WORD, _INDEX = (ir.IntType(bits) for bits in (8, 16, 32, 64))


def _recast(builder: Any, vector: Any, element: Any) -> Any:
    bits = vector.type.count * vector.type.element.width
    return builder.bitcast(vector, ir.VectorType(element, bits // element.width))


def _by_vnni(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    # Newer LLVM wants bytes here, and converts this older form when it reads it.
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    return emit_call(builder, name, sums.type, [sums, row, columns])


def _by_dot_product(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    operands = (_recast(builder, each, _BYTE) for each in (row, columns))
    return emit_call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, [sums, *operands])


def _by_avx2(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    operands = (_recast(builder, each, _SHORT) for each in (row, columns))
    return builder.add(
        sums, emit_call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, list(operands))
    )


def _by_portable_code(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    lanes = sums.type.count
    wide = ir.VectorType(_WORD, 2 * lanes)
    products = builder.mul(
        *(builder.sext(_recast(builder, each, _SHORT), wide) for each in (row, columns))
    )
    even, odd = (
        builder.shuffle_vector(products, products, sums.type(list(range(first, 2 * lanes, 2))))
        for first in (0, 1)
    )
    return builder.add(sums, builder.add(even, odd))


class Path(NamedTuple):
    name: str
    needs: tuple[str, ...]  # any one of these, in LLVM's description of the processor
    lanes: int  # columns in a register
    registers: int  # of columns at a time, so that all sums stay in registers
    layout: int
    multiply_add: Callable[..., Any]
    features_per_cycle: int  # roughly


# The fastest first. `numba_setup` sees to it that "+dotprod" is reported where it is present.
# It comes too late if another library has used numba first. Then a name still tells Apple's chips.
PATHS = (
    Path("AVX-512 VNNI", ("+avx512vnni",), 16, 4, UNSIGNED, _by_vnni, 64),
    Path("AVX VNNI", ("+avxvnni", "+avx512vnni"), 8, 2, UNSIGNED, _by_vnni, 56),
    Path("ARM dot product", ("+dotprod", "apple-m"), 4, 4, SIGNED, _by_dot_product, 32),
    Path("AVX2", ("+avx2",), 8, 2, WIDENED, _by_avx2, 28),
    Path("portable", ("",), 4, 2, WIDENED, _by_portable_code, 14),
)


@cache
def available_paths() -> tuple[Path, ...]:
    """Those that the processor which numba compiles for can run."""
    described = " ".join(cpu_target.target_context.codegen().magic_tuple())
    return tuple(path for path in PATHS if any(need in described for need in path.needs))


def fastest_path() -> Path:
    return available_paths()[0]


class _Tile(NamedTuple):
    """The LLVM values of one call."""

    rows: Any
    codes: Any  # from the first panel on
    sums: Any
    words: Any  # per instance
    used: Any  # the words to multiply
    n_used: Any
    products: Any


def _vector_at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def _bytes_as_shorts(builder: Any, words: Any, odd: bool) -> Any:
    shorts = _recast(builder, words, _SHORT)
    eight = shorts.type([8] * shorts.type.count)
    return builder.ashr(shorts if odd else builder.shl(shorts, eight), eight)


def _emit_columns(builder: Any, path: Path, tile: _Tile, first: Any, registers: int) -> None:
    """Multiply all the rows with as many columns, from `first` on, as fit in `registers`."""
    kind, parts = ir.VectorType(_WORD, path.lanes), 1 + (path.layout == WIDENED)
    columns = [builder.add(first, _INDEX(register * path.lanes)) for register in range(registers)]
    starts = [_first_word(builder, tile, column) for column in columns]
    sums = [_initial_sums(builder, path, tile, column) for column in columns]
    for part in range(parts):  # in one loop, the two parts would need more registers than there are
        with cgutils.for_range(builder, tile.n_used) as loop:
            word = builder.load(builder.gep(tile.used, [loop.index]))
            codes = builder.gep(tile.codes, [builder.mul(word, _INDEX(LANES))])
            rows = builder.gep(tile.rows, [builder.mul(word, _INDEX(parts * ROWS))])
            theirs = [builder.load(_vector_at(builder, codes, at, kind), align=4) for at in starts]
            if path.layout == WIDENED:
                theirs = [_bytes_as_shorts(builder, each, bool(part)) for each in theirs]
            for row in range(ROWS):
                own = builder.load(builder.gep(rows, [_INDEX(row * parts + part)]))
                ours = emit_splat(builder, own, path.lanes)
                for each, totals in zip(theirs, sums, strict=True):
                    added = path.multiply_add(builder, builder.load(totals[row]), ours, each)
                    builder.store(added, totals[row])
    singles = ir.VectorType(ir.FloatType(), path.lanes)
    for column, totals in zip(columns, sums, strict=True):
        for row, total in enumerate(totals):
            index = builder.add(column, _INDEX(row * COLUMNS))
            place = _vector_at(builder, tile.products, index, singles)
            builder.store(builder.sitofp(builder.load(total), singles), place, align=4)


def _first_word(builder: Any, tile: _Tile, column: Any) -> Any:
    """The index in `tile.codes` at which a column starts."""
    panel, lane = builder.udiv(column, _INDEX(LANES)), builder.urem(column, _INDEX(LANES))
    return builder.add(builder.mul(panel, builder.mul(tile.words, _INDEX(LANES))), lane)


def _initial_sums(builder: Any, path: Path, tile: _Tile, column: Any) -> list[Any]:
    """A register for each row. It starts by cancelling the 128 that unsigned rows have added."""
    kind = ir.VectorType(_WORD, path.lanes)
    column_sums = builder.load(_vector_at(builder, tile.sums, column, kind), align=4)
    start = builder.mul(column_sums, kind([-128 * (path.layout == UNSIGNED)] * path.lanes))
    return [cgutils.alloca_once_value(builder, start) for _ in range(ROWS)]


def _emit_path(builder: Any, path: Path, tile: _Tile, n_columns: Any) -> None:
    width = path.lanes * path.registers
    whole = builder.and_(n_columns, _INDEX(-width))
    with cgutils.for_range_slice(builder, _INDEX(0), whole, _INDEX(width)) as (first, _):
        _emit_columns(builder, path, tile, first, path.registers)
    if width > LANES:
        with cgutils.for_range_slice(builder, whole, n_columns, _INDEX(LANES)) as (first, _):
            _emit_columns(builder, path, tile, first, LANES // path.lanes)


@intrinsic
def multiply(
    _: Any,
    path: Any,
    rows: Any,
    used: Any,
    codes: Any,
    sums: Any,
    panel: Any,
    count: Any,
    products: Any,
) -> Any:
    """Fills ROWS x COLUMNS `products` for `count` panels of `codes`, from `panel` on.

    `path` is a place in `PATHS`. All the available ones are compiled in, at little cost.
    `used` lists the words that are not zero in all the rows, as they are laid out.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, used, codes, sums, products = (
            context.make_array(signature.args[at])(context, builder, arguments[at])
            for at in (1, 2, 3, 4, 7)
        )
        words = cgutils.unpack_tuple(builder, codes.shape)[1]
        first = builder.mul(arguments[5], _INDEX(LANES))
        starts = (
            builder.gep(codes.data, [builder.mul(first, words)]),
            builder.gep(sums.data, [first]),
        )
        tile = _Tile(rows.data, *starts, words, used.data, used.nitems, products.data)
        for each in available_paths():
            is_chosen = builder.icmp_signed("==", arguments[0], _INDEX(PATHS.index(each)))
            with builder.if_then(is_chosen):
                _emit_path(builder, each, tile, builder.mul(arguments[6], _INDEX(LANES)))
        return context.get_dummy_value()

    number = types.int64
    return types.none(number, rows, used, codes, sums, number, number, products), generate


@intrinsic
def store_widened(_: Any, array: Any, index: Any, word: Any) -> Any:
    """Write a word as two: its even bytes as a pair of int16, then its odd bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        codes = builder.bitcast(arguments[2], ir.VectorType(_BYTE, 4))
        ordered = builder.shuffle_vector(codes, codes, ir.VectorType(_WORD, 4)([0, 2, 1, 3]))
        shorts = builder.sext(ordered, ir.VectorType(_SHORT, 4))
        place = element_pointer(context, builder, signature, arguments)
        builder.store(shorts, builder.bitcast(place, shorts.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(array, index, types.int32), generate
