"""Collects votes, and turns them into answers."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.atomics import atomic_add, atomic_min
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.references import by_reference
from engine.targets.answers import Answers
from engine.targets.target import Outputs, Target
from .amounts import Amounts

REFERENCE, CITER = 0, 1
NEAREST_VOTER = -1  # in place of the class that wins a tie


@by_reference
class Tally(NamedTuple):
    """Voters per query, role, band of ranks and class.

    A voter's rank is the number of bags that are strictly closer, so it votes for every R or C
    above its rank. Band i ends below rank `limits[i]`, and one tally answers each of its limits.

    Where bags vote with amounts, as `Amounts` tells, the columns are sums of those, not classes.
    """

    limits: Ints
    counts: Ints
    nearest: Floats  # the smallest squared distance among those counted
    amounts: Ints  # per voter's code, what it adds to each column; empty for classes

    @classmethod
    def empty(
        cls, n_queries: int, n_classes: int, depths: Iterable[int], amounts: Amounts | None = None
    ) -> Tally:
        # Rank 0 always has a band, since the closest bags decide when nobody votes.
        limits = np.array(sorted({1, *depths} - {0}), np.int64)
        table = np.empty((0, n_classes), np.int64) if amounts is None else amounts.table
        shape = (n_queries, 2, len(limits), table.shape[1])
        return cls(limits, np.zeros(shape, np.int64), np.full(shape, np.inf), table)


def ballot_codes(target: Target) -> Ints:
    """What each bag votes for: its class, or else its own row of `Amounts`."""
    return target.codes if target.is_exclusive else np.arange(len(target))


@inlined
def cast_vote(tally: Tally, query: int, role: int, rank: int, code: int, distance: float) -> None:
    """Count one voter. It is atomic, since a tally for each thread would multiply the memory."""
    band = 0
    while rank >= tally.limits[band]:
        band += 1
    counts = tally.counts[query, role, band]
    if len(tally.amounts):
        for column in range(1, len(counts)):
            atomic_add(counts, column, tally.amounts[code, column])
        code = 0
    atomic_add(counts, code, 1)
    atomic_min(tally.nearest[query, role, band], code, distance)


def single_votes(codes: Ints, tally: Tally) -> tuple[Ints, Ints]:
    """Per bag, the columns that `cast_vote` adds to, and how much."""
    if len(tally.amounts):
        return np.tile(np.arange(tally.amounts.shape[1]), (len(codes), 1)), tally.amounts
    return np.column_stack([codes]), np.ones((len(codes), 1), np.int64)


def tie_winner(classes: Outputs) -> int:
    """With two classes, a tie goes against the positive one."""
    return 1 - classes.positive if len(classes) == 2 else NEAREST_VOTER


def decide(
    tally: Tally, first_row: int, tie_winners: Ints, references: int, citers: int, classes: Outputs
) -> Answers:
    """The classes of as many queries as there are `tie_winners`."""
    shape = (len(tie_winners), len(classes))
    votes, shares, codes = np.empty(shape, np.int64), np.empty(shape), np.empty(shape[0], np.int64)
    _decide(tally, first_row, tie_winners, references, citers, votes, shares, codes)
    return Answers(classes.values, codes, shares, shares, votes)


def summed_amounts(tally: Tally, references: int, citers: int) -> Ints:
    """Of each query's voters or, if it has none, of its closest bags."""
    counts = tally.counts
    sums = counts[:, np.array([tally.limits <= references, tally.limits <= citers])].sum(axis=1)
    return np.where(sums[:, :1], sums, counts[:, REFERENCE, 0])


@compiled
def _decide(
    tally: Tally,
    first_row: int,
    tie_winners: Ints,
    references: int,
    citers: int,
    votes: Ints,
    shares: Floats,
    codes: Ints,
) -> None:
    for query in range(len(codes)):
        row, support, total = first_row + query, votes[query], 0
        for code in range(len(support)):
            support[code] = _voters(tally, row, REFERENCE, references, code)
            support[code] += _voters(tally, row, CITER, citers, code)
            total += support[code]
        if total == 0:
            support = tally.counts[row, REFERENCE, 0]
            for count in support:
                total += count
        codes[query] = _winner(tally, row, support, tie_winners[query], references, citers)
        for code in range(len(support)):
            shares[query, code] = support[code] / total


def count_correct(tally: Tally, tie_winners: Ints, truth: Ints, largest: int) -> Ints:
    """How many of the first queries get their true class, for every R and C up to `largest`."""
    correct = np.zeros((largest + 1, largest + 1), np.int64)
    scratch = np.empty((3, largest + 1, tally.counts.shape[-1]), np.int64)
    _count_correct(tally, tie_winners, truth, scratch, scratch[2, 0], correct)
    return correct


@compiled
def _count_correct(
    tally: Tally, tie_winners: Ints, truth: Ints, voters: Ints, votes: Ints, correct: Ints
) -> None:
    for row in range(len(truth)):
        for role in (REFERENCE, CITER):
            for depth in range(len(correct)):
                for code in range(len(votes)):
                    voters[role, depth, code] = _voters(tally, row, role, depth, code)
        for references in range(len(correct)):
            for citers in range(len(correct)):
                total = 0
                for code in range(len(votes)):
                    votes[code] = voters[REFERENCE, references, code] + voters[CITER, citers, code]
                    total += votes[code]
                support = votes if total else tally.counts[row, REFERENCE, 0]
                winner = _winner(tally, row, support, tie_winners[row], references, citers)
                correct[references, citers] += winner == truth[row]


@inlined
def _voters(tally: Tally, row: int, role: int, depth: int, code: int) -> int:
    """The voters for one class in one role, where R or C is `depth`."""
    count = 0
    for band in range(len(tally.limits)):
        count += tally.counts[row, role, band, code] * (tally.limits[band] <= depth)
    return count


@inlined
def _winner(
    tally: Tally, row: int, support: Ints, wins_ties: int, references: int, citers: int
) -> int:
    """The class with the most votes. A tie goes to `wins_ties`, or to the nearest voter."""
    winner = 0
    for code in range(1, len(support)):
        if support[code] != support[winner]:
            winner = code if support[code] > support[winner] else winner
        elif wins_ties != NEAREST_VOTER:
            winner = code if code == wins_ties else winner
        elif support[code] > 0:
            ours = _nearest_voter(tally, row, code, references, citers)
            winner = (
                code if ours < _nearest_voter(tally, row, winner, references, citers) else winner
            )
    return winner


@inlined
def _nearest_voter(tally: Tally, row: int, code: int, references: int, citers: int) -> float:
    nearest = math.inf
    for band in range(len(tally.limits)):
        if tally.limits[band] <= references:
            nearest = min(nearest, tally.nearest[row, REFERENCE, band, code])
        if tally.limits[band] <= citers:
            nearest = min(nearest, tally.nearest[row, CITER, band, code])
    return nearest
