"""A dialog for the values that a search, or nested tuning, tries for each setting."""

import math
import re
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from engine.methods.contract.method import Axes, Method
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from milgui.gui.state.wording import count, counted, tooltip
from milgui.gui.widgets.basics import Notice, label, note, offer_help, scrolling
from milgui.gui.widgets.layout import GAP, vbox

MOST_CELLS = 10_000
_HOW = (
    "List the values to try, as in 0.1, 1, 10. Every combination is scored. A setting that is left "
    "empty keeps its value from the form. If you drop values after seeing a search, nested "
    "cross-validation on the same bags is marked as optimistic."
)
_Button = QDialogButtonBox.StandardButton


class GridDialog(QDialog):
    edited = Signal(object)  # the Axes

    def __init__(self, parent: QWidget, method: Method, axes: Axes, usual: Axes) -> None:
        """`usual` is the method's own grid, which is empty if it has none."""
        super().__init__(parent)
        self.setWindowTitle(f"Tuning grid of {method.title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._parameters = {each.name: each for each in method.parameters}
        self._axes, self._usual = axes, usual
        self.fields: dict[str, QLineEdit] = {}
        self.summary, self.problem = label(role="title"), Notice()
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel | _Button.RestoreDefaults)
        self.buttons.accepted.connect(self._accept)
        self.buttons.rejected.connect(self.reject)
        self.help_button = offer_help(self)
        self.help_button.setProperty("role", "")  # like the others in its row
        self.buttons.addButton(self.help_button, QDialogButtonBox.ButtonRole.HelpRole)
        self.restore_button = self.buttons.button(_Button.RestoreDefaults)
        self.restore_button.setText("Use the method’s grid")
        self.restore_button.setEnabled(bool(usual))
        self.restore_button.clicked.connect(lambda: self._show(usual))
        rows = QFormLayout(settings := QWidget())
        rows.setContentsMargins(0, 0, 0, 0)
        for name in dict.fromkeys([*axes, *self._parameters]):  # those that are searched first
            rows.addRow(label(self._parameters[name].label), self._add_field(name))
        parts = (note(_HOW), (scrolling(settings), 1), self.summary, self.problem, self.buttons)
        vbox(*parts, on=self, margin=GAP + 4)
        self.resize(560, min(600, settings.sizeHint().height() + 160))
        self._show(axes)

    def axes(self) -> Axes:
        """Raises a `SettingsError` that names what is wrong."""
        axes = {}
        for name, field in self.fields.items():
            shown = (*self._usual.get(name, ()), *self._axes.get(name, ()))
            if values := _read_values(self._parameters[name], field.text(), shown):
                axes[name] = values
        if not axes:
            raise SettingsError("List some values for at least one setting.")
        if (size := math.prod(map(len, axes.values()))) > MOST_CELLS:
            raise SettingsError(
                f"That makes {count(size)} combinations, and the limit is {count(MOST_CELLS)}."
            )
        return axes

    def _add_field(self, name: str) -> QLineEdit:
        parameter, field = self._parameters[name], QLineEdit()
        choices = "on, off" if parameter.kind is bool else ", ".join(dict(parameter.choices))
        field.setPlaceholderText(f"Not searched. It takes {choices}" if choices else "Not searched")
        field.setAccessibleName(parameter.label)
        field.setToolTip(tooltip(parameter.help))
        field.textEdited.connect(self._check)
        self.fields[name] = field
        return field

    def _show(self, axes: Axes) -> None:
        for name, field in self.fields.items():
            field.setText(", ".join(map(_as_text, axes.get(name, ()))))
        self._check()

    def _check(self) -> None:
        self.problem.clear()
        try:
            size = math.prod(map(len, self.axes().values()))
        except SettingsError:
            self.summary.clear()  # the cause is given at OK, not while a number is half typed
        else:
            self.summary.setText(counted(size, "combination"))

    def _accept(self) -> None:
        try:
            axes = self.axes()
        except SettingsError as error:
            self.problem.say(str(error), "error")
            return
        self.accept()
        self.edited.emit(axes)


def _as_text(value: Any) -> str:
    if value is None:
        return "automatic"
    return f"{value:.6}" if isinstance(value, float) else str(value)


def _read_values(parameter: Parameter, text: str, shown: Sequence[Any]) -> tuple[Any, ...]:
    """Values that were `shown` rounded keep all their digits."""
    could_be_one_number = r"\d,\d{3}\b" if parameter.kind is int else r"\d,\d"
    if re.search(could_be_one_number, text):
        raise SettingsError(
            f"{parameter.label}: put a space after each comma, and write decimals with a point."
        )
    exact = {_as_text(value): value for value in shown}
    words = filter(None, map(str.strip, text.split(",")))
    values = [exact[word] if word in exact else parameter.parsed(word) for word in words]
    if not all(isinstance(value, bool | int | float | str | None) for value in values):
        raise SettingsError(f"{parameter.label}: each value must be a number or a word.")
    return tuple(dict.fromkeys(map(parameter.check, values)))
