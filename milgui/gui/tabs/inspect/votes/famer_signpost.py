"""Step through for FAMER, which makes no citer tests: it leads to where the hashes show."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from milgui.gui.widgets.basics import button, label
from milgui.gui.widgets.layout import SPACE, hbox, vbox


class FamerSignpost(QWidget):
    def __init__(self, show_why: Callable[[], None], show_lesson: Callable[[], None]) -> None:
        super().__init__()
        self.lesson_button = button("Step through FAMER in the plane", show_lesson, "primary")
        self.why_button = button("This bag’s bins", show_why)
        heading = label("FAMER has no distances to skip", "heading", centred=True)
        words = label(
            "It hashes each instance into bins, and compares bags by their weighted histograms. "
            "Follow that in six steps on a few bags that you can drag, or see which bins decided "
            "about the selected bag in this run.",
            "muted",
            wrap=True,
            centred=True,
        )
        buttons = hbox(SPACE, self.lesson_button, self.why_button, SPACE)
        vbox((None, 2), heading, words, buttons, (None, 3), on=self, margin=40)
