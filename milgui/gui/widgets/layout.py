"""Rows and columns, written as the list of what they hold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QSizePolicy, QVBoxLayout, QWidget

GAP = 8
CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

# In a pair, the number is the part's share of the spare room. None is empty space.
Part = QWidget | QLayout | tuple[QWidget | QLayout | None, int]
SPACE = (None, 1)


def add_parts(layout: QBoxLayout, *parts: Part) -> QBoxLayout:
    for each in parts:
        part, share = each if isinstance(each, tuple) else (each, 0)
        if isinstance(part, QWidget):
            layout.addWidget(part, share)
        elif part is None:
            layout.addStretch(share)
        else:
            layout.addLayout(part, share)
    return layout


def vbox(*parts: Part, on: QWidget | None = None, margin: int = 0, gap: int = GAP) -> QBoxLayout:
    """A column, from top to bottom. With `on`, it becomes that widget's layout."""
    layout = QVBoxLayout(on) if on else QVBoxLayout()
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    return add_parts(layout, *parts)


def hbox(*parts: Part, on: QWidget | None = None, gap: int = GAP) -> QBoxLayout:
    """A row, from left to right."""
    layout = QHBoxLayout(on) if on else QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    return add_parts(layout, *parts)


def flexible(widget: QWidget) -> QWidget:
    """Makes a layout ignore the widget's size hint, so that only the shares decide its size."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    return widget


def side_by_side(*parts: QWidget, shares: tuple[int, ...] = ()) -> QWidget:
    """A row whose parts keep fixed shares of its width, which are equal unless given."""
    row = QWidget()
    hbox(*zip(map(flexible, parts), shares or [1] * len(parts), strict=True), on=row)
    return row
