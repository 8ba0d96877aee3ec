"""The base classes of the estimators that users get, with scikit-learn's interface."""

from typing import Any, Protocol, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from engine.targets.answers import Answers
from engine.targets.target import Outputs
from .explanations import EXACT_SHARES, Contributions, InstanceRule
from .plain import PlainClassifier

Model = TypeVar("Model")


class BagClassifier(ClassifierMixin, BaseEstimator, PlainClassifier[Model]):  # type: ignore[misc]
    """A method fills in `_learn` and `_answer`, and may offer any of the `capabilities`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # X is a list of matrices, as a 3-D array is. One matrix, dense or sparse, is refused.
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def __sklearn_clone__(self) -> Self:
        fresh: Self = super().__sklearn_clone__()
        fresh._memory_check = self._memory_check
        return fresh._for_targets(self._target_type)


class Decider(Protocol):
    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        """Bags x classes of decision values. Two classes have one column, that of the second."""


DecidingModel = TypeVar("DecidingModel", bound=Decider)


class DecisionClassifier(BagClassifier[DecidingModel]):
    """For a method whose model gives decision values. It need only fill in `_learn`."""

    def _answer(
        self, model: DecidingModel, bags: BagSet, outputs: Outputs, workers: Workers
    ) -> Answers:
        return outputs.answers(model.decide(bags, workers))

    def decision_function(self, X: Any) -> Floats:
        """How strongly the model puts each bag in each class.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays

        Returns
        -------
        ndarray of shape (n_bags, n_classes), or (n_bags,) with two classes
            With two, a value above 0 speaks for `classes_[1]`.
        """
        scores = self.classify(X).scores
        return scores[:, 1] if self._outputs.n_decisions < len(self._outputs) else scores

    def contributions(
        self, X: Any, label: Any = None, *, monitor: Monitor | None = None
    ) -> Contributions:
        """`instance_scores`, with the remainders that make them add up to the decision values.

        Parameters
        ----------
        X, label, monitor
            As for `instance_scores`.

        Returns
        -------
        Contributions
            With the `instances`' scores, and per bag the `remainders` and the scored `labels`.
        """
        bags, workers = self._prepared(X, monitor), self._workers(monitor)
        codes = self._scored_classes(bags, label, workers)
        values = self._answer(self._model, bags, self._outputs, workers).scores
        instances = self.instance_scores(X, label, monitor=monitor)
        remainders = values[np.arange(len(bags)), codes] - [each.sum() for each in instances]
        return Contributions(instances, remainders, self.classes_[codes])


class SplittingModel(Decider, Protocol):
    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        """Each instance's score in the decision value `columns[its bag]`."""


SplitModel = TypeVar("SplitModel", bound=SplittingModel)


class SplittingClassifier(DecisionClassifier[SplitModel]):
    """For a method whose model also scores the instances."""

    @property
    def instance_rule(self) -> InstanceRule:
        return EXACT_SHARES

    def _instance_terms(
        self, model: SplitModel, bags: BagSet, codes: Ints, workers: Workers
    ) -> Floats:
        """For `instance_scores`. The first of two classes has the second's scores, negated."""
        columns, signs = self._outputs.decision_of(codes)
        terms = model.instance_terms(bags, columns, workers)
        return np.asarray(np.repeat(signs, bags.sizes) * terms)
