"""The choices that turn scores into probabilities and predictions."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.data.bags import BagSet
from engine.evaluation.decisions.thresholds import BALANCED, FIXED, USUAL, Threshold
from engine.evaluation.job import CALIBRATE, Job
from engine.targets.registry import task_for
from milgui.gui.widgets.layout import vbox
from .job_options import FIXED_THRESHOLD, THRESHOLD, WANTED_SHARE
from .parameter_form import ParameterForm


class DecisionForm(QWidget):
    """The threshold shows only for data with two classes, or with several labels."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._takes_threshold = False
        self.calibration, self.kind = ParameterForm([CALIBRATE]), ParameterForm([THRESHOLD])
        self.share, self.fixed = ParameterForm([WANTED_SHARE]), ParameterForm([FIXED_THRESHOLD])
        self.forms = (self.calibration, self.kind, self.share, self.fixed)
        vbox(*self.forms, on=self, gap=4)
        for form in self.forms:
            form.changed.connect(self._refresh)
        self._refresh()

    @property
    def calibrate(self) -> bool:
        return bool(self.calibration.values()[CALIBRATE.name])

    @property
    def threshold(self) -> float | str | None:
        kind = self._kind()
        if kind == FIXED:
            return float(FIXED_THRESHOLD.check(self.fixed.values()[FIXED_THRESHOLD.name]))
        if kind in (None, BALANCED):
            return kind
        return f"{kind}={WANTED_SHARE.check(self.share.values()[WANTED_SHARE.name]) / 100:.12g}"

    def set_job(self, job: Job) -> None:
        kind, value = job.wanted_threshold or Threshold("", USUAL)
        values: dict[str, Any] = {CALIBRATE.name: job.calibrate, THRESHOLD.name: kind or None}
        if kind == FIXED:
            values[FIXED_THRESHOLD.name] = value
        elif kind not in ("", BALANCED):
            values[WANTED_SHARE.name] = round(100 * value, 10)
        self.set_values(values)

    def set_values(self, values: Mapping[str, Any]) -> None:
        for form in self.forms:
            form.set_values(values)
        self._refresh()

    def reset(self) -> None:
        self.set_values({CALIBRATE.name: False, THRESHOLD.name: None})

    def offer(self, data: BagSet) -> None:
        self._takes_threshold = task_for(data).takes_threshold(data)
        self._refresh()

    def _kind(self) -> str | None:
        return self.kind.values()[THRESHOLD.name] if self._takes_threshold else None

    def _refresh(self) -> None:
        self.kind.setVisible(self._takes_threshold)
        self.fixed.setVisible(self._kind() == FIXED)
        self.share.setVisible(self._kind() not in (None, FIXED, BALANCED))
        self.changed.emit()
