"""The normal and Student's distributions, for the intervals that every run reports.

SciPy has them too, but importing it takes longer than a small run.
"""

import math
from functools import lru_cache
from statistics import NormalDist

NORMAL = NormalDist()


@lru_cache(64)
def student_quantile(degrees: float, probability: float) -> float:
    """For at least one degree of freedom, and a probability of at least a half."""
    # The normal quantile lies below, and the curve is concave, so Newton's steps never overshoot.
    t, step = NORMAL.inv_cdf(probability), math.inf
    while step > 1e-10 * t:
        step = (probability - 0.5) / _density(t, degrees) - _area_over_density(t, degrees)
        t += step
    return t


def _density(t: float, degrees: float) -> float:
    half = (degrees + 1) / 2
    log = math.lgamma(half) - math.lgamma(degrees / 2) - half * math.log1p(t * t / degrees)
    return math.exp(log) / math.sqrt(degrees * math.pi)


def _area_over_density(t: float, degrees: float) -> float:
    """The probability between 0 and t, over the density at t, by the incomplete beta's series."""
    x, term, total, n = t * t / (degrees + t * t), t, 0.0, 0
    while total + term > total:
        total += term
        term *= x * (degrees + 1 + 2 * n) / (3 + 2 * n)
        n += 1
    return total
