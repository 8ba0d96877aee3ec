"""The list of all bags beside the tabs, with what the run on show made of them."""

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLineEdit

from engine.data.absent import knows_shape
from engine.data.stand_in import is_stand_in
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count
from milgui.gui.targets.registry import prediction_column
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.basics import Card, label
from milgui.gui.widgets.columns import label_column, name_column, value_column
from milgui.gui.widgets.tables import BagTable

_NO_MATCH = "No bag has that in its name."
_NOT_HELD = "This model does not hold its training bags."


class BagList(Card):
    hold_out_requested = Signal(object)  # a position in the open data
    wanted = Signal()  # the user is about to use it, so it must be in sight

    def __init__(self, session: Session) -> None:
        super().__init__("Bags")
        self._session = session
        self.tally = label(role="small")
        self.search = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        self.search.setAccessibleName("Filter the bags by name")
        self.search.setAcceptDrops(False)
        self.search.textChanged.connect(self._filter)
        self.table = BagTable(session, "Bags")
        self.table.doubleClicked.connect(self._hold_out_unless_predicted)
        self.table.chosen.connect(self._request_hold_out)
        self.search.returnPressed.connect(self._go_to_first)
        self.add(self.search, (self.table, 1), controls=[self.tally])
        session.source_changed.connect(self.search.clear)
        session.run_changed.connect(self._refresh)
        session.selection_changed.connect(self._count)
        self.find_action = action(self, "&Find a bag", self._find, QKeySequence.StandardKey.Find)
        self.hold_out_action = action(self, "&Hold out the selected bag", self._hold_out, "Ctrl+B")
        self.clear_action = action(self, "Select &none", lambda: session.select([]), "Ctrl+Shift+A")
        self.commands = (self.find_action, self.hold_out_action, self.clear_action)
        for each in self.commands:
            each.setEnabled(False)

    def _find(self) -> None:
        self.wanted.emit()
        self.search.setFocus()
        self.search.selectAll()

    def _hold_out(self) -> None:
        self.hold_out_requested.emit(int(self._session.selection[0]))

    def _go_to_first(self) -> None:
        self.table.setFocus()
        self._session.select(self.table.rows.bags[self.table.rows.order[:1]])

    def _refresh(self) -> None:
        data, run = self._session.listed, self._session.run
        if data is None:
            return
        self.table.when_empty = _NOT_HELD if is_stand_in(data) else _NO_MATCH
        data = data[:0] if is_stand_in(data) else data
        bags = np.arange(len(data))
        size_text = count if knows_shape(data.store) else lambda _: "?"
        sizes = value_column("Size", data.sizes, size_text, "Instances in the bag")
        last = prediction_column("Predicted", run.result, bags) if run else sizes
        self.table.fill(bags, [name_column(data, bags), label_column(data, bags), last])
        self.title.setText("Bags" if self._lists_open_data() else "New bags")
        self._filter()

    def _filter(self) -> None:
        data, text = self._session.listed, self.search.text().strip().lower()
        if data is not None and is_stand_in(data):
            self._count()
        elif data is not None and len(data) == len(self.table.rows.bags):
            self.table.rows.keep(np.char.find(np.char.lower(data.ids), text) >= 0 if text else None)
            self._count()

    def _count(self) -> None:
        shown, total = len(self.table.rows.order), len(self.table.rows.bags)
        text = count(total) if shown == total else f"{count(shown)} of {count(total)}"
        selected = len(self._session.selection)
        self.tally.setText(f"{text}, {count(selected)} selected" if selected else text)
        self.find_action.setEnabled(total > 0)
        self.hold_out_action.setEnabled(selected == 1 and self._lists_open_data())
        self.clear_action.setEnabled(selected > 0)

    def _lists_open_data(self) -> bool:
        source = self._session.source
        return source is not None and self._session.listed is source.bags

    def _hold_out_unless_predicted(self, index: QModelIndex) -> None:
        """For a bag with a prediction, the table opens its explanation instead."""
        if not self._session.is_predicted(self.table.bag_at(index)):
            self._request_hold_out(index)

    def _request_hold_out(self, index: QModelIndex) -> None:
        if self._lists_open_data():
            self.hold_out_requested.emit(self.table.bag_at(index))
