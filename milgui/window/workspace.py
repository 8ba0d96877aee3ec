"""The three columns that show once data is open: the job, the tabs, and the bags and runs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSplitter, QTabWidget, QWidget

from ..views.parts import GAP, column


class Workspace(QSplitter):
    def __init__(
        self,
        form: QWidget,
        buttons: tuple[QPushButton, QPushButton],
        tabs: QTabWidget,
        bags: QWidget,
        history: QWidget,
    ) -> None:
        super().__init__(handleWidth=GAP + 2, childrenCollapsible=False)
        self._form, self.tabs = form, tabs
        self.job_panel, row = QWidget(), QHBoxLayout()
        row.addWidget(buttons[0], 2)
        row.addWidget(buttons[1], 1)
        column(self.job_panel, form).addLayout(row)
        self.bags_panel = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP)
        self.bags_panel.addWidget(bags)
        self.bags_panel.addWidget(history)
        self.areas = (self.job_panel, tabs, bags, history)
        for place, part in enumerate((self.job_panel, tabs, self.bags_panel)):
            self.addWidget(part)
            self.setStretchFactor(place, int(part is tabs))
        self.reset_sizes()

    def reset_sizes(self) -> None:
        left, right = self._form.minimumWidth(), 18 * self.fontMetrics().height()
        self.setSizes([left, max(1, self.width() - left - right - 2 * self.handleWidth()), right])
        self.bags_panel.setSizes([600, 400])
