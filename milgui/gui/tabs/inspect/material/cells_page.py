"""Cells by any two markers, with the top cells' profile and their share of each donor's cells."""

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from engine.inspection.cells import (
    CAVEAT,
    NO_TOP_CELLS,
    USUAL_PERCENT,
    TopCells,
    sampled,
    values_of,
)
from engine.inspection.key_instances import feature_name
from milgui.gui.state.wording import count
from milgui.gui.tabs.inspect.instances.page import WriteFile
from milgui.gui.tabs.inspect.state import InspectState
from milgui.gui.widgets.basics import Card, chooser, label, note, small_button
from milgui.gui.widgets.columns import value_column
from milgui.gui.widgets.layout import SPACE, flexible, hbox, vbox
from milgui.gui.widgets.plots.base import Bar
from milgui.gui.widgets.plots.drawing import number
from milgui.gui.widgets.plots.ranking_bars import Bars
from milgui.gui.widgets.tables import SortableTable
from .cell_plot import CellPlot
from .scored_page import SCORING, ScoredPage


class CellsPage(ScoredPage):
    def __init__(self, state: InspectState, write: WriteFile) -> None:
        super().__init__(state, write)
        self.top: TopCells | None = None
        self._drawn: object = None
        self.across, self.upwards = chooser(letters=6), chooser(letters=6)
        self.across.setAccessibleName("Marker across")
        self.upwards.setAccessibleName("Marker upwards")
        self.only_selected = QCheckBox("Only the selected tubes")
        self.plot, self.plotted = CellPlot(), note()
        markers = hbox(label("Across"), (self.across, 1), label("Up"), (self.upwards, 1))
        self.plot.add(markers, self.only_selected, self.plotted)
        self.percent = QDoubleSpinBox(minimum=0.01, maximum=50, singleStep=0.5, suffix="%")
        self.percent.setValue(USUAL_PERCENT)
        self.percent.setKeyboardTracking(False)
        self.percent.setAccessibleName("Share of the cells that count as top cells")
        self.profile, self.summary = Bars("Difference of medians, in standard deviations"), note()
        self.shares = SortableTable("Share per donor", single=True)
        self.shares.setToolTip(CAVEAT)
        self.export_button = small_button("Export…", "Save the shares as CSV or xlsx", self._save)
        choices = hbox(label("Top"), self.percent, self.scored_for, SPACE)
        profile = Card("Top cells against the rest", choices, (self.profile, 1))
        parts = ((self.shares, 1), self.summary)
        shares = Card("Top cells per donor", *parts, controls=[self.export_button])
        right = vbox((flexible(profile), 1), (flexible(shares), 1))
        hbox((flexible(self.plot), 1), (right, 1), on=self)
        for box in (self.across, self.upwards):
            box.currentIndexChanged.connect(self._follow_selection)
        self.only_selected.toggled.connect(self._follow_selection)
        self.percent.valueChanged.connect(self._show_top)
        self.shares.selectionModel().currentRowChanged.connect(self._select_tubes)
        self._show_keys()

    def _show_keys(self) -> None:
        keys = self.keys
        names = [feature_name(keys.data, j) for j in range(keys.data.n_features)] if keys else []
        for box in (self.across, self.upwards):
            with QSignalBlocker(box):
                box.clear()
                for feature, name in enumerate(names):
                    box.addItem(name, feature)
        self._drawn = None
        self._show_top(choose_markers=True)

    def _show_top(self, *_: object, choose_markers: bool = False) -> None:
        keys = self.keys
        self.top = top = None if keys is None else TopCells.of(keys, self.percent.value())
        self.plot.set_note(SCORING if top is None else "")
        self.export_button.setEnabled(bool(top and top.n_top))
        if top and top.n_top:
            self._show_profile(top, choose_markers)
            self._show_shares(top)
        else:
            self.profile.show_bars([])
            self.shares.clear()
            self.summary.setText(NO_TOP_CELLS if top else "")
        self._follow_selection()

    def _show_profile(self, top: TopCells, choose_markers: bool) -> None:
        profile, role = top.profile, self._roles[0]
        self.profile.show_bars(
            [
                Bar(name, value, role if value > 0 else "grey", f"{value:+.1f}".replace("-", "−"))
                for name, value in zip(profile.names, profile.differences.tolist(), strict=True)
            ]
        )
        boxes = (self.across, self.upwards) if choose_markers else ()
        for box, feature in zip(boxes, profile.features.tolist(), strict=False):
            with QSignalBlocker(box):
                box.setCurrentIndex(feature)

    def _show_shares(self, top: TopCells) -> None:
        shares = top.shares
        labels = np.array(["–" if each is None else str(each) for each in shares.labels])
        columns = [
            value_column("Donor", np.array(shares.donors), names_a_class=True),
            value_column("Label", labels, names_a_class=True),
            value_column("Top cells", shares.n_top, count),
            value_column("Share", shares.percents, "{:.2f}%".format, "Of the donor’s cells"),
        ]
        self.shares.fill(np.arange(len(labels)), columns)
        self.summary.setText(top.summary())

    def _follow_selection(self) -> None:
        top, selection = self.top, self._state.session.selection
        if top is None:
            self.plotted.setText("")
            return
        markers = [self.across.currentIndex(), self.upwards.currentIndex()]
        tubes = np.asarray(selection).tolist() if self.only_selected.isChecked() else None
        if self._drawn == (wanted := (markers, tubes)):
            return
        self._drawn, keys, entries = wanted, top.keys, top.entries
        self.plot.set_ranges(*values_of(keys, sampled(entries))[:, markers].T)
        if tubes is not None:
            entries = entries[np.isin(keys.bags[entries], tubes)]
        shown, reach = sampled(entries), float(np.abs(keys.scores[[0, -1]]).max()) or 1.0
        x, y = values_of(keys, shown)[:, markers].T if len(shown) else np.zeros((2, 0))
        self.plot.draw(x, y, keys.scores[shown] / reach, self._roles)
        self.plot.set_labels(self.across.currentText(), self.upwards.currentText())
        self.plot.set_legend(self._legend("●"))
        part = f"A random {count(len(shown))} of " * (len(shown) < len(entries))
        scale = f"The strongest colour is a score of ±{number(reach)}."
        self.plotted.setText(f"{part}{count(len(entries))} cells. {scale}")

    def _select_tubes(self, index: QModelIndex) -> None:
        if self.top is not None and index.isValid():
            self._state.session.select(self.top.shares.bags[self.shares.bag_at(index)])

    def _save(self) -> None:
        if self.top is not None:
            self._export("Top cells per donor", self.top.shares.table())
