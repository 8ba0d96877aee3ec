"""The Data tab: the open data's counts, labels, bag sizes, features and warnings."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollArea

from engine.data.absent import is_absent, knows_shape
from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.data.stand_in import NO_EXAMPLES, is_stand_in
from engine.inspection.diagnostics import Diagnosis, FeatureStatistics, examine
from engine.inspection.key_instances import feature_name
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue
from milgui.gui.state.session import Session
from milgui.gui.state.wording import bag_sizes, count, counted
from milgui.gui.targets.registry import view_of_data
from milgui.gui.widgets.basics import (
    Card,
    Line,
    Notice,
    Page,
    Tile,
    button,
    fill_scroll_area,
    note,
    tile_row,
)
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.layout import flexible, hbox, vbox
from milgui.gui.widgets.plots.bar_plots import BarPlot, ColumnPlot
from milgui.gui.widgets.tables import SortableTable

_MOST_SIZE_COLUMNS = 20
_WHICH_METHOD = (
    "Not sure which method suits this data? Auto tries several, blends the best, and gives a score "
    "that you can report."
)


class DataView(Page):
    def __init__(self, session: Session, import_again: Callable[[], object], auto: QAction) -> None:
        super().__init__("No data yet", "Open a file or a sample.")
        self._session = session
        self.heading, self.origin = Line(role="heading"), Line(role="muted")
        self.bags, self.instances = Tile("Bags"), Tile("Instances")
        self.features, self.labels = Tile("Features"), Tile("Classes")
        self._tiles = (self.bags, self.instances, self.features, self.labels)
        self.tasks = TaskQueue(self)
        self.notices, self.warnings, self.offer = Notice(), Notice(), Notice(closable=True)
        self._run_auto = auto.iconText(), auto.trigger
        self.import_button = button("Import options…", import_again)
        self.import_button.setToolTip("See and change how this file was read")
        self.statistics = SortableTable("Feature statistics")
        self._statistics_card = Card("Features", (flexible(self.statistics), 1))
        self._statistics_card.setMinimumHeight(8 * self.fontMetrics().height())
        self._plots = hbox()
        self.credit = note()
        area = QScrollArea()
        area.setAccessibleName("About the data")
        area.setProperty("role", "page")
        tiles = tile_row(*self._tiles)
        fill_scroll_area(
            area, tiles, self.warnings, self.notices, self._plots, (self._statistics_card, 1)
        )
        top = hbox((vbox(self.heading, self.origin, gap=0), 1), self.import_button)
        self.add(top, self.offer, (area, 1), self.credit)
        session.source_changed.connect(self._refresh)

    # The plots are made with the first data, since they would delay the window's start.
    @cached_property
    def balance(self) -> BarPlot:
        self._plots.insertWidget(0, plot := BarPlot("Class balance", "Bags"), 1)
        return plot

    @cached_property
    def sizes(self) -> ColumnPlot:
        self._plots.addWidget(plot := ColumnPlot("Bag sizes", "Instances in the bag", "Bags"), 1)
        return plot

    def _examine(self, data: BagSet) -> None:
        self.warnings.clear()
        self.statistics.clear()
        if is_absent(data.store):
            self.tasks.stop()
            self._statistics_card.title.setText("Features: the values are missing")
            return
        self._statistics_card.title.setText("Features: checking…")
        self.tasks.start(
            "Checking the data",
            partial(examine, data),
            partial(self._show_diagnosis, data),
            lambda error: self.warnings.say(f"The data was not checked. {explain(error)}", "error"),
        )

    def _show_diagnosis(self, data: BagSet, diagnosis: Diagnosis) -> None:
        self.warnings.say("\n".join(map(without_flags, diagnosis.warnings)), "warning")
        self.statistics.fill(
            diagnosis.statistics.features, _feature_columns(data, diagnosis.statistics)
        )
        used = len(diagnosis.statistics.features)
        self._statistics_card.title.setText(
            "Features" if used == data.n_features else f"The {count(used)} features in use"
        )

    def _refresh(self) -> None:
        source = self._session.source
        self.set_filled(source is not None)
        if source is None:
            return
        data = source.bags
        self.heading.setText(data.name)
        self.origin.setText(source.description or str(source.path or ""))
        self.credit.setText(f"Data: {source.credit}" if source.credit else "")
        self.credit.setVisible(bool(source.credit))
        self.notices.say("\n".join(map(without_flags, data.warnings)))
        has_file = source.path is not None and not is_absent(data.store)
        self.import_button.setVisible(has_file)
        can_learn = len(data.class_counts()) > 1
        self.offer.say(_WHICH_METHOD if has_file and can_learn else "", offer=self._run_auto)
        self._examine(data)
        for plot in (self.balance, self.sizes):
            plot.setVisible(knows_shape(data.store))
        if is_stand_in(data):
            self._show_totals(data)
        elif knows_shape(data.store):
            self._show_counts(data)
            self._show_labels(data)
            self._show_sizes(data)
        else:
            for tile in self._tiles:
                tile.set("–", "unknown")

    def _show_counts(self, data: BagSet) -> None:
        unlabelled = int((~data.labelled).sum())
        remark = f"{count(unlabelled)} without a label" if unlabelled else "all labelled"
        if (groups := group_numbers(data, np.arange(len(data)))) is not None:
            remark = f"in {counted(int(groups.max()) + 1, 'group')}, {remark}"
        self.bags.set(count(len(data)), remark)
        self.instances.set(count(data.n_instances), bag_sizes(data.sizes))
        layout = "sparse" if data.is_sparse else "dense"
        self.features.set(count(data.n_features), "" if is_absent(data.store) else layout)

    def _show_labels(self, data: BagSet) -> None:
        labels = view_of_data(data).overview(data)
        self.labels.set(labels.figure, labels.remark, labels.title)
        if not labels.plot_title:
            self.balance.hide()
            return
        self.balance.title.setText(labels.plot_title)
        self.balance.set_note(labels.plot_note)
        self.balance.draw(list(labels.bars))
        for plot in (self.balance, self.sizes):
            plot.setFixedHeight(max(12, len(labels.bars) + 6) * self.fontMetrics().height())

    def _show_totals(self, data: BagSet) -> None:
        """All that a model without examples knows about its training bags."""
        self.notices.say(NO_EXAMPLES)
        self._statistics_card.title.setText("Features: the model holds no statistics")
        self.bags.set(count(len(data)), "in training")
        self.instances.set(count(data.n_instances), "")
        self.features.set(count(data.n_features), "")
        self.sizes.hide()
        self._show_labels(data)

    def _show_sizes(self, data: BagSet) -> None:
        """A column for each size if the bags are small, or else for 1, 2, 3–4, 5–8 and so on."""
        if data.sizes.max() <= _MOST_SIZE_COLUMNS:
            limits = np.arange(1, data.sizes.max() + 1)
        else:
            limits = 2 ** np.arange(int(data.sizes.max() - 1).bit_length() + 1)
        starts = [1, *(limits[:-1] + 1)]
        names = [f"{a}" if a == b else f"{a}–{b}" for a, b in zip(starts, limits, strict=True)]
        heights = np.bincount(np.searchsorted(limits, data.sizes), minlength=len(limits))
        self.sizes.draw(names, heights)


def _feature_columns(data: BagSet, statistics: FeatureStatistics) -> list[Column]:
    def figure(value: float) -> str:
        return "–" if np.isnan(value) else f"{value:,.5g}".replace("-", "−")

    features, *measures, missing = statistics
    titles = ("Minimum", "Maximum", "Mean", "Std. deviation")
    return [
        value_column("Feature", features, partial(feature_name, data), wordy=True),
        *(
            value_column(title, values, figure, figures=True)
            for title, values in zip(titles, measures, strict=True)
        ),
        value_column("Missing", missing, count, figures=True),
    ]
