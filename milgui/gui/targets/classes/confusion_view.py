"""The confusion matrix. A click on a cell selects its bags everywhere."""

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHeaderView

from engine.evaluation.decisions.rule import Rule
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from engine.targets.classes.grades import shown_order
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count, counted, tooltip
from milgui.gui.widgets.basics import Card, note
from milgui.gui.widgets.layout import SPACE
from milgui.gui.widgets.table_view import TableView
from milgui.gui.widgets.theme import Themed, colour

MOST_CLASSES = 100
_FEW_CLASSES = 5  # with more, the font is small and a count of 0 is left out
_MOST_LARGE_DIGITS = 10  # across a row; with more, the counts are in the usual font
# In pixels:
_ROOM_FOR_NAMES = 150  # of all columns together
_SHORT_NAME = 24
_MOST_WIDTH = 280  # that it insists on


def _header(text: str, in_full: str) -> QStandardItem:
    item = QStandardItem(text)
    item.setToolTip(tooltip(in_full))
    return item


def _ways_to_break(name: str) -> list[str]:
    """On one line, or on two after a blank, a hyphen or an underscore."""
    places = [at for at, letter in enumerate(name[:-1], 1) if letter in " -_"]
    return [name, *(f"{name[:at].rstrip()}\n{name[at:]}" for at in places)]


class ConfusionView(Card, Themed):
    def __init__(self, session: Session) -> None:
        super().__init__("Confusion matrix")
        self._session = session
        self._result: Result | None = None
        self._confusion: Ints | None = None
        self.caption = note()
        self.table = TableView("Confusion matrix")
        self.cells = QStandardItemModel(self)
        self.table.setModel(self.cells)
        self.table.setEditTriggers(TableView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(TableView.SelectionMode.NoSelection)
        self.table.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.table.verticalHeader().setMaximumWidth(110)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
            header.setSectionsClickable(False)
        self.table.clicked.connect(self._select)
        self.table.chosen.connect(self._select)
        self.add(self.caption, (self.table, 100), SPACE)

    def show_result(self, result: Result) -> None:
        self._result = result
        self._confusion = result.class_scores.confusion if result.class_scores else None
        self.restyle()

    def show_threshold(self, threshold: float) -> None:
        """What the result, of two classes, would be at this threshold."""
        assert self._result is not None
        result, known = self._result, self._result.truth >= 0
        codes = Rule(threshold=threshold).applied(result.answers, result.classes.positive).codes
        cells = 2 * result.truth[known] + codes[known]
        self._confusion = np.bincount(cells, minlength=4).reshape(2, 2)
        self.restyle()
        found = self._confusion.diagonal() / self._confusion.sum(axis=1)
        specificity, sensitivity = found if result.classes.positive else found[::-1]
        self.caption.setText(
            f"Optimistic, at {threshold:.3g}: sensitivity {sensitivity:.1%}, "
            f"specificity {specificity:.1%}."
        )

    def restyle(self) -> None:
        result = self._result
        self.cells.clear()
        if result is None or self._confusion is None:
            return
        order = shown_order(result.classes)
        names = [str(value) for value in result.classes.values[order]]
        self.table.setVisible(len(names) <= MOST_CLASSES)
        if len(names) > MOST_CLASSES:
            self.caption.setText(f"{count(len(names))} classes are too many to draw.")
            return
        repeat = " in the first repeat" if len(result.repeats) > 1 else ""
        self.caption.setText(
            f"Rows: true. Columns: predicted{repeat}. Click a cell to select its bags."
        )
        self._shape(names, int(self._confusion.max()))
        for true, row in enumerate(self._confusion[order][:, order]):
            for predicted, bags in enumerate(row.tolist()):
                item = QStandardItem(count(bags) if bags or len(names) <= _FEW_CLASSES else "")
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                shade = int(25 + 140 * bags / row.sum()) if bags else 8
                item.setBackground(colour("blue" if true == predicted else "red", shade))
                meaning = f"labelled {names[true]} and predicted {names[predicted]}"
                item.setToolTip(tooltip(f"{counted(bags, 'bag')} {meaning}"))
                self.cells.setItem(true, predicted, item)

    def _shape(self, names: list[str], largest: int) -> None:
        """Columns stay wide enough for the largest count. If they do not fit, the table scrolls."""
        few = len(names) <= _FEW_CLASSES
        self.cells.setRowCount(len(names))
        self.cells.setColumnCount(len(names))
        self.table.setMaximumHeight(50 + 80 * len(names))
        is_large = len(names) * len(count(largest)) <= _MOST_LARGE_DIGITS
        font_role = "large" if is_large else ""
        self.table.setProperty("role", font_role if few else "dense")
        self.table.setStyleSheet("/* applies the role anew */")
        self.table.ensurePolished()
        above, beside = self.table.horizontalHeader(), self.table.verticalHeader()
        width = self.table.fontMetrics().horizontalAdvance(count(largest)) + (8 if few else 3)
        room = max(width, _ROOM_FOR_NAMES / len(names), _SHORT_NAME)

        def width_of(title: str) -> int:
            return max(map(above.fontMetrics().horizontalAdvance, title.split("\n"))) + 6

        titles = [e if width_of(e) <= room else min(_ways_to_break(e), key=width_of) for e in names]
        widest_name = max(map(width_of, titles))
        # Names that would make the columns too wide give way to numbers, which the rows explain.
        is_numbered = widest_name > room
        for code, (name, title) in enumerate(zip(names, titles, strict=True)):
            column, row = (f"{code + 1}", f"{code + 1}. {name}") if is_numbered else (title, name)
            self.cells.setHorizontalHeaderItem(code, _header(column, f"Predicted {name}"))
            self.cells.setVerticalHeaderItem(code, _header(row, f"True {name}"))
        width = width if is_numbered else max(width, widest_name)
        above.setMinimumSectionSize(max(width, above.fontMetrics().height()))
        beside.setMinimumSectionSize(self.table.fontMetrics().height())
        row_names = min(beside.sizeHint().width(), beside.maximumWidth())
        needed = row_names + width * len(names) + 2 * self.table.frameWidth()
        self.table.setMinimumWidth(min(needed, _MOST_WIDTH))

    def _select(self, cell: QModelIndex) -> None:
        if result := self._result:
            true, predicted = shown_order(result.classes)[[cell.row(), cell.column()]]
            self._session.select(
                result.bags[(result.truth == true) & (result.answers.codes == predicted)]
            )
