"""The settings that are tried, and `Grid`, the accuracy of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.evaluation.job import Job
from engine.methods.contract.method import Axes, Candidate, cells
from engine.runtime.arrays import Floats
from engine.runtime.notices import Gravity, NoticeKind
from engine.runtime.parameters import Parameter

SETTINGS_PICKED_ON_TEST_BAGS = NoticeKind(
    "settings_picked_on_test_bags",
    "The best score of a grid is optimistic, since its settings were picked on the bags that "
    "score them. Nested tuning gives a fair score.",
    Gravity.DOUBT,
)
OPTIMISTIC = SETTINGS_PICKED_ON_TEST_BAGS()
GRID_SO_FAR = "grid"  # the name under which a running search posts its `Grid`


@dataclass(frozen=True, eq=False)
class Grid:
    """The scores of every combination of some settings, from `search`. `best` names the highest.

    Attributes
    ----------
    job : Job
    axes : dict
        The values that were tried, by setting.
    accuracy : ndarray
        With a dimension per axis. In a regression it holds R².
    seconds : float
    """

    job: Job
    axes: Axes
    accuracy: Floats
    seconds: float

    @property
    def n_scored(self) -> int:
        """While a search runs, the other cells hold NaN."""
        return int(np.count_nonzero(~np.isnan(self.accuracy)))

    @property
    def best(self) -> tuple[int, ...]:
        """The first of the most accurate cells. Its score is optimistic."""
        scores = np.nan_to_num(self.accuracy, nan=-np.inf)
        return tuple(map(int, np.unravel_index(scores.argmax(), scores.shape)))

    def settings_at(self, index: Sequence[int]) -> Candidate:
        """The settings of one cell, such as `best`, by name."""
        pairs = zip(self.axes.items(), index, strict=True)
        return {name: values[place] for (name, values), place in pairs}

    def job_at(self, index: Sequence[int]) -> Job:
        """The job with the settings of one cell."""
        settings = {**self.job.settings, **self.settings_at(index)}
        return replace(self.job, settings=settings, tune=False)


def default_axes(job: Job) -> Axes:
    if isinstance(job.tune, Mapping):
        return {name: tuple(values) for name, values in job.tune.items()}
    return job.declaration.tuning.grid(job.settings, job.data)


def nested_candidates(job: Job) -> list[Candidate]:
    if isinstance(job.tune, Mapping):
        return cells(job.tune)
    return job.declaration.tuning.candidates(job.settings, job.data)


def overridden_by_tuning(job: Job) -> list[Parameter]:
    """The settings that the job changes in vain, since its tuning chooses their values."""
    candidates = nested_candidates(job)
    return [
        each
        for each in job.declaration.parameters
        if each.name in candidates[0]
        and job.settings[each.name] != each.default
        and nested_candidates(replace(job, settings={**job.settings, each.name: each.default}))
        == candidates
    ]
