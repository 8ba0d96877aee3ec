"""Estimates how many boxes on a grid hold an instance of each of two bags.

On the marks 0 to s of a feature, a box that holds x has x + 1 places for its lower side and
s − x + 1 for its upper one. An instance's *room* is the logarithms of these. The boxes that hold
two instances then number exp(Σ min(room of one, room of the other)). As one side's room rises
where the other's falls, that sum is also both instances' upper rooms plus Σ min(lower − upper),
which takes half the work.

Added up over all pairs, a box with a instances of one bag and b of the other counts ab times. So
the estimate is that sum times the mean of 1 / ab, over boxes drawn around pairs.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from engine.methods.compute.simd import LANES, aligned, at_most, lane_sum, load, minimum, splat
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .sample import padded

_NEGLIGIBLE = 16.0  # a pair with exp(-this) of the most boxes so far adds nothing
_ROWS_AT_ONCE = 16  # of the other bag, which stay in the cache
_CHANCES = 4093  # random numbers for choosing pairs, used in a ring


class Draws(NamedTuple):
    """Uniform random numbers from 0 to 1. All pairs of bags use the same, in any order."""

    sides: Singles  # draws x room, as logarithms
    chances: Floats

    @classmethod
    def of(cls, count: int, n_features: int, seed: int) -> Draws:
        random, sides = np.random.default_rng(seed), aligned((count, room_width(n_features)))
        sides[:] = -random.standard_exponential(sides.shape)
        return cls(sides, 1 - random.random(_CHANCES))


class _Pairs(NamedTuple):
    """Per draw, its pair so far, and the sum at which a later pair takes its place."""

    ours: Ints
    theirs: Ints
    due: Floats


by_reference(Draws)
by_reference(_Pairs)


def room_width(n_features: int) -> int:
    return 3 * padded(n_features) + LANES


def room_of(marks: Ints, top: int) -> Singles:
    """Per instance, each padded: lower − upper room; lower room; upper room; the sum of that."""
    count, logs = marks.shape[1], np.log(np.arange(1, top + 2)).astype(np.float32)
    room = aligned((len(marks), room_width(count)), fill=0)
    lower, upper = logs[marks], logs[top - marks]
    for part, values in enumerate((lower - upper, lower, upper)):
        room[:, part * padded(count) :][:, :count] = values
    room[:, -1] = upper.sum(axis=1, dtype=np.float64)
    return room


def log_counts(
    ours: Singles, theirs: Singles, offsets: Ints, draws: Draws, worker: Workers
) -> tuple[Floats, Ints]:
    """For our bag and each of theirs: the logarithm of the count, and our instance in each draw."""
    count = len(draws.sides)
    logs, drawn = np.empty(len(offsets) - 1), np.zeros((len(offsets) - 1, count), np.int64)
    pairs = _Pairs(np.zeros(count, np.int64), np.zeros(count, np.int64), np.empty(count))
    _count(ours, theirs, offsets, draws, pairs, logs, drawn, worker.meter())
    worker.monitor.check()
    return logs, drawn


@inlined
def _four_logs(ours: Singles, p: int, theirs: Singles, q: int) -> tuple[float, ...]:
    """The log of the number of boxes around p and each of four instances, from q on.

    Four independent sums keep the processor busy.
    """
    width, last = ours.shape[1], len(theirs) - 1
    second, third, fourth = min(q + 1, last), min(q + 2, last), min(q + 3, last)
    a = b = c = d = splat(np.float32(0))
    for at in range(0, (width - LANES) // 3, LANES):
        room = load(ours, p * width + at)
        a += minimum(room, load(theirs, q * width + at))
        b += minimum(room, load(theirs, second * width + at))
        c += minimum(room, load(theirs, third * width + at))
        d += minimum(room, load(theirs, fourth * width + at))
    own = ours[p, width - 1]
    return (
        lane_sum(a) + own + theirs[q, width - 1],
        lane_sum(b) + own + theirs[second, width - 1],
        lane_sum(c) + own + theirs[third, width - 1],
        lane_sum(d) + own + theirs[fourth, width - 1],
    )


@routine
def _draw_pairs(
    ours: Singles, theirs: Singles, chances: Floats, pairs: _Pairs, meter: Meter
) -> float:
    """Draw pairs in proportion to their boxes, in one pass. Returns the log of all pairs' sum."""
    unit, total, soonest, used = -math.inf, 0.0, 0.0, 0  # sums are in units of exp(unit)
    for draw in range(len(pairs.due)):
        pairs.due[draw] = 0
    for start in range(0, len(theirs), _ROWS_AT_ONCE):
        for p in range(len(ours)):
            if stopped(meter):
                return 0.0
            for q in range(start, min(start + _ROWS_AT_ONCE, len(theirs)), 4):
                logs = _four_logs(ours, p, theirs, q)
                for step in range(min(4, len(theirs) - q)):
                    if logs[step] < unit - _NEGLIGIBLE:
                        continue
                    if logs[step] > unit:
                        shrink, unit = math.exp(unit - logs[step]), logs[step]
                        total, soonest = total * shrink, soonest * shrink
                        for draw in range(len(pairs.due)):
                            pairs.due[draw] *= shrink
                    total += math.exp(logs[step] - unit)
                    if total > soonest:
                        soonest = math.inf
                        for draw in range(len(pairs.due)):
                            if total > pairs.due[draw]:
                                pairs.ours[draw], pairs.theirs[draw] = p, q + step
                                pairs.due[draw], used = total / chances[used % _CHANCES], used + 1
                            soonest = min(soonest, pairs.due[draw])
    return unit + math.log(total)


@routine
def _inside(bag: Singles, first: Singles, second: Singles, sides: Singles) -> int:
    """How many of its instances lie in the random box around two."""
    width, count = bag.shape[1], len(bag)
    for row in range(len(bag)):
        for at in range((width - LANES) // 3, width - LANES, LANES):
            needed = minimum(load(first, at), load(second, at)) + load(sides, at)
            if at_most(needed, load(bag, row * width + at)) != 2**LANES - 1:
                count -= 1
                break
    return count


@compiled
def _count(
    ours: Singles,
    others: Singles,
    offsets: Ints,
    draws: Draws,
    pairs: _Pairs,
    logs: Floats,
    drawn: Ints,
    meter: Meter,
) -> None:
    for bag in range(len(logs)):
        theirs = others[offsets[bag] : offsets[bag + 1]]
        total, mean = _draw_pairs(ours, theirs, draws.chances, pairs, meter), 0.0
        for draw in range(len(pairs.due)):
            if stopped(meter):
                return
            p, q, sides = ours[pairs.ours[draw]], theirs[pairs.theirs[draw]], draws.sides[draw]
            mean += 1 / (_inside(ours, p, q, sides) * _inside(theirs, p, q, sides) * len(pairs.due))
            drawn[bag, draw] = pairs.ours[draw]
        logs[bag] = total + math.log(mean)
