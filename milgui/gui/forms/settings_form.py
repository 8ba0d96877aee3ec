"""A method's settings: the few that matter most, with the rest folded away."""

from collections.abc import Mapping
from typing import Any

from engine.methods.contract.method import Method
from milgui.gui.state.wording import counted
from milgui.gui.widgets.basics import disclosure_button
from .parameter_form import ParameterForm


class SettingsForm(ParameterForm):
    def __init__(self) -> None:
        self._main = 0
        self.more = disclosure_button()  # the owner places it
        self.more.setToolTip("Settings that seldom need changing")
        super().__init__()
        self.more.toggled.connect(self._fold)
        self.changed.connect(self._fold)

    def set_method(self, method: Method) -> None:
        self._main = method.main_settings
        self.set_parameters(method.parameters)

    def set_values(self, values: Mapping[str, Any]) -> None:
        super().set_values(values)
        self._fold()

    def show_problem(self, name: str, message: str) -> None:
        if self.controls[name].isHidden():
            self.more.setChecked(True)
        super().show_problem(name, message)

    def _fold(self) -> None:
        rest, values = self._parameters[self._main :], self.values()
        is_open = self.more.isChecked()
        for each in rest:
            self._layout.setRowVisible(self.controls[each.name], is_open)
        closed = f"▸ {counted(len(rest), 'more setting')}"
        if changed := sum(values[each.name] != each.default for each in rest):
            closed += f", {changed} changed"
        self.more.setText("▾ Fewer settings" if is_open else closed)
        self.more.setVisible(bool(rest))
