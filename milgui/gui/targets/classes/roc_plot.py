"""The ROC curve, with a threshold that can be dragged along it."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from engine.evaluation.result import Result
from engine.targets.classes.curves import OperatingPoints, operating_points, roc_figure
from milgui.gui.widgets.theme import colour
from .score_views import CurvePlot, thinned

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1}
_GRIP = 14  # pixels from the dot within which a press takes hold of it


class RocPlot(CurvePlot):
    dragged = Signal(float)  # a threshold, while the dot is held
    dropped = Signal(float)

    def __init__(self) -> None:
        super().__init__("ROC curve")
        self._points: OperatingPoints | None = None
        self._at = (0.0, 0.0)
        self._is_held = False
        self._moved_to: float | None = None
        self.dot = pg.ScatterPlotItem(size=13)
        self.dot.setZValue(5)
        self.pooled = pg.PlotCurveItem(antialias=True)  # the path of the dot
        self.own_point = pg.ScatterPlotItem(size=11, symbol="x", pen=None)
        self.own_point.setZValue(6)
        self.item.addItem(self.pooled)
        self.item.addItem(self.own_point)
        self.set_limits(-0.04, 1.04, -0.04, 1.04)  # room for the dot in a corner
        self.item.getViewBox().addItem(self.dot)
        self.set_help(
            "AUC is the area under the thick curve: 1 is perfect, and guessing gives 0.5. Like the "
            "AUC, that curve is averaged over the folds. The thin line pools the folds: each of "
            "its points is one threshold for all bags. Drag the dot along it, or press the arrow "
            "keys, to try another threshold."
        )
        self.canvas.viewport().installEventFilter(self)
        self.canvas.installEventFilter(self)

    def show_result(self, result: Result) -> None:
        figure = roc_figure(result)
        curves = figure.curves
        self._points = operating_points(result) if curves and len(result.classes) == 2 else None
        self._is_held, self._moved_to = False, None
        self.dot.setVisible(self._points is not None)
        policy = Qt.FocusPolicy.StrongFocus if self._points else Qt.FocusPolicy.NoFocus
        self.canvas.setFocusPolicy(policy)
        self.pooled.setData([], [])
        self.own_point.setData([], [])
        legend = []
        if self._points and result.class_scores:
            x, y, _ = self._points
            self.pooled.setData(*thinned(x, y))
            legend = [("──", "orange", "Folds pooled"), ("●", "orange", "Threshold: drag it")]
            positive, confusion = result.classes.positive, result.class_scores.confusion
            rates = confusion[:, positive] / confusion.sum(axis=1)
            own = rates[1 - positive], rates[positive]
            nearest = self._nearest(*own)
            self._place(x[nearest], y[nearest])
            if not np.allclose(own, self._at):  # as when each fold has its own threshold
                self.own_point.setData([own[0]], [own[1]], brush=colour("text"))
                legend.append(("✕", "text", "This run"))
        self.draw(figure, legend)
        self.pooled.setPen(pg.mkPen(colour("orange"), width=1.2 * self.devicePixelRatioF()))
        self.dot.setBrush(colour("orange"))
        self.dot.setPen(pg.mkPen(colour("card"), width=1.5))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _STEPS and self._points:
            if event.type() == QEvent.Type.KeyPress:
                self._move(self._nearest(*self._at) + _STEPS[Qt.Key(event.key())])
            elif event.type() == QEvent.Type.KeyRelease and not event.isAutoRepeat():
                self._drop()
            return event.type() != QEvent.Type.ShortcutOverride
        if not (isinstance(event, QMouseEvent) and self._points and watched is not self.canvas):
            return False
        view, place = self.item.getViewBox(), self.canvas.mapToScene(event.position().toPoint())
        if event.type() == QEvent.Type.MouseButtonPress:
            distance: Any = view.mapViewToScene(pg.Point(*self._at)) - place
            is_left = event.button() == Qt.MouseButton.LeftButton
            self._is_held = is_left and distance.manhattanLength() <= _GRIP
        elif self._is_held and event.type() == QEvent.Type.MouseMove:
            self._move(self._nearest(*view.mapSceneToView(place).toTuple()))
        elif self._is_held and event.type() == QEvent.Type.MouseButtonRelease:
            self._drop()
            return True
        return self._is_held

    def _nearest(self, x: float, y: float) -> int:
        assert self._points is not None
        return int(np.hypot(self._points.x - x, self._points.y - y).argmin())

    def _move(self, place: int) -> None:
        assert self._points is not None
        x, y, thresholds = self._points
        place = int(np.clip(place, 0, len(x) - 1))
        self._place(x[place], y[place])
        self._moved_to = float(thresholds[place])
        self.dragged.emit(self._moved_to)

    def _drop(self) -> None:
        threshold, self._moved_to, self._is_held = self._moved_to, None, False
        if threshold is not None:
            self.dropped.emit(threshold)

    def _place(self, x: float, y: float) -> None:
        self._at = (float(x), float(y))
        self.dot.setData([x], [y])
