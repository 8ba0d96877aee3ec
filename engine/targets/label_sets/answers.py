"""What a method says about several labels. Each is answered as two classes would be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.label_sets import as_label_sets, label_values
from engine.data.labels import UNKNOWN
from engine.runtime.arrays import Array, Floats, Ints
from engine.targets.answers import Answers
from engine.targets.classes.auc import auc_of
from engine.targets.classes.target import Classes
from engine.targets.target import Outputs

HAS_LABEL = Classes(np.array([False, True]), 1)  # the two classes of any one label


class LabelAnswers(Answers):
    """Its `classes` are the labels' names, and `codes` has a column of 0 and 1 for each."""

    @property
    def predictions(self) -> Array:
        return as_label_sets(self.codes, tuple(self.classes.tolist()))

    @property
    def encoded_predictions(self) -> Array:
        return self.scores

    @property
    def leading(self) -> Ints:
        return np.asarray(self.probabilities.argmax(axis=1))

    def running_total(self, labels: Array) -> float:
        """Their mean AUC, times their number. NaN if no label differs between them."""
        columns = zip(label_values(labels, self.classes.tolist()).T, self.scores.T, strict=True)
        aucs = [
            auc_of(values[values != UNKNOWN] == 1, scores[values != UNKNOWN])
            for values, scores in columns
            if (values == 0).any() and (values == 1).any()
        ]
        return len(labels) * float(np.mean(aucs)) if aucs else np.nan

    def over(self, classes: Array) -> Answers:
        return self

    def separately(self) -> list[Answers]:
        columns = zip(self.codes.T, self.probabilities.T, self.scores.T, strict=True)
        return [
            Answers(
                HAS_LABEL.values,
                codes,
                np.column_stack([1 - shares, shares]),
                np.column_stack([-scores, scores]),
            )
            for codes, shares, scores in columns
        ]

    def with_parts(self, parts: Sequence[Answers]) -> Answers:
        return replace(
            self,
            codes=np.column_stack([part.codes for part in parts]),
            probabilities=np.column_stack([part.probabilities[:, 1] for part in parts]),
            scores=np.column_stack([part.scores[:, 1] for part in parts]),
        )


class Labels(Outputs):
    """The labels in the data's order. Unless one is asked for, the positive one is arbitrary."""

    answers_type = LabelAnswers
    leading_name = "the bag’s likeliest label"
    are_independent = True

    @property
    def has_known_positive(self) -> bool:
        return not self.positive_is_arbitrary

    @property
    def are_two_classes(self) -> bool:
        return False

    def answers(self, decisions: Floats) -> Answers:
        """The shares are those that two classes get from such a decision value."""
        shares = (1 + np.tanh(decisions)) / 2
        return LabelAnswers(self.values, (decisions > 0).astype(np.int64), shares, decisions)

    def answers_from_means(self, means: Floats) -> Answers:
        return self._from_shares(_shares(means, 0.0))

    def answers_from_votes(self, means: Floats, usual: Floats) -> Answers:
        """Where no voter's label is known, the usual share stands in.

        It is rounded, since its last digits would rank a fold's bags by what the fold lacks.
        """
        return self._from_shares(_shares(means, np.round(_shares(usual, 0.0), 1)))

    def _from_shares(self, shares: Floats) -> Answers:
        return LabelAnswers(self.values, (shares > 0.5).astype(np.int64), shares, shares)


def _shares(means: Floats, if_unknown: Floats | float) -> Floats:
    """From means of `as_matrix`: of the bags whose label is known, the share that have it."""
    present, known = np.split(means, 2, axis=1)
    # Rounded, so that equal shares tie however many voters gave them.
    return np.where(known > 0, np.round(present / np.where(known > 0, known, 1), 12), if_unknown)
