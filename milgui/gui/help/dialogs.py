"""The licences and the About box. Each is made when it is asked for."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from milgui import __version__
from milgui.gui.widgets.basics import label
from milgui.gui.widgets.layout import SPACE, hbox, vbox
from milgui.gui.widgets.prompts import ReadingDialog, fixed_width_text
from milgui.gui.widgets.theme import icon
from milgui.locations import resource
from .reader import Reader


class LicencesWindow(ReadingDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        try:
            licences = path.read_text(encoding="utf-8", errors="replace")
        except OSError as error:
            licences = f"Could not read {path}: {error.strerror}."
        text = fixed_width_text("Licences", licences)
        super().__init__(parent, "Third-party licences", QSize(860, 640), text)
        self.text = text


class AboutBox(ReadingDialog):
    def __init__(self, parent: QWidget) -> None:
        logo, reader, path = label(), Reader("About milgui"), resource("help", "about.md")
        logo.setPixmap(icon("milgui").pixmap(QSize(64, 64), parent.devicePixelRatioF()))
        reader.read(f"# milgui {__version__}\n\n{path.read_text(encoding='utf-8')}", path.parent)
        content = hbox(vbox(logo, SPACE), (reader, 1))
        super().__init__(parent, "About milgui", QSize(660, 420), (content, 1))
        self.reader = reader
