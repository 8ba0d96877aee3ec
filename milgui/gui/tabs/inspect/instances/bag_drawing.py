"""A bag as its source draws it, such as a molecule with its atoms coloured by score."""

import numpy as np
from PySide6.QtCore import QByteArray, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.inspection.key_instances import KeyInstances
from engine.sources.drawings import drawing_of
from engine.sources.source import Colour
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.widgets.layout import CENTRED
from milgui.gui.widgets.plots.drawing import Canvas, number, write
from milgui.gui.widgets.theme import colour


class BagDrawing(Canvas):
    """It lies on white in either theme. The drawing is made in the background."""

    def __init__(self) -> None:
        super().__init__("Drawing of the bag")
        self.runner = TaskQueue(self, Policy.INTERACTIVE)
        self.svg = self.caption = self._problem = ""
        self._renderer = QSvgRenderer(self)
        self._shown: object = None

    def show_bag(self, keys: KeyInstances, bag: int, roles: tuple[str, str]) -> None:
        """The colours are scaled by all of `keys`. `roles` are those of high and low scores."""
        if self._shown == (keys, bag, roles):
            return
        self._shown, own = (keys, bag, roles), keys.bags == bag
        reach, hues = float(np.abs(keys.scores[[0, -1]]).max()), (_rgb(roles[0]), _rgb(roles[1]))
        caption = f"{keys.data.ids[bag]}: full colour is ±{number(reach)}"
        self.runner.start(
            "Drawing the bag",
            lambda _: drawing_of(keys.data, keys.rows[own], keys.scores[own], reach, hues),
            lambda svg: self._show(svg, caption),
            lambda error: self._show("", "", f"No drawing. {explain(error)}"),
        )

    def clear(self) -> None:
        self.runner.stop()
        self._shown = None
        self._show("", "")

    def _show(self, svg: str, caption: str, problem: str = "") -> None:
        self.svg, self.caption, self._problem = svg, caption, problem
        if svg:
            self._renderer.load(QByteArray(svg.encode()))
            self._renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        self.setAccessibleDescription(caption or problem)
        self.update()

    def draw(self, painter: QPainter) -> None:
        line = painter.fontMetrics().height() + 4
        area = QRectF(self.rect()).adjusted(0, 0, 0, -line)
        if not self.svg:
            painter.setPen(colour("muted"))
            painter.drawText(area, CENTRED | Qt.TextFlag.TextWordWrap, self._problem)
            return
        painter.fillRect(area, Qt.GlobalColor.white)
        self._renderer.render(painter, area)
        write(painter, QRectF(0, area.bottom(), self.width(), line), self.caption, "muted")


def _rgb(role: str) -> Colour:
    return colour(role).redF(), colour(role).greenF(), colour(role).blueF()
