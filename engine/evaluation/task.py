"""Whether a job predicts classes or numbers."""

from typing import Any

from engine.data.bags import BagSet
from engine.data.targets import HIGHER, look_like_numbers
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter

CLASSIFICATION, REGRESSION = "classification", "regression"
TASK = Parameter(
    "task",
    "Task",
    "Whether the labels name classes, or are measured numbers (regression). Automatic takes "
    "numbers with many different values as measured.",
    str,
    None,
    flags=("--task",),
    choices=((CLASSIFICATION, "Classification"), (REGRESSION, "Regression")),
)


def resolve_positive_label(task: str | None, data: BagSet, positive_label: Any) -> Any:
    """The job's positive label, which is `HIGHER` for regression."""
    is_class = positive_label is not None and str(positive_label) != HIGHER
    if TASK.check(task) == REGRESSION and is_class:
        raise SettingsError("Regression has no positive class.", "positive_label")
    if task == CLASSIFICATION:
        return positive_label if is_class else None
    is_guess = positive_label is None and task is None
    return HIGHER if task or (is_guess and look_like_numbers(data.labels)) else positive_label
