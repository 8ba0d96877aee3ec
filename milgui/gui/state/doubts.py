"""How the window says, beside a score, that there is a reason to doubt it."""

from collections.abc import Iterable

from engine.evaluation.decisions.thresholds import THRESHOLD_PICKED_ON_TEST_BAGS
from engine.evaluation.result import Result
from engine.evaluation.tuning.grid import SETTINGS_PICKED_ON_TEST_BAGS
from engine.exports.study.table import DOUBT_MARK

_MARKED_OPTIMISTIC = (SETTINGS_PICKED_ON_TEST_BAGS, THRESHOLD_PICKED_ON_TEST_BAGS)


def doubts_of(result: Result) -> list[str]:
    """The result's doubts, except those that the label "optimistic" already stands for."""
    return [
        doubt.fact
        for doubt in result.doubts
        if not any(kind.matches(doubt) for kind in _MARKED_OPTIMISTIC)
    ]


def doubt_mark(result: Result) -> str:
    return DOUBT_MARK if doubts_of(result) else ""


def doubt_lines(results: Iterable[Result]) -> list[str]:
    """What the mark stands for. A doubt that several results share is given once."""
    return list(
        dict.fromkeys(f"{DOUBT_MARK} {text}" for each in results for text in doubts_of(each))
    )
