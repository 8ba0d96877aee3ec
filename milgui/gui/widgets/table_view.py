"""What every table shares: its keys, a mark on the current cell, and words for when it is empty."""

from PySide6.QtCore import QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QTableView

from .focus import CHOOSING_KEYS, draw_focus_ring, shows_focus
from .theme import colour

_SORTS: dict[int, Qt.SortOrder] = {
    Qt.Key.Key_Up: Qt.SortOrder.AscendingOrder,
    Qt.Key.Key_Down: Qt.SortOrder.DescendingOrder,
}


class TableView(QTableView):
    chosen = Signal(QModelIndex)  # by Enter, or by Space in a table without selection

    def __init__(self, name: str) -> None:
        super().__init__()
        self.when_empty = ""
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)

    def keyboardSearch(self, search: str) -> None:
        """Typing searches nothing, since Qt would ask for the text of every row."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.window().setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)  # as Tab does
        key, index = event.key(), self.currentIndex()
        selects = key == Qt.Key.Key_Space and self.selectionMode() != self.SelectionMode.NoSelection
        alt = event.modifiers() & Qt.KeyboardModifier.AltModifier
        if alt and key in _SORTS and self.isSortingEnabled():
            self._sort(max(index.column(), 0), _SORTS[key])
        elif key in CHOOSING_KEYS and not selects and index.isValid():
            self.chosen.emit(index)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            if self.model().rowCount() == 0:
                painter.setPen(colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.when_empty)
            elif shows_focus(self):
                draw_focus_ring(painter, QRectF(self.visualRect(self.currentIndex())), "text")

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        header = self.horizontalHeader()
        is_sorted_so = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (
            column,
            order,
        )
        self.sortByColumn(*((-1, Qt.SortOrder.AscendingOrder) if is_sorted_so else (column, order)))
        first = self.model().index(0, column)
        self.selectionModel().setCurrentIndex(first, self.selectionModel().SelectionFlag.NoUpdate)
