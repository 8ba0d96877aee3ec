"""Every kind of label, and which one a job has."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from engine.data.bags import BagSet
from engine.runtime.parameters import Parameter
from .classes.scores import Scores
from .classes.task import Classification
from .label_sets.scores import LabelScores
from .label_sets.task import MultiLabel
from .numbers.scores import NumberScores
from .numbers.task import Regression
from .survival.scores import SurvivalScores
from .survival.task import Survival
from .target import TargetKind
from .task import PredictionTask

DEFAULT_TASK = Classification
TASKS: dict[str, type[PredictionTask]] = {
    each.name: each for each in (Classification, Regression, Survival, MultiLabel)
}
AnyScores: TypeAlias = Scores | NumberScores | SurvivalScores | LabelScores

SCORES = {score.name: score for task in TASKS.values() for score in task.headline_scores}
HEADLINE = {name: score.title for name, score in SCORES.items()}
TASK = Parameter(
    "task",
    "Task",
    "Whether the labels name classes, or are measured numbers (regression). Automatic takes "
    "numbers with many different values as measured.",
    str,
    None,
    flags=("--task",),
    choices=tuple((name, task.title) for name, task in TASKS.items()),
)


def task_for(data: BagSet, name: str | None = None, positive_label: Any = None) -> PredictionTask:
    """The task with this name. Without a name or a positive class, the labels decide."""
    if TASK.check(name) is not None:
        return TASKS[str(name)](positive_label)
    if MultiLabel.is_suggested_by(data):
        return MultiLabel(positive_label)
    if positive_label is not None:
        return DEFAULT_TASK(positive_label)
    return next((each for each in TASKS.values() if each.is_suggested_by(data)), DEFAULT_TASK)()


def name_if_needed(wanted: str, data: BagSet, name: str | None, positive_label: Any) -> str | None:
    """A job's `task` for other bags: `name` as it is, unless the job would then guess wrongly."""
    return name if task_for(data, name, positive_label).name == wanted else wanted


def task_implied_by(kinds: Sequence[TargetKind]) -> str | None:
    """The name of the task of a method that can do only one, unless that is the default."""
    names = [name for name, task in TASKS.items() if task.kind in kinds]
    return names[0] if len(names) == 1 and names[0] != DEFAULT_TASK.name else None


def headline_values(scores: AnyScores | None) -> dict[str, float]:
    """Those that are defined, by name."""
    values = {name: getattr(scores, name, None) for name in SCORES}
    return {name: value for name, value in values.items() if value is not None}
