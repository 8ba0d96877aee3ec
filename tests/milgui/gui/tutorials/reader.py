"""A reader of the manual, who finds each control by the words on it.

The tutorials set every label of the window in bold. `Reader.labels` lists those that were used,
and `Reader.quotes` the sentences that were seen, so that a test can hold both against the page.
"""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QScrollArea,
    QSlider,
    QSpinBox,
    QTabBar,
    QTableView,
    QWidget,
)

from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.tabs.how.stage import Stage
from milgui.gui.widgets.basics import Tile
from tests.milgui.gui.user import LEFT, PATIENCE_MS, User, row_texts

THEN = " > "  # between a menu and its entry


def plain(text):
    """Without the marks of shortcuts, and with single spaces."""
    return " ".join(text.replace("&", "").split())


class Reader:
    def __init__(self, window, qtbot, folder):
        self.window, self.qtbot, self.folder = window, qtbot, folder
        self.user = User(window, qtbot)
        self.labels, self.quotes = [], []

    def press(self, label):
        """A button or a box to tick. Of several with that label, the lowest is taken."""
        self.labels.append(label)
        self._click(self._button(label))
        self.wait()

    def open_tab(self, label):
        self.labels.append(label)
        bar, place = self._tabs()[label]
        self.user.click(bar, bar.tabRect(place).center())
        self.wait()

    def pick(self, path, file=None):
        """An entry of a menu in the menu bar, or else of a button's. It may ask for a file."""
        self.labels.append(path)
        title, *entries = path.split(THEN)
        in_bar = [e.menu() for e in self.window.menuBar().actions() if plain(e.text()) == title]
        menu = in_bar[0] if in_bar else self._button(title).menu()
        for entry in entries:
            menu.popup(self.window.mapToGlobal(QPoint(50, 50)))
            (action,) = [each for each in menu.actions() if plain(each.text()) == entry]
            assert action.isEnabled()
            self.user.click(menu, menu.actionGeometry(action).center())
            menu = action.menu()
        self.wait()
        return file and self.name_file(file)

    def name_file(self, name):
        self.user.answer_file_dialog(self.folder / name)
        self.wait()
        return self.folder / name

    def choose(self, label, entry):
        """An entry of the list with this label."""
        self.labels += [label, entry]
        box = self._control(QComboBox, label)
        rows = [row for row in range(box.count()) if box.itemData(row) is not None]
        (row,) = [row for row in rows if box.itemText(row).rpartition(": ")[2] == entry]
        self.user.select(box, box.itemData(row))
        self.wait()

    def enter(self, label, text):
        self.labels.append(label)
        box = self._control(QSpinBox | QLineEdit, label)
        self.user.type(box, text)
        self.qtbot.keyClick(box, Qt.Key.Key_Tab)
        self.wait()

    def slide(self, label, end):
        """To the "left" or the "right" end."""
        self.labels.append(label)
        keys = {"left": Qt.Key.Key_Home, "right": Qt.Key.Key_End}
        self.qtbot.keyClick(self._control(QSlider, label), keys[end])
        self.wait()

    def click_row(self, table, name, column=0):
        self.user.click_cell(table, [row[0] for row in self.rows(table)].index(name), column)
        self.wait()

    def click_bag(self, name):
        self.sees_label("Bags")
        self.click_row(self.window.bag_list.table, name)

    def click_drawn_bag(self, name):
        (stage,) = self._visible(Stage)
        bags = stage.lesson.sketch.bags
        instance = bags.offsets[bags.ids.tolist().index(name)]
        self.qtbot.mouseClick(stage, LEFT, pos=stage.plane.points[instance].toPoint())
        self.wait()

    def sees_label(self, label):
        self.labels.append(label)
        assert label in self.texts(), self.texts()

    def sees(self, words):
        self.quotes.append(words)
        assert self.shows(words), self.texts()

    def shows(self, words):
        return any(words in text for text in self.texts())

    def sees_tab(self, label):
        self.labels.append(label)
        bar, place = self._tabs()[label]
        assert bar.currentIndex() == place

    def is_ticked(self, label):
        self.labels.append(label)
        return self._button(label).isChecked()

    def value(self, label):
        self.labels.append(label)
        box = self._control(QComboBox | QSpinBox | QLineEdit, label)
        return box.currentText() if isinstance(box, QComboBox) else box.text()

    def figure(self, label):
        """The large number on the tile with this label."""
        self.labels.append(label)
        (tile,) = [each for each in self._visible(Tile) if each.title.text() == label]
        return float(tile.figure.text().split()[0].replace(",", "").removesuffix("%"))

    def table_with(self, heading):
        (table,) = [each for each in self._visible(QTableView) if heading in self._headings(each)]
        return table

    def column(self, heading):
        self.labels.append(heading)
        table = self.table_with(heading)
        return [row[self._headings(table).index(heading)] for row in self.rows(table)]

    def rows(self, table):
        return [row_texts(table, row) for row in range(table.model().rowCount())]

    def texts(self):
        found = [each.text() for each in self._visible(QLabel | QAbstractButton)]
        found += [each.currentText() for each in self._visible(QComboBox)]
        found += self._tabs()
        for listing in self._visible(QListWidget):
            found += [listing.item(row).text() for row in range(listing.count())]
        for stage in self._visible(Stage):
            found += stage.lesson.caption()
        return [plain(text) for text in found if text]

    def wait(self):
        for _ in range(3):  # one task's end can start the next, after a short delay
            self.qtbot.waitUntil(lambda: not SCHEDULER.busy, timeout=PATIENCE_MS)
            self.qtbot.wait(30)

    def _visible(self, kind):
        QApplication.processEvents()
        widgets = self.window.findChildren(QWidget)
        return [each for each in widgets if isinstance(each, kind) and each.isVisible()]

    def _tabs(self):
        return {
            plain(bar.tabText(place)): (bar, place)
            for bar in self._visible(QTabBar)
            for place in range(bar.count())
            if bar.isTabVisible(place)
        }

    def _button(self, label):
        buttons = [each for each in self._visible(QAbstractButton) if plain(each.text()) == label]
        assert buttons, f"There is no button {label!r} among {self.texts()}"
        return max(buttons, key=lambda each: each.mapTo(self.window, QPoint()).y())

    def _control(self, kind, label):
        """Of several with that label, the rightmost: a tab's own rather than the side panel's."""
        assert any(text.startswith(label) for text in self.texts()), self.texts()
        named = [each for each in self._visible(kind) if each.accessibleName().startswith(label)]
        return max(named, key=lambda each: each.mapTo(self.window, QPoint()).x())

    def _click(self, widget):
        for area in self._visible(QScrollArea):
            if area.isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        self.user.click(widget)

    def _headings(self, table):
        model, across = table.model(), Qt.Orientation.Horizontal
        return [plain(str(model.headerData(at, across))) for at in range(model.columnCount())]
