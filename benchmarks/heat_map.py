"""How smoothly the heat map of a large slide pans and zooms, beside painting tile by tile.

Runs offscreen, which paints in software, unless there is a display. `--quick` is a smoke run.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap

from engine.data.bags import BagSet
from engine.inspection.key_instances import KeyInstances
from engine.targets.classes.target import ClassTarget
from milgui.gui.launch import application, has_display
from milgui.gui.tabs.inspect.instances.heat_map import TileHeatMap
from .harness import Targets, best_times, print_table

SIDES = (32,) if "--quick" in sys.argv else (317,)  # tiles across the slide
TILE = 256


def slide(side: int) -> KeyInstances:
    corners = np.indices((side, side)).reshape(2, -1).T * TILE
    data = BagSet.from_bags([np.zeros((len(corners), 1))], coordinates=corners)
    scores = np.random.default_rng(0).normal(size=len(corners))
    bag, classes = np.zeros(1, np.int64), ClassTarget.of([0, 1]).classes
    return KeyInstances.ranked(data, bag, [scores], bag + 1, classes)


def frame(view: TileHeatMap) -> None:
    """Nothing is kept between frames, so a zoom costs the same as this pan."""
    view.pan(QPointF(0.01, 0.01))
    view.repaint()


def tile_by_tile(view: TileHeatMap) -> None:
    """The plain way, with one colour and only the tiles in sight."""
    middles, ink, area = view.middles(view.entries), QColor("red"), view.area
    seen = (np.abs(middles - area.center().toTuple()) < np.array(area.size().toTuple()) / 2).all(1)
    picture, side = QPixmap(view.size()), np.ptp(middles[:, 0]) / len(middles) ** 0.5
    with QPainter(picture) as painter:
        for x, y in middles[seen].tolist():
            painter.fillRect(QRectF(x, y, side, side), ink)


def measure(view: TileHeatMap, rates: list[float]) -> Iterator[list[object]]:
    for side in SIDES:
        view.show_keys(slide(side))
        view.reach = 4
        for name, steps in (("whole slide", 0), ("9 times closer", 10)):
            view.set_tile_size(TILE)
            view.zoom(steps, view.area.center())
            ours, plain = best_times(partial(frame, view), partial(tile_by_tile, view))
            rates.append(1 / ours)
            yield [side**2, name, f"{1 / ours:.0f}", f"{plain / ours:.1f}"]


def main() -> int:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    rates: list[float] = []
    with application() as app:
        view = TileHeatMap()
        view.resize(900, 700)
        view.show()
        app.processEvents()
        header = ("Tiles", "View", "Frames a second", "Times as fast as tile by tile")
        print_table("Heat map, 900 x 700 pixels", header, measure(view, rates))
        view.close()
    targets = Targets()
    targets.goal("the heat map keeps 30 frames a second", min(rates) >= 30)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
