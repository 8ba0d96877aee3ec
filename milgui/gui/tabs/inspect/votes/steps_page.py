"""Plays back one citer test, as the real kernels recorded it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from engine.methods.citation.explaining.skips import Skip
from engine.methods.contract.method import Reports
from engine.methods.registry import METHODS
from engine.runtime.arrays import Ints
from engine.runtime.counters import CONDITIONS, Counter
from milgui.gui.state.skip_words import (
    CONDITION_WORDS,
    QUERY_DISTANCE,
    Names,
    about_skip,
    length,
    limit_name,
)
from milgui.gui.state.wording import count, counted
from milgui.gui.tabs.inspect.state import InspectState, InspectTask
from milgui.gui.widgets.basics import Card, Line, button, label, note
from milgui.gui.widgets.layout import hbox, side_by_side, vbox
from milgui.gui.widgets.player_slider import PlayerSlider
from .heap_canvas import HeapCanvas
from .voter_table import VoterTable
from .votes_page import VoterCounts

if TYPE_CHECKING:
    from engine.methods.citation.explaining.steps import CiterTest, Step

_STEP_SECONDS = 0.9


class StepsPage(QWidget):
    def __init__(self, state: InspectState) -> None:
        super().__init__()
        self._state = state
        self._about: object = None
        self.table = VoterTable(state, citers_only=True)
        self.depths = VoterCounts(state, with_references=False)
        self.canvas, self.variant, self.story = HeapCanvas(), note(), label(wrap=True)
        self.story.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.story.setMinimumHeight(6 * self.fontMetrics().lineSpacing() + 2)
        self.cost, self.progress = Line(role="small"), label(role="small")
        self.slider = PlayerSlider("Step of the citer test", "Play")
        step = partial(self.slider.triggerAction, PlayerSlider.SliderAction.SliderSingleStepAdd)
        self.step_button = button("Step", step, "")
        controls = hbox(self.slider.play_button, self.step_button, (self.slider, 1), self.progress)
        self.card = Card("", self.variant, (self.canvas, 1), self.story, self.cost, controls)
        candidates = Card("Citer?", (self.table, 1), controls=[self.depths])
        vbox(side_by_side(candidates, self.card, shares=(1, 2)), on=self)
        self.slider.valueChanged.connect(self._show_step)

    def refresh(self) -> None:
        state = self._state
        near, vote, other, bag_index = state.near, state.vote, state.other, state.bag_index
        if not (near and vote and bag_index and state.result) or other is None:
            return
        self.table.refresh()
        self.depths.refresh()
        bag, citers, method = near.bag, vote.citers, state.result.job.method
        if self._about == (near, other, citers) and self.canvas.test:
            return
        self._about, self.canvas.test, self.canvas.slots = (near, other, citers), None, citers
        self.card.title.setText(f"Does bag {bag_index.ids[other]} cite bag {bag_index.ids[bag]}?")
        if Reports.CITER_TESTS in METHODS[method].reports:
            words = f"The {METHODS[method].label} variant’s test, with no distance known before."
        else:
            words = (
                f"{METHODS[method].label} makes no citer tests, so this is FALCON’s, "
                "which reaches the same verdict."
            )
        self.variant.setText(words)
        self._rewind()
        state.ask(
            InspectTask.DETAIL,
            lambda each, monitor: each.citer_test(bag, other, citers, monitor),
            self._show_test,
        )

    def hideEvent(self, event: QHideEvent) -> None:
        self.slider.pause()

    def _show_test(self, recorded: tuple[CiterTest, Ints]) -> None:
        assert self._state.bag_index is not None
        test, bags = recorded
        self.canvas.test = test
        self.canvas.names = Names(self._state.bag_index.ids[bags], test.offsets)
        self._rewind()

    def _rewind(self) -> None:
        last = max(len(self.canvas.test.steps) - 1, 0) if self.canvas.test else 0
        self.slider.load(last, 0, last * _STEP_SECONDS)
        self._show_step()

    def _show_step(self) -> None:
        test, names = self.canvas.test, self.canvas.names
        self.canvas.position = position = self.slider.value()
        self.canvas.update()
        self.step_button.setEnabled(position < self.slider.maximum())
        if test is None or names is None or not test.steps:
            self.story.setText("C is 0, so no bag cites." if test else "Recording the test…")
            self.cost.clear()
            self.progress.clear()
            return
        step = test.steps[position]
        self.canvas.skip = skip = test.skip_to_show(step)
        self.progress.setText(f"{count(position + 1)} of {count(len(test.steps))}")
        self.story.setText(_story(test, position, skip, names, self.canvas.slots))
        self.cost.setText(_cost(step))


def _story(test: CiterTest, position: int, skip: Skip | None, names: Names, citers: int) -> str:
    step, sentences = test.steps[position], []
    name = names.bags[step.bag]
    if skip:
        limit = limit_name(skip, step.threshold, QUERY_DISTANCE)
        times = int(step.counts[list(CONDITIONS)].sum())
        sentences += [f"Here is one of {count(times)} skips."] * (times > 1)
        sentences.append(about_skip(skip, names, limit))
    if position == 0:
        sentences.append(
            f"The query, bag {name}, enters the heap first. Its distance, {length(step.lower)}, is "
            f"the threshold: {counted(citers, 'closer bag')} will push it out."
        )
    else:
        exactly = f", at {length(step.lower)}" if step.lower == step.upper else ""
        closer = sum(each.closer for each in test.steps[: position + 1])
        verdict = "closer" if step.closer else "no closer"
        sentences.append(f"Bag {name} is {verdict}{exactly}. Closer so far: {closer} of {citers}.")
    if position == len(test.steps) - 1:
        sentences.append(
            "The query stays in the heap, so this bag votes on it."
            if test.cites
            else "The query drops out, so this bag does not vote on it."
        )
    return " ".join(sentences)


def _condition_name(condition: Counter) -> str:
    return f"Condition {CONDITIONS.index(condition) + 1} ({CONDITION_WORDS[condition][0].lower()})"


def _cost(step: Step) -> str:
    savings = [
        f" {_condition_name(each)} saved work {counted(int(step.counts[each]), 'time')}."
        for each in CONDITIONS
        if step.counts[each]
    ]
    return f"This step took {counted(step.distance_calculations, 'distance')}.{''.join(savings)}"
