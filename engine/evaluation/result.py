"""`Result`: what a run found, and what that cost."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.data.bag_facts import Categories
from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.data.labels import UNKNOWN, read_numbers
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.runtime.counters import Work
from engine.runtime.notices import Notice, doubts_among
from engine.targets.answers import Answers
from engine.targets.blend import Blend
from engine.targets.classes.scores import Scores
from engine.targets.registry import AnyScores
from engine.targets.scoring.bootstrap import Interval
from engine.targets.scoring.tested import Tested
from engine.targets.target import Outputs, Target
from engine.targets.task import PredictionTask
from .decisions.thresholds import USUAL
from .fold_models import FoldModels
from .job import Job
from .protocols import GivenSplits, KFold
from .scores.by_column import Breakdown, columns_named_in
from .scores.by_group import GroupScores

if TYPE_CHECKING:
    from engine.methods.contract.estimator import BagClassifier


@dataclass(frozen=True, eq=False)
class Result:
    """What `run` found, and what that cost.

    Attributes
    ----------
    job : Job
    queried : BagSet
        The job's data, or the new bags.
    bags : ndarray
        Which of those were classified, ascending. These are the rows of the answers.
    outputs : Outputs
        What the bags were scored for. With classes, which `classes` also gives, `values` has the
        sorted labels, and `positive` the position of the positive one.
    truth : ndarray
        Per row, the position of its label; -1 if it has none, or no training bag has it.
        In a regression, 0 if it has a label; `numbers` has the labels themselves.
        With several labels, 0 if any of them is known.
    repeats : tuple of Answers
        Each has `predictions`, `probabilities`, `scores` and, from Citation KNN, `votes`.
    splits : Splits
        The folds.
    units : ndarray
        Per row, a number that it shares with the bags of its group and with its copies.
    scores : Scores, NumberScores or None
        With `accuracy`, `balanced_accuracy`, `auc`, `confusion`, `precision`, `recall`, `f1`,
        `baseline`, `spread`, `brier`, `sensitivity` and `specificity`. In a regression, with
        `r2`, `rmse`, `mae`, `spearman`, `baseline_rmse`, `baseline_mae` and `spread`. None if no
        classified bag has a known label.
    work : Work
        The counts: `all_pairs`, `distance_calculations`, and `work[counter]` for each `Counter`.
    seconds, compile_seconds : float
        The time without compiling, and that of compiling.
    posted : dict
        What the method last showed in the live view.
    warnings : tuple of str
        Its `doubts` are those of them that say why a score may be too high or too low.
    chosen : tuple of dict
        With tuning, the settings that each fold chose, repeat by repeat.
    estimator : estimator or None
        If a model classified the bags, its fitted estimator.
    thresholds : tuple of float
        If the job has a threshold, that of each fold, repeat by repeat. Where it is chosen for
        several labels, that is a tuple with one for each.
    intervals : dict
        The 95% interval (low, high) of each headline score, by a bootstrap over groups or bags.
    label_intervals : dict
        With several labels, the same for each of them, by its name.
    by : dict of Breakdown
        For each of the job's `by` columns, and for any other that alone predicts the label: the
        scores of its `values`, those `within` its values, and what it would score `alone`.
    group_scores : GroupScores or None
        If the bags have groups, the `scores` and `intervals` with one answer for each group.
    unfamiliar : ndarray or None
        For new bags, whether each is unlike the training bags, so that its prediction means little.
    margin : float or None
        For new bags' numbers: a prediction plus or minus this is its 90% interval.
    fold_models : object
        The latest run keeps its folds' models here, so that `instance_scores` need not fit them.
    """

    job: Job
    queried: BagSet
    bags: Ints
    outputs: Outputs
    truth: Ints
    repeats: tuple[Answers, ...]
    splits: Splits
    units: Ints
    work: Work
    seconds: float
    compile_seconds: float
    posted: dict[str, Any]
    warnings: tuple[str, ...]
    chosen: tuple[dict[str, Any], ...] = ()
    thresholds: tuple[float | tuple[float, ...], ...] = ()
    estimator: "BagClassifier[Any] | None" = None
    unfamiliar: Bools | None = None
    margin: float | None = None
    fold_models: FoldModels = field(default_factory=FoldModels, repr=False)

    @property
    def task(self) -> PredictionTask:
        return self.job.prediction_task

    @property
    def classes(self) -> Outputs:
        return self.outputs

    @property
    def is_calibrated(self) -> bool:
        return self.job.calibrate

    @cached_property
    def target(self) -> Target:
        """The rows' own labels."""
        return self.task.target_type.of_tested(self.outputs, self.labels, self.truth)

    # Scoring can take longer than a small run, so a run leaves it until it is asked for.

    @cached_property
    def scores(self) -> AnyScores | None:
        return self.task.scores(self.scored) if len(self.scored) else None

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        # Without the bags' labels, a project has lost their groups too.
        return {} if self.queried.labels is None else self.task.intervals(self.scored)

    @cached_property
    def label_intervals(self) -> dict[str, dict[str, Interval]]:
        return self.task.label_intervals(self.scored) if self.intervals else {}

    @cached_property
    def by(self) -> dict[str, Breakdown]:
        names = dict.fromkeys([*self.job.by, *columns_named_in(self.warnings)])
        return {
            name: Breakdown.of(self.task, self.scored, self.categories(name))
            for name in names
            if self.scores
        }

    @cached_property
    def group_scores(self) -> GroupScores | None:
        groups = group_numbers(self.queried, self.bags[self.truth != UNKNOWN])
        if groups is None or len(groups) == 0:
            return None
        return GroupScores.of(self.task, self.scored, groups, self._row_thresholds())

    @cached_property
    def instance_score_cache(self) -> dict[int, dict[tuple[int, int], Floats]]:
        """By repeat, then bag and class. They can cost a fit per fold, so all views share them."""
        return {}

    def with_scores(self) -> Self:
        """Works all the scores out now, as a worker thread does for the window."""
        for name in ("scores", "intervals", "label_intervals", "by", "group_scores"):
            getattr(self, name)
        return self

    @cached_property
    def scored(self) -> Tested:
        """The rows whose label is known, which are what the scores go by."""
        protocol = self.job.protocol
        is_given = isinstance(protocol, GivenSplits)
        every_row = Tested(
            self.target,
            self.repeats,
            self.folds,
            self.tested,
            self.units,
            is_cross_validation=self.splits.is_cross_validation
            or (isinstance(protocol, GivenSplits) and not protocol.keeps_tests_apart),
            has_large_folds=(is_given or isinstance(protocol, KFold)) and np.ptp(self.folds[0]) > 0,
            seed=self.job.seed,
            groups=group_numbers(self.queried, self.bags),
        )
        return every_row.rows(np.flatnonzero(self.truth != UNKNOWN))

    def categories(self, column: str) -> Categories:
        """The values that the `scored` rows have in one of the bag columns."""
        return Categories.of(self.queried.bag_columns[column][self.bags[self.truth != UNKNOWN]])

    def _row_thresholds(self) -> Floats | None:
        """Repeats x `scored` rows: the threshold of the fold that answered."""
        if not self.thresholds:
            return None
        of_fold = dict(zip(self.splits.fold_names(), self.thresholds, strict=True))
        rows = np.flatnonzero(self.truth != UNKNOWN).tolist()
        repeats = range(len(self.repeats))
        return np.array([[of_fold[self.splits.fold_of(at, row)] for row in rows] for at in repeats])

    @property
    def prediction_intervals(self) -> Floats | None:
        """Rows x (low, high): for new bags' numbers, where 90% of the true values lie."""
        if self.margin is None:
            return None
        return np.asarray(self.answers.predictions[:, None] + [-self.margin, self.margin])

    @property
    def doubts(self) -> tuple[Notice, ...]:
        """The warnings that cast doubt on the scores."""
        return doubts_among(self.warnings)

    @property
    def class_scores(self) -> Scores | None:
        """Its `scores`, unless it is a regression."""
        return self.scores if isinstance(self.scores, Scores) else None

    @property
    def was_cold(self) -> bool:
        """Whether it loaded or compiled code, and is so short that this shows in its time."""
        return bool(self.compile_seconds) and self.seconds < 1

    @property
    def numbers(self) -> Floats:
        """The classified bags' labels as numbers, NaN where there is none."""
        return read_numbers(self.labels)

    @property
    def folds(self) -> Ints:
        """Repeats x rows: each classified bag's fold, counted from 0."""
        return self.splits.query_folds

    @property
    def tested(self) -> Bools:
        """Repeats x rows. Where given splits make this false, the row is another repeat's."""
        return self.splits.tested

    @property
    def threshold(self) -> float | None:
        """The median of the folds' thresholds. None unless there are two classes."""
        if not self.outputs.are_two_classes:
            return None
        return float(np.median(self.thresholds)) if self.thresholds else USUAL

    def about(self, output: int) -> Self:
        """The same run, with its instances scored for this one of its outputs."""
        outputs = replace(self.outputs, positive=output, positive_is_arbitrary=False)
        other = replace(self, outputs=outputs)
        other.instance_score_cache.update(
            {at: self.instance_score_cache.setdefault(at, {}) for at in range(len(self.repeats))}
        )
        return other

    def settings_for(self, row: int, repeat: int = 0) -> dict[str, Any]:
        """The complete settings that classified one row of the answers."""
        if not self.chosen:
            return dict(self.job.settings)
        place = self.splits.fold_names().index(self.splits.fold_of(repeat, row))
        return {**self.job.settings, **self.chosen[place]}

    @property
    def answers(self) -> Answers:
        """Those of the first repeat."""
        return self.repeats[0]

    @property
    def blend(self) -> Blend | None:
        """From `auto`: its members' inner scores and weights, averaged over the folds."""
        return Blend.mean([answers.blend for answers in self.repeats])

    @property
    def ids(self) -> Array:
        return self.queried.ids[self.bags]

    @property
    def labels(self) -> list[Any]:
        """The classified bags' own labels, None where there is none."""
        if self.queried.labels is None:
            return [None] * len(self.bags)
        return list(self.queried.labels[self.bags].tolist())


@dataclass(frozen=True, eq=False)
class Race:
    """One job under every method of a family, from `race`.

    Attributes
    ----------
    results : tuple of Result
        Speed-ups are relative to the first.
    identical : bool or None
        Whether they all gave the same answers, if they should.
    """

    results: tuple[Result, ...]

    def speed_up(self, result: Result) -> float:
        return self.results[0].seconds / result.seconds

    @property
    def identical(self) -> bool | None:
        """Whether all the answers agree, or None for methods that do not promise that."""
        if not all(result.job.declaration.fastest_twin for result in self.results):
            return None
        return all(
            np.array_equal(getattr(ours, name), getattr(theirs, name))
            for result in self.results[1:]
            for ours, theirs in zip(result.repeats, self.results[0].repeats, strict=True)
            for name in ("votes", "codes", "probabilities", "scores")
        )
