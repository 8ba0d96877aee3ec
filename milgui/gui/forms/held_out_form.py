"""The choice of the bag to hold out, by its name."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QListView, QWidget

from engine.data.bags import BagSet
from engine.evaluation.protocols import HoldOut
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from milgui.gui.widgets.basics import chooser
from .parameter_form import ParameterForm

INDEX = Parameter(
    "index",
    "Bag to test",
    "Pick it from the list, or type a part of its name. Enter in the list of bags also chooses it.",
    int,
    0,
)


class HeldOutForm(ParameterForm):
    """Its value is the bag's position, as in `HoldOut`."""

    def __init__(self) -> None:
        self.bags = chooser(letters=6)
        super().__init__([INDEX])

    def offer(self, data: BagSet) -> None:
        position = self.bags.currentIndex()
        with QSignalBlocker(self.bags):
            self._names.setStringList(data.ids.tolist())
        self.set_values({INDEX.name: position})

    def protocol(self) -> HoldOut:
        if self._position() < 0:
            name = self.bags.currentText()
            raise SettingsError(f"No bag is named “{name}”. Pick one from the list.", INDEX.name)
        return HoldOut(self._position())

    def values(self) -> dict[str, Any]:
        return {INDEX.name: max(self._position(), 0)}

    def set_values(self, values: Mapping[str, Any]) -> None:
        if (position := values.get(INDEX.name)) is not None:
            with QSignalBlocker(self.bags):
                self.bags.setCurrentIndex(position if 0 <= position < self.bags.count() else 0)

    def _position(self) -> int:
        """A name may have been typed, and not entered yet."""
        position, typed = self.bags.currentIndex(), self.bags.currentText()
        return position if typed == self.bags.itemText(position) else self.bags.findText(typed)

    def _control(self, parameter: Parameter) -> QWidget:
        self._names, view = QStringListModel(self), QListView(uniformItemSizes=True)
        self.bags.setView(view)
        self.bags.setModel(self._names)
        self.bags.setLineEdit(name := QLineEdit())
        name.setAcceptDrops(False)  # a dropped file is for the window
        self.bags.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        completer = QCompleter(self._names, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.bags.setCompleter(completer)
        self.bags.currentIndexChanged.connect(self.changed)
        return self.bags
