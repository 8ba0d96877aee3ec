"""The settings that the Citation KNN and FALCON lessons share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.methods.citation.settings import CITERS, DISTANCE, LANDMARK_DENSITY, REFERENCES
from milgui.gui.state.wording import class_name, counted, tooltip
from milgui.gui.widgets.basics import chooser, label
from milgui.gui.widgets.layout import hbox
from .lesson import ValueSlider, list_bags
from .sketch import Sketch

if TYPE_CHECKING:
    from engine.methods.citation.explaining.whole_query import QuerySettings, Verdict

MOST_VOTERS = 7  # R or C; a heap of so many has three levels
DENSITIES = (0.1, 0.2, 0.4, 0.6, 1.0)


class QueryControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.query, self.distance = chooser("Query", 5), chooser(DISTANCE.label, 15)
        self.query.setToolTip("The bag to classify. Its own label is hidden from the method.")
        self.distance.setToolTip(tooltip(DISTANCE.help))
        for value, words in DISTANCE.choices:
            self.distance.addItem(words, value)
        depths = range(MOST_VOTERS + 1)
        self.references = ValueSlider("References R =", depths, 2, tooltip(REFERENCES.help))
        self.citers = ValueSlider("Citers C =", depths, 3, tooltip(CITERS.help))
        self.landmarks = ValueSlider(
            "Landmarks", DENSITIES, 0.1, tooltip(LANDMARK_DENSITY.help), "{:.0%}"
        )
        sliders = (self.references, self.citers, self.landmarks)
        hbox(
            label("Query"),
            self.query,
            self.distance,
            *((each, 1) for each in sliders),
            on=self,
            gap=12,
        )
        for box in (self.query, self.distance):
            box.currentIndexChanged.connect(self.changed)
        for each in sliders:
            each.changed.connect(self.changed)

    def use(self, sketch: Sketch) -> None:
        list_bags(self.query, sketch, 0)

    def values(self) -> tuple[int, int, int, bool, float]:
        """The fields of `QuerySettings`, whose module is too heavy to import before a task has."""
        query, maximal = self.query.currentIndex(), self.distance.currentData() == "max"
        return query, self.references.value, self.citers.value, maximal, self.landmarks.value

    def set_settings(self, settings: QuerySettings) -> None:
        with QSignalBlocker(self):
            self.query.setCurrentIndex(settings.query)
            self.distance.setCurrentIndex(
                self.distance.findData("max" if settings.maximal else "min")
            )
            self.references.set_value(settings.references)
            self.citers.set_value(settings.citers)
            self.landmarks.set_value(settings.landmark_density)
        self.changed.emit()


def listed(names: list[str]) -> str:
    """Such as "B, C and D"."""
    if len(names) > 6:
        return counted(len(names), "bag")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def about_verdict(sketch: Sketch, query: int, verdict: Verdict) -> str:
    most, total = int(verdict.votes[verdict.winner]), int(verdict.votes.sum())
    text = f"Bag {sketch.bags.ids[query]} is voted {class_name(sketch.classes[verdict.winner])}"
    if total == 0:
        return f"{text}, as its nearest bag is"
    if (verdict.votes == most).sum() > 1:
        return f"{text}, on a tie"
    return f"{text}, {most} to {total - most}"
