"""The columns of the table of classified bags."""

import numpy as np

from engine.evaluation.result import Result
from engine.exports.score_words import interval_texts
from milgui.gui.state.meanings import MEANINGS
from milgui.gui.targets.registry import prediction_column, view_of
from milgui.gui.widgets.columns import Column, group_column, label_column, name_column, value_column


def result_columns(result: Result) -> list[Column]:
    columns = [
        name_column(result.queried, result.bags),
        label_column(result.queried, result.bags),
        prediction_column("Predicted", result, result.bags),
        *_new_bag_columns(result),
        *view_of(result.task).detail_columns(result),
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
