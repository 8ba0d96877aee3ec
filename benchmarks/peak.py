"""The processor's 8-bit peak: its multiply-add instruction alone, on registers, on every core."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from engine.methods.compute.eight_bit.products import WIDENED, fastest_path
from engine.methods.compute.simd import emit_splat
from engine.runtime.compiled.decorators import intrinsic
from engine.runtime.threads import Workers
from .harness import best_times

_SUMS, _ROUNDS = 12, 10_000_000  # enough sums that no instruction waits for another


@intrinsic
def _multiply_add(_: Any, rounds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        path, word = fastest_path(), ir.IntType(32)
        columns = emit_splat(builder, builder.trunc(arguments[0], word), path.lanes)
        starts = (columns.type([start] * path.lanes) for start in range(_SUMS))
        sums = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, arguments[0]):
            for place, total in enumerate(sums):  # a row that changes, so that LLVM keeps them all
                row = builder.load(sums[(place + 1) % _SUMS])
                builder.store(path.multiply_add(builder, builder.load(total), row, columns), total)
        return builder.extract_element(builder.load(sums[0]), word(0))

    return types.int32(types.int64), generate


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _spin(rounds: int) -> Any:
    return _multiply_add(rounds)


def operations_per_second() -> float:
    """A multiplication and an addition count as two."""
    path, workers = fastest_path(), Workers.of(-1, None)
    products = _ROUNDS * _SUMS * path.lanes * (2 if path.layout == WIDENED else 4)
    [seconds] = best_times(lambda: workers.on_threads(lambda _: _spin(_ROUNDS)), budget=0.3)
    return 2 * products * workers.threads / seconds
