"""The View menu: tabs, panels, full screen, the theme and the text size."""

from functools import partial

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from milgui.gui.state.saved_settings import stored
from milgui.gui.widgets.focus import tab_stops
from milgui.gui.widgets.text_size import TEXT_SIZES, set_text_size
from milgui.gui.widgets.theme import apply_theme
from .workspace import Workspace

_THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}
_Key = QKeySequence.StandardKey


def chosen_theme(settings: QSettings) -> str:
    name = stored(settings, "theme", "")
    return name if name in _THEMES else "system"


def chosen_text_size(settings: QSettings) -> str:
    name = stored(settings, "text_size", "")
    return name if name in TEXT_SIZES else "normal"


class ViewMenu(QMenu):
    def __init__(self, window: QMainWindow, settings: QSettings, workspace: Workspace) -> None:
        super().__init__("&View", window)
        self._window, self._settings, self._workspace = window, settings, workspace
        self._add_navigation()
        self.addSeparator()
        self.panels: dict[str, QAction] = {}
        for name, text, keys in (
            ("job_panel", "&Job panel", "F8"),
            ("bags_panel", "&Bags and history panel", "F9"),
        ):
            action = self.panels[name] = self.addAction(text, QKeySequence(keys))
            action.setCheckable(True)
            action.setChecked(True)
            action.toggled.connect(self._show_panels)
        workspace.tabs.currentChanged.connect(self._show_panels)
        self._bags_hidden_for_room = False
        workspace.narrow_changed.connect(self._make_room)
        self._need_data = self.actions()
        self.full_screen = self.addAction("&Full screen", self._toggle_full_screen)
        self.full_screen.setShortcuts(
            QKeySequence.keyBindings(_Key.FullScreen) or [QKeySequence("F11")]
        )
        self._add_themes()
        self._add_text_sizes()
        self.addSeparator()
        self.reset_action = self.addAction("&Reset layout and settings…")
        self.set_has_data(False)

    def set_has_data(self, has_data: bool) -> None:
        for action in self._need_data:
            action.setEnabled(has_data)

    def wanted_panels(self) -> dict[str, bool]:
        shown = {name: action.isChecked() for name, action in self.panels.items()}
        return shown | {"bags_panel": shown["bags_panel"] or self._bags_hidden_for_room}

    def _show_panels(self) -> None:
        workspace = self._workspace
        has_room = not workspace.tabs.wants_whole_window
        for name, panel in (
            ("job_panel", workspace.job_panel),
            ("bags_panel", workspace.bags_panel),
        ):
            panel.setVisible(has_room and self.panels[name].isChecked())

    def _make_room(self, is_narrow: bool) -> None:
        is_wanted = self.wanted_panels()["bags_panel"]
        self._bags_hidden_for_room = is_wanted and is_narrow
        self.panels["bags_panel"].setChecked(is_wanted and not is_narrow)

    def _add_navigation(self) -> None:
        tabs = self._workspace.tabs
        for place in range(tabs.count()):
            text, keys = f"&{place + 1}  {tabs.tabText(place)}", QKeySequence(f"Ctrl+{place + 1}")
            self.addAction(text, keys, partial(self._show_tab, place))
        self.addSeparator()
        for text, first, standard, by in (
            ("&Next tab", "Ctrl+PgDown", _Key.NextChild, 1),
            ("&Previous tab", "Ctrl+PgUp", _Key.PreviousChild, -1),
        ):
            action = self.addAction(text, partial(self._step_tab, by))
            action.setShortcuts([QKeySequence(first), *QKeySequence.keyBindings(standard)])
        self.addAction("Next &area", QKeySequence("F6"), partial(self._step_area, 1))
        self.addAction("Previous ar&ea", QKeySequence("Shift+F6"), partial(self._step_area, -1))

    def _add_themes(self) -> None:
        menu, group = self.addMenu("&Theme"), QActionGroup(self)
        self.themes: dict[str, QAction] = {}
        for name, text in _THEMES.items():
            action = self.themes[name] = menu.addAction(text, partial(self._choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == chosen_theme(self._settings))
            group.addAction(action)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def _add_text_sizes(self) -> None:
        menu = self.text_size_menu = self.addMenu("Text &size")
        group = QActionGroup(self)
        self.text_sizes: dict[str, QAction] = {}
        for name, (text, _) in TEXT_SIZES.items():
            action = self.text_sizes[name] = menu.addAction(
                text, partial(self._choose_text_size, name)
            )
            action.setCheckable(True)
            action.setChecked(name == chosen_text_size(self._settings))
            group.addAction(action)

    def _choose_text_size(self, name: str) -> None:
        self._settings.setValue("text_size", name)
        set_text_size(name)
        self._apply_theme()
        self._workspace.fit_to_text()

    def _show_tab(self, place: int) -> None:
        self._workspace.tabs.setCurrentIndex(place)
        self._workspace.tabs.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _step_tab(self, by: int) -> None:
        tabs = self._workspace.tabs
        self._show_tab((tabs.currentIndex() + by) % tabs.count())

    def _step_area(self, by: int) -> None:
        focused = self._window.focusWidget()
        areas = [each for each in self._workspace.areas if tab_stops(each)]
        at = next((at for at, each in enumerate(areas) if each.isAncestorOf(focused)), -by)
        self._window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        tab_stops(areas[(at + by) % len(areas)])[0].setFocus(Qt.FocusReason.TabFocusReason)

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _choose_theme(self, name: str) -> None:
        self._settings.setValue("theme", name)
        apply_theme(name)

    def _apply_theme(self) -> None:
        apply_theme(next(name for name, action in self.themes.items() if action.isChecked()))
