"""The window's actions, menus and tool bar."""

from functools import partial

from PySide6.QtCore import QObject, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QToolButton

from .. import __version__
from ..views.theme import apply_theme, icon
from .exporting import Exporting
from .keeping import Keeping
from .models import Models
from .opening import Opening

_THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


class Commands(QObject):
    def __init__(
        self,
        window: QMainWindow,
        settings: QSettings,
        opening: Opening,
        keeping: Keeping,
        models: Models,
        exporting: Exporting,
    ) -> None:
        super().__init__(window)
        self._window, self._opening, self._settings = window, opening, settings
        self._keeping, self._models, self._exporting = keeping, models, exporting
        self.run = self._action("&Run", "Ctrl+R", "Run the job")
        self.race = self._action(
            "R&ace", "Ctrl+Shift+R", "Run the job under every method of its family"
        )
        self.stop = self._action("&Stop", "Esc", "Stop running, opening or saving")
        self.search = self._action("Search the se&ttings", "Ctrl+T", "Score a grid of settings")
        self.nested = self._action("&Nested cross-validation", "Ctrl+Shift+T", "Tune fairly")
        self.weka = QAction("Use the &Weka preset", self)
        self.themes: dict[str, QAction] = {}
        self._add_menus()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.toolbar = window.addToolBar("Tools")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.toolbar.setIconSize(QSize(18, 18))
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.addAction(opening.open_action)
        self._add_menu_tool(opening.samples_menu)
        self.toolbar.addAction(keeping.save_action)
        self.toolbar.addSeparator()
        self.toolbar.addActions([self.run, self.race, self.stop])
        self.toolbar.addSeparator()
        self._add_menu_tool(exporting.tool_menu)

    def restyle(self) -> None:
        self._opening.open_action.setIcon(icon("open"))
        self._opening.samples_menu.setIcon(icon("samples"))
        self._keeping.save_action.setIcon(icon("save"))
        self._exporting.tool_menu.setIcon(icon("export"))
        self.run.setIcon(icon("run", "accent"))
        self.race.setIcon(icon("race"))
        self.stop.setIcon(icon("stop", "red"))

    def _add_menu_tool(self, menu: QMenu) -> None:
        self.toolbar.addAction(menu.menuAction())
        tool = self.toolbar.widgetForAction(menu.menuAction())
        assert isinstance(tool, QToolButton)
        tool.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def _action(self, text: str, shortcut: str, meaning: str) -> QAction:
        action = QAction(text, self)
        action.setShortcut(shortcut)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{meaning} ({keys})")
        return action

    def _add_menus(self) -> None:
        bar = self._window.menuBar()
        self.file_menu = bar.addMenu("&File")
        self._opening.add_to(self.file_menu)
        for actions in (self._keeping.actions, self._models.actions, [self._opening.save_action]):
            self.file_menu.addSeparator()
            self.file_menu.addActions(actions)
        self.file_menu.addSeparator()
        self.file_menu.addAction("&Quit", QKeySequence("Ctrl+Q"), self._window.close)
        run = bar.addMenu("&Run")
        for actions in ([self.run, self.race, self.stop], [self.search, self.nested], [self.weka]):
            run.addSeparator()
            run.addActions(actions)
        bar.addMenu(self._exporting.menu)
        view, group = bar.addMenu("&View"), QActionGroup(self)
        for name, text in _THEMES.items():
            action = self.themes[name] = view.addAction(text, partial(self._choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == self._settings.value("theme", "system"))
            group.addAction(action)
        bar.addMenu("&Help").addAction("&About milgui", self._about)

    def _choose_theme(self, name: str) -> None:
        self._settings.setValue("theme", name)
        apply_theme(name)

    def _apply_theme(self) -> None:
        apply_theme(str(self._settings.value("theme", "system")))

    def _about(self) -> None:
        box = QMessageBox(self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("About milgui")
        box.setIconPixmap(icon("milgui").pixmap(56))
        box.setText(f"milgui {__version__}")
        box.setInformativeText("A desktop app and library for multiple-instance learning.")
        box.open()
