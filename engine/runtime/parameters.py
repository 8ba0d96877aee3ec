"""A setting of a method or a source, declared once. Its control, flag and check come from this."""

import math
from ast import literal_eval
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from .errors import SettingsError

_YES_OR_NO = {"": True, "true": True, "on": True, "false": False, "off": False}


@dataclass(frozen=True)
class Parameter:
    """Declares a setting, from which its control, its flag, its check and its help are made.

    Parameters
    ----------
    name, label, help : str
        The keyword, its name in the window, and what it does.
    kind : type
        bool, int, float or str; or object, for a value that is passed on unchecked.
    default : value
        None means that it is chosen from the data. None may then also be passed.
    flags : tuple of str, optional
        Such as ("--gamma",).
    choices : tuple of (value, words), optional
        Those of a str. Without any, it takes any text.
    minimum, maximum : float, optional
    changes_answers : bool, default=True
        False if it changes only the work.
    """

    name: str
    label: str
    help: str
    kind: type
    default: Any
    flags: tuple[str, ...] = ()
    choices: tuple[tuple[str, str], ...] = ()
    minimum: float = -math.inf
    maximum: float = math.inf
    changes_answers: bool = True

    def parsed(self, text: str) -> Any:
        """The value that a user typed. Text that is no such value is left for `check` to refuse."""
        if text.lower() == "automatic" and self.default is None:
            return None
        with suppress(KeyError, ValueError, SyntaxError):
            if self.kind is object:
                return literal_eval(text.title() if text in ("true", "false") else text)
            return _YES_OR_NO[text.lower()] if self.kind is bool else self.kind(text)
        return text

    def check(self, value: Any) -> Any:
        """The value as a plain Python object, or a `SettingsError` that says what is allowed."""
        if self.kind is object or (value is None and self.default is None):
            return value
        if not self._allows(value):
            raise SettingsError(
                f"{self.label} must be {self.allowed()}, but {self.name} is {value!r}.", self.name
            )
        return self.kind(value)

    def _allows(self, value: Any) -> bool:
        if self.kind is str:
            return isinstance(value, str) and (not self.choices or value in dict(self.choices))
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
            return "one of " + ", ".join(dict(self.choices)) if self.choices else "text"
        if self.kind is bool:
            return "true or false"
        number = "a whole number" if self.kind is int else "a number"
        if self.maximum == math.inf:
            return f"{number} of at least {self.minimum:.12g}"
        return f"{number} from {self.minimum:.12g} to {self.maximum:.12g}"
