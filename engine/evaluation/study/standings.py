"""A study by one score: its values, the methods' ranks, and the tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from engine.data.fingerprint import fingerprint
from engine.evaluation.comparison import paired_test
from engine.evaluation.result import Result
from engine.runtime.arrays import Floats
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from engine.targets.paired import SIGNIFICANCE
from engine.targets.registry import HEADLINE, SCORES
from .design import Study, StudyData
from .entries import Entry
from .ranking import OverallTest, holm, mean_ranks, overall_test

TIME = "seconds"
MEASURES = HEADLINE | {TIME: "Seconds"}
LOWER_IS_BETTER = (*(name for name, each in SCORES.items() if each.lower_is_better), TIME)
WIN, TIE, LOSS = OUTCOMES = ("win", "tie", "loss")


class Duel(NamedTuple):
    """A method against the baseline, on one data set."""

    test: str
    statistic: float | None
    difference: float  # the method's score minus the baseline's
    p_value: float
    corrected_p_value: float  # by Holm's method, over the data set's duels
    outcome: str


@dataclass(frozen=True, eq=False)
class Standings:
    """A study's table and its tests, from `standings`. Methods and data sets go by their names.

    Attributes
    ----------
    study : Study
    score : str
        The one in the table.
    baseline : Entry
        The method that the others are tested against.
    values : ndarray
        Data sets x methods, with NaN where there is no score.
    means, ranks : dict
        By method, over the data sets.
    records : dict
        By method, its wins, ties and losses against the baseline.
    """

    study: Study
    score: str
    baseline: Entry

    def value(self, data: StudyData, entry: Entry) -> float | None:
        return measure(self.study.result(data, entry), self.score)

    def deviation(self, data: StudyData, entry: Entry) -> float | None:
        result = self.study.result(data, entry)
        if result is None or result.scores is None:
            return None
        return getattr(result.scores.spread, self.score, None)

    @property
    def sign(self) -> int:
        return -1 if self.score in LOWER_IS_BETTER else 1

    @cached_property
    def values(self) -> Floats:
        """Data sets x methods, with NaN where there is none."""
        data, entries = self.study.data, self.study.entries
        found = [[self.value(each, entry) for entry in entries] for each in data]
        return np.array(found, float).reshape(len(data), len(entries))

    @cached_property
    def _ranked(self) -> tuple[Any, Any]:
        """Masks: the methods that have any score, on the data sets where all of these have one."""
        methods = ~np.isnan(self.values).all(axis=0)
        return ~np.isnan(self.values[:, methods]).any(axis=1) & methods.any(), methods

    @cached_property
    def _merits(self) -> Floats:
        """Rounded, so that the order of a sum cannot break a tie."""
        values = self.values[np.ix_(*self._ranked)]
        rounded = [float(f"{self.sign * value:.12g}") for value in values.ravel()]
        return np.array(rounded).reshape(values.shape)

    def _by_method(self, figures: Floats) -> dict[str, float]:
        names = np.array([each.name for each in self.study.entries])[self._ranked[1]]
        return dict(zip(names.tolist(), figures.tolist(), strict=True))

    @cached_property
    def means(self) -> dict[str, float]:
        """Over the data sets that are ranked."""
        values = self.values[np.ix_(*self._ranked)]
        return self._by_method(values.mean(axis=0)) if values.size else {}

    @cached_property
    def ranks(self) -> dict[str, float]:
        return self._by_method(mean_ranks(self._merits)) if self._merits.size else {}

    @cached_property
    def overall(self) -> OverallTest:
        return overall_test(self._merits)

    @cached_property
    def duels(self) -> dict[tuple[str, str], Duel]:
        """A cell has one time, so times get no test."""
        tested = () if self.score == TIME else self.study.data
        return {(data.name, name): duel for data in tested for name, duel in self._duels_on(data)}

    def _duels_on(self, data: StudyData) -> Iterator[tuple[str, Duel]]:
        theirs, base = self.study.result(data, self.baseline), self.value(data, self.baseline)
        if theirs is None or base is None:
            return
        found = [
            (entry.name, value - base, tested)
            for entry in self.study.entries
            if entry != self.baseline
            and (ours := self.study.result(data, entry))
            and (value := self.value(data, entry)) is not None
            and (tested := paired_test(ours, theirs, self.score))
        ]
        corrected = holm(np.array([tested.p_value for *_, tested in found])).tolist()
        for (name, difference, tested), p_value in zip(found, corrected, strict=True):
            # The folds' mean and the pooled score can point opposite ways, which decides nothing.
            decided = p_value < SIGNIFICANCE and difference * tested.gain > 0
            outcome = (WIN if self.sign * difference > 0 else LOSS) if decided else TIE
            test, statistic, own_p_value, _ = tested
            yield name, Duel(test, statistic, difference, own_p_value, p_value, outcome)

    @cached_property
    def records(self) -> dict[str, tuple[int, ...]]:
        """Wins, ties and losses against the baseline."""
        counts = Counter((name, duel.outcome) for (_, name), duel in self.duels.items())
        return {name: tuple(counts[name, each] for each in OUTCOMES) for name, _ in counts}

    @cached_property
    def cautions(self) -> list[str]:
        """What the means, the ranks and the test over all data sets leave out or overrate."""
        study, found = self.study, []
        sets, methods = self._ranked
        if left_out := [entry.title for entry in compress(study.entries, ~methods)]:
            found.append(f"Not ranked, for lack of this score: {'; '.join(left_out)}.")
        if left_out := [data.name for data in compress(study.data, ~sets)]:
            found.append(
                f"Means and ranks leave out {', '.join(left_out)}, where not every method has "
                "this score."
            )
        prints = [fingerprint(each.bags, Monitor(traced=False)) for each in study.data]
        if len(set(prints)) < len(prints):
            found.append("Some data sets hold the same bags, which the tests count as independent.")
        return found


def measure(result: Result | None, score: str) -> float | None:
    if result is None:
        return None
    return result.seconds if score == TIME else getattr(result.scores, score, None)


def scores_in(study: Study) -> list[str]:
    """Those that some cell has. If all the cells have one main score, it comes first."""
    results = study.results
    names = [name for name in MEASURES if any(measure(each, name) is not None for each in results)]
    main = {each.task.main_score.name for each in results}
    return sorted(names, key=lambda name: main != {name})


def standings(
    study: Study, score: str | None = None, baseline: str | Entry | None = None
) -> Standings:
    """Rank a study's methods by one score, and test whether they differ.

    Parameters
    ----------
    study : Study
    score : str, optional
        accuracy, balanced_accuracy, auc, sensitivity, specificity, brier, r2, rmse, mae, spearman
        or seconds. By default it is the task's main score: accuracy, r2, c_index or, with several
        labels, auc.
    baseline : str or Entry, optional
        The method that the others are tested against; by default the first.

    Returns
    -------
    Standings
        By method, it has the `means`, the mean `ranks`, and the `records` of wins, ties and losses.
        `duels[data, method]` has a `p_value`, a `corrected_p_value` and an `outcome`. `overall` is
        the test over all data sets, with a `summary`, a `p_value` and a `critical_difference`.
    """
    score = score or next(iter(scores_in(study)), "accuracy")
    if score not in MEASURES:
        message = f"The score must be one of {', '.join(MEASURES)}, not {score!r}."
        raise SettingsError(message, "score")
    return Standings(study, score, baseline_among(study.entries, baseline))


def baseline_among(entries: tuple[Entry, ...], wanted: str | Entry | None) -> Entry:
    """A method's bare name will do, if the study has the method once."""
    if wanted is None and entries:
        return entries[0]
    if (entry := Entry.parse(wanted) if isinstance(wanted, str) else wanted) in entries:
        assert entry is not None
        return entry
    if len(found := [each for each in entries if each.method == wanted]) == 1:
        return found[0]
    names = ", ".join(each.name for each in entries)
    raise SettingsError(f"The baseline must be one of the study's methods: {names}.", "baseline")
