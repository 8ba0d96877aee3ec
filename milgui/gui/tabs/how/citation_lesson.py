"""Citation KNN: the distances between bags, and the circles that decide who votes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from milgui.gui.state.skip_words import length
from milgui.gui.state.wording import counted
from milgui.gui.widgets.layout import LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import draw_ring, hue, write
from milgui.gui.widgets.plots.falcon_figures import draw_tag
from milgui.gui.widgets.theme import colour
from .lesson import Caption, LegendEntry, Lesson
from .plane import Plane
from .query_controls import QueryControls, about_verdict, listed
from .sketch import Sketch

if TYPE_CHECKING:
    from engine.methods.citation.explaining.whole_query import QuerySettings, Surroundings

_REFERENCE, _CITER = "green", "purple"  # colour roles


class CitationLesson(Lesson):
    title, caption_lines = "Citation KNN", 7.6

    def __init__(self, sketch: Sketch, controls: QueryControls) -> None:
        super().__init__(sketch)
        self._controls = controls
        self.picked: int | None = None  # the training bag that is explained
        self.settings: QuerySettings
        self.found: Surroundings

    def use(self, sketch: Sketch) -> None:
        super().use(sketch)
        self.picked = None

    def work(self) -> Callable[[], tuple[QuerySettings, Surroundings]]:
        bags, values = self.sketch.bags, self._controls.values()

        def call_engine() -> tuple[QuerySettings, Surroundings]:
            from engine.methods.citation.explaining.whole_query import QuerySettings, survey

            settings = QuerySettings(*values)
            return settings, survey(bags, settings)

        return call_engine

    def take(self, outcome: tuple[QuerySettings, Surroundings]) -> None:
        self.settings, self.found = outcome
        if self.picked == self.settings.query:
            self.picked = None

    def pick(self, bag: int | None) -> None:
        self.picked = None if bag == self.settings.query else bag
        self.moved.emit()

    def caption(self) -> Caption:
        settings, verdict, ids = self.settings, self.found.verdict, self.sketch.bags.ids
        heading = about_verdict(self.sketch, settings.query, verdict)
        if self.picked is not None:
            return Caption(heading, self._about_bag(self.picked), self._about_pair(self.picked))
        query, citers = ids[settings.query], listed(ids[verdict.is_citer].tolist()) or "none"
        references = listed(ids[verdict.is_reference].tolist()) or "none"
        text = (
            f"References are the R = {settings.references} nearest to bag {query}: {references}. "
            f"Citers have it among their own C = {settings.citers} nearest: {citers}. "
            "Each votes for its own class. Click a bag to see why."
        )
        lead = "Two bags are as far apart as their closest pair of instances."
        if settings.maximal:
            lead = (
                "Two bags are as far apart as the instance that lies farthest from the other bag."
            )
        return Caption(heading, text, lead)

    def legend(self) -> list[LegendEntry]:
        return [
            ("●", "text", "query"),
            ("—", "text", "the pair that sets a distance"),
            ("◯", _REFERENCE, "as far as the R-th nearest bag"),
            ("◯", _CITER, "as far as a citer’s C-th nearest"),
        ]

    def draw_plane(self, painter: QPainter, plane: Plane) -> None:
        found, query, picked = self.found, self.settings.query, self.picked
        voters = np.flatnonzero(found.verdict.is_reference | found.verdict.is_citer).tolist()
        explained = voters if picked is None else [picked]
        lit = {query, *explained}
        self._draw_reference_circles(painter, plane)
        plane.draw_outlines(painter, lit, query)
        for bag in explained:
            if picked is not None or found.verdict.is_citer[bag]:
                self._draw_citer_circle(painter, plane, bag)
        others = np.delete(found.pairs, query, axis=0)
        plane.draw_pairs(painter, others, QPen(colour("muted", 130), 1, Qt.PenStyle.DotLine))
        plane.draw_pairs(painter, found.pairs[explained], QPen(colour("text"), 1.8))
        plane.draw_instances(painter, lit, query)
        plane.draw_names(painter, lit, query)
        for bag in explained:
            start, end = (plane.points[each] for each in found.pairs[bag])
            draw_ring(painter, end, plane.dot_radius + 2, "text", 1.3)
            if QLineF(start, end).length() > 2.4 * plane.line:  # or the tag would hide the pair
                draw_tag(painter, (start + end) / 2, length(found.distances[bag]), "text")

    def draw_figure(self, painter: QPainter, area: QRectF) -> None:
        """A bar per training bag, nearest first, with the two limits that it must stay within."""
        found, line, ids = self.found, painter.fontMetrics().height(), self.sketch.bags.ids
        order = [
            each
            for each in np.argsort(found.distances, kind="stable").tolist()
            if each != self.settings.query
        ]
        shown = order[: max(1, int(area.height() / (1.05 * line)) - 1)]
        if self.picked is not None and self.picked not in shown:
            shown[-1] = self.picked
        pitch, advance = (
            min(area.height() / (len(shown) + 1), 1.7 * line),
            painter.fontMetrics().horizontalAdvance,
        )
        name_width = min(max(advance(each) for each in ids[shown]) + line, area.width() / 4)
        column = advance("Citer") + line
        left, right = area.left() + name_width, area.right() - 2 * column
        scale = (right - left - 3 * line) / (found.distances[shown].max() or 1)
        top = QRectF(area.left(), area.top(), right - area.left(), pitch)
        more = f" ({len(shown)} of {len(order)})" if len(shown) < len(order) else ""
        write(painter, top, f"Distance to bag {ids[self.settings.query]}{more}", "muted", LEFT)
        kinds = (
            ("Ref.", _REFERENCE, found.verdict.is_reference),
            ("Citer", _CITER, found.verdict.is_citer),
        )
        for place, (name, role, _) in enumerate(kinds):
            write(painter, QRectF(right + place * column, area.top(), column, pitch), name, role)
        for row, bag in enumerate(shown, 1):
            y, votes = area.top() + row * pitch, any(kind[2][bag] for kind in kinds)
            if bag == self.picked:
                painter.fillRect(
                    QRectF(area.left() - 4, y, area.width() + 4, pitch), colour("info")
                )
            ink = "text" if votes else "muted"
            write(painter, QRectF(area.left(), y, name_width - 4, pitch), ids[bag], ink, LEFT)
            bar = QRectF(left, y + 0.2 * pitch, max(found.distances[bag] * scale, 1), 0.6 * pitch)
            painter.fillRect(bar, colour(hue(self.sketch.codes[bag]), 255 if votes else 80))
            write(
                painter,
                QRectF(right - 4 * line, y, 4 * line, pitch),
                length(found.distances[bag]),
                ink,
                RIGHT,
            )
            for place, (_, role, is_voter) in enumerate(kinds):
                if is_voter[bag]:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(colour(role))
                    painter.drawEllipse(
                        QPointF(right + (place + 0.5) * column, y + pitch / 2),
                        0.3 * line,
                        0.3 * line,
                    )

    def _draw_reference_circles(self, painter: QPainter, plane: Plane) -> None:
        """Around each instance of the query. A reference touches or, if maximal, is inside."""
        distances = self.found.distances[self.found.verdict.is_reference]
        if len(distances) == 0:
            return
        circles, radius = QPainterPath(), distances.max() * plane.viewport.scale
        circles.setFillRule(Qt.FillRule.WindingFill)
        for instance in self.sketch.members(self.settings.query):
            circles.addEllipse(plane.points[instance], radius, radius)
        painter.setPen(QPen(colour(_REFERENCE), 1.6))
        painter.setBrush(colour(_REFERENCE, 24))
        painter.drawPath(circles.simplified())

    def _draw_citer_circle(self, painter: QPainter, plane: Plane, bag: int) -> None:
        """Around the bag's end of the deciding pair. It cites if the query's end is inside."""
        reach = self.found.reaches[bag]
        if self.settings.citers > 0 and reach < math.inf:
            is_picked = bag == self.picked
            pen = QPen(colour(_CITER, 255 if is_picked else 120), 2 if is_picked else 1)
            plane.draw_circle(painter, self.found.pairs[bag, 1], reach, pen)

    def _about_pair(self, bag: int) -> str:
        first, second = map(self.sketch.names.instance, self.found.pairs[bag])
        why = (
            "No instance is farther from the other bag."
            if self.settings.maximal
            else "No pair is closer."
        )
        return f"{first} and {second} set the distance, {length(self.found.distances[bag])}. {why}"

    def _about_bag(self, bag: int) -> str:
        found, settings, ids = self.found, self.settings, self.sketch.bags.ids
        name, query = ids[bag], ids[settings.query]
        closer = int((np.delete(found.distances, settings.query) < found.distances[bag]).sum())
        rivals = "No bag is" if closer == 0 else "1 bag is" if closer == 1 else f"{closer} bags are"
        role = "a reference" if found.verdict.is_reference[bag] else "no reference"
        text = f"{rivals} nearer to {query}, so with R = {settings.references}, {name} is {role}. "
        if settings.citers == 0:
            return f"{text}With C = 0, no bag cites."
        if found.reaches[bag] == math.inf:
            return (
                f"{text}It knows fewer than {counted(settings.citers, 'other bag')}, "
                f"so it cites {query}."
            )
        is_citer = found.verdict.is_citer[bag]
        side, verb = ("inside", "cites") if is_citer else ("outside", "does not cite")
        return (
            f"{text}{name}’s own {settings.citers} nearest lie within "
            f"{length(found.reaches[bag])}. {query} is {side} that circle, so {name} {verb} it."
        )
