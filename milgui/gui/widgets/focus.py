"""Where the keyboard goes, and how that shows."""

from functools import cmp_to_key

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QToolTip, QWidget

from milgui.gui.state.wording import tooltip
from .theme import colour

ARROWS: dict[int, tuple[int, int]] = {  # across and down
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
CHOOSING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


def tab_stops(area: QWidget) -> list[QWidget]:
    """The controls that Tab can reach, in reading order."""
    if not (area.isVisible() and area.isEnabled()):
        return []
    stops = [area] if _is_stop(area) else []
    if not isinstance(area, QAbstractItemView):
        parts = [each for each in area.children() if isinstance(each, QWidget)]
        shown = [each for each in parts if each.isVisible() and not each.isWindow()]
        for part in sorted(shown, key=cmp_to_key(_reading_order)):
            stops += tab_stops(part)
    return stops


def move_focus(window: QWidget, forwards: bool) -> bool:
    """Moves the focus in reading order, where Qt would follow the order of creation.

    Returns False, and does nothing, if the focus is not on one of the `tab_stops`.
    """
    stops, focused = tab_stops(window), window.focusWidget()
    if focused not in stops:
        return False
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
    stops[(stops.index(focused) + (1 if forwards else -1)) % len(stops)].setFocus(reason)
    return True


def _is_stop(widget: QWidget) -> bool:
    if isinstance(widget, QAbstractButton) and widget.group():
        return widget.isChecked()  # the arrow keys reach the others
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()


def _reading_order(first: QWidget, second: QWidget) -> int:
    a, b = first.geometry(), second.geometry()
    same_row = a.top() <= b.bottom() and b.top() <= a.bottom()
    return a.left() - b.left() if same_row else a.top() - b.top()


def shows_focus(widget: QWidget) -> bool:
    """Whether to draw a focus ring, which is only done once the keyboard has moved the focus."""
    by_keys = widget.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    return by_keys and widget.hasFocus()


def draw_focus_ring(painter: QPainter, area: QRectF, role: str = "accent") -> None:
    painter.save()
    painter.setClipping(False)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour(role), 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area.adjusted(1, 1, -1, -1), 4, 4)
    painter.restore()


def point_out(widget: QWidget, at: QPointF, text: str) -> None:
    """What is under the pointer or the keyboard's cursor, as a tooltip and for screen readers."""
    widget.setAccessibleDescription(text)
    QToolTip.showText(widget.mapToGlobal(at).toPoint(), tooltip(text) if text else "", widget)
