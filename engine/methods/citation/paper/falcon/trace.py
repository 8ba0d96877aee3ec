"""Counts FALCON's skips and, for a view that explains them, writes each one down."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .proofs import Evidence, Proof

# The columns of a row. The bound and the limit that it was compared with are squared.
CONDITION, PROOF, PIVOT, FIRST, SECOND, TO_FIRST, TO_SECOND, BOUND, LIMIT = range(9)
MEASURED = 0  # in place of a condition: the row is a computed distance, which is in BOUND
LENGTH, _STEP_START, LOST = range(3)  # the entries of `Trace.state`


@by_reference
class Trace(NamedTuple):
    """An ordinary run has one without rows, which costs it one test per skip."""

    rows: Floats
    rows_per_step: int  # beyond these, a new row replaces the last, so the deciding one stays
    with_distances: bool
    state: Ints

    @classmethod
    def of(cls, n_rows: int, rows_per_step: int = 0, *, with_distances: bool = False) -> Trace:
        rows, state = np.empty((n_rows, LIMIT + 1)), np.zeros(3, np.int64)
        return cls(rows, rows_per_step or n_rows, with_distances, state)


@inlined
def count_skip(
    trace: Trace, condition: Counter, evidence: Evidence, bound: float, limit: float, meter: Meter
) -> None:
    meter.counts[condition] += 1
    if len(trace.rows) > 0:
        _write(trace, condition.value, evidence, bound, limit)


@inlined
def note_distance(trace: Trace, p: int, q: int, squared: float) -> None:
    if trace.with_distances:
        _write(trace, MEASURED, Evidence(Proof.NEAR_PAIR, p, p, q, 0.0, 0.0), squared, 0.0)


@inlined
def begin_step(trace: Trace) -> int:
    """Returns the number of rows so far."""
    trace.state[_STEP_START] = trace.state[LENGTH]
    return int(trace.state[LENGTH])


@routine
def _write(trace: Trace, condition: int, evidence: Evidence, bound: float, limit: float) -> None:
    state = trace.state
    if state[LENGTH] < min(len(trace.rows), state[_STEP_START] + trace.rows_per_step):
        state[LENGTH] += 1
    else:
        state[LOST] += 1
    row = trace.rows[state[LENGTH] - 1]
    row[CONDITION], row[PROOF] = condition, evidence.proof.value
    row[PIVOT], row[FIRST], row[SECOND] = evidence.pivot, evidence.first, evidence.second
    row[TO_FIRST], row[TO_SECOND] = evidence.to_first, evidence.to_second
    row[BOUND], row[LIMIT] = bound, limit
