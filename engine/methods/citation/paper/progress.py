"""The progress of `heap` and `falcon`, in pairs of instances.

The pairs between two bags are settled when their distance is first computed or ruled out. Early
queries therefore settle the most, just as they take the most time.

Two bags that always share a fold are *optional*: only a citer test may ask about them, and often
none does. Such pairs are settled bit by bit, as the tests that could need them finish.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.data.splits import pairs_between_bags
from engine.methods.citation.core.problem import Problem
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.atomics import atomic_add, atomic_load, atomic_swap
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import settle
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from .known import pair_number

_TESTS_DONE, _FRACTION_OWED = 0, 1


@by_reference
class PairProgress(NamedTuple):
    """One thread's view. Threads share all but `state`."""

    sizes: Ints
    blocks: Ints  # per bag; equal for bags that share a fold in every repeat
    is_settled: Array  # a byte per pair of bags
    optional: Ints  # one number: the optional pairs that no test has asked about
    state: Floats  # the share of the citer tests done, and the part of a pair lost to rounding

    @classmethod
    def factory(cls, problem: Problem) -> Callable[[], PairProgress]:
        """Makes one for each thread."""
        sizes = np.array(problem.bags.sizes, np.int64)
        blocks = np.zeros(len(sizes), np.int64)
        for folds in problem.splits.folds:
            blocks = np.unique(blocks * (folds.max() + 1) + folds, return_inverse=True)[1]
        between_blocks = pairs_between_bags(np.bincount(blocks, sizes).astype(np.int64))
        optional = np.array([max(problem.all_pairs - between_blocks, 0)])
        is_settled = np.zeros(len(sizes) * (len(sizes) - 1) // 2, np.int8)
        return lambda: cls(sizes, blocks, is_settled, optional, np.zeros(2))


@inlined
def settle_pair(progress: PairProgress, a: int, b: int, meter: Meter) -> None:
    """Count the pairs between two bags, unless that was done before."""
    if not progress.is_settled[pair_number(a, b)]:
        _settle_new_pair(progress, a, b, meter)


@routine
def _settle_new_pair(progress: PairProgress, a: int, b: int, meter: Meter) -> None:
    if atomic_swap(progress.is_settled, pair_number(a, b), np.int8(1)):
        return  # another thread came first
    pairs = progress.sizes[a] * progress.sizes[b]
    if progress.blocks[a] == progress.blocks[b]:
        atomic_add(progress.optional, 0, -pairs)
        _settle_part(progress, pairs * (1 - progress.state[_TESTS_DONE]), meter)
    else:
        settle(meter, pairs)


@inlined
def settle_after_test(progress: PairProgress, done: float, step: float, meter: Meter) -> None:
    """A citer test has finished. It was `step` of all tests, and the share `done` is now over."""
    progress.state[_TESTS_DONE] = done
    _settle_part(progress, step * atomic_load(progress.optional, 0), meter)


@inlined
def _settle_part(progress: PairProgress, pairs: float, meter: Meter) -> None:
    owed = progress.state[_FRACTION_OWED] + pairs
    progress.state[_FRACTION_OWED] = owed - int(owed)
    settle(meter, int(owed))
