"""Draws one moment of FALCON's query: in the plane, and in the figure beside it."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from engine.methods.citation.explaining.skips import Skip
from engine.methods.citation.paper.falcon.proofs import Proof
from engine.runtime.arrays import Bools, Ints
from engine.runtime.counters import CONDITIONS
from milgui.gui.state.skip_words import CONDITION_WORDS
from milgui.gui.state.wording import count
from milgui.gui.widgets.layout import LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import write
from milgui.gui.widgets.plots.falcon_figures import (
    GAUGE_LINES,
    KNOWN,
    THRESHOLD,
    SkipDrawing,
    draw_entry,
    draw_gauge,
    draw_heap,
    draw_tag,
)
from milgui.gui.widgets.theme import colour
from .falcon_story import Moment, Phase
from .plane import Plane

_MOST_LINES = 600  # more would only be a blot, and slow to paint


def draw_moment(painter: QPainter, plane: Plane, moment: Moment) -> None:
    step, skip, query = moment.step, moment.skip, moment.query
    trace = moment.story.recording.trace
    marks = trace.landmarks
    landmarks = marks.instances[marks.group_starts[:-1]]
    lit = {step.asker, step.bag} if step else set(range(len(plane.sketch.bags)))
    plane.draw_outlines(painter, lit, query)
    if moment.phase is Phase.LANDMARKS:
        spokes = np.column_stack(
            [np.repeat(landmarks, np.diff(marks.group_starts)), marks.instances]
        )
        plane.draw_pairs(painter, spokes, QPen(colour(KNOWN), 1.5))
    if step:
        plane.draw_pairs(
            painter, skipped_pairs(moment)[:_MOST_LINES], QPen(colour("disabled", 130), 1)
        )
    faint = skip is not None or moment.phase is Phase.VERDICT
    measured = trace.measured(moment.trace_rows)[:_MOST_LINES]
    plane.draw_pairs(
        painter, measured, QPen(colour(KNOWN, 80 if faint else 255), 1 if faint else 1.4)
    )
    if skip is None or skip.proof is Proof.REMEMBERED:
        plane.draw_instances(painter, lit, query, set(landmarks.tolist()))
        plane.draw_names(painter, lit, query)
        return
    pivot, first, second = (plane.points[each] for each in (skip.pivot, skip.first, skip.second))
    view = plane.viewport
    drawing = SkipDrawing(skip, pivot, first, second, view.scale, view.rect.center())
    if skip.first_radius == 0:  # it shows on which side of the threshold the other end lies
        plane.draw_circle(painter, skip.first, skip.limit, QPen(colour(THRESHOLD, 190), 1.3))
    drawing.draw_lines(painter)
    plane.draw_instances(painter, lit, query, set(landmarks.tolist()))
    plane.draw_names(painter, lit, query, without=lit)
    drawing.draw_lengths(painter)
    _name_corners(painter, plane, skip)


def skipped_pairs(moment: Moment) -> Ints:
    """The pairs of instances that this step's skips cover so far, and that were never measured."""
    trace, size = moment.story.recording.trace, moment.story.sketch.bags.n_instances
    covered: Bools = np.zeros((size, size), bool)
    for skip in map(trace.skip, trace.skip_rows(moment.trace_rows)):
        covered[np.ix_(skip.firsts, skip.seconds)] = True
    covered |= covered.T
    firsts, seconds = trace.measured(range(moment.trace_rows.stop)).T
    covered[firsts, seconds] = covered[seconds, firsts] = False
    return np.argwhere(np.triu(covered))


def _name_corners(painter: QPainter, plane: Plane, skip: Skip) -> None:
    corners = sorted({skip.pivot, skip.first, skip.second})
    middle = plane.pixels[corners].mean(axis=0)
    for corner in corners:
        name, away = plane.sketch.names.instance(corner), plane.pixels[corner] - middle
        half = np.array([painter.fontMetrics().horizontalAdvance(name), plane.line]) / 2
        at = plane.pixels[corner] + away / (np.linalg.norm(away) or 1) * (
            half + 2.4 * plane.dot_radius
        )
        draw_tag(painter, QPointF(*at), name, "text")


def draw_side_figure(painter: QPainter, area: QRectF, moment: Moment) -> None:
    line = painter.fontMetrics().height()
    _draw_cost(
        painter, QRectF(area.left(), area.bottom() - 1.5 * line, area.width(), 1.5 * line), moment
    )
    area = area.adjusted(0, 0, 0, -1.8 * line)
    if moment.step is None:
        _draw_conditions(painter, area, moment)
        return
    draw_gauge(painter, area, moment.reading)
    area = area.adjusted(0, (GAUGE_LINES + 0.3) * line, 0, 0)
    settings, ids = moment.story.settings, moment.story.sketch.bags.ids
    is_test = moment.phase is Phase.CITER_TEST
    title = f"{ids[moment.step.asker]}’s heap, farthest on top" if is_test else "The nearest so far"
    write(painter, QRectF(area.left(), area.top(), area.width(), line), title, "text", LEFT)
    area = area.adjusted(0, 1.25 * line, 0, 0)
    if is_test:
        pushed_out = moment.entry(moment.settled[0]) if moment.is_pushed_out else None
        draw_heap(painter, area, moment.heap(), settings.citers, pushed_out)
        return
    entries, slots = moment.nearest(), max(1, settings.references)
    pitch = min(area.width() / slots, 6.4 * line)
    for slot in range(slots):
        box = QRectF(area.left() + slot * pitch + 1, area.top(), pitch - 6, 2 * line + 4)
        draw_entry(painter, box, entries[slot] if slot < len(entries) else None)


def _draw_cost(painter: QPainter, area: QRectF, moment: Moment) -> None:
    computed, all_pairs = moment.computed, moment.story.recording.all_pairs
    line = painter.fontMetrics().height()
    words = QRectF(area.left(), area.top(), area.width(), line)
    write(painter, words, f"Measured so far: {count(computed)}", KNOWN, LEFT)
    write(painter, words, f"All pairs: {count(all_pairs)}", "muted", RIGHT)
    bar = area.adjusted(0, 1.15 * line, 0, 0)
    painter.fillRect(bar, colour("border"))
    bar.setWidth(bar.width() * min(computed / all_pairs, 1))
    painter.fillRect(bar, colour(KNOWN))


def _draw_conditions(painter: QPainter, area: QRectF, moment: Moment) -> None:
    """How often each filtering condition fires in the whole query."""
    conditions = moment.story.recording.trace.conditions
    fired = [
        (number, each, int((conditions == each).sum())) for number, each in enumerate(CONDITIONS, 1)
    ]
    fired = [each for each in fired if each[2]]
    line = painter.fontMetrics().height()
    pitch = min(area.height() / (len(fired) + 1), 1.6 * line)
    row = QRectF(area.left(), area.top(), area.width(), pitch)
    write(
        painter,
        row,
        "Skips in this query, by condition" if fired else "This query skips nothing",
        "muted",
        LEFT,
    )
    for number, condition, times in fired:
        row.translate(0, pitch)
        write(
            painter,
            row.adjusted(0, 0, -0.45 * row.width(), 0),
            f"{number}  {CONDITION_WORDS[condition][0]}",
            "text",
            LEFT,
        )
        room = 0.45 * row.width() - 3 * line
        width = room * times / max(each[2] for each in fired)
        painter.fillRect(
            QRectF(row.left() + 0.55 * row.width(), row.top() + 0.22 * pitch, width, 0.56 * pitch),
            colour("disabled"),
        )
        write(painter, row, count(times), "text", RIGHT)
