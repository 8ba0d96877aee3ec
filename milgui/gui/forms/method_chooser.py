"""The list of methods: under their families' headings, each with a line on when to use it."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engine.methods.contract.method import Method
from engine.methods.registry import METHODS, families
from milgui.gui.state.wording import tooltip
from milgui.gui.widgets.layout import GAP, LEFT
from milgui.gui.widgets.plots.drawing import write
from milgui.gui.widgets.theme import colour

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_LIST_HEIGHT = 600  # pixels, so that it fits a small screen; beyond that it scrolls


def described(method: Method) -> str:
    use = method.use
    return f"{method.help} Use it {use[0].lower()}{use[1:]}" if use else method.help


def list_methods(box: QComboBox) -> None:
    model = box.model()
    assert isinstance(model, QStandardItemModel)
    for family, methods in families().items():
        heading = QStandardItem(family)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        model.appendRow(heading)
        for method in methods:
            # A variant's label says little once the list is closed.
            item = QStandardItem(f"{family}: " * bool(method.fastest_twin) + method.title)
            item.setData(method.name, _Role.UserRole)
            item.setData(method.use, _Role.AccessibleDescriptionRole)
            item.setToolTip(tooltip(method.help))
            model.appendRow(item)
    width = box.fontMetrics().horizontalAdvance
    indent = max(width(each.label) for each in METHODS.all()) + 5 * GAP
    box.setItemDelegate(_Rows(box, indent))
    box.view().setMinimumWidth(indent + max(width(each.use) for each in METHODS.all()) + 4 * GAP)
    box.setMaxVisibleItems(_LIST_HEIGHT // box.view().sizeHintForRow(0))


class _Rows(QStyledItemDelegate):
    def __init__(self, box: QComboBox, indent: int) -> None:
        super().__init__(box)
        self._indent = indent

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self._indent, option.fontMetrics.height() + 3)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, method = QRectF(option.rect), METHODS.get(index.data(_Role.UserRole))
        chosen = method is not None and QStyle.StateFlag.State_Selected in option.state
        painter.save()
        painter.fillRect(area, colour("accent" if chosen else "card" if method else "window"))
        if method:
            label, use = ("on_accent",) * 2 if chosen else ("text", "muted")
            write(painter, area.adjusted(3 * GAP, 0, 0, 0), method.label, label, LEFT)
            write(painter, area.adjusted(self._indent, 0, 0, 0), method.use, use, LEFT)
        else:
            font = painter.font()
            font.setBold(True)
            painter.setFont(font)
            write(painter, area.adjusted(GAP, 0, 0, 0), index.data(), "text", LEFT)
        painter.restore()
