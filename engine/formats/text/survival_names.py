"""What a column's name says about survival, such as that `PFS_MONTHS` is the time of PFS."""

import re
from typing import NamedTuple

OVERALL = "os"  # the end point of death from any cause

_TIME = "time times duration tte"
_UNITS = "days day weeks week months month mos years year yrs"
_STATUS = "status stat state indicator ind flag observed outcome delta occurred"
_EVENT = "event events failure failed fail"
# With these, 1 may well mean that the event did not happen.
_CENSORING = "censorship censoring censored censor cens cnsr alive living survived"
# Words for following a patient, which leave open what for.
_FOLLOWING = "survival surv followup follow fup fu contact"
_FILLERS = "to of in from until the is has last up free interval or at since patient known"
_END_POINTS = {
    OVERALL: "os overall death dead died deceased vital mortality",
    "dss": "dss css specific",
    "pfs": "pfs progression progressed",
    "dfs": "dfs disease",
    "rfs": "rfs recurrence recurred recur relapse relapsed",
    "mfs": "mfs dmfs metastasis",
    **{name: name for name in ("pfi", "dfi", "efs", "ttp", "ttr", "bcr", "drfs", "lrfs")},
}
_END_POINT_OF = {word: name for name, words in _END_POINTS.items() for word in words.split()}
_KINDS = (_TIME, _UNITS, _STATUS, _EVENT, _CENSORING, _FOLLOWING, _FILLERS)
_VOCABULARY = {*" ".join(_KINDS).split(), *_END_POINT_OF}
# In a name such as `futime`. Short words would be found in anything.
_JOINED = re.compile(
    "|".join(sorted({w for w in _VOCABULARY if len(w) > 2} | {"os", "fu"}, key=len, reverse=True))
)
_BREAKS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


class SurvivalName(NamedTuple):
    end_point: str  # such as "os"; empty if the name does not tell
    other_words: str  # those that have nothing to do with survival, such as "age" in `age_years`
    says_time: bool
    says_event: bool  # also by a vague word, such as `status`
    says_censoring: bool
    says_following: bool
    is_clinical: bool  # it would hardly be used for anything but survival


def survival_name(name: str | None) -> SurvivalName | None:
    """None if no word of the name has to do with times or events."""
    if not name or name[-1].isdigit():
        return None  # spares the rest for the numbered columns of a wide table
    words = _words_in(name)

    def has(kind: str) -> bool:
        return not set(kind.split()).isdisjoint(words)

    if _VOCABULARY.difference(_FILLERS.split()).isdisjoint(words):
        return None
    found = [_END_POINT_OF[word] for word in words if word in _END_POINT_OF]
    if "free" not in words and found == ["dfs"] and "dfs" not in words:
        found, words = [], ["illness" if word == "disease" else word for word in words]
    if "event" in words and "free" in words:
        found = ["efs"]
    end_point = next((each for each in _END_POINTS if each in found and each != OVERALL), "")
    end_point = end_point or (OVERALL if found else "")
    says_time = has(_TIME) or has(_UNITS)
    is_bare = not (says_time or has(_STATUS) or has(_EVENT))
    return SurvivalName(
        end_point,
        " ".join(word for word in words if word not in _VOCABULARY),
        says_time,
        not says_time and (has(_STATUS) or has(_EVENT) or has(_CENSORING)),
        has(_CENSORING) or (is_bare and ("survival" in words or "free" in words)),
        has(_FOLLOWING),
        bool(end_point) or has(_FOLLOWING) or has(_EVENT) or has(_CENSORING) or "tte" in words,
    )


def _words_in(name: str) -> list[str]:
    words: list[str] = []
    for word in filter(None, map(str.casefold, _BREAKS.split(name))):
        parts = _JOINED.findall(word)
        words += parts if "".join(parts) == word else [word]
    return words
