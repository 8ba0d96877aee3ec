"""`Survival`: its folds, scores and tests."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from engine.data.bags import BagSet
from engine.data.outcomes import are_outcomes, outcomes, times_and_events
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.paired import (
    Comparison,
    PairedTest,
    RunPair,
)
from engine.targets.scoring.bootstrap import Bootstrap, Interval, widen_zero_width_interval
from engine.targets.scoring.tested import Repeat, Tested, group_means
from engine.targets.target import Outputs, Target, TargetKind
from engine.targets.task import CHANCE_DEVIATIONS, COLUMN_DEVIATIONS, PredictionTask
from .reporter import SurvivalReporter
from .risk_groups import is_high
from .scores import (
    C_INDEX,
    SurvivalScores,
    concordance_of,
    score_survival,
    weighted_survival_scores,
)
from .target import SurvivalTarget

_LEAST_C_ALONE = 0.57  # for a column to count as predicting the label
_FEW_EVENTS = 10

FEW_EVENTS = NoticeKind(
    "few_events", "Few bags have an event ({count}), so any score on them is rough."
)
C_OF_GUESSING = NoticeKind(
    "c_of_guessing", "This run is no better than chance: random risks could give such a C.{advice}"
)


@dataclass(frozen=True)
class Survival(PredictionTask):
    name = "survival"
    title = "Survival"
    kind = TargetKind.SURVIVAL
    target_type = SurvivalTarget
    reporter = SurvivalReporter()
    headline_scores = (C_INDEX,)
    main_score = C_INDEX
    telling_score = C_INDEX
    guessing_notices = (C_OF_GUESSING,)

    def __post_init__(self) -> None:
        if self.positive_label is not None:
            raise SettingsError("Survival has no positive class.", "positive_label")

    @classmethod
    def is_suggested_by(cls, data: BagSet) -> bool:
        return are_outcomes(data.labels)

    @classmethod
    def is_possible_for(cls, data: BagSet) -> bool:
        return are_outcomes(data.labels)

    def label_notices(self, data: BagSet) -> Iterator[str]:
        _, events = times_and_events(() if data.labels is None else data.labels)
        if events.sum() < _FEW_EVENTS:
            yield FEW_EVENTS(count=int(events.sum()))

    def label_totals(self, labels: Array) -> tuple[Array, list[int]]:
        """The counts of events and of censored bags are true, and the longest time roughly so."""
        times, events = times_and_events(labels)
        longest, n_events = float(f"{times.max():.2g}"), int(events.sum())
        totals = outcomes([0, longest, longest], [True, True, False])
        return totals, [1, n_events - 1, len(labels) - n_events]

    def most_folds(self, data: BagSet) -> int:
        _, events = times_and_events(() if data.labels is None else data.labels[data.labelled])
        return int(np.bincount(events, minlength=1).max())

    def too_many_folds(self, folds: int, most: int) -> str:
        return (
            f"{folds} folds need at least {folds} events or {folds} censored bags, but there are "
            f"only {most}. Use fewer folds, or leave-one-out."
        )

    def fold_notices(self, data: BagSet, n_folds: int) -> tuple[str, ...]:
        return tuple(self.label_notices(data))

    def scores(self, tested: Tested) -> SurvivalScores:
        return score_survival(tested)

    def weighted_scores(self, repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        return weighted_survival_scores(repeat, draws)

    def intervals_of(
        self, tested: Tested, draws: Bootstrap, weighted: Mapping[str, Floats]
    ) -> dict[str, Interval]:
        trials = len(np.unique(draws.blocks[cast(SurvivalTarget, tested.truth).events]))
        found = draws.intervals(weighted)
        return {name: widen_zero_width_interval(each, trials) for name, each in found.items()}

    def scores_within(self, repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
        return {C_INDEX.name: concordance_of(repeat, values).weighted(draws)}

    def group_truth(self, truth: Target, groups: Ints) -> Target:
        return cast(SurvivalTarget, truth).of_groups(groups)

    def group_answers(
        self, answers: Answers, groups: Ints, outputs: Outputs, thresholds: Floats | None
    ) -> Answers:
        return outputs.answers(group_means(answers.scores, groups))

    def compare(self, pair: RunPair) -> Comparison:
        first, second = pair.first, pair.second
        differ = is_high(first.answers.predictions) != is_high(second.answers.predictions)
        counts = first.bags[differ], 0, 0
        regrouped = f"They put {differ.sum():,} of {len(differ):,} bags in different risk groups"
        regrouped += pair.sentence_end
        if found := pair.comparison(
            C_INDEX.name, "C", pair.t_test(C_INDEX.name), counts, regrouped
        ):
            return found
        summary = f"{regrouped} Too few bags have an event for a test."
        return Comparison(None, None, None, None, *counts, summary)

    def paired_test(self, pair: RunPair, score: str) -> PairedTest | None:
        return pair.t_test(score) or pair.bootstrap_test(score)

    def column_predicts_label(self, alone: Tested) -> bool:
        value, deviation = _c_and_chance_deviation(alone)
        return value > max(_LEAST_C_ALONE, 0.5 + COLUMN_DEVIATIONS * deviation)

    def guessing_notice(self, tested: Tested, *, trades_accuracy: bool) -> NoticeKind | None:
        value, deviation = _c_and_chance_deviation(tested)
        return C_OF_GUESSING if value <= 0.5 + CHANCE_DEVIATIONS * deviation else None

    def why_unknown(self, label: Any) -> str:
        return f"The label {label!r} is no time with an event"


def _c_and_chance_deviation(tested: Tested) -> tuple[float, float]:
    """Means over the repeats."""
    found = [(concordance_of(each), tested.units[each.rows]) for each in tested.each_repeat()]
    value, deviation = np.mean([(c.value, c.chance_deviation(units)) for c, units in found], axis=0)
    return float(value), float(deviation)
