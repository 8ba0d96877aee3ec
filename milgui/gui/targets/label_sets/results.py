"""The Results tab for several labels: the means, and each label's scores and curves."""

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from engine.data.label_sets import label_values
from engine.evaluation.result import Result
from engine.exports.score_words import coverage, score_text, threshold_text
from engine.runtime.arrays import Bools
from engine.targets.classes.curves import precision_recall_figure, reliability_figure, roc_figure
from engine.targets.label_sets.one_label import OneLabel, runs_by_label
from engine.targets.label_sets.reporter import label_table
from engine.targets.label_sets.scores import LABEL_SCORES
from milgui.gui.state.session import Session
from milgui.gui.state.wording import counted, spread_note
from milgui.gui.targets.classes.score_views import CurvePlot
from milgui.gui.targets.view import ResultsPanel
from milgui.gui.widgets.basics import Card, chooser, note
from milgui.gui.widgets.layout import SPACE, hbox, side_by_side, vbox
from milgui.gui.widgets.tables import TextTable

_TILES = ("auc", "balanced_accuracy", "sensitivity", "specificity")


def mistakes(result: Result) -> Bools:
    """Tested bags x labels: where the prediction differs from a known label."""
    values = label_values(result.labels, result.outputs.values.tolist())
    return np.asarray(values == 1 - result.answers.codes)


class LabelResults(ResultsPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, [each for each in LABEL_SCORES if each.name in _TILES])
        self.labels, self.curves = LabelTable(), LabelCurves()
        self.labels.table.selectionModel().currentRowChanged.connect(self._follow_table)
        self.pages = {"Labels": self.labels, "Curves": self.curves}

    def show_scores(self, result: Result, *, optimistic: bool) -> None:
        super().show_scores(result, optimistic=optimistic)
        if (scores := result.scores) is None:
            return
        for name, tile in self.tiles.items():
            own = getattr(scores, "labels", {}).values()
            n_labels = sum(getattr(each, name) is not None for each in own)
            if (value := getattr(scores, name)) is None:
                tile.set("–", "needs bags with and without a label")
            else:
                tile.set(score_text(name, value), f"mean over {counted(n_labels, 'label')}")
            tile.explain(f"{coverage(result)} {spread_note(scores.spread)}")

    def beside_the_table(self, result: Result) -> None:
        return None

    def more_scores(self, result: Result, within: list[str], *, optimistic: bool) -> list[str]:
        parts = self.scores_without_tiles(result)
        if threshold := threshold_text(result):
            parts.append(f"Threshold: {threshold}")
        mark = "These scores are optimistic." if optimistic else ""
        return [mark, "  ·  ".join([*parts, *within]), coverage(result)]

    def wrong(self, result: Result) -> Bools | None:
        return None if result.scores is None else np.asarray(mistakes(result).any(axis=1))

    def _follow_table(self, index: QModelIndex) -> None:
        if index.isValid():
            self.curves.wanted = self.labels.names[self.labels.table.bag_at(index)]


class LabelTable(Card):
    def __init__(self) -> None:
        super().__init__("Scores of each label")
        self.names: list[str] = []
        self.table = TextTable("Scores of each label", single=True)
        caption = note(
            "A label is scored on the bags where it is known. In brackets: the 95% interval. "
            "Sensitivity: of the bags with it, the share that were found. Precision: of the bags "
            "that were given it, the share that have it."
        )
        self.add(caption, (self.table, 1))

    def show_result(self, result: Result) -> None:
        self.names = result.outputs.values.tolist()
        self.table.show_rows(*label_table(result))


class LabelCurves(QWidget):
    """Of one label at a time. Its plots are made on first use, since they would slow the start."""

    def __init__(self) -> None:
        super().__init__()
        self.wanted = ""  # the label that was last picked, here or in the table
        self._runs: dict[str, OneLabel] = {}
        self.plots: list[CurvePlot] = []

    def _add_plots(self) -> None:
        self.label = chooser("Label whose curves are shown", letters=20)
        self.label.activated.connect(self._draw)
        self.plots = [CurvePlot(title) for title in ("ROC curve", "Precision-recall", "")]
        vbox(hbox(self.label, SPACE), (side_by_side(*self.plots), 1), on=self)

    def show_result(self, result: Result) -> None:
        if not self.plots:
            self._add_plots()
        self._runs = runs_by_label(result)
        self.label.clear()
        for name in self._runs:
            self.label.addItem(f"For {name}", name)
        self.label.setCurrentIndex(max(self.label.findData(self.wanted), 0))
        self._draw()

    def _draw(self) -> None:
        self.wanted = self.label.currentData() or ""
        own = self._runs.get(self.wanted)
        figures = [] if own is None else [roc_figure(own), precision_recall_figure(own)]
        if own is not None and own.is_calibrated:
            figures.append(reliability_figure(own))
        for place, plot in enumerate(self.plots):
            plot.setVisible(place < len(figures))
        for plot, figure in zip(self.plots, figures, strict=False):
            plot.draw(figure)
