"""The help window, the licences and the About box. Each is made when it is asked for."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QListWidget, QMainWindow, QTextBrowser, QWidget

from milgui import __version__
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue, libraries_loaded
from milgui.gui.widgets.basics import label
from milgui.gui.widgets.layout import SPACE, hbox, vbox
from milgui.gui.widgets.prompts import ReadingDialog, fixed_width_text
from milgui.gui.widgets.theme import Themed, colour, icon
from .pages import SETTINGS, TITLES, page, written

_LARGE = QSize(860, 640)


class _Reader(QTextBrowser, Themed):
    def __init__(self, name: str) -> None:
        super().__init__(openExternalLinks=True)
        self.setAccessibleName(name)
        self.document().setDocumentMargin(16)
        self._html = ""

    def read(self, html: str) -> None:
        self._html = html
        self.document().setDefaultStyleSheet(
            f"h3, a {{ color: {colour('accent').name()} }} h3 {{ margin-top: 18px }}"
            "p, li { line-height: 120% } td { padding: 3px 16px 3px 0 }"
            f"small {{ color: {colour('muted').name()}; font-size: medium }}"
        )
        self.setHtml(html)

    def restyle(self) -> None:
        place = self.verticalScrollBar().value()
        self.read(self._html)
        self.verticalScrollBar().setValue(place)


class HelpWindow(ReadingDialog):
    def __init__(self, window: QMainWindow) -> None:
        topics, reader = QListWidget(), _Reader("Help text")
        super().__init__(window, "milgui help", _LARGE, (hbox(topics, (reader, 1)), 1))
        self._menus = window.menuBar()
        self.tasks = TaskQueue(self)
        self.topics, self.reader = topics, reader
        self.topics.setAccessibleName("Topics")
        self.topics.setProperty("role", "flat")
        self.topics.setFixedWidth(max(map(self.fontMetrics().horizontalAdvance, TITLES)) + 36)
        self.topics.currentTextChanged.connect(self._read)
        self.setTabOrder(self.topics, self.reader)
        self.topics.ensurePolished()  # or the rows get no padding
        self.topics.addItems(TITLES)

    def show_page(self, title: str, anchor: str = "") -> None:
        self.topics.setCurrentRow(TITLES.index(title))
        self.show()
        self.raise_()
        self.activateWindow()
        self.topics.setFocus()
        self.reader.scrollToAnchor(anchor)

    def _read(self, title: str) -> None:
        self.tasks.stop()
        if title == SETTINGS and not libraries_loaded.is_set():
            self.reader.read("<p>Loading the methods…</p>")
            self.tasks.start(
                "Loading",
                lambda _: None,  # every task loads them first
                lambda _: self._read(title),
                lambda error: self.reader.setPlainText(explain(error)),
            )
        else:
            self.reader.read(page(title, self._menus))


class LicencesWindow(ReadingDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        try:
            licences = path.read_text(encoding="utf-8", errors="replace")
        except OSError as error:
            licences = f"Could not read {path}: {error.strerror}."
        text = fixed_width_text("Licences", licences)
        super().__init__(parent, "Third-party licences", _LARGE, text)
        self.text = text


class AboutBox(ReadingDialog):
    def __init__(self, parent: QWidget) -> None:
        logo, reader = label(), _Reader("About milgui")
        logo.setPixmap(icon("milgui").pixmap(QSize(64, 64), parent.devicePixelRatioF()))
        reader.read(f"<h2>milgui {__version__}</h2>{written('about')}")
        content = hbox(vbox(logo, SPACE), (reader, 1))
        super().__init__(parent, "About milgui", QSize(640, 390), (content, 1))
        self.reader = reader
