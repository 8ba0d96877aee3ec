"""The choice of the positive class, which the scores and key instances are for."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal

from engine.data.bags import BagSet
from engine.targets.classes.positive import (
    former_positive_class,
    positive_class,
    positive_is_arbitrary,
)
from engine.targets.registry import task_for
from milgui.gui.state.wording import class_name
from .job_options import POSITIVE
from .parameter_form import ParameterForm

NOT_CHOSEN = ""


class PositiveForm(ParameterForm):
    """Shows only for data with two classes. Where their words do not decide, the user does."""

    remembered_changed = Signal()

    def __init__(self) -> None:
        self._classes: dict[str, object] = {}
        self.remembered: dict[str, Any] = {}  # the user's choice for each such pair of classes
        super().__init__()
        self.changed.connect(self._remember)

    @property
    def label(self) -> object:
        """None leaves it to the engine."""
        return self._classes.get(self.values().get(POSITIVE.name, NOT_CHOSEN))

    def remembered_for(self, data: BagSet) -> object:
        """The class that the user last chose between the same two, or None."""
        labels = list(data.class_counts())
        name = self.remembered.get(_key(labels))
        return next((each for each in labels if str(each) == name), None)

    def set_label(self, label: object) -> None:
        if classes := list(self._classes.values()):
            is_open = positive_is_arbitrary(classes, label)
            name = NOT_CHOSEN if is_open else str(positive_class(classes, label))
            self.set_values({POSITIVE.name: name})

    def set_values(self, values: Mapping[str, Any]) -> None:
        if self._classes and values.get(POSITIVE.name, "") is None:  # from an older project
            values = {POSITIVE.name: str(former_positive_class(list(self._classes.values())))}
        super().set_values(values)

    def offer(self, data: BagSet) -> None:
        labels = list(data.class_counts()) if task_for(data).target_type.is_exclusive else []
        self._classes = {str(each): each for each in labels} if len(labels) == 2 else {}
        self.setVisible(bool(self._classes))
        choices = tuple((name, class_name(name)) for name in self._classes)
        if positive_is_arbitrary(labels):
            choices = ((NOT_CHOSEN, "Not chosen"), *choices)
        parameter = replace(POSITIVE, choices=choices, default=NOT_CHOSEN)
        self.set_parameters([parameter] if choices else [])
        self.set_label(self.remembered_for(data))

    def reset(self) -> None:
        self.remembered = {}
        self.remembered_changed.emit()
        self.set_label(None)

    def _remember(self) -> None:
        """Only the user's own choice comes here: `set_values` sends no signal."""
        if positive_is_arbitrary(classes := list(self._classes.values())):
            self.remembered[_key(classes)] = None if self.label is None else str(self.label)
            self.remembered_changed.emit()


def _key(classes: list[Any]) -> str:
    return json.dumps(sorted(map(str, classes)))
