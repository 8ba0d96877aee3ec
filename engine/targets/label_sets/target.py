"""Several yes-or-no labels of each bag, as methods learn from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Self

import numpy as np

from engine.data.bags import BagSet
from engine.data.balanced_splits import LabelBalancedSplits
from engine.data.label_sets import LabelSet, label_names, label_values
from engine.data.labels import UNKNOWN
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.runtime.errors import DataError
from engine.targets.answers import Answers
from engine.targets.classes.auc import Ranking
from engine.targets.classes.positive import code_of
from engine.targets.classes.target import Classes, ClassTarget
from engine.targets.goals import Goal, NetworkGoal, Sides
from engine.targets.target import Outputs, Target, training_labels
from .answers import HAS_LABEL, Labels


@dataclass(frozen=True, eq=False)
class LabelTarget(Target):
    """A bag's code is its rarest label among these bags, so it changes when they are sliced.

    Bags that have none of the labels share the last code.
    """

    values: Ints  # bags x labels: 1, 0 or `UNKNOWN`

    outputs_type = Labels
    goal_type = Sides

    @classmethod
    def of_values(cls, outputs: Outputs, values: Ints, is_labelled: Bools) -> Self:
        present = values == 1
        counts = np.where(present, present.sum(axis=0), len(values) + 1)
        codes = np.where(present.any(axis=1), counts.argmin(axis=1), len(outputs))
        return cls(outputs, np.where(is_labelled, codes, UNKNOWN), values)

    @classmethod
    def of(cls, labels: Any, positive_label: Any = None) -> Self:
        checked = training_labels(labels)
        if not (names := label_names(checked)):
            raise DataError(
                "Predicting several labels needs a column for each, but these bags have one label."
            )
        is_open = positive_label is None
        positive = 0 if is_open else code_of(positive_label, list(names), "positive_label")
        outputs = Labels(np.array(names), positive, is_open)
        return cls.of_values(outputs, label_values(checked, names), np.ones(len(checked), bool))

    @classmethod
    def of_tested(cls, outputs: Outputs, labels: list[Any], codes: Ints | None = None) -> Self:
        values = label_values(labels, outputs.values.tolist())
        has_any = np.where((values != UNKNOWN).any(axis=1), 0, UNKNOWN)
        return cls(outputs, has_any if codes is None else codes, values)

    @classmethod
    def count_outputs(cls, bags: BagSet) -> int:
        return max(len(label_names(bags.labels)), 2)

    def arrays(self) -> dict[str, Array]:
        return {"label_values": self.values - UNKNOWN}

    def from_arrays(self, take: Callable[..., Array], n_bags: int) -> Self:
        values = take("label_values", n_bags, len(self.outputs), kind=np.int64, below=3) + UNKNOWN
        return self.of_values(self.outputs, values, np.ones(n_bags, bool))

    def __getitem__(self, bags: Ints) -> Self:
        return self.of_values(self.outputs, self.values[bags], self.codes[bags] != UNKNOWN)

    def with_unknown(self, before: Ints) -> Self:
        values = np.insert(self.values, before, UNKNOWN, axis=0)
        return type(self)(self.outputs, np.insert(self.codes, before, UNKNOWN), values)

    def seen_by(self, splits: Splits, repeat: int, fold: int) -> Self:
        if not isinstance(splits, LabelBalancedSplits):
            return self
        values = np.where(splits.withheld(repeat, fold), UNKNOWN, self.values)
        return self.of_values(self.outputs, values, self.codes != UNKNOWN)

    def validating(self, training: Ints, given: Ints) -> Ints:
        is_lacking = self[training].has_both_sides & ~self[given].has_both_sides
        return given[:0] if is_lacking.any() else given

    @property
    def labels(self) -> Array:
        names, labels = tuple(self.outputs.values.tolist()), np.full(len(self), None)
        for bag in np.flatnonzero(self.codes != UNKNOWN).tolist():
            labels[bag] = LabelSet(names, tuple(self.values[bag].tolist()))
        return labels

    @property
    def has_both_sides(self) -> Bools:
        """Per label, whether some bags have it and others do not."""
        return np.asarray((self.values == 1).any(axis=0) & (self.values == 0).any(axis=0))

    @property
    def varies(self) -> bool:
        return bool(self.has_both_sides.any())

    def as_classes(self) -> Target:
        present, codes = np.unique(self.codes, return_inverse=True)
        return ClassTarget(Classes(np.arange(max(len(present), 2)), 1), codes)

    def as_class_codes(self, outputs: Ints) -> Ints:
        return np.searchsorted(np.unique(self.codes)[:-1], outputs)

    def class_names(self) -> Array:
        return np.asarray(np.append(self.outputs.values, "none")[self.codes])

    def class_names_for(self, output: int) -> Array:
        name = self.outputs.values[output]
        return np.array(["unknown", f"not {name}", name])[self.values[:, output] - UNKNOWN]

    def as_matrix(self) -> Floats:
        """Whether a bag has each label, and then whether that is known."""
        return np.hstack([self.values == 1, self.values != UNKNOWN], dtype=np.float64)

    def vote_terms(self, voters: Ints, shares: Floats, output: int) -> Floats:
        """A voter whose label is unknown has no say on it."""
        values = self.values[voters, output]
        return np.asarray(shares * (values == 1) / (shares[values != UNKNOWN].sum() or 1))

    def for_machines(self) -> list[Goal]:
        return [Sides(column == 1, column != UNKNOWN) for column in self.values.T]

    def for_networks(self, *, balanced: bool) -> NetworkGoal:
        wanted = np.hstack([self.values == 1, self.values == 0], dtype=np.float32)
        if balanced:
            sizes = wanted.sum(axis=0)
            wanted *= np.tile(np.add(*np.split(sizes, 2)), 2) / (2 * np.maximum(sizes, 1))
        # As with two classes, a decision value is half the log-odds.
        return NetworkGoal(wanted / np.float32(len(self.outputs)), logistic_loss, unit=0.5)

    def separately(self) -> list[tuple[Ints, Target]]:
        return self._parts

    @cached_property
    def _parts(self) -> list[tuple[Ints, Target]]:
        is_known = (self.values != UNKNOWN) & (self.codes != UNKNOWN)[:, None]
        columns = zip(self.values.T, is_known.T, strict=True)
        return [
            (np.flatnonzero(known), ClassTarget(HAS_LABEL, values[known]))
            for values, known in columns
        ]

    def merit(self, answers: Answers) -> float:
        """The mean AUC, which no threshold affects."""
        return self.score_decisions(answers.scores)

    def score_decisions(self, decisions: Floats) -> float:
        aucs = self._aucs(decisions, np.zeros(len(self), np.int64))
        return fmean(aucs.values()) if aucs else 0.5

    def score_uncertainty(self, score: float, least: float) -> float:
        parts = [part for _, part in self._parts if part.varies]
        return fmean(part.score_uncertainty(score, least) for part in parts) if parts else least

    def main_score(self, repeats: Sequence[Array]) -> float:
        return self.main_score_by_folds(repeats, np.zeros((len(repeats), len(self)), np.int64))

    def main_score_by_folds(self, repeats: Sequence[Array], folds: Ints) -> float:
        return fmean(
            auc
            for scores, own_folds in zip(repeats, folds, strict=True)
            for label, auc in self._aucs(scores, own_folds).items()
            if label not in self.outputs.unscored
        )

    @property
    def can_be_scored(self) -> bool:
        varying = {label for label, (_, part) in enumerate(self._parts) if part.varies}
        return bool(varying.difference(self.outputs.unscored))

    def with_unscored(self, labels: Sequence[int]) -> Self:
        return replace(self, outputs=replace(self.outputs, unscored=tuple(labels)))

    def _aucs(self, scores: Floats, folds: Ints) -> dict[int, float]:
        """Of the labels that have one."""
        return {
            label: Ranking.of(part.codes == 1, scores[bags, label], folds[bags]).auc
            for label, (bags, part) in enumerate(self._parts)
            if part.varies
        }


def logistic_loss(logits: Array, wanted: Array) -> tuple[float, Array]:
    """`wanted` has each bag's weight as a bag with each label, and then as one without it."""
    having, lacking = np.split(wanted, 2, axis=1)
    loss = having * np.logaddexp(0, -logits) + lacking * np.logaddexp(0, logits)
    return float(loss.sum()), (having + lacking) * (1 + np.tanh(logits / 2)) / 2 - having
