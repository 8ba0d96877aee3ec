"""Arrays of pixels on screen."""

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter

from engine.runtime.arrays import Array
from .plots.drawing import Canvas


def as_image(pixels: Array) -> QImage:
    """From uint8: height x width for grey, or height x width x 3."""
    pixels = np.ascontiguousarray(pixels)
    kind = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind).copy()


class ImageView(Canvas):
    """One image, as large as fits."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.image = QImage()

    def show_pixels(self, pixels: Array | None) -> None:
        self.image = QImage() if pixels is None else as_image(pixels)
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self.image.isNull():
            return
        ratio = self.devicePixelRatioF()
        # Scaling while drawing would skip pixels, and with them thin lines.
        fitted = self.image.scaled(
            self.size() * ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        box = QRectF()
        box.setSize(QSizeF(fitted.size()) / ratio)
        box.moveCenter(QRectF(self.rect()).center())
        painter.drawImage(box, fitted)
