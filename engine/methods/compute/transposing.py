"""Moves 8 features of 8 instances from a matrix into a strip, by vector shuffles."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from engine.runtime.compiled.decorators import intrinsic
from .frame import FARTHEST

SIDE = 8
_SINGLES, _DOUBLES = (ir.VectorType(each, SIDE) for each in (ir.FloatType(), ir.DoubleType()))
# Each round swaps parts between vectors that are so far apart. The rounds are those that most
# processors have an instruction for. The first two leave vectors 1 and 2 of every four exchanged.
_ROUNDS = (
    (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
    (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
)
_ORDER = (0, 2, 1, 3, 4, 6, 5, 7)


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    lanes = ir.VectorType(ir.IntType(32), SIDE)
    for apart, *picks in _ROUNDS:
        for first in (each for each in range(SIDE) if not each & apart):
            pair = vectors[first], vectors[first + apart]
            vectors[first], vectors[first + apart] = (
                builder.shuffle_vector(*pair, lanes(each)) for each in picks
            )
    return [vectors[each] for each in _ORDER]


def _clipped(builder: Any, vector: Any) -> Any:
    for comparison, limit in ((">", FARTHEST), ("<", -FARTHEST)):
        limits = _SINGLES([limit] * SIDE)
        vector = builder.select(builder.fcmp_ordered(comparison, vector, limits), limits, vector)
    return vector


def _vector_pointer(context: Any, builder: Any, kind: Any, array: Any, indices: Any) -> Any:
    held = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, held, indices)
    vector = ir.VectorType(context.get_data_type(kind.dtype), SIDE)
    return builder.bitcast(pointer, vector.as_pointer())


def _loaded(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Eight numbers of a row. Only in C order do they lie side by side."""
    if kind.layout == "C":
        return builder.load(_vector_pointer(context, builder, kind, matrix, (row, column)), align=4)
    held = context.make_array(kind)(context, builder, matrix)
    values = ir.VectorType(context.get_data_type(kind.dtype), SIDE)(None)
    for step in map(cgutils.intp_t, range(SIDE)):
        indices = row, builder.add(column, step)
        value = builder.load(cgutils.get_item_pointer(context, builder, kind, held, indices))
        values = builder.insert_element(values, value, step)
    return values


@intrinsic
def move_square(
    _: Any, matrix: Any, instance: Any, feature: Any, frame: Any, row: Any, strip: Any, lane: Any
) -> Any:
    """Fill the square of the strip that starts at `row` and `lane`.

    Rows `row` to `row + 7` of the frame must be the features `feature` to `feature + 7`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds, number = signature.args, cgutils.intp_t

        def vector_at(kind: Any, array: Any, *indices: Any) -> Any:
            return _vector_pointer(context, builder, kind, array, indices)

        matrix, instance, feature, frame, row, strip, lane = arguments
        centres, scales = (
            builder.load(vector_at(kinds[3][at], builder.extract_value(frame, at), row), align=8)
            for at in (1, 2)
        )
        instances = []
        for step in map(number, range(SIDE)):
            values = _loaded(
                context, builder, kinds[0], matrix, builder.add(instance, step), feature
            )
            values = values if values.type == _DOUBLES else builder.fpext(values, _DOUBLES)
            values = builder.fmul(builder.fsub(values, centres), scales)
            instances.append(_clipped(builder, builder.fptrunc(values, _SINGLES)))
        for step, values in enumerate(_transposed(builder, instances)):
            place = vector_at(kinds[5], strip, builder.add(row, number(step)), lane)
            builder.store(values, place, align=4)
        return context.get_dummy_value()

    whole = types.intp
    return types.void(matrix, whole, whole, frame, whole, strip, whole), generate
