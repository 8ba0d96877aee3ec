"""Gives the document that Qt makes of Markdown its spacing, its colours and its pictures."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QFontInfo,
    QFontMetricsF,
    QImage,
    QImageReader,
    QPainter,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
)

from milgui.gui.widgets.theme import colour
from .markdown import for_qt

CODE_PADDING = 8
_Feature = QTextDocument.MarkdownFeature
# With HTML, Qt drops the text that follows a tag which is never closed, such as <name>.
_DIALECT = _Feature.MarkdownDialectGitHub | _Feature.MarkdownNoHTML
_HEADING_SIZES = {1: 1.8, 2: 1.35, 3: 1.12}  # by level, in sizes of the text
_CODE_SIZE = 0.92
_LINE_PERCENT = 122
_SOLID = QTextFrameFormat.BorderStyle.BorderStyle_Solid


def typeset(document: QTextDocument, markdown: str, folder: Path, width: int, scale: float) -> None:
    """Pictures are read from `folder`, fit in `width`, and get `scale` pixels to each of those."""
    document.setMarkdown(for_qt(markdown), _DIALECT)
    editing = QTextCursor(document)
    editing.beginEditBlock()  # or each change would lay the page out again
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            _style_table(frame)
    for block in blocks(document):
        _space_block(block)
        for run in runs(block):
            if run.charFormat().isImageFormat():
                indent = block.blockFormat().indent() + bool(block.textList())
                _fit_picture(run, folder, width - int(indent * document.indentWidth()), scale)
            else:
                _style_text(run)
    editing.endEditBlock()


def blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def runs(block: QTextBlock) -> list[QTextCursor]:
    """Each selects a stretch of the block that has one format."""
    cursors = []
    for each in block.textFormats():
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + each.start)
        cursor.setPosition(cursor.position() + each.length, QTextCursor.MoveMode.KeepAnchor)
        cursors.append(cursor)
    return cursors


def listing_of(block: QTextBlock) -> str:
    """The name that the lines of one code block share. It is empty for other text."""
    looks, language = block.blockFormat(), QTextFormat.Property.BlockCodeLanguage
    return (looks.stringProperty(language) or "indented") if looks.hasProperty(language) else ""


def _style_table(table: QTextTable) -> None:
    start = table.cellAt(0, 0).firstCursorPosition()
    if start.block() != table.cellAt(0, 0).lastCursorPosition().block():
        start.deleteChar()  # an empty line, which Qt adds if the table follows code
    looks = table.format()
    looks.setWidth(QTextLength(QTextLength.Type.PercentageLength, 99.5))  # 100 can round up
    looks.setBorderBrush(colour("border"))
    looks.setBorderStyle(_SOLID)
    looks.setCellPadding(5)
    looks.setTopMargin(6 + 2 * CODE_PADDING * bool(listing_of(start.block().previous())))
    looks.setBottomMargin(10)
    table.setFormat(looks)
    for row in range(table.rows()):
        for column in range(table.columns()):
            cell = table.cellAt(row, column)
            cell_looks = cell.format().toTableCellFormat()
            cell_looks.setBorder(1)
            cell_looks.setBorderBrush(colour("border"))
            cell_looks.setBorderStyle(_SOLID)
            if row == 0:
                cell_looks.setBackground(colour("window"))
            cell.setFormat(cell_looks)


def _space_block(block: QTextBlock) -> None:
    cursor, looks = QTextCursor(block), block.blockFormat()
    if cursor.currentTable():
        return
    line = QFontMetricsF(block.document().defaultFont()).height()
    if listing := listing_of(block):
        looks.setNonBreakableLines(False)
        looks.setLeftMargin(CODE_PADDING + 2 * line)  # a line that is wrapped goes on further in
        looks.setTextIndent(-2 * line)
        looks.setRightMargin(CODE_PADDING)
        around = CODE_PADDING + 0.7 * line
        looks.setTopMargin(0 if listing_of(block.previous()) == listing else around + CODE_PADDING)
        looks.setBottomMargin(0 if listing_of(block.next()) == listing else around)
    elif looks.headingLevel():
        looks.setTopMargin(1.3 * line if block.position() else 0)
        looks.setBottomMargin(0.4 * line)
    else:
        margin = (0.25 if block.textList() else 0.55) * line
        looks.setTopMargin(margin)
        looks.setBottomMargin(margin)
        if not any(each.format.isImageFormat() for each in block.textFormats()):
            proportional = QTextBlockFormat.LineHeightTypes.ProportionalHeight
            looks.setLineHeight(_LINE_PERCENT, proportional.value)
    cursor.setBlockFormat(looks)


def _style_text(run: QTextCursor) -> None:
    looks, block = run.charFormat(), run.block()
    points = QFontInfo(block.document().defaultFont()).pointSizeF()
    if level := block.blockFormat().headingLevel():
        points *= _HEADING_SIZES.get(level, 1)
        looks.setFontWeight(QFont.Weight.Bold)
    if listing_of(block) or _is_code(looks):
        points *= _CODE_SIZE
        looks.setFontFamilies([_code_family()])
        looks.setFontFixedPitch(True)
        if not listing_of(block):
            looks.setBackground(colour("window"))
    if looks.isAnchor():
        looks.setForeground(colour("accent"))
    elif looks.fontUnderline():  # Qt's reading of _emphasis_
        looks.setFontUnderline(False)
        looks.setFontItalic(True)
    looks.clearProperty(QTextFormat.Property.FontSizeAdjustment)
    looks.setFontPointSize(points)
    run.setCharFormat(looks)


def _is_code(looks: QTextCharFormat) -> bool:
    return looks.fontFixedPitch() or looks.font().family() == _code_family()


def _code_family() -> str:
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()


def _fit_picture(run: QTextCursor, folder: Path, width: int, scale: float) -> None:
    """Qt would scale it too, but so coarsely that the words in a screenshot could not be read."""
    looks = run.charFormat().toImageFormat()
    reader = QImageReader(str(folder / looks.name()))
    if (size := reader.size()).isEmpty():
        return
    if size.width() > width:
        size = QSize(width, size.height() * width // size.width())
    if reader.format() == b"svg":
        reader.setScaledSize(size * scale)
    picture = QImage(size * scale, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.white)  # a drawing may have black lines and no background
    smoothly = (Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation)
    with QPainter(picture) as painter:
        painter.drawImage(0, 0, reader.read().scaled(picture.size(), *smoothly))
    picture.setDevicePixelRatio(scale)
    kind = QTextDocument.ResourceType.ImageResource
    run.document().addResource(kind, QUrl(looks.name()), picture)
    looks.setWidth(size.width())
    looks.setHeight(size.height())
    run.setCharFormat(looks)
