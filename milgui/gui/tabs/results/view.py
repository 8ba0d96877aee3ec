"""The Results tab: a run's scores, warnings and bags. Its task's panel supplies the rest."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QSplitter, QTabWidget, QWidget

from engine.evaluation.job import Job
from engine.evaluation.result import Result
from engine.evaluation.score_warnings import suggests_auto
from engine.exports.breakdowns import within_scores
from engine.targets.registry import DEFAULT_TASK
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.state.meanings import MEANINGS, WITHIN
from milgui.gui.state.session import Session
from milgui.gui.state.wording import (
    count,
    job_settings,
    job_title,
    setting_words,
    tooltip,
)
from milgui.gui.targets.answer import answer
from milgui.gui.targets.registry import VIEWS, view_of
from milgui.gui.widgets.basics import (
    Card,
    Line,
    Notice,
    Offer,
    Page,
    Tile,
    action_button,
    note,
    tile_row,
)
from milgui.gui.widgets.layout import GAP, hbox
from milgui.gui.widgets.tables import BagTable, TextTable
from .bag_columns import result_columns
from .breakdown_view import BreakdownView
from .top_instances import TopInstances

_LEAST_WIDTH = 640  # of the table and the plot beside it together; a wider table scrolls


class ResultsView(Page):
    def __init__(
        self, session: Session, run: QAction, auto: QAction, next_runs: Callable[[Job], list[Offer]]
    ) -> None:
        advice = "Press Run. The scores and each bag's prediction will appear here."
        super().__init__("No results yet", advice, action_button(run, "primary"))
        self._session, self._run_auto = session, (auto.iconText(), auto.trigger)
        self._next_runs = next_runs
        self.heading, self.settings = Line(role="heading"), note()
        self.panels = {name: view.results_panel(session) for name, view in VIEWS.items()}
        self.panel = self.panels[DEFAULT_TASK.name]  # that of the run on show
        self.more_scores = note()
        self.within, self.within_interval = Tile(), Line(role="small")
        self.within.explain(WITHIN)
        self.within.body.insertWidget(2, self.within_interval)
        self.summary, self.doubts = Notice(offer_beside=True), Notice(brief=True)
        self.warnings = Notice(offer_beside=True, brief=True)
        self.table = BagTable(session, "Classified bags")
        self.table.chosen.connect(self.table.explain)
        self.table.when_empty = "No bag was predicted wrongly."
        self.only_errors = QCheckBox("Only errors")
        self.only_errors.toggled.connect(self._show_only_errors)
        self.score_note = Line(role="small")
        self.top_instances = TopInstances(session)
        self.top_instances.changed.connect(self._refresh)
        self.top_instances.failed.connect(lambda text: self.warnings.say(text, "error"))
        footer = hbox((self.score_note, 1), self.top_instances)
        bags = Card(
            "Classified bags",
            self.table,
            self.top_instances.gallery,
            footer,
            controls=[self.only_errors],
        )
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=GAP)
        self._splitter.addWidget(bags)
        self.breakdown = BreakdownView()
        self.choices = TextTable("Tuned settings")
        self._choices_card = Card(
            "The settings that each fold chose, without seeing its test bags", self.choices
        )
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("Pages of the results")
        self.pages.tabBar().setExpanding(False)
        self.pages.setProperty("role", "pages")
        self.pages.addTab(self._splitter, "Bags")
        for panel in self.panels.values():
            for title, page in panel.pages.items():
                self.pages.addTab(page, title)
        self.pages.addTab(self._choices_card, "Tuned settings")
        self.pages.addTab(self.breakdown, "Breakdown")
        self.pages.currentChanged.connect(self._show_page)
        self._within_row = tile_row(self.within)
        tiles = [(panel.headline, panel.width_in_headline) for panel in self.panels.values()]
        headline = hbox(*tiles, (self._within_row, 1))
        self.add(self.heading, self.settings, self.summary, headline, self.doubts)
        self.add(self.more_scores, self.warnings, (self.pages, 1))
        session.run_changed.connect(self._refresh)

    def _refresh(self) -> None:
        run = self._session.run
        self.set_filled(run is not None)
        if run is None:
            return
        result = run.result
        self.panel = self.panels[result.task.name]
        self.heading.setText(f"Run {run.number}: {job_title(result.job)}")
        self.settings.setText(job_settings(result.job))
        self.settings.setVisible(bool(self.settings.text()))
        self._show_warnings(result)
        blend = result.blend
        about_one = answer(result) if len(result.bags) == 1 else ""
        offers = self._next_runs(result.job)
        self.summary.say(f"{about_one} {blend.sentence if blend else ''}".strip(), "info", *offers)
        self._show_scores(result, run.optimistic)
        self._offer_pages(result)
        self._show_beside_the_table(result)
        self.table.fill(result.bags, result_columns(result) + self.top_instances.columns)
        taken = sum(each.minimumSizeHint().width() for each in self._plots if not each.isHidden())
        self.table.setMinimumWidth(min(self.table.least_width(), max(_LEAST_WIDTH - taken, 0)))
        self.score_note.setText(view_of(result.task).footnote(result))
        self.only_errors.setVisible(self.panel.wrong(result) is not None)
        self._show_only_errors()

    def _show_warnings(self, result: Result) -> None:
        doubts = result.doubts
        self.doubts.say("\n".join(map(without_flags, doubts)), "error")
        others = "\n".join(without_flags(each) for each in result.warnings if each not in doubts)
        self.warnings.say(others, "warning", self._run_auto if suggests_auto(result) else None)

    def _show_within(self, result: Result) -> None:
        """The score within the values of a column, such as a site, that alone predicts the label.

        The first such column has a tile. Any others are in the line below the tiles.
        """
        found = within_scores(result) if len(result.bags) > 1 else []
        self._within_row.setVisible(bool(found))
        for title, value, interval in found[:1]:
            self.within.set(value, "comparing like with like", title)
            self.within.explain(WITHIN)
            self.within_interval.setText(f"95%: {interval}")
            self.within_interval.setVisible(bool(interval))

    def _show_scores(self, result: Result, optimistic: bool) -> None:
        for panel in self.panels.values():  # one bag's scores would be all or nothing
            panel.headline.setVisible(panel is self.panel and len(result.bags) > 1)
        self.panel.show_scores(result, optimistic=optimistic)
        self._show_within(result)
        within = [
            f"{title} {value} ({interval})" if interval else f"{title} {value}"
            for title, value, interval in within_scores(result)[1:]
        ]
        lines = self.panel.more_scores(result, within, optimistic=optimistic)
        self.more_scores.setText("\n".join(filter(None, lines)))
        self.more_scores.setVisible(any(lines))
        titles = [e.title for e in result.task.headline_scores if e.name not in self.panel.tiles]
        meanings = "\n".join(f"{title}: {MEANINGS[title]}" for title in titles)
        self.more_scores.setToolTip(tooltip(meanings) if meanings else "")

    def _offer_pages(self, result: Result) -> None:
        wanted: list[QWidget] = [self._splitter]
        if any(result.chosen):
            wanted.append(self._choices_card)
        if len(result.bags) > 1 and result.scores:
            wanted += self.panel.pages.values()
        if len(result.bags) > 1 and (result.by or result.group_scores):
            wanted.append(self.breakdown)
        if self.pages.currentWidget() not in wanted:
            self.pages.setCurrentIndex(0)
        for place in range(self.pages.count()):
            self.pages.setTabVisible(place, self.pages.widget(place) in wanted)
        self.pages.tabBar().setVisible(len(wanted) > 1)
        self._show_page()

    def _show_beside_the_table(self, result: Result) -> None:
        plot, table_width, plot_width = self.panel.beside_the_table(result) or (None, 1, 0)
        if plot is not None:
            self._splitter.addWidget(plot)
        for each in self._plots:
            each.setVisible(each is plot)
        self._splitter.setSizes([table_width, *[plot_width] * len(self._plots)])

    @property
    def _plots(self) -> list[QWidget]:
        """All that have stood beside the table. At most one is on show."""
        plots = map(self._splitter.widget, range(1, self._splitter.count()))
        return [each for each in plots if each is not None]

    def _show_page(self) -> None:
        """Only the page in sight is filled: curves take a while for many bags."""
        run = self._session.run
        page: Any = self.pages.currentWidget()
        if run is None:
            return
        if page is self.breakdown or page in self.panel.pages.values():
            page.show_result(run.result)
        elif page is self._choices_card and run.result.chosen:
            titles, rows = _choices(run.result)
            self.choices.show_rows(titles, rows, wordy=len(titles))

    def _show_only_errors(self) -> None:
        if run := self._session.run:
            wrong = self.panel.wrong(run.result) if self.only_errors.isChecked() else None
            self.table.rows.keep(wrong)


def _choices(result: Result) -> tuple[list[str], list[list[str]]]:
    """The titles and rows of a table of what the folds chose, the commonest first."""
    method = result.job.declaration
    tuned = [each for each in method.parameters if each.name in result.chosen[0]]
    tally = Counter(tuple(choice.get(each.name) for each in tuned) for choice in result.chosen)
    return ["Folds", *(each.label for each in tuned)], [
        [count(folds)]
        + [setting_words(method, p.name, value) for p, value in zip(tuned, values, strict=True)]
        for values, folds in tally.most_common()
    ]
