"""Optional capabilities of a method, beyond fitting and predicting.

An estimator offers one of these by having its methods. Other code asks `Method.offers` or
`isinstance`, and never for a method's name.
"""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol, runtime_checkable

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from engine.targets.answers import Answers
from engine.targets.target import Target
from .explanations import Explainer, RunFold
from .saved_arrays import Learned, SavedArrays
from .training import Training
from .trials import Outcomes, Trials


@runtime_checkable
class SavesState(Protocol):
    """Its models can be saved. The file also holds the settings, the classes and the scaler."""

    def _learned_arrays(self, model: Any) -> Learned:
        """All that predicting needs, and no more. Training instances go in as `Instances`."""

    def _restore(self, saved: SavedArrays, training: Training) -> Any:
        """The same model again. Of `training`, only the classes and the totals are known."""


@runtime_checkable
class ScoresInstances(Protocol):
    """It has a rule of its own for this. Otherwise each instance is scored as a bag of one."""

    def _instance_terms(self, model: Any, bags: BagSet, codes: Ints, workers: Workers) -> Floats:
        """How much each instance of the scaled bags speaks for the class `codes[its bag]`."""


@runtime_checkable
class GivesBagMatrix(Protocol):
    def bag_matrix(self, bags: BagSet, monitor: Monitor) -> Floats:
        """A distance or a similarity between every two labelled bags. It needs no `fit`."""


@runtime_checkable
class CountsVotes(Protocol):
    """Its answer is a vote among the training bags near the query."""

    def votes(self, X: Any) -> Ints: ...


@runtime_checkable
class ExplainsVotes(Protocol):
    """It can name the training bags that voted on a bag."""

    def _vote_explainer(self, fold: RunFold) -> Explainer: ...

    def _explainer_key(self, fold: RunFold) -> Hashable:
        """Folds with equal keys can share one explainer."""


@runtime_checkable
class ExplainsDecisions(Protocol):
    """It can tell more about a decision value than the instances’ scores."""

    def _decision_explainer(self, fold: RunFold) -> Explainer: ...


@runtime_checkable
class SharesFolds(Protocol):
    """It can answer all the folds of a run from one computation."""

    def _shares_folds(self, bags: BagSet, splits: Splits) -> bool:
        """Whether it does so for these."""

    def _answer_together(
        self, bags: BagSet, target: Target, splits: Splits, monitor: Monitor
    ) -> list[Answers]:
        """Per repeat, exactly what it would answer fold by fold."""


@runtime_checkable
class StatesEffort(Protocol):
    """A fit can cost it more than measuring every pair of instances once."""

    def _effort(self, bags: BagSet) -> float:
        """A generous count of the operations to learn from these bags."""


@runtime_checkable
class SharesTrials(Protocol):
    """It can try several settings for little more than the cost of one."""

    def _cheap_settings(self, splits: Splits) -> Sequence[str]:
        """Candidates that differ only in these share their work."""

    def _run_trials(self, trials: Trials) -> Outcomes: ...
