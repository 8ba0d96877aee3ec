"""The scores of predicted risks. Harrell's C is worked out in each repeat, and then averaged."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from engine.runtime.arrays import Floats, Ints
from engine.targets.scoring.bootstrap import Bootstrap
from engine.targets.scoring.score import Scale, Score
from engine.targets.scoring.tested import (
    Repeat,
    Tested,
    deviation,
    mean_over_repeats,
    spread_samples,
    value_or_none,
)
from .concordance import Concordance
from .risk_groups import LogRank, RiskGroup, log_rank, risk_groups
from .target import SurvivalTarget

C_INDEX = Score("c_index", "Harrell’s C", Scale.DECIMAL)


@dataclass(frozen=True)
class SurvivalSpread:
    """As `Spread`. None where fewer than two folds or repeats have the score."""

    over: str
    c_index: float | None


@dataclass(frozen=True, eq=False)
class SurvivalScores:
    """How well the predicted risks put the bags in order.

    Attributes
    ----------
    c_index : float or None
        Harrell's C: 1 is perfect, and 0.5 is chance. None if no scored bag outlasts an event.
    events, censored : int
        Counts of the scored bags.
    spread : object or None
        The standard deviation of C. None unless the job has several folds.
    risk_groups : tuple of RiskGroup
        Those with a risk of up to 0 and above it, in the first repeat. An empty one is left out.
    log_rank : LogRank or None
        Between those two.
    """

    c_index: float | None
    events: int
    censored: int
    spread: SurvivalSpread | None
    _tested: Tested = field(repr=False)

    @cached_property
    def risk_groups(self) -> tuple[RiskGroup, ...]:
        return risk_groups(self._tested)

    @cached_property
    def log_rank(self) -> LogRank | None:
        return log_rank(self.risk_groups, of_cross_validation=self._tested.is_cross_validation)


def score_survival(tested: Tested) -> SurvivalScores:
    means = mean_over_repeats(weighted_survival_scores, tested, Bootstrap.plain(len(tested)))
    over, samples = spread_samples(tested)
    spread = SurvivalSpread(over, deviation([concordance_of(each).value for each in samples]))
    events = int(cast(SurvivalTarget, tested.truth).events.sum())
    c_index = value_or_none(means, C_INDEX.name)
    return SurvivalScores(
        c_index, events, len(tested) - events, spread if samples else None, tested
    )


def weighted_survival_scores(repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
    return {C_INDEX.name: concordance_of(repeat).weighted(draws)}


def concordance_of(repeat: Repeat, values: Ints | None = None) -> Concordance:
    truth, risks = cast(SurvivalTarget, repeat.truth), repeat.answers.predictions
    return Concordance.of_folds(truth.times, truth.events, risks, repeat.folds, values)
