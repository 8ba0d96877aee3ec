"""The plots that only the kernel methods have."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent

from engine.methods.contract.live import KernelPicture, WeightDistribution
from engine.runtime.arrays import Array, Floats
from milgui.gui.state.wording import compact, count
from milgui.gui.widgets.focus import ARROWS, CHOOSING_KEYS, point_out
from milgui.gui.widgets.plots.base import Plot, ceiling
from milgui.gui.widgets.theme import colour

_CLASS_NAME_WIDTH = 60


class KernelMap(Plot):
    """A kernel matrix as a heat map, with lines between the classes."""

    picked = Signal(object)  # the names of the two bags of a cell that was clicked

    def __init__(self) -> None:
        super().__init__("Kernel matrix", "Training bags, by class", "Class")
        self.picture: KernelPicture | None = None
        self.image = pg.ImageItem(axisOrder="row-major")
        self._borders = pg.PlotCurveItem(connect="pairs")
        self.marks = pg.ScatterPlotItem(symbol="s", size=7, brush=None)
        self._cell = np.zeros(2, np.int64)  # the column and row that the arrow keys are on
        self._cross = pg.PlotCurveItem(connect="pairs")
        self._selected: Array = np.array([], str)
        self._classes: list[tuple[float, str]] = []
        for layer in (self.image, self._borders, self.marks, self._cross):
            self.item.addItem(layer)
        self.item.invertY(True)
        self.set_help(
            "How similar every two training bags are. Strong blocks on the diagonal mean that "
            "bags resemble their own class more than the others. Click a cell to select its "
            "two bags. FAMER’s linear solver needs no such matrix, so there a sample of it is "
            "computed just for this view."
        )
        self.setAccessibleName("Kernel matrix")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.item.scene().sigMouseClicked.connect(self._pick)
        self.item.getViewBox().sigResized.connect(self._name_classes)
        self.restyle()

    def draw(self, picture: KernelPicture | None, waiting: str, linear: bool = False) -> None:
        self.set_note("" if picture else waiting)
        if picture is self.picture:
            return
        self.picture = picture
        if picture is None:
            return
        size, labels = len(picture.matrix), picture.labels
        low, high = _colour_range(picture.matrix)
        self.image.setImage(picture.matrix, levels=(low, high))
        starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
        middles = (starts + np.r_[starts[1:], size]) / 2
        self._classes = list(zip(middles.tolist(), map(str, labels[starts]), strict=True))
        along, across = np.repeat(starts[1:], 2), np.tile([0, size], len(starts) - 1)
        self._borders.setData(np.r_[along, across], np.r_[across, along], connect="pairs")
        self._colour_borders()
        remarks = ["linear solver"] if linear else []
        if size < picture.n_training:
            remarks.insert(0, f"{size} of {count(picture.n_training)} bags")
        self.set_legend(
            [
                ("□", "muted", f"≤ {compact(low)}"),
                ("■", "blue", f"≥ {compact(high)}"),
                ("", "muted", ", ".join(remarks) or "in the latest fold"),
            ]
        )
        self.set_limits(0, size, 0, size)
        self._name_classes()
        self.mark(self._selected)

    def mark(self, ids: Array) -> None:
        """Rings these bags' cells on the diagonal."""
        self._selected = ids
        if self.picture:
            middles = np.flatnonzero(np.isin(self.picture.ids, ids)) + 0.5
            self.marks.setData(middles, middles)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._cross.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        picture, key = self.picture, event.key()
        if picture is None or key not in (*ARROWS, *CHOOSING_KEYS):
            event.ignore()
            return
        size = len(picture.ids)
        self._cell = np.clip(self._cell + ARROWS.get(key, (0, 0)), 0, size - 1)
        (column, row), (x, y) = self._cell, self._cell + 0.5
        self._cross.setData([x, x, 0, size], [0, size, y, y], connect="pairs", pen=colour("text"))
        self._cross.show()
        first, second = names = picture.ids[[row, column]]
        at = self.canvas.mapFromScene(self.item.getViewBox().mapViewToScene(QPointF(x, y)))
        text = f"Bags {first} and {second}: {compact(picture.matrix[row, column])}"
        point_out(self, QPointF(self.canvas.mapTo(self, at)), text)
        if key in CHOOSING_KEYS:
            self.picked.emit(names)

    def _pick(self, click: Any) -> None:
        box = self.item.getViewBox()
        if self.picture and box.sceneBoundingRect().contains(click.scenePos()):
            at = box.mapSceneToView(click.scenePos())
            cell = np.clip([int(at.y()), int(at.x())], 0, len(self.picture.ids) - 1)
            self.picked.emit(self.picture.ids[cell])

    def _name_classes(self) -> None:
        """Names as many classes as there is room for."""
        if self.picture is None:
            return
        metrics, box, size = self.fontMetrics(), self.item.getViewBox(), len(self.picture.matrix)
        names = [
            (middle, metrics.elidedText(name, Qt.TextElideMode.ElideRight, _CLASS_NAME_WIDTH))
            for middle, name in self._classes
        ]
        widest = max(metrics.horizontalAdvance(name) for _, name in names)
        self.item.getAxis("left").setWidth(widest + metrics.height() + 10)
        for side, needed, room in (
            ("left", metrics.height(), box.height()),
            ("bottom", widest + 8, box.width()),
        ):
            ticks = names[:1]
            for middle, name in names[1:]:
                if (middle - ticks[-1][0]) * room / size >= needed:
                    ticks.append((middle, name))
            self.item.getAxis(side).setTicks([ticks])

    def restyle(self) -> None:
        super().restyle()
        shades = pg.ColorMap(None, [colour("card"), colour("blue")])
        self.image.setLookupTable(shades.getLookupTable(nPts=256))
        self.marks.setPen(pg.mkPen(colour("red"), width=2))
        self._colour_borders()

    def _colour_borders(self) -> None:
        """Many lines at full strength would hide the matrix."""
        alpha = 255 if len(self._classes) <= 4 else 60
        self._borders.setPen(pg.mkPen(colour("orange", alpha), width=1))


def _colour_range(matrix: Floats) -> tuple[float, float]:
    """Leaves out the diagonal and the extremes, which would wash out everything else."""
    between_bags = matrix[np.triu_indices(len(matrix), 1)] if len(matrix) > 1 else matrix
    low, high = np.percentile(between_bags, (2, 98))
    low = 0 if abs(low) < 1e-3 * high else low  # reads better than 2e-09
    return float(low), float(high if high > low else max(matrix.max(), low + 1))


class WeightPlot(Plot):
    """How many bins have which weight. A few weights are rare, so the scale is logarithmic."""

    def __init__(self) -> None:
        super().__init__("Bin weights", "Weight", "Bins")
        self.distribution: WeightDistribution | None = None
        self.graph = pg.BarGraphItem(x0=[0], x1=[0], y0=0, y1=[0], pen=pg.mkPen(None))
        self.item.addItem(self.graph)
        self.item.getAxis("bottom").whole = False
        self.item.getAxis("left").logarithmic = True
        self.set_help(
            "A bin whose training instances come evenly from all classes weighs least. The "
            "purer it is, the more it weighs. Empty bins are left out."
        )
        self.add_grid()
        self.restyle()

    def draw(self, distribution: WeightDistribution | None, waiting: str) -> None:
        self.set_note("" if distribution else waiting)
        if distribution is self.distribution:
            return
        self.distribution = distribution
        if distribution is None:
            return
        edges, bins = distribution.edges, distribution.bins
        base = -0.3  # below log 1, so that a single bin shows
        tops = np.where(bins > 0, np.log10(np.maximum(bins, 1)), base)
        self.graph.setOpts(x0=edges[:-1], x1=edges[1:], y0=base, y1=tops)
        self.set_legend([("■", "purple", f"{count(int(bins.sum()))} bins in use, latest fold")])
        self.set_limits(0, ceiling(edges[-1] * 100) / 100, base, max(np.ceil(tops.max()), 1) * 1.02)

    def restyle(self) -> None:
        super().restyle()
        self.graph.setOpts(brush=colour("purple"))
