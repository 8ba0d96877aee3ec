"""`Target`: what is to be predicted of each bag, as methods see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, Self

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import UNKNOWN, as_labels
from engine.data.splits import Splits
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import DataError
from .answers import Answers
from .goals import Goal, NetworkGoal, Sides


class TargetKind(StrEnum):
    """What a method declares that it can predict."""

    CLASSES = "classes"
    NUMBERS = "numbers"
    SURVIVAL = "survival"
    LABEL_SETS = "several labels"


@dataclass(frozen=True, eq=False)
class Outputs(ABC):
    """What a model scores a bag for: each of the classes or, say, one number.

    Algorithms see only the outputs' positions, which are called codes.
    """

    values: Array  # their names
    positive: int  # the one that instances are scored for, unless another is asked for
    positive_is_arbitrary: bool = False  # of two classes: only the alphabet has chosen it
    unscored: tuple[int, ...] = ()  # too rare to learn and test. Only scores may go by this.

    answers_type: ClassVar[type[Answers]] = Answers
    leading_name: ClassVar[str] = "the predicted class"  # for `Answers.leading`, in a sentence
    are_independent: ClassVar[bool] = False  # whether each is a question of its own

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_known_positive(self) -> bool:
        """If so, evidence is shown for that output. Otherwise it is for each bag's prediction."""
        return len(self) <= 2 and not self.positive_is_arbitrary

    @property
    def are_two_classes(self) -> bool:
        """If so, what speaks against one output speaks for the other."""
        return len(self) == 2

    @property
    def labels_instances(self) -> bool:
        """Whether an instance's own label can be one of these, to check its score against."""
        return False

    @property
    def n_decisions(self) -> int:
        """How many decision values a model gives for each bag."""
        return len(self)

    def decision_of(self, codes: Any) -> tuple[Any, Any]:
        """For one output or an array: the decision value that speaks for it, and with what sign."""
        return codes, 0 * codes + 1

    def among(self, codes: Ints) -> Self:
        """Those that can be learned from bags with these codes."""
        return self

    @abstractmethod
    def answers(self, decisions: Floats) -> Answers:
        """From a model's decision values, with a row per bag."""

    @abstractmethod
    def answers_from_means(self, means: Floats) -> Answers:
        """From means of some bags' rows in `Target.as_matrix`."""

    def answers_from_votes(self, means: Floats, usual: Floats) -> Answers:
        """From such means of each bag's voters, and of all the bags that could have voted on it."""
        return self.answers_from_means(means)


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The labels of some bags. Indexing it gives the target of some of those."""

    outputs: Outputs
    codes: Ints  # per bag, the stratum that folds share out evenly, or `UNKNOWN`

    outputs_type: ClassVar[type[Outputs]]
    goal_type: ClassVar[type[Goal]]  # of what `for_machines` gives
    is_exclusive: ClassVar[bool] = False  # whether a bag's label is one output, named by its code

    # How labels become a target.

    @classmethod
    @abstractmethod
    def of(cls, labels: Any, positive_label: Any = None) -> Self:
        """Of training bags, all of which must have a label."""

    @classmethod
    @abstractmethod
    def of_tested(cls, outputs: Outputs, labels: list[Any], codes: Ints | None = None) -> Self:
        """Of bags that a model with these outputs is tested on. A run may know their `codes`.

        A label that the model cannot predict gets the code `UNKNOWN`, as a missing one does.
        """

    @classmethod
    @abstractmethod
    def count_outputs(cls, bags: BagSet) -> int:
        """For estimates of memory, which are made before there is a target."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """For a model that keeps its training labels."""

    @abstractmethod
    def from_arrays(self, take: Callable[..., Array], n_bags: int) -> Self:
        """The target that `arrays` came from. `take` is `SavedArrays.take`."""

    # Its parts.

    def __len__(self) -> int:
        return len(self.codes)

    @abstractmethod
    def __getitem__(self, bags: Ints) -> Self: ...

    @abstractmethod
    def with_unknown(self, before: Ints) -> Self:
        """With a bag of unknown label put before each of these positions."""

    def narrowed(self) -> Self:
        """Without the outputs that no bag has, which a training fold must not learn of."""
        return self

    def seen_by(self, splits: Splits, repeat: int, fold: int) -> Self:
        """Without any labels that the splits withhold from one fold's training bags."""
        return self

    def validating(self, training: Ints, given: Ints) -> Ints:
        """Those of the given bags, if any, that can judge a model of the training bags."""
        learned, codes = self.codes[training], self.codes[given]
        return given[np.isin(codes, learned)] if np.isin(learned, codes).all() else given[:0]

    @property
    def classes(self) -> Outputs:
        """Its `outputs`, as a method that predicts only classes would call them."""
        return self.outputs

    @property
    @abstractmethod
    def labels(self) -> Array: ...

    @property
    def positive_label(self) -> Any:
        """What `of` must be given to choose the same positive output."""
        return None

    @property
    def varies(self) -> bool:
        """Whether there is anything to learn. A fold can be left with a single label."""
        return bool((self.labels != self.labels[:1]).any())

    # The forms that methods learn from.

    @property
    def needs_no_model(self) -> bool:
        """Whether decision values of 0 give the only possible answer."""
        return False

    @abstractmethod
    def as_classes(self) -> Target:
        """For a step that needs classes."""

    @abstractmethod
    def as_class_codes(self, outputs: Ints) -> Ints:
        """For each of these outputs, the class of `as_classes` that speaks for it."""

    @abstractmethod
    def class_names(self) -> Array:
        """Per bag, the name of its class in `as_classes`."""

    def class_names_for(self, output: int) -> Array:
        """The same, as an explanation of this output should name them."""
        return self.class_names()

    @abstractmethod
    def as_matrix(self) -> Floats:
        """A row per bag, whose mean over some bags `Outputs.answers_from_means` can read.

        It begins with a column for each output. A row depends on no other bag's label.
        """

    def vote_terms(self, voters: Ints, shares: Floats, output: int) -> Floats:
        """What each voter, with this share of the votes, adds to a bag's score for an output."""
        return np.asarray(shares * self.as_matrix()[voters, output])

    @abstractmethod
    def for_machines(self) -> list[Goal]:
        """What a kernel machine learns for each decision value."""

    def sides(self) -> list[Sides]:
        """The same, where it is two sides to separate. Otherwise there are none."""
        return [goal for goal in self.for_machines() if isinstance(goal, Sides)]

    @abstractmethod
    def for_networks(self, *, balanced: bool) -> NetworkGoal:
        """What a network with an output for each of the `outputs` learns."""

    # How a training fold judges its own models. These scores are not reported.

    def separately(self) -> list[tuple[Ints, Target]]:
        """What is judged on its own: all of it, or else one part for each decision value.

        Each part comes with the bags that it is about.
        """
        return [(np.arange(len(self)), self)]

    @abstractmethod
    def merit(self, answers: Answers) -> float:
        """What nested tuning maximises. Every output must occur."""

    @abstractmethod
    def score_decisions(self, decisions: Floats) -> float:
        """The task's `telling_score` of a model's decision values."""

    @abstractmethod
    def score_uncertainty(self, score: float, least: float) -> float:
        """How far `score_decisions` may be off on so few bags. `least` keeps that above 0."""

    def centre_and_spread(self, decisions: Floats) -> tuple[Floats, float]:
        """What puts different models' decision values on one scale, so that they can be blended."""
        return np.zeros(decisions.shape[1]), 1.0

    @abstractmethod
    def main_score(self, repeats: Sequence[Array]) -> float:
        """The task's `main_score` of each repeat's `encoded_predictions`, over the known labels."""

    def main_score_by_folds(self, repeats: Sequence[Array], folds: Ints) -> float:
        """The same as a run would report it, given repeats x bags of folds."""
        return self.main_score(repeats)

    @property
    def can_be_scored(self) -> bool:
        """Whether `main_score` is defined."""
        return bool((self.codes != UNKNOWN).any())

    def prediction_margin(
        self, cross_validate: Callable[[], Answers | None], units: Ints
    ) -> float | None:
        """Half the width of a new bag's 90% interval, if predictions of this kind have one."""
        return None


def training_labels(labels: Any) -> Array:
    """Checks that every bag has a label, and that the labels differ."""
    checked = as_labels(labels)
    if checked is None:
        raise DataError("The bags have no labels, so there is nothing to learn from.")
    if checked.dtype == object and None in checked.tolist():
        raise DataError(f"Bag {checked.tolist().index(None)} has no label.")
    if (checked == checked[:1]).all():
        raise DataError(
            f"Every bag has the label {checked.tolist()[0]!r}; at least two classes are needed."
        )
    return checked
