"""What one decision value of a kernel machine is to learn, and what a network is to."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.runtime.arrays import Array, Bools, Floats


class Sides(NamedTuple):
    """Two sides to separate. A bag that is on neither does not count."""

    members: Bools
    known: Bools

    @classmethod
    def of(cls, members: Bools) -> "Sides":
        return cls(members, np.ones(len(members), bool))

    @property
    def are_both_present(self) -> bool:
        return bool(0 < self.members.sum() < self.known.sum())


class Values(NamedTuple):
    """Numbers to fit. The machine's output is multiplied by `unit`, and `mean` is then added."""

    standardised: Floats
    mean: float
    unit: float


class Hazards(NamedTuple):
    """Survival, for a Cox model. It tells risks apart, so 0 is put at the median bag's risk."""

    times: Floats
    events: Bools


Goal: TypeAlias = Sides | Values | Hazards


class NetworkGoal(NamedTuple):
    wanted: Array  # a row per bag, in float32
    # From some bags' outputs and their rows of `wanted`: the summed loss, and its gradient.
    loss: Callable[[Array, Array], tuple[float, Array]]
    mean: float | None = 0.0  # added to the outputs; None puts the median training bag at 0
    unit: float = 1.0  # they are multiplied by it before that
