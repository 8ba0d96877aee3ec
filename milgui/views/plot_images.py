"""A plot as a picture that stands alone: with its title and legend, and without its controls."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTextDocument
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from .plots import Plot
from .theme import colour

PNG_SCALE = 3  # about 300 dots per inch at the size on screen
_MARGIN = 10


def plots_on_show(view: QWidget) -> list[Plot]:
    return [plot for plot in view.findChildren(Plot) if plot.canvas.isVisible()]


def as_png(plot: Plot, scale: int = PNG_SCALE) -> bytes:
    caption, width, height = _layout(plot)
    image = QImage(width * scale, height * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(colour("card"))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(plot.canvas.font())
        painter.translate(_MARGIN, _MARGIN)
        caption.drawContents(painter)
        area = QRectF(plot.canvas.viewport().rect())
        plot.canvas.scene().render(painter, area.translated(0, caption.size().height()), area)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_svg(plot: Plot) -> bytes:
    """Qt's generator alone leaves lines in data coordinates, which many editors draw wrongly."""
    caption, width, height = _layout(plot)
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(plot.logicalDpiX())
    generator.setViewBox(QRectF(0, 0, width, height))
    generator.setTitle(plot.title.text())
    generator.setDescription("Drawn by milgui")
    with QPainter(generator) as painter:
        painter.fillRect(0, 0, width, height, colour("card"))
        painter.translate(QPointF(_MARGIN, _MARGIN))
        caption.drawContents(painter)
    with _repaired_exporter() as exporter:
        size = plot.item.boundingRect()
        options = {
            "width": size.width(),
            "height": size.height(),
            "background": colour("card", 0),
            "scaling stroke": False,
        }
        drawing = exporter.generateSvg(plot.item, options)
    drawing = drawing[drawing.index("<defs>") : drawing.rindex("</svg>")]
    top = _MARGIN + caption.size().height()
    frame = bytes(buffer.data().data()).decode().rpartition("</svg>")[0]
    return f'{frame}<g transform="translate({_MARGIN} {top})">\n{drawing}</g>\n</svg>\n'.encode()


def _layout(plot: Plot) -> tuple[QTextDocument, int, int]:
    """The title and the legend, and the size of the whole picture."""
    caption, size = QTextDocument(), plot.canvas.viewport().size()
    caption.setDefaultFont(plot.font())
    caption.setTextWidth(size.width())
    words = f'<b style="color: {colour("text").name()}">{html.escape(plot.title.text())}</b>'
    if legend := plot.legend.text():
        assert plot.legend.textFormat() == Qt.TextFormat.RichText
        words += f'<br><span style="color: {colour("muted").name()}">{legend}</span>'
    caption.setHtml(words)
    height = size.height() + round(caption.size().height())
    return caption, size.width() + 2 * _MARGIN, height + 2 * _MARGIN


@contextmanager
def _repaired_exporter() -> Iterator[Any]:
    """pyqtgraph cannot parse the Z with which Qt closes a path, so a line closes it instead."""
    exporter: Any = import_module("pyqtgraph.exporters.SVGExporter")
    correct = exporter.correctCoordinates

    def repaired(node: Any, *arguments: Any) -> None:
        for path in node.getElementsByTagName("path"):
            steps, start = [], ""
            for step in path.getAttribute("d").split():
                start = step[1:] if step.startswith("M") else start
                steps.append(f"L{start}" if step == "Z" else step)
            path.setAttribute("d", " ".join(steps))
        correct(node, *arguments)

    exporter.correctCoordinates = repaired
    try:
        yield exporter
    finally:
        exporter.correctCoordinates = correct
