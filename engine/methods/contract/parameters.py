"""The settings that most methods share."""

from numbers import Integral
from typing import Any

from engine.data.scaling import CLIP, SCALINGS
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter


def scaling_parameter(default: str, remark: str = "") -> Parameter:
    return Parameter(
        "scaling",
        "Scaling",
        "Puts the features on a common scale, learned from the training bags of each fold only. "
        f"Clipped is a z-score cut off at ±{CLIP:g}, so that no outlier can dominate.{remark}",
        str,
        default,
        flags=("--scaling",),
        choices=tuple(SCALINGS.items()),
    )


SEED = Parameter(
    "random_state",
    "The seed",
    "Fixes every random choice, so that a run can be repeated.",
    int,
    0,
    flags=("--seed",),
    minimum=0,
    maximum=2**31 - 1,
)


def check_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise SettingsError(
            f"The number of threads must be positive, or -1 for every core, not {n_jobs!r}.",
            "n_jobs",
        )
