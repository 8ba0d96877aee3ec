"""Every run in a table, and a test between any two of them."""

from functools import partial
from itertools import combinations

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QFormLayout

from engine.evaluation.comparison import compare
from engine.evaluation.result import Result
from engine.exports.score_words import OPTIMISTIC_MARK, interval_text, main_score
from engine.runtime.arrays import Ints
from engine.runtime.errors import MilError
from engine.targets.paired import Comparison
from engine.targets.registry import HEADLINE
from milgui.gui.state.doubts import doubt_lines, doubt_mark
from milgui.gui.state.session import Run, Session
from milgui.gui.state.wording import (
    count,
    distance_count,
    duration,
    job_kind,
    job_settings,
    method_name,
    with_spread,
)
from milgui.gui.targets.registry import prediction_column
from milgui.gui.widgets.basics import (
    Card,
    Notice,
    Page,
    action_button,
    chooser,
    label,
    note,
    small_button,
)
from milgui.gui.widgets.columns import label_column, name_column
from milgui.gui.widgets.layout import SPACE, side_by_side
from milgui.gui.widgets.tables import BagTable, TextTable

COLUMNS = (
    "Run",
    "Method",
    "Data",
    "Evaluation",
    "Accuracy",
    "AUC",
    "Distances",
    "Time",
)
MOST_ROWS_IN_SIGHT = 7


class RunsPage(Page):
    restore_requested = Signal(object)  # a Run
    study_requested = Signal(object)  # a Run, whose method and data are to join the study

    def __init__(self, session: Session, run: QAction) -> None:
        super().__init__(
            "No runs to compare yet",
            "Every finished run is listed here. With two on the same bags, you can test whether "
            "one is really better, and see the bags on which they disagree.",
            action_button(run, "primary"),
        )
        self._session = session
        self._listed: list[Run] = []
        self._ready = True
        self.comparison: Comparison | None = None
        self.table, self.footnote = TextTable("Runs", single=True), note()
        self.table.setProperty("role", "rows")
        self.restore_button = small_button(
            "Restore", "Restore the run's data, settings and results", self._restore
        )
        self.remove_button = small_button("Remove", "Remove the run from the history", self._remove)
        self.study_button = small_button(
            "Add to the study",
            "Add the run's method, settings and data to the study",
            lambda: self.study_requested.emit(self._selected_run()),
        )
        self._buttons = (self.restore_button, self.study_button, self.remove_button)
        self.doubts = Notice(brief=True)
        runs = Card("Runs", self.table, self.doubts, self.footnote, controls=self._buttons)

        self.first, self.second = chooser("First run"), chooser("Second run")
        self.test, self.verdict = label(role="title", wrap=True), label(wrap=True)
        self.auc_verdict = label(wrap=True)
        choosers = QFormLayout()
        choosers.addRow("First", self.first)
        choosers.addRow("Second", self.second)
        choosers.setContentsMargins(0, 0, 0, 6)
        test = Card("Is one run better?", choosers, self.test, self.verdict)
        test.add(self.auc_verdict, SPACE)

        self.bags, self.elsewhere = BagTable(session, "Bags on which the runs disagree"), Notice()
        self.select_button = small_button(
            "Select all",
            "Select all these bags in every table and plot",
            lambda: session.select(self.bags.rows.bags),
        )
        self.bags_card = Card(
            "", self.elsewhere, (self.bags, 100), SPACE, controls=[self.select_button]
        )
        self.add(runs, (side_by_side(test, self.bags_card), 1))

        self.table.selectionModel().selectionChanged.connect(self._enable_buttons)
        self.table.activated.connect(self._restore)
        self.table.chosen.connect(self._restore)
        self.first.currentIndexChanged.connect(self._compare)
        self.second.currentIndexChanged.connect(self._compare)
        session.history_changed.connect(self._refresh)
        session.run_changed.connect(self._refresh)

    def set_ready(self, ready: bool) -> None:
        self._ready = ready
        self._enable_buttons()

    def comparison_of(self, run: Run) -> Comparison | None:
        """The comparison in sight, if the run is one of its two."""
        if not (self.comparison and self.isVisible()):
            return None
        places = (self.first.currentIndex(), self.second.currentIndex())
        return self.comparison if run in (self._listed[at] for at in places) else None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        history, shown = self._session.history, self._session.run
        self.set_filled(bool(history))
        if history != self._listed:
            self._list(history)
        if shown in history:
            self.table.selectRow(history.index(shown))
        self._enable_buttons()
        self._compare()

    def _list(self, history: list[Run]) -> None:
        self._listed = history

        def all_settings(row: int) -> str:
            job = history[row].result.job
            return f"{method_name(job)}\n" + job_settings(job).replace("  ·  ", "\n")

        def interval(name: str, row: int) -> str:
            result = history[row].result
            name = main_score(result.job) if name == "accuracy" else name
            ends = interval_text(result, name) or "none"
            return "\n".join([f"95% interval: {ends}", *doubt_lines([result])])

        tips = {title: partial(interval, name) for name, title in HEADLINE.items()}
        rows = [_row(run) for run in history]
        self.table.show_rows(COLUMNS, rows, 4, {"Method": all_settings, **tips})
        self.table.fit_height(min(len(history), MOST_ROWS_IN_SIGHT), spare=12)
        remark = (
            "In brackets are the settings that differ from the defaults. ± is the standard "
            "deviation over the repeats or, with one repeat, over the folds."
        )
        if any(run.optimistic for run in history):
            remark += f" {OPTIMISTIC_MARK}"
        self.footnote.setText(remark)
        self.doubts.say("\n".join(doubt_lines(run.result for run in history)), "error")
        self._offer_runs(history)

    def _offer_runs(self, history: list[Run]) -> None:
        """Fills both choosers, and picks the newest two runs that can be compared."""
        pairs = combinations(range(len(history)), 2)
        newer, older = next(
            (pair for pair in pairs if _on_same_bags(*(history[at].result for at in pair))),
            (0, min(1, len(history) - 1)),
        )
        for box, place in ((self.first, older), (self.second, newer)):
            with QSignalBlocker(box):
                box.clear()
                box.addItems([_name(run) for run in history])
                box.setCurrentIndex(place)

    def _compare(self) -> None:
        self.comparison = None
        self.auc_verdict.clear()
        self._show_bags(None)
        if not self._listed:
            return
        first, second = (self._listed[each.currentIndex()] for each in (self.first, self.second))
        self.test.setText("No test")
        if first is second:
            alone = len(self._listed) == 1
            self.verdict.setText(
                "Make another run first." if alone else "Choose two different runs."
            )
            return
        try:
            comparison = self.comparison = compare(first.result, second.result)
        except MilError as error:
            self.verdict.setText(str(error))
            return
        if comparison.test:
            self.test.setText(comparison.test[0].upper() + comparison.test[1:])
        caution = "".join(
            f"\n\nRun {run.number} is optimistic, and the test cannot allow for that."
            for run in (first, second)
            if run.optimistic
        )
        self.verdict.setText(comparison.summary + caution)
        self.auc_verdict.setText(comparison.auc.summary if comparison.auc else "")
        self._show_bags(comparison.disagreements, first, second)

    def _show_bags(self, bags: Ints | None, *runs: Run) -> None:
        tally = "" if bags is None else f": {count(len(bags))}"
        self.bags_card.title.setText(f"Bags on which they disagree{tally}")
        listable = False
        if bags is None or len(bags) == 0:
            agree = "The runs agree on every bag."
            self.elsewhere.say("Compare two runs to see them here." if bags is None else agree)
        elif not any(run.result.queried is self._session.listed for run in runs):
            # The shared selection refers to the bags on show, which are others.
            restore = (f"Restore run {runs[1].number}", lambda: self._request(runs[1]))
            self.elsewhere.say("These runs are on other bags than those on show.", offer=restore)
        else:
            self.elsewhere.clear()
            listable, data = True, runs[0].result.queried
            columns = [name_column(data, bags), label_column(data, bags)]
            first = "What the run predicted in its first repeat. "
            columns += [prediction_column(f"Run {r.number}", r.result, bags, first) for r in runs]
            self.bags.fill(bags, columns)
        self.bags.setVisible(listable)
        self.select_button.setVisible(listable)

    def _selected_run(self) -> Run | None:
        rows = self.table.selectionModel().selectedRows()
        return self._listed[rows[0].row()] if rows else None

    def _enable_buttons(self) -> None:
        self.elsewhere.offer_button.setEnabled(self._ready)
        for each in self._buttons:
            each.setEnabled(self._ready and self.table.selectionModel().hasSelection())

    def _request(self, run: Run | None) -> None:
        if run and self._ready:
            self.restore_requested.emit(run)

    def _restore(self) -> None:
        self._request(self._selected_run())

    def _remove(self) -> None:
        if run := self._selected_run():
            self._session.remove(run)


def _on_same_bags(first: Result, second: Result) -> bool:
    return first.queried is second.queried and np.array_equal(first.bags, second.bags)


def _name(run: Run) -> str:
    return f"{run.number}. {method_name(run.result.job)}, {job_kind(run.result.job)}"


def _row(run: Run) -> list[str]:
    result, job = run.result, run.result.job
    return [
        str(run.number),
        method_name(job),
        job.data.name,
        job_kind(job),
        "*" * run.optimistic + doubt_mark(result) + with_spread(result),
        with_spread(result, "auc"),
        distance_count(job, result.work),
        duration(result.seconds),
    ]
