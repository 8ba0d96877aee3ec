"""The columns that show each bag's votes and score."""

import numpy as np

from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from engine.targets.classes.reporter import value_name
from milgui.gui.state.bag_scores import bag_scores, score_figure
from milgui.gui.widgets.columns import Column, value_column

CLASS_VOTES = "class_votes"  # names each column that has one class's votes
MOST_VOTE_COLUMNS = 3
_MOST_LETTERS = 24  # of all the classes' names together, in the titles of their votes


def positive_name(result: Result) -> str:
    return str(result.classes.values[result.classes.positive])


def support_columns(result: Result) -> list[Column]:
    answers, names = result.answers, result.classes.values
    columns = [] if answers.votes is None else _vote_columns(result, answers.votes)
    meaning = "The uncalibrated score for" if answers.votes is None else "The vote share of"
    meaning = "The calibrated probability of" if result.job.calibrate else meaning
    about = f"for {positive_name(result)}" if len(names) == 2 else "of prediction"
    title = f"{value_name(result)}\n{about}"
    meaning += f" {_scored_class(result)}, from 0 to 1"
    return [*columns, value_column(title, bag_scores(result), score_figure, meaning)]


def _scored_class(result: Result) -> str:
    if result.classes.positive_is_arbitrary:
        return f"“{positive_name(result)}”"
    binary = len(result.classes) == 2
    return f"the positive class, “{positive_name(result)}”" if binary else "the predicted class"


def _vote_columns(result: Result, votes: Ints) -> list[Column]:
    """One for each class if their names fit in the titles, or else one for the predicted class."""
    names, predicted = list(map(str, result.classes.values)), result.answers.codes
    meaning = "Each reference and each citer has one vote."
    if len(names) <= MOST_VOTE_COLUMNS and sum(map(len, names)) <= _MOST_LETTERS:
        return [
            value_column(f"Votes\n{name}", votes[:, code], str, meaning, name=CLASS_VOTES)
            for code, name in enumerate(names)
        ]
    own = votes[np.arange(len(votes)), predicted]

    def share(row: int) -> str:
        return f"{own[row]} of {votes[row].sum()}"

    def all_classes(row: int) -> str:
        ranked = np.argsort(-votes[row], kind="stable")[: np.count_nonzero(votes[row])]
        return ", ".join(f"{votes[row, code]} for {names[code]}" for code in ranked) or "none"

    meaning = f"For the predicted class. A cell’s tooltip has those of all classes. {meaning}"
    return [Column("Votes", own, share, meaning, tip=all_classes)]
