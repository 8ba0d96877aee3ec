"""The Data tab: what was read."""

import numpy as np
from PySide6.QtWidgets import QHBoxLayout

from engine.bags import BagSet

from .parts import Line, Notice, Page, Tile, label, tile_row
from .plots import Bar, BarPlot, ColumnPlot
from .session import Session
from .wording import count, percent

MOST_CLASSES = 24


class DataView(Page):
    def __init__(self, session: Session) -> None:
        super().__init__("No data yet", "Open a file or a sample.")
        self._session = session
        self.heading, self.origin = Line(role="heading"), Line(role="muted")
        self.tiles = {name: Tile(name) for name in ("Bags", "Instances", "Features", "Classes")}
        self.warnings = Notice()
        self.balance = BarPlot("Class balance", "Bags")
        self.sizes = ColumnPlot("Bag sizes", "Instances in the bag", "Bags")
        self.credit = label(role="small", wrap=True)
        plots = QHBoxLayout()
        plots.addWidget(self.balance, 1)
        plots.addWidget(self.sizes, 1)
        for widget in (self.heading, self.origin, tile_row([*self.tiles.values()]), self.warnings):
            self.body.addWidget(widget)
        self.body.addLayout(plots, 1)
        self.body.addWidget(self.credit)
        session.source_changed.connect(self._refresh)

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
        self.warnings.say("\n".join(data.warnings), "warning")
        unlabelled = int((~data.labelled).sum())
        self.tiles["Bags"].set(
            count(len(data)),
            f"{count(unlabelled)} without a label" if unlabelled else "all labelled",
        )
        self.tiles["Instances"].set(
            count(data.n_instances), f"{data.sizes.min():,} to {data.sizes.max():,} in a bag"
        )
        self.tiles["Features"].set(count(data.n_features), "sparse" if data.is_sparse else "dense")
        self._show_classes(data)
        self._show_sizes(data)

    def _show_classes(self, data: BagSet) -> None:
        classes = list(data.class_counts().items())
        total = sum(bags for _, bags in classes)
        largest = sorted(classes, key=lambda each: -each[1])[:MOST_CLASSES]
        remark = f"the largest has {percent(largest[0][1] / total)}" if classes else ""
        self.tiles["Classes"].set(count(len(classes)), remark)
        some = len(classes) > MOST_CLASSES
        self.balance.title.setText(
            f"The {MOST_CLASSES} largest classes" if some else "Class balance"
        )
        self.balance.set_note("" if classes else "These bags have no labels.")
        shown = largest if some else classes
        self.balance.draw([Bar(str(name), bags, text=count(bags)) for name, bags in shown])

    def _show_sizes(self, data: BagSet) -> None:
        """One column per size if those are few, else one per doubling."""
        if data.sizes.max() <= 20:
            limits = np.arange(1, data.sizes.max() + 1)
        else:
            limits = 2 ** np.arange(int(data.sizes.max() - 1).bit_length() + 1)
        starts = [1, *(limits[:-1] + 1)]
        names = [f"{a}" if a == b else f"{a}–{b}" for a, b in zip(starts, limits, strict=True)]
        heights = np.bincount(np.searchsorted(limits, data.sizes), minlength=len(limits))
        self.sizes.draw(names, heights)
