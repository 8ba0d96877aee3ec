"""Each bag's top instance, as columns of the Results table that are worked out on request."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from engine.inspection.run_scores import top_instances
from engine.runtime.arrays import Array
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue
from milgui.gui.state.session import Session
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.gallery import Exhibit, Gallery
from milgui.gui.widgets.plots.drawing import term

_MOST_IN_GALLERY = 16
_TITLE = "Top instances"
_MEANING = "The instance with the highest score in its bag, by the model that classified the bag."
_FACT_MEANING = "The top instance’s value in this column of the data."
_SCORE_MEANING = "How strongly the top instance speaks for the class. It is not the bag’s score."


class TopInstances(QCheckBox):
    """It is unticked for each new run, since finding the instances fits every fold again."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(_TITLE)
        self.setToolTip(_MEANING)
        self._session = session
        self.tasks = TaskQueue(self)
        self.columns: list[Column] = []
        self.gallery = Gallery("The top instances of the selected bags")  # the tab places it
        self._positions, self._scores = np.empty(0, np.int64), np.empty(0)
        self.toggled.connect(self._find)
        self.changed.connect(self._show_gallery)
        session.selection_changed.connect(self._show_gallery)
        self.tasks.changed.connect(self._show_state)
        session.run_changed.connect(partial(self.setChecked, False))

    def set_paused(self, paused: bool) -> None:
        """While a run is being timed, which this search would slow down."""
        self.setEnabled(not paused)
        if paused:
            self.tasks.stop()

    def _find(self, wanted: bool) -> None:
        if wanted and (run := self._session.run):
            work = partial(top_instances, run.result)
            self.tasks.start(_TITLE, lambda monitor: work(monitor=monitor), self._show, self._fail)
            return
        self.tasks.stop()
        if self.columns:
            self.columns = []
            self.changed.emit()

    def _show_state(self) -> None:
        self.setText("Finding…" if self.tasks.busy else _TITLE)
        if not self.tasks.busy and not self.columns:
            self.setChecked(False)

    def _show(self, found: dict[str, Array]) -> None:
        classes = found.pop("score_for", None)
        self._positions, self._scores = found["position"] - 1, found["score"]
        self.columns = [
            value_column("Top instance", _sortable(found.pop("instance")), str, _MEANING),
            value_column("Instance score", found.pop("score"), term, _SCORE_MEANING),
            *(
                value_column(name, _sortable(values), str, _FACT_MEANING, wordy=True)
                for name, values in found.items()
                if name not in ("position", "instance_label")
            ),
        ]
        if classes is not None:
            meaning = "The class that the top instance speaks for: the bag’s predicted one"
            self.columns.insert(2, value_column("For", _sortable(classes), str, meaning))
        self.changed.emit()

    def _show_gallery(self) -> None:
        """Of the selected bags, or else of all, the highest scores first."""
        if not self.columns or (run := self._session.run) is None:
            self.gallery.show_exhibits(())
            return
        data, bags = run.result.queried, run.result.bags
        places = np.argsort(-self._scores, kind="stable")
        if (selected := np.isin(bags[places], self._session.selection)).any():
            places = places[selected]
        rows = data.offsets[bags] + self._positions
        self.gallery.show_exhibits(
            [
                Exhibit(data, int(rows[at]), f"{data.ids[bags[at]]}\n{term(self._scores[at])}")
                for at in places[:_MOST_IN_GALLERY]
            ]
        )

    def _fail(self, error: BaseException) -> None:
        self.failed.emit(explain(error))


def _sortable(values: Array) -> Array:
    """NumPy cannot sort a mix of text and None."""
    if values.dtype != object:
        return values
    return np.array(["" if each is None else str(each) for each in values])
