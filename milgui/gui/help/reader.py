"""Shows one page of Markdown."""

from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QDesktopServices,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from milgui.gui.widgets.theme import Themed, colour
from .markdown import anchors
from .typesetting import CODE_PADDING, blocks, listing_of, runs, typeset

_MARGIN = 20
_REFIT_MS = 120  # after the last change of width


class Reader(QTextBrowser, Themed):
    """It opens links to the web in the user's browser, and leaves the others to its owner."""

    link_followed = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        # Or the width would depend on the page, whose pictures depend on the width.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.headings: dict[str, int] = {}  # each one's position, by its anchor
        self._markdown, self._folder, self._marked = "", Path(), ""
        self._listings: list[tuple[int, int]] = []  # the positions of their first and last lines
        self._refit = QTimer(self, singleShot=True, interval=_REFIT_MS)
        self._refit.timeout.connect(self.restyle)
        self.anchorClicked.connect(self._follow)

    def read(self, markdown: str, folder: Path, marked: str = "") -> None:
        """`folder` is where its pictures' paths start, and the `marked` words are highlighted."""
        self._markdown, self._folder, self._marked = markdown, folder, marked
        self._refit.stop()
        # A new one, since a document never lets go of the formats and pictures that it has had.
        document = QTextDocument(self, undoRedoEnabled=False, defaultFont=self.font())
        width = self.viewport().width() - 2 * _MARGIN
        typeset(document, markdown, folder, max(width, 100), self.devicePixelRatioF())
        document.setDocumentMargin(_MARGIN)
        if self.document().parent() is self:
            self.document().deleteLater()
        self.setDocument(document)
        self._find_landmarks()
        self._mark_words()

    def links(self) -> list[str]:
        found = (run.charFormat().anchorHref() for run in self._runs())
        return list(dict.fromkeys(filter(None, found)))

    def missing_pictures(self) -> list[str]:
        """Those that could not be read."""
        pictures = (run.charFormat().toImageFormat() for run in self._runs())
        return [each.name() for each in pictures if each.isValid() and not each.width()]

    @property
    def top(self) -> int:
        """The position in the text of the first line in sight."""
        return self.cursorForPosition(QPoint(_MARGIN, _MARGIN // 2 + 2)).position()

    def scroll_to(self, position: int) -> None:
        document = self.document()
        document.size()  # which finishes the layout, and so gives the scroll bar its range
        cursor = QTextCursor(document)
        cursor.setPosition(min(position, document.characterCount() - 1))
        self.setTextCursor(cursor)  # Tab goes on from here
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cursorRect(cursor).top() - _MARGIN // 2 if position else 0)

    def restyle(self) -> None:
        top = self.top
        self.read(self._markdown, self._folder, self._marked)
        self.scroll_to(top)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if "![" in self._markdown and event.size().width() != event.oldSize().width():
            self._refit.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt's own background of a code block would end right at its letters."""
        document, layout = self.document(), self.document().documentLayout()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour("border"))
            painter.setBrush(colour("window"))
            painter.translate(
                -self.horizontalScrollBar().value(), -self.verticalScrollBar().value()
            )
            for ends in self._listings:
                first, last = map(document.findBlock, ends)
                area = layout.blockBoundingRect(first) | layout.blockBoundingRect(last)
                area.setLeft(_MARGIN + first.blockFormat().indent() * document.indentWidth())
                area.setRight(self.viewport().width() - _MARGIN)
                painter.drawRoundedRect(area.adjusted(0, -CODE_PADDING, 0, CODE_PADDING), 5, 5)
        super().paintEvent(event)

    def _runs(self) -> list[QTextCursor]:
        return [run for block in blocks(self.document()) for run in runs(block)]

    def _find_landmarks(self) -> None:
        every = list(blocks(self.document()))
        headings = [each for each in every if each.blockFormat().headingLevel()]
        names = anchors(each.text() for each in headings)
        self.headings = {name: each.position() for name, each in zip(names, headings, strict=True)}
        listings = (list(lines) for name, lines in groupby(every, listing_of) if name)
        self._listings = [(lines[0].position(), lines[-1].position()) for lines in listings]

    def _mark_words(self) -> None:
        marks = []
        for word in self._marked.split():
            found = self.document().find(word)
            while len(word) > 1 and not found.isNull():
                mark = QTextEdit.ExtraSelection()
                mark.cursor = found
                mark.format.setBackground(colour("orange", 90))
                marks.append(mark)
                found = self.document().find(word, found)
        self.setExtraSelections(marks)

    def _follow(self, link: QUrl) -> None:
        if link.isRelative():
            self.link_followed.emit(link.toString())
        elif link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
