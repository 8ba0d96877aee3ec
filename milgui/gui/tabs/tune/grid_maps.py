"""The scores of a search as one or two heat maps, however many settings it varies."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from engine.evaluation.tuning.grid import Grid
from engine.exports.score_words import main_score
from engine.runtime.arrays import Floats, Ints
from engine.targets.registry import HEADLINE
from milgui.gui.state.wording import setting_words
from milgui.gui.widgets.layout import side_by_side, vbox
from milgui.gui.widgets.plots.heat_map import HeatMap

Index = tuple[int, ...]  # a place in a grid
_NO_AXIS = -1  # for the rows of a map, if the grid has only one axis


class GridMaps(QWidget):
    """The last two axes of a grid make a map.

    A single axis of two values before them gives two maps. With four axes or more, the first map
    shows the best score for each value of the first two, and the second looks into the chosen one.
    """

    picked = Signal(object)  # an Index

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self.grid, self.maps = grid, (HeatMap(), HeatMap())
        self.choosers: dict[int, QComboBox] = {}  # by axis, for those that no map shows
        self._chosen: Index | None = None
        self._in_view: Index = ()  # the chosen cell, or else the best
        self._score = HEADLINE[main_score(grid.job)]
        self._places: list[Ints] = []  # for each map, the flat place in the grid of each cell
        for number, each in enumerate(self.maps):
            each.picked.connect(partial(self._pick, number))
        vbox(side_by_side(*self.maps), on=self)
        shape = grid.accuracy.shape
        self._is_pair, self._has_overview = len(shape) == 3 and shape[0] == 2, len(shape) > 3
        if not self._is_pair:
            for axis in range(2 if self._has_overview else 0, len(shape) - 2):
                self._add_chooser(axis)
        self.mark(None)

    def show_scores(self, grid: Grid) -> None:
        """`grid` has the same axes, and more of its scores."""
        self.grid = grid
        self.mark(self._chosen)

    def mark(self, chosen: Index | None) -> None:
        shape = self.grid.accuracy.shape
        places = np.arange(self.grid.accuracy.size).reshape(shape)
        self._chosen, self._in_view, self._places = chosen, chosen or self.grid.best, []
        if len(shape) == 1:
            self._draw(self._score, places[None], _NO_AXIS, chosen and (0, *chosen))
        elif self._is_pair:
            self._draw_slice(places, (0,), chosen)
            self._draw_slice(places, (1,), chosen)
        else:
            if self._has_overview:
                self._draw_overview(places, chosen)
            self._draw_slice(places, self._in_view[:-2], chosen)
        self.maps[1].setVisible(len(self._places) == 2)
        for axis, chooser in self.choosers.items():
            with QSignalBlocker(chooser):
                chooser.setCurrentIndex(self._in_view[axis])

    def _add_chooser(self, axis: int) -> None:
        name, n_values = self._label(axis), self.grid.accuracy.shape[axis]
        box = self.choosers[axis] = QComboBox()
        box.addItems([f"{name}: {self._words(axis, at)}" for at in range(n_values)])
        box.setAccessibleName(name)
        box.currentIndexChanged.connect(partial(self._move, axis))
        self.maps[1 if self._has_overview else 0].add(controls=[box])

    def _draw_overview(self, places: Ints, chosen: Index | None) -> None:
        scores = np.nan_to_num(self.grid.accuracy, nan=-np.inf).reshape(*places.shape[:2], -1)
        best = np.take_along_axis(places.reshape(scores.shape), scores.argmax(2)[..., None], 2)
        self._draw("The best of each: optimistic", best[..., 0], 0, chosen and chosen[:2])

    def _draw_slice(self, places: Ints, leading: Index, chosen: Index | None) -> None:
        """The last two axes, with those before them held at `leading`."""
        names = [self._words(axis, at) for axis, at in enumerate(leading)]
        if self._has_overview:
            names = [_without_remark(names[0]), self._words(1, leading[1], named=True)]
        cell = chosen[-2:] if chosen and chosen[:-2] == leading else None
        self._draw(", ".join(names) or self._score, places[leading], len(leading), cell)

    def _draw(self, title: str, places: Ints, row_axis: int, chosen: Index | None) -> None:
        """Fills the next map. Its columns are the axis after `row_axis`."""
        grid, heat_map = self.grid, self.maps[len(self._places)]
        self._places.append(places)
        heat_map.title.setText(title)
        heat_map.setAccessibleName(f"Heat map: {title}")
        heat_map.canvas.setAccessibleName(title)
        heat_map.set_labels(self._label(row_axis + 1), self._label(row_axis))
        legend = [("■", "blue", f"{self._score} (%)"), ("□", "orange", "Best, optimistic")]
        # A saved picture has no choosers, so it must say what they were set to.
        for axis in self.choosers:
            if axis < row_axis:
                legend.append(("", "muted", self._words(axis, self._in_view[axis], named=True)))
        heat_map.set_legend(legend)
        scores = grid.accuracy.ravel()[places]
        span = _shaded_span(scores if self._has_overview else grid.accuracy)
        best = np.argwhere(places == np.ravel_multi_index(grid.best, grid.accuracy.shape))
        best_cell = (int(best[0, 0]), int(best[0, 1])) if len(best) and grid.n_scored else None
        heat_map.draw(self._ticks(row_axis), self._ticks(row_axis + 1), scores, span, best_cell)
        heat_map.mark((chosen[0], chosen[1]) if chosen else None)

    def _ticks(self, axis: int) -> list[str]:
        if axis == _NO_AXIS:
            return [""]
        places = range(self.grid.accuracy.shape[axis])
        return [_without_remark(self._words(axis, at)) for at in places]

    def _label(self, axis: int) -> str:
        if axis == _NO_AXIS:
            return ""
        name = list(self.grid.axes)[axis]
        return next(p.label for p in self.grid.job.declaration.parameters if p.name == name)

    def _words(self, axis: int, at: int, *, named: bool = False) -> str:
        name, values = list(self.grid.axes.items())[axis]
        return setting_words(self.grid.job.declaration, name, values[at], named=named)

    def _pick(self, number: int, row: int, column: int) -> None:
        index = np.unravel_index(self._places[number][row, column], self.grid.accuracy.shape)
        self.picked.emit(tuple(map(int, index)))

    def _move(self, axis: int, at: int) -> None:
        self.picked.emit((*self._in_view[:axis], at, *self._in_view[axis + 1 :]))


def _without_remark(words: str) -> str:
    return words.partition(" (")[0]


def _shaded_span(scores: Floats) -> tuple[float, float]:
    """Without the worst fifth, which would leave all the good cells the same shade."""
    if np.isnan(scores).all():
        return 0.0, 1.0
    return float(np.nanquantile(scores, 0.2)), float(np.nanmax(scores))
