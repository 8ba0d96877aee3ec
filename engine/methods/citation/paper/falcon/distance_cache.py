"""Computes and counts the distances between instances, and caches them for reuse."""

from typing import NamedTuple

import numpy as np

from engine.methods.citation.core.distance import Bags, squared_distance
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import inlined
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from .landmarks import Landmarks
from .trace import Trace, note_distance


@by_reference
class Filtered(NamedTuple):
    """What one thread needs to measure bags with FALCON's filters."""

    bags: Bags
    maximal: bool
    landmarks: Landmarks
    # A direct-mapped cache. All pairs between two bags of up to 256 instances fit at once.
    keys: Ints
    distances: Floats
    stride: int
    trace: Trace


@inlined
def between(measure: Filtered, p: int, q: int, category: Counter, meter: Meter) -> float:
    """The squared distance between the instances at two places. Counts only if it computes."""
    low, high = min(p, q), max(p, q)
    slot = (low * measure.stride + high) & (len(measure.keys) - 1)
    key = low * len(measure.landmarks.instances) + high
    if measure.keys[slot] != key:
        instances, at = measure.bags.instances, measure.landmarks.instances
        measure.distances[slot] = squared_distance(instances, at[p], instances, at[q])
        measure.keys[slot] = key
        meter.counts[category] += 1
        note_distance(measure.trace, p, q, measure.distances[slot])
    return np.float64(measure.distances[slot])
