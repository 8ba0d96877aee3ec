"""Every training bag of the fold, the voters first."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QResizeEvent

from engine.inspection.bag_index import BagIndex
from engine.runtime.arrays import Bools, Ints
from milgui.gui.tabs.inspect.state import InspectState
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.plots.drawing import number
from milgui.gui.widgets.tables import SortableTable

if TYPE_CHECKING:
    from engine.methods.citation.explaining.votes import Neighbourhood, Vote


_HELP = {
    "Distance": "The Hausdorff distance. For a far bag it is measured when you click the bag.",
    "Ref.": "This bag’s rank among the explained bag’s neighbours. Up to R it is a reference ✓. "
    "Tied bags, marked =, share the better rank, so all or none of them vote.",
    "Citer": "The explained bag’s rank among this bag’s neighbours. Up to C this bag is a citer ✓.",
    "Votes": "A bag that is both a reference and a citer votes twice.",
}


def bag_columns(bag_index: BagIndex, bags: Ints) -> list[Column]:
    """Name and label."""
    long = max(map(len, bag_index.classes)) > 10
    keys = bag_index.shown.sort_keys
    return [
        Column("Bag", bags, lambda row: str(bag_index.ids[bags[row]]), wordy=True),
        Column("Label", keys[bags], lambda row: bag_index.label(bags[row]), wordy=long),
    ]


class VoterTable(SortableTable):
    """Its current row is the bag that the explained one is compared with."""

    def __init__(self, state: InspectState, *, citers_only: bool = False) -> None:
        super().__init__("Training bags", single=True)
        self._state, self._citers_only = state, citers_only
        self._vote: Vote | None = None
        self.selectionModel().currentRowChanged.connect(self._choose)
        self.rows.modelReset.connect(self._follow)

    def refresh(self) -> None:
        bag_index, near, vote = self._state.bag_index, self._state.near, self._state.vote
        if bag_index and near and vote and vote is not self._vote:
            self._vote = vote
            order = np.argsort(vote.weights == 0, kind="stable")
            columns = _columns(bag_index, near, vote, order, self._citers_only)
            self.fill(near.bags[order], columns)
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def _follow(self) -> None:
        for row in np.flatnonzero(self.rows.bags[self.rows.order] == self._state.other).tolist():
            if row != self.currentIndex().row():
                self.setCurrentIndex(self.rows.index(row, 0))

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self._state.compare_with(self.bag_at(index))


def _columns(
    bag_index: BagIndex, near: Neighbourhood, vote: Vote, order: Ints, citers_only: bool
) -> list[Column]:
    def distance(value: float) -> str:
        return number(value) if np.isfinite(value) else "–"

    def ranks(title: str, values: Ints, votes: Bools, tied: Bools) -> Column:
        def text(row: int) -> str:
            at = order[row]
            if values[at] == near.depth:
                return f">{near.depth}"
            return f"{'=' * int(tied[at])}{values[at] + 1}{' ✓' * int(votes[at])}"

        return Column(title, values[order], text, _HELP[title])

    shared = np.bincount(near.reference_ranks)[near.reference_ranks] > 1
    name, label = bag_columns(bag_index, near.bags[order])
    distances = value_column("Distance", near.distances[order], distance, _HELP["Distance"])
    citer = ranks("Citer", near.citer_ranks, vote.is_citer, np.zeros(len(order), bool))
    if citers_only:
        return [name, distances, citer]
    return [
        name,
        label,
        distances,
        ranks("Ref.", near.reference_ranks, vote.is_reference, shared),
        citer,
        value_column("Votes", vote.weights[order], lambda votes: str(votes or ""), _HELP["Votes"]),
    ]
