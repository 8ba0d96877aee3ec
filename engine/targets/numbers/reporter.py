"""A regression in words, tables and figures."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import number_text, read_numbers
from engine.data.stand_in import is_stand_in
from engine.documents import Part, ScatterFigure
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.targets.answers import Answers
from engine.targets.reporter import Columns, Reporter, ShownLabels
from engine.targets.run import Run
from .scores import MAE, RMSE
from .target import NUMBER_OUTPUT

PREDICTED_TITLE, PREDICTED_AXES = "Predicted against label", ("Label", "Predicted")


@dataclass(frozen=True, eq=False)
class ShownNumbers(ShownLabels):
    """The two groups are the higher half of the labels, and then the lower."""

    numbers: Floats  # this and the next are NaN where there is none
    predictions: Floats

    @property
    def wrong(self) -> Bools:
        return np.zeros(len(self.codes), bool)

    @property
    def sort_keys(self) -> Array:
        return self.numbers

    def label(self, bag: int) -> str:
        return f"{self.numbers[bag]:g}"

    def prediction(self, bag: int) -> str:
        return number_text(self.predictions[bag])

    def output_name(self, code: int) -> str:
        return str(NUMBER_OUTPUT.values[0])


class NumberReporter(Reporter):
    what_was_done = "Each bag’s value was predicted"

    def describe_labels(self, data: BagSet) -> tuple[str, str]:
        low, high = np.sort(read_numbers(data.class_counts()))[[0, -1]]
        about = "about " if is_stand_in(data) else ""
        return "Labels", f"numbers from {about}{low:g} to {high:g}"

    def shown_labels(
        self, training: BagSet, own: Array | None, n_bags: int, run: Run | None, tested: Ints
    ) -> ShownLabels:
        numbers, predictions = np.full((2, n_bags), np.nan)
        if own is not None:
            numbers[: len(own)] = read_numbers(own)
        if run is not None:
            numbers[tested], predictions[tested] = run.target.labels, run.answers.predictions
        middle = np.nanmedian(read_numbers(() if training.labels is None else training.labels))

        def half(values: Floats) -> Ints:
            return np.where(np.isnan(values), -1, values <= middle)

        names = f"Above {middle:.4g}", f"Up to {middle:.4g}"
        return ShownNumbers(names, half(numbers), half(predictions), numbers, predictions)

    def prediction_text(self, prediction: Any) -> str:
        return number_text(prediction)

    def export_columns(self, run: Run, answers: Answers) -> Columns:
        errors = answers.predictions - run.target.labels
        return [("error", [None if np.isnan(error) else error for error in errors])]

    def baseline(self, run: Run) -> tuple[str, str]:
        rmse, mae = RMSE.text(run.scores.baseline_rmse), MAE.text(run.scores.baseline_mae)
        return "Predicting the mean", f"R² 0, RMSE {rmse}, MAE {mae}"

    def json_scores(self, run: Run) -> dict[str, Any]:
        return asdict(run.scores)

    def export_scores(self, run: Run) -> Iterator[list[Any]]:
        yield ["baseline_rmse", None, run.scores.baseline_rmse]
        yield ["baseline_mae", None, run.scores.baseline_mae]

    def report_sections(self, run: Run) -> Iterator[Part]:
        yield predicted_figure(run)

    def findings(self, run: Run) -> dict[str, str]:
        return {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "spearman": "Spearman correlation"}


def predicted_figure(run: Run) -> ScatterFigure:
    """A dot for each bag whose label is known."""
    known = run.truth >= 0
    labels, predictions = run.target.labels[known], run.answers.predictions[known]
    return ScatterFigure(PREDICTED_TITLE, PREDICTED_AXES, labels, predictions)
