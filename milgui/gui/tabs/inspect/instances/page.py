"""The key instances of one bag or of the whole run: a ranking, a drawing and an export."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSlider, QSpinBox, QSplitter, QWidget

from engine.data.tiles import TILE_SIZE, tile_size_of
from engine.exports.tables import write_table
from engine.inspection.fragments import has_fragments
from engine.inspection.key_instances import KeyInstances
from engine.runtime.monitor import Monitor
from engine.sources.drawings import can_draw
from engine.sources.previews import can_preview, has_pictures
from milgui.gui.state.wording import class_name, counted, tooltip
from milgui.gui.tabs.inspect.state import InspectState, InspectTask
from milgui.gui.widgets.basics import Card, Line, Notice, label, note, small_button
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.file_dialogs import TABLES, ask_to_write, file_stem
from milgui.gui.widgets.layout import GAP, flexible, hbox, vbox
from milgui.gui.widgets.plots.drawing import Legend, hue, number, term
from milgui.gui.widgets.tables import SortableTable
from .bag_drawing import BagDrawing
from .canvas import InstanceCanvas
from .facts import InstanceFacts
from .heat_map import TileHeatMap
from .instance_preview import InstancePreview
from .top_gallery import TopGallery

if TYPE_CHECKING:
    from engine.inspection.inspector import Inspector

_TITLES = {"pictures": "As pictures", "curve": "Scores"}
_HINT = "Drag to pan, scroll to zoom, click a tile."
WriteFile = Callable[[Path, Callable[[Monitor], object]], None]


class KeysPage(QWidget):
    def __init__(self, state: InspectState, write: WriteFile) -> None:
        super().__init__()
        self._state, self._write = state, write
        self._about: object = None
        self._whole: KeyInstances | None = None
        self._own_size = 1.0  # of the shown bag's tiles, by its file or its grid
        self.all_bags = QCheckBox("All bags")
        self.all_bags.setToolTip("Rank the instances of every classified bag, each by its own fold")
        self.export_button = small_button(
            "Export…", "Save this ranking as CSV or xlsx", self._ask_where
        )
        self.meaning, self.auc = note(), label(wrap=True)
        self.table = SortableTable("Ranking", single=True)
        self.canvas, self.legend = InstanceCanvas(), Legend()
        self.ranking = Card(
            "",
            self.meaning,
            (self.table, 1),
            self.auc,
            controls=[self.all_bags, self.export_button],
        )
        self.heat_map = TileHeatMap()
        self.fit_button = small_button("Fit", "Undo zooming and panning", self.heat_map.fit)
        self.tile_size = QSpinBox(maximum=int(TILE_SIZE.maximum))
        self.tile_size.setKeyboardTracking(False)
        self.tile_size.setAccessibleName("Tile size")
        self.tile_size.setToolTip(tooltip(TILE_SIZE.help))
        self.one_scale = QCheckBox("Same colours for all bags")
        self.one_scale.setToolTip(
            "Scale the colours by the scores of every bag, so that bags can be compared"
        )
        self._tiles = QWidget()
        size = hbox(label("Tile size"), (self.tile_size, 1))
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(0, 100)
        self.opacity.setAccessibleName("Opacity of the colours")
        self.opacity.setValue(round(100 * self.heat_map.opacity))
        self.opacity.valueChanged.connect(self.heat_map.set_opacity)
        self._opacity_row, self.picture_problem = QWidget(), Notice()
        hbox(label("Opacity"), (self.opacity, 1), on=self._opacity_row)
        self.heat_map.picture.opened.connect(self.picture_problem.clear)
        self.heat_map.picture.failed.connect(partial(self.picture_problem.say, tone="warning"))
        hint = Line(_HINT, "small")
        parts = (
            (self.heat_map, 1),
            self.picture_problem,
            hint,
            self._opacity_row,
            size,
            self.one_scale,
        )
        vbox(*parts, on=self._tiles, gap=4)
        self.molecule = BagDrawing()
        drawings = ((self.canvas, 1), (self._tiles, 1), (self.molecule, 1))
        self.preview, self.facts = InstancePreview(), InstanceFacts()
        self.ranking.add(self.preview, self.facts)
        self.drawing = Card("", self.legend, *drawings, controls=[self.fit_button])
        self.top = TopGallery()
        self.top.picked.connect(self._go_to)
        self._sides = ("", "")  # what high and low scores speak for
        self._wants_gallery = False
        purpose = "Show the top instances side by side"
        self.gallery_button = small_button("Gallery", purpose, self._toggle_gallery)
        self.drawing.add(controls=[self.gallery_button])
        self.back_button = small_button("Back", "Close the gallery", self._toggle_gallery)
        self._gallery_card = Card("Top instances", (self.top, 1), controls=[self.back_button])
        halves = QSplitter(childrenCollapsible=False, handleWidth=GAP)
        for card in (self.ranking, self.drawing, self._gallery_card):
            card.setMinimumWidth(220)
            halves.addWidget(flexible(card))
        halves.setSizes([1000, 1300, 1300])
        vbox(halves, on=self)
        self._show(None)
        self.heat_map.picked.connect(self._go_to)
        self.one_scale.toggled.connect(self.refresh)
        self.tile_size.valueChanged.connect(lambda size: state.session.set_tile_size(size or None))
        state.session.tile_size_changed.connect(self._show_tile_size)
        state.began.connect(self._forget)
        self.all_bags.toggled.connect(self.refresh)
        self.table.selectionModel().currentRowChanged.connect(self._point_at)
        self.table.clicked.connect(self._select_bag)
        self.table.chosen.connect(self._select_bag)
        self.canvas.picked.connect(self._go_to)

    def refresh(self) -> None:
        state = self._state
        result, bag_index, bag = state.result, state.bag_index, state.bag
        if result is None or bag_index is None:
            return
        wants_all = self.all_bags.isChecked()
        scored_for, self.canvas.roles = "the predicted class", ("red", "grey")
        code = result.classes.positive if result.classes.has_known_positive else None
        if code is not None:
            scored_for = class_name(bag_index.scored_for(code))
        elif bag is not None and not wants_all:
            code = int(bag_index.predicted[bag])
            scored_for = f"{class_name(bag_index.classes[code])}, the predicted class"
        if code is not None and len(bag_index.classes) == 2:
            group = bag_index.shown.group_of(code)
            self.canvas.roles = hue(group), hue(1 - group)
        above, below = self.heat_map.roles = self.canvas.roles
        self._sides = f"for {scored_for}", f"against {scored_for}"
        if code is not None and result.outputs.are_two_classes:
            self._sides = self._sides[0], f"for {class_name(bag_index.scored_for(1 - code))}"
        self.legend.set([("■", above, f"For {scored_for}"), ("■", below, "Against")])
        rule = result.job.estimator().instance_rule.sentence
        self.meaning.setText(f"{rule} Higher speaks for {scored_for}.")
        about = "all" if wants_all else bag
        if about != self._about or self.canvas.keys is None:
            self._about = about
            self._show(self._whole if wants_all else None)
            if bag is not None and not wants_all:
                state.ask(
                    InspectTask.DETAIL, partial(_one_bag, bag), lambda found: self._show(*found)
                )
            else:
                state.tasks.drop(InspectTask.DETAIL)
        has_labels = result.queried.instance_labels is not None
        compares = self.one_scale.isChecked() and result.queried.coordinates is not None
        if self._whole is None and (wants_all or has_labels or compares):
            bags = result.bags + bag_index.first_queried
            state.ask(
                InspectTask.WHOLE_RUN, lambda each, m: each.key_instances(bags, m), self._keep_whole
            )
        else:
            state.tasks.drop(InspectTask.WHOLE_RUN)
        self._show_auc()
        self._scale_colours()

    def _forget(self) -> None:
        self._whole = self._about = None
        self._show(None)

    def _keep_whole(self, keys: KeyInstances) -> None:
        self._whole = keys
        self.refresh()

    def _show_auc(self) -> None:
        result, whole = self._state.result, self._whole
        self.auc.setVisible(result is not None and result.queried.instance_labels is not None)
        if whole is None:
            self.auc.setText("Instance-level AUC: scoring every bag…")
        elif whole.auc is None:
            self.auc.setText("No instance-level AUC: it needs instances in and out of the class.")
        else:
            known = counted(len(np.unique(whole.bags)), "bag")
            self.auc.setText(f"Instance-level AUC: {whole.auc:.3f}, over {known}")

    def _scale_colours(self) -> None:
        keys = (self._whole if self.one_scale.isChecked() else None) or self.heat_map.keys
        self.heat_map.reach = (keys and float(np.abs(keys.scores[[0, -1]]).max())) or 1.0
        self.heat_map.update()

    def _show_tile_size(self) -> None:
        chosen = self._state.session.tile_size
        with QSignalBlocker(self.tile_size):
            self.tile_size.setSpecialValueText(f"Automatic: {number(self._own_size)}")
            self.tile_size.setValue(chosen or 0)
        self.heat_map.set_tile_size(chosen or self._own_size)

    def _show(self, keys: KeyInstances | None, tile_size: float | None = None) -> None:
        """Only one bag has a tile size: different bags' coordinates need not share a frame."""
        tiled, self._own_size = tile_size is not None, tile_size or 1.0
        self.canvas.show_keys(keys)
        self.heat_map.show_keys(keys if tiled else None)
        self._opacity_row.setVisible(keys is not None and has_pictures(keys.data))
        self._show_gallery()
        self._show_preview()
        self._show_tile_size()
        self._scale_colours()
        self.molecule.setVisible(drawn := _is_drawn(keys))
        self.canvas.setHidden(tiled or drawn)
        for part in (self._tiles, self.fit_button):
            part.setVisible(tiled)
        self.export_button.setEnabled(keys is not None)
        self.drawing.title.setText("Heat map" if tiled else _TITLES[self.canvas.mode])
        if drawn:
            self.drawing.title.setText("Atoms by score")
        if keys is None:
            self.ranking.title.setText("Select a bag" if self._about is None else "Scoring…")
            hint = "Select a bag in the list, or tick All bags."
            self.table.when_empty = hint if self._about is None else ""
            self.table.clear()
            return
        data, one = keys.data, not self.all_bags.isChecked()
        self.ranking.title.setText(f"Bag {data.ids[keys.bags[0]]}" if one else "Ranking")
        columns = [
            Column("Instance", keys.rows, keys.name, wordy=True),
            value_column("Score", keys.scores, term),
        ]
        if not one:
            columns.insert(0, Column("Bag", keys.bags, lambda row: str(data.ids[keys.bags[row]])))
        if not one and (result := self._state.result) and not result.classes.has_known_positive:
            meaning = "The class that the score speaks for: the bag’s predicted one"
            columns.append(value_column("For", keys.labels, str, meaning, names_a_class=True))
        if tiled:
            self.heat_map.setAccessibleName(f"Heat map of {data.ids[keys.bags[0]]}")
        if data.coordinates is not None:
            points = np.asarray(data.coordinates[keys.rows], float).reshape(len(keys.rows), -1)
            columns += (
                value_column(*axis, "{:.7g}".format) for axis in zip("xy", points.T, strict=False)
            )
        if data.instance_labels is not None:
            own = data.instance_labels[keys.rows]
            own = own.astype(str) if own.dtype == object else own  # None does not sort
            columns.append(value_column("Label", own, str, "The instance’s own"))
        self.table.fill(np.arange(len(keys.rows)), columns)

    def _toggle_gallery(self) -> None:
        self._wants_gallery = not self._wants_gallery
        self._show_gallery()

    def _show_gallery(self) -> None:
        """In place of the drawing."""
        result = self._state.result
        offered = result is not None and can_preview(result.queried)
        wanted = offered and self._wants_gallery
        self.gallery_button.setVisible(offered)
        self._gallery_card.setVisible(wanted)
        self.drawing.setVisible(not wanted)
        self.top.show_keys(self.canvas.keys if wanted else None, self._sides)

    def _point_at(self, index: QModelIndex) -> None:
        self.canvas.chosen = self.table.bag_at(index) if index.isValid() else None
        self.canvas.update()
        self.heat_map.choose(self.canvas.chosen)
        self._show_preview()

    def _show_preview(self) -> None:
        """Of the chosen instance, or else of the top one."""
        keys, entry = self.canvas.keys, self.canvas.chosen or 0
        if keys is None or entry >= len(keys.rows):
            for part in (self.preview, self.facts, self.molecule):
                part.clear()
            return
        for view in (self.preview, self.facts):
            view.show_instance(keys.data, int(keys.rows[entry]), keys.name(entry))
        if _is_drawn(keys):
            self.molecule.show_bag(keys, int(keys.bags[entry]), self.canvas.roles)

    def _go_to(self, entry: int) -> None:
        index = self.table.rows.index(int(np.flatnonzero(self.table.rows.order == entry)[0]), 0)
        self.table.setCurrentIndex(index)
        self._select_bag(index)

    def _select_bag(self, index: QModelIndex) -> None:
        if self.canvas.keys and self.all_bags.isChecked():
            self._state.session.select([self.canvas.keys.bags[self.table.bag_at(index)]])

    def _ask_where(self) -> None:
        keys, source = self.canvas.keys, self._state.session.source
        if keys is None or source is None:
            return
        about = keys.data.name if self.all_bags.isChecked() else str(keys.data.ids[keys.bags[0]])
        folder = source.path.parent if source.path else Path.cwd()

        def save(path: Path, _: str) -> None:
            self._write(path, lambda _: write_table(path, keys.table(), title="Key instances"))

        suggestion = folder / file_stem(about, "key instances")
        ask_to_write(self, "Export key instances", suggestion, TABLES, save)


def _is_drawn(keys: KeyInstances | None) -> bool:
    """Conformers have no atoms of their own to colour."""
    return keys is not None and can_draw(keys.data) and has_fragments(keys.data)


def _one_bag(bag: int, inspector: Inspector, monitor: Monitor) -> tuple[KeyInstances, float | None]:
    """With its tile size, if it has coordinates."""
    keys = inspector.key_instances(np.array([bag]), monitor)
    has_tiles = keys.data.coordinates is not None
    return keys, tile_size_of(keys.data, int(keys.bags[0])) if has_tiles else None
