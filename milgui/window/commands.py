"""The window's actions, menus and tool bar."""

from functools import partial

from PySide6.QtCore import QObject, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMessageBox, QToolButton

from .. import __version__
from ..views.theme import apply_theme, icon
from .opening import Opening

_THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


class Commands(QObject):
    def __init__(self, window: QMainWindow, opening: Opening, settings: QSettings) -> None:
        super().__init__(window)
        self._window, self._opening, self._settings = window, opening, settings
        self.run = self._action("&Run", "Ctrl+R", "Run the job")
        self.race = self._action(
            "R&ace", "Ctrl+Shift+R", "Run the job under every method of its family"
        )
        self.stop = self._action("&Stop", "Esc", "Stop running or opening")
        self.themes: dict[str, QAction] = {}
        self._add_menus()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.toolbar = window.addToolBar("Tools")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.toolbar.setIconSize(QSize(18, 18))
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.addAction(opening.open_action)
        self.toolbar.addAction(opening.samples_menu.menuAction())
        samples = self.toolbar.widgetForAction(opening.samples_menu.menuAction())
        assert isinstance(samples, QToolButton)
        samples.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.toolbar.addSeparator()
        self.toolbar.addActions([self.run, self.race, self.stop])

    def restyle(self) -> None:
        self._opening.open_action.setIcon(icon("open"))
        self._opening.samples_menu.setIcon(icon("samples"))
        self.run.setIcon(icon("run", "accent"))
        self.race.setIcon(icon("race"))
        self.stop.setIcon(icon("stop", "red"))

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
        self.file_menu.addSeparator()
        self.file_menu.addAction("&Quit", QKeySequence("Ctrl+Q"), self._window.close)
        bar.addMenu("&Run").addActions([self.run, self.race, self.stop])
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
