"""The list of methods: under headings, each with a line on when to use it, below a search box."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from engine.methods.contract.method import Method
from engine.methods.registry import AUTO_METHOD, FIRST_METHOD, METHODS, families
from engine.targets.target import TargetKind
from milgui.gui.state.wording import tooltip
from milgui.gui.widgets.basics import label
from milgui.gui.widgets.layout import GAP, LEFT, vbox
from milgui.gui.widgets.plots.drawing import write
from milgui.gui.widgets.theme import colour

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_POPUP_HEIGHT = 560  # pixels, so that it fits a small screen
_FOR_OWN_DATA = ("famer", AUTO_METHOD)
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


def method_description(method: Method) -> str:
    use = method.use
    return f"{method.help} Use it {use[0].lower()}{use[1:]}" if use else method.help


def methods_by_heading() -> dict[str, list[Method]]:
    """The Citation KNN variants, then FAMER and Auto, then the other methods by family."""
    others = families()
    first_family = METHODS[FIRST_METHOD].family
    listed = {
        first_family: others.pop(first_family),
        "Start here for your own data": [METHODS[name] for name in _FOR_OWN_DATA],
    }
    for family, methods in others.items():
        if rest := [each for each in methods if each.name not in _FOR_OWN_DATA]:
            listed[family] = rest
    return listed


class MethodChooser(QComboBox):
    """Empty until `list_methods` is called, since the methods load slowly."""

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName("Method")
        self.setToolTip("How the labels are learned from the bags")
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self.popup = _Popup(self)

    def list_methods(self, chosen: str) -> None:
        with QSignalBlocker(self):
            self._items.clear()
            for heading, methods in methods_by_heading().items():
                item = QStandardItem(heading)
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                self._items.appendRow(item)
                for method in methods:
                    self._items.appendRow(_item_of(method))
            self.setCurrentIndex(self.findData(chosen))
        self.currentIndexChanged.emit(self.currentIndex())

    def offer_those_for(self, kind: TargetKind) -> None:
        """The chosen one stays, so that the form can say why it does not fit."""
        for row in range(self.count()):
            if method := METHODS.get(self.itemData(row)):
                self._items.item(row).setEnabled(kind in method.targets)

    def showPopup(self) -> None:
        self.popup.open()

    def hidePopup(self) -> None:
        self.popup.hide()
        super().hidePopup()


def _item_of(method: Method) -> QStandardItem:
    # A variant's name, such as "Heap", says little once the list is closed.
    text = f"{method.family}: {method.title}" if method.fastest_twin else method.title
    item = QStandardItem(text)
    item.setData(method.name, _Role.UserRole)
    item.setData(method.use, _Role.AccessibleDescriptionRole)
    item.setToolTip(tooltip(method.help))
    return item


def _matches(method: Method, query: str) -> bool:
    text = " ".join([method.name, method.title, method.family, method.use, method.help]).casefold()
    return all(word in text for word in query.casefold().split())


class _Popup(QWidget):
    """Typing goes to the search box, while the arrow keys and Enter work the list."""

    def __init__(self, chooser: QComboBox) -> None:
        super().__init__(chooser, Qt.WindowType.Popup)
        self.setProperty("role", "popup")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # a click on the box only closes
        self._chooser = chooser
        self.search = QLineEdit(placeholderText="Search by name or purpose")
        self.search.setAccessibleName("Search the methods")
        self.search.setAcceptDrops(False)  # a dropped file is for the window
        self.search.textChanged.connect(self._filter)
        self.list, self._rows = QListView(), _Rows(self)
        self.list.setMouseTracking(True)
        self.list.setAccessibleName("Methods")
        self.list.setModel(chooser.model())
        self.list.setItemDelegate(self._rows)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.entered.connect(self.list.setCurrentIndex)
        self.list.clicked.connect(lambda index: self._choose(index.row()))
        self.no_match = label("No method matches.", "muted")
        vbox(self.search, self.no_match, self.list, on=self, margin=4, gap=4)

    def open(self) -> None:
        self.search.clear()
        self._filter("")
        self._mark(self._chooser.currentIndex())
        width = self.fontMetrics().horizontalAdvance
        self._rows.indent = max(width(each.title) for each in METHODS.all()) + 5 * GAP
        wanted_width = self._rows.indent + max(width(each.use) for each in METHODS.all()) + 6 * GAP
        screen = self._chooser.screen().availableGeometry()
        self.resize(QSize(wanted_width, _POPUP_HEIGHT).boundedTo(screen.size()))
        below = self._chooser.mapToGlobal(self._chooser.rect().bottomLeft())
        self.move(
            min(below.x(), screen.right() + 1 - self.width()),
            min(below.y(), screen.bottom() + 1 - self.height()),
        )
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        rows, current = self._rows_on_offer(), self.list.currentIndex().row()
        if current in rows and event.key() in _STEPS:
            self._mark(rows[(rows.index(current) + _STEPS[event.key()]) % len(rows)])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(current)
        else:
            super().keyPressEvent(event)

    def _rows_on_offer(self) -> list[int]:
        rows = range(self._chooser.count())
        return [r for r in rows if self._chooser.itemData(r) and not self.list.isRowHidden(r)]

    def _filter(self, query: str) -> None:
        """A heading stays if any method below it does."""
        heading = 0
        for row in range(self._chooser.count()):
            method = METHODS.get(self._chooser.itemData(row))
            if method is None:
                heading = row
            flags = self.list.model().index(row, 0).flags()
            is_match = bool(
                method and Qt.ItemFlag.ItemIsEnabled in flags and _matches(method, query)
            )
            self.list.setRowHidden(row, not is_match)
            if is_match:
                self.list.setRowHidden(heading, False)
        rows = self._rows_on_offer()
        self.no_match.setVisible(not rows)
        # Enter should choose the method of that name, not one whose help mentions it.
        wanted = query.strip().casefold()
        titles = {row: METHODS[self._chooser.itemData(row)].title.casefold() for row in rows}
        named = [row for row in rows if titles[row].startswith(wanted)]
        self._mark(next(iter(named or rows), -1))

    def _mark(self, row: int) -> None:
        self.list.setCurrentIndex(self.list.model().index(row, 0))

    def _choose(self, row: int) -> None:
        if row in self._rows_on_offer():
            self._chooser.hidePopup()
            self._chooser.setCurrentIndex(row)
            self._chooser.activated.emit(row)


class _Rows(QStyledItemDelegate):
    indent = 0  # where the line on a method's use begins

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self.indent, option.fontMetrics.height() + 3)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, method = QRectF(option.rect), METHODS.get(index.data(_Role.UserRole))
        painter.save()
        if method is None:
            self._paint_heading(painter, area, index.data())
        else:
            self._paint_method(painter, area, method, option.state)
        painter.restore()

    def _paint_heading(self, painter: QPainter, area: QRectF, text: str) -> None:
        painter.fillRect(area, colour("window"))
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        write(painter, area.adjusted(GAP, 0, 0, 0), text, "text", LEFT)

    def _paint_method(
        self, painter: QPainter, area: QRectF, method: Method, state: QStyle.StateFlag
    ) -> None:
        if QStyle.StateFlag.State_Selected in state:
            background, title_colour, use_colour = "accent", "on_accent", "on_accent"
        else:
            background, title_colour, use_colour = "card", "text", "muted"
        painter.fillRect(area, colour(background))
        write(painter, area.adjusted(3 * GAP, 0, 0, 0), method.title, title_colour, LEFT)
        write(painter, area.adjusted(self.indent, 0, 0, 0), method.use, use_colour, LEFT)
