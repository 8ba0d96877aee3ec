"""Works the window with real mouse and key events."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 180_000  # a first run may have to compile


def row_texts(table, row):
    model = table.model()
    return [model.index(row, column).data() for column in range(model.columnCount())]


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot

    def click(self, widget, at=None):
        QApplication.processEvents()
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, pos=at or QPoint(10, widget.height() // 2))

    def click_tool(self, action):
        self.click(self.window.toolbar.widgetForAction(action))

    def click_cell(self, view, row, column=0):
        QApplication.processEvents()
        view.scrollTo(view.model().index(row, column))
        QApplication.processEvents()
        # No event may come between aiming and clicking: background work can move the cells.
        at = view.visualRect(view.model().index(row, column)).center()
        assert view.isVisible()
        assert view.isEnabled()
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=at)

    def double_click_cell(self, view, row, column=0):
        self.click_cell(view, row, column)
        at = view.visualRect(view.model().index(row, column)).center()
        self.qtbot.mouseDClick(view.viewport(), LEFT, pos=at)

    def click_header(self, table, column):
        header = table.horizontalHeader()
        middle = header.sectionViewportPosition(column) + header.sectionSize(column) // 2
        self.click(header.viewport(), QPoint(middle, header.height() // 2))

    def show_tab(self, view):
        """It may be a page within a tab."""
        tabs = view.parent().parent()
        if not tabs.isVisible():
            self.show_tab(tabs)
        self.click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.indexOf(view)).center())

    def type(self, control, text):
        control.selectAll()
        self.qtbot.keyClick(control, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(control, str(text))

    def choose(self, combo, value):
        assert combo.findData(value) >= 0
        self.qtbot.keyClick(combo, Qt.Key.Key_Home)
        for _ in range(combo.count()):
            if combo.currentData() != value:
                self.qtbot.keyClick(combo, Qt.Key.Key_Down)
        assert combo.currentData() == value

    def select(self, combo, value):
        """As `choose`, with the mouse."""
        self.click(combo)
        view = combo.popup.list if combo is self.window.form.method else combo.view()
        self.qtbot.waitUntil(view.isVisible)
        index = combo.model().index(combo.findData(value), 0)
        view.scrollTo(index)
        at = view.visualRect(index).center()
        self.qtbot.mouseMove(view.viewport(), at)
        self.qtbot.wait(QApplication.doubleClickInterval())  # a quicker click is taken as a slip
        self.click(view.viewport(), at)
        assert combo.currentData() == value

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.window.busy, timeout=PATIENCE_MS)

    def open_sample(self, name):
        self.click(self.window.welcome.sample_buttons[name])
        self.wait()

    def answer_file_dialog(self, path):
        (dialog,) = [each for each in self.window.findChildren(QFileDialog) if each.isVisible()]
        name = dialog.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        self.qtbot.keyClick(name, Qt.Key.Key_Return)
        self.wait()

    @property
    def question(self):
        """The message box on show, or None."""
        QApplication.processEvents()
        return next((box for box in self.window.findChildren(QMessageBox) if box.isVisible()), None)

    def answer(self, text):
        self.click(next(each for each in self.question.buttons() if each.text() == text))
        self.wait()

    def pick(self, menu, action, path=None):
        """Clicks an entry of a menu, and answers its file dialog."""
        menu.popup(self.window.mapToGlobal(QPoint(50, 50)))
        assert action.isEnabled()
        self.click(menu, menu.actionGeometry(action).center())
        if path:
            self.answer_file_dialog(path)
        return path

    def export(self, action, path=None):
        return self.pick(self.window.exporting.menu, action, path)

    def click_heat_map(self, heat_map, row, column):
        QApplication.processEvents()
        at = heat_map.item.getViewBox().mapViewToScene(QPointF(column, row))
        self.click(heat_map.canvas.viewport(), heat_map.canvas.mapFromScene(at))

    def show_page(self, page):
        pages = self.window.results_view.pages
        self.show_tab(self.window.results_view)
        self.click(pages.tabBar(), pages.tabBar().tabRect(pages.indexOf(page)).center())

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        at, copy = QPointF(self.window.rect().center()), Qt.DropAction.CopyAction
        QApplication.sendEvent(self.window, QDragEnterEvent(at.toPoint(), copy, data, LEFT, PLAIN))
        QApplication.sendEvent(self.window, QDropEvent(at, copy, data, LEFT, PLAIN))
        self.wait()

    def configure(self, method=None, protocol=None, **settings):
        form = self.window.form
        if method:
            self.choose(form.method, method)
        if protocol:
            self.click(form.protocol.buttons[protocol])
        QApplication.processEvents()  # new controls are hidden until then
        kinds = form.protocol
        forms = (form.parameters, kinds.hold_out, kinds.folds, form.positive, form.options)
        for name, value in settings.items():
            control = next(each.controls[name] for each in forms if name in each.controls)
            if name == "index":
                self.type(control.lineEdit(), self.window.session.source.bags.ids[value])
                self.qtbot.keyClick(control, Qt.Key.Key_Return)
                continue
            if control.isHidden() and name in form.parameters.controls:
                self.click(form.parameters.more)
            (self.choose if hasattr(control, "findData") else self.type)(control, value)

    def run(self, button=None):
        """The result of a new run, or None if there was none."""
        session = self.window.session
        before = session.run
        self.click(button or self.window.run_button)
        self.wait()
        return None if session.run is before else session.run.result

    def race(self):
        assert self.run(self.window.race_button)
        return self.window.session.run.race
