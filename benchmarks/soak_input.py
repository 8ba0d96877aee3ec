"""Real mouse, key and drop events. Each action returns whether the window allowed it."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from time import monotonic

from PySide6.QtCore import QEvent, QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
    QWidget,
)

from milgui.gui.help.window import HelpWindow
from milgui.gui.main_window import MainWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_SECONDS = 600  # a first run compiles
_DRAG_STEPS = 4


class SoakFailure(Exception):
    pass


def pause(milliseconds: int) -> None:
    """In a real event loop, which leaves the interpreter to the workers."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = monotonic() + PATIENCE_SECONDS
    while not condition():
        if monotonic() > deadline:
            raise SoakFailure("The window hangs.")
        pause(15)


def is_usable(widget: QWidget) -> bool:
    return widget.isVisible() and widget.isEnabled()


class User:
    def __init__(self, window: MainWindow, random: Random) -> None:
        self.window, self.random = window, random

    def click(self, widget: QWidget, at: QPoint | None = None) -> bool:
        if not is_usable(widget):
            return False
        QTest.mouseClick(widget, LEFT, PLAIN, at or QPoint(10, widget.height() // 2))
        return True

    def click_a_row(self, view: QAbstractItemView, column: int = 0) -> bool:
        if not (rows := view.model().rowCount()):
            return False
        index = view.model().index(self.random.randrange(rows), column)
        view.scrollTo(index)
        return self.click(view.viewport(), view.visualRect(index).center())

    def drag(self, widget: QWidget, start: QPoint) -> bool:
        """Some way off, and with a repaint at each step."""
        if not is_usable(widget):
            return False
        step = QPoint(self.random.randint(-30, 30), self.random.randint(5, 30))
        step *= self.random.choice([-1, 1])
        QTest.mousePress(widget, LEFT, PLAIN, start)
        for number in range(1, _DRAG_STEPS + 1):
            at, none = QPointF(start + step * number), Qt.MouseButton.NoButton
            move = QMouseEvent(QEvent.Type.MouseMove, at, widget.mapToGlobal(at), none, LEFT, PLAIN)
            QApplication.sendEvent(widget, move)
            widget.repaint()
        QTest.mouseRelease(widget, LEFT, PLAIN, start + step * _DRAG_STEPS)
        return True

    def choose(self, chooser: QComboBox, value: str) -> bool:
        """It stops short of an entry that is disabled."""
        wanted = chooser.findData(value)
        key = Qt.Key.Key_Down if wanted > chooser.currentIndex() else Qt.Key.Key_Up
        for _ in range(chooser.count()):
            if chooser.currentIndex() != wanted:
                QTest.keyClick(chooser, key)
        return True

    def use_a_control(self, area: QWidget) -> bool:
        """Any button, list, slider or table of the area."""
        kinds = (QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox)
        controls = [e for e in area.findChildren(QWidget) if isinstance(e, kinds) and is_usable(e)]
        control = self.random.choice(controls) if controls else None
        if isinstance(control, QHeaderView):
            return self.click(control.viewport())
        if isinstance(control, QAbstractItemView):
            return self.click_a_row(control)
        if isinstance(control, QAbstractSlider | QComboBox):
            key = self.random.choice([Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_End])
            QTest.keyClick(control, key)
            return True
        return control is not None and self.click(control)

    def show_tab(self, place: int, bar: QTabBar | None = None) -> bool:
        bar = bar or self.window.tabs.tabBar()
        return bar.isTabVisible(place) and self.click(bar, bar.tabRect(place).center())

    def show_view(self, view: QWidget) -> bool:
        self.show_tab(self.window.tabs.indexOf(view))
        pause(0)  # for the layout
        return view.isVisible()

    def page_bars(self) -> list[QTabBar]:
        """Those within the tab on show."""
        tabs = self.window.tabs
        bars = tabs.findChildren(QTabBar)
        return [bar for bar in bars if bar.isVisible() and bar is not tabs.tabBar()]

    def pick(self, action: QAction) -> bool:
        if not action.isEnabled():
            return False
        menu = next(each for each in action.associatedObjects() if isinstance(each, QMenu))
        menu.popup(self.window.mapToGlobal(QPoint(50, 50)))
        if not action.isVisible():
            menu.close()
            return False
        return self.click(menu, menu.actionGeometry(action).center())

    def drop(self, path: Path) -> bool:
        data, at, copy = QMimeData(), QPointF(self.window.rect().center()), Qt.DropAction.CopyAction
        data.setUrls([QUrl.fromLocalFile(str(path))])
        QApplication.sendEvent(self.window, QDragEnterEvent(at.toPoint(), copy, data, LEFT, PLAIN))
        QApplication.sendEvent(self.window, QDropEvent(at, copy, data, LEFT, PLAIN))
        return True

    def dialog(self) -> QDialog | None:
        """One that waits for an answer. The manual may stay open."""
        shown = (each for each in self.window.findChildren(QDialog) if each.isVisible())
        return next((each for each in shown if not isinstance(each, HelpWindow)), None)

    def answer_dialogs(self) -> None:
        """Gives unsaved work up, and cancels all else."""
        while dialog := self.dialog():
            buttons = dialog.buttons() if isinstance(dialog, QMessageBox) else []
            if discard := next((each for each in buttons if each.text() == "Discard"), None):
                self.click(discard)
            else:
                QTest.keyClick(dialog, Qt.Key.Key_Escape)
            pause(0)

    def name_file(self, path: Path) -> bool:
        dialog = self.dialog()
        if isinstance(dialog, QFileDialog) and (
            name := dialog.findChild(QLineEdit, "fileNameEdit")
        ):
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            name.setText(str(path))
            QTest.keyClick(name, Qt.Key.Key_Return)
        return True
