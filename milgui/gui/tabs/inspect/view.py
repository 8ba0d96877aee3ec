"""The Inspect tab: one sentence about the selected bag, above a choice of pages."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QPushButton, QSizePolicy, QStackedWidget, QWidget

from engine.data.stand_in import NO_EXAMPLES, is_stand_in
from engine.inspection.bag_index import BagIndex, is_voted
from engine.inspection.fragments import has_fragments
from engine.methods.contract.method import Reports
from engine.runtime.monitor import Monitor
from engine.sources.drawings import has_cells
from engine.storage.dataset_codec import MissingValues
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count
from milgui.gui.widgets.basics import Line, Notice, chooser, label, small_button
from milgui.gui.widgets.layout import GAP, RIGHT, SPACE, hbox, vbox
from .decision_page import DecisionPage
from .instances.page import KeysPage, WriteFile
from .map.page import MapPage
from .material.cells_page import CellsPage
from .material.fragments_page import FragmentsPage
from .sentences import headline
from .state import InspectState, InspectTask
from .suspects_page import SuspectsPage
from .votes.famer_signpost import FamerSignpost
from .votes.steps_page import StepsPage
from .votes.votes_page import VotesPage

if TYPE_CHECKING:
    from engine.inspection.projection import Projection

MAP, WHY, STEPS, KEYS, SUSPECTS = "Map", "Why", "Step through", "Key instances", "Suspect labels"
FRAGMENTS, CELLS = "Fragments", "Cells"  # only for data that has them
_SELECT = "Select a bag in the list on the right, or on the map."
_NEED_EXAMPLES = "Voters, similar training bags and suspect labels need them."
_SWITCH = """QPushButton { padding: 3px 9px; }
QPushButton:checked { background: palette(highlight); color: palette(highlighted-text);
    border-color: palette(highlight); }
QPushButton:focus { border-color: palette(text); text-decoration: underline; }"""


def _project(bag_index: BagIndex, monitor: Monitor) -> Projection:
    from engine.inspection.projection import project

    return project(bag_index.together(), monitor)


def _why_no_values(session: Session) -> str:
    """Empty unless the data or the new bags on show are missing."""
    if session.source is None or session.listed is None:
        return ""
    stores = (session.source.bags.store, session.listed.store)
    return next((store.reason for store in stores if isinstance(store, MissingValues)), "")


class InspectView(QWidget):
    """Its background work goes on only while it is visible and not paused."""

    locate_requested = Signal()  # the data that a project could not find
    famer_lesson_requested = Signal()

    def __init__(self, session: Session, write: WriteFile) -> None:
        super().__init__()
        self.state = state = InspectState(self, session)
        self.tasks = state.tasks
        self._paused, self._stale = False, True
        self.sentence, self.notice = Notice(), Notice(closable=True)
        self.map, self.votes = MapPage(session), VotesPage(state)
        self.decision, self.steps = DecisionPage(state), StepsPage(state)
        self.signpost = FamerSignpost(self.show_why, self.famer_lesson_requested.emit)
        self.keys, self.suspects = KeysPage(state, write), SuspectsPage(state)
        self._write = write
        names = (MAP, WHY, STEPS, KEYS, FRAGMENTS, CELLS, SUSPECTS)
        self.buttons = {name: QPushButton(name) for name in names}
        self.previous_button = small_button(
            "←", "Explain the previous selected bag", partial(state.turn, -1)
        )
        self.next_button = small_button(
            "→", "Explain the next selected bag", partial(state.turn, 1)
        )
        self.label = chooser("Label that is explained", letters=10)
        self.label.setToolTip("The label that the map, the reasons and the instance scores are for")
        self.label.activated.connect(self._switch_label)
        self.label.hide()
        self.place, self.status = label(role="small"), Line(role="small")
        self._waiting, self._pages = label(role="muted", wrap=True, centred=True), QStackedWidget()
        self.missing, self._missing_page = Notice(), QWidget()
        self._switch = QButtonGroup(self)
        self._lay_out()
        self._switch.buttonClicked.connect(self._turn_page)
        self.tasks.polled.connect(self._show_progress)
        self.tasks.changed.connect(self._show_progress)
        state.changed.connect(self._refresh)
        state.failed.connect(partial(self.notice.say, tone="error"))
        session.run_changed.connect(self._show_run)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    @property
    def page_name(self) -> str:
        return next(name for name, button in self.buttons.items() if button.isChecked())

    # Most data needs neither of these pages, so they are made on first use.
    @cached_property
    def fragments(self) -> FragmentsPage:
        self._pages.addWidget(page := FragmentsPage(self.state, self._write))
        page.begin()
        return page

    @cached_property
    def cells(self) -> CellsPage:
        self._pages.addWidget(page := CellsPage(self.state, self._write))
        page.begin()
        return page

    def set_paused(self, paused: bool) -> None:
        """It is paused during a run, whose time it would otherwise add to."""
        self._paused = paused
        self.tasks.set_paused(paused or not self.isVisible())
        self._show_progress()

    def show_why(self) -> None:
        self.buttons[WHY].click()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._begin()
        self._refresh()
        self.tasks.set_paused(self._paused)

    def hideEvent(self, event: QHideEvent) -> None:
        self.tasks.set_paused(True)

    def _lay_out(self) -> None:
        for button in self.buttons.values():
            button.setCheckable(True)
            button.setStyleSheet(_SWITCH)
            self._switch.addButton(button)
        self.buttons[MAP].setChecked(True)
        for name in (FRAGMENTS, CELLS):  # until a run's data has such a page
            self.buttons[name].hide()
        self.status.setAlignment(RIGHT)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        turning = (self.previous_button, self.place, self.next_button)
        header = hbox(*self.buttons.values(), self.label, (self.status, 1), *turning, gap=4)
        pages = (self.map, self.votes, self.decision, self.steps, self.keys, self.suspects)
        for page in (*pages, self.signpost, self._waiting):
            self._pages.addWidget(page)
        # Room for two lines, so that the map does not move under the pointer.
        self.sentence.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 14)
        vbox(self.missing, SPACE, on=self._missing_page)
        self._missing_page.hide()
        layout = vbox(header, self.sentence, self.notice, (self._pages, 1), on=self)
        layout.addWidget(self._missing_page, 1)
        layout.setContentsMargins(0, GAP, 0, 0)

    def _show_run(self) -> None:
        self._stale = True
        self.state.end()
        if self.isVisible():
            self._begin()

    def _begin(self) -> None:
        self.notice.clear()
        reason = _why_no_values(self.state.session)
        for part in (*self.buttons.values(), self.sentence, self._pages):
            part.setVisible(not reason)
        self._missing_page.setVisible(bool(reason))
        if reason:
            self.missing.say(reason, "warning", ("Locate the data…", self.locate_requested.emit))
            for part in (self.label, self.previous_button, self.place, self.next_button):
                part.hide()
            return
        self.state.begin()
        self._offer_labels()
        if bag_index := self.state.bag_index:
            self.map.show_bag_index(bag_index)
            if self.map.canvas.projection is None and len(bag_index.ids):
                self.state.start(
                    InspectTask.MAP, partial(_project, bag_index), self.map.show_projection
                )
        job = self.state.result.job if self.state.result else None
        source = self.state.session.source
        lacks_examples = source is not None and is_stand_in(source.bags)
        if lacks_examples:
            self.notice.say(f"{NO_EXAMPLES} {_NEED_EXAMPLES}")
        listed = self.state.session.listed
        for name, fits in ((FRAGMENTS, has_fragments), (CELLS, has_cells)):
            self.buttons[name].setVisible(listed is not None and fits(listed))
        for name, offered in (
            (FRAGMENTS, job is not None and not self.buttons[FRAGMENTS].isHidden()),
            (CELLS, job is not None and not self.buttons[CELLS].isHidden()),
            (WHY, job is not None),
            (
                STEPS,
                job is not None and (is_voted(job) or Reports.HASHES in job.declaration.reports),
            ),
            (KEYS, job is not None),
            (
                SUSPECTS,
                job is not None and job.prediction_task.can_be_voted_on and not lacks_examples,
            ),
        ):
            self.buttons[name].setEnabled(offered)
            if self.buttons[name].isChecked() and not offered:
                self.buttons[MAP].setChecked(True)
        self._stale = False
        self._refresh()

    def _offer_labels(self) -> None:
        outputs = self.state.result.outputs if self.state.result else None
        self.label.clear()
        if outputs is not None and outputs.are_independent:
            for name in outputs.values.tolist():
                self.label.addItem(f"For {name}", name)
            self.label.setCurrentIndex(outputs.positive)
        self.label.setVisible(self.label.count() > 0)

    def _switch_label(self) -> None:
        self._stale = True
        self.state.switch_to(self.label.currentData())
        self._begin()

    def _turn_page(self) -> None:
        self.tasks.drop(InspectTask.DETAIL, InspectTask.WHOLE_RUN)
        self._refresh()

    def _refresh(self) -> None:
        if self._stale or not self.isVisible():
            return
        state, name = self.state, self.page_name
        self.sentence.say(*headline(state))
        self._show_place()
        if name == MAP:
            self._show_arrows()
            self._pages.setCurrentWidget(self.map)
        elif name == STEPS and state.result and not is_voted(state.result.job):
            self._pages.setCurrentWidget(self.signpost)
        elif name in (FRAGMENTS, CELLS):
            page = self.fragments if name == FRAGMENTS else self.cells
            self._pages.setCurrentWidget(page)
            page.refresh()
        elif name in (WHY, STEPS) and not (state.near or state.decision):
            self._waiting.setText(_SELECT if state.bag is None else "")
            self._pages.setCurrentWidget(self._waiting)
        else:
            why = self.votes if state.near else self.decision
            pages: dict[str, VotesPage | DecisionPage | StepsPage | KeysPage | SuspectsPage]
            pages = {WHY: why, STEPS: self.steps, KEYS: self.keys, SUSPECTS: self.suspects}
            self._pages.setCurrentWidget(pages[name])
            pages[name].refresh()

    def _show_arrows(self) -> None:
        near, vote = self.state.near, self.state.vote
        if near and vote:
            references, citers = near.bags[vote.is_reference], near.bags[vote.is_citer]
            self.map.show_voters(near.bag, references.tolist(), citers.tolist())
        else:
            self.map.show_voters(-1, [], [])

    def _show_place(self) -> None:
        bags, bag = self.state.candidates, self.state.bag
        several = len(bags) > 1 and any(self.buttons[name].isEnabled() for name in (WHY, KEYS))
        for part in (self.previous_button, self.place, self.next_button):
            part.setVisible(several)
        place = int(np.searchsorted(bags, bag or 0)) + 1
        self.place.setText(f"{count(place)} of {count(len(bags))}")

    def _show_progress(self) -> None:
        monitor, text = self.tasks.monitor, ""
        kinds = self.tasks.unfinished - {InspectTask.PREPARATION}
        if kinds and self._paused:
            text = "Waiting for the run"
        elif kinds and monitor and self.tasks.seconds > 0.25:
            text = "Working…" if monitor.fraction is None else f"Working, {monitor.fraction:.0%}"
        elif monitor and self.tasks.busy and self.tasks.seconds > 0.25:
            text = "Preparing explanations…"
        self.status.setText(text)
