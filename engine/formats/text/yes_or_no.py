"""The words with which a table says yes or no, and that an event has happened or not."""

import re
from collections.abc import Collection

from engine.data.labels import UNKNOWN
from .cell_values import is_missing, may_mean_unknown
from .table import Column

_YES = "1 +1 1.0 true t yes y positive pos + present mutated mutant mut"
_NO = "0 -1 0.0 false f no n negative neg - absent wt wildtype wild-type"
_ANSWERS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys([*_NO.split(), "wild type"], 0)
_EVENT = re.compile(
    r"dead|death|deceased|died|expired|events?|failed|failure|observed|uncensored"
    r"|relapsed?|recurred|recurrence|progressed|progression|recurred/progressed"
)
_CENSORING = re.compile(
    r"alive|living|survived|censored|censor|censoring|lost to follow ?up"
    r"|(?:disease|event|progression|recurrence|relapse) ?free"
    rf"|(?:no|not|non) ?(?:{_EVENT.pattern})"
)
_NUMBERED = re.compile(r"([01]) ?: ?(.*)")  # such as 1:DECEASED


def words_of(column: Column) -> list[str]:
    """Its different values, sorted. Whole numbers are spelled without a point."""
    return [str(label) for label in column.classes[1]]


def unknown_among(words: Collection[str]) -> dict[str, int]:
    """The codes of those that stand for an unknown value. Beside `+`, `-` does not."""
    found = [word for word in words if may_mean_unknown(word) or is_missing(word)]
    return {word: UNKNOWN for word in found if word != "-" or "+" not in words}


def known_words(column: Column) -> list[str]:
    words = words_of(column)
    unknown = unknown_among(words)
    return [word for word in words if word not in unknown]


def answer_in(word: str) -> int | None:
    """1 for a yes, 0 for a no, and None for any other word."""
    return _ANSWERS.get(word.strip().casefold())


def is_yes_or_no(column: Column) -> bool:
    """Whether its words say by themselves which bags have a label."""
    if not column.is_discrete or not 0 < column.n_distinct <= len(_ANSWERS):
        return False
    known = set(known_words(column))
    return bool(known) and None not in map(answer_in, known) and not {"-1", "0"} <= known


def event_in(word: str) -> int | None:
    """1 for a word such as `Dead`, 0 for one such as `Alive`, and None for any other."""
    plain = re.sub(r"[\s_-]+", " ", word.strip().casefold())
    numbered = _NUMBERED.fullmatch(plain)
    text = numbered[2] if numbered else plain
    if _EVENT.fullmatch(text):
        return 1
    if _CENSORING.fullmatch(text):
        return 0
    return int(numbered[1]) if numbered else None
