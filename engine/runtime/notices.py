"""What the user is told beside a result: a code, its values and how grave it is.

Code that needs to know what was said asks a `NoticeKind`, and never reads the sentence.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from .messages import Message, Option


class Gravity(StrEnum):
    NOTE = "note"
    DOUBT = "doubt"  # it casts doubt on a score, and goes wherever that score goes


class ScoreWarning(UserWarning):
    """A reason why a score may be too high or too low. It is also in the result's `warnings`."""


class Notice(Message):
    """A warning. It is a string, which also knows what it is about.

    Attributes
    ----------
    code : str
        The kind of warning, such as "split_groups". It stays when the wording changes.
    values : dict
        The counts and names in the sentence.
    gravity : {"note", "doubt"}
        A doubt means that a score may be too high or too low.
    parts : tuple
        The pieces of the sentence, so that the window can name its controls in place of flags.
    """

    code: str
    values: Mapping[str, Any]
    gravity: Gravity

    def __new__(
        cls, code: str, values: Mapping[str, Any], gravity: Gravity, *parts: str | Option
    ) -> Self:
        notice = super().__new__(cls, *parts)
        notice.code, notice.values, notice.gravity = code, dict(values), gravity
        return notice

    def __reduce__(self) -> tuple[Any, ...]:
        return Notice, (self.code, self.values, self.gravity, *self.parts)

    @property
    def fact(self) -> str:
        """The sentence without its advice for the command line, as a paper would quote it."""
        parts = [part for part in self.parts if isinstance(part, str) or not part.advice]
        return str(Message(*parts))


@dataclass(frozen=True)
class NoticeKind:
    """Declares a notice. Call it with the values that its sentence names in braces."""

    code: str
    sentence: str
    gravity: Gravity = Gravity.NOTE
    option: str = ""  # the option that `advice` is about
    advice: str = ""  # a further sentence, for users of the command line

    def __call__(self, **values: Any) -> Notice:
        parts: list[str | Option] = [self.sentence.format(**values)]
        if self.advice:
            parts.append(Option(self.option, f" {self.advice.format(**values)}"))
        return Notice(self.code, values, self.gravity, *parts)

    def matches(self, warning: str) -> bool:
        return isinstance(warning, Notice) and warning.code == self.code

    def is_among(self, warnings: Iterable[str]) -> bool:
        return any(map(self.matches, warnings))


def doubts_among(warnings: Iterable[str]) -> tuple[Notice, ...]:
    return tuple(
        each for each in warnings if isinstance(each, Notice) and each.gravity == Gravity.DOUBT
    )
