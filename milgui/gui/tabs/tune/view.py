"""The Tune tab: heat maps of a search over settings, and the nested score to report instead."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QWidget

from engine.evaluation.job import Job
from engine.evaluation.scores.headline import HEADLINE
from engine.evaluation.tuning.grid import OPTIMISTIC, Grid
from engine.exports.score_words import main_score
from engine.runtime.notices import doubts_among
from milgui.gui.state.doubts import doubt_mark, doubts_of
from milgui.gui.state.session import Session
from milgui.gui.state.wording import (
    counted,
    duration,
    job_kind,
    main_figure,
    main_score_of,
    setting_words,
)
from milgui.gui.widgets.basics import Line, Notice, Page, Tile, action_button, note, tile_row
from milgui.gui.widgets.layout import hbox, side_by_side, vbox
from milgui.gui.widgets.plots.heat_map import HeatMap

Index = tuple[int, ...]  # a place in a grid
_SPLIT = "“Keep groups together” was off in this search. That can flatter the scores."


class GridMaps(QWidget):
    """The last two axes of a grid make a map.

    A single axis of two values before them gives two maps. With more axes, the first map shows
    the best score for each value of the first two, and the second looks into the chosen one.
    """

    picked = Signal(object)  # an Index

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self.grid, self.maps = grid, (HeatMap(), HeatMap())
        self.choosers: dict[int, QComboBox] = {}  # by axis, for those that no map shows
        self._at: Index = ()
        self._score = HEADLINE[main_score(grid.job)]
        self._places: list[Any] = []  # for each map, the flat place in the grid of each cell
        for number, each in enumerate(self.maps):
            each.picked.connect(partial(self._pick, number))
        vbox(side_by_side(*self.maps), on=self)
        shape = grid.accuracy.shape
        self._paired, self._overview = len(shape) == 3 and shape[0] == 2, len(shape) > 3
        for axis in range(2 * self._overview, 0 if self._paired else len(shape) - 2):
            name = self._label(axis)
            box = self.choosers[axis] = QComboBox()
            box.addItems([f"{name}: {self._words(axis, at)}" for at in range(shape[axis])])
            box.setAccessibleName(name)
            box.currentIndexChanged.connect(partial(self._move, axis))
            self.maps[self._overview].add(controls=[box])
        self.mark(None)

    def mark(self, chosen: Index | None) -> None:
        grid, paired, overview = self.grid, self._paired, self._overview
        shape, self._at = grid.accuracy.shape, chosen or tuple(grid.best)
        places = np.arange(grid.accuracy.size).reshape(shape)
        self._places = []
        if len(shape) == 1:
            self._draw(self._score, places[None], -1, chosen and (0, *chosen))
        if overview:
            flat = np.nan_to_num(grid.accuracy, nan=-1).reshape(*shape[:2], -1)
            best = np.take_along_axis(places.reshape(flat.shape), flat.argmax(2)[..., None], 2)
            self._draw("The best of each: optimistic", best[..., 0], 0, chosen and chosen[:2])
        for lead in [(0,), (1,)] if paired else [self._at[:-2]] * (len(shape) > 1):
            names = [self._words(axis, at) for axis, at in enumerate(lead)]
            if overview:
                names = [names[0].partition(" (")[0], self._words(1, lead[1], named=True)]
            cell = chosen[-2:] if chosen and chosen[:-2] == lead else None
            self._draw(", ".join(names) or self._score, places[lead], len(shape) - 2, cell)
        self.maps[1].setVisible(len(self._places) == 2)
        for axis, chooser in self.choosers.items():
            with QSignalBlocker(chooser):
                chooser.setCurrentIndex(self._at[axis])

    def _draw(self, title: str, places: Any, axis: int, chosen: Any) -> None:
        grid, heat_map = self.grid, self.maps[len(self._places)]
        self._places.append(places)
        rows, columns = (
            [self._words(each, at).partition(" (")[0] for at in range(grid.accuracy.shape[each])]
            if each >= 0
            else [""]
            for each in (axis, axis + 1)
        )
        top = np.ravel_multi_index(grid.best, grid.accuracy.shape)
        best = next(((int(r), int(c)) for r, c in np.argwhere(places == top)), None)
        scores = grid.accuracy.ravel()[places]
        shaded = scores if grid.accuracy.ndim > 3 else grid.accuracy  # a pair shares its shades
        # The worst cells would otherwise leave all the good ones the same shade.
        span = float(np.nanquantile(shaded, 0.2)), float(np.nanmax(shaded))
        heat_map.title.setText(title)
        heat_map.setAccessibleName(f"Heat map: {title}")
        heat_map.canvas.setAccessibleName(title)
        heat_map.set_labels(self._label(axis + 1), self._label(axis) if axis >= 0 else "")
        legend = [("■", "blue", f"{self._score} (%)"), ("□", "orange", "Best, optimistic")]
        # A saved picture has no choosers, so it must say what they were set to.
        fixed = [
            self._words(each, self._at[each], named=True) for each in self.choosers if each < axis
        ]
        heat_map.set_legend(legend + [("", "muted", words) for words in fixed])
        heat_map.draw(rows, columns, scores, span, best)
        heat_map.mark(chosen)

    def _label(self, axis: int) -> str:
        name = list(self.grid.axes)[axis]
        return next(p.label for p in self.grid.job.declaration.parameters if p.name == name)

    def _words(self, axis: int, at: int, *, named: bool = False) -> str:
        name, values = list(self.grid.axes.items())[axis]
        return setting_words(self.grid.job.declaration, name, values[at], named=named)

    def _pick(self, number: int, row: int, column: int) -> None:
        index = np.unravel_index(self._places[number][row, column], self.grid.accuracy.shape)
        self.picked.emit(tuple(map(int, index)))

    def _move(self, axis: int, at: int) -> None:
        self.picked.emit((*self._at[:axis], at, *self._at[axis + 1 :]))


class TuneView(Page):
    adopted = Signal(object)  # a Job

    def __init__(self, session: Session, search: QAction, nested: QAction) -> None:
        first_search = action_button(search, "primary")
        super().__init__(
            "Find good settings",
            "A search scores many settings of the chosen method on the same folds, and draws "
            "them as heat maps. Nested cross-validation tunes inside each training fold, and "
            "gives a score that you can report.",
            first_search,
            action_button(nested),
        )
        self._session = session
        self.grid_maps: GridMaps | None = None
        self.first_search_button, self.nested_button = first_search, action_button(nested, "")
        self.heading, self.summary = Line(role="heading"), note()
        self.best, self.cell = Tile("Best of the grid: optimistic"), Tile("Chosen cell: optimistic")
        self.nested, self.caution = Tile("Nested cross-validation"), Notice()
        top = hbox((self.heading, 1), action_button(search, "", "Search again"), self.nested_button)
        self.add(top, self.summary, tile_row(self.best, self.cell, self.nested), self.caution)
        self.doubts = Notice(brief=True)
        self.add(self.doubts)
        self.caution.say(OPTIMISTIC, "warning")
        for signal in (session.grids_changed, session.source_changed, session.history_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        grid = self._session.grid
        self.set_filled(grid is not None)
        if grid is None:
            return
        self._show_nested(job := grid.job)
        self._show_doubts(job)
        if self.grid_maps:
            if self.grid_maps.grid is grid:
                return
            self.grid_maps.hide()
            self.grid_maps.deleteLater()
        self.grid_maps = GridMaps(grid)
        self.grid_maps.picked.connect(partial(self._adopt, self.grid_maps))
        self.add((self.grid_maps, 1))
        self.heading.setText(f"Tuning {job.declaration.title} on {job.data.name or 'the data'}")
        self.summary.setText(
            f"{counted(grid.accuracy.size, 'combination')} of settings, {job_kind(job)}, in "
            f"{duration(grid.seconds)}. Click a cell to adopt its settings."
        )
        self._show_cell(self.best, grid, tuple(grid.best))
        self.cell.set("–", "click a cell")

    def _show_cell(self, tile: Tile, grid: Grid, index: Index) -> None:
        method, settings = grid.job.declaration, grid.settings_at(index)
        words = (setting_words(method, *each, named=True) for each in settings.items())
        tile.set(main_figure(grid.job, float(grid.accuracy[index])), ", ".join(words))

    def _show_doubts(self, searched: Job) -> None:
        """A grid keeps no warnings, but those of its data, and of runs like it, hold for it too."""
        doubts = [each.fact for each in doubts_among(searched.data.warnings)]
        for run in self._session.history:
            job = run.result.job
            is_nested = job.tune and job.method == searched.method
            if job.data is searched.data and (is_nested or job.protocol == searched.protocol):
                doubts += doubts_of(run.result)
        has_groups = searched.data.groups is not None
        if has_groups and getattr(searched.protocol, "grouped", None) is False:
            doubts.append(_SPLIT)
        self.doubts.say("\n".join(dict.fromkeys(doubts)), "error")

    def _show_nested(self, searched: Job) -> None:
        for run in self._session.history:
            job, scores = run.result.job, run.result.scores
            if job.tune and scores and (job.data, job.method) == (searched.data, searched.method):
                figure = doubt_mark(run.result) + main_score_of(run.result)
                self.nested.set(figure, f"run {run.number}, {job_kind(job)}")
                return
        self.nested.set("–", "not run yet")

    def _adopt(self, maps: GridMaps, index: Index) -> None:
        maps.mark(index)
        self._show_cell(self.cell, maps.grid, index)
        self.adopted.emit(maps.grid.job_at(index))
