"""The pages of plots: the ROC curve beside what its threshold gives, and the other curves."""

import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.evaluation.result import Result
from engine.targets.classes.curves import precision_recall_figure, reliability_figure
from milgui.gui.state.bag_scores import scored_class_name
from milgui.gui.state.session import Session
from milgui.gui.widgets.card_stack import CardStack
from milgui.gui.widgets.layout import side_by_side, vbox
from milgui.gui.widgets.theme import colour
from .confusion_view import ConfusionView
from .roc_plot import RocPlot
from .score_views import CurvePlot


class CurvesView(QWidget):
    dragged = Signal(float)  # a threshold, while it is being moved
    dropped = Signal(float)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def _add_plots(self) -> None:
        """On first use, since plots would slow the start."""
        self.roc, self.confusion = RocPlot(), ConfusionView(self._session)
        self.precision_recall = CurvePlot("Precision-recall")
        self.precision_recall.set_help(
            "AP is the average precision, the area below the steps. 1 is perfect. The bags of all "
            "folds are pooled."
        )
        self.roc.dragged.connect(self.confusion.show_threshold)
        self.roc.dragged.connect(self.dragged)
        self.roc.dropped.connect(self.dropped)
        self._beside = beside = CardStack(self.precision_recall, self.confusion)
        self.to_confusion = beside.link("Confusion", self.precision_recall, self.confusion)
        self.to_curve = beside.link("Precision-recall", self.confusion, self.precision_recall)
        self.roc.dragged.connect(lambda: beside.setCurrentWidget(self.confusion))
        vbox(side_by_side(self.roc, beside), on=self)

    def show_result(self, result: Result) -> None:
        if self.layout() is None:
            self._add_plots()
        is_binary = len(result.classes) == 2
        self.roc.show_result(result)
        self.to_confusion.setVisible(is_binary)
        if is_binary:
            self.confusion.show_result(result)
        else:
            self._beside.setCurrentWidget(self.precision_recall)
        self.precision_recall.draw(precision_recall_figure(result))


class ReliabilityView(QWidget):
    def _add_plot(self) -> None:
        self.plot = CurvePlot("Reliability")
        self.plot.set_help(
            "The bags are sorted by their score, and each dot stands for an equal number of them. "
            "On the diagonal, a score of 0.8 is right for 80% of its bags."
        )
        self.dots = pg.ScatterPlotItem(size=8, pen=pg.mkPen(None))
        self.plot.item.addItem(self.dots)
        vbox(side_by_side(self.plot), on=self)

    def show_result(self, result: Result) -> None:
        if self.layout() is None:
            self._add_plot()
        figure = reliability_figure(result)
        [curve], (mean, share) = figure.curves, figure.axes
        self.plot.draw(figure._replace(axes=(f"{mean} for {scored_class_name(result)}", share)))
        self.dots.setData(curve.x, curve.y, brush=colour("blue"))
