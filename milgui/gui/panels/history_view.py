"""The runs so far. Choosing one brings back its data, settings, plots and results."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from milgui.gui.state.doubts import doubt_lines, doubts_of
from milgui.gui.state.session import Run, Session
from milgui.gui.state.wording import (
    counted,
    duration,
    first_prediction,
    job_kind,
    job_settings,
    job_title,
    main_score_of,
    method_name,
    tooltip,
)
from milgui.gui.widgets.basics import Card, label


class HistoryView(Card):
    chosen = Signal(object)  # a Run

    def __init__(self, session: Session) -> None:
        super().__init__("Run history")
        self._session = session
        hint = "Finished runs are listed here. Click one to bring it back."
        self.hint = label(hint, "muted", wrap=True, centred=True)
        self.list = QListWidget()
        self.list.setProperty("role", "flat")
        self.list.setAccessibleName("Run history")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemSelectionChanged.connect(self._choose)
        self.list.itemClicked.connect(self._choose)
        self.list.hide()
        self.add((self.hint, 1), (self.list, 1))
        session.history_changed.connect(self._refresh)
        session.run_changed.connect(self._mark)

    def _refresh(self) -> None:
        self.hint.setVisible(not self._session.history)
        self.list.setVisible(bool(self._session.history))
        with QSignalBlocker(self.list):
            self.list.clear()
            for run in self._session.history:
                item, job = QListWidgetItem(_describe(run)), run.result.job
                lines = [job_title(job), job_settings(job), *doubt_lines([run.result])]
                item.setToolTip(tooltip("\n".join(lines)))
                self.list.addItem(item)
        self._mark()

    def _mark(self) -> None:
        run, history = self._session.run, self._session.history
        with QSignalBlocker(self.list):
            self.list.setCurrentRow(history.index(run) if run in history else -1)

    def _choose(self) -> None:
        for item in self.list.selectedItems():
            self.chosen.emit(self._session.history[self.list.row(item)])


def _describe(run: Run) -> str:
    result, job = run.result, run.result.job
    method = method_name(job)
    outcome = counted(len(result.bags), "bag")
    if result.scores:
        remark = " (optimistic)" if run.optimistic else result.task.reporter.after_main_score
        if doubts_of(result):
            remark = " (optimistic, in doubt)" if run.optimistic else " (in doubt)"
        outcome = main_score_of(result) + remark
    kind = job_kind(job) + ", race" * bool(run.race)
    if len(result.bags) == 1:
        outcome = f"predicted {first_prediction(result)}"
    return (
        f"{run.number}. {method}\n"
        f"    {job.data.name}, {kind}\n    {outcome} in {duration(result.seconds)}"
    )
