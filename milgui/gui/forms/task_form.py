"""The choice of what to predict, such as classes or numbers."""

from engine.data.bags import BagSet
from engine.targets.registry import DEFAULT_TASK, TASK, TASKS, task_for
from engine.targets.task import PredictionTask
from .parameter_form import ParameterForm


class TaskForm(ParameterForm):
    """Shows only for labels that allow several tasks."""

    def __init__(self) -> None:
        self._is_open = False
        self._guess: PredictionTask = DEFAULT_TASK()
        super().__init__([TASK])

    @property
    def task(self) -> str | None:
        return self.values()[TASK.name] if self._is_open else None

    @property
    def prediction_task(self) -> PredictionTask:
        return self._guess if self.task is None else TASKS[self.task]()

    def offer(self, data: BagSet) -> None:
        self._is_open = sum(task.is_possible_for(data) for task in TASKS.values()) > 1
        self._guess = task_for(data)
        self.setVisible(self._is_open)
        self.reset()

    def reset(self) -> None:
        self.set_values({TASK.name: None})
