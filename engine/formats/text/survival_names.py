"""What a column's name says about survival, such as that `PFS_MONTHS` is the time of PFS."""

import re
from dataclasses import dataclass
from functools import lru_cache

from .column_names import series_of

OVERALL = "os"  # the end point of death from any cause


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_DATE_PARTS = _set("day week month year")
_TIME = _DATE_PARTS | _set("time times duration tte days weeks months mos years yrs")
_STATUS = _set("status stat state indicator ind flag observed outcome delta occurred")
_EVENT = _set("event events failure failed")
# With these, 1 may well mean that the event did not happen.
_CENSORING = _set("censorship censoring censored censor cens cnsr alive living survived")
_SURVIVAL = _set("survival surv tte")
_FOLLOW_UP = _set("followup follow fup fu contact alive")
_FILLERS = _set("to of in from until the is has last up free interval or at since patient known")
# The first that a name mentions is its end point.
_END_POINTS = {
    "dss": _set("dss css specific"),
    "pfs": _set("pfs progression progressed"),
    "rfs": _set("rfs recurrence recurred recur relapse relapsed"),
    "mfs": _set("mfs dmfs metastasis"),
    "dfs": _set("dfs disease"),
    **{name: _set(name) for name in ("pfi", "dfi", "efs", "ttp", "ttr", "drfs", "lrfs")},
    OVERALL: _set("os overall death dead died deceased vital mortality"),
}
# Beside other words, as in `vital_capacity`, these have nothing to do with survival.
_AMBIGUOUS = _set("overall vital specific disease contact failure failed living")
_TELLING = _TIME.union(_STATUS, _EVENT, _CENSORING, _SURVIVAL, _FOLLOW_UP, *_END_POINTS.values())
_VOCABULARY = _TELLING | _FILLERS
# For a name such as `futime`. Other words of two letters would be found in anything.
_JOINABLE = sorted({word for word in _VOCABULARY if len(word) > 2} | {"os", "fu"})
_JOINED = re.compile("|".join(sorted(_JOINABLE, key=len, reverse=True)))
_BREAKS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_LETTERS = {"t": "time", "e": "status"}  # as whole names


@dataclass(frozen=True)
class SurvivalName:
    words: frozenset[str]  # that have to do with times and events
    other_words: frozenset[str]  # such as "age" in `age_years`
    number: str = ""  # at its end, as in `time2`

    @property
    def end_point(self) -> str:
        """Such as "os". Empty if the name does not tell."""
        if {"event", "free"} <= self.words:
            return "efs"
        return next((name for name, words in _END_POINTS.items() if words & self.words), "")

    @property
    def is_clinical(self) -> bool:
        """Whether it would hardly be used for anything but survival, unlike `time` or `status`."""
        return bool(self.end_point or self.words & (_EVENT | _CENSORING | _SURVIVAL | _FOLLOW_UP))

    @property
    def says_time(self) -> bool:
        return bool(self.words & _TIME)

    @property
    def says_event(self) -> bool:
        return not self.says_time and bool(self.words & (_STATUS | _EVENT | _CENSORING))

    @property
    def says_censoring(self) -> bool:
        """Also `survival` and `relapse_free`, where a yes is no event."""
        is_bare = not self.words & (_TIME | _STATUS)
        return bool(self.words & _CENSORING or (is_bare and self.words & {"survival", "free"}))

    @property
    def says_follow_up(self) -> bool:
        return bool(self.words & _FOLLOW_UP) and "death" not in self.words

    @property
    def says_time_until(self) -> bool:
        return self.says_time and bool(self.words & {"to", "until"})

    @property
    def is_part_of_date(self) -> bool:
        return self.words <= _DATE_PARTS


def survival_name(name: str | None) -> SurvivalName | None:
    """None if no word of the name has to do with times or events."""
    if not name:
        return None
    stem = series_of(name) or name
    words = _words_in(_LETTERS.get(name.casefold(), stem))
    known = words & _VOCABULARY
    if words - known:
        known -= _AMBIGUOUS
    if not known & {"free", "specific", "progression", "recurrence"}:
        known -= {"disease"}  # `disease_status` is a diagnosis
    return SurvivalName(known, words - known, name[len(stem) :]) if known & _TELLING else None


@lru_cache(64)  # for the numbered columns of a wide table
def _words_in(name: str) -> frozenset[str]:
    words: set[str] = set()
    for word in filter(None, map(str.casefold, _BREAKS.split(name))):
        parts = _JOINED.findall(word)
        words.update(parts if "".join(parts) == word else [word])
    return frozenset(words)
