"""`MultiLabel`: the folds, scores and tests of several labels."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.balanced_splits import LabelBalancedSplits
from engine.data.giveaways import GIVEAWAY, giveaway_notices
from engine.data.label_sets import as_label_sets, label_names, label_values
from engine.data.labels import UNKNOWN
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.classes.auc import Ranking, compares_within_folds
from engine.targets.classes.scores import AUC
from engine.targets.classes.task import AUC_OF_GUESSING, LEAST_AUC_ALONE, Classification
from engine.targets.paired import Comparison, PairedTest, RunPair
from engine.targets.scoring.bootstrap import Bootstrap, Interval
from engine.targets.scoring.tested import Repeat, Tested, group_means
from engine.targets.target import Outputs, Target, TargetKind
from engine.targets.task import CHANCE_DEVIATIONS, COLUMN_DEVIATIONS, PredictionTask
from .answers import LabelAnswers
from .folds import balanced_folds
from .rarity import too_rare
from .reporter import LabelReporter
from .scores import (
    LABEL_SCORES,
    LabelScores,
    each_label,
    intervals_by_label,
    label_repeats,
    label_scores_within,
    mean_intervals,
    score_labels,
    weighted_label_scores,
)
from .target import LabelTarget

GIVES_ONE_LABEL_AWAY = replace(
    GIVEAWAY,
    code="feature_gives_one_label_away",
    sentence=GIVEAWAY.sentence.replace("the label", "the label {label!r}", 1),
)


class MultiLabel(PredictionTask):
    name = "multilabel"
    title = "Several labels"
    kind = TargetKind.LABEL_SETS
    target_type = LabelTarget
    reporter = LabelReporter()
    headline_scores = LABEL_SCORES
    main_score = AUC
    telling_score = AUC
    guessing_notices = (AUC_OF_GUESSING,)
    has_probabilities = True

    @classmethod
    def is_suggested_by(cls, data: BagSet) -> bool:
        return bool(label_names(data.labels))

    @classmethod
    def is_possible_for(cls, data: BagSet) -> bool:
        return cls.is_suggested_by(data)

    def target(self, data: BagSet, bags: Ints) -> Target:
        target = super().target(data, bags)
        assert isinstance(target, LabelTarget)
        if not target.varies:
            raise DataError("No label is known to differ between the bags, so none can be learned.")
        return target.with_unscored(list(too_rare(data, bags)))

    def label_notices(self, data: BagSet) -> Iterator[str]:
        yield from too_rare(data, np.flatnonzero(data.labelled)).values()

    def training_notices(self, data: BagSet, bags: Ints) -> Iterable[str]:
        return too_rare(data, bags).values()

    def label_totals(self, labels: Array) -> tuple[Array, list[int]]:
        """Each label is dealt out anew, so only its counts are true, and no combination is."""
        names = label_names(labels)
        values = -np.sort(-label_values(labels, names), axis=0)
        # Each label's known bags follow those of the last, so that every bag gets a known label.
        ends = np.cumsum((values != UNKNOWN).sum(axis=0))
        dealt = [np.roll(each, start) for each, start in zip(values.T, [0, *ends], strict=False)]
        rows, counts = np.unique(np.transpose(dealt), axis=0, return_counts=True)
        return as_label_sets(rows, names), counts.tolist()

    def choices_to_store(self, data: BagSet) -> dict[str, Any]:
        return {"positive_is_arbitrary": self.positive_label is None}

    def most_folds(self, data: BagSet) -> int:
        return int(data.labelled.sum())

    def too_many_folds(self, folds: int, most: int) -> str:
        return f"{folds} folds need as many labelled bags, but there are {most}."

    def k_fold(
        self, target: Target, groups: Ints | None, n_folds: int, repeats: int, seed: int
    ) -> Splits:
        return balanced_folds(_values(target), groups, n_folds, repeats, seed)

    def folds_lack_classes(self, target: Target, splits: Splits) -> bool:
        return bool(_compared_across_folds(target, splits))

    def balanced_splits(self, target: Target, splits: Splits, units: Ints, seed: int) -> Splits:
        values = np.full_like(_values(target), UNKNOWN)
        labels = _compared_across_folds(target, splits)
        values[:, labels] = _values(target)[:, labels]
        return LabelBalancedSplits.balancing(splits, values, units, seed)

    def check_threshold(self, labels: Array, rate: str | None) -> None:
        """Each label has two classes, of which the positive one is known."""

    @classmethod
    def takes_threshold(cls, data: BagSet) -> bool:
        return True

    def scores(self, tested: Tested) -> LabelScores:
        return score_labels(tested)

    def weighted_scores(self, repeat: Repeat, draws: Bootstrap) -> dict[str, Floats]:
        return weighted_label_scores(repeat, draws)

    def intervals_of(
        self, tested: Tested, draws: Bootstrap, weighted: Mapping[str, Floats]
    ) -> dict[str, Interval]:
        return mean_intervals(tested, draws, weighted)

    def label_intervals(self, tested: Tested) -> dict[str, dict[str, Interval]]:
        return intervals_by_label(tested)

    def each_label(self, tested: Tested) -> Iterator[tuple[str, PredictionTask, Tested, Ints]]:
        scored = each_label(tested)
        names = tested.truth.outputs.values.tolist()
        for name, (rows, _) in zip(names, tested.truth.separately(), strict=True):
            if name in scored:
                yield name, Classification(), scored[name], rows

    def scores_within(self, repeat: Repeat, values: Ints, draws: Bootstrap) -> dict[str, Floats]:
        return label_scores_within(repeat, values, draws)

    def group_truth(self, truth: Target, groups: Ints) -> Target:
        """A label on which a group's bags differ is unknown for that group."""
        having, lacking = (group_means(_values(truth) == side, groups) > 0 for side in (1, 0))
        values = np.where(having == lacking, UNKNOWN, having)
        return LabelTarget.of_values(truth.outputs, values, (values != UNKNOWN).any(axis=1))

    def group_answers(
        self, answers: Answers, groups: Ints, outputs: Outputs, thresholds: Floats | None
    ) -> Answers:
        shares = group_means(answers.probabilities, groups)
        codes = shares > 0.5
        if thresholds is not None:
            codes = shares >= group_means(thresholds, groups).reshape(len(shares), -1)
        scores = group_means(answers.scores, groups)
        return LabelAnswers(answers.classes, codes.astype(np.int64), shares, scores)

    def compare(self, pair: RunPair) -> Comparison:
        first, second = pair.first, pair.second
        disagreements = first.bags[(first.answers.codes != second.answers.codes).any(axis=1)]
        ours, theirs = (
            (run.answers.codes == _values(first.target)).sum(axis=1) for run in (first, second)
        )
        counts = disagreements, int((ours > theirs).sum()), int((theirs > ours).sum())
        counted = f"They disagree on some label of {len(disagreements):,} of {len(first.bags):,} "
        counted += f"bags{pair.sentence_end}"
        if found := pair.comparison(AUC.name, "mean AUC", None, counts, counted):
            return found
        summary = f"{counted} Too few bags have a known label for a test."
        return Comparison(None, None, None, None, *counts, summary)

    def paired_test(self, pair: RunPair, score: str) -> PairedTest | None:
        return pair.t_test(score) or pair.bootstrap_test(score)

    def column_predicts_label(self, alone: Tested) -> bool:
        auc, chance = _auc_and_chance(alone)
        return auc > max(LEAST_AUC_ALONE, 0.5 + COLUMN_DEVIATIONS * chance)

    def guessing_notice(self, tested: Tested, *, trades_accuracy: bool) -> NoticeKind | None:
        auc, chance = _auc_and_chance(tested)
        return AUC_OF_GUESSING if auc <= 0.5 + CHANCE_DEVIATIONS * chance else None

    def data_notices(self, data: BagSet, monitor: Monitor) -> Iterable[str]:
        return data.remembered("giveaways of each label", lambda: list(_giveaways(data, monitor)))

    def why_unknown(self, label: Any) -> str:
        return f"The label {str(label)!r} tells nothing about the labels that were learned"


def _values(target: Target) -> Ints:
    assert isinstance(target, LabelTarget)
    return target.values


def _giveaways(data: BagSet, monitor: Monitor) -> Iterator[str]:
    names = label_names(data.labels)
    for name, values in (
        zip(names, label_values(data.labels, names).T, strict=True) if names else ()
    ):
        if (values == 0).any() and (values == 1).any():
            alone = replace(data, labels=np.where(values == UNKNOWN, np.array(None), values))
            for notice in giveaway_notices(alone, monitor):
                yield GIVES_ONE_LABEL_AWAY(label=name, **notice.values)


def _compared_across_folds(target: Target, splits: Splits) -> list[int]:
    """The labels whose AUC must compare bags of different folds, since most folds have one side."""
    return [
        label
        for label, (bags, part) in enumerate(target.separately())
        if label not in target.outputs.unscored
        and not all(compares_within_folds(part.codes == 1, each[bags]) for each in splits.folds)
    ]


def _auc_and_chance(tested: Tested) -> tuple[float, float]:
    """The mean AUC, and its standard deviation if the scores were random. NaN without an AUC."""
    found = []
    for repeat in tested.each_repeat():
        aucs, deviations, signs = [], [], []
        for part, places in label_repeats(repeat):
            if part.truth.varies:
                ranking = Ranking.of(part.truth.codes == 1, part.answers.scores[:, 1], part.folds)
                aucs.append(ranking.auc)
                deviations.append(ranking.chance_deviation(tested.units[part.rows]))
                signs.append(np.zeros(len(repeat.rows)))
                signs[-1][places] = part.truth.codes - part.truth.codes.mean()
        if aucs:  # labels that go together are lucky together
            variance = deviations @ np.atleast_2d(np.corrcoef(signs) ** 2) @ deviations
            found.append((np.mean(aucs), np.sqrt(variance) / len(aucs)))
    auc, chance = np.mean(found, axis=0) if found else (np.nan, np.nan)
    return float(auc), float(chance)
