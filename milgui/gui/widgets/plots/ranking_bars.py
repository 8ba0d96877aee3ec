"""A short ranking as named bars, which may point either way."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from milgui.gui.widgets.layout import LEFT, RIGHT
from milgui.gui.widgets.theme import colour
from .base import Bar
from .drawing import Canvas, write


class Bars(Canvas):
    """Shows as many as there is room for, from the first."""

    picked = Signal(int)  # the row of a bar that was clicked, or reached by the arrow keys

    def __init__(self, caption: str, *, interactive: bool = False) -> None:
        super().__init__(caption, interactive=interactive)
        if interactive:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.marked: int | None = None
        self.caption = caption
        self.bars: Sequence[Bar] = ()

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.mark(None)

    def mark(self, row: int | None) -> None:
        self.marked = row
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        rows, pitch = self.rows_in_sight()
        row = int(event.position().y() // pitch)
        if event.button() == Qt.MouseButton.LeftButton and 0 <= row < rows:
            self.picked.emit(row)

    def step(self, across: int, down: int) -> None:
        row = 0 if self.marked is None else self.marked + down
        if row != self.marked and 0 <= row < self.rows_in_sight()[0]:
            self.picked.emit(row)

    def rows_in_sight(self) -> tuple[int, float]:
        """How many bars there is room for, above the caption, and the height of each."""
        line = self.fontMetrics().height() + 1
        rows = min(len(self.bars), max(1, self.height() // line - 1))
        return rows, min((self.height() - line) / max(rows, 1), line * 1.5)

    def draw(self, painter: QPainter) -> None:
        metrics = painter.fontMetrics()
        line, (rows, pitch) = metrics.height() + 3, self.rows_in_sight()
        bars = self.bars[:rows]
        if not bars:
            return
        if self.marked is not None:
            painter.fillRect(QRectF(0, self.marked * pitch, self.width(), pitch), colour("info"))
        write(painter, QRectF(0, pitch * len(bars), self.width(), line), self.caption, "muted")
        names = min(
            max(metrics.horizontalAdvance(bar.name) for bar in bars) + 2, self.width() * 0.45
        )
        figures = max(metrics.horizontalAdvance(bar.text or "") for bar in bars) + 8
        low, high = min(0, *(bar.value for bar in bars)), max(0, *(bar.value for bar in bars))
        scale = (self.width() - names - figures - 6) / ((high - low) or 1)
        zero = names + 6 - low * scale
        for row, bar in enumerate(bars):
            top = row * pitch
            write(painter, QRectF(0, top, names, pitch), bar.name, "muted", RIGHT)
            shape = QRectF(zero, top + pitch * 0.16, bar.value * scale, pitch * 0.68).normalized()
            painter.fillRect(shape, colour(bar.colour))
            write(
                painter, QRectF(shape.right() + 4, top, figures, pitch), bar.text or "", align=LEFT
            )
        painter.fillRect(QRectF(zero - 0.5, 0, 1, pitch * len(bars)), colour("outline"))
