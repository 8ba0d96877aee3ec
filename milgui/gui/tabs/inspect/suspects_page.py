"""Training bags that deserve a second look."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from milgui.gui.state.wording import count, counted
from milgui.gui.widgets.basics import Card, note
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.layout import side_by_side, vbox
from milgui.gui.widgets.tables import SortableTable
from .state import InspectState, InspectTask
from .votes.voter_table import bag_columns

if TYPE_CHECKING:
    from engine.methods.citation.explaining.suspects import Suspects


class SuspectsPage(QWidget):
    def __init__(self, state: InspectState) -> None:
        super().__init__()
        self._state = state
        self.suspects: Suspects | None = None
        self.contradicted = SortableTable("Contradicted labels", single=True)
        self.hubs = SortableTable("Hubs", single=True)
        self._notes, self.basis = {self.contradicted: note(), self.hubs: note()}, note()
        cards = (Card(t.accessibleName(), words, (t, 1)) for t, words in self._notes.items())
        vbox((side_by_side(*cards), 1), self.basis, on=self)
        for table in self._notes:
            table.clicked.connect(self._select)
            table.chosen.connect(self._select)
        state.began.connect(self._forget)

    def refresh(self) -> None:
        if self.suspects is None and InspectTask.WHOLE_RUN not in self._state.tasks.unfinished:
            self._state.ask(
                InspectTask.WHOLE_RUN, lambda each, monitor: each.suspects(monitor), self._show
            )
        bag_index = self._state.bag_index
        selected = self._state.session.selection + (bag_index.first_queried if bag_index else 0)
        for table in (self.contradicted, self.hubs):
            table.clearSelection()
            for row in np.flatnonzero(np.isin(table.rows.bags[table.rows.order], selected))[:1]:
                table.selectRow(int(row))

    def _forget(self) -> None:
        self.suspects = None
        self.basis.clear()
        for table, words in self._notes.items():
            table.clear()
            words.setText("Counting the votes…")

    def _show(self, found: Suspects) -> None:
        bag_index, self.suspects = self._state.bag_index, found
        assert bag_index is not None

        doubted, hubs = found.contradicted, found.hubs
        against, agreeing = found.against[doubted], found.agreeing[doubted]
        columns = [
            *bag_columns(bag_index, found.bags[doubted]),
            value_column("Voters say", found.favoured[doubted], bag_index.classes.__getitem__),
            Column(
                "Votes",
                against - agreeing,
                lambda row: f"{against[row]} to {agreeing[row]}",
                "For that class, and for the bag’s own label",
            ),
        ]
        self.contradicted.fill(found.bags[doubted], columns)
        others = found.cited_by_others[hubs]
        columns = [
            *bag_columns(bag_index, found.bags[hubs]),
            value_column("Citers", found.cited[hubs], count, "Bags with it among their C nearest"),
            value_column("Other label", others, count, "Citers with another label"),
        ]
        self.hubs.fill(found.bags[hubs], columns)
        self._notes[self.contradicted].setText(
            f"Outvoted by another class: {count(len(doubted))} of {count(len(found.bags))} "
            "training bags, the widest margin first."
        )
        found_hubs = f"{counted(len(hubs), 'bag')} with" if len(hubs) else "No bag has"
        self._notes[self.hubs].setText(
            f"{found_hubs} far more citers than the average of "
            f"{found.cited.mean():.1f}. A hub’s label sways many votes."
        )
        self.basis.setText(
            f"Each bag is voted on by the other training bags: R = "
            f"{found.references}, C = {found.citers} and the "
            f"{'maximal' if found.maximal else 'minimal'} Hausdorff distance."
        )
        self.refresh()

    def _select(self, index: QModelIndex) -> None:
        """While a second file is listed, the training bags are not."""
        table, bag_index = self.sender(), self._state.bag_index
        if isinstance(table, SortableTable) and bag_index and bag_index.new is None:
            self._state.session.select([table.bag_at(index)])
