"""The paper's bounds. Each takes plain distances and returns a bound on a squared one.

They are widened so that they hold for distances as computed, not only as defined.
"""

from engine.methods.citation.core.distance import UNDERFLOW
from engine.runtime.compiled.decorators import inlined

# A computed distance is within (features / 16 + 4) rounding steps of the true one. This covers
# that, on both sides of an inequality, for up to ten million features.
_RELATIVE_ERROR = 2.0**-30


@inlined
def at_least(side: float, others: float) -> float:
    """Formulas 5 and 6, left side: d(a, d) ≥ d(a, b) − (d(b, c) + d(c, d))."""
    gap = max(side - others - _RELATIVE_ERROR * (side + others) - UNDERFLOW, 0.0)
    return gap * gap


@inlined
def at_most(others: float) -> float:
    """Formulas 5, 6 and 10, right side: d(a, d) ≤ d(a, b) + d(b, c) + d(c, d)."""
    path = others * (1 + _RELATIVE_ERROR) + UNDERFLOW
    return path * path


@inlined
def lemma_3_2(between_anchors: float, radius_a: float, radius_b: float) -> float:
    """H_min(A, B) ≥ d(a₁, b₁) − max d(a₁, a) − max d(b₁, b), where a₁ and b₁ are the anchors."""
    return at_least(between_anchors, radius_a + radius_b)


@inlined
def lemma_3_3(between_anchors: float, radius_a: float, radius_b: float) -> float:
    """H_max(A, B) ≥ d(a₁, b₁) − min(max d(a₁, a), max d(b₁, b))."""
    return at_least(between_anchors, min(radius_a, radius_b))


@inlined
def lemma_3_4(first_to_landmark: float, second_to_landmark: float) -> float:
    """d(a, b) ≥ |d(a, c) − d(b, c)|, for a landmark c of either instance. This is formula 9."""
    return at_least(
        max(first_to_landmark, second_to_landmark), min(first_to_landmark, second_to_landmark)
    )
