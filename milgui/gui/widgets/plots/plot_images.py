"""A plot as a picture that stands alone: with its title and legend, and without its controls."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QPainter, QPen, QTextDocument
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from milgui.gui.widgets.basics import Card
from milgui.gui.widgets.theme import colour
from .base import Plot
from .drawing import Canvas, Legend
from .svg_strokes import with_plain_strokes

PNG_SCALE = 3  # about 300 dots per inch at the size on screen
_MARGIN = 10


@dataclass(frozen=True)
class Picture:
    """A pyqtgraph plot, or a drawing of the Inspect tab."""

    source: Plot | Canvas
    title: str
    legend: str  # rich text

    @property
    def canvas(self) -> QWidget:
        source = self.source
        return cast(QWidget, source.canvas.viewport()) if isinstance(source, Plot) else source


def plots_on_show(view: QWidget) -> list[Picture]:
    plots = [
        Picture(each, each.title.text(), each.legend.text()) for each in view.findChildren(Plot)
    ]
    drawings = [_captioned(each) for each in view.findChildren(Canvas)]
    return [each for each in plots + drawings if each.canvas.isVisible()]


def as_png(picture: Picture, scale: int = PNG_SCALE) -> bytes:
    caption, size = _layout(picture)
    image = QImage(size * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(colour("card"))
    with QPainter(image) as painter:
        _paint(painter, picture, caption, scale)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_svg(picture: Picture) -> bytes:
    caption, size = _layout(picture)
    buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(picture.canvas.logicalDpiX())
    generator.setViewBox(QRect(QPoint(), size))
    generator.setTitle(picture.title)
    generator.setDescription("Drawn by milgui")
    with QPainter(generator) as painter:
        painter.fillRect(QRect(QPoint(), size), colour("card"))
        _paint(painter, picture, caption, 1)
    return with_plain_strokes(bytes(buffer.data().data()).decode())


def _captioned(drawing: Canvas) -> Picture:
    """Its legend, if it has one, is the one in its card."""
    card = drawing.parentWidget()
    while card and not isinstance(card, Card):
        card = card.parentWidget()
    legends = [each for each in card.findChildren(Legend) if each.isVisible()] if card else []
    return Picture(drawing, drawing.accessibleName(), legends[0].text() if legends else "")


def _layout(picture: Picture) -> tuple[QTextDocument, QSize]:
    """The title and the legend, and the size of the whole picture."""
    caption, size = QTextDocument(), picture.canvas.size()
    caption.setDefaultFont(picture.source.font())
    caption.setTextWidth(size.width())
    words = f'<b style="color: {colour("text").name()}">{html.escape(picture.title)}</b>'
    if picture.legend:
        words += f'<br><span style="color: {colour("muted").name()}">{picture.legend}</span>'
    caption.setHtml(words)
    return caption, size + QSize(2 * _MARGIN, 2 * _MARGIN + round(caption.size().height()))


def _paint(painter: QPainter, picture: Picture, caption: QTextDocument, scale: int) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = picture.canvas.font()
    painter.setFont(font)
    painter.translate(_MARGIN, _MARGIN)
    caption.drawContents(painter)
    painter.translate(0, caption.size().height())
    if isinstance(picture.source, Canvas):
        font.setPointSizeF(picture.canvas.fontInfo().pointSizeF() * 0.9)
        painter.setFont(font)
        painter.setClipRect(picture.canvas.rect())
        picture.source.draw(painter)
    else:
        area = QRectF(picture.canvas.rect())
        with _drawn_at(picture.source, scale):
            picture.source.canvas.scene().render(painter, area, area)


@contextmanager
def _drawn_at(plot: Plot, scale: int) -> Iterator[None]:
    """Lines and markers are otherwise made for the pixels of the screen."""
    items = plot.canvas.scene().items()
    pens = {each: each.opts["pen"] for each in items if isinstance(each, pg.PlotCurveItem)}
    markers = [each for each in items if isinstance(each, pg.ScatterPlotItem)]
    for curve, pen in pens.items():
        if pen is not None:
            scaled = QPen(pen)
            scaled.setWidthF(pen.widthF() * scale / plot.devicePixelRatioF())
            curve.setPen(scaled)
    for each in markers:
        each.setExportMode(True, {"antialias": True, "resolutionScale": 1})
    try:
        yield
    finally:
        for curve, pen in pens.items():
            curve.setPen(pen)
        for each in markers:
            each.setExportMode(False)
