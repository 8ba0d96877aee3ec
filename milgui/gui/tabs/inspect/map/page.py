"""The map with its legend and switches, tied to the session's selection."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QCheckBox

from engine.inspection.bag_index import BagIndex
from engine.runtime.arrays import Ints
from milgui.gui.state.session import Session
from milgui.gui.widgets.basics import Card, Line, small_button
from milgui.gui.widgets.plots.drawing import Legend, glyph, hue
from .interactive_map import InteractiveMap

if TYPE_CHECKING:
    from engine.inspection.projection import Projection

_MOST_CLASSES_NAMED = 20
_HINT = "Click a bag or use the arrows. Drag to pan, scroll to zoom, Shift-drag to select many."


class MapPage(Card):
    def __init__(self, session: Session) -> None:
        super().__init__("Map of the bags")
        self._session = session
        self.canvas, self.legend = InteractiveMap(), Legend()
        self.instances = QCheckBox("Instances")
        self.instances.setToolTip("Show every instance, in the colour of its bag")
        self.fit_button = small_button("Fit", "Undo zooming and panning", self.canvas.fit)
        self.add(
            self.legend,
            (self.canvas, 1),
            Line(_HINT, "small"),
            controls=[self.instances, self.fit_button],
        )
        self.instances.toggled.connect(self._show_instances)
        self.canvas.picked.connect(self._select)
        session.selection_changed.connect(self._follow)

    def show_bag_index(self, bag_index: BagIndex) -> None:
        """The picture and its zoom stay if the bags are the same."""
        canvas, before = self.canvas, self.canvas.bag_index
        if before is None or before.data is not bag_index.data or before.new is not bag_index.new:
            canvas.projection = None
        canvas.bag_index, canvas.hovered = bag_index, None
        self.show_voters(-1, [], [])
        self._follow()

    def show_projection(self, projection: Projection) -> None:
        self.canvas.projection = projection
        self.canvas.fit()

    def show_voters(self, bag: int, references: list[int], citers: list[int]) -> None:
        self.canvas.arrows = [(bag, other, False) for other in references]
        self.canvas.arrows += [(other, bag, True) for other in citers]
        self.canvas.update()
        if bag_index := self.canvas.bag_index:
            self._name_marks(bag_index)

    def _name_marks(self, bag_index: BagIndex) -> None:
        shows_own = self.canvas.shows_instances and len(self.canvas.selected)
        named = bag_index.classes[:_MOST_CLASSES_NAMED]
        entries = [(glyph(code), hue(code), name) for code, name in enumerate(named)]
        for applies, *entry in (
            (len(named) < len(bag_index.classes), "…", "muted", "more classes repeat these marks"),
            ((bag_index.codes < 0).any(), "○", "muted", "No label"),
            (bag_index.first_queried > 0, "●", "disabled", "Faint: training bags"),
            (bag_index.wrong.any(), "✕", "text", "Predicted wrongly"),
            (shows_own, "▪", "text", "Selected bags’ instances"),
            (self.canvas.arrows, "→", "text", "To a reference"),
            (self.canvas.arrows, "⇠", "muted", "From a citer"),
        ):
            if applies:
                entries.append((entry[0], entry[1], entry[2]))
        self.legend.set(entries)

    def _show_instances(self, shown: bool) -> None:
        self.canvas.shows_instances = shown
        self.canvas.fit()
        if bag_index := self.canvas.bag_index:
            self._name_marks(bag_index)

    def _select(self, bags: Ints, adding: bool) -> None:
        if bag_index := self.canvas.bag_index:
            listed = bags[bags >= bag_index.first_queried] - bag_index.first_queried
            self._session.select(np.union1d(listed, self._session.selection) if adding else listed)

    def _follow(self) -> None:
        if bag_index := self.canvas.bag_index:
            bags = self._session.selection + bag_index.first_queried
            self.canvas.selected = bags[bags < len(bag_index.ids)]
            self.canvas.update()
