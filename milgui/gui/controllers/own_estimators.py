"""Adds a user's own estimator to the list of methods, and names plug-ins that failed to load."""

from PySide6.QtCore import Qt

from engine.methods.registry import METHODS
from engine.methods.resolving import resolve_method
from engine.plugins import failures
from engine.runtime.errors import MilError
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.prompts import ask_for_text
from .controller import Context, Controller

_QUESTION = (
    "Name a scikit-learn estimator whose fit and predict take a list of bags, as MODULE:CLASS.\n"
    "The module must be installed, or be a file in the folder that milgui was started in.\n"
    "Its code will be run."
)


class OwnEstimators(Controller):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.add_action = action(self, "Add your own &estimator…", self._ask)
        self._need_data(self.add_action)
        self._session.source_changed.connect(
            self._name_failures, Qt.ConnectionType.SingleShotConnection
        )

    def add(self, name: str) -> None:
        try:
            method = resolve_method(name.strip()).method
        except MilError as error:
            self._notice.say(str(error), "error")
            return
        if method.name not in METHODS:
            METHODS.register(method)
        self._form.method.list_methods(method.name)

    def _ask(self) -> None:
        ask_for_text(self._window, "Add your own estimator", _QUESTION, self.add)

    def _name_failures(self) -> None:
        """Plug-ins are loaded with the first data, which keeps them from slowing the start."""
        if found := failures():
            self._notice.say("\n".join(found), "warning")
