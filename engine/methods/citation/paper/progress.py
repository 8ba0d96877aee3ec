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

from engine.data.bags import BagSet
from engine.data.splits import Splits, pairs_between_bags
from engine.methods.citation.core.problem import Problem
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.compiled.atomics import atomic_add, atomic_load, atomic_swap
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.metering import settle
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter, Steps
from .known import pair_number

_TESTS_DONE, _FRACTION_OWED = 0, 1

# For the estimate of the time left, in nanoseconds. Only their ratios matter.
_CITER_TEST_TIME = 200.0
_DISTANCE_TIME = 2.0
_FILTERS_TIME = 50.0  # `falcon` tries its filters before each distance
_BAG_PAIR_TIME = 300.0  # for `heap` to start on a pair of bags, and to record its distance
_DENSE_VALUE_TIME, _SPARSE_VALUE_TIME = 0.1, 4.0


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


def citer_tests(splits: Splits, bags: BagSet, *, filtered: bool) -> Steps:
    """The number and cost of a run's citer tests, for the estimate of the time left.

    Repeats reuse the first one's distances, but make all their tests again: one for each query and
    each bag outside its fold. With many small bags, these take most of the time.
    """
    total = sum(
        int((len(bags) - np.bincount(folds)[folds[splits.queries]]).sum()) for folds in splits.folds
    )
    per_value = _SPARSE_VALUE_TIME if bags.is_sparse else _DENSE_VALUE_TIME
    overhead = _FILTERS_TIME if filtered else _BAG_PAIR_TIME / float(bags.sizes.mean()) ** 2
    distance = _DISTANCE_TIME + overhead + per_value * bags.n_values / bags.n_instances
    return Steps(Counter.CITER_TESTS, total, _CITER_TEST_TIME / distance)
