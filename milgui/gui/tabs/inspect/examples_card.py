"""The training bags and instances behind a part of a decision: a bin, or a member of a blend."""

from functools import partial

from PySide6.QtCore import Signal

from engine.inspection.bag_index import BagIndex
from engine.methods.contract.explanations import Examples
from milgui.gui.state.wording import count, counted
from milgui.gui.widgets.basics import Card, note, small_button
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.plots.drawing import term
from milgui.gui.widgets.tables import SortableTable
from .sentences import name_of
from .votes.voter_table import bag_columns

_MOST_IN_A_CELL, _MOST_IN_A_TOOLTIP = 8, 300  # names of one bag's instances


class ExamplesCard(Card):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.caption, self.table = note(), SortableTable("Training bags and instances")
        self.close_button = small_button("Close", "Hide these training bags", self.closed.emit)
        self.add(self.caption, (self.table, 1), controls=[self.close_button])

    def wait_for(self, title: str) -> None:
        self.title.setText(title)
        self.caption.setText("Looking through the training bags…")
        self.table.clear()

    def show_bin(self, bag_index: BagIndex, rule: str, found: Examples) -> None:
        instances = counted(int(found.values.sum()), "training instance")
        bags = f"{count(len(found.bags))} of {counted(found.n_searched, 'bag')}"
        self.caption.setText(f"{rule}. It holds {instances}, from {bags}.")
        held = value_column("In the bin", found.values.astype(int), count, "Of the bag’s instances")
        self._fill(bag_index, found, held, "Instances")

    def show_member(self, bag_index: BagIndex, scored_for: str, found: Examples) -> None:
        self.caption.setText(
            f"What this member has learned to take for {scored_for}, among "
            f"{counted(found.n_searched, 'training bag')}. The strongest come first."
        )
        meaning = f"What this member would add to the bag’s decision value for {scored_for}"
        self._fill(
            bag_index, found, value_column("Adds", found.values, term, meaning), "Top instances"
        )

    def _fill(self, bag_index: BagIndex, found: Examples, figures: Column, title: str) -> None:
        def names(most: int, row: int) -> str:
            bag, positions = int(found.bags[row]), found.positions[row].tolist()
            named = ", ".join(name_of(bag_index, bag, at) for at in positions[:most])
            rest = len(positions) - most
            return f"{named} and {count(rest)} more" if rest > 0 else named

        in_cell, in_tooltip = partial(names, _MOST_IN_A_CELL), partial(names, _MOST_IN_A_TOOLTIP)
        instances = Column(title, found.values, in_cell, wordy=True, tip=in_tooltip)
        self.table.fill(found.bags, [*bag_columns(bag_index, found.bags), figures, instances])
