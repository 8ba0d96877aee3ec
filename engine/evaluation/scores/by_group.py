"""The scores with one answer for each group, such as a patient with several slides."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.data.labels import UNKNOWN
from engine.runtime.arrays import Bools, Floats, Ints
from engine.targets.registry import AnyScores
from engine.targets.scoring.bootstrap import Interval
from engine.targets.scoring.tested import Tested
from engine.targets.task import PredictionTask


@dataclass(frozen=True, eq=False)
class GroupScores:
    """A group's answer is the mean of its bags' scores, or of their predicted numbers.

    Attributes
    ----------
    groups : int
        How many were scored.
    mixed_groups : int
        How many were left out, since their bags are of different classes.
    scores : Scores or NumberScores
    intervals : dict
        As in `Result`.
    """

    groups: int
    mixed_groups: int
    scores: AnyScores
    intervals: dict[str, Interval]

    @classmethod
    def of(
        cls, task: PredictionTask, tested: Tested, groups: Ints, thresholds: Floats | None
    ) -> GroupScores | None:
        """`thresholds` has one for each repeat and row. None if no group has a single class."""
        truth = task.group_truth(tested.truth, groups)
        firsts = np.unique(groups, return_index=True)[1]
        is_mixed = truth.codes == UNKNOWN
        if is_mixed.all():
            return None
        of_repeats = [None] * len(tested.repeats) if thresholds is None else list(thresholds)
        repeats = [
            task.group_answers(answers, groups, truth.outputs, row_thresholds)
            for answers, row_thresholds in zip(tested.repeats, of_repeats, strict=True)
        ]
        by_group = replace(
            tested,
            truth=truth,
            repeats=tuple(repeats),
            folds=tested.folds[:, firsts] * _are_whole(tested.folds, groups, firsts)[:, None],
            counted=tested.counted[:, firsts],
            units=tested.units[firsts],
            groups=None,
        ).rows(np.flatnonzero(~is_mixed))
        scores, intervals = task.scores(by_group), task.intervals(by_group)
        return cls(len(by_group), int(is_mixed.sum()), scores, intervals)


def _are_whole(folds: Ints, groups: Ints, firsts: Ints) -> Bools:
    """Per repeat, whether one model answered for each group."""
    return np.asarray((folds == folds[:, firsts][:, groups]).all(axis=1))
