"""The tab's one picture: the plane, where instances are edited, and a lesson's words beside it.

All of it is painted, so that an exported step is a whole slide.
"""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontInfo,
    QFontMetrics,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
)
from PySide6.QtWidgets import QApplication

from engine.runtime.arrays import Floats, Ints
from milgui.gui.widgets.focus import shows_focus
from milgui.gui.widgets.layout import LEFT
from milgui.gui.widgets.plots.drawing import Canvas, draw_ring, hue, write
from milgui.gui.widgets.theme import colour
from .lesson import Caption, LegendEntry, Lesson
from .plane import Plane, Viewport
from .sketch import MOST_INSTANCES, Sketch

_PLANE_SHARE = 0.61  # of the width
_CAPTION_SHARE = 0.5  # of the height, at most
_WIDTH_LINES, _HEIGHT_LINES = 70, 25  # what the picture needs, in heights of a line of text
_KEY_STEP = 4  # pixels
_WRAPPED = int(Qt.TextFlag.TextWordWrap)


@dataclass
class _Drag:
    instances: Ints
    places: Floats  # where they were
    start: QPointF
    viewport: Viewport  # which stays as it is until the button is released
    has_moved: bool = False


class Stage(Canvas):
    said = Signal(str)  # why an edit was refused

    def __init__(self, sketch: Sketch) -> None:
        super().__init__("How it works", interactive=True)
        self.sketch = sketch
        self.lesson: Lesson | None = None  # None until the engine has answered
        self.waiting_text = ""
        self._chosen = 0  # the instance that the keys move
        self._drag: _Drag | None = None

    def show_lesson(self, lesson: Lesson | None) -> None:
        self.lesson = lesson
        if lesson:
            caption = lesson.caption()
            self.sketch = lesson.sketch
            self._chosen = min(self._chosen, self.sketch.bags.n_instances - 1)
            self.setAccessibleName(f"How {lesson.title} works")
            self.setAccessibleDescription(f"{caption.heading}. {caption.lead} {caption.text}")
        else:
            self._drag = None
        self.update()

    @property
    def plane(self) -> Plane:
        viewport = self._drag.viewport if self._drag else self._fitted_viewport()
        return Plane(self.sketch, viewport, self._line)

    def draw(self, painter: QPainter) -> None:
        lesson, line = self.lesson, self._line
        painter.setFont(self._font)
        if lesson is None:
            write(painter, QRectF(self.rect()), self.waiting_text, "muted")
            return
        plane = self.plane
        rect = plane.viewport.rect
        painter.save()
        painter.setClipRect(rect)
        plane.draw_axes(painter)
        lesson.draw_plane(painter, plane)
        if shows_focus(self):
            draw_ring(painter, plane.points[self._chosen], 2.2 * plane.dot_radius, "accent")
        painter.restore()
        painter.setPen(QPen(colour("border"), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)
        self._draw_legend(painter, lesson.legend())
        side = QRectF(rect.topRight(), QPointF(self.width() - 2, rect.bottom())).adjusted(
            line, 0, 0, 0
        )
        words = QRectF(side)
        words.setHeight(min(lesson.caption_lines * line, _CAPTION_SHARE * side.height()))
        _draw_caption(painter, words, lesson.caption())
        side.setTop(words.bottom() + 0.3 * line)
        lesson.draw_figure(painter, side)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        plane, at = self.plane, event.position()
        if not self._is_edit(event):
            return
        instance, bag = self._instance_at(at), plane.bag_at(at)
        if instance is not None:
            self._chosen, instances = instance, np.array([instance])
        elif bag is not None:
            instances = self.sketch.members(bag)
        else:
            instances = np.empty(0, np.int64)
        self._drag = _Drag(instances, self.sketch.bags.matrix[instances], at, plane.viewport)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag, at = self._drag, event.position()
        if drag is None:
            can_grab = self.lesson is not None and self.plane.bag_at(at) is not None
            self.setCursor(
                Qt.CursorShape.OpenHandCursor if can_grab else Qt.CursorShape.ArrowCursor
            )
            return
        shift = at - drag.start
        is_meant = drag.has_moved or shift.manhattanLength() >= QApplication.startDragDistance() / 2
        if is_meant and len(drag.instances):
            places = _shifted(drag.viewport, drag.places, shift)
            continued, drag.has_moved = drag.has_moved, True
            self.sketch.move(drag.instances, places, continued=continued)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag and not drag.has_moved and self.lesson:
            self.lesson.pick(
                int(self.sketch.owners[drag.instances[0]]) if len(drag.instances) else None
            )
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        if not self._is_edit(event):
            return
        instance = self._instance_at(event.position())
        if instance is None:
            self._add(event.position())
        else:
            self._remove(instance)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.lesson is None or self._drag:
            event.ignore()
        elif event.key() == Qt.Key.Key_Space:
            by = -1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._chosen = (self._chosen + by) % self.sketch.bags.n_instances
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.lesson.pick(int(self.sketch.owners[self._chosen]))
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove(self._chosen)
        elif event.key() in (Qt.Key.Key_Insert, Qt.Key.Key_Plus):
            self._add(self.plane.points[self._chosen] + QPointF(2, -2) * _KEY_STEP)
        else:
            super().keyPressEvent(event)

    def step(self, across: int, down: int) -> None:
        chosen, shift = np.array([self._chosen]), QPointF(across, down) * _KEY_STEP
        self.sketch.move(
            chosen, _shifted(self.plane.viewport, self.sketch.bags.matrix[chosen], shift)
        )

    @property
    def _line(self) -> int:
        return QFontMetrics(self._font).height()

    @property
    def _font(self) -> QFont:
        """The window's, enlarged where there is room, so that a full screen reads from afar."""
        line = self.fontMetrics().height()
        room = min(self.width() / (_WIDTH_LINES * line), self.height() / (_HEIGHT_LINES * line))
        return _scaled(self.font(), max(1, room))

    @property
    def _plane_rect(self) -> QRectF:
        return QRectF(1.5, 1.5, round(self.width() * _PLANE_SHARE), self.height() - self._line - 8)

    def _fitted_viewport(self) -> Viewport:
        """It frames the original bags, and widens only for an instance that is out of sight."""
        rect, margin, points = self._plane_rect, 1.9 * self._line, self.sketch.bags.matrix
        if self.lesson and (close_up := self.lesson.close_up()) is not None:
            return Viewport.around(points[close_up], rect, 2 * margin)
        viewport = Viewport.around(self.sketch.original.matrix, rect, margin)
        pixels, (low, high) = viewport.pixels(points), viewport.box
        return (
            viewport
            if ((low <= pixels) & (pixels <= high)).all()
            else Viewport.around(points, rect, margin)
        )

    def _is_edit(self, event: QMouseEvent) -> bool:
        is_left = event.button() == Qt.MouseButton.LeftButton
        return self.lesson is not None and is_left and self._plane_rect.contains(event.position())

    def _instance_at(self, at: QPointF) -> int | None:
        plane = self.plane
        instance, gap = plane.nearest_instance(at)
        return instance if gap <= plane.dot_radius + 4 else None

    def _add(self, at: QPointF) -> None:
        """To the bag whose outline it is in, or else to the nearest."""
        if self.sketch.bags.n_instances >= MOST_INSTANCES:
            self.said.emit(f"The picture holds at most {MOST_INSTANCES} instances.")
            return
        plane = self.plane
        bag = plane.bag_at(at)
        bag = int(self.sketch.owners[plane.nearest_instance(at)[0]]) if bag is None else bag
        self._chosen = int(self.sketch.bags.offsets[bag + 1])
        self.sketch.add(bag, plane.viewport.coordinates(np.array([at.x(), at.y()])))

    def _remove(self, instance: int) -> None:
        if self.sketch.bags.sizes[self.sketch.owners[instance]] == 1:
            self.said.emit("A bag needs at least one instance, so its last one stays.")
        else:
            self.sketch.remove(instance)

    def _draw_legend(self, painter: QPainter, entries: list[LegendEntry]) -> None:
        classes = [
            ("●", hue(code), str(name)[:24]) for code, name in enumerate(self.sketch.classes)
        ]
        entries = classes + entries
        painter.save()
        wanted = painter.fontMetrics().horizontalAdvance(
            "".join(f"{a} {b}     " for a, _, b in entries)
        )
        painter.setFont(_scaled(painter.font(), max(0.6, min(0.9, self.width() / wanted))))
        x, advance = 2, painter.fontMetrics().horizontalAdvance
        for mark, role, meaning in entries:
            for text, ink in ((f"{mark} ", role), (f"{meaning}    ", "muted")):
                write(
                    painter,
                    QRectF(x, self.height() - self._line - 1, advance(text) + 4, self._line),
                    text,
                    ink,
                    LEFT,
                )
                x += advance(text)
        painter.restore()


def _shifted(viewport: Viewport, places: Floats, shift: QPointF) -> Floats:
    """By so many pixels, but never out of sight."""
    pixels, (low, high) = viewport.pixels(places), viewport.box
    least = np.minimum(low + 4 - pixels.min(axis=0), 0)
    most = np.maximum(high - 4 - pixels.max(axis=0), 0)
    return viewport.coordinates(pixels + np.clip([shift.x(), shift.y()], least, most))


def _scaled(font: QFont, factor: float, *, bold: bool = False) -> QFont:
    scaled = QFont(font)
    scaled.setPointSizeF(QFontInfo(font).pointSizeF() * factor)
    scaled.setBold(bold)
    return scaled


def _draw_caption(painter: QPainter, area: QRectF, caption: Caption) -> None:
    """In the largest type at which all of it fits."""
    parts = [
        (caption.heading, "text", 1.25, True),
        (caption.lead, "accent", 1, False),
        (caption.text, "text", 1, False),
    ]
    parts = [each for each in parts if each[0]]
    gap = 0.3 * painter.fontMetrics().height()
    for size in (1, 0.9, 0.8, 0.7, 0.6):
        fonts = [_scaled(painter.font(), size * factor, bold=bold) for _, _, factor, bold in parts]
        heights = [
            QFontMetricsF(font).boundingRect(area, _WRAPPED, part[0]).height() + gap
            for font, part in zip(fonts, parts, strict=True)
        ]
        if sum(heights) - gap <= area.height():
            break
    painter.save()
    top = area.top()
    for (text, role, _, _), font, height in zip(parts, fonts, heights, strict=True):
        painter.setFont(font)
        painter.setPen(colour(role))
        painter.drawText(QRectF(area.left(), top, area.width(), height), _WRAPPED, text)
        top += height
    painter.restore()
