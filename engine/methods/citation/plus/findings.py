"""Passes what the search around one training bag has found on to the searches after it.

A finished search has the exact distance to each of its neighbours, and shows that every other bag
is beyond its radius. Near bags mostly need each other, so that saves about a third of the work.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from engine.methods.citation.core.neighbours import Neighbours, offer, radius
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.atomics import atomic_add, atomic_load, atomic_swap
from engine.runtime.compiled.decorators import inlined, routine
from engine.runtime.compiled.references import by_reference

INBOX = 16  # distances that one bag can be sent


@by_reference
class Findings(NamedTuple):
    """The threads share all but `known`."""

    # Per bag, an inbox:
    sent: Ints  # how many distances, including those that did not fit
    senders: Ints  # -1 until the distance has been written
    distances: Floats
    # Per bag, once its search has ended:
    radii: Floats
    turns: Ints  # how many had ended before it
    ended: Ints  # one number: how many searches have
    known: Ints  # one number: the turns before it are all in the present search's inbox

    @classmethod
    def among(cls, n_bags: int) -> Findings:
        inboxes = np.full((n_bags, INBOX), -1), np.empty((n_bags, INBOX))
        sent, ended, known = (np.zeros(size, np.int64) for size in (n_bags, 1, 1))
        return cls(sent, *inboxes, np.empty(n_bags), np.full(n_bags, n_bags), ended, known)

    def for_one_thread(self) -> Findings:
        return self._replace(known=np.zeros(1, np.int64))


@routine
def recall(findings: Findings, bag: int, near: Neighbours) -> None:
    """Begin a search by offering the distances that were sent to its bag."""
    ended = atomic_load(findings.ended, 0)  # first, so that all which these have sent is counted
    sent = atomic_load(findings.sent, bag)
    findings.known[0] = ended if sent <= INBOX else 0
    for place in range(min(sent, INBOX)):
        sender = atomic_load(findings.senders[bag], place)
        if sender >= 0:
            offer(near, sender, findings.distances[bag, place])


@routine
def pass_on(findings: Findings, bag: int, near: Neighbours, count: int) -> None:
    """End a search, whose `count` neighbours are sorted."""
    for place in range(count):
        other = near.bags[place]
        free = atomic_add(findings.sent, other, 1)
        if free < INBOX:
            findings.distances[other, free] = near.distances[place]
            atomic_swap(findings.senders[other], free, bag)
    findings.radii[bag] = radius(near)
    findings.turns[bag] = atomic_add(findings.ended, 0, 1)


@inlined
def known_beyond(findings: Findings, near: Neighbours, other: int) -> float:
    """A distance that the other bag is beyond, or -1. It is infinite if the bag was recalled.

    So a search can skip the bag if this is at least its radius.
    """
    at = np.uint64(other)
    if findings.known[0] == 0 or findings.turns[at] >= findings.known[0]:
        return -1.0
    return math.inf if near.best[at] <= findings.radii[at] else np.float64(findings.radii[at])
