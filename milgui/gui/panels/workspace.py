"""The three columns that show once data is open: the job, the tabs, and the bags and runs."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QSplitter, QWidget

from milgui.gui.widgets.basics import scrolling
from milgui.gui.widgets.layout import GAP, vbox
from .tabs import Tabs

_LEAST_WIDTH = 1120  # for all three columns
_LEAST_WIDTH_LINES = 64  # the same in heights of a line, which counts if the text is large
_LEAST_BAGS_WIDTH = 266  # for a name, a label and a prediction


class Workspace(QSplitter):
    narrow_changed = Signal(bool)

    def __init__(self, tabs: Tabs) -> None:
        super().__init__(handleWidth=GAP + 2, childrenCollapsible=False)
        self.job_panel, self.tabs = QWidget(), tabs
        self.bags_panel = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP)
        self.areas: tuple[QWidget, ...] = ()
        self._is_narrow = False
        for place, part in enumerate((self.job_panel, scrolling(tabs), self.bags_panel)):
            self.addWidget(part)
            self.setStretchFactor(place, int(place == 1))

    def fill(self, form: QWidget, buttons: QLayout, bags: QWidget, runs: QWidget) -> None:
        vbox(form, buttons, on=self.job_panel)
        self.bags_panel.addWidget(bags)
        self.bags_panel.addWidget(runs)
        self.areas = (self.job_panel, self.tabs, bags, runs)
        self.reset_sizes()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._check_width()

    def _check_width(self) -> None:
        least = max(_LEAST_WIDTH, _LEAST_WIDTH_LINES * self.fontMetrics().height())
        if self._is_narrow != (self.width() < least):
            self._is_narrow = not self._is_narrow
            self.narrow_changed.emit(self._is_narrow)

    def fit_to_text(self) -> None:
        """After its size has changed."""
        self.reset_sizes()
        self._check_width()

    def reset_sizes(self) -> None:
        left = self.job_panel.minimumSizeHint().width()
        right = max(19 * self.fontMetrics().height(), _LEAST_BAGS_WIDTH)
        self.setSizes([left, max(1, self.width() - left - right - 2 * self.handleWidth()), right])
        self.bags_panel.setSizes([600, 400])
