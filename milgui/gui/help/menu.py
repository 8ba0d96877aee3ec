"""The Help menu. The windows that it opens are imported on first use, to keep the start short."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QToolTip

from milgui.gui.state.wording import menu_text
from milgui.gui.widgets.basics import HELP_ACTION, Notice
from milgui.log_file import log_path
from . import topics
from .manual import Place
from .on_show import OnShow, Topic

LICENCES = "THIRD-PARTY-LICENSES.txt"


class HelpMenu(QMenu):
    def __init__(self, window: QMainWindow, notice: Notice, on_show: OnShow) -> None:
        super().__init__("&Help", window)
        self._window, self._notice, self._on_show = window, notice, on_show
        self.this_view = self.addAction("&Help on this view", self._explain_view)
        self.this_view.setObjectName(HELP_ACTION)
        # On a Mac, the standard keys do not include F1.
        usual = QKeySequence.keyBindings(QKeySequence.StandardKey.HelpContents)
        self.this_view.setShortcuts(list(dict.fromkeys([QKeySequence("F1"), *usual])))
        self.method = self._add_topic("The &method", on_show.method)
        self.source = self._add_topic("The &data", on_show.source)
        self.label_kind = self._add_topic("The &prediction", on_show.label_kind)
        self.addAction("&Explain the control in focus", QKeySequence("Shift+F1"), self._explain)
        self.addSeparator()
        self.contents = self.addAction("The ma&nual", partial(self.show_place, topics.HOME))
        self.addAction("All &settings", partial(self.show_place, topics.SETTINGS))
        self.addAction("&Keyboard", QKeySequence("Ctrl+/"), partial(self.show_place, topics.KEYS))
        self.addSeparator()
        self.log = self.addAction("Open &log folder", self._open_log_folder)
        licences = Path(sys.executable).with_name(LICENCES)
        if licences.parent.name == "MacOS":  # in a macOS app, that folder may hold only programs
            licences = licences.parents[1] / "Resources" / LICENCES
        self.licences = self.addAction(
            "&Third-party licences", partial(self._show_licences, licences)
        )
        self.licences.setVisible(licences.is_file())
        self.addSeparator()
        self.about = self.addAction("&About milgui", self._show_about)
        self.about.setMenuRole(QAction.MenuRole.AboutRole)

    def show_place(self, place: Place) -> None:
        from .window import HelpWindow

        owner = self._modal_dialog() or self._window  # a dialog blocks all windows but its own
        shown = [each for each in self._window.findChildren(HelpWindow) if each.isVisible()]
        if shown and shown[0].parent() is not owner:
            shown.pop().close()
        (shown[0] if shown else HelpWindow(owner, self._window.menuBar())).show_place(place)

    def explain_bags(self) -> None:
        self.show_place(topics.BAGS)

    def explain_method(self) -> None:
        self.show_place(topics.settings_of(self._on_show.chosen_method))

    def explain_evaluations(self) -> None:
        self.show_place(topics.EVALUATION)

    def _add_topic(self, text: str, find: Callable[[], Topic | None]) -> QAction:
        """An entry that names what is on show, and is hidden if there is no such thing."""
        entry = self.addAction(text, partial(self._show_topic, find))

        def name() -> None:
            topic = find()
            entry.setVisible(topic is not None)
            entry.setText(f"{text}: {menu_text(topic[0])}" if topic else text)

        self.aboutToShow.connect(name)
        return entry

    def _show_topic(self, find: Callable[[], Topic | None]) -> None:
        if topic := find():
            self.show_place(topic[1])

    def _explain_view(self) -> None:
        self.show_place(self._on_show.place(self._modal_dialog(), self._window.focusWidget()))

    def _modal_dialog(self) -> QDialog | None:
        dialogs = self._window.findChildren(QDialog)
        return next((each for each in dialogs if each.isVisible() and each.isModal()), None)

    def _show_licences(self, path: Path) -> None:
        from .dialogs import LicencesWindow

        LicencesWindow(self._window, path).show()

    def _show_about(self) -> None:
        from .dialogs import AboutBox

        AboutBox(self._window).open()

    def _explain(self) -> None:
        """Tooltips otherwise need a mouse."""
        if (control := self._window.focusWidget()) is None:
            return
        holder = control
        while not holder.toolTip() and (parent := holder.parentWidget()):
            holder = parent
        text = holder.toolTip() or "This has no note of its own. The Help menu has the rest."
        QToolTip.showText(control.mapToGlobal(control.rect().center()), text, control)

    def _open_log_folder(self) -> None:
        path = log_path()
        if not path.is_file():
            self._notice.say("There is no log, since no folder could be written to.", "warning")
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent)):
            self._notice.say(f"No file manager could be started. The log is {path}")
