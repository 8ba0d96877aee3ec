"""The `heap` variant's measure: a distance between bags is computed in full, or not at all."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.methods.citation.core.distance import Bags, packed
from engine.methods.citation.core.hausdorff import hausdorff
from engine.methods.citation.core.problem import Problem
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.atomics import atomic_swap
from engine.runtime.compiled.decorators import inlined
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from .known import Known, Question, pair_number, recall


@by_reference
class Unfiltered(NamedTuple):
    bags: Bags
    maximal: bool
    claimed: Ints  # per pair of bags, whether a thread has begun it
    scratch: Floats

    @classmethod
    def factory(cls, problem: Problem) -> Callable[[], Unfiltered]:
        """Makes one for each thread."""
        bags, sizes = packed(problem.bags), problem.bags.sizes
        claimed = np.zeros(len(sizes) * (len(sizes) - 1) // 2, np.int64)
        return lambda: cls(bags, problem.maximal, claimed, np.empty(sizes.max()))


@inlined
def narrow_in_full(
    measure: Unfiltered, question: Question, lower: float, upper: float, known: Known, meter: Meter
) -> tuple[float, float]:
    """The exact distance as both bounds. Only one thread computes each pair of bags."""
    a, b = question.a, question.b
    if atomic_swap(measure.claimed, pair_number(a, b), 1) == 0:
        upper = hausdorff(measure.bags, a, b, measure.maximal, measure.scratch, False, meter)
    # Waiting for the thread that has it takes no longer than repeating its work.
    while upper == math.inf and not stopped(meter):
        upper = recall(known, a, b)[1]
    return upper, upper
