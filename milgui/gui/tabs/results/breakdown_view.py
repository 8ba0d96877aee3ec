"""The scores for each value of a bag column, and with one answer for each group."""

from PySide6.QtWidgets import QScrollArea

from engine.evaluation.result import Result
from engine.exports.breakdowns import score_tables
from milgui.gui.widgets.basics import Card, fill_scroll_area, note
from milgui.gui.widgets.layout import SPACE
from milgui.gui.widgets.tables import TextTable

_MOST_ROWS_IN_SIGHT = 12


class BreakdownView(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Scores by column and by group")
        self.tables: dict[str, TextTable] = {}  # by title

    def show_result(self, result: Result) -> None:
        self.tables, cards = {}, []
        for each in score_tables(result):
            table = self.tables[each.title] = TextTable(each.title)
            table.show_rows(each.header, each.rows)
            table.fit_height(min(len(each.rows), _MOST_ROWS_IN_SIGHT))
            cards.append(Card(each.title, table, note(each.explanation)))
        fill_scroll_area(self, *cards, SPACE)
