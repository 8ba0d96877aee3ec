"""`PredictionTask`: how a job with one kind of label is split into folds, scored and tested."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from engine.data.bags import BagSet
from engine.data.balanced_splits import BalancedSplits
from engine.data.folds import stratified_splits
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from .answers import Answers
from .paired import Comparison, PairedTest, RunPair
from .reporter import Reporter
from .run import Run
from .scoring.bootstrap import Bootstrap, Interval
from .scoring.score import Score
from .scoring.tested import Repeat, Tested, mean_over_repeats
from .target import Outputs, Target, TargetKind

CHANCE_DEVIATIONS = 1.96  # by which a run must beat random answers
COLUMN_DEVIATIONS = 2.5  # by which a column alone must beat them, since many columns are tried


@dataclass(frozen=True)
class PredictionTask(ABC):
    positive_label: Any = None

    name: ClassVar[str]  # as --task, JSON and files have it
    title: ClassVar[str]
    kind: ClassVar[TargetKind]
    target_type: ClassVar[type[Target]]
    reporter: ClassVar[Reporter]

    headline_scores: ClassVar[tuple[Score, ...]]
    main_score: ClassVar[Score]  # stands for a run in lists, and ranks the settings of a search
    telling_score: ClassVar[Score]  # judges a blend's members, and what a column gives away
    guessing_notices: ClassVar[tuple[NoticeKind, ...]]  # say that a run found nothing

    notices_if_guessed: ClassVar[tuple[str, ...]] = ()  # for a user who did not name the task
    has_probabilities: ClassVar[bool] = False  # which calibration and thresholds need
    can_be_voted_on: ClassVar[bool] = False  # so that votes explain it, and find doubtful labels

    # Labels and folds.

    @classmethod
    def is_suggested_by(cls, data: BagSet) -> bool:
        """Whether these labels mean this task, unless another is named."""
        return False

    @classmethod
    @abstractmethod
    def is_possible_for(cls, data: BagSet) -> bool:
        """Whether the window offers this task."""

    def target(self, data: BagSet, bags: Ints) -> Target:
        """Of some of the labelled bags."""
        labels = None if data.labels is None or len(bags) == 0 else data.labels[bags]
        return self.target_type.of(labels, self.positive_label)

    def check_guess(self, data: BagSet) -> None:  # noqa: B027
        """Refuses a run if the labels leave it in doubt that this task is meant."""

    @abstractmethod
    def label_notices(self, data: BagSet) -> Iterator[str]:
        """What a user should know about labels that suggest this task."""

    @abstractmethod
    def label_totals(self, labels: Array) -> tuple[Array, list[int]]:
        """For a model that keeps no bag's own label: a few labels, each with a count of bags."""

    def choices_to_store(self, data: BagSet) -> dict[str, Any]:
        """What it has chosen for this data, so that a later release cannot choose otherwise."""
        return {}

    @classmethod
    def stored_positive_label(cls, stored: Mapping[str, Any], data: BagSet) -> Any:
        """From a job in a file, which includes the `choices_to_store`."""
        return stored["positive_label"]

    @abstractmethod
    def most_folds(self, data: BagSet) -> int:
        """Into how many folds the labelled bags can be split."""

    @abstractmethod
    def too_many_folds(self, folds: int, most: int) -> str:
        """The error's message."""

    def k_fold(
        self, target: Target, groups: Ints | None, n_folds: int, repeats: int, seed: int
    ) -> Splits:
        return stratified_splits(target.codes, groups, n_folds, repeats, seed)

    def fold_notices(self, data: BagSet, n_folds: int) -> tuple[str, ...]:
        return ()

    def folds_lack_classes(self, target: Target, splits: Splits) -> bool:
        """Whether a score must compare bags of different folds, since most folds have one class."""
        return False

    def balanced_splits(self, target: Target, splits: Splits, units: Ints, seed: int) -> Splits:
        """Where `folds_lack_classes`: the same folds, with training bags that do not lean."""
        return BalancedSplits.balancing(splits, target.codes, units, seed)

    # Thresholds, if it `has_probabilities`.

    @classmethod
    def takes_threshold(cls, data: BagSet) -> bool:
        """Whether the window offers one."""
        return False

    def check_threshold(self, labels: Array, rate: str | None) -> None:
        """Raises unless these training labels allow one. It may aim at a `rate`, by its name."""
        raise NotImplementedError

    # Scores.

    @abstractmethod
    def scores(self, tested: Tested) -> Any:
        """A dataclass with each of the `headline_scores` as an attribute, and their `spread`."""

    @abstractmethod
    def weighted_scores(self, repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        """The one definition of each headline score: its value under each weighting of the rows."""

    def intervals(self, tested: Tested) -> dict[str, Interval]:
        if len(tested) < 2:
            return {}
        draws = tested.bootstrap()
        weighted = mean_over_repeats(self.weighted_scores, tested, draws)
        return self.intervals_of(tested, draws, weighted)

    def intervals_of(
        self, tested: Tested, draws: Bootstrap, weighted: Mapping[str, Floats]
    ) -> dict[str, Interval]:
        """From each score's value under each weighting of the rows."""
        return draws.intervals(weighted)

    def label_intervals(self, tested: Tested) -> dict[str, dict[str, Interval]]:
        """If each bag has several labels: those of each label's own scores."""
        return {}

    def each_label(self, tested: Tested) -> Iterator[tuple[str, "PredictionTask", Tested, Ints]]:
        """If each bag has several labels: each one's name, task and rows, and where those were."""
        return iter(())

    @abstractmethod
    def scores_within(self, repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
        """Scores that compare only rows with the same value, such as the same site."""

    @abstractmethod
    def group_truth(self, truth: Target, groups: Ints) -> Target:
        """One label for each group. It is `UNKNOWN` where the bags' labels cannot be joined."""

    @abstractmethod
    def group_answers(
        self, answers: Answers, groups: Ints, outputs: Outputs, thresholds: Floats | None
    ) -> Answers:
        """One answer for each group. Each row may have had a threshold."""

    # Tests.

    @abstractmethod
    def compare(self, pair: RunPair) -> Comparison: ...

    @abstractmethod
    def paired_test(self, pair: RunPair, score: str) -> PairedTest | None:
        """Of any headline score. None if too little can be tested."""

    @abstractmethod
    def column_predicts_label(self, alone: Tested) -> bool:
        """Whether predictions from one column alone are clearly better than chance."""

    @abstractmethod
    def guessing_notice(self, tested: Tested, *, trades_accuracy: bool) -> NoticeKind | None:
        """One of the `guessing_notices`, if the run is no better than chance."""

    # Warnings.

    def data_notices(self, data: BagSet, monitor: Monitor) -> Iterable[str]:
        """Doubts about any score on this data."""
        return ()

    def training_notices(self, data: BagSet, bags: Ints) -> Iterable[str]:
        """About the labels of the bags that are learned from."""
        return ()

    def prediction_notices(self, run: Run) -> Iterable[str]:
        return ()

    @abstractmethod
    def why_unknown(self, label: Any) -> str:
        """Why a tested bag with this label cannot be scored."""
