"""The paper's seven filtering conditions, on squared distances. Each is true if it saves work.

Here a bag that ties with a voter votes too. So conditions 1, 5, 6 and 7 leave ties to be computed:
in a citer test, `ceiling` is the largest number below the distance to the query.
"""

from engine.runtime.compiled.decorators import inlined


@inlined
def condition_1(lower_bound: float, farthest_neighbour: float) -> bool:
    """LB(A, B) > H(A, T): bag B is not among the nearest neighbours of A."""
    return lower_bound > farthest_neighbour


@inlined
def condition_2(lower_bound: float, nearest_so_far: float) -> bool:
    """LB(a, b) ≥ d_cur(a, B): b is not the instance of B that is nearest to a."""
    return lower_bound >= nearest_so_far


@inlined
def condition_3(lower_bound: float, closest_so_far: float) -> bool:
    """LB(a, b) ≥ h_cur-min(A, B): this pair cannot lower the minimal Hausdorff distance."""
    return lower_bound >= closest_so_far


@inlined
def condition_4(upper_bound: float, largest_so_far: float) -> bool:
    """UB(a, b) ≤ h_cur-max(A, B): instance a cannot raise the maximal Hausdorff distance."""
    return upper_bound <= largest_so_far


@inlined
def condition_5(lower_bound: float, ceiling: float) -> bool:
    """LB(b, c) ≥ H_min(A, B): this pair cannot bring bag C closer to B than the query A is."""
    return lower_bound > ceiling


@inlined
def condition_6(upper_bound: float, to_query: float) -> bool:
    """UB(b, c) < H_min(A, B): this one pair makes bag C closer to B than the query A is."""
    return upper_bound < to_query


@inlined
def condition_7(largest_so_far: float, ceiling: float) -> bool:
    """h_cur-max(B, C) ≥ H_max(A, B): bag C is no closer to B than the query A is."""
    return largest_so_far > ceiling
