"""Finds room on the map for the names of bags."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from math import inf

from PySide6.QtCore import QPointF, QRectF, QSizeF

from engine.runtime.arrays import Floats


class NamePlacer:
    """Puts each name beside its mark, clear of the names that were placed before it."""

    def __init__(self, marks: Floats, radius: float, area: QRectF) -> None:
        """`marks` has the x and y of every mark in sight, in pixels."""
        self._marks, self._radius, self._area = marks, radius, area
        self._taken: list[QRectF] = []

    def place(self, mark: int, size: QSizeF, *, over_marks: bool) -> QRectF | None:
        """To the right of a mark, or else to its left. None if neither side has room."""
        x, y = self._marks[mark].tolist()
        gap = self._radius + (6 if over_marks else 1)  # the former may have a ring around it
        for left in (x + gap, x - gap - size.width()):
            box = QRectF(QPointF(left, y - size.height() / 2), size)
            is_free = self._area.contains(box) and not any(map(box.intersects, self._taken))
            if is_free and (over_marks or not self._covers_a_mark(box)):
                self._taken.append(box)
                return box
        return None

    @cached_property
    def _by_x(self) -> list[tuple[float, float]]:
        return sorted((x, y) for x, y in self._marks.tolist())

    def _covers_a_mark(self, box: QRectF) -> bool:
        left, right = box.left() - self._radius, box.right() + self._radius
        top, bottom = box.top() - self._radius, box.bottom() + self._radius
        first, last = bisect_right(self._by_x, (left, inf)), bisect_left(self._by_x, (right, -inf))
        return any(top < y < bottom for _, y in self._by_x[first:last])
