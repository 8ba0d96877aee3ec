"""Labels that are survival times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Self

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import UNKNOWN, as_labels
from engine.data.outcomes import are_outcomes, outcomes, times_and_events
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.runtime.errors import DataError, SettingsError
from engine.runtime.messages import advised
from engine.targets.answers import Answers
from engine.targets.classes.target import Classes, ClassTarget
from engine.targets.goals import Goal, Hazards, NetworkGoal
from engine.targets.numbers.target import NumberAnswers
from engine.targets.target import Outputs, Target, training_labels
from .concordance import Concordance
from .likelihood import PartialLikelihood, batch_loss

# Beside its voters, an average training bag counts this much, so that a risk is always finite.
_AVERAGE_VOTER = 0.25


class RiskAnswers(NumberAnswers):
    """The one column of `scores` holds the risks: log hazards against a typical training bag."""

    def running_total(self, labels: Array) -> float:
        """The C of these bags, times their number. NaN if no two of them can be compared."""
        found = Concordance.of_one_model(*times_and_events(labels), self.predictions)
        return found.value * len(labels)


class RiskOutput(Outputs):
    """A model's single decision value is the risk."""

    answers_type = RiskAnswers

    def answers(self, decisions: Floats) -> Answers:
        codes, no_probabilities = np.zeros(len(decisions), np.int64), np.empty((len(decisions), 0))
        return RiskAnswers(self.values, codes, no_probabilities, decisions)

    def answers_from_means(self, means: Floats) -> Answers:
        return self.answers_from_votes(means, means.mean(axis=0, keepdims=True))

    def answers_from_votes(self, means: Floats, usual: Floats) -> Answers:
        """The voters' events per unit of time, against those of all the training bags."""
        events, times = (_relative(means, usual) + _AVERAGE_VOTER).T
        return self.answers(np.where(usual.all(axis=1), np.log(events / times), 0)[:, None])


# Exports and the window show this name, as what an instance's score speaks for.
RISK_OUTPUT = RiskOutput(np.array(["a higher risk"]), 0)


@dataclass(frozen=True, eq=False)
class SurvivalTarget(Target):
    """Folds share out the events evenly, so a training bag's code says whether it has one."""

    times: Floats  # NaN where unknown
    events: Bools

    outputs_type = RiskOutput
    goal_type = Hazards

    @classmethod
    def of_columns(cls, times: Floats, events: Bools) -> Self:
        return cls(RISK_OUTPUT, np.where(np.isnan(times), UNKNOWN, events), times, events)

    @classmethod
    def of(cls, labels: Any, positive_label: Any = None) -> Self:
        checked = as_labels(labels)
        if checked is not None and not are_outcomes(checked):
            advice = "Name their columns with --time and --event."
            fact = "Survival needs a time and an event for each bag."
            raise SettingsError(advised(fact, "time", advice), "task")
        target = cls.of_columns(*times_and_events(() if checked is None else checked))
        if len(target) and not target.events.any():
            raise DataError(
                f"All {len(target):,} labelled bags are censored. Without a single event, there "
                "is no risk to learn. In the event column, 1 must mean that the event happened."
            )
        if len(target) and not target.varies:
            raise DataError("No bag outlasts another bag’s event, so there is no risk to learn.")
        training_labels(checked)
        return target

    @classmethod
    def of_tested(cls, outputs: Outputs, labels: list[Any], codes: Ints | None = None) -> Self:
        target = cls.of_columns(*times_and_events(labels))
        return replace(target, codes=np.minimum(target.codes, 0) if codes is None else codes)

    @classmethod
    def count_outputs(cls, bags: BagSet) -> int:
        return 1

    def arrays(self) -> dict[str, Array]:
        return {"times": self.times, "events": self.events.astype(np.int64)}

    def from_arrays(self, take: Callable[..., Array], n_bags: int) -> Self:
        events = take("events", n_bags, kind=np.int64, below=2)
        return self.of_columns(*times_and_events(outcomes(take("times", n_bags), events)))

    def __getitem__(self, bags: Ints) -> Self:
        return type(self)(self.outputs, self.codes[bags], self.times[bags], self.events[bags])

    def with_unknown(self, before: Ints) -> Self:
        times, events = np.insert(self.times, before, np.nan), np.insert(self.events, before, False)
        return self.of_columns(times, events)

    def of_groups(self, groups: Ints) -> Self:
        """Each group's outcome. Its code is `UNKNOWN` if its bags differ in that."""
        first = self[np.unique(groups, return_index=True)[1]]
        differs = (self.times != first.times[groups]) | (self.events != first.events[groups])
        return replace(first, codes=np.where(np.bincount(groups, differs) > 0, UNKNOWN, 0))

    @property
    def labels(self) -> Array:
        return outcomes(self.times, self.events)

    @property
    def varies(self) -> bool:
        """Whether any bag outlasts an event."""
        first = self.times[self.events].min(initial=np.inf)
        return bool(((self.times > first) | ((self.times == first) & ~self.events)).any())

    def as_classes(self) -> Target:
        """The half of the bags that fared better than expected, and the half that fared worse."""
        expected = PartialLikelihood(self.times, self.events).at(np.zeros(len(self)))
        excess = -expected.gradient  # events less expected events: the martingale residual
        median = np.median(excess)
        worse = excess > median if excess.max() > median else excess == median
        return ClassTarget(Classes(np.arange(2), 1), worse.astype(np.int64))

    def as_class_codes(self, outputs: Ints) -> Ints:
        return np.ones_like(outputs)

    def class_names(self) -> Array:
        return np.where(self.as_classes().codes, "short survival", "long survival")

    def as_matrix(self) -> Floats:
        """The events and the times. With so few digits, sums of times are exact."""
        return np.column_stack([self.events, self.times.astype(np.float32)]).astype(np.float64)

    def vote_terms(self, voters: Ints, shares: Floats, output: int) -> Floats:
        """A voter's event raises the risk, and its time lowers it."""
        matrix = self.as_matrix()
        usual = matrix.mean(axis=0, keepdims=True)
        relative = _relative(matrix[voters], usual) * usual.all()
        events, times = shares @ relative + _AVERAGE_VOTER
        slope = (
            1 / times if np.isclose(events, times) else np.log(events / times) / (events - times)
        )
        return np.asarray(slope * shares * (relative[:, 0] - relative[:, 1]))

    def for_machines(self) -> list[Goal]:
        return [Hazards(self.times, self.events)]

    def for_networks(self, *, balanced: bool) -> NetworkGoal:
        order = np.unique(self.times, return_inverse=True)[1]  # which float32 holds exactly
        wanted = np.column_stack([order, self.events]).astype(np.float32)
        return NetworkGoal(wanted, batch_loss, mean=None)

    def concordance(self, risks: Floats) -> Concordance:
        return Concordance.of_one_model(self.times, self.events, risks)

    def merit(self, answers: Answers) -> float:
        return self.concordance(answers.predictions).value

    def score_decisions(self, decisions: Floats) -> float:
        return self.concordance(decisions[:, 0]).value

    def score_uncertainty(self, score: float, least: float) -> float:
        # By chance, C is off by about 1 / √(9 × the events), and a high one by less. Two models
        # err alike on the same bags, so the difference between them is off by about half of that.
        return (least + float(np.sqrt(4 * score * (1 - score) / (9 * self.events.sum())))) / 2

    def main_score(self, repeats: Sequence[Array]) -> float:
        return self.main_score_by_folds(repeats, np.zeros((len(repeats), len(self)), np.int64))

    def main_score_by_folds(self, repeats: Sequence[Array], folds: Ints) -> float:
        known = self.codes != UNKNOWN
        times, events = self.times[known], self.events[known]
        return fmean(
            Concordance.of_folds(times, events, risks[known], own_folds[known]).value
            for risks, own_folds in zip(repeats, folds, strict=True)
        )

    @property
    def can_be_scored(self) -> bool:
        return self[np.flatnonzero(self.codes != UNKNOWN)].varies


def _relative(values: Floats, usual: Floats) -> Floats:
    return np.asarray(values / np.where(usual > 0, usual, 1))
