"""Tables of columns: a sortable one, one of texts, and one whose selection is the session's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
)
from PySide6.QtGui import QFont, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from engine.runtime.arrays import Bools, Ints
from milgui.gui.state.meanings import MEANINGS
from milgui.gui.state.session import Session
from milgui.gui.state.wording import tooltip
from .columns import Column, value_column
from .layout import CENTRED, LEFT, RIGHT
from .table_view import TableView
from .theme import Themed, colour

Index = QModelIndex | QPersistentModelIndex
MOST_RUNS = 200  # of adjacent selected rows; Qt's time grows with the square of their number
_ROOT = QModelIndex()
_Flag = QItemSelectionModel.SelectionFlag
_SELECTED = QStyle.StateFlag.State_Selected
_Item = Qt.ItemDataRole
_ROLES = {_Item.DisplayRole, _Item.ToolTipRole, _Item.TextAlignmentRole, _Item.ForegroundRole}
_GAP_BETWEEN_WRAPPED_ROWS = 6
_BOLD_WIDTH = 1.1  # as a multiple of the regular one


class ColumnModel(QAbstractTableModel):
    """Sorts and filters with NumPy, so that 100,000 bags cost no call per row."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.bags: Ints = np.empty(0, np.int64)  # each row's position in the session's list
        self.order: Ints = self.bags  # the rows on show, from the top
        self._kept: Bools | None = None
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def fill(self, bags: Ints, columns: Sequence[Column]) -> None:
        self.beginResetModel()
        self.bags, self.columns, self._kept = bags, columns, None
        self._arrange()

    def keep(self, rows: Bools | None) -> None:
        self.beginResetModel()
        self._kept = rows
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = (column, order)
        self._arrange()

    def _arrange(self) -> None:
        column, direction = self._sorting
        order = np.arange(len(self.bags))
        if 0 <= column < len(self.columns):
            order = np.argsort(self.columns[column].keys, kind="stable")
            if direction == Qt.SortOrder.DescendingOrder:
                order = order[::-1]
        self.order = order if self._kept is None else order[self._kept[order]]
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _Item.DisplayRole) -> Any:
        if role not in _ROLES and role != _Item.FontRole:
            return None
        column, row = self.columns[index.column()], int(self.order[index.row()])
        if role == _Item.DisplayRole:
            return column.text(row)
        if role == _Item.ToolTipRole:
            return tooltip((column.tip or column.text)(row))
        if role == _Item.TextAlignmentRole:
            return _alignment(column)
        if role == _Item.FontRole:
            return _bold() if column.bold is not None and column.bold[row] else None
        return colour("red") if column.flagged is not None and column.flagged[row] else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Item.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == _Item.DisplayRole:
            return column.title
        if role == _Item.TextAlignmentRole:
            return _alignment(column)
        meaning = column.help or MEANINGS.get(column.title)
        return tooltip(meaning) if role == _Item.ToolTipRole and meaning else None


def _bold() -> QFont:
    """A font that sets only the weight, so that Qt takes the rest from the table's."""
    font = QFont()
    font.setBold(True)
    return font


def _alignment(column: Column) -> Qt.AlignmentFlag:
    return LEFT if column.wordy else RIGHT if column.figures else CENTRED


class SortableTable(TableView, Themed):
    """Each row stands for a number of the caller's choosing, its `bag`."""

    # Both in heights of a line, so that they grow with the text.
    widest_column = 14.3
    narrowest_words = 5.6  # to which a column of words is cut before the table scrolls

    def __init__(self, name: str, *, single: bool = False) -> None:
        """If `single`, only one row can be selected."""
        super().__init__(name)
        if single:
            self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.rows = ColumnModel(self)
        self.setModel(self.rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setAlternatingRowColors(True)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        # With the table's own selection, painting the header would ask about every row.
        header.setSelectionModel(QItemSelectionModel(self.rows, header))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self._widths: list[int] = []
        self._wraps = False
        self._fit_to_text()

    def restyle(self) -> None:
        self._fit_to_text()

    def _fit_to_text(self) -> None:
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self._measure_columns()

    def _pixels(self, lines: float) -> int:
        return round(lines * self.fontMetrics().height())

    def fill(self, bags: Ints, columns: Sequence[Column]) -> None:
        if [each.title for each in columns] != [each.title for each in self.rows.columns]:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        # Prose is cut at its end. Names are cut in the middle, since they often differ at the end.
        prose = any(each.wordy and not each.names_a_class for each in columns[1:])
        elide = Qt.TextElideMode
        self.setTextElideMode(elide.ElideRight if prose else elide.ElideMiddle)
        self._widths = []
        self.rows.fill(bags, columns)
        self._measure_columns()

    def _measure_columns(self) -> None:
        self._widths = [self._width_for(each, len(self.rows.bags)) for each in self.rows.columns]
        self._fit_columns()

    def _width_for(self, column: Column, n_rows: int) -> int:
        """Measured on a sample of the rows, and on those with the smallest and largest figure."""
        rows = {*range(0, n_rows, max(1, n_rows // 100)), *range(min(n_rows, 20))}
        if n_rows and column.keys.dtype.kind in "iuf":
            rows |= {int(column.keys.argmin()), int(column.keys.argmax())}
        texts = {*column.title.split("\n"), *map(column.text, rows)}
        widest = max(map(self.fontMetrics().horizontalAdvance, texts))
        width = min(self._pixels(self.widest_column), widest) + 12
        return width if column.bold is None else round(width * _BOLD_WIDTH)

    def wrap_long_texts(self) -> None:
        """Rows grow to show their texts whole. Qt measures every row, so it suits short tables."""
        self.setWordWrap(True)
        self.verticalHeader().setMinimumSectionSize(self.verticalHeader().defaultSectionSize())
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._wraps = True
        self.rows.modelReset.connect(self.resizeRowsToContents)

    def sizeHintForRow(self, row: int) -> int:
        return super().sizeHintForRow(row) + _GAP_BETWEEN_WRAPPED_ROWS

    def clear(self) -> None:
        self.fill(np.empty(0, np.int64), ())

    def bag_at(self, index: QModelIndex) -> int:
        return int(self.rows.bags[self.rows.order[index.row()]])

    def least_width(self) -> int:
        """The least width at which it need not scroll sideways."""
        frame = self.verticalScrollBar().sizeHint().width() + 2 * self.frameWidth()
        return sum(self._narrowed(0)) + frame

    def _narrowed(self, room: int) -> list[int]:
        """Cuts the widest columns of words until all fit, or words would get too short."""
        widths, words = self._widths, [c.wordy or c.names_a_class for c in self.rows.columns]
        for cap in range(max(widths, default=0), self._pixels(self.narrowest_words), -1):
            if sum(widths) <= room:
                break
            widths = [min(width, cap) if words[at] else width for at, width in enumerate(widths)]
        return widths

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Spare room is shared out. If room is short, the widest words give way first."""
        room, columns = self.viewport().width(), self.rows.columns
        widths = self._narrowed(room)
        spare = max(0, room - sum(widths))
        for place, width in enumerate(widths):
            if columns[-1].wordy:  # such as a description
                self.setColumnWidth(place, width + spare * (place == len(widths) - 1))
            else:
                self.setColumnWidth(place, width + spare // len(widths))
        if self._wraps:
            self.resizeRowsToContents()


class TextTable(SortableTable):
    """A few rows of ready-made texts, in a fixed order."""

    widest_column = 70

    def __init__(self, name: str, *, single: bool = False) -> None:
        super().__init__(name, single=single)
        self.setSortingEnabled(False)
        if not single:
            self.setSelectionMode(QTableView.SelectionMode.NoSelection)

    def fit_height(self, rows: int, spare: int = 4) -> None:
        header = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header + rows * self.verticalHeader().defaultSectionSize() + spare)

    def show_rows(
        self,
        titles: Sequence[str],
        rows: Sequence[Sequence[str]],
        wordy: int = 1,
        tips: Mapping[str, Callable[[int], str]] | None = None,
    ) -> None:
        """The first `wordy` columns hold words, and the others figures. `tips` go by title."""
        cells = np.array(rows, object).reshape(len(rows), len(titles)).T
        columns = [
            value_column(
                title, cells[at], wordy=at < wordy, figures=True, tip=(tips or {}).get(title)
            )
            for at, title in enumerate(titles)
        ]
        self.fill(np.arange(len(rows)), columns)


class _ScatteredSelection(QStyledItemDelegate):
    """Draws rows as selected, in place of a selection that has too many runs for Qt."""

    rows: Bools | None = None  # from the top

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self.rows is not None and self.rows[index.row()]:
            option.state ^= _SELECTED  # a Ctrl-click on such a row takes it out
            option.backgroundBrush = option.palette.base()


class BagTable(SortableTable):
    """Its selection is the session's. A double click on a predicted bag opens its explanation."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(name)
        self._session = session
        self._syncing = False
        self._scattered = _ScatteredSelection(self)
        self.setItemDelegate(self._scattered)
        self.selectionModel().selectionChanged.connect(self._publish)
        self.rows.modelReset.connect(self._follow)
        session.selection_changed.connect(self._follow)
        self.doubleClicked.connect(self.explain)

    def explain(self, index: QModelIndex) -> None:
        self._session.request_explanation(self.bag_at(index))

    def setSelection(self, area: QRect, command: _Flag) -> None:
        """Only a Ctrl-click builds on a scattered selection."""
        adding = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        if not adding and command != _Flag.NoUpdate and self._scattered.rows is not None:
            self._scattered.rows = None
            self.viewport().update()
        super().setSelection(area, command)

    def selectAll(self) -> None:
        self._scattered.rows = None
        super().selectAll()

    def _publish(self) -> None:
        if self._syncing:
            return
        chosen = np.zeros(len(self.rows.order), bool)
        for span in self.selectionModel().selection().toList():
            chosen[span.top() : span.bottom() + 1] = True
        if self._scattered.rows is not None:
            chosen ^= self._scattered.rows
        self._syncing = True
        self._session.select(self.rows.bags[self.rows.order[chosen]])
        self._syncing = False

    def _follow(self) -> None:
        if self._syncing:
            return
        chosen = np.isin(self.rows.bags[self.rows.order], self._session.selection)
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
        runs, last = edges.reshape(-1, 2), self.rows.columnCount() - 1
        selection, few = QItemSelection(), len(runs) <= MOST_RUNS
        self._scattered.rows = None if few else chosen
        for start, stop in runs.tolist() if few else ():
            selection.select(self.rows.index(start, 0), self.rows.index(stop - 1, last))
        self._syncing = True
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self._syncing = False
        self.viewport().update()
        if len(runs):
            first = self.rows.index(int(edges[0]), max(self.currentIndex().column(), 0))
            self.selectionModel().setCurrentIndex(first, _Flag.NoUpdate)  # where arrows start
            self.scrollTo(first)
