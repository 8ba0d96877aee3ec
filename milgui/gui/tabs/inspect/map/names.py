"""Finds room on the map for the names of bags."""

import numpy as np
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

    def _covers_a_mark(self, box: QRectF) -> bool:
        gaps = np.abs(self._marks - (box.center().x(), box.center().y())) - self._radius
        return bool((gaps < (box.width() / 2, box.height() / 2)).all(axis=1).any())
