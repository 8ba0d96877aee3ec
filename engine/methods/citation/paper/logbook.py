"""Where the citer search writes down its steps, when it is asked to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import routine
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import N_COUNTERS
from .falcon.trace import Trace, begin_step

NOBODY, EVERYONE = -1, -2


class Look(NamedTuple):
    """What one bag found out about its distance to another. The distances are squared."""

    bag: int
    other: int
    lower: float
    upper: float
    threshold: float  # beyond which the distance would not matter


@by_reference
class Logbook(NamedTuple):
    """A row per `Look`. It follows one citer test, or all that is done for a single query."""

    watched: int  # the candidate citer, EVERYONE, or NOBODY in an ordinary run
    bags: Ints  # the bag that looks, and the other
    bounds: Floats  # lower, upper and threshold
    counts: Ints  # the thread's counters, before the first row and after each
    trace: Trace
    trace_ends: Ints  # the trace's length, before the first row and after each
    heap_bags: Ints  # after the step
    heap_keys: Floats
    length: Ints

    @classmethod
    def watching(cls, bag: int, n_bags: int, citers: int, trace: Trace | None = None) -> Logbook:
        rows = {NOBODY: 0, EVERYONE: n_bags * (n_bags + 2)}.get(bag, n_bags)
        return cls(
            bag,
            np.empty((rows, 2), np.int64),
            np.empty((rows, 3)),
            np.zeros((rows + 1, N_COUNTERS), np.int64),
            trace or Trace.of(0),
            np.zeros(rows + 1, np.int64),
            np.full((rows, citers), NOBODY),
            np.empty((rows, citers)),
            np.zeros(1, np.int64),
        )


@routine
def note_counts(log: Logbook, counts: Ints) -> None:
    log.trace_ends[log.length[0]] = begin_step(log.trace)
    for counter in range(N_COUNTERS):
        log.counts[log.length[0], counter] = counts[counter]


@routine
def write_step(log: Logbook, look: Look, heap_bags: Ints, heap_keys: Floats, counts: Ints) -> None:
    row = log.length[0]
    log.bags[row, 0], log.bags[row, 1] = look.bag, look.other
    log.bounds[row, 0], log.bounds[row, 1] = look.lower, look.upper
    log.bounds[row, 2] = look.threshold
    for place in range(len(heap_bags)):
        log.heap_bags[row, place], log.heap_keys[row, place] = heap_bags[place], heap_keys[place]
    log.length[0] += 1
    note_counts(log, counts)
