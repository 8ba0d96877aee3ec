"""The first rows of a file, under a row of editable roles."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QColor, QFont
from PySide6.QtWidgets import QAbstractItemView, QMenu, QTableView

from engine.formats.options import LABELLING_ROLES, SINGLE_ROLES, Role
from milgui.gui.state.wording import tooltip
from milgui.gui.widgets.tables import Index
from milgui.gui.widgets.theme import colour
from .advice import TITLES
from .attempt import Attempt

Item = Qt.ItemDataRole

_ROLE_COLOURS = {Role.BAG: "blue", Role.IGNORE: "grey"} | dict.fromkeys(LABELLING_ROLES, "orange")
_ROOT = QModelIndex()
_MANY_COLUMNS = 9


class PreviewModel(QAbstractTableModel):
    """Row 0 holds the roles. In a wide file, the columns that are not features come first."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.attempt = Attempt({})
        self.order: list[int] = []

    def show_attempt(self, attempt: Attempt) -> None:
        same_columns = attempt.draft is self.attempt.draft and bool(self.order)
        if same_columns:  # so that nothing moves under the pointer
            self.attempt = attempt
            last = self.index(self.rowCount() - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, 0), last)
            return
        self.beginResetModel()
        self.attempt, self.order = attempt, list(range(len(attempt.roles)))
        if attempt.is_sketch:  # whose one feature is a stand-in, without a name
            self.order = [
                j for j in self.order if attempt.names[j] or attempt.roles[j] != Role.FEATURE
            ]
        if len(self.order) > _MANY_COLUMNS:
            self.order.sort(key=lambda position: attempt.roles[position] == Role.FEATURE)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.attempt.cells[0]) + 1 if self.order and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return (str(section) if section else "Role") if role == Item.DisplayRole else None
        position = self.order[section]
        name = " ".join(self.attempt.names[position].split())
        title = f"{position + 1}: {name}" if name else f"Column {position + 1}"
        return {Item.DisplayRole: title, Item.ToolTipRole: tooltip(title)}.get(Item(role))

    def data(self, index: Index, role: int = 0) -> Any:
        position = self.order[index.column()]
        given = self.attempt.roles[position]
        if role == Item.DisplayRole:
            cells = self.attempt.cells[position]
            return cells[index.row() - 1] if index.row() else f"{TITLES[given]} ▾"
        if role == Item.BackgroundRole and given != Role.FEATURE:
            tint = QColor(colour(_ROLE_COLOURS.get(given, "green")))
            tint.setAlpha(28 if index.row() else 80)
            return tint
        if role == Item.FontRole and not index.row():
            font = QFont()
            font.setBold(True)
            return font
        return None


class Preview(QTableView):
    role_chosen = Signal(object, object)  # the columns' positions in the file, and their role

    def __init__(self) -> None:
        super().__init__()
        self.columns = PreviewModel(self)
        self.setModel(self.columns)
        self.setAccessibleName("Preview. Press Return on a column to choose its role.")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setDefaultSectionSize(7 * self.fontMetrics().height())
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.menu = QMenu(self)
        self.role_actions = {
            role: self.menu.addAction(TITLES[role], partial(self._choose, role)) for role in Role
        }
        for each in self.role_actions.values():
            each.setCheckable(True)
        self.add_label_action = QAction("One more label", self.menu)
        self.add_label_action.triggered.connect(self._add_label)
        self.menu.insertAction(self.role_actions[Role.TIME], self.add_label_action)
        self._targets: list[int] = []
        self.clicked.connect(lambda index: None if index.row() else self._offer_roles(index))
        self.activated.connect(self._offer_roles)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(lambda at: self._offer_roles(self.indexAt(at)))

    def keyPressEvent(self, event: Any) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._offer_roles(self.currentIndex())  # rather than accept the dialog
        else:
            super().keyPressEvent(event)

    def _offer_roles(self, index: QModelIndex) -> None:
        if not index.isValid():
            return
        selected = {each.column() for each in self.selectedIndexes()}
        sections = selected if index.column() in selected else {index.column()}
        self._targets = sorted(self.columns.order[section] for section in sections)
        current = {self.columns.attempt.roles[position] for position in self._targets}
        for role, action in self.role_actions.items():
            action.setChecked(current == {role})
            action.setEnabled(len(sections) == 1 or role == Role.LABEL or role not in SINGLE_ROLES)
        has_label = Role.LABEL in self.columns.attempt.roles
        self.add_label_action.setEnabled(has_label and current != {Role.LABEL})
        corner = self.visualRect(index).bottomLeft() + QPoint(0, 1)
        self.menu.popup(self.viewport().mapToGlobal(corner))

    def _add_label(self) -> None:
        labels = [j for j, role in enumerate(self.columns.attempt.roles) if role == Role.LABEL]
        self._targets = sorted({*labels, *self._targets})
        self._choose(Role.LABEL)

    def _choose(self, role: Role) -> None:
        self.clearSelection()
        self.role_chosen.emit(self._targets, role)
