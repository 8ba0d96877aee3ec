"""The three columns that show once data is open: the job, the tabs, and the bags and runs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSplitter, QTabWidget, QWidget

from ..views.parts import GAP, column


def workspace(
    form: QWidget,
    buttons: tuple[QPushButton, QPushButton],
    tabs: QTabWidget,
    bags: QWidget,
    history: QWidget,
) -> QSplitter:
    left, row = QWidget(), QHBoxLayout()
    row.addWidget(buttons[0], 2)
    row.addWidget(buttons[1], 1)
    column(left, form).addLayout(row)
    right = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP)
    right.addWidget(bags)
    right.addWidget(history)
    right.setSizes([600, 400])
    columns = QSplitter(handleWidth=GAP + 2)
    for place, part in enumerate((left, tabs, right)):
        columns.addWidget(part)
        columns.setStretchFactor(place, int(part is tabs))
    columns.setCollapsible(1, False)
    columns.setSizes([form.minimumWidth(), 700, 18 * form.fontMetrics().height()])
    return columns
