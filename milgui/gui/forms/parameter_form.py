"""Controls made from declared parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from engine.methods.contract.method import Method
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from engine.sources.source import ChoiceOrFile
from milgui.gui.state.wording import counted, menu_text, tooltip
from milgui.gui.widgets.basics import Notice, chooser, disclosure_button, label
from milgui.gui.widgets.file_dialogs import ask_for_file

AUTOMATIC = "Automatic"
WIDEST_LABEL = "Instances sampled"
_LARGEST = 2**31 - 1


class AlignedLabel(QLabel):
    """As wide as the labels of the forms above and below it, at any size of text."""

    def __init__(self, text: str) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(WIDEST_LABEL) + 2
        return super().sizeHint().expandedTo(QSize(width, 0))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class ParameterForm(QWidget):
    """Values are handed on unchecked: the engine's checks say what is wrong with them."""

    changed = Signal()

    def __init__(self, parameters: Sequence[Parameter] = (), *, aligned: bool = True) -> None:
        """If `aligned`, its labels are as wide as those of the forms above and below it."""
        super().__init__()
        self._aligned = aligned
        self.controls: dict[str, QWidget] = {}
        self.problem = Notice()
        self._parameters: Sequence[Parameter] = ()
        self._edited: dict[tuple[str, Any], Any] = {}  # by name and default: kept across methods
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setVerticalSpacing(4)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._layout.addRow(self.problem)
        self.set_parameters(parameters)

    def set_parameters(self, parameters: Sequence[Parameter]) -> None:
        self._remember_edits()
        self.problem.clear()
        for control in self.controls.values():
            self._layout.removeRow(control)
        self._parameters, self.controls = parameters, {}
        for each in parameters:
            control = self.controls[each.name] = self._control(each)
            control.setAccessibleName(each.label)
            control.setAccessibleDescription(each.help)
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.setAcceptDrops(False)
            control.installEventFilter(self)
            control.setToolTip(tooltip(each.help))
            self._add_row(each.label, control)
        self.set_values(self._remembered(parameters))

    def edits(self, parameters: Sequence[Parameter]) -> dict[str, Any]:
        """The values of these parameters, whether or not they are on show."""
        self._remember_edits()
        return self._remembered(parameters)

    def preset(self, parameters: Sequence[Parameter], values: Mapping[str, Any]) -> None:
        """Gives values to parameters, whether or not they are on show."""
        self._remember_edits()
        self._edited |= {(each.name, each.default): values[each.name] for each in parameters}
        self.set_values(self._remembered(self._parameters))

    def values(self) -> dict[str, Any]:
        return {each.name: _read(each, self.controls[each.name]) for each in self._parameters}

    def set_values(self, values: Mapping[str, Any]) -> None:
        for name in values.keys() & self.controls.keys():
            with QSignalBlocker(self.controls[name]):
                _write(self.controls[name], values[name])

    def show_problem(self, name: str, message: str) -> None:
        """Put the message right below the control."""
        self._layout.takeRow(self.problem)
        row: Any = self._layout.getWidgetPosition(self.controls[name])
        self._layout.insertRow(row[0] + 1, self.problem)
        self.problem.say(self._why_invalid(name) or message, "error")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling past a control must not change it."""
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget):
            event.ignore()
            return not watched.hasFocus()
        return False

    def _add_row(self, text: str, control: QWidget) -> None:
        if isinstance(control, QCheckBox):
            control.setText(menu_text(text))
            self._layout.addRow(control)
            return
        name = AlignedLabel(text) if self._aligned else label(text)
        name.setBuddy(control)
        name.setToolTip(control.toolTip())
        self._layout.addRow(name, control)

    def _why_invalid(self, name: str) -> str:
        """As the engine would say it, but with "it" for a keyword that the form never shows."""
        parameter = next(each for each in self._parameters if each.name == name)
        value = self.values()[name]
        try:
            if isinstance(self.controls[name], QLineEdit | QSpinBox):
                replace(parameter, name="it").check(value)
        except SettingsError as error:
            return str(error)
        return ""

    def _remember_edits(self) -> None:
        values = self.values()
        self._edited |= {(each.name, each.default): values[each.name] for each in self._parameters}

    def _remembered(self, parameters: Sequence[Parameter]) -> dict[str, Any]:
        return {e.name: self._edited.get((e.name, e.default), e.default) for e in parameters}

    def _control(self, parameter: Parameter) -> QWidget:
        optional = parameter.default is None
        if parameter.kind is bool and not optional:
            box = QCheckBox()
            box.toggled.connect(self.changed)
            return box
        if isinstance(parameter, ChoiceOrFile):
            either = _ChoiceOrFileBox(parameter)
            either.chosen.connect(self.changed)
            return either
        if parameter.kind is bool or parameter.choices:
            choices = parameter.choices or ((True, "On"), (False, "Off"))
            combo = chooser(letters=6)
            for value, words in ((None, AUTOMATIC),) * optional + choices:
                combo.addItem(words, value)
            combo.currentIndexChanged.connect(self.changed)
            return combo
        if parameter.kind is int:
            spin = QSpinBox()
            lowest = math.ceil(max(parameter.minimum, -_LARGEST)) - optional
            spin.setRange(lowest, int(min(parameter.maximum, _LARGEST)))
            spin.setSpecialValueText(AUTOMATIC if optional else "")
            spin.setMinimumWidth(60)
            spin.valueChanged.connect(self.changed)
            return spin
        # Not a spin box: a real number may be 1e-6 or 1e6, and must not be rounded.
        edit = QLineEdit(placeholderText=AUTOMATIC if optional else "")
        edit.textChanged.connect(self.changed)
        return edit


class SettingsForm(ParameterForm):
    """A method's settings: the few that matter most, with the rest folded away."""

    def __init__(self) -> None:
        self._n_main = 0
        self.more = disclosure_button()  # the owner places it
        self.more.setToolTip("Settings that seldom need changing")
        super().__init__()
        self.more.toggled.connect(self._fold)
        self.changed.connect(self._fold)

    def set_method(self, method: Method) -> None:
        self._n_main = method.main_settings
        self.set_parameters(method.parameters)

    def set_values(self, values: Mapping[str, Any]) -> None:
        super().set_values(values)
        self._fold()

    def show_problem(self, name: str, message: str) -> None:
        if self.controls[name].isHidden():
            self.more.setChecked(True)
        super().show_problem(name, message)

    def _fold(self) -> None:
        rest, values = self._parameters[self._n_main :], self.values()
        is_open = self.more.isChecked()
        for each in rest:
            self._layout.setRowVisible(self.controls[each.name], is_open)
        closed = f"▸ {counted(len(rest), 'more setting')}"
        if changed := sum(values[each.name] != each.default for each in rest):
            closed += f", {changed} changed"
        self.more.setText("▾ Fewer settings" if is_open else closed)
        self.more.setVisible(bool(rest))


class _ChoiceOrFileBox(QComboBox):
    """Its last entry asks for a file, which then becomes an entry of its own."""

    chosen = Signal()

    def __init__(self, parameter: ChoiceOrFile) -> None:
        super().__init__()
        self.value: str = parameter.default
        for value, words in parameter.choices:
            self.addItem(words, value)
        self.addItem(f"Your own {parameter.suffix} file…")
        title, kind = f"Choose the {parameter.label.lower()}", f"Files (*{parameter.suffix})"
        self._ask = partial(ask_for_file, self, title, None, self._choose, kind)
        self.activated.connect(self._take)

    def set_value(self, value: str) -> None:
        if self.findData(value) < 0:
            self.insertItem(self.count() - 1, Path(value).name, value)
        self.value = value
        self.setCurrentIndex(self.findData(value))

    def _take(self) -> None:
        if self.currentData() is None:
            self.set_value(self.value)
            self._ask()
        else:
            self._choose(self.currentData())

    def _choose(self, value: str | Path) -> None:
        self.set_value(str(value))
        self.chosen.emit()


def _read(parameter: Parameter, control: QWidget) -> Any:
    if isinstance(control, QCheckBox):
        return control.isChecked()
    if isinstance(control, QComboBox):
        return control.currentData()
    if isinstance(control, QSpinBox):
        automatic = parameter.default is None and control.value() == control.minimum()
        return None if automatic else control.value()
    assert isinstance(control, QLineEdit)
    text = control.text().strip()
    if not text and parameter.default is None:
        return None
    if parameter.kind is str:
        return text
    if parameter.kind is object:
        return parameter.parsed(text)
    return _read_number(text)


def _read_number(text: str) -> float | str:
    """A decimal comma is allowed. Text that is no clear number is left for the check to refuse."""
    whole, comma, decimals = text.partition(",")
    if comma and len(decimals) == 3 and whole.strip("0"):
        return text  # 1,000 could be one or a thousand
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text


def _write(control: QWidget, value: Any) -> None:
    if isinstance(control, QCheckBox):
        control.setChecked(value)
    elif isinstance(control, _ChoiceOrFileBox):
        control.set_value(str(value))
    elif isinstance(control, QComboBox):
        control.setCurrentIndex(max(0, control.findData(value)))
    elif isinstance(control, QSpinBox):
        control.setValue(control.minimum() if value is None else value)
    elif isinstance(control, QLineEdit):
        text = "" if value is None else str(value)
        control.setText(text.removesuffix(".0") if isinstance(value, float) else text)
