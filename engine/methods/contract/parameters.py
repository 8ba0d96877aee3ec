"""A setting, declared once. The form, the flags and the checks all come from this."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from engine.data.scaling import CLIP, SCALINGS
from engine.runtime.errors import SettingsError


@dataclass(frozen=True)
class Parameter:
    name: str  # the estimator's argument
    label: str
    help: str
    kind: type  # bool, int, float or str
    default: Any  # None means that it is chosen from the data, and may also be passed
    flags: tuple[str, ...] = ()
    choices: tuple[tuple[str, str], ...] = ()  # (value, words for it)
    minimum: float = -math.inf
    maximum: float = math.inf
    changes_answers: bool = True  # or only the work

    def check(self, value: Any) -> Any:
        """The value as a plain Python object, or a `SettingsError` that says what is allowed."""
        if value is None and self.default is None:
            return None
        if not self._allows(value):
            raise SettingsError(
                f"{self.label} must be {self.allowed()}, but {self.name} is {value!r}.", self.name
            )
        return self.kind(value)

    def _allows(self, value: Any) -> bool:
        if self.kind is str:
            return isinstance(value, str) and value in dict(self.choices)
        if self.kind is bool or isinstance(value, bool | np.bool_):
            return self.kind is bool and isinstance(value, bool | np.bool_)
        number: Any = value
        return (
            isinstance(value, Integral if self.kind is int else Real)
            and self.minimum <= number <= self.maximum
            and abs(number) != math.inf
        )

    def allowed(self) -> str:
        if self.kind is str:
            return "one of " + ", ".join(dict(self.choices))
        if self.kind is bool:
            return "true or false"
        number = "a whole number" if self.kind is int else "a number"
        if self.maximum == math.inf:
            return f"{number} of at least {self.minimum:.12g}"
        return f"{number} from {self.minimum:.12g} to {self.maximum:.12g}"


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
