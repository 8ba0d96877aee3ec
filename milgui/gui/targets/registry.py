"""The view of each task."""

from engine.data.bags import BagSet
from engine.data.stand_in import totals_behind
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from engine.targets.classes.task import Classification
from engine.targets.label_sets.task import MultiLabel
from engine.targets.numbers.task import Regression
from engine.targets.registry import task_for
from engine.targets.survival.task import Survival
from engine.targets.task import PredictionTask
from milgui.gui.widgets.columns import Column
from .classes.view import ClassView
from .label_sets.view import LabelView
from .numbers.view import NumberView
from .survival.view import SurvivalView
from .view import TargetView

VIEWS: dict[str, TargetView] = {
    Classification.name: ClassView(),
    Regression.name: NumberView(),
    Survival.name: SurvivalView(),
    MultiLabel.name: LabelView(),
}


def view_of(task: PredictionTask) -> TargetView:
    return VIEWS[task.name]


def view_of_data(data: BagSet) -> TargetView:
    """Before there is a job. A model's stand-in knows its task."""
    totals = totals_behind(data)
    return VIEWS[totals.task if totals else task_for(data).name]


def prediction_column(title: str, result: Result, bags: Ints, help: str = "") -> Column:
    return view_of(result.task).prediction_column(title, result, bags, help)
