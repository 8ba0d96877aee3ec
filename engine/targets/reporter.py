"""`Reporter`: puts a run with one kind of label into words, tables and figures."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from engine.data.bags import BagSet
from engine.documents import Part, Table
from engine.runtime.arrays import Array, Bools, Ints
from .answers import Answers
from .run import Run
from .target import Outputs

Columns: TypeAlias = list[tuple[str, Iterable[Any]]]  # each one's title, and a cell per tested bag


@dataclass(frozen=True, eq=False)
class ShownLabels:
    """Some bags' labels and predictions, sorted into a few groups that each get a colour."""

    names: tuple[str, ...]  # of the groups
    codes: Ints  # the group of each bag's label, or -1
    predicted: Ints  # that of its prediction, or -1

    @property
    def wrong(self) -> Bools:
        known = (self.codes >= 0) & (self.predicted >= 0)
        return np.asarray(known & (self.codes != self.predicted))

    @property
    def sort_keys(self) -> Array:
        """Per bag, to sort by label."""
        return self.codes

    def label(self, bag: int) -> str:
        """Of a bag that has one."""
        return self.names[int(self.codes[bag])]

    def prediction(self, bag: int) -> str:
        """Of a bag that has one."""
        return self.names[int(self.predicted[bag])]

    def output_name(self, code: int) -> str:
        """What instance scores for this output speak for."""
        return self.names[code]

    def group_of(self, code: int) -> int:
        """The group that this output speaks for."""
        return code


class Reporter(ABC):
    """A method that describes scores may assume that the run has some."""

    essential_scores: ClassVar[tuple[str, ...]] = ()  # listed even for one bag, or if undefined
    what_was_done: ClassVar[str]  # begins a sentence that ends "by the method"
    after_main_score: ClassVar[str] = ""  # in a list of runs
    mean_label: ClassVar[str] = "Mean label"  # of an output's column in `Target.as_matrix`
    kind_of_folds: ClassVar[str] = ""  # stands before "10-fold"
    threshold_subject: ClassVar[str] = ""  # follows "The threshold for", if not the positive class

    # Labels.

    @abstractmethod
    def describe_labels(self, data: BagSet) -> tuple[str, str]:
        """A title, and a line about all the labels."""

    def describe_outputs(self, outputs: Outputs) -> list[tuple[str, str]]:
        """More rows for the report's table of the setup."""
        return []

    @abstractmethod
    def shown_labels(
        self, training: BagSet, own: Array | None, n_bags: int, run: Run | None, tested: Ints
    ) -> ShownLabels:
        """Of `n_bags`: the first have the labels `own`, and the run's rows are at `tested`."""

    # Predictions.

    def prediction_text(self, prediction: Any) -> str:
        return str(prediction)

    def json_label(self, label: Any) -> Any:
        """A bag's own label, which may be None, or its prediction."""
        return label

    def report_columns(self, run: Run) -> Columns:
        """What follows each prediction in a report."""
        return []

    def terminal_columns(self, run: Run) -> Columns:
        return []

    def json_columns(self, run: Run) -> Columns:
        return []

    @abstractmethod
    def export_columns(self, run: Run, answers: Answers) -> Columns:
        """What follows each of one repeat's predictions in a spreadsheet."""

    # Scores.

    @abstractmethod
    def baseline(self, run: Run) -> tuple[str, str]:
        """The title of a model that ignores the bags, and what it scores."""

    @abstractmethod
    def json_scores(self, run: Run) -> dict[str, Any]:
        """Those beside the headline scores."""

    @abstractmethod
    def export_scores(self, run: Run) -> Iterator[list[Any]]:
        """Those beside the headline scores: a name, a class or None, a value, and any deviation."""

    def score_tables(self, run: Run) -> list[Table]:
        """Those that the terminal shows too."""
        return []

    @abstractmethod
    def report_sections(self, run: Run) -> Iterator[Part]:
        """What follows the headline scores in a report."""

    # The paragraph on the methods.

    def model_sentences(self, *, by_votes: bool) -> list[str]:
        """How a method was made to predict this kind of label, where its paper does not say."""
        return []

    def score_sentences(self, run: Run) -> list[str]:
        """How the scores were put together, where that is not evident."""
        return []

    @abstractmethod
    def findings(self, run: Run) -> dict[str, str]:
        """The scores that a paper would state, with the words for each."""
