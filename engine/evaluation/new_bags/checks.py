"""What is said about new bags beside their predictions: how far each can be trusted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.features import matched_features
from engine.data.folds import INNER_FOLDS, group_numbers
from engine.evaluation.result import Result
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.target import Target
from .familiarity import Familiarity

_FEW_BAGS = 100
UNFAMILIAR = NoticeKind(
    "unfamiliar_bags",
    "New bags that are unlike the training bags: {count:,} of {total:,}, such as {example!r}. "
    "Their predictions mean little, however sure they look.",
)


@dataclass(frozen=True, eq=False)
class NewBagChecks:
    """Learned from the training bags. A model of an earlier release has neither part."""

    familiarity: Familiarity | None = None
    margin: float | None = None  # of a predicted number's 90% interval

    def applied(self, result: Result, monitor: Monitor) -> Result:
        """The result of classifying new bags, with their flags and intervals."""
        if self.familiarity is None:
            return replace(result, margin=self.margin)
        training = result.job.data
        new = matched_features(result.queried, training.feature_names, training.n_features)
        flags, warnings = self.familiarity.unfamiliar(new, ChildMonitor(monitor)), result.warnings
        if flags.any():
            example = str(new.ids[flags][0])
            warnings += (UNFAMILIAR(count=int(flags.sum()), total=len(new), example=example),)
        return replace(result, unfamiliar=flags, margin=self.margin, warnings=warnings)


def checks_from(estimator: Any, bags: BagSet, target: Target, monitor: Monitor) -> NewBagChecks:
    """Learns them from the training bags. `estimator` has the settings that tuning chose."""
    from engine.evaluation.learner import answers_inside  # which loads numba

    aside = ChildMonitor(monitor)  # this is no work of the method's, so it is not counted
    familiarity = Familiarity.learned(bags, estimator.random_state, aside)

    def cross_validate() -> Answers | None:
        monitor.report("Measuring the errors for the predictions’ intervals")
        # A small set's models would be much worse without a fifth of it, and the margin too wide.
        folds = 2 * INNER_FOLDS if len(bags) < _FEW_BAGS else INNER_FOLDS
        return answers_inside(estimator, bags, target, aside, folds)

    everyone = np.arange(len(bags))
    groups = group_numbers(bags, everyone)
    units = everyone if groups is None or not groups.any() else groups
    return NewBagChecks(familiarity, target.prediction_margin(cross_validate, units))
