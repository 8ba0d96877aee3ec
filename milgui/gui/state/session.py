"""What is open: the data, the runs so far and the selected bags. It knows no widgets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.data.bags import BagSet
from engine.evaluation.decisions.thresholds import (
    PICKED_ON_TEST_BAGS,
    THRESHOLD_PICKED_ON_TEST_BAGS,
)
from engine.evaluation.result import Race, Result
from engine.evaluation.study.design import Study
from engine.evaluation.tuning.grid import OPTIMISTIC, SETTINGS_PICKED_ON_TEST_BAGS, Grid
from engine.runtime.arrays import Ints
from engine.storage.origin import Origin
from .undo import UndoSteps


@dataclass(frozen=True, eq=False)
class Source:
    """Bags, and where they came from."""

    bags: BagSet
    path: Path | None = None  # None for a sample
    description: str = ""
    credit: str = ""


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    source: Source
    result: Result
    race: Race | None = None  # the race that it was part of, if any

    @property
    def optimistic(self) -> bool:
        return self.from_grid or self.dragged

    @property
    def dragged(self) -> bool:
        """Its threshold was picked on the ROC curve of the bags that score it."""
        return THRESHOLD_PICKED_ON_TEST_BAGS.is_among(self.result.warnings)

    @property
    def from_grid(self) -> bool:
        """Its settings were picked from a grid, on the bags that score it."""
        return SETTINGS_PICKED_ON_TEST_BAGS.is_among(self.result.warnings)


class Session(QObject):
    source_changed = Signal()
    new_bags_changed = Signal()
    run_changed = Signal()
    history_changed = Signal()
    grids_changed = Signal()
    study_changed = Signal()
    study_advanced = Signal()  # a cell of the running study has finished
    work_replaced = Signal()  # another project was opened, or a new one begun
    selection_changed = Signal()
    explanation_requested = Signal()  # for the selected bag
    tile_size_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.new_bags: BagSet | None = None  # the second file, to be classified
        self.run: Run | None = None  # the one on show; always a run on `source`
        self.history: list[Run] = []  # newest first
        self.grids: list[Grid] = []  # every search, newest first
        self.study = Study()
        self.study_sources: dict[BagSet, Source] = {}  # of its data sets
        self.undo_steps = UndoSteps(self)
        self.origins: WeakKeyDictionary[BagSet, Origin] = WeakKeyDictionary()
        self.tile_size: int | None = None  # the user's, for heat maps and GeoJSON
        self._last_number = self._dragged_number = 0
        self.selection: Ints = np.empty(0, np.int64)  # positions in `listed`, ascending

    @property
    def listed(self) -> BagSet | None:
        """The bags that the tables list, and that the selection refers to."""
        if self.run:
            return self.run.result.queried
        return self.source.bags if self.source else None

    @property
    def grid(self) -> Grid | None:
        """The latest search on the open data."""
        data = self.source.bags if self.source else None
        return next((grid for grid in self.grids if grid.job.data is data), None)

    def open(self, source: Source) -> None:
        self._show(source, None)

    def set_new_bags(self, bags: BagSet | None) -> None:
        self.new_bags = bags
        self.new_bags_changed.emit()

    def set_tile_size(self, size: int | None) -> None:
        self.tile_size = size
        self.tile_size_changed.emit()

    def record(self, source: Source, result: Result, race: Race | None = None) -> None:
        self.restore(self.add(source, [result], race)[0])

    def add(self, source: Source, results: Sequence[Result], race: Race | None = None) -> list[Run]:
        """Adds runs to the history, without showing them."""
        runs = [Run(self._last_number + n, source, e, race) for n, e in enumerate(results, 1)]
        self._last_number += len(runs)
        self.history = [*reversed(runs), *self.history]
        self.history_changed.emit()
        return runs

    def run_of(self, source: Source, result: Result, race: Race | None = None) -> Run:
        """The result's run in the history. It is added if it is not there yet."""
        known = (run for run in self.history if run.result is result)
        return next(known, None) or self.add(source, [result], race)[0]

    def set_study(self, study: Study, *added: Source) -> None:
        """`added` has the sources of its new data sets."""
        known = self.study_sources | {source.bags: source for source in added}
        self.study = study
        self.study_sources = {each.bags: known[each.bags] for each in study.data}
        self.study_changed.emit()

    def advance_study(self, study: Study) -> None:
        self.study = study
        self.study_advanced.emit()

    def record_dragged(self, result: Result) -> None:
        """Adds the run on show at another threshold, in place of the last one that was dragged."""
        assert self.run is not None
        shown = self.run
        if shown.number == self._dragged_number:
            self.history = [each for each in self.history if each is not shown]
            self._last_number -= shown.number == self._last_number
        self._dragged_number = self._last_number + 1
        self.record(shown.source, result)

    def with_optimism_warning(self, result: Result, *, from_grid: bool) -> Result:
        """With a warning if it is optimistic, which then goes wherever the result goes."""
        dragged = any(
            run.result.queried is result.queried
            and run.result.job.threshold == result.job.threshold
            for run in self.history
            if run.dragged
        )
        more = [OPTIMISTIC] if from_grid else []
        if dragged:
            more.append(PICKED_ON_TEST_BAGS)
        return replace(result, warnings=(*result.warnings, *more)) if more else result

    def remove(self, run: Run) -> None:
        """Removes a run from the history. Undo puts it back."""
        self.undo_steps.take(
            f"removing run {run.number}",
            f"Removed run {run.number} from the history.",
            partial(self._take_out, run),
            partial(self._put_back, run),
        )

    def _put_back(self, run: Run) -> None:
        if any(each.number == run.number for each in self.history):  # dragged again since
            return
        self.history = sorted([run, *self.history], key=lambda each: -each.number)
        self.history_changed.emit()

    def _take_out(self, run: Run) -> None:
        self.history = [each for each in self.history if each is not run]
        self.history_changed.emit()
        if run is self.run:
            self._show(run.source, None)

    def add_grid(self, grid: Grid) -> None:
        self.grids = [grid, *self.grids]
        self.grids_changed.emit()

    def replace_work(
        self,
        source: Source,
        history: Sequence[Run],
        grids: Sequence[Grid],
        shown: Run | None,
    ) -> None:
        self.undo_steps.clear()
        self.work_replaced.emit()
        self.history = sorted(history, key=lambda run: -run.number)
        self.grids, self._dragged_number = list(grids), 0
        self._last_number = max((run.number for run in history), default=0)
        self.history_changed.emit()
        self.grids_changed.emit()
        self._show(source, shown)

    def restore(self, run: Run) -> None:
        self._show(run.source, run)

    def select(self, bags: Sequence[int] | Ints) -> None:
        selection = np.unique(np.asarray(bags, np.int64))
        if not np.array_equal(selection, self.selection):
            self.selection = selection
            self.selection_changed.emit()

    def is_predicted(self, bag: int) -> bool:
        """Whether the run on show has a prediction for this listed bag."""
        return self.run is not None and bag in self.run.result.bags

    def request_explanation(self, bag: int) -> None:
        """Selects the bag, and asks the window to show why it got its prediction, if it has one."""
        if self.is_predicted(bag):
            self.select([bag])
            self.explanation_requested.emit()

    def _show(self, source: Source, run: Run | None) -> None:
        if (run.result.queried if run else source.bags) is not self.listed:
            self.select([])
        other_source = source is not self.source
        self.source, self.run = source, run
        if other_source:
            self.set_new_bags(None)
            self.set_tile_size(None)
            self.source_changed.emit()
        self.run_changed.emit()
