"""`OneLabel`: a run's part on one label, in the form that the curves of two classes take."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.runtime.arrays import Ints
from engine.targets.answers import Answers
from engine.targets.classes.scores import Scores
from engine.targets.run import Run
from engine.targets.scoring.bootstrap import Interval
from engine.targets.scoring.tested import Tested
from engine.targets.target import Outputs, Target
from .scores import each_label


@dataclass(frozen=True, eq=False)
class OneLabel:
    """A `Run` of two classes, whose rows are the tested bags for which the label is known."""

    name: str
    bags: Ints
    scored: Tested
    scores: Scores
    intervals: dict[str, Interval]
    thresholds: tuple[float, ...]
    is_calibrated: bool

    @property
    def target(self) -> Target:
        return self.scored.truth

    @property
    def outputs(self) -> Outputs:
        return replace(self.target.outputs, values=np.array([f"not {self.name}", self.name]))

    @property
    def truth(self) -> Ints:
        return self.target.codes

    @property
    def labels(self) -> list[Any]:
        return list(self.target.labels.tolist())

    @property
    def repeats(self) -> tuple[Answers, ...]:
        return self.scored.repeats

    @property
    def answers(self) -> Answers:
        return self.repeats[0]

    @property
    def folds(self) -> Ints:
        return self.scored.folds

    @property
    def label_intervals(self) -> dict[str, dict[str, Interval]]:
        return {}

    @property
    def n_known(self) -> int:
        return len(self.bags)

    @property
    def n_positive(self) -> int:
        return int(self.truth.sum())

    @property
    def threshold(self) -> float:
        """The median of the folds' thresholds."""
        return float(np.median(self.thresholds or 0.5))


def runs_by_label(run: Run) -> dict[str, OneLabel]:
    """Of the labels that have scores."""
    tested, runs = each_label(run.scored), {}
    for label, (rows, _) in enumerate(run.target.separately()):
        if (name := str(run.outputs.values[label])) in tested:
            runs[name] = OneLabel(
                name,
                run.bags[rows],
                tested[name],
                run.scores.labels[name],
                run.label_intervals.get(name, {}),
                tuple(each[label] if isinstance(each, tuple) else each for each in run.thresholds),
                run.is_calibrated,
            )
    return runs
