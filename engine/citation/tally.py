"""Collects votes, and turns them into answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..answers import Answers
from ..arrays import Bools, Floats, Ints
from ..compiled.decorators import inlined
from ..labels import Classes

REFERENCE, CITER = 0, 1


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


def decide(
    tally: Tally, rows: slice | Ints, references: int, citers: int, classes: Classes
) -> Answers:
    """The answers about some of the tally's queries. Every class has training bags."""
    counts, voting = tally.counts[rows], _voting_bands(tally, references, citers)
    votes = counts[:, voting].sum(axis=1)
    support = np.where(votes.any(axis=1, keepdims=True), votes, counts[:, REFERENCE, 0])
    leading = support == support.max(axis=1, keepdims=True)
    if len(classes) == 2:
        negative = 1 - classes.positive
        codes = np.where(leading[:, negative], negative, classes.positive)
    else:
        nearest = tally.nearest[rows][:, voting].min(axis=1, initial=np.inf)
        # With no voter, the leading classes are equally near, and the first of them wins.
        nearest[np.isinf(nearest)] = 0
        codes = np.where(leading, nearest, np.inf).argmin(axis=1)
    shares = support / support.sum(axis=1, keepdims=True)
    return Answers(classes.values, codes, shares, shares, votes)


def _voting_bands(tally: Tally, references: int, citers: int) -> Bools:
    return tally.limits <= np.array([[references], [citers]])


def only_classes(tally: Tally, rows: Ints, codes: Ints) -> Tally:
    """Some queries' part of a tally, without the classes that their training bags lack."""
    return Tally(tally.limits, tally.counts[rows][..., codes], tally.nearest[rows][..., codes])
