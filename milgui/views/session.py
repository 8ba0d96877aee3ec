"""What is open: the data, the runs so far and the selected bags. It knows no widgets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.arrays import Ints
from engine.bags import BagSet
from engine.evaluation.result import Race, Result

HISTORY_LENGTH = 50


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
    result: Result  # in a race, that of the method that was chosen
    race: Race | None = None


class Session(QObject):
    source_changed = Signal()
    new_bags_changed = Signal()
    run_changed = Signal()
    history_changed = Signal()
    selection_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.new_bags: BagSet | None = None  # the second file, to be classified
        self.run: Run | None = None  # the one on show; always a run on `source`
        self.history: list[Run] = []  # newest first
        self.selection: Ints = np.empty(0, np.int64)  # positions in `listed`, ascending

    @property
    def listed(self) -> BagSet | None:
        """The bags that the tables list, and that the selection refers to."""
        if self.run:
            return self.run.result.queried
        return self.source.bags if self.source else None

    def open(self, source: Source) -> None:
        self._show(source, None)

    def set_new_bags(self, bags: BagSet | None) -> None:
        self.new_bags = bags
        self.new_bags_changed.emit()

    def record(self, source: Source, result: Result, race: Race | None = None) -> None:
        run = Run(self.history[0].number + 1 if self.history else 1, source, result, race)
        self.history = [run, *self.history][:HISTORY_LENGTH]
        self.history_changed.emit()
        self.restore(run)

    def restore(self, run: Run) -> None:
        self._show(run.source, run)

    def select(self, bags: Sequence[int] | Ints) -> None:
        selection = np.unique(np.asarray(bags, np.int64))
        if not np.array_equal(selection, self.selection):
            self.selection = selection
            self.selection_changed.emit()

    def _show(self, source: Source, run: Run | None) -> None:
        if (run.result.queried if run else source.bags) is not self.listed:
            self.select([])
        other_source = source is not self.source
        self.source, self.run = source, run
        if other_source:
            self.set_new_bags(None)
            self.source_changed.emit()
        self.run_changed.emit()
