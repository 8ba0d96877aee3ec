"""The map with its legend and switches, tied to the session's selection."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from engine.data.bag_facts import Categories
from engine.inspection.bag_index import BagIndex
from engine.runtime.arrays import Array, Ints
from milgui.gui.state.bag_scores import score_phrase
from milgui.gui.state.session import Session
from milgui.gui.widgets.basics import Card, Line, chooser, small_button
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
        self.names = QCheckBox("Names")
        self.names.setChecked(True)
        self.names.setToolTip("Name the bags where there is room. Zoom in for more.")
        self._facts: dict[str, Array] = {}
        self.colour = chooser("Colour by", letters=14)
        self.colour.setToolTip(
            "Colour the bags by their label, their group or a column such as site"
        )
        self.colour.currentIndexChanged.connect(self._colour)
        self.fit_button = small_button("Fit", "Undo zooming and panning", self.canvas.fit)
        self.add(
            self.legend,
            (self.canvas, 1),
            Line(_HINT, "small"),
            controls=[self.colour, self.names, self.instances, self.fit_button],
        )
        self.instances.toggled.connect(self._show_instances)
        self.names.toggled.connect(self._show_names)
        self.canvas.picked.connect(self._select)
        self.canvas.score_of = self._score_of
        self.canvas.opened.connect(self._explain)
        session.selection_changed.connect(self._follow)

    def show_bag_index(self, bag_index: BagIndex) -> None:
        """The picture and its zoom stay if the bags are the same."""
        canvas, before = self.canvas, self.canvas.bag_index
        if before is None or before.data is not bag_index.data or before.new is not bag_index.new:
            canvas.projection = None
        canvas.bag_index, canvas.hovered = bag_index, None
        self._offer_colours(bag_index)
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
            self._show_legend(bag_index)

    def _offer_colours(self, bag_index: BagIndex) -> None:
        self._facts, chosen = bag_index.facts(), self.colour.currentData()
        with QSignalBlocker(self.colour):
            self.colour.clear()
            self.colour.addItem("Colour by label", None)
            for name in self._facts:
                self.colour.addItem(f"Colour by {name}", name)
            self.colour.setCurrentIndex(max(0, self.colour.findData(chosen)))
        self.colour.setVisible(bool(self._facts))
        self._colour()

    def _colour(self) -> None:
        name = self.colour.currentData()
        self.canvas.colour_by(None if name is None else Categories.of(self._facts[name]))
        if bag_index := self.canvas.bag_index:
            self._show_legend(bag_index)

    def _show_legend(self, bag_index: BagIndex) -> None:
        shows_own = self.canvas.shows_instances and len(self.canvas.selected)
        colouring = self.canvas.colouring
        names, kind = (colouring.names, "values") if colouring else (bag_index.classes, "classes")
        named = names[:_MOST_CLASSES_NAMED]
        entries = [(glyph(code), hue(code), name) for code, name in enumerate(named)]
        for applies, mark, role, text in (
            (len(named) < len(names), "…", "muted", f"more {kind} repeat these marks"),
            (not colouring and (bag_index.codes < 0).any(), "○", "muted", "No label"),
            (bag_index.first_queried > 0, "●", "disabled", "Faint: training bags"),
            (bag_index.wrong.any(), "✕", "text", "Predicted wrongly"),
            (shows_own, "•", "text", "Selected bags’ instances"),
            (self.canvas.arrows, "→", "text", "To a reference"),
            (self.canvas.arrows, "⇠", "muted", "From a citer"),
        ):
            if applies:
                entries.append((mark, role, text))
        self.legend.set(entries)

    def _show_instances(self, shown: bool) -> None:
        self.canvas.shows_instances = shown
        self.canvas.fit()
        if bag_index := self.canvas.bag_index:
            self._show_legend(bag_index)

    def _show_names(self, shown: bool) -> None:
        self.canvas.shows_names = shown
        self.canvas.update()

    def _score_of(self, bag: int) -> str:
        """Empty unless the run on show gave the bag a class."""
        run, bag_index = self._session.run, self.canvas.bag_index
        if not (run and bag_index) or bag_index.predicted[bag] < 0 or len(run.result.classes) < 2:
            return ""
        row = int(np.searchsorted(run.result.bags, bag - bag_index.first_queried))
        result = run.result
        if result.outputs.are_independent:  # the map is of one of them
            result = result.about(result.outputs.values.tolist().index(bag_index.classes[0]))
        return f"A {score_phrase(result, row)}"

    def _explain(self, bag: int) -> None:
        if bag_index := self.canvas.bag_index:
            self._session.request_explanation(bag - bag_index.first_queried)

    def _select(self, bags: Ints, adding: bool) -> None:
        if bag_index := self.canvas.bag_index:
            listed = bags[bags >= bag_index.first_queried] - bag_index.first_queried
            self._session.select(np.union1d(listed, self._session.selection) if adding else listed)

    def _follow(self) -> None:
        if bag_index := self.canvas.bag_index:
            bags = self._session.selection + bag_index.first_queried
            self.canvas.selected = bags[bags < len(bag_index.ids)]
            self.canvas.update()
