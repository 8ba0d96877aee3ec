"""Small widgets that every view is built from. All of them show text as text, never as markup."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFrame,
    QLabel,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from milgui.gui.state.meanings import MEANINGS
from milgui.gui.state.wording import menu_text, merged_warnings, tooltip
from .layout import GAP, LEFT, SPACE, Part, add_parts, hbox, vbox
from .prompts import ReadingDialog, fixed_width_text
from .theme import Themed, icon

_MOST_LINES, _MOST_LETTERS = 6, 700  # of a notice; a button shows the rest
_BRIEF_LIMITS = 2, 240  # the same, for a brief one

HELP_ACTION = "help_on_this_view"  # the object name of the window's action for F1

Offer = tuple[str, Callable[[], object]]  # a button's text and its effect


def label(text: str = "", role: str = "", *, wrap: bool = False, centred: bool = False) -> QLabel:
    """Roles are hero, heading, figure, title, muted, small and badge."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    if wrap:
        widget.setWordWrap(True)
        widget.setMinimumWidth(1)  # or one long word, such as a path, widens the window
    if centred:
        widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


def note(text: str = "") -> QLabel:
    """A label in small print, which wraps."""
    return label(text, "small", wrap=True)


def button(text: str, effect: Callable[[], object], role: str = "secondary") -> QPushButton:
    widget = QPushButton(menu_text(text))
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: effect())
    return widget


def action_button(action: QAction, role: str = "secondary", text: str = "") -> QPushButton:
    """A button that triggers the action, and is enabled whenever the action is."""
    widget = button(text or action.iconText(), action.trigger, role)
    widget.setToolTip(action.toolTip())
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def offer_help(dialog: QDialog) -> QPushButton:
    """Makes F1 work in a dialog, which blocks its window's keys, and returns a Help button."""
    owner = dialog.parentWidget()
    action = owner.findChild(QAction, HELP_ACTION) if owner else None
    assert action is not None
    dialog.addAction(action)
    widget = button("Help", action.trigger)
    widget.setAutoDefault(False)
    return widget


def small_button(text: str, purpose: str, effect: Callable[[], object]) -> QToolButton:
    """A button for a card's header. `purpose` is its tooltip."""
    widget = QToolButton()
    widget.setToolTip(purpose)
    widget.setAccessibleName(purpose)
    widget.setText(text)
    widget.setProperty("role", "switch")
    widget.clicked.connect(lambda: effect())
    return widget


def disclosure_button(text: str = "") -> QToolButton:
    """While it is checked, its owner shows more controls."""
    widget = QToolButton(autoRaise=True)
    widget.setText(text)
    widget.setCheckable(True)
    widget.setProperty("role", "disclosure")
    return widget


def menu_button(menu: QMenu, purpose: str) -> QPushButton:
    widget = QPushButton(menu.title())
    widget.setProperty("role", "secondary")
    widget.setToolTip(purpose)
    widget.setMenu(menu)
    return widget


def chooser(name: str = "", letters: int = 8) -> QComboBox:
    """A drop-down list that needs room for only so many letters, however long its entries are."""
    widget = QComboBox(minimumContentsLength=letters)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setAccessibleName(name)
    return widget


def set_tone(widget: QWidget, tone: str) -> None:
    """Tint a widget as info, success, warning or error."""
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Line(QLabel):
    """One line of text that is shortened, rather than widening the window, if it does not fit."""

    least_scale = 1.0  # the text shrinks to this share of its size before it is cut

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width() + 2, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area, text = self.contentsRect(), " ".join(self.text().splitlines())
        metrics = self.fontMetrics()
        scale = min(1, max(self.least_scale, area.width() / (metrics.horizontalAdvance(text) + 2)))
        area.setSize(area.size() / scale)
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        if (tip := "" if shown == self.text() else tooltip(self.text())) != self.toolTip():
            self.setToolTip(tip)
        with QPainter(self) as painter:
            painter.scale(scale, scale)
            painter.drawText(area, self.alignment(), shown)


class Card(QFrame):
    """A titled box, with `controls` beside its title."""

    def __init__(self, title: str = "", *parts: Part, controls: Sequence[QWidget] = ()) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title = Line(title, "title")
        self.title.least_scale = 0.8
        self.header = hbox((self.title, 1), *controls, gap=4)
        self.body = vbox(self.header, *parts, on=self, gap=4)
        self.body.setContentsMargins(10, 7, 10, 7)

    def add(self, *parts: Part, controls: Sequence[QWidget] = ()) -> None:
        add_parts(self.header, *controls)
        add_parts(self.body, *parts)


class Tile(Card):
    """A headline figure, with its name above and a remark below."""

    def __init__(self, name: str = "") -> None:
        super().__init__(name)
        self._name = name
        self.title.setProperty("role", "muted")
        self.figure, self.remark = Line("–", "figure"), Line("", "small")
        self.figure.least_scale = 0.5  # a count that is cut short reads as a smaller one
        self.remark.least_scale = 0.8
        self.body.setSpacing(0)
        self.add(self.figure, self.remark)
        self.explain()

    def explain(self, more: str = "") -> None:
        """Sets its tooltip: the meaning of its name, followed by `more`."""
        meaning = f"{MEANINGS.get(self._name, '')} {more}".strip()
        self.setToolTip(meaning and tooltip(meaning))

    def set(self, figure: str, remark: str = "", name: str | None = None) -> None:
        self.figure.setText(figure)
        self.remark.setText(remark)
        if name is not None and name != self._name:
            self._name = name
            self.title.setText(name)
            self.explain()


def tile_row(*tiles: Tile) -> QWidget:
    row = QWidget()
    hbox(*((tile, 1) for tile in tiles), on=row)
    row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return row


def fill_scroll_area(area: QScrollArea, *parts: Part) -> None:
    """Puts a column of parts in the area, which then scrolls up and down only."""
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    content = QWidget()
    vbox(*parts, on=content)
    content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    area.setWidget(content)


def scrolling(widget: QWidget) -> QScrollArea:
    """A scroll area around the widget, so that the widget never makes the window grow."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area


class _OfferButton(QPushButton):
    """Hidden while there is no offer."""

    def __init__(self) -> None:
        super().__init__()
        self._effect: Callable[[], object] | None = None
        self.clicked.connect(self._take)

    def set_offer(self, offer: Offer | None) -> None:
        text, self._effect = offer or ("", None)
        self.setText(menu_text(text))
        self.setVisible(offer is not None)

    def _take(self) -> None:
        if self._effect:
            self._effect()


class Notice(QFrame, Themed):
    """An inline message, hidden while there is nothing to say. It may offer a step or two.

    Lines that are alike are merged, and a long message is cut short.
    """

    def __init__(
        self, *, closable: bool = False, offer_beside: bool = False, brief: bool = False
    ) -> None:
        """A `brief` notice shows less text, to leave room for what is below it."""
        super().__init__()
        self._limits = _BRIEF_LIMITS if brief else (_MOST_LINES, _MOST_LETTERS)
        self.text = ""  # in full
        self.all_button = small_button("Show all", "Read the whole message", self._show_all)
        self._label = label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.offer_button, self.second_offer_button = _OfferButton(), _OfferButton()
        self.close_button = QToolButton(autoRaise=True)
        self.close_button.setAccessibleName("Dismiss")
        self.close_button.clicked.connect(self.clear)
        words = vbox(self._label, gap=6)
        layout = hbox((words, 1), on=self)
        (layout if brief else words).addWidget(self.all_button, 0, Qt.AlignmentFlag.AlignLeft)
        for offer_button in (self.offer_button, self.second_offer_button):
            (layout if offer_beside else words).addWidget(offer_button, 0, LEFT)
        layout.setContentsMargins(10, 6, 8, 6)
        layout.addWidget(self.close_button, 0, Qt.AlignmentFlag.AlignTop)
        self.close_button.setVisible(closable)
        self.restyle()
        self.clear()

    @property
    def shown_text(self) -> str:
        return self._label.text()

    def say(
        self,
        text: str,
        tone: str = "info",
        offer: Offer | None = None,
        second_offer: Offer | None = None,
    ) -> None:
        """Tones are info, success, warning and error."""
        most_lines, most_letters = self._limits
        shown = "\n".join(merged_warnings(text.split("\n"))[:most_lines])
        shown = shown if len(shown) <= most_letters else f"{shown[:most_letters]}…"
        self.text = text
        self._label.setText(shown)
        self.all_button.setVisible(len(shown) < len(text))
        self.offer_button.set_offer(offer)
        self.second_offer_button.set_offer(second_offer)
        set_tone(self, tone)
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.say("")

    def restyle(self) -> None:
        self.close_button.setIcon(icon("close"))

    def _show_all(self) -> None:
        text = fixed_width_text("The whole message", self.text)
        ReadingDialog(self.window(), "The whole message", QSize(900, 500), text).open()


class Page(QStackedWidget):
    """A tab that explains itself, and offers buttons, until it has something to show."""

    def __init__(self, title: str, explanation: str, *offers: QPushButton) -> None:
        super().__init__()
        empty, content = QWidget(), QWidget()
        heading = label(title, "heading", centred=True)
        words = label(explanation, "muted", wrap=True, centred=True)
        buttons = hbox(SPACE, *offers, SPACE)
        buttons.setContentsMargins(0, GAP, 0, 0)
        vbox((None, 2), heading, words, buttons, (None, 3), on=empty, margin=60)
        self._body = vbox(on=content)
        self._body.setContentsMargins(0, GAP, 0, 0)
        self.addWidget(empty)
        self.addWidget(content)

    @property
    def filled(self) -> bool:
        return self.currentIndex() == 1

    def add(self, *parts: Part) -> None:
        add_parts(self._body, *parts)

    def set_filled(self, filled: bool) -> None:
        self.setCurrentIndex(int(filled))
