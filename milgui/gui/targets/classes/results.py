"""The Results tab of a classification: its tiles, confusion matrix and curves."""

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.evaluation.result import Result
from engine.evaluation.score_warnings import at_threshold
from engine.exports.breakdowns import within_scores
from engine.exports.score_words import coverage, threshold_text
from engine.runtime.arrays import Bools
from engine.targets.classes.reporter import positive_text
from engine.targets.classes.scores import ACCURACY, AUC, BALANCED_ACCURACY, Spread
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count, duration, percent, spread_note
from milgui.gui.targets.view import ResultsPanel
from milgui.gui.widgets.basics import Tile
from milgui.gui.widgets.layout import SPACE
from .columns import positive_name
from .confusion_view import ConfusionView
from .curves_view import CurvesView, ReliabilityView
from .score_views import ClassScores

_FEW_CLASSES = 5  # with more, the confusion matrix needs more room than the table


class ClassResults(ResultsPanel):
    width_in_headline = 3

    def __init__(self, session: Session) -> None:
        self.baseline, self.classified = Tile("Majority baseline"), Tile("Bags classified")
        scores = (ACCURACY, BALANCED_ACCURACY, AUC)
        super().__init__(session, scores, self.baseline, self.classified)
        self.baseline.add(SPACE)
        self.accuracy, self.balanced, self.auc = self.tiles.values()
        self.confusion, self.classes = ConfusionView(session), ClassScores()
        self.curves, self.reliability = CurvesView(session), ReliabilityView()
        self.curves.dragged.connect(lambda: self._mark(optimistic=True))
        self.curves.dropped.connect(self._use_threshold)
        self.pages = {
            "Classes": self.classes,
            "Curves": self.curves,
            "Reliability": self.reliability,
        }
        self.confusion.setParent(self.headline)  # until the tab places it
        self.confusion.hide()

    def show_scores(self, result: Result, *, optimistic: bool) -> None:
        super().show_scores(result, optimistic=optimistic)
        scores = result.class_scores
        self.classified.set(count(len(result.bags)), f"in {duration(result.seconds)}")
        self.classified.setVisible(scores is None)
        # Beside the tile of a score within a column, it would cut the intervals short.
        self.baseline.setVisible(scores is not None and not within_scores(result))
        self._mark(optimistic=optimistic)
        if scores is None:
            return
        self.baseline.set(percent(scores.baseline), "the commonest class")
        right = f"{count(scores.confusion.trace())} of {count(scores.confusion.sum())} right"
        self.accuracy.set(percent(scores.accuracy), right)
        self.balanced.set(percent(scores.balanced_accuracy), "mean over the classes")
        if scores.auc is None:
            self.auc.set("–", "only one class was tested")
        else:
            self.auc.set(AUC.text(scores.auc), _auc_remark(result))
        for tile in self.tiles.values():
            tile.explain(f"{coverage(result)} {spread_note(scores.spread)}")
        if scores.spread:
            self._show_spread(scores.spread)

    def beside_the_table(self, result: Result) -> tuple[QWidget, int, int] | None:
        self.confusion.show_result(result)
        if result.scores is None or len(result.bags) == 1:
            return None
        widths = (690, 310) if len(result.classes) <= _FEW_CLASSES else (400, 600)
        return self.confusion, *widths

    def more_scores(self, result: Result, within: list[str], *, optimistic: bool) -> list[str]:
        parts = self.scores_without_tiles(result)
        if threshold := threshold_text(result):
            parts.append(f"Threshold {threshold}")
        if result.classes.positive_is_arbitrary and parts:
            parts.append(f"Positive class: {positive_text(result.classes)}")
        if result.class_scores and within_scores(result):  # whose tile replaces the baseline's
            parts.append(f"Majority baseline {percent(result.class_scores.baseline)}")
        parts += within
        mark = "Optimistic: " if optimistic and parts else ""
        auc = "AUC is the area under the ROC curve. " if AUC.name in result.intervals else ""
        return [mark + "  ·  ".join(parts), auc + coverage(result)]

    def wrong(self, result: Result) -> Bools | None:
        if result.scores is None:
            return None
        return np.asarray((result.truth >= 0) & (result.truth != result.answers.codes))

    def _show_spread(self, spread: Spread) -> None:
        over = f"over the {spread.over}"
        self.accuracy.remark.setText(f"± {spread.accuracy * 100:.1f} {over}")
        self.balanced.remark.setText(f"± {spread.balanced_accuracy * 100:.1f} {over}")
        if spread.auc is not None:
            self.auc.remark.setText(f"± {spread.auc:.3f} {over}")

    def _mark(self, *, optimistic: bool) -> None:
        self.accuracy.title.setText("Accuracy: optimistic" if optimistic else "Accuracy")
        self.balanced.title.setText("Balanced: optimistic" if optimistic else "Balanced accuracy")

    def _use_threshold(self, threshold: float) -> None:
        if run := self._session.run:
            self._session.record_dragged(at_threshold(run.result, threshold))


def _auc_remark(result: Result) -> str:
    if result.classes.positive_is_arbitrary:
        return "the same for either class"
    if len(result.classes) == 2:
        return f"positive class: {positive_name(result)}"
    return "one against the rest"
