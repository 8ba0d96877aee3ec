"""The Results tab: scores, the confusion matrix, and each classified bag with its votes."""

import numpy as np
from PySide6.QtWidgets import QCheckBox, QSplitter

from engine.arrays import Bools, Ints
from engine.evaluation.result import Result

from .bag_table import BagTable, Column, label_column, name_column
from .confusion_view import ConfusionView
from .parts import GAP, Card, Line, Notice, Page, Tile, label, tile_row
from .session import Session
from .wording import count, counted, duration, job_settings, job_title, percent

MOST_VOTE_COLUMNS = 3


class ResultsView(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(
            "No results yet", "Press Run. The scores and each bag's votes will appear here."
        )
        self._session = session
        self.heading, self.settings = Line(role="heading"), label(role="small", wrap=True)
        self.accuracy, self.balanced = Tile("Accuracy"), Tile("Balanced accuracy")
        self.auc, self.classified = Tile("AUC"), Tile("Bags classified")
        self.summary, self.warnings = Notice(), Notice()
        self.confusion = ConfusionView(session)
        self.table = BagTable(session, "Classified bags")
        self.only_errors = QCheckBox("Only errors")
        self.only_errors.toggled.connect(self._filter)
        bags = Card("Classified bags")
        bags.header.addWidget(self.only_errors)
        bags.body.addWidget(self.table)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=GAP)
        self._splitter.addWidget(bags)
        self._splitter.addWidget(self.confusion)
        tiles = tile_row([self.accuracy, self.balanced, self.auc, self.classified])
        for widget in (self.heading, self.settings, tiles, self.summary, self.warnings):
            self.body.addWidget(widget)
        self.body.addWidget(self._splitter, 1)
        session.run_changed.connect(self._refresh)

    def _refresh(self) -> None:
        run = self._session.run
        self.set_filled(run is not None)
        if run is None:
            return
        result = run.result
        self.heading.setText(f"Run {run.number}: {job_title(result.job)}")
        self.settings.setText(job_settings(result.job))
        self.warnings.say("\n".join(result.warnings), "warning")
        self.summary.say(_about_one_bag(result) if len(result.bags) == 1 else "")
        self._show_scores(result)
        self.confusion.setVisible(result.scores is not None)
        self.confusion.show_result(result)
        self._splitter.setSizes([640, 360] if len(result.classes) <= 5 else [400, 600])
        self.table.fill(result.bags, _columns(result))
        self.only_errors.setVisible(result.scores is not None)
        self._filter()

    def _show_scores(self, result: Result) -> None:
        self.classified.set(count(len(result.bags)), f"in {duration(result.seconds)}")
        scores = result.scores
        if scores is None:
            for tile in (self.accuracy, self.balanced, self.auc):
                tile.set("–", "no labels to compare")
            return
        right = f"{count(scores.confusion.trace())} of {count(scores.confusion.sum())} right"
        repeats = len(result.repeats)
        self.accuracy.set(
            percent(scores.accuracy), right if repeats == 1 else f"mean of {repeats} repeats"
        )
        self.balanced.set(percent(scores.balanced_accuracy), "mean over the classes")
        if scores.auc is None:
            self.auc.set("–", "needs two classes")
        elif len(result.classes) == 2:
            self.auc.set(f"{scores.auc:.3f}", f"positive class: {_positive(result)}")
        else:
            self.auc.set(f"{scores.auc:.3f}", "one against the rest")

    def _filter(self) -> None:
        if run := self._session.run:
            wanted = self.only_errors.isChecked() and run.result.scores is not None
            self.table.rows.keep(_wrong(run.result) if wanted else None)


def _positive(result: Result) -> str:
    return str(result.classes.values[result.classes.positive])


def _wrong(result: Result) -> Bools:
    return np.asarray((result.truth >= 0) & (result.truth != result.answers.codes))


def _about_one_bag(result: Result) -> str:
    answers, known = result.answers, result.labels[0]
    text = f"Bag {result.ids[0]} is predicted to be {answers.predictions[0]}"
    if answers.votes is not None and answers.votes.any():
        total = counted(int(answers.votes.sum()), "vote")
        text += f", with {answers.votes[0, answers.codes[0]]} of {total}"
    text += "." if known is None else f". Its label is {known}."
    return f"{text} One bag says little about accuracy: leave-one-out scores them all."


def _columns(result: Result) -> list[Column]:
    answers, wrong, names = result.answers, _wrong(result), result.classes.values
    columns = [
        name_column(result.queried, result.bags),
        label_column(result.queried, result.bags),
        Column(
            "Predicted",
            answers.codes,
            lambda row: f"{names[answers.codes[row]]}{' ✗' if wrong[row] else ''}",
            "✗ marks a prediction that differs from the label",
            wrong,
        ),
    ]
    if answers.votes is not None:
        columns += _vote_columns(answers.votes, [str(name) for name in names])
    binary = len(names) == 2
    shown = result.classes.positive if binary else answers.codes
    scores = answers.probabilities[np.arange(len(result.bags)), shown]
    about = f"the positive class, {_positive(result)}" if binary else "the predicted class"
    meaning = "The uncalibrated probability of" if answers.votes is None else "The vote share of"
    return [
        *columns,
        Column("Score", scores, lambda row: f"{scores[row]:.2f}", f"{meaning} {about}"),
    ]


def _vote_columns(votes: Ints, names: list[str]) -> list[Column]:
    meaning = "Each reference and each citer has one vote."

    def one_class(code: int) -> Column:
        return Column(
            f"Votes {names[code]}", votes[:, code], lambda row: str(votes[row, code]), meaning
        )

    def all_classes(row: int) -> str:
        ranked = np.argsort(-votes[row], kind="stable")[: np.count_nonzero(votes[row])]
        return ", ".join(f"{votes[row, code]} for {names[code]}" for code in ranked) or "none"

    if len(names) <= MOST_VOTE_COLUMNS:
        return [one_class(code) for code in range(len(names))]
    return [Column("Votes", votes.max(axis=1), all_classes, meaning, wordy=True)]
