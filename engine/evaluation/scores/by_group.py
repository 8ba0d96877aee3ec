"""The scores with one answer for each group, such as a patient with several slides."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.data.targets import Target
from engine.methods.contract.answers import Answers
from engine.runtime.arrays import Array, Bools, Floats, Ints
from .bootstrap import Interval
from .classes import Scores
from .headline import intervals_of, scores_of
from .numbers import NumberScores
from .tested import Tested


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
    scores: Scores | NumberScores
    intervals: dict[str, Interval]

    @classmethod
    def of(cls, tested: Tested, groups: Ints, thresholds: Floats | None) -> GroupScores | None:
        """`thresholds` has one for each repeat and row. None if no group has a single class."""
        truth, firsts = tested.truth, np.unique(groups, return_index=True)[1]
        is_mixed = np.bincount(groups, truth.codes != truth.codes[firsts][groups]) > 0
        if is_mixed.all():
            return None
        numbers = None if truth.numbers is None else _means(truth.numbers, groups)
        repeats = [
            _group_answers(answers, groups, truth, None if thresholds is None else thresholds[at])
            for at, answers in enumerate(tested.repeats)
        ]
        by_group = replace(
            tested,
            truth=Target(truth.classes, truth.codes[firsts], numbers),
            repeats=tuple(repeats),
            folds=tested.folds[:, firsts] * _are_whole(tested.folds, groups, firsts)[:, None],
            counted=tested.counted[:, firsts],
            units=tested.units[firsts],
        ).rows(np.flatnonzero(~is_mixed))
        return cls(len(by_group), int(is_mixed.sum()), scores_of(by_group), intervals_of(by_group))


def _are_whole(folds: Ints, groups: Ints, firsts: Ints) -> Bools:
    """Per repeat, whether one model answered for each group."""
    return np.asarray((folds == folds[:, firsts][:, groups]).all(axis=1))


def _group_answers(
    answers: Answers, groups: Ints, truth: Target, thresholds: Floats | None
) -> Answers:
    probabilities, positive = _means(answers.probabilities, groups), truth.classes.positive
    codes = probabilities.argmax(axis=1)
    if len(truth.classes) == 2:
        share = probabilities[:, positive]
        if thresholds is None:
            is_positive = share > probabilities[:, 1 - positive]
        else:
            is_positive = share >= _means(thresholds, groups)
        codes = np.where(is_positive, positive, 1 - positive)
    return Answers(answers.classes, codes, probabilities, _means(answers.scores, groups))


@np.errstate(invalid="ignore")  # a class that a fold lacks has infinite scores
def _means(values: Array, groups: Ints) -> Floats:
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return np.asarray(np.where(np.isnan(sums), 0, sums).T / np.bincount(groups)).T
