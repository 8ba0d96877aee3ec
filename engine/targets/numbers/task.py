"""`Regression`: its folds, scores and tests."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import as_numbers, look_like_numbers, read_numbers
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.paired import (
    Comparison,
    PairedTest,
    RunPair,
)
from engine.targets.scoring.bootstrap import Bootstrap, ratio
from engine.targets.scoring.tested import Repeat, Tested, group_means
from engine.targets.target import Outputs, Target, TargetKind
from engine.targets.task import CHANCE_DEVIATIONS, COLUMN_DEVIATIONS, PredictionTask
from .reporter import NumberReporter
from .scores import NUMBER_SCORES, R2, RMSE, NumberScores, score_numbers, weighted_number_scores
from .target import NUMBER_OUTPUT, NumberTarget

_LEAST_R2_ALONE = 0.1  # for a column to count as predicting the label
AS_NUMBERS = (
    "The labels are numbers with many different values, so they are predicted as numbers "
    "(regression). If they name classes, set the task to classification."
)
R2_OF_GUESSING = NoticeKind(
    "r2_of_guessing", "This run is hardly better than always predicting the mean, or worse.{advice}"
)


@dataclass(frozen=True)
class Regression(PredictionTask):
    name = "regression"
    title = "Regression"
    kind = TargetKind.NUMBERS
    target_type = NumberTarget
    reporter = NumberReporter()
    headline_scores = NUMBER_SCORES
    main_score = R2
    telling_score = R2
    guessing_notices = (R2_OF_GUESSING,)
    notices_if_guessed = (AS_NUMBERS,)

    def __post_init__(self) -> None:
        if self.positive_label is not None:
            raise SettingsError("Regression has no positive class.", "positive_label")

    @classmethod
    def is_suggested_by(cls, data: BagSet) -> bool:
        return look_like_numbers(data.labels)

    @classmethod
    def is_possible_for(cls, data: BagSet) -> bool:
        return as_numbers(data.labels) is not None and len(data.class_counts()) > 2

    def label_notices(self, data: BagSet) -> Iterator[str]:
        yield AS_NUMBERS

    def label_totals(self, labels: Array) -> tuple[Array, list[int]]:
        """The lowest, the median and the highest number."""
        return _rounded_range(labels), [1, len(labels) - 2, 1]

    def most_folds(self, data: BagSet) -> int:
        return int(data.labelled.sum())

    def too_many_folds(self, folds: int, most: int) -> str:
        return f"{folds} folds need as many labelled bags, but there are {most}."

    def scores(self, tested: Tested) -> NumberScores:
        return score_numbers(tested)

    def weighted_scores(self, repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        return weighted_number_scores(repeat, draws)

    def scores_within(self, repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
        """Labels and predictions are each taken as differences from their value's mean."""

        def centred(numbers: Floats) -> Floats:
            means = ratio(np.bincount(values, numbers), np.bincount(values))[values]
            return np.where(np.isclose(numbers, means, rtol=1e-12, atol=0), 0, numbers - means)

        truth = NumberTarget.of_numbers(centred(repeat.truth.labels))
        answers = NUMBER_OUTPUT.answers(centred(repeat.answers.predictions)[:, None])
        scores = weighted_number_scores(replace(repeat, truth=truth, answers=answers), draws)
        return {name: scores[name] for name in ("r2", "spearman")}

    def group_truth(self, truth: Target, groups: Ints) -> Target:
        return NumberTarget.of_numbers(group_means(truth.labels, groups))

    def group_answers(
        self, answers: Answers, groups: Ints, outputs: Outputs, thresholds: Floats | None
    ) -> Answers:
        return outputs.answers(group_means(answers.scores, groups))

    def compare(self, pair: RunPair) -> Comparison:
        first, second = pair.first, pair.second
        scored, numbers = first.truth >= 0, first.target.labels
        ours = np.abs(first.answers.predictions - numbers)[scored]
        theirs = np.abs(second.answers.predictions - numbers)[scored]
        wins, losses = int((ours < theirs).sum()), int((theirs < ours).sum())
        counts = first.bags[first.answers.predictions != second.answers.predictions], wins, losses
        closer = f"The first is closer on {wins:,} bags, and the second on {losses:,}"
        closer += pair.sentence_end
        tested = _t_test(pair, R2.name)
        tested = tested if tested and np.ptp(numbers[scored]) else None
        if found := pair.comparison(R2.name, R2.title, tested, counts, closer):
            return found
        summary = f"{closer} Too few bags have a known label for a test."
        return Comparison(None, None, None, None, *counts, summary)

    def paired_test(self, pair: RunPair, score: str) -> PairedTest | None:
        return _t_test(pair, score) or pair.bootstrap_test(score)

    def column_predicts_label(self, alone: Tested) -> bool:
        r2 = score_numbers(alone).r2
        return r2 is not None and r2 > max(_LEAST_R2_ALONE, _chance_r2(alone, COLUMN_DEVIATIONS))

    def guessing_notice(self, tested: Tested, *, trades_accuracy: bool) -> NoticeKind | None:
        r2 = tested.truth.main_score([each.predictions for each in tested.repeats])
        return R2_OF_GUESSING if r2 <= _chance_r2(tested, CHANCE_DEVIATIONS) else None

    def why_unknown(self, label: Any) -> str:
        return f"The label {label!r} is no number"


def _t_test(pair: RunPair, score: str) -> PairedTest | None:
    """A fold's own R² would be unsteady, so R² and RMSE both go by its mean squared error."""
    if score not in (R2.name, RMSE.name):
        return pair.t_test(score)
    return pair.t_test(RMSE.name, power=2, sign=-1 if score == R2.name else 1)


def _chance_r2(tested: Tested, deviations: float) -> float:
    """The square of a correlation that lies so many standard deviations above 0."""
    return float(deviations**2 / (tested.units.max() + 1))


def _rounded_range(labels: Array) -> Array:
    """To about a hundredth of the range, so that none is a bag's exact value."""
    marks = np.quantile(read_numbers(labels.tolist()), [0, 0.5, 1])
    marks = np.round(marks, 2 - math.floor(math.log10(marks[-1] - marks[0] or 1)))
    return np.asarray(marks.round().astype(labels.dtype) if labels.dtype.kind in "iu" else marks)
