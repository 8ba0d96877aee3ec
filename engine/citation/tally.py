"""Collects votes, and turns them into answers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..answers import Answers
from ..arrays import Floats, Ints
from ..compiled.decorators import inlined, kernel
from ..labels import Classes

REFERENCE, CITER = 0, 1
NEAREST_VOTER = -1  # in place of the class that wins a tie


class Tally(NamedTuple):
    """Voters per query, role, band of ranks and class.

    A voter's rank is the number of bags that are strictly closer, so it votes for every R or C
    above its rank. Band i ends below rank `limits[i]`, and one tally answers each of its limits.
    """

    limits: Ints
    counts: Ints
    nearest: Floats  # the smallest squared distance among those counted

    @classmethod
    def empty(cls, n_queries: int, n_classes: int, depths: Iterable[int]) -> Tally:
        # Rank 0 always has a band, since the closest bags decide when nobody votes.
        limits = np.array(sorted({1, *depths} - {0}), np.int64)
        shape = (n_queries, 2, len(limits), n_classes)
        return cls(limits, np.zeros(shape, np.int64), np.full(shape, np.inf))


def merged(tallies: Sequence[Tally]) -> Tally:
    """Adds the others, from other threads, into the first."""
    total = tallies[0]
    for tally in tallies[1:]:
        np.add(total.counts, tally.counts, out=total.counts)
        np.minimum(total.nearest, tally.nearest, out=total.nearest)
    return total


@inlined
def cast_vote(tally: Tally, query: int, role: int, rank: int, code: int, distance: float) -> None:
    band = 0
    while rank >= tally.limits[band]:
        band += 1
    tally.counts[query, role, band, code] += 1
    tally.nearest[query, role, band, code] = min(tally.nearest[query, role, band, code], distance)


def tie_winner(classes: Classes) -> int:
    return 1 - classes.positive if len(classes) == 2 else NEAREST_VOTER


def decide(
    tally: Tally, first_row: int, tie_winners: Ints, references: int, citers: int, classes: Classes
) -> Answers:
    """The answers about as many queries as there are `tie_winners`."""
    shape = (len(tie_winners), len(classes))
    votes, shares, codes = np.empty(shape, np.int64), np.empty(shape), np.empty(shape[0], np.int64)
    _decide(tally, first_row, tie_winners, references, citers, votes, shares, codes)
    return Answers(classes.values, codes, shares, shares, votes)


@kernel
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
    n_classes = votes.shape[1]
    for query in range(len(codes)):
        row, total = first_row + query, 0
        for code in range(n_classes):
            count = 0
            for band in range(len(tally.limits)):
                count += tally.counts[row, REFERENCE, band, code] * (
                    tally.limits[band] <= references
                )
                count += tally.counts[row, CITER, band, code] * (tally.limits[band] <= citers)
            votes[query, code] = count
            total += count
        nobody_votes, winner, most = total == 0, 0, -1
        for code in range(n_classes):
            support = votes[query, code]
            if nobody_votes:
                support = tally.counts[row, REFERENCE, 0, code]
                total += support
            shares[query, code] = support
            if support > most:
                winner, most = code, support
            elif support == most and tie_winners[query] == code:
                winner = code
            elif support == most and tie_winners[query] == NEAREST_VOTER:
                ours = _nearest_voter(tally, row, code, references, citers)
                if ours < _nearest_voter(tally, row, winner, references, citers):
                    winner = code
        codes[query] = winner
        for code in range(n_classes):
            shares[query, code] /= total


@inlined
def _nearest_voter(tally: Tally, row: int, code: int, references: int, citers: int) -> float:
    nearest = math.inf
    for band in range(len(tally.limits)):
        if tally.limits[band] <= references:
            nearest = min(nearest, tally.nearest[row, REFERENCE, band, code])
        if tally.limits[band] <= citers:
            nearest = min(nearest, tally.nearest[row, CITER, band, code])
    return nearest
