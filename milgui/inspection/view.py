"""The Inspect tab."""

from functools import partial
from typing import Any

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from engine.inspection.roster import Roster
from engine.monitor import Monitor

from ..views.parts import column
from ..views.session import Session
from .errands import Errands, Kind
from .map_page import MapPage


def _project(roster: Roster, monitor: Monitor) -> Any:
    from engine.inspection.projection import project

    return project(roster.together(), monitor)


class InspectView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._paused = session, False
        self.errands = Errands(self)
        self.runner = self.errands.runner
        self.map = MapPage(session)
        column(self, self.map)
        session.run_changed.connect(self._show_run)

    def set_paused(self, paused: bool) -> None:
        self._paused = paused
        self.errands.allow(self.isVisible() and not paused)

    def showEvent(self, event: QShowEvent) -> None:
        self.errands.allow(not self._paused)

    def hideEvent(self, event: QHideEvent) -> None:
        self.errands.allow(False)

    def _show_run(self) -> None:
        source, run = self._session.source, self._session.run
        if source:
            roster = Roster.of(source.bags, run.result if run else None)
            self.map.show_roster(roster)
            self.errands.add(Kind.MAP, partial(_project, roster), self.map.show_projection)
