"""The tabs, and which of them comes to the front."""

from enum import IntEnum

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QTabWidget, QWidget

from milgui.gui.state.session import Session


class Tab(IntEnum):
    """Its value is its place."""

    DATA, LIVE, RESULTS, INSPECT, TUNE, COMPARE, STUDY, HOW_IT_WORKS = range(8)


_TITLES = ("Data", "Live", "Results", "Inspect", "Tune", "Compare", "Study", "How it works")
# In less height the plots would be crushed, so the tabs scroll.
_LEAST_HEIGHT = 585
# The same in lines of text, for the tabs that large text crowds.
_LEAST_LINES: dict[int, int] = {Tab.LIVE: 36, Tab.RESULTS: 33}
_SHOWING = {  # by kind of work, the tabs that show it, the best first
    "run": (Tab.LIVE, Tab.RESULTS, Tab.COMPARE),
    "classify": (Tab.RESULTS, Tab.LIVE),
    "race": (Tab.COMPARE,),
    "study": (Tab.STUDY,),
    "search": (Tab.TUNE,),
    "nested": (Tab.LIVE, Tab.RESULTS, Tab.COMPARE),
}


class Tabs(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tabBar().setAccessibleName("Views")
        self.currentChanged.connect(self.updateGeometry)

    def minimumSizeHint(self) -> QSize:
        for_text = _LEAST_LINES.get(self.currentIndex(), 0) * self.fontMetrics().height()
        return super().minimumSizeHint().expandedTo(QSize(0, max(_LEAST_HEIGHT, for_text)))

    def fill(self, *views: QWidget) -> None:
        for view, title in zip(views, _TITLES, strict=True):
            self.addTab(view, title)

    @property
    def wants_whole_window(self) -> bool:
        """The side panels have no say in "How it works", and its picture needs their room."""
        return self.currentIndex() == Tab.HOW_IT_WORKS

    def make_room_for_panels(self) -> None:
        if self.wants_whole_window:
            self.setCurrentIndex(Tab.DATA)

    def show_start(self, purpose: str) -> None:
        """Goes to the tab that will show it, unless the current one will."""
        fitting = _SHOWING[purpose]
        if purpose == "nested" and self._session.grid:
            fitting += (Tab.TUNE,)
        if self.currentIndex() not in fitting:
            self.setCurrentIndex(fitting[0])

    def return_to(self, place: int) -> None:
        """Shows that tab again, or Results if it says nothing about a restored run."""
        silent = place in (Tab.DATA, Tab.TUNE, Tab.STUDY, Tab.HOW_IT_WORKS)
        self.setCurrentIndex(Tab.RESULTS if silent else place)
