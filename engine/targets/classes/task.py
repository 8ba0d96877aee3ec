"""`Classification`: its folds, scores and tests."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.giveaways import giveaway_notices
from engine.data.labels import (
    UNKNOWN,
    are_single_values,
    first_few,
    look_like_numbers,
    read_numbers,
)
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.paired import Comparison, PairedTest, RunPair
from engine.targets.run import Run
from engine.targets.scoring.bootstrap import Bootstrap, Interval
from engine.targets.scoring.tested import Repeat, Tested, group_means
from engine.targets.target import Outputs, Target, TargetKind
from engine.targets.task import CHANCE_DEVIATIONS, COLUMN_DEVIATIONS, PredictionTask
from .auc import compares_within_folds, ranked_classes, rankings
from .comparison import compare_classes, paired_class_test
from .positive import former_positive_class, positive_class, positive_is_arbitrary
from .reporter import ClassReporter
from .scores import (
    ACCURACY,
    AUC,
    CLASS_SCORES,
    Scores,
    class_intervals,
    class_scores_within,
    score_classes,
    weighted_class_scores,
)
from .target import ClassTarget

LEAST_AUC_ALONE = 0.6  # for a column to count as predicting the label

ONE_PREDICTION = NoticeKind("one_prediction", "Every bag was predicted as {label!r}{remark}")
AUC_OF_GUESSING = NoticeKind(
    "auc_of_guessing",
    "This run is no better than chance: random scores could give such an AUC.{advice}",
)
ACCURACY_OF_GUESSING = NoticeKind(
    "accuracy_of_guessing",
    "This run’s accuracy is no better than always naming the commonest class.{advice}",
)


class Classification(PredictionTask):
    name = "classification"
    title = "Classification"
    kind = TargetKind.CLASSES
    target_type = ClassTarget
    reporter = ClassReporter()
    headline_scores = CLASS_SCORES
    main_score = ACCURACY
    telling_score = AUC
    guessing_notices = (AUC_OF_GUESSING, ACCURACY_OF_GUESSING)
    has_probabilities = True
    can_be_voted_on = True

    @classmethod
    def is_possible_for(cls, data: BagSet) -> bool:
        return are_single_values(data.labels)

    def label_notices(self, data: BagSet) -> Iterator[str]:
        counts = data.class_counts()
        rare = [repr(label) for label, count in counts.items() if count == 1]
        if odd := _words_among_numbers(list(counts)):
            yield (
                f"The labels are numbers, except for {first_few(odd[:4], len(odd))}. So each is "
                "taken as a class. To predict numbers, correct those labels or leave them empty."
            )
        elif rare and len(data) > 2:
            yield f"Only one bag has the label {first_few(rare[:4], len(rare))}."

    def check_guess(self, data: BagSet) -> None:
        if odd := _words_among_numbers(list(data.class_counts())):
            raise SettingsError(
                f"The labels are numbers, except for {first_few(odd[:4], len(odd))}. To predict "
                "numbers, correct those labels or leave them empty. If each value is a class, "
                "choose classification as the task.",
                "task",
            )

    def label_totals(self, labels: Array) -> tuple[Array, list[int]]:
        classes, counts = np.unique(labels, return_counts=True)
        return classes, counts.tolist()

    def choices_to_store(self, data: BagSet) -> dict[str, Any]:
        if len(classes := list(data.class_counts())) != 2:
            return {}
        return {
            "positive_label": positive_class(classes, self.positive_label),
            "positive_is_arbitrary": positive_is_arbitrary(classes, self.positive_label),
        }

    @classmethod
    def stored_positive_label(cls, stored: Mapping[str, Any], data: BagSet) -> Any:
        if stored.get("positive_is_arbitrary"):
            return None
        if stored["positive_label"] is None and len(classes := list(data.class_counts())) == 2:
            return former_positive_class(classes)
        return stored["positive_label"]

    def most_folds(self, data: BagSet) -> int:
        return max(data.class_counts().values(), default=0)

    def too_many_folds(self, folds: int, most: int) -> str:
        return (
            f"{folds} stratified folds need a class of at least {folds} bags, but the largest has "
            f"{most}. Use fewer folds, or leave-one-out."
        )

    def fold_notices(self, data: BagSet, n_folds: int) -> tuple[str, ...]:
        return tuple(
            f"The class {label!r} has fewer bags ({count}) than there are folds."
            for label, count in data.class_counts().items()
            if count < n_folds
        )

    def folds_lack_classes(self, target: Target, splits: Splits) -> bool:
        return not all(
            compares_within_folds(target.codes == code, folds)
            for code in ranked_classes(target)
            for folds in splits.folds
        )

    @classmethod
    def takes_threshold(cls, data: BagSet) -> bool:
        return len(data.class_counts()) == 2

    def check_threshold(self, labels: Array, rate: str | None) -> None:
        classes = sorted(set(labels.tolist()))
        if len(classes) != 2:
            message = f"A threshold needs two classes, but these bags have {len(classes)}."
            raise SettingsError(message, "threshold")
        if rate and positive_is_arbitrary(classes, self.positive_label):
            question = (
                f"A {rate} needs the positive class, the one that is to be found. "
                f"Is that {classes[0]!r} or {classes[1]!r}?"
            )
            advice = "Name it with --positive."
            raise SettingsError(advised(question, "positive", advice), "positive_label")

    def scores(self, tested: Tested) -> Scores:
        return score_classes(tested)

    def weighted_scores(self, repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        return weighted_class_scores(repeat, draws)

    def intervals_of(
        self, tested: Tested, draws: Bootstrap, weighted: Mapping[str, Floats]
    ) -> dict[str, Interval]:
        return class_intervals(tested, draws, weighted)

    def scores_within(self, repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
        return class_scores_within(repeat, values, draws)

    def group_truth(self, truth: Target, groups: Ints) -> Target:
        codes = truth.codes[np.unique(groups, return_index=True)[1]]
        is_mixed = np.bincount(groups, truth.codes != codes[groups]) > 0
        return ClassTarget(truth.outputs, np.where(is_mixed, UNKNOWN, codes))

    def group_answers(
        self, answers: Answers, groups: Ints, outputs: Outputs, thresholds: Floats | None
    ) -> Answers:
        probabilities, positive = group_means(answers.probabilities, groups), outputs.positive
        codes = probabilities.argmax(axis=1)
        if len(outputs) == 2:
            share = probabilities[:, positive]
            if thresholds is None:
                is_positive = share > probabilities[:, 1 - positive]
            else:
                is_positive = share >= group_means(thresholds, groups)
            codes = np.where(is_positive, positive, 1 - positive)
        return Answers(answers.classes, codes, probabilities, group_means(answers.scores, groups))

    def compare(self, pair: RunPair) -> Comparison:
        return compare_classes(pair)

    def paired_test(self, pair: RunPair, score: str) -> PairedTest | None:
        return paired_class_test(pair, score)

    def column_predicts_label(self, alone: Tested) -> bool:
        if (auc := score_classes(alone).auc) is None:
            return False
        found = rankings(alone.truth, alone.repeats[0].scores, alone.folds[0])
        deviations = [each.chance_deviation(alone.units) for each in found]
        chance = np.mean(deviations) / np.sqrt(len(found))
        return bool(auc > max(LEAST_AUC_ALONE, 0.5 + COLUMN_DEVIATIONS * chance))

    def guessing_notice(self, tested: Tested, *, trades_accuracy: bool) -> NoticeKind | None:
        if _auc_is_within_chance(tested):
            return AUC_OF_GUESSING
        if trades_accuracy:
            return None
        right = np.mean([np.sum(each.codes == tested.truth.codes) for each in tested.repeats])
        return ACCURACY_OF_GUESSING if right <= np.bincount(tested.truth.codes).max() else None

    def data_notices(self, data: BagSet, monitor: Monitor) -> Iterable[str]:
        return giveaway_notices(data, monitor)

    def prediction_notices(self, run: Run) -> Iterable[str]:
        alike = [each for each in run.repeats if len(np.unique(each.codes)) == 1]
        if not alike or len(run.bags) < 2:
            return ()
        remark = ", so the method does not tell the classes apart. Try other settings or scaling."
        if len(np.unique(run.truth[run.truth != UNKNOWN])) < 2:  # it may well be right
            remark = "."
        return [ONE_PREDICTION(label=alike[0].predictions.tolist()[0], remark=remark)]

    def why_unknown(self, label: Any) -> str:
        return f"No training bag has the label {label!r}"


def _auc_is_within_chance(tested: Tested) -> bool:
    aucs, deviations = [], []
    for repeat in tested.each_repeat():
        for ranking in (found := rankings(repeat.truth, repeat.answers.scores, repeat.folds)):
            aucs.append(ranking.auc)
            deviations.append(
                ranking.chance_deviation(tested.units[repeat.rows]) / len(found) ** 0.5
            )
    return bool(aucs and np.mean(aucs) <= 0.5 + CHANCE_DEVIATIONS * np.mean(deviations))


def _words_among_numbers(labels: list[Any]) -> list[str]:
    """Such as "<5" among measurements."""
    numbers = read_numbers(labels)
    odd = [repr(label) for label, number in zip(labels, numbers, strict=True) if np.isnan(number)]
    return odd if look_like_numbers(numbers) else []
