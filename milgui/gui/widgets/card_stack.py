"""Cards that share one place, each with a button that brings up another."""

from PySide6.QtWidgets import QStackedWidget, QToolButton

from .basics import Card, small_button


class CardStack(QStackedWidget):
    def __init__(self, *cards: Card) -> None:
        """The first is on show."""
        super().__init__()
        for card in cards:
            self.addWidget(card)

    def link(self, text: str, on: Card, to: Card) -> QToolButton:
        """Puts a button on one card that shows another."""
        button = small_button(text, f"Show “{to.title.text()}”", lambda: self.setCurrentWidget(to))
        on.add(controls=[button])
        return button
