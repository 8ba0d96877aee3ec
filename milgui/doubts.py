"""The public functions that give scores. They also pass any doubt on to Python's `warnings`."""

import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

from engine.evaluation import running
from engine.evaluation.result import Result
from engine.runtime.notices import ScoreWarning
from . import studies

Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")


def _with_score_warnings(
    function: Callable[Arguments, Found], results_in: Callable[[Found], Iterable[Result]]
) -> Callable[Arguments, Found]:
    @wraps(function)
    def with_warnings(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Found:
        found = function(*arguments, **keywords)
        doubts = (doubt.fact for result in results_in(found) for doubt in result.doubts)
        for doubt in dict.fromkeys(doubts):
            warnings.warn(doubt, ScoreWarning, stacklevel=2)
        return found

    return with_warnings


run = _with_score_warnings(running.run, lambda result: [result])
race = _with_score_warnings(running.race, lambda found: found.results)
study = _with_score_warnings(studies.study, lambda found: found.results)
