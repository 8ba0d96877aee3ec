"""The fragments that recur across molecules, ranked, beside a molecule that has the chosen one."""

import numpy as np
from PySide6.QtCore import QModelIndex

from engine.inspection.fragments import RANKING_RULE, FragmentRanking
from engine.sources.drawings import can_draw
from milgui.gui.tabs.inspect.instances.bag_drawing import BagDrawing
from milgui.gui.tabs.inspect.instances.page import WriteFile
from milgui.gui.tabs.inspect.state import InspectState
from milgui.gui.widgets.basics import Card, note, small_button
from milgui.gui.widgets.columns import value_column
from milgui.gui.widgets.layout import flexible, hbox
from milgui.gui.widgets.plots.drawing import Legend, term
from milgui.gui.widgets.tables import SortableTable
from .scored_page import SCORING, ScoredPage

_HINT = "Click a fragment to select its molecules. The arrows above go through them."


class FragmentsPage(ScoredPage):
    def __init__(self, state: InspectState, write: WriteFile) -> None:
        super().__init__(state, write)
        self.ranking: FragmentRanking | None = None
        self.table = SortableTable("Recurring fragments", single=True)
        self.export_button = small_button("Export…", "Save this ranking as CSV or xlsx", self._save)
        self.drawing, self.legend = BagDrawing(), Legend()
        parts = (note(RANKING_RULE), (self.table, 1))
        left = Card("Recurring fragments", *parts, controls=[self.scored_for, self.export_button])
        self._molecule = Card("Molecule", self.legend, (self.drawing, 1), note(_HINT))
        hbox((flexible(left), 3), (flexible(self._molecule), 2), on=self)
        self.table.selectionModel().currentRowChanged.connect(self._select_molecules)
        self._show_keys()

    def _show_keys(self) -> None:
        result = self._state.result
        self.export_button.setEnabled(self.keys is not None)
        if self.keys is None or result is None:
            self.ranking, self.table.when_empty = None, SCORING
            self.table.clear()
            self.drawing.clear()
            return
        self.ranking = ranking = FragmentRanking.of(self.keys, result)
        self._molecule.setVisible(can_draw(self.keys.data))
        self.table.when_empty = "No fragment is found in more than one molecule."
        columns = [
            value_column("Fragment", ranking.fragments, names_a_class=True),
            value_column("Molecules", ranking.counts, "{:,}".format, "That have this fragment"),
            value_column("Mean\nscore", ranking.mean_scores, term),
            value_column(
                "Times\ntop", ranking.times_top, "{:,}".format, "No other fragment scores higher"
            ),
        ]
        if not np.isnan(ranking.outcomes).all():
            title = ranking.outcome_title.replace(" ", "\n", 1)
            columns.append(
                value_column(title, ranking.outcomes, ranking.outcome_text, "Of its molecules")
            )
        self.table.fill(np.arange(len(ranking.fragments)), columns)
        self._follow_selection()

    def _follow_selection(self) -> None:
        """Without a selection, it shows the molecule in which the first fragment scores highest."""
        keys, state = self.keys, self._state
        if keys is None or self.ranking is None or not state.bag_index or not can_draw(keys.data):
            return
        if state.bag is not None:
            entry = int(np.argmax(keys.bags == state.bag - state.bag_index.first_queried))
        else:
            entry = int(self.ranking.entries[0][0]) if self.ranking.entries else 0
        self.legend.set(self._legend("■"))
        self.drawing.show_bag(keys, int(keys.bags[entry]), self._roles)

    def _select_molecules(self, index: QModelIndex) -> None:
        if self.ranking is not None and index.isValid():
            entries = self.ranking.entries[self.table.bag_at(index)]
            self._state.session.select(np.sort(self.ranking.keys.bags[entries]))

    def _save(self) -> None:
        if self.ranking is not None:
            self._export("Recurring fragments", self.ranking.table())
