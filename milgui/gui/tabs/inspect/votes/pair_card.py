"""Two bags, instance by instance."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QMouseEvent, QPainter

from engine.inspection.key_instances import feature_name
from engine.runtime.arrays import Ints
from milgui.gui.state.wording import count, percent
from milgui.gui.tabs.inspect.sentences import about_citing, name_of
from milgui.gui.tabs.inspect.state import InspectState, InspectTask
from milgui.gui.widgets.basics import Card, label
from milgui.gui.widgets.focus import point_out
from milgui.gui.widgets.gallery import Exhibit, Gallery
from milgui.gui.widgets.layout import hbox
from milgui.gui.widgets.plots.base import Bar
from milgui.gui.widgets.plots.drawing import Canvas, Legend, draw_ring, number, shades
from milgui.gui.widgets.plots.ranking_bars import Bars

if TYPE_CHECKING:
    from engine.methods.citation.explaining.pairs import Pair

_MOST_FEATURES = 20


class PairPicture(Canvas):
    def __init__(self) -> None:
        super().__init__("Distances between the instances of the two bags", interactive=True)
        self.pair: Pair | None = None
        self.names = ("", "")
        self.cell: Ints | None = None  # where the arrow keys have led

    @property
    def area(self) -> QRectF:
        return self.plot_area(inset=7)

    def draw(self, painter: QPainter) -> None:
        pair, area = self.pair, self.area
        if pair is None:
            return
        low, spread = pair.picture.min(), np.ptp(pair.picture) or 1
        cells = shades("blue", "card", 71)[((pair.picture - low) / spread * 63).astype(int)]
        rows, columns = cells.shape
        painter.drawImage(area, QImage(cells.data, columns, rows, QImage.Format.Format_RGB32))
        if self.cell is not None and self.hasFocus():
            draw_ring(painter, self._middle(pair, self.cell), 8, "text")
        at = self._middle(pair, np.floor_divide(pair.marked, pair.steps))
        draw_ring(painter, at, 5, "card", 4.5)
        draw_ring(painter, at, 5, "red", 2.5)
        first, second = (
            f"Bag {name} ({count(size)})" for name, size in zip(self.names, pair.sizes, strict=True)
        )
        self.name_axes(painter, area, f"Instances of b{second[1:]}", first)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pair, area, text = self.pair, self.area, ""
        if pair and area.contains(event.position()):
            at, shape = event.position() - area.topLeft(), np.array(pair.picture.shape)
            shares = at.y() / area.height(), at.x() / area.width()
            text = _about_cell(pair, np.minimum((shape * shares).astype(int), shape - 1))
        point_out(self, event.position(), text)

    def step(self, across: int, down: int) -> None:
        pair = self.pair
        if pair is None:
            return
        start = np.floor_divide(pair.marked, pair.steps) if self.cell is None else self.cell
        self.cell = np.clip(start + np.array([down, across]), 0, np.array(pair.picture.shape) - 1)
        point_out(self, self._middle(pair, self.cell), _about_cell(pair, self.cell))
        self.update()

    def _middle(self, pair: Pair, cell: Ints) -> QPointF:
        (down, across), area = (cell + 0.5) / pair.picture.shape, self.area
        return area.topLeft() + QPointF(across * area.width(), down * area.height())


def _about_cell(pair: Pair, cell: Ints) -> str:
    firsts = cell * pair.steps + 1
    lasts = np.minimum((cell + 1) * pair.steps, pair.sizes)
    spans = (f"{a}" if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts, strict=True))
    least = "" if pair.steps == (1, 1) else "at nearest "
    return f"Instances {' and '.join(spans)}: {least}{number(pair.picture[tuple(cell)])}"


class PairCard(Card):
    def __init__(self, state: InspectState) -> None:
        super().__init__()
        self._state = state
        self.citing, self.legend = label(wrap=True), Legend()
        self.picture, self.features = PairPicture(), Bars("Share of that pair’s squared distance")
        self.body.setSpacing(2)
        self.gallery = Gallery("The deciding pair")
        self.gallery.setFixedWidth(self.gallery.width_for(2))
        parts = hbox((self.picture, 1), self.gallery, (self.features, 1))
        self.add(self.citing, self.legend, (parts, 1))
        self._about: object = None
        self._closer: Ints | None = None

    def refresh(self) -> None:
        state = self._state
        near, vote, other, bag_index = state.near, state.vote, state.other, state.bag_index
        if near is None or vote is None or other is None or bag_index is None:
            return
        if self._about != (near, other):
            self._about, self._closer, self.picture.pair = (near, other), None, None
            self.picture.names = bag_index.ids[near.bag], bag_index.ids[other]
            self.title.setText("Bags {} and {}".format(*self.picture.names))
            self.legend.set([("", "muted", "Measuring…")])
            self.picture.update()
            self.features.show_bars(())
            self.gallery.show_exhibits(())
        self.citing.setText(about_citing(bag_index, near, vote.citers, other, self._closer))
        bag, cites = near.bag, vote.is_citer[near.bags == other].any()
        if self.picture.pair is None and state.nearest_pair and other == near.bags[0]:
            self._show_pair(bag, other, state.nearest_pair)
        elif self.picture.pair is None:
            shown = partial(self._show_pair, bag, other)
            state.ask(
                InspectTask.DETAIL, lambda each, monitor: each.pair(bag, other, monitor), shown
            )
        elif self._closer is None and not cites:
            state.ask(
                InspectTask.DETAIL,
                lambda each, monitor: each.closer_than(bag, other, monitor),
                self._show_closer,
            )
        else:
            state.tasks.drop(InspectTask.DETAIL)

    def _show_closer(self, closer: Ints) -> None:
        self._closer = closer
        self.refresh()

    def _show_pair(self, bag: int, other: int, pair: Pair) -> None:
        bag_index, near = self._state.bag_index, self._state.near
        assert bag_index is not None
        assert near is not None
        self.picture.pair, self.picture.cell = pair, None
        self.picture.update()
        kind = "Maximal" if near.maximal else "Minimal"
        scaled = "" if near.fold.estimator.scaling == "none" else ", after scaling"
        self.title.setText(
            f"{kind} Hausdorff distance {number(pair.distance)}{scaled}: "
            f"bags {bag_index.ids[bag]} and {bag_index.ids[other]}"
        )
        first, second = (
            name_of(bag_index, bag, pair.marked[0]),
            name_of(bag_index, other, pair.marked[1]),
        )
        self.legend.set(
            [
                ("■", "blue", f"Near, {number(pair.picture.min())}"),
                ("□", "muted", f"Far, {number(pair.picture.max())}"),
                ("○", "red", f"The deciding pair: {first} and {second}"),
            ]
        )
        names = (f"Instance {name}" if name.isdigit() else name for name in (first, second))
        self.gallery.show_exhibits(
            [
                Exhibit(*bag_index.instance(each, at), f"{bag_index.ids[each]}\n{name}")
                for each, at, name in zip((bag, other), pair.marked, names, strict=True)
            ]
        )
        largest = np.argsort(-pair.terms, kind="stable")[:_MOST_FEATURES]
        shares = {int(at): pair.terms[at] / pair.squared for at in largest if pair.terms[at] > 0}
        self.features.show_bars(
            [
                Bar(feature_name(bag_index.data, at), share, "green", percent(share))
                for at, share in shares.items()
            ]
        )
        self.refresh()
