"""The choice of a given split: a column of the data, or tables that name its bags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.data.split_columns import split_columns
from engine.evaluation.given.columns import as_word, in_natural_order
from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.protocols import GivenSplits
from engine.runtime.errors import MilError, SettingsError
from engine.runtime.messages import message_of
from milgui.gui.state.session import Source
from milgui.gui.widgets.basics import Notice, button, chooser, note
from milgui.gui.widgets.file_dialogs import ask_for_tables
from milgui.gui.widgets.layout import vbox
from .importing.advice import without_flags

_NOTHING_CHOSEN = "Choose the column or the files that hold the split."


class SplitsForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._data: Source | None = None
        self._entries: list[GivenSplits | None] = []  # one for each item; None until it is read
        self.offered: list[str] = []  # the columns that look like a split
        self.source, self.sizes, self.problem = chooser("Split"), note(), Notice()
        self._grouped: bool | None = None
        self._on_value: GivenSplits | None = None  # the latest that tests on one value
        self.test_on = chooser("Test on")
        self.test_on.setToolTip("Test on the bags with one value, and train on all the others")
        self.files_button = button("Choose split files…", self._choose_files)
        self.files_button.setToolTip("One table, or one for each fold, as CLAM and TransMIL write")
        parts = (self.source, self.test_on, self.files_button, self.sizes, self.problem)
        vbox(*parts, on=self, gap=4)
        self.source.currentIndexChanged.connect(lambda: self._list_values())
        self.test_on.currentIndexChanged.connect(self._show)

    def protocol(self) -> GivenSplits:
        place = self.source.currentIndex()
        if place < 0 or self._data is None:
            raise SettingsError(_NOTHING_CHOSEN)
        if (value := self.test_on.currentData()) is not None:
            wanted = GivenSplits.test_on(self.source.currentData(), value, grouped=self._grouped)
            if self._on_value and list(self._on_value.sources) == wanted.sources:
                wanted = self._on_value
            self._on_value = wanted.read_for(self._data.bags)
            return self._on_value
        entry = self._entries[place] or GivenSplits(self.source.itemData(place))
        read = self._entries[place] = entry.read_for(self._data.bags)
        return read

    def choice(self) -> dict[str, Any] | None:
        """As plain values, if a column is chosen."""
        column = self.source.currentData()
        return None if column is None else {"column": column, "test_on": self.test_on.currentData()}

    def set_choice(self, column: str, test_on: str | None) -> None:
        if (place := self.source.findData(column)) >= 0:
            with QSignalBlocker(self.source):
                self.source.setCurrentIndex(place)
            self._list_values(test_on)

    def set_grouped(self, grouped: bool | None) -> None:
        """Whether testing on one value keeps the test bags' groups out of training."""
        if grouped != self._grouped:
            self._grouped = grouped
            self._show_sizes()

    def set_protocol(self, protocol: GivenSplits) -> None:
        first, *others = protocol.sources
        if (
            isinstance(first, ColumnValue)
            and not others
            and self.source.findData(first.column) >= 0
        ):
            self._on_value = protocol
            self.set_choice(first.column, first.value)
            return
        place = self.source.findData(first) if isinstance(first, str) and not others else -1
        with QSignalBlocker(self.source):
            if protocol in self._entries:
                place = self._entries.index(protocol)
            elif place < 0 and (place := self.source.findText(name := _name_of(protocol))) < 0:
                place = len(self._entries)
                self._entries.append(None)
                self.source.addItem(name)
            self._entries[place] = protocol
            self.source.setCurrentIndex(place)
        self._list_values()

    def open_files(self, paths: Sequence[Path]) -> None:
        assert self._data is not None
        in_order = sorted(paths, key=lambda path: in_natural_order(path.name))
        try:
            self.set_protocol(GivenSplits(in_order).read_for(self._data.bags))
        except MilError as error:
            self.problem.say(str(error), "error")

    def _choose_files(self) -> None:
        path = self._data.path if self._data else None
        ask_for_tables(self.window(), "Choose the split", path and path.parent, self.open_files)

    def offer(self, data: Source | None) -> None:
        """Lists the columns of this data, beginning with those that look like a split."""
        self._data = data
        self.offered = split_columns(data.bags) if data else []
        names = list(dict.fromkeys([*self.offered, *data.bags.bag_columns])) if data else []
        self._entries, self._on_value = [None] * len(names), None
        with QSignalBlocker(self.source):
            self.source.clear()
            for name in names:
                self.source.addItem(f"Column {name}", name)
            self.source.setCurrentIndex(0 if self.offered else -1)
        self._list_values()

    def _list_values(self, chosen: str | None = None) -> None:
        column, source = self.source.currentData(), self._data
        values = source.bags.bag_columns[column].tolist() if source and column is not None else []
        names = {as_word(value): str(value) for value in values if as_word(value)}
        with QSignalBlocker(self.test_on):
            self.test_on.clear()
            whole = "as the column says" if column in self.offered else "on each value in turn"
            self.test_on.addItem(f"Test {whole}", None)
            for word in sorted(names, key=in_natural_order):
                self.test_on.addItem(f"Test on {names[word]}", names[word])
                if word == as_word(chosen):
                    self.test_on.setCurrentIndex(self.test_on.count() - 1)
        self._show()

    def _show(self) -> None:
        self.source.setVisible(self.source.count() > 0)
        self.test_on.setVisible(self.test_on.count() > 1)
        self._show_sizes()
        self.changed.emit()

    def _show_sizes(self) -> None:
        self.sizes.setText(_NOTHING_CHOSEN)
        self.problem.clear()
        try:
            if self.source.currentIndex() >= 0:
                self.sizes.setText(f"{self.protocol().sizes}.")
        except MilError as error:
            self.problem.say(without_flags(message_of(error)), "error")


def _name_of(protocol: GivenSplits) -> str:
    first, *others = protocol.sources
    if isinstance(first, Path):
        name = first.name
    else:
        name = str(first) if isinstance(first, str | ColumnValue) else "From Python"
    return f"{name} and {len(others)} more" if others else name
