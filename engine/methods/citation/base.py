"""What Citation KNN's two estimators share."""

from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.plain import PlainClassifier
from engine.methods.contract.saved_arrays import Instances, Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.runtime.arrays import Ints
from engine.targets.target import Target
from .key_instances import NEARNESS


class Voters(Protocol):
    @property
    def bags(self) -> BagSet: ...

    @property
    def target(self) -> Target: ...


Model = TypeVar("Model", bound=Voters)


class ClassifierByVotes(PlainClassifier[Model]):
    @property
    def instance_rule(self) -> InstanceRule:
        return NEARNESS

    def votes(self, X: Any) -> Ints:
        """How many references and citers of each class each bag has.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays

        Returns
        -------
        ndarray of shape (n_bags, n_classes)
            The columns are in the order of `classes_`.
        """
        votes = self.classify(X).votes
        assert votes is not None
        return votes

    def _learned_arrays(self, model: Model) -> Learned:
        """The training bags and their labels, which are the model."""
        learned: Learned = {"bags": Instances.of_bags(model.bags, np.arange(len(model.bags)))}
        return learned | model.target.arrays()

    def _restore(self, saved: SavedArrays, training: Training) -> Model:
        """Index the bags again. An index changes only the speed of a search."""
        bags = saved.take_bags("bags", training.bags.n_features)
        target = training.target.from_arrays(saved.take, len(bags))
        return self._learn(replace(training, bags=bags, target=target))

    def _pairs_for_new_bags(self, new: BagSet) -> int:
        return self._pairs_to_classify(self._model.bags, new)
