"""A restless user, who works the window with real mouse, key and drop events."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from time import monotonic

from PySide6.QtCore import (
    QEvent,
    QEventLoop,
    QMimeData,
    QPoint,
    QPointF,
    QSettings,
    Qt,
    QTimer,
    QUrl,
)
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
    QWidget,
)

from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut
from engine.methods.citation.settings import METRIC
from engine.methods.registry import FIRST_METHOD, METHODS
from milgui.gui.controllers.error_reports import ErrorReports
from milgui.gui.launch import make_window
from milgui.gui.main_window import MainWindow
from .soak_files import write_bad_files, write_bags

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_SECONDS = 600  # a first run compiles
# The history is kept on purpose, so memory can only be flat if the user clears it now and then.
MOST_RUNS = 8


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


class RestlessUser:
    """Each action returns whether the window allowed it."""

    def __init__(self, folder: Path, random: Random, methods: Sequence[str]) -> None:
        self._folder, self._random, self._methods = folder, random, methods
        self._files = [write_bags(folder, number) for number in range(3)]
        self._bad_files = write_bad_files(folder, self._files[0])
        self._project = folder / "work.milgui"
        self.may_record = False  # whether a run that was started and not stopped may still land
        self.window = self._new_window()
        self.weights: dict[Callable[[], bool], int] = {
            self.open_data: 7,
            self.open_bad_file: 3,
            self.open_project: 3,
            self.run: 16,
            self.race: 4,
            self.tune: 4,
            self.study: 4,
            self.open_cell: 3,
            self.stop: 12,
            self.switch_method: 9,
            self.switch_metric: 3,
            self.switch_evaluation: 5,
            self.switch_tab: 12,
            self.turn_page: 4,
            self.turn_inspection_page: 4,
            self.select: 8,
            self.restore: 6,
            self.remove_run: 2,
            self.undo: 2,
            self.save: 4,
            self.export: 5,
            self.close_mid_run: 1,
        }

    def act(self) -> str:
        """Does something that the window allows, and names it."""
        session = self.window.session
        if session.source is None:
            self.open_data()
            wait_until(lambda: not self.window.busy)
            return "open_data"
        if len(session.history) + len(session.grids) > MOST_RUNS and self.start_afresh():
            return "start_afresh"
        while True:
            (action,) = self._random.choices(list(self.weights), list(self.weights.values()))
            if action():
                return action.__name__

    def tour(self) -> Iterator[str]:
        """Runs every method, by each metric, and looks at its results. Then shows every page.

        Chance alone would miss some, and reach others so late that their code counted as growth.
        The caller lets the work end after each step.
        """
        window = self.window
        self._drop(self._files[0])
        yield "open_data"
        self._click(window.form.protocol.buttons[KFold])
        for method in self._methods:
            self._choose(window.form.method, method)
            chooser = window.form.parameters.controls.get(METRIC.name)
            for metric, _ in reversed(METRIC.choices) if chooser else [("", "")]:
                if isinstance(chooser, QComboBox):
                    self._choose(chooser, metric)
                self.run()
                yield f"run {method} {metric}"
                job = window.session.run.result.job if window.session.run else None
                if not job or (job.method, job.settings.get(METRIC.name, "")) != (method, metric):
                    raise SoakFailure(f"The tour could not run {method} {metric}")
            yield from self._inspect()
        self._choose(window.form.method, FIRST_METHOD)
        self._drop(self._files[2])  # which has tiles
        yield "open_data"
        self.run()
        yield "run"
        yield from self._inspect()
        for action in (window.commands.race, window.commands.search):
            self._start(action)
            yield action.text()
        self.study()
        yield "study"
        for place in range(window.tabs.count()):
            self._show_tab(place)
            yield "switch_tab"
            for bar in self._page_bars():
                for page in range(bar.count()):
                    self._show_tab(page, bar)
                    yield "turn_page"

    def _inspect(self) -> Iterator[str]:
        window = self.window
        self._click_a_row(window.bag_list.table)
        self._show_tab(window.tabs.indexOf(window.inspect_view))
        yield "inspect"
        for button in window.inspect_view.buttons.values():
            if self._click(button):
                yield "turn_inspection_page"

    def answer_dialogs(self) -> None:
        """Gives unsaved work up, and cancels all else."""
        while dialog := self._dialog():
            buttons = dialog.buttons() if isinstance(dialog, QMessageBox) else []
            if discard := next((each for each in buttons if each.text() == "Discard"), None):
                self._click(discard)
            else:
                QTest.keyClick(dialog, Qt.Key.Key_Escape)
            pause(0)

    def open_data(self) -> bool:
        return self._drop(self._random.choice(self._files))

    def open_bad_file(self) -> bool:
        return self._drop(self._random.choice(self._bad_files))

    def open_project(self) -> bool:
        return self._project.exists() and self._drop(self._project)

    def run(self) -> bool:
        return self._start(self.window.commands.run)

    def race(self) -> bool:
        family = METHODS[self.window.form.method.currentData()].family
        rivals = {name for name, each in METHODS.items() if each.family == family}
        return rivals <= set(self._methods) and self._start(self.window.commands.race)

    def tune(self) -> bool:
        commands, source = self.window.commands, self.window.session.source
        quick = source is not None and source.bags.n_instances < 500
        nested = (
            METHODS[self.window.form.method.currentData()].tuning.leaves_one_out
            and self._random.random() < 0.3
        )
        return quick and self._start(commands.nested if nested else commands.search)

    def study(self) -> bool:
        """Of the open data and the chosen method, besides the latest few."""
        studies, session = self.window.studies, self.window.session
        if not studies.run.isEnabled():
            return False
        study = session.study
        session.set_study(replace(study, data=study.data[-2:], entries=study.entries[-2:]))
        studies.editing.begin.trigger()
        return self._pick(studies.run)

    def open_cell(self) -> bool:
        view = self.window.studies.view
        self._show_tab(self.window.tabs.indexOf(view))
        return self._click_a_row(view.table, column=1)

    def stop(self) -> bool:
        if not self._pick(self.window.commands.stop):
            return False
        self.may_record = False
        return True

    def switch_method(self) -> bool:
        return self._choose(self.window.form.method, self._random.choice(self._methods))

    def switch_metric(self) -> bool:
        chooser = self.window.form.parameters.controls.get(METRIC.name)
        metric, _ = self._random.choice(METRIC.choices)
        return isinstance(chooser, QComboBox) and self._choose(chooser, metric)

    def switch_evaluation(self) -> bool:
        kind = self._random.choice([HoldOut, LeaveOneOut, KFold, KFold])
        return self._click(self.window.form.protocol.buttons[kind])

    def switch_tab(self) -> bool:
        return self._show_tab(self._random.randrange(self.window.tabs.count()))

    def turn_page(self) -> bool:
        """Within the tab on show."""
        bars = self._page_bars()
        bar = self._random.choice(bars) if bars else None
        return bar is not None and self._show_tab(self._random.randrange(bar.count()), bar)

    def turn_inspection_page(self) -> bool:
        view = self.window.inspect_view
        self._show_tab(self.window.tabs.indexOf(view))
        self._click(self._random.choice(list(view.buttons.values())))
        return True

    def select(self) -> bool:
        tables = [self.window.bag_list.table, self.window.results_view.table]
        return self._click_a_row(self._random.choice(tables))

    def restore(self) -> bool:
        return self._click_a_row(self.window.history.list)

    def remove_run(self) -> bool:
        return self._click(self.window.compare_view.runs.remove_button)

    def undo(self) -> bool:
        return self._pick(self._random.choice([self.window.undoing.undo, self.window.undoing.redo]))

    def save(self) -> bool:
        return self._pick(self.window.project_files.save_action) and self._name_file(self._project)

    def export(self) -> bool:
        menu = self.window.exporting
        action, suffix = self._random.choice(
            [(menu.predictions, "csv"), (menu.scores, "xlsx"), (menu.report, "html")]
        )
        return self._pick(action) and self._name_file(self._folder / f"export.{suffix}")

    def start_afresh(self) -> bool:
        return self._pick(self.window.project_files.new_action)

    def close_mid_run(self) -> bool:
        if not self.run():
            return False
        pause(self._random.randrange(100))
        self.close()
        self.window, self.may_record = self._new_window(), False
        return True

    def close(self) -> None:
        def closed() -> bool:
            self.answer_dialogs()
            return not self.window.isVisible()

        self.window.close()
        wait_until(closed)
        self.abandon()

    def abandon(self) -> None:
        self.window.close_without_asking()
        self._watching.__exit__(None, None, None)
        self.window.deleteLater()

    def _new_window(self) -> MainWindow:
        settings = QSettings(str(self._folder / "settings.ini"), QSettings.Format.IniFormat)
        window = make_window(settings)
        self._watching = ErrorReports(window, window.notice).watching()
        self._watching.__enter__()
        window.resize(1280, 720)
        window.show()
        pause(0)
        return window

    def _start(self, action: QAction) -> bool:
        if not action.isEnabled():
            return False
        self.may_record = True
        return self._pick(action)

    def _click(self, widget: QWidget, at: QPoint | None = None) -> bool:
        if not (widget.isVisible() and widget.isEnabled()):
            return False
        QTest.mouseClick(widget, LEFT, PLAIN, at or QPoint(10, widget.height() // 2))
        return True

    def _click_a_row(self, view: QAbstractItemView, column: int = 0) -> bool:
        if not (rows := view.model().rowCount()):
            return False
        index = view.model().index(self._random.randrange(rows), column)
        view.scrollTo(index)
        return self._click(view.viewport(), view.visualRect(index).center())

    def _choose(self, chooser: QComboBox, value: str) -> bool:
        wanted = chooser.findData(value)
        key = Qt.Key.Key_Down if wanted > chooser.currentIndex() else Qt.Key.Key_Up
        for _ in range(chooser.count()):
            if chooser.currentIndex() != wanted:
                QTest.keyClick(chooser, key)
        return True

    def _show_tab(self, place: int, bar: QTabBar | None = None) -> bool:
        bar = bar or self.window.tabs.tabBar()
        return self._click(bar, bar.tabRect(place).center())

    def _page_bars(self) -> list[QTabBar]:
        tabs = self.window.tabs
        bars = tabs.findChildren(QTabBar)
        return [bar for bar in bars if bar.isVisible() and bar is not tabs.tabBar()]

    def _pick(self, action: QAction) -> bool:
        if not action.isEnabled():
            return False
        menu = next(each for each in action.associatedObjects() if isinstance(each, QMenu))
        menu.popup(self.window.mapToGlobal(QPoint(50, 50)))
        return self._click(menu, menu.actionGeometry(action).center())

    def _drop(self, path: Path) -> bool:
        data, at, copy = QMimeData(), QPointF(self.window.rect().center()), Qt.DropAction.CopyAction
        data.setUrls([QUrl.fromLocalFile(str(path))])
        QApplication.sendEvent(self.window, QDragEnterEvent(at.toPoint(), copy, data, LEFT, PLAIN))
        QApplication.sendEvent(self.window, QDropEvent(at, copy, data, LEFT, PLAIN))
        return True

    def _dialog(self) -> QDialog | None:
        return next((each for each in self.window.findChildren(QDialog) if each.isVisible()), None)

    def _name_file(self, path: Path) -> bool:
        dialog = self._dialog()
        if isinstance(dialog, QFileDialog) and (
            name := dialog.findChild(QLineEdit, "fileNameEdit")
        ):
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            name.setText(str(path))
            QTest.keyClick(name, Qt.Key.Key_Return)
        return True
