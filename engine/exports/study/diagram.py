"""The critical-difference diagram, laid out once for the window and for SVG."""

import math

from engine.documents import LEFT, RIGHT, Diagram, Label, Stroke
from engine.evaluation.study.standings import Standings

TITLE = "Critical-difference diagram"
READING = (
    "Each method hangs from its mean rank, and 1 is best. Those joined by a bar do not differ."
)


def alike(ranks: list[float], critical: float) -> list[tuple[float, float]]:
    """The longest stretches of the ascending ranks within which no two differ."""
    first_to_reach: dict[int, int] = {}
    for start, low in enumerate(ranks):
        first_to_reach.setdefault(sum(rank - low < critical for rank in ranks) - 1, start)
    return [(ranks[start], ranks[end]) for end, start in first_to_reach.items() if start < end]


def rank_diagram(standings: Standings) -> Diagram | None:
    """None if there are too few methods or data sets for Nemenyi's test."""
    critical, titles = standings.overall.critical_difference, standings.study.titles
    if critical is None:
        return None
    ranked = sorted(standings.ranks.items(), key=lambda pair: pair[1])
    count, axis = len(ranked), 2.6

    def across(rank: float) -> float:
        return (rank - 1) / max(count - 1, critical)

    strokes = [
        Stroke([(0, 0.75), (0, 1), (across(1 + critical), 1), (across(1 + critical), 0.75)]),
        Stroke([(0, axis), (across(count), axis)]),
    ]
    labels = [Label(across(1 + critical / 2), 0.4, f"Critical difference: {critical:.2f}")]
    labels.append(Label(-0.04, axis - 0.8, "Mean rank", RIGHT))
    for tick in range(1, count + 1, math.ceil(count / 12)):
        strokes.append(Stroke([(across(tick), axis - 0.25), (across(tick), axis)]))
        labels.append(Label(across(tick), axis - 0.8, str(tick)))
    # Nemenyi's test follows only a significant Friedman's test.
    reach = critical if standings.overall.is_significant else math.inf
    depth = axis
    for low, high in alike([rank for _, rank in ranked], reach):
        depth += 0.4
        strokes.append(Stroke([(across(low) - 0.005, depth), (across(high) + 0.005, depth)], True))
    on_the_left = math.ceil(count / 2)
    for place, (name, rank) in enumerate(ranked):
        row, edge, anchor = (place, -0.02, RIGHT)
        if place >= on_the_left:
            row, edge, anchor = (count - 1 - place, 1.02, LEFT)
        x, y = across(rank), depth + 0.8 + row
        strokes.append(Stroke([(x, axis), (x, y), (edge, y)]))
        labels.append(Label(edge, y, f"{titles[name]}: {rank:.2f}", anchor))
    return Diagram(TITLE, strokes, labels, depth + 0.5 + on_the_left)
