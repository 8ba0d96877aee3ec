"""Labels that are measured numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Self

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import UNKNOWN, read_numbers
from engine.data.matrices import LARGEST_VALUE
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.targets.answers import Answers
from engine.targets.classes.target import Classes, ClassTarget
from engine.targets.goals import Goal, NetworkGoal, Values
from engine.targets.target import Outputs, Target, training_labels
from .margin import margin_from
from .scores import r2_of


class NumberAnswers(Answers):
    """The one column of `scores` holds the predictions. There are no probabilities."""

    @property
    def predictions(self) -> Array:
        return self.scores[:, 0]

    @property
    def encoded_predictions(self) -> Array:
        return self.predictions

    def running_total(self, labels: Array) -> float:
        """The sum of the errors' sizes."""
        return float(np.abs(self.predictions - labels.astype(np.float64)).sum())

    def over(self, classes: Array) -> Answers:
        return self


class NumberOutput(Outputs):
    """A model's single decision value is its prediction."""

    answers_type = NumberAnswers

    def answers(self, decisions: Floats) -> Answers:
        n_bags = len(decisions)
        codes, no_probabilities = np.zeros(n_bags, np.int64), np.empty((n_bags, 0))
        return NumberAnswers(self.values, codes, no_probabilities, decisions)

    def answers_from_means(self, means: Floats) -> Answers:
        return self.answers(means)


# Exports and the window show this name, as what an instance's score speaks for.
NUMBER_OUTPUT = NumberOutput(np.array(["a higher value"]), 0)


@dataclass(frozen=True, eq=False)
class NumberTarget(Target):
    """Folds are not stratified, so every labelled bag has the code 0."""

    numbers: Floats  # NaN where unknown

    outputs_type = NumberOutput
    goal_type = Values

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Self:
        return cls(NUMBER_OUTPUT, np.where(np.isnan(numbers), UNKNOWN, 0), numbers)

    @classmethod
    def of(cls, labels: Any, positive_label: Any = None) -> Self:
        return cls.of_numbers(_checked_numbers(training_labels(labels)))

    @classmethod
    def of_tested(cls, outputs: Outputs, labels: list[Any], codes: Ints | None = None) -> Self:
        target = cls.of_numbers(read_numbers(labels))
        return target if codes is None else replace(target, codes=codes)

    @classmethod
    def count_outputs(cls, bags: BagSet) -> int:
        return 1

    def arrays(self) -> dict[str, Array]:
        return {"numbers": self.numbers}

    def from_arrays(self, take: Callable[..., Array], n_bags: int) -> Self:
        return self.of_numbers(take("numbers", n_bags))

    def __getitem__(self, bags: Ints) -> Self:
        return type(self)(self.outputs, self.codes[bags], self.numbers[bags])

    def with_unknown(self, before: Ints) -> Self:
        return self.of_numbers(np.insert(self.numbers, before, np.nan))

    @property
    def labels(self) -> Array:
        return self.numbers

    def as_classes(self) -> Target:
        """The lower and the upper half of the bags."""
        median = np.median(self.numbers)
        upper = self.numbers > median if self.numbers.max() > median else self.numbers == median
        return ClassTarget(Classes(np.arange(2), 1), upper.astype(np.int64))

    def as_class_codes(self, outputs: Ints) -> Ints:
        return np.ones_like(outputs)

    def class_names(self) -> Array:
        return np.where(self.as_classes().codes, "high", "low")

    def as_matrix(self) -> Floats:
        return self.numbers[:, None]

    def for_machines(self) -> list[Goal]:
        return [self._standardised()]

    def for_networks(self, *, balanced: bool) -> NetworkGoal:
        standardised, mean, unit = self._standardised()
        wanted = standardised.astype(np.float32)[:, None].copy()
        return NetworkGoal(wanted, half_squared_error, mean, unit)

    def _standardised(self) -> Values:
        mean, deviation = float(self.numbers.mean()), float(self.numbers.std())
        return Values((self.numbers - mean) / (deviation or 1), mean, deviation)

    def merit(self, answers: Answers) -> float:
        return r2_of(self.numbers, answers.predictions)

    def score_decisions(self, decisions: Floats) -> float:
        return r2_of(self.numbers, decisions[:, 0])

    def score_uncertainty(self, score: float, least: float) -> float:
        # A mean of n squared errors is off by about √(2 / n) of itself.
        return max(1 - score, 1e-9) * (least + float(np.sqrt(2 / len(self))))

    def main_score(self, repeats: Sequence[Array]) -> float:
        known = self.codes != UNKNOWN
        return fmean(r2_of(self.numbers[known], predicted[known]) for predicted in repeats)

    @property
    def can_be_scored(self) -> bool:
        return self[np.flatnonzero(self.codes != UNKNOWN)].varies

    def prediction_margin(
        self, cross_validate: Callable[[], Answers | None], units: Ints
    ) -> float | None:
        answers = cross_validate()
        return None if answers is None else margin_from(self.numbers, answers.predictions, units)


def half_squared_error(outputs: Array, wanted: Array) -> tuple[float, Array]:
    return float(np.square(outputs - wanted).sum() / 2), outputs - wanted


def _checked_numbers(labels: Array) -> Floats:
    numbers = read_numbers(labels.tolist())
    if odd := labels[np.isnan(numbers)][:1].tolist():
        raise SettingsError(
            f"Regression needs labels that are numbers within ±{LARGEST_VALUE:g}, "
            f"but one is {str(odd[0])!r}.",
            "task",
        )
    return numbers
