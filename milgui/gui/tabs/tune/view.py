"""The Tune tab: heat maps of a search over settings, and the nested score to report instead."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction

from engine.evaluation.job import Job
from engine.evaluation.tuning.grid import OPTIMISTIC, Grid
from engine.runtime.notices import doubts_among
from milgui.gui.state.doubts import doubt_mark, doubts_of
from milgui.gui.state.session import Session
from milgui.gui.state.wording import (
    count,
    counted,
    duration,
    job_kind,
    main_figure,
    main_score_of,
    setting_words,
)
from milgui.gui.widgets.basics import Line, Notice, Page, Tile, action_button, note, tile_row
from milgui.gui.widgets.layout import hbox
from .grid_maps import GridMaps, Index

_SPLIT = "“Keep groups together” was off in this search. That can flatter the scores."


class TuneView(Page):
    adopted = Signal(object)  # a Job

    def __init__(self, session: Session, search: QAction, nested: QAction, edit: QAction) -> None:
        first_search, first_edit = action_button(search, "primary"), action_button(edit)
        super().__init__(
            "Find good settings",
            "A search scores many settings of the chosen method on the same folds, and draws "
            "them as heat maps. Nested cross-validation tunes inside each training fold, and "
            "gives a score that you can report.",
            first_search,
            first_edit,
            action_button(nested),
        )
        self._session = session
        self.grid_maps: GridMaps | None = None
        self.first_search_button, self.nested_button = first_search, action_button(nested, "")
        self.first_edit_button, self.edit_button = first_edit, action_button(edit, "", "Edit grid…")
        self.search_button = action_button(search, "", "Search again")
        self._so_far: Grid | None = None  # of a search that is running
        self.heading, self.summary = Line(role="heading"), note()
        self.best, self.cell = Tile("Best of the grid: optimistic"), Tile("Chosen cell: optimistic")
        self.nested, self.caution = Tile("Nested cross-validation"), Notice()
        top = hbox((self.heading, 1), self.edit_button, self.search_button, self.nested_button)
        self.add(top, self.summary, tile_row(self.best, self.cell, self.nested), self.caution)
        self.doubts = Notice(brief=True)
        self.add(self.doubts)
        self.caution.say(OPTIMISTIC, "warning")
        for signal in (session.grids_changed, session.source_changed, session.history_changed):
            signal.connect(self._refresh)

    def show_progress(self, so_far: Grid | None) -> None:
        """With None, it goes back to the latest search that was finished."""
        self._so_far = so_far
        self._refresh()

    def _refresh(self) -> None:
        grid = self._so_far or self._session.grid
        self.set_filled(grid is not None)
        if grid is None:
            return
        self._show_nested(grid.job)
        self._show_doubts(grid.job)
        if self.grid_maps is None or self.grid_maps.grid is not grid:
            self._show_maps(grid)
        self._describe(grid)

    def _show_maps(self, grid: Grid) -> None:
        if self.grid_maps and self.grid_maps.grid.axes is grid.axes:  # the same search, further on
            self.grid_maps.show_scores(grid)
            return
        if self.grid_maps:
            self.grid_maps.hide()
            self.grid_maps.deleteLater()
        self.cell.set("–", "click a cell")
        self.grid_maps = GridMaps(grid)
        self.grid_maps.picked.connect(partial(self._adopt, self.grid_maps))
        self.add((self.grid_maps, 1))

    def _describe(self, grid: Grid) -> None:
        job, size = grid.job, counted(grid.accuracy.size, "combination")
        self.heading.setText(f"Tuning {job.declaration.title} on {job.data.name or 'the data'}")
        if grid is self._so_far:
            self.summary.setText(f"Scored {count(grid.n_scored)} of {size}, {job_kind(job)}.")
        else:
            self.summary.setText(
                f"{size} of settings, {job_kind(job)}, in {duration(grid.seconds)}. "
                "Click a cell to adopt its settings."
            )
        if grid.n_scored:
            self._show_cell(self.best, grid, grid.best)
        else:
            self.best.set("–", "no score yet")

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
                kind = "optimistic" if run.optimistic else job_kind(job)
                self.nested.set(figure, f"run {run.number}, {kind}")
                return
        self.nested.set("–", "not run yet")

    def _adopt(self, maps: GridMaps, index: Index) -> None:
        maps.mark(index)
        if np.isnan(maps.grid.accuracy[index]):  # not scored yet
            return
        self._show_cell(self.cell, maps.grid, index)
        self.adopted.emit(maps.grid.job_at(index))
