"""The map's axes: their names and, where they are features, a grid with figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from engine.data.bags import BagSet
from engine.inspection.key_instances import feature_name
from engine.runtime.arrays import Floats
from milgui.gui.widgets.layout import LEFT
from milgui.gui.widgets.plots.base import round_values
from milgui.gui.widgets.plots.drawing import write
from milgui.gui.widgets.theme import colour

if TYPE_CHECKING:
    from engine.inspection.projection import Projection

_CELL_WIDTH, _CELL_HEIGHT = 90, 60  # pixels, at least


def axis_names(projection: Projection, data: BagSet) -> tuple[str, str]:
    if projection.explained is None:
        return feature_name(data, 0), feature_name(data, 1) if data.n_features == 2 else ""
    first, second = (
        f"Principal component {axis} ({share:.0%} of the variance)"
        for axis, share in enumerate(projection.explained, 1)
    )
    return first, second


def draw_grid(painter: QPainter, area: QRectF, low: Floats, high: Floats) -> None:
    """`low` and `high` are the values of the two features at the area's edges."""
    line = painter.fontMetrics().height()

    def figure(value: float, left: float, bottom: float) -> None:
        box = QRectF(left + 3, bottom - line, _CELL_WIDTH - 6, line)
        write(painter, box, f"{value:.10g}".replace("-", "−"), "muted", LEFT)

    for value in round_values(low[0], high[0], area.width() // _CELL_WIDTH):
        x = float(np.interp(value, (low[0], high[0]), (area.left(), area.right())))
        painter.fillRect(QRectF(x, area.top(), 1, area.height()), colour("border"))
        figure(value, x, area.bottom())
    for value in round_values(low[1], high[1], area.height() // _CELL_HEIGHT):
        y = float(np.interp(value, (low[1], high[1]), (area.bottom(), area.top())))
        painter.fillRect(QRectF(area.left(), y, area.width(), 1), colour("border"))
        if y < area.bottom() - line:  # clear of the other axis's figures
            figure(value, area.left(), y)
