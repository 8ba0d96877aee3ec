"""The Study tab: a table of methods by data sets, with its tests and ranks."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QComboBox, QMenu, QTabWidget

from engine.documents import Diagram
from engine.evaluation.study.design import Cell
from engine.evaluation.study.standings import MEASURES, Standings, scores_in, standings
from engine.exports.score_words import interval_text
from engine.exports.study.diagram import READING, rank_diagram
from engine.exports.study.table import DOUBT_MARK, StudyTable, study_table
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.session import Session
from milgui.gui.state.wording import duration
from milgui.gui.widgets.basics import (
    Card,
    Notice,
    Page,
    action_button,
    chooser,
    label,
    menu_button,
    note,
)
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.layout import SPACE, hbox
from milgui.gui.widgets.tables import TextTable
from .evaluation_form import EvaluationForm
from .rank_canvas import RankCanvas

_NOT_APPLIED = (
    "The table is still that of the earlier evaluation. Run study sets its cells aside, and Undo "
    "brings them back."
)


class StudyView(Page):
    opened = Signal(object)  # the Result of a cell that was clicked
    rename_requested = Signal(object)  # the Entry of a row

    def __init__(
        self, session: Session, begin: QAction, run: QAction, menus: Mapping[QMenu, str]
    ) -> None:
        """`menus` has the purpose of each."""
        super().__init__(
            "Compare methods over several data sets",
            "A study runs every method on every data set, with the same folds, and tests which "
            "differences are more than chance. Its table is ready for a paper.",
            action_button(begin, "primary"),
        )
        self._session = session
        self._running: tuple[str, str] | None = None
        self._standings: Standings | None = None
        self.tasks = TaskQueue(self, Policy.INTERACTIVE)
        self.run_button = action_button(run, "primary")
        self.menu_buttons = [menu_button(*each) for each in menus.items()]
        self.score, self.baseline = chooser("Show a score"), chooser("Baseline")
        self.score.setPlaceholderText("No scores yet")
        self.baseline.setToolTip("The method that each other one is tested against")
        self.evaluation, self.not_applied = EvaluationForm(session), Notice()
        self.notice = Notice(closable=True)
        self.table, self.legend = TextTable("Methods by data sets"), note()
        self.table.narrowest_words = 15.7  # a title's settings tell the rows apart
        self.table.when_empty = "Add a method."
        self.doubts = Notice(brief=True)
        self.table_card = Card("", (self.table, 1), self.doubts, self.legend)
        self.findings, self.canvas, self.reading = label(wrap=True), RankCanvas(), note(READING)
        ranks = Card("Do the methods differ over all the data sets?", self.findings)
        ranks.add((self.canvas, 100), self.reading, SPACE)
        self.pages = QTabWidget()
        self.pages.setProperty("role", "pages")
        self.pages.tabBar().setAccessibleName("Pages of the study")
        self.pages.addTab(self.table_card, "Table")
        self.pages.addTab(ranks, "Ranks")
        choices = (label("Show"), (self.score, 2), label("Baseline"), (self.baseline, 2))
        self.add(hbox(*self.menu_buttons, SPACE, self.run_button), self.evaluation)
        self.add(self.not_applied, self.notice, hbox(*choices), (self.pages, 1))
        self.table.clicked.connect(self._open)
        self.table.doubleClicked.connect(self._request_renaming)
        self.table.chosen.connect(self._open)
        self.table.chosen.connect(self._request_renaming)
        for box in (self.score, self.baseline):
            box.currentIndexChanged.connect(self._refresh)
        session.study_changed.connect(self._refresh)

    @property
    def standings(self) -> Standings:
        """By the score and the baseline that are chosen."""
        study = self._session.study
        _offer(self.score, {name: MEASURES[name] for name in scores_in(study)})
        _offer(self.baseline, study.titles)
        return standings(study, self.score.currentData(), self.baseline.currentData())

    def show_running(self, place: tuple[str, str] | None) -> None:
        """`place` has the names of the cell that is running."""
        self._running = place
        self._refresh()

    def show_whether_applied(self, is_applied: bool) -> None:
        """Whether the table's cells were run with the evaluation that the controls show."""
        self.not_applied.say("" if is_applied else _NOT_APPLIED)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        study = self._session.study
        self.tasks.stop()
        self._standings = None
        self.set_filled(bool(study.data or study.entries))
        if not self.isVisible():
            return
        if not study.entries:
            self._show(StudyTable("", ["Method", *(e.name for e in study.data)], [], [], [], []))
            return
        found = self._standings = self.standings
        self._show(study_table(found, tested=False))
        # The tests wait for the end, or they would slow the cell that is being timed.
        if study.results and not self._running:
            self.tasks.start(
                "Testing the differences",
                lambda _: (study_table(found), rank_diagram(found)),
                lambda both: self._show(*both),
                lambda error: self.notice.say(explain(error), "error"),
            )

    def _show(self, shown: StudyTable, diagram: Diagram | None = None) -> None:
        columns = [self._column(shown, place) for place in range(len(shown.header))]
        self.table.fill(np.arange(len(shown.rows)), columns)
        has_run = bool(self._session.study.cells)
        self.table_card.title.setText(shown.caption if has_run else "Nothing has been run yet")
        self.doubts.say("\n".join(e for e in shown.legend if e.startswith(DOUBT_MARK)), "error")
        legend = [line for line in shown.legend if not line.startswith(DOUBT_MARK)]
        self.legend.setText(" ".join([*self._hints(), *legend, *shown.findings[:1]]))
        self.findings.setText("\n".join(shown.findings) or "The ranks show once the study has run.")
        self.canvas.show_diagram(diagram)
        self.reading.setVisible(diagram is not None)

    def _column(self, shown: StudyTable, place: int) -> Column:
        texts = [row[place] for row in shown.rows]
        words = [each.words for each in texts]
        for row in range(len(words)):
            if self._running and self._place(row, place) == self._running:
                words[row] = "running…"
        return value_column(
            shown.header[place],
            np.array(words, object),
            wordy=place == 0,
            figures=True,
            tip=partial(self._tip, words, place),
            bold=np.array([each.is_best for each in texts]) if place else None,
        )

    def _hints(self) -> Iterator[str]:
        study = self._session.study
        if study.results:
            yield "Click a cell to open its run."
        if study.entries and not self._running:
            yield "Double-click a method to rename it."
        if len(study.cells) < len(study.data) * len(study.entries) and not self._running:
            yield "Run study fills the empty cells."

    def _place(self, row: int, column: int) -> tuple[str, str] | None:
        study = self._session.study
        if 0 < column <= len(study.data) and row < len(study.entries):
            return study.data[column - 1].name, study.entries[row].name
        return None

    def _cell(self, row: int, column: int) -> Cell:
        return self._session.study.cells.get(self._place(row, column) or ("", ""), Cell())

    def _tip(self, words: list[str], column: int, row: int) -> str:
        if column == 0:
            return self._session.study.entries[row].titled()  # also if it was renamed
        cell, found, place = self._cell(row, column), self._standings, self._place(row, column)
        if not (cell.result and found and place):
            return cell.error or words[row]
        lines = [f"Took {duration(cell.result.seconds)}."]
        if interval := interval_text(cell.result, found.score):
            lines.append(f"95% interval: {interval}")
        if not (self._running or self.tasks.busy) and (duel := found.duels.get(place)):
            lines.append(
                f"Against {found.baseline.title}: corrected p = {duel.corrected_p_value:.3g}"
            )
        warnings = dict.fromkeys([*cell.result.doubts, *cell.result.warnings[:3]])
        return "\n".join([*lines, *map(without_flags, warnings)])

    def _request_renaming(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self.rename_requested.emit(self._session.study.entries[index.row()])

    def _open(self, index: QModelIndex) -> None:
        cell = self._cell(index.row(), index.column())
        self.notice.say(cell.error, "warning")
        if cell.result:
            self.opened.emit(cell.result)


def _offer(box: QComboBox, titles: Mapping[str, str]) -> None:
    """What was chosen stays so, if it is still on offer."""
    listed = [(box.itemData(at), box.itemText(at)) for at in range(box.count())]
    if list(titles.items()) != listed:
        chosen = box.currentData()
        with QSignalBlocker(box):
            box.clear()
            for name, title in titles.items():
                box.addItem(title, name)
            box.setCurrentIndex(max(0, box.findData(chosen)))
