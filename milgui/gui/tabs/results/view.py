"""The Results tab: scores, curves, the confusion matrix, and each bag with its votes."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QSplitter, QTabWidget, QWidget

from engine.evaluation.job import Job
from engine.evaluation.result import Result
from engine.evaluation.score_warnings import at_threshold, suggests_auto
from engine.exports.breakdowns import within_scores
from engine.exports.score_words import coverage, headlines, interval_text, threshold_text
from engine.runtime.arrays import Bools
from engine.targets.classes.reporter import ClassReporter, positive_text
from engine.targets.numbers.scores import NumberScores
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.state.answer import answer
from milgui.gui.state.meanings import MEANINGS, WITHIN
from milgui.gui.state.session import Session
from milgui.gui.state.wording import (
    count,
    duration,
    job_settings,
    job_title,
    percent,
    setting_words,
    spread_note,
    tooltip,
)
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
from milgui.gui.widgets.layout import GAP, SPACE, hbox, vbox
from milgui.gui.widgets.tables import BagTable, TextTable
from .bag_columns import footnote, positive_name, result_columns
from .breakdown_view import BreakdownView
from .confusion_view import ConfusionView
from .curves_view import CurvesView, ReliabilityView
from .number_views import NumberTiles, PredictedPlot
from .score_views import ClassScores
from .top_instances import TopInstances

_MOST_TABLE_WIDTH = 500  # that it may insist on; a wider table scrolls


class ResultsView(Page):
    def __init__(
        self, session: Session, run: QAction, auto: QAction, next_runs: Callable[[Job], list[Offer]]
    ) -> None:
        advice = "Press Run. The scores and each bag's prediction will appear here."
        super().__init__("No results yet", advice, action_button(run, "primary"))
        self._session, self._run_auto = session, (auto.iconText(), auto.trigger)
        self._next_runs = next_runs
        self.heading, self.settings = Line(role="heading"), note()
        self.accuracy, self.balanced = Tile("Accuracy"), Tile("Balanced accuracy")
        self.auc, self.classified = Tile("AUC"), Tile("Bags classified")
        self.baseline = Tile("Majority baseline")
        self._scored = {
            "accuracy": self.accuracy,
            "balanced_accuracy": self.balanced,
            "auc": self.auc,
        }
        self.intervals = {name: Line(role="small") for name in self._scored}
        for name, line in self.intervals.items():
            self._scored[name].body.insertWidget(2, line)
        self.baseline.add(SPACE)
        self.more_scores = note()
        others = ("Sensitivity", "Specificity", "Brier score")
        self.more_scores.setToolTip(
            tooltip("\n".join(f"{each}: {MEANINGS[each]}" for each in others))
        )
        self.within, self.within_interval = Tile(), Line(role="small")
        self.within.explain(WITHIN)
        self.within.body.insertWidget(2, self.within_interval)
        self.summary, self.doubts = Notice(offer_beside=True), Notice(brief=True)
        self.warnings = Notice(offer_beside=True, brief=True)
        self.confusion = ConfusionView(session)
        self.table = BagTable(session, "Classified bags")
        self.table.chosen.connect(self.table.explain)
        self.table.when_empty = "No bag was predicted wrongly."
        self.only_errors = QCheckBox("Only errors")
        self.only_errors.toggled.connect(self._filter)
        self.score_note = Line(role="small")
        self.top_instances = TopInstances(session)
        self.top_instances.changed.connect(self._refresh)
        self.top_instances.failed.connect(lambda text: self.warnings.say(text, "error"))
        footer = hbox((self.score_note, 1), self.top_instances)
        bags = Card("Classified bags", self.table, footer, controls=[self.only_errors])
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=GAP)
        self._splitter.addWidget(bags)
        self._splitter.addWidget(self.confusion)
        self.classes, self.curves = ClassScores(), CurvesView(session)
        self.reliability, self.breakdown = ReliabilityView(), BreakdownView()
        self.curves.dragged.connect(lambda: self._mark(optimistic=True))
        self.curves.dropped.connect(self._use_threshold)
        self.choices = TextTable("Tuned settings")
        self._choices_card = Card("What the folds chose, each without its test bags", self.choices)
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("Pages of the results")
        self.pages.setProperty("role", "pages")
        self.pages.addTab(self._splitter, "Bags")
        self.pages.addTab(self.classes, "Classes")
        self.pages.addTab(self.curves, "Curves")
        self.pages.addTab(self._choices_card, "Tuned settings")
        self.pages.addTab(self.reliability, "Reliability")
        self.pages.addTab(self.breakdown, "Breakdown")
        self.pages.currentChanged.connect(self._show_page)
        self._class_tiles, self.numbers = QWidget(), NumberTiles()
        tiles = tile_row(self.accuracy, self.balanced, self.auc, self.baseline, self.classified)
        vbox(tiles, on=self._class_tiles)
        self.predicted: PredictedPlot | None = None  # made on first use, since plots slow the start
        self._within_row = tile_row(self.within)
        headline = hbox((self._class_tiles, 3), (self.numbers, 4), (self._within_row, 1))
        self.add(self.heading, self.settings, self.summary, headline, self.doubts)
        self.add(self.more_scores, self.warnings, (self.pages, 1))
        session.run_changed.connect(self._refresh)

    def _refresh(self) -> None:
        run = self._session.run
        self.set_filled(run is not None)
        if run is None:
            return
        result = run.result
        self.heading.setText(f"Run {run.number}: {job_title(result.job)}")
        self.settings.setText(job_settings(result.job))
        self.settings.setVisible(bool(self.settings.text()))
        self._show_warnings(result)
        blend = result.blend
        about_one = answer(result) if len(result.bags) == 1 else ""
        offers = self._next_runs(result.job)
        self.summary.say(f"{about_one} {blend.sentence if blend else ''}".strip(), "info", *offers)
        self._show_scores(result, run.optimistic)
        scored = result.class_scores is not None and len(result.bags) > 1
        self._show_within(result)
        has_breakdown = len(result.bags) > 1 and bool(result.by or result.group_scores)
        wanted = (True, scored, scored, any(result.chosen), scored, has_breakdown)
        if not wanted[self.pages.currentIndex()]:
            self.pages.setCurrentIndex(0)
        for place, shown in enumerate(wanted):
            self.pages.setTabVisible(place, shown)
        self.pages.tabBar().setVisible(sum(wanted) > 1)
        self._show_page()
        self.confusion.setVisible(scored)
        self.confusion.show_result(result)
        self._show_predicted(result)
        self._splitter.setSizes([660, 340, 560] if len(result.classes) <= 5 else [400, 600, 0])
        self.table.fill(result.bags, result_columns(result) + self.top_instances.columns)
        self.table.setMinimumWidth(min(self.table.least_width(), _MOST_TABLE_WIDTH))
        self.score_note.setText(footnote(result))
        self.only_errors.setVisible(result.class_scores is not None)
        self._filter()

    def _show_warnings(self, result: Result) -> None:
        doubts = result.doubts
        self.doubts.say("\n".join(map(without_flags, doubts)), "error")
        others = "\n".join(without_flags(each) for each in result.warnings if each not in doubts)
        self.warnings.say(others, "warning", self._run_auto if suggests_auto(result) else None)

    def _show_within(self, result: Result) -> None:
        """The first has a tile. Any others are in the line below the tiles."""
        found = within_scores(result) if len(result.bags) > 1 else []
        self._within_row.setVisible(bool(found))
        if found:  # a fifth tile would cut the intervals short
            self.baseline.hide()
        for title, value, interval in found[:1]:
            self.within.set(value, "like against like", title)
            self.within.explain(WITHIN)
            self.within_interval.setText(f"95%: {interval}")
            self.within_interval.setVisible(bool(interval))

    def _show_predicted(self, result: Result) -> None:
        wanted = isinstance(result.scores, NumberScores)
        if wanted:
            self.predicted = self.predicted or PredictedPlot(self._session)
            self._splitter.addWidget(self.predicted)
            self.predicted.show_result(result)
        if self.predicted:
            self.predicted.setVisible(wanted)

    def _show_scores(self, result: Result, optimistic: bool) -> None:
        self.classified.set(count(len(result.bags)), f"in {duration(result.seconds)}")
        is_one = len(result.bags) == 1  # whose scores would be all or nothing
        self._class_tiles.setVisible(not result.job.is_regression and not is_one)
        self.numbers.setVisible(result.job.is_regression and not is_one)
        if result.job.is_regression:
            self.numbers.show_result(result)
        scores = result.class_scores
        self.baseline.setVisible(scores is not None)
        self.classified.setVisible(self.baseline.isHidden())
        self._mark(optimistic=optimistic)
        for name, line in self.intervals.items():
            line.setText(f"95%: {interval_text(result, name)}")
            line.setVisible(name in result.intervals)
        self.more_scores.setText(_more_scores(result, optimistic))
        self.more_scores.setVisible(bool(self.more_scores.text()))
        if scores is None:
            for tile in (self.accuracy, self.balanced, self.auc):
                tile.set("–", "no labels to compare")
            return
        self.baseline.set(percent(scores.baseline), "the commonest class")
        right = f"{count(scores.confusion.trace())} of {count(scores.confusion.sum())} right"
        self.accuracy.set(percent(scores.accuracy), right)
        self.balanced.set(percent(scores.balanced_accuracy), "mean over the classes")
        if scores.auc is None:
            self.auc.set("–", "only one class was tested")
        elif result.classes.positive_is_arbitrary:
            self.auc.set(f"{scores.auc:.3f}", "the same for either class")
        elif len(result.classes) == 2:
            self.auc.set(f"{scores.auc:.3f}", f"positive class: {positive_name(result)}")
        else:
            self.auc.set(f"{scores.auc:.3f}", "one against the rest")
        spread = scores.spread
        for tile in (self.accuracy, self.balanced, self.auc):
            tile.explain(f"{coverage(result)} {spread_note(spread)}")
        if spread:
            over = f"over the {spread.over}"
            self.accuracy.remark.setText(f"± {spread.accuracy * 100:.1f} {over}")
            self.balanced.remark.setText(f"± {spread.balanced_accuracy * 100:.1f} {over}")
            if spread.auc is not None:
                self.auc.remark.setText(f"± {spread.auc:.3f} {over}")

    def _mark(self, *, optimistic: bool) -> None:
        self.accuracy.title.setText("Accuracy: optimistic" if optimistic else "Accuracy")
        self.balanced.title.setText("Balanced: optimistic" if optimistic else "Balanced accuracy")

    def _use_threshold(self, threshold: float) -> None:
        if run := self._session.run:
            self._session.record_dragged(at_threshold(run.result, threshold))

    def _show_page(self) -> None:
        """Only the page in sight is filled: curves take a while for many bags."""
        run, page = self._session.run, self.pages.currentWidget()
        if run is None:
            return
        if page is self.classes:
            self.classes.show_result(run.result)
        elif page is self.curves:
            self.curves.show_result(run.result)
        elif page is self.breakdown:
            self.breakdown.show_result(run.result)
        elif page is self.reliability:
            self.reliability.show_result(run.result)
        elif page is self._choices_card and run.result.chosen:
            titles, rows = _choices(run.result)
            self.choices.show_rows(titles, rows, wordy=len(titles))

    def _filter(self) -> None:
        if run := self._session.run:
            wanted = self.only_errors.isChecked() and run.result.class_scores is not None
            self.table.rows.keep(_wrong(run.result) if wanted else None)


def _more_scores(result: Result, optimistic: bool) -> str:
    """Those that have no tile, and what the intervals cover."""
    parts = [
        f"{each.title} {each.text} ({each.interval})"
        for each in headlines(result)
        if each.interval
        and each.name not in ClassReporter.essential_scores
        and not result.job.is_regression
    ]
    parts += [f"Threshold {text}" for text in [threshold_text(result)] if text]
    if result.classes.positive_is_arbitrary and parts:
        parts.append(f"Positive class: {positive_text(result.classes)}")
    within = within_scores(result)
    if within and result.class_scores:  # whose tile takes the place of the baseline's
        parts.append(f"Majority baseline {percent(result.class_scores.baseline)}")
    parts += [
        f"{title} {value} ({interval})" if interval else f"{title} {value}"
        for title, value, interval in within[1:]
    ]
    mark = "Optimistic: " * (optimistic and bool(parts))
    if optimistic and result.job.is_regression:
        mark = "These scores are optimistic."
    auc = "AUC is the area under the ROC curve. " * ("auc" in result.intervals)
    return "\n".join(filter(None, (mark + "  ·  ".join(parts), auc + coverage(result))))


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


def _wrong(result: Result) -> Bools:
    return np.asarray((result.truth >= 0) & (result.truth != result.answers.codes))
