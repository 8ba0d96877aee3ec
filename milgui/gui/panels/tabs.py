"""The tabs, and which of them comes to the front."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QTabWidget, QWidget

from milgui.gui.state.session import Session

_NAMES = ("Data", "Live", "Results", "Inspect", "Tune", "Compare", "Study", "How it works")
_LEAST_SIZE = QSize(0, 585)  # in less height the plots would be crushed, so the tabs scroll
_SHOWING = {
    "run": ("Live", "Results", "Compare"),
    "classify": ("Results", "Live"),
    "race": ("Compare",),
    "study": ("Study",),
    "search": ("Tune",),
    "nested": ("Live", "Results", "Compare"),
}


class Tabs(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tabBar().setAccessibleName("Views")

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().expandedTo(_LEAST_SIZE)

    def fill(self, *views: QWidget) -> None:
        for view, name in zip(views, _NAMES, strict=True):
            self.addTab(view, name)

    @property
    def wants_whole_window(self) -> bool:
        """The side panels have no say in "How it works", and its picture needs their room."""
        return _NAMES[self.currentIndex()] == "How it works"

    def make_room_for_panels(self) -> None:
        if self.wants_whole_window:
            self.setCurrentIndex(_NAMES.index("Data"))

    def show_start(self, purpose: str) -> None:
        """Goes to the tab that will show it, unless the current one will."""
        fitting = _SHOWING[purpose]
        if purpose == "nested" and self._session.grid:
            fitting += ("Tune",)
        if _NAMES[self.currentIndex()] not in fitting:
            self.setCurrentIndex(_NAMES.index(fitting[0]))

    def return_to(self, place: int) -> None:
        """Shows that tab again, or Results if it says nothing about a restored run."""
        silent = _NAMES[place] in ("Data", "Tune", "Study", "How it works")
        self.setCurrentIndex(_NAMES.index("Results") if silent else place)
