"""Labels that name classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import UNKNOWN, are_single_values
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.targets.answers import Answers
from engine.targets.goals import Goal, NetworkGoal, Sides
from engine.targets.target import Outputs, Target, training_labels
from .auc import auc_standard_error, mean_auc
from .positive import positive_code, positive_is_arbitrary


class Classes(Outputs):
    """The classes in sorted order."""

    @property
    def labels_instances(self) -> bool:
        return True

    @property
    def n_decisions(self) -> int:
        return 1 if len(self) == 2 else len(self)

    def decision_of(self, codes: Any) -> tuple[Any, Any]:
        """Two classes share the second one's value."""
        return (0 * codes, 2 * codes - 1) if len(self) == 2 else super().decision_of(codes)

    def among(self, codes: Ints) -> Self:
        present = np.unique(codes)
        values = self.values[present]
        if self.positive not in present:
            return type(self)(values, positive_code(values.tolist(), None))
        return replace(self, values=values, positive=int(np.searchsorted(present, self.positive)))

    def answers(self, decisions: Floats) -> Answers:
        """Two classes have one decision value, that of the second.

        The probabilities are the softmax of the values: monotone, but uncalibrated.
        """
        if len(self) == 2:
            scores = np.hstack([-decisions, decisions])
            codes = np.where(scores[:, self.positive] > 0, self.positive, 1 - self.positive)
        else:
            scores, codes = decisions, decisions.argmax(axis=1)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        tied = np.flatnonzero(probabilities.argmax(axis=1) != codes)
        probabilities[tied, codes[tied]] = np.nextafter(probabilities[tied, codes[tied]], 1)
        return Answers(self.values, codes.astype(np.int64), probabilities, scores)

    def answers_from_means(self, means: Floats) -> Answers:
        return Answers(self.values, means.argmax(axis=1), means, means)


class ClassTarget(Target):
    """A bag's code is the position of its class."""

    outputs_type = Classes
    goal_type = Sides
    is_exclusive = True

    @classmethod
    def of(cls, labels: Any, positive_label: Any = None) -> Self:
        checked = training_labels(labels)
        if not are_single_values(checked):
            raise SettingsError(
                f"Labels such as {str(checked[0])!r} are no classes. Leave the task and the "
                "positive class to be chosen automatically and, in Python, use a Job.",
                "task",
            )
        values, codes = np.unique(checked, return_inverse=True)
        positive = positive_code(values.tolist(), positive_label)
        is_arbitrary = positive_is_arbitrary(values.tolist(), positive_label)
        return cls(Classes(values, positive, is_arbitrary), codes.astype(np.int64))

    @classmethod
    def of_tested(cls, outputs: Outputs, labels: list[Any], codes: Ints | None = None) -> Self:
        if codes is not None:
            return cls(outputs, codes)
        by_value = {value: code for code, value in enumerate(outputs.values.tolist())}
        by_value = {_spelling(value): code for value, code in by_value.items()} | by_value

        def code(label: Any) -> int:
            if label is None:
                return UNKNOWN
            return by_value.get(label, by_value.get(_spelling(label), UNKNOWN))

        return cls(outputs, np.array([code(label) for label in labels]))

    @classmethod
    def count_outputs(cls, bags: BagSet) -> int:
        return max(len(bags.class_counts()), 2)

    def arrays(self) -> dict[str, Array]:
        return {"codes": self.codes}

    def from_arrays(self, take: Callable[..., Array], n_bags: int) -> Self:
        return replace(self, codes=take("codes", n_bags, kind=np.int64, below=len(self.outputs)))

    def __getitem__(self, bags: Ints) -> Self:
        return type(self)(self.outputs, self.codes[bags])

    def with_unknown(self, before: Ints) -> Self:
        return type(self)(self.outputs, np.insert(self.codes, before, UNKNOWN))

    def narrowed(self) -> Self:
        present = self.outputs.among(self.codes)
        return type(self)(present, np.searchsorted(present.values, self.labels))

    @property
    def labels(self) -> Array:
        return np.asarray(self.outputs.values[self.codes])

    @property
    def positive_label(self) -> Any:
        return self.outputs.values[self.outputs.positive]

    @property
    def needs_no_model(self) -> bool:
        return len(self.outputs) == 1  # the fold holds out every bag of the other class

    def as_classes(self) -> Target:
        return self

    def as_class_codes(self, outputs: Ints) -> Ints:
        return outputs

    def class_names(self) -> Array:
        return self.labels

    def as_matrix(self) -> Floats:
        return np.asarray(self.codes[:, None] == np.arange(len(self.outputs)), np.float64)

    def for_machines(self) -> list[Goal]:
        return [Sides.of(members) for members in members_per_row(self.codes, len(self.outputs))]

    def for_networks(self, *, balanced: bool) -> NetworkGoal:
        wanted = self.as_matrix().astype(np.float32)
        if balanced:
            wanted *= len(self) / len(self.outputs) / wanted.sum(axis=0)
        return NetworkGoal(wanted, cross_entropy)

    def merit(self, answers: Answers) -> float:
        """Accuracy alone ties often and is noisy on few bags, so the AUC counts as much."""
        recalls = np.bincount(self.codes, answers.codes == self.codes) / np.bincount(self.codes)
        return float(recalls.mean()) + mean_auc(self, answers.scores)

    def score_decisions(self, decisions: Floats) -> float:
        scores = self.outputs.answers(decisions).scores[:, np.unique(self.codes)]
        return mean_auc(self.narrowed(), scores)

    def score_uncertainty(self, score: float, least: float) -> float:
        return least + auc_standard_error(score, self.narrowed())

    def centre_and_spread(self, decisions: Floats) -> tuple[Floats, float]:
        """A decision value's centre is halfway between its means on the two sides."""
        centre = np.zeros(decisions.shape[1])
        for row, members in enumerate(members_per_row(self.codes, len(self.outputs))):
            if members.any():
                values = decisions[:, row]
                centre[row] = (values[members].mean() + values[~members].mean()) / 2
        spread = float(np.sqrt(decisions.var(axis=0).mean()))
        return centre, spread if spread > 1e-9 else 1.0

    def main_score(self, repeats: Sequence[Array]) -> float:
        return float((np.array(repeats) == self.codes)[:, self.codes != UNKNOWN].mean())


def members_per_row(codes: Ints, n_classes: int) -> list[Bools]:
    """For each decision value, the bags of its class. Two classes have only the second's."""
    return [codes == code for code in ([1] if n_classes == 2 else range(n_classes))]


def cross_entropy(logits: Array, wanted: Array) -> tuple[float, Array]:
    """`wanted` has each bag's weight at its own class."""
    logs = logits - logits.max(axis=1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    return -float((wanted * logs).sum()), np.exp(logs) * wanted.sum(axis=1, keepdims=True) - wanted


def _spelling(label: Any) -> str:
    """One file's 1 is another's "1", if that also has words; a spreadsheet turns True to TRUE."""
    text = str(label)
    return text.lower() if text.lower() in ("true", "false") else text
