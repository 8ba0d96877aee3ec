"""Diverse Density's likelihood, and the quasi-Newton search for its maximum.

A concept is a point t and then its scales s, in one row. An instance's distance from it is
Σ s²(x − t)², and its chance of being positive is exp(−distance).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from engine.methods.compute.simd import LANES, aligned, lane_sum, load, splat, store
from engine.runtime.arrays import Bools, Floats, Ints, Singles
from engine.runtime.compiled.decorators import compiled, routine
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter

_HISTORY = 6  # the steps from which L-BFGS judges the curvature
_HALVINGS = 20
_TOLERANCE = 1e-5  # a smaller relative gain ends the search
_NEAREST = 1e-7  # added to each distance, so that no instance is certainly positive
_FAR = 30.0  # from here on, a bag's chance is the sum of its instances', to float64's precision
_NEGLIGIBLE = 1e-6  # an instance with a smaller factor is left out of the gradient


class Evidence(NamedTuple):
    """Bag i has the instances `values[rows[offsets[i]:offsets[i + 1]]]`."""

    values: Singles
    rows: Ints
    offsets: Ints
    positive: Bools


class Scratch(NamedTuple):
    odds: Floats  # per instance of a bag
    gradient: Singles
    trial: Singles
    direction: Singles
    moves: Singles  # the latest steps, in a ring
    changes: Singles  # of the gradient in each
    curvatures: Floats
    parts: Floats

    @classmethod
    def of(cls, length: int, largest_bag: int) -> Scratch:
        gradient, trial, direction = aligned((3, length), fill=0)
        moves, changes = aligned((2, _HISTORY, length), fill=0)
        curvatures, parts = np.zeros((2, _HISTORY))
        return cls(
            np.empty(largest_bag), gradient, trial, direction, moves, changes, curvatures, parts
        )


by_reference(Evidence)
by_reference(Scratch)


@routine
def _distance(values: Singles, row: int, concept: Singles) -> float:
    width, total = values.shape[1], splat(np.float32(0))
    for at in range(0, width, LANES):
        gap = (load(values, row * width + at) - load(concept, at)) * load(concept, width + at)
        total += gap * gap
    return float(lane_sum(total))


@routine
def _loss(evidence: Evidence, concept: Singles, odds: Floats, gradient: Singles) -> float:
    """Minus the logarithm of the likelihood. It also fills in the gradient."""
    values, width, loss = evidence.values, evidence.values.shape[1], 0.0
    for at in range(2 * width):
        gradient[at] = 0
    for bag in range(len(evidence.positive)):
        first, nearest = evidence.offsets[bag], math.inf
        size = evidence.offsets[bag + 1] - first
        for each in range(size):
            odds[each] = _distance(values, evidence.rows[first + each], concept) + _NEAREST
            nearest = min(nearest, odds[each])
        # A far positive bag's chance would underflow, so its distances are shifted into the loss.
        shift = max(nearest - _FAR, 0.0) if evidence.positive[bag] else 0.0
        against = 0.0  # the bag has no positive instance with the chance exp(-against)
        for each in range(size):
            if odds[each] > nearest + _FAR / 2:
                odds[each] = 0
            else:
                odds[each] = 1 / math.expm1(odds[each] - shift)
                against += math.log1p(odds[each])
        factor = -1.0
        if evidence.positive[bag]:
            factor = 1 / math.expm1(against)
            loss += math.log1p(factor) + shift
        else:
            loss += against
        for each in range(size):
            if abs(factor * odds[each]) > _NEGLIGIBLE:
                pull = splat(np.float32(factor * odds[each]))
                start = evidence.rows[first + each] * width
                for at in range(0, width, LANES):
                    gap = load(values, start + at) - load(concept, at)
                    store(gradient, at, load(gradient, at) + pull * gap)
                    store(gradient, width + at, load(gradient, width + at) + pull * gap * gap)
    for at in range(width):
        gradient[at] *= -2 * concept[width + at] * concept[width + at]
        gradient[width + at] *= 2 * concept[width + at]
    return loss


@routine
def _dot(left: Singles, right: Singles) -> float:
    total = splat(np.float32(0))
    for at in range(0, len(left), LANES):
        total += load(left, at) * load(right, at)
    return float(lane_sum(total))


@routine
def _combine(target: Singles, a: float, left: Singles, b: float, right: Singles) -> None:
    """target = a × left + b × right."""
    first, second = splat(np.float32(a)), splat(np.float32(b))
    for at in range(0, len(target), LANES):
        store(target, at, first * load(left, at) + second * load(right, at))


@routine
def _choose_direction(scratch: Scratch, known: int) -> None:
    """L-BFGS's two loops, after `known` steps. The very first step has the length 0.1."""
    direction, gradient = scratch.direction, scratch.gradient
    _combine(direction, -1.0, gradient, 0.0, gradient)
    oldest, scale = max(known - _HISTORY, 0), 0.1 / math.sqrt(_dot(gradient, gradient) + 1e-30)
    for step in range(known - 1, oldest - 1, -1):
        at = step % _HISTORY
        scratch.parts[at] = _dot(scratch.moves[at], direction) / scratch.curvatures[at]
        _combine(direction, 1.0, direction, -scratch.parts[at], scratch.changes[at])
        if step == known - 1:
            scale = scratch.curvatures[at] / _dot(scratch.changes[at], scratch.changes[at])
    _combine(direction, scale, direction, 0.0, direction)
    for step in range(oldest, known):
        at = step % _HISTORY
        back = _dot(scratch.changes[at], direction) / scratch.curvatures[at]
        _combine(direction, 1.0, direction, scratch.parts[at] - back, scratch.moves[at])


@compiled
def climb(
    evidence: Evidence, concept: Singles, steps: int, scratch: Scratch, meter: Meter
) -> float:
    """Moves the concept to a higher likelihood, and gives minus the logarithm of that."""
    gradient, trial, direction = scratch.gradient, scratch.trial, scratch.direction
    loss, known = _loss(evidence, concept, scratch.odds, gradient), 0
    for _ in range(steps):
        _choose_direction(scratch, known)
        slope, length, at = _dot(gradient, direction), 1.0, known % _HISTORY
        move, change, lower = scratch.moves[at], scratch.changes[at], loss
        for halving in range(_HALVINGS + 1):
            if halving == _HALVINGS or not slope < 0 or stopped(meter):
                return loss
            _combine(trial, 1.0, concept, length, direction)
            lower = _loss(evidence, trial, scratch.odds, change)
            if lower <= loss + 1e-4 * length * slope:
                break
            length /= 2
        _combine(move, 1.0, trial, -1.0, concept)
        _combine(concept, 1.0, trial, 0.0, trial)
        _combine(change, 1.0, change, -1.0, gradient)
        _combine(gradient, 1.0, gradient, 1.0, change)
        scratch.curvatures[at] = _dot(move, change)
        known = known + 1 if scratch.curvatures[at] > 1e-12 else 0
        loss, gain = lower, loss - lower
        if gain < _TOLERANCE * (1 + loss):
            break
    return loss


@compiled
def find_nearest(
    values: Singles, offsets: Ints, concept: Singles, rows: Ints, distances: Floats
) -> None:
    """Fills in each bag's nearest instance, and its distance."""
    for bag in range(len(rows)):
        rows[bag], distances[bag] = offsets[bag], math.inf
        for row in range(offsets[bag], offsets[bag + 1]):
            distance = _distance(values, row, concept)
            if distance < distances[bag]:
                rows[bag], distances[bag] = row, distance
