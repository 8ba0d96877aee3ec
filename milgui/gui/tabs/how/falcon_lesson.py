"""FALCON: steps through one recorded query, skip by skip."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QHideEvent, QPainter
from PySide6.QtWidgets import QCheckBox, QPushButton

from engine.runtime.arrays import Ints
from engine.runtime.counters import CONDITIONS, Counter
from milgui.gui.state.skip_words import RULES, condition_title
from milgui.gui.state.wording import count, tooltip
from milgui.gui.widgets.basics import button, label
from milgui.gui.widgets.layout import hbox
from milgui.gui.widgets.player_slider import PlayerSlider
from milgui.gui.widgets.plots.falcon_figures import BOUND, KNOWN, THRESHOLD
from .falcon_drawing import draw_moment, draw_side_figure
from .falcon_story import Moment, Story
from .lesson import Caption, LegendEntry, Lesson, choice_button
from .plane import Plane
from .query_controls import DENSITIES, QueryControls
from .sketch import Sketch

if TYPE_CHECKING:
    from engine.methods.citation.explaining.whole_query import QuerySettings, Recording

_SECONDS_PER_MOMENT = 2.5
_Action = PlayerSlider.SliderAction
_ONLY_MINIMAL = (Counter.CONDITION_3, Counter.CONDITION_5, Counter.CONDITION_6)
_ONLY_MAXIMAL = (Counter.CONDITION_2, Counter.CONDITION_4, Counter.CONDITION_7)


class FalconLesson(Lesson):
    title, caption_lines = "FALCON", 8.4

    def __init__(self, sketch: Sketch, controls: QueryControls) -> None:
        super().__init__(sketch)
        self._controls = controls
        self._moment: Moment | None = None
        self._stops: Ints = np.empty(0, np.int64)  # the story's moments that the slider visits
        self.slider, self.place = PlayerSlider("Step of the query", "Play"), label(role="small")
        self.back_button = self._arrow("←", "Previous step", _Action.SliderSingleStepSub)
        self.next_button = self._arrow("→", "Next step", _Action.SliderSingleStepAdd)
        self.condition_buttons = {each: self._condition_button(each) for each in CONDITIONS}
        self.stop_button = button("Early stop", self._show_early_stop, "choice")
        self.stop_button.setToolTip("Go to the next citer test that leaves some bags unvisited")
        self.every_skip, self.zoom = QCheckBox("Every skip"), QCheckBox("Zoom")
        self.every_skip.setToolTip("Otherwise two bags show only one skip by each condition")
        self.zoom.setToolTip("Fill the picture with the two bags that are being compared")
        arrows = hbox(self.slider.play_button, self.back_button, self.next_button, gap=4)
        jumps = hbox(label("Condition"), *self.condition_buttons.values(), self.stop_button, gap=4)
        hbox(arrows, (self.slider, 1), self.place, self.every_skip, self.zoom, jumps, on=self)
        self.slider.valueChanged.connect(self._go_to)
        self.every_skip.toggled.connect(lambda: self._jump(self.moment.position))
        self.zoom.toggled.connect(self.moved)

    @property
    def moment(self) -> Moment:
        assert self._moment is not None
        return self._moment

    def use(self, sketch: Sketch) -> None:
        super().use(sketch)
        self._moment = None

    def hideEvent(self, event: QHideEvent) -> None:
        self.slider.pause()

    def work(self) -> Callable[[], tuple[QuerySettings, Recording]]:
        bags, values = self.sketch.bags, self._controls.values()

        def call_engine() -> tuple[QuerySettings, Recording]:
            from engine.methods.citation.explaining.whole_query import QuerySettings, record_query

            settings = QuerySettings(*values)
            return settings, record_query(bags, settings)

        return call_engine

    def take(self, outcome: tuple[QuerySettings, Recording]) -> None:
        story, before = Story(self.sketch, *outcome), self._moment
        position = story.place_of(before) if before and before.query == story.settings.query else 0
        self._load(story, position)

    def caption(self) -> Caption:
        return self.moment.caption()

    def legend(self) -> list[LegendEntry]:
        return [
            ("●", "text", "query"),
            ("◆", "muted", "landmark"),
            ("—", KNOWN, "measured"),
            ("—", "disabled", "skipped"),
            ("- -", BOUND, "bounded"),
            ("◯", THRESHOLD, "threshold"),
        ]

    def draw_plane(self, painter: QPainter, plane: Plane) -> None:
        draw_moment(painter, plane, self.moment)

    def draw_figure(self, painter: QPainter, area: QRectF) -> None:
        draw_side_figure(painter, area, self.moment)

    def pick(self, bag: int | None) -> None:
        """Goes to the start of that bag's citer test."""
        story = self.moment.story
        steps = np.flatnonzero(story.recording.log.bags[: story.recording.n_steps, 0] == bag)
        if bag != story.settings.query and len(steps):
            self._jump(int(story.steps.searchsorted(steps[0])))

    def close_up(self) -> Ints | None:
        step = self.moment.step
        if step is None or not self.zoom.isChecked():
            return None
        return np.concatenate([self.sketch.members(step.asker), self.sketch.members(step.bag)])

    def _arrow(self, text: str, name: str, action: PlayerSlider.SliderAction) -> QPushButton:
        arrow = button(text, partial(self.slider.triggerAction, action), "choice")
        arrow.setToolTip(name)
        arrow.setAccessibleName(name)
        return arrow

    def _condition_button(self, condition: Counter) -> QPushButton:
        title, jump = (
            condition_title(condition),
            choice_button(str(CONDITIONS.index(condition) + 1)),
        )
        jump.clicked.connect(lambda: self._show_condition(condition))
        jump.setAccessibleName(title)
        jump.setToolTip(tooltip(f"{title}. {RULES[condition]} Click again for the next case."))
        return jump

    def _load(self, story: Story, position: int) -> None:
        stops = np.arange(len(story)) if self.every_skip.isChecked() else story.highlights()
        self._stops = np.union1d(stops, [position])
        last = len(self._stops) - 1
        self.slider.load(last, int(self._stops.searchsorted(position)), last * _SECONDS_PER_MOMENT)
        self._show(Moment(story, position))

    def _go_to(self, stop: int) -> None:
        self._show(Moment(self.moment.story, int(self._stops[stop])))
        self.moved.emit()

    def _jump(self, position: int) -> None:
        self._load(self.moment.story, position)
        self.moved.emit()

    def _show(self, moment: Moment) -> None:
        self._moment, total = moment, count(len(self._stops))
        number = count(self.slider.value() + 1).rjust(len(total), "\N{FIGURE SPACE}")
        self.place.setText(f"{number} of {total}")
        for condition, each in self.condition_buttons.items():
            each.setChecked(moment.skip is not None and moment.skip.condition == condition)

    def _show_condition(self, condition: Counter) -> None:
        """Its clearest case, then each in turn. If these settings have none, they change."""
        moment = self.moment
        self._show(moment)  # the click toggled the button
        story = next(
            (each for each in self._stories(condition) if len(each.moments_of(condition))), None
        )
        if story is None:
            self.said.emit(f"{RULES[condition]} These bags give no case of it: try moving some.")
            return
        cases = story.moments_of(condition)
        if story is not moment.story:
            self._controls.set_settings(story.settings)
        is_on_one = story is moment.story and moment.position in cases
        cases = np.intersect1d(cases, self._stops) if is_on_one else cases
        self._jump(_next_of(cases, moment.position) if is_on_one else story.clearest_of(cases))

    def _stories(self, condition: Counter) -> Iterator[Story]:
        """The present one, then those with ever more settings changed."""
        from engine.methods.citation.explaining.whole_query import record_query

        yield self.moment.story
        now = self.moment.story.settings
        maximal = condition in _ONLY_MAXIMAL or (now.maximal and condition not in _ONLY_MINIMAL)
        now = replace(now, maximal=maximal, citers=now.citers or 1)
        queries = [now.query, *range(len(self.sketch.bags))]
        for density, query in product((now.landmark_density, *DENSITIES[:3:2]), queries):
            settings = replace(now, query=query, landmark_density=density)
            yield Story(self.sketch, settings, record_query(self.sketch.bags, settings))

    def _show_early_stop(self) -> None:
        stops = self.moment.story.early_stops()
        if len(stops):
            self._jump(_next_of(stops, self.moment.position))
        else:
            self.said.emit("No citer test stops early here. Try a small C, above 0.")


def _next_of(positions: Ints, present: int) -> int:
    return int(positions[positions.searchsorted(present, "right") % len(positions)])
