"""The figures beside FAMER's plane: histograms, the settling mean, and one bag's scores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from engine.runtime.arrays import Array, Floats, Ints
from milgui.gui.state.wording import class_name, count
from milgui.gui.widgets.layout import LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import hue, term, write
from milgui.gui.widgets.theme import colour
from .famer_drawing import SHARED
from .sketch import Sketch

if TYPE_CHECKING:
    from engine.methods.famer.in_the_plane import Comparison, OpenFamer

_MOST_DOTS = 128  # of single hashes


class _Row(NamedTuple):
    """Of bars, one per bin."""

    name: str
    values: Array
    role: str
    tallest: float  # the value that fills the row


def draw_classes(
    painter: QPainter, area: QRectF, sketch: Sketch, counts: Ints, weights: Floats | None
) -> None:
    rows = [
        _Row(str(name), counts[code], hue(code), counts.max())
        for code, name in enumerate(sketch.classes[:5])
    ]
    if weights is not None:
        rows.append(_Row("weight", weights, "grey", weights.max()))
    _draw_bins(painter, area, rows, counts.sum(axis=0))


def draw_comparison(
    painter: QPainter,
    area: QRectF,
    sketch: Sketch,
    pair: tuple[int, int],
    compared: Comparison,
    kernel_value: float | None,
) -> None:
    """With a kernel value, also the weights and the arithmetic that leads to it."""
    tallest = max(compared.first.max(), compared.second.max())
    first, second = (
        _Row(f"{sign}{sketch.bags.ids[bag]}", counts, hue(sketch.codes[bag]), tallest)
        for sign, bag, counts in (
            ("bag ", pair[0], compared.first),
            ("× bag ", pair[1], compared.second),
        )
    )
    shared = compared.first * compared.second
    rows = [first, second, _Row("= pairs", shared, SHARED, shared.max())]
    if kernel_value is not None:
        weights = _Row("× weight", compared.weights, "grey", compared.weights.max())
        rows = [
            first,
            weights,
            second,
            _Row("=", compared.products, SHARED, compared.products.max()),
        ]
        line, share = painter.fontMetrics().height(), f"{compared.share:.3f}"
        area = area.adjusted(0, 0, 0, -2.4 * line)
        below = QRectF(area.left(), area.bottom() + 0.3 * line, area.width(), line)
        write(
            painter,
            below,
            f"Share: {compared.products.sum():.2f} ÷ {count(compared.n_pairs)} pairs = {share}",
            "text",
            LEFT,
        )
        formula = f"Value: exp(−γ) + (1 − exp(−γ)) × {share} = {kernel_value:.3f}"
        write(painter, below.translated(0, 1.1 * line), formula, "accent", LEFT)
    _draw_bins(painter, area, rows, compared.first + compared.second + tallest * shared)


def _draw_bins(painter: QPainter, area: QRectF, rows: Sequence[_Row], importance: Ints) -> None:
    """Rows of bars over the bins that are in use or, if they are too many, the most important."""
    metrics = painter.fontMetrics()
    line, advance = metrics.height(), metrics.horizontalAdvance
    margin = min(max(advance(row.name) for row in rows) + line, area.width() / 3)
    used = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
    bins = np.sort(used[: max(1, int((area.width() - margin) / (advance("0.00") + 4)))])
    width = min((area.width() - margin) / len(bins), 4 * line)
    decimals = 3 if width > advance("00.000") else 2
    height = (area.height() - 1.2 * line) / len(rows)
    for place, row in enumerate(rows):
        floor = area.top() + (place + 1) * height
        write(painter, QRectF(area.left(), floor - line, margin - 6, line), row.name, "text", LEFT)
        painter.fillRect(
            QRectF(area.left() + margin, floor, width * len(bins), 1), colour("outline")
        )
        for column, value in enumerate(row.values[bins].tolist()):
            left, rise = (
                area.left() + margin + column * width,
                max(height - 1.35 * line, 2) * value / (row.tallest or 1),
            )
            painter.fillRect(
                QRectF(left + 0.16 * width, floor - rise, 0.68 * width, rise), colour(row.role)
            )
            text = (
                f"{value:.{decimals}f}" if isinstance(value, float) and value else count(int(value))
            )
            write(
                painter,
                QRectF(left - 4, floor - rise - line, width + 8, line),
                text,
                "text" if value else "disabled",
            )
    foot = QRectF(area.left(), area.bottom() - line, margin - 6, line)
    write(painter, foot, "bin" if len(bins) == len(used) else "top bins", "muted", LEFT)
    for column, code in enumerate(bins.tolist()):
        write(
            painter,
            QRectF(area.left() + margin + column * width, foot.top(), width, line),
            str(code),
            "muted",
        )


def draw_settling(painter: QPainter, area: QRectF, by_hash: Floats) -> None:
    """Each hash's value, and their running mean within two standard errors of where it ends."""
    line, total = painter.fontMetrics().height(), len(by_hash)
    plot = area.adjusted(2.6 * line, 1.5 * line, -0.5 * line, -2.1 * line)
    numbers = np.arange(1, total + 1)
    means, errors = by_hash.cumsum() / numbers, 2 * by_hash.std() / np.sqrt(numbers)
    low, high = by_hash.min(), max(means[-1] + errors[0], means.max(), by_hash.min() + 1e-3)
    # Evenly spaced on the logarithmic axis, since a thousand points would only be slow to paint.
    shown = np.unique(np.geomspace(1, total, 150).round().astype(np.int64)) - 1

    def points(places: Ints, values: Floats) -> list[QPointF]:
        across = plot.left() + plot.width() * np.log(places + 1) / math.log(max(total, 2))
        down = plot.bottom() - plot.height() * ((values - low) / (high - low)).clip(0, 1)
        return list(map(QPointF, across.tolist(), down.tolist()))

    top = QRectF(area.left(), area.top(), area.width(), line)
    above = int((by_hash > high).sum())
    write(painter, top, f"● one hash ({above} higher)" if above else "● one hash", "muted", LEFT)
    error = f" ± {errors[-1]:.3f}" if total >= 8 else ""
    write(painter, top, f"— the mean so far: {means[-1]:.3f}{error}", "accent", RIGHT)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour("accent", 34))
    edges = [points(shown, means[-1] + sign * errors[shown]) for sign in (1, -1)]
    painter.drawPolygon(QPolygonF(edges[0] + edges[1][::-1]))
    painter.setBrush(colour("disabled", 170))
    dots = np.flatnonzero(by_hash[:_MOST_DOTS] <= high)
    for at in points(dots, by_hash[dots]):
        painter.drawEllipse(at, 2.2, 2.2)
    painter.setPen(QPen(colour("accent"), 2.2))
    painter.drawPolyline(points(shown, means[shown]))
    painter.fillRect(QRectF(plot.left(), plot.bottom() + 3, plot.width(), 1), colour("outline"))
    for value, y in ((low, plot.bottom()), (high, plot.top())):
        write(
            painter,
            QRectF(area.left(), y - line / 2, 2.4 * line, line),
            f"{value:.2f}",
            "muted",
            LEFT,
        )
    ticks = 4 ** np.arange(int(math.log(total, 4) + 1e-9) + 1)
    for tick, at in zip(ticks, points(ticks - 1, np.full(len(ticks), low)), strict=True):
        left = min(at.x() - 1.5 * line, area.right() - 2.7 * line)
        write(painter, QRectF(left, at.y() + 4, 3 * line, line), count(int(tick)), "muted")
    write(
        painter,
        QRectF(plot.left(), area.bottom() - line, plot.width(), line),
        "Number of hashes",
        "muted",
    )


def draw_terms(painter: QPainter, area: QRectF, sketch: Sketch, bag: int, famer: OpenFamer) -> None:
    """What each instance of a bag adds to the decision for the bag's own class."""
    line, code = painter.fontMetrics().height(), int(sketch.codes[bag])
    terms, decision = famer.instance_terms(bag)
    order = np.argsort(-np.abs(terms), kind="stable")[
        : max(1, int(area.height() / (1.1 * line)) - 2)
    ]
    members = sketch.members(bag)
    named = [
        (sketch.names.instance(members[each]), terms[each])
        for each in sorted(order, key=lambda each: -terms[each])
    ]
    named.append(
        ("Start" if len(order) == len(terms) else "The rest", decision - terms[order].sum())
    )
    pitch = min(area.height() / (len(named) + 1), 1.6 * line)
    row = QRectF(area.left(), area.top(), area.width(), pitch)
    name, favoured = sketch.bags.ids[bag], class_name(sketch.classes[code])
    title = f"Bag {name}’s decision value for {favoured}: {term(decision)}"
    write(painter, row, title, "muted", LEFT)
    values = [value for _, value in named]
    low, high = min(0, *values), max(0, *values)
    scale = 0.56 * area.width() / (high - low or 1)
    zero = area.left() + 0.24 * area.width() - low * scale
    against = hue(1 - code) if len(sketch.classes) == 2 else "disabled"
    for name, value in named:
        row.translate(0, pitch)
        write(painter, QRectF(row.left(), row.top(), 0.23 * row.width(), pitch), name, "text", LEFT)
        bar = QRectF(zero, row.top() + 0.2 * pitch, value * scale, 0.6 * pitch).normalized()
        painter.fillRect(bar, colour(hue(code) if value > 0 else against))
        write(painter, row, term(value), "text", RIGHT)
    painter.setPen(QPen(colour("outline"), 1))
    painter.drawLine(QLineF(zero, area.top() + pitch, zero, row.bottom()))
