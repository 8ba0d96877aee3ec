"""The columns of the table of classified bags."""

import numpy as np

from engine.evaluation.result import Result
from engine.exports.score_words import interval_texts
from engine.runtime.arrays import Ints
from engine.targets.classes.reporter import value_name
from milgui.gui.state.bag_scores import bag_scores, score_figure
from milgui.gui.state.meanings import MEANINGS
from milgui.gui.widgets.columns import (
    Column,
    group_column,
    label_column,
    name_column,
    prediction_column,
    value_column,
)
from milgui.gui.widgets.plots.drawing import term

MOST_VOTE_COLUMNS = 3
_ERROR = "Error is the prediction minus the label."


def footnote(result: Result) -> str:
    if result.job.is_regression:
        return _ERROR * bool(result.scores)
    return "Double-click a bag to see why."


def positive_name(result: Result) -> str:
    return str(result.classes.values[result.classes.positive])


def _scored_class(result: Result) -> str:
    if result.classes.positive_is_arbitrary:
        return f"“{positive_name(result)}”"
    binary = len(result.classes) == 2
    return f"the positive class, “{positive_name(result)}”" if binary else "the predicted class"


def result_columns(result: Result) -> list[Column]:
    columns = [
        name_column(result.queried, result.bags),
        label_column(result.queried, result.bags),
        prediction_column("Predicted", result, result.bags),
        *_new_bag_columns(result),
        *(_error_columns if result.job.is_regression else _support_columns)(result),
    ]
    if result.queried.groups is not None:
        columns.append(group_column(result.queried, result.bags))
    return columns


def _new_bag_columns(result: Result) -> list[Column]:
    columns = []
    if result.prediction_intervals is not None:
        title, texts = "90% interval", interval_texts(result)
        columns.append(
            Column(title, result.answers.predictions, texts.__getitem__, MEANINGS[title])
        )
    if (flags := result.unfamiliar) is not None:
        words = np.where(flags, "yes", "no")
        columns.append(
            value_column("Unfamiliar", words, str, MEANINGS["Unfamiliar"], flagged=flags)
        )
    return columns


def _error_columns(result: Result) -> list[Column]:
    errors = result.answers.predictions - result.numbers

    def text(row: int) -> str:
        return "–" if np.isnan(errors[row]) else term(errors[row])

    sizes = np.nan_to_num(np.abs(errors), nan=-1)
    return [Column("Error", sizes, text, f"{_ERROR} It sorts by size.")] * bool(result.scores)


def _support_columns(result: Result) -> list[Column]:
    answers, names = result.answers, result.classes.values
    columns = [] if answers.votes is None else _vote_columns(answers.votes, list(map(str, names)))
    meaning = "The uncalibrated score for" if answers.votes is None else "The vote share of"
    meaning = "The calibrated probability of" if result.job.calibrate else meaning
    about = f"for {positive_name(result)}" if len(names) == 2 else "of prediction"
    title = f"{value_name(result)}\n{about}"
    meaning += f" {_scored_class(result)}, from 0 to 1"
    return [*columns, value_column(title, bag_scores(result), score_figure, meaning)]


def _vote_columns(votes: Ints, names: list[str]) -> list[Column]:
    meaning = "Each reference and each citer has one vote."

    def all_classes(row: int) -> str:
        ranked = np.argsort(-votes[row], kind="stable")[: np.count_nonzero(votes[row])]
        return ", ".join(f"{votes[row, code]} for {names[code]}" for code in ranked) or "none"

    if len(names) <= MOST_VOTE_COLUMNS:
        return [
            value_column(f"Votes\n{n}", votes[:, code], str, meaning)
            for code, n in enumerate(names)
        ]
    return [Column("Votes", votes.max(axis=1), all_classes, meaning, wordy=True)]
