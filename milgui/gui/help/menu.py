"""The Help menu."""

import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolTip

from milgui.gui.widgets.basics import Notice
from milgui.log_file import log_path
from .dialogs import AboutBox, HelpWindow, LicencesWindow
from .pages import BAGS, EVALUATION, KEYS, SETTINGS, VOTERS

LICENCES = "THIRD-PARTY-LICENSES.txt"


class HelpMenu(QMenu):
    def __init__(self, window: QMainWindow, notice: Notice) -> None:
        super().__init__("&Help", window)
        self._window, self._notice = window, notice
        self.contents = self.addAction("milgui &help", partial(self.show_page, BAGS))
        self.contents.setShortcuts(QKeySequence.StandardKey.HelpContents)
        self.addAction("&References and citers", partial(self.show_page, VOTERS))
        self.addAction("&Methods and settings", partial(self.show_page, SETTINGS))
        self.addAction("&Keyboard", QKeySequence("Ctrl+/"), partial(self.show_page, KEYS))
        self.addAction("&Explain the control in focus", QKeySequence("Shift+F1"), self._explain)
        self.addSeparator()
        self.log = self.addAction("Open &log folder", self._open_log_folder)
        licences = Path(sys.executable).with_name(LICENCES)
        if licences.parent.name == "MacOS":  # in a macOS app, that folder may hold only programs
            licences = licences.parents[1] / "Resources" / LICENCES
        self.licences = self.addAction(
            "&Third-party licences", lambda: LicencesWindow(window, licences).show()
        )
        self.licences.setVisible(licences.is_file())
        self.addSeparator()
        self.about = self.addAction("&About milgui", lambda: AboutBox(window).open())
        self.about.setMenuRole(QAction.MenuRole.AboutRole)

    def show_page(self, title: str, anchor: str = "") -> None:
        shown = [each for each in self._window.findChildren(HelpWindow) if each.isVisible()]
        (shown[0] if shown else HelpWindow(self._window)).show_page(title, anchor)

    def explain_method(self, name: str) -> None:
        self.show_page(SETTINGS, name)

    def explain_evaluations(self) -> None:
        self.show_page(EVALUATION)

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
