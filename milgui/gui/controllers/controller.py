"""What every controller works with."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMainWindow

from engine.data.bags import BagSet
from engine.runtime.errors import MilError
from engine.storage.origin import Origin
from milgui.gui.forms.job_form import JobForm
from milgui.gui.state.session import Session, Source
from milgui.gui.widgets.basics import Notice

Then = Callable[[], object]


class Context(NamedTuple):
    window: QMainWindow
    session: Session
    form: JobForm
    notice: Notice  # for problems, which stay on show
    say: Callable[[str], None]  # in the status bar


class Controller(QObject):
    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._window, self._session, self._form, self._notice, self._say = context

    @property
    def _source(self) -> Source:
        """For commands that are offered only once data is open."""
        assert self._session.source is not None
        return self._session.source

    def _options_of(self, bags: BagSet) -> dict[str, Any]:
        """The load options with which the bags were read."""
        return dict(self._session.origins.get(bags, Origin()).options)

    def _copy_text(self, text_of: Callable[[], str], what: str) -> None:
        try:
            QGuiApplication.clipboard().setText(text_of())
        except MilError as error:
            self._notice.say(f"Nothing was copied. {error}", "error")
        else:
            self._say(f"Copied {what}.")

    def _need_data(self, *actions: QAction) -> None:
        """Disables the actions until data is open."""
        for each in actions:
            each.setEnabled(False)
            self._session.source_changed.connect(partial(each.setEnabled, True))
