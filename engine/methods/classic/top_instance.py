"""The base of the methods that look for one region of instances per class."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from engine.data.pieces import at_hand
from engine.methods.compute.frame import Frame
from engine.methods.contract.fields import setting
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import restored_frame
from engine.methods.shared.instance_svm.model import InstanceModel, Scorer
from engine.methods.shared.scaled_reading import ScalesAsItReads
from engine.methods.shared.svm import n_rows
from engine.runtime.arrays import Bools
from engine.targets.target import Target
from .sample import DenseBags


@dataclass(eq=False, repr=False, kw_only=True)
class RegionClassifier(ScalesAsItReads[InstanceModel]):
    scaling: str = setting(shared.SCALING)
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    @abstractmethod
    def _scorer(self, dense: DenseBags, sides: list[Bools], training: Training) -> Scorer:
        """With a region for each of `sides`, which marks the bags that have an instance there."""

    @abstractmethod
    def _restored_scorer(self, saved: SavedArrays, frame: Frame, count: int) -> Scorer:
        """From its `arrays`, with so many regions."""

    def _learn(self, training: Training) -> InstanceModel:
        training = replace(training, bags=at_hand(training.bags))
        dense = DenseBags.of(training, self.scaling)
        scorer = self._scorer(dense, sides_of(dense, training.target), training)
        return InstanceModel(scorer, _sign(training.target))

    def _learned_arrays(self, model: InstanceModel) -> Learned:
        """The regions."""
        return model.scorer.arrays()

    def _restore(self, saved: SavedArrays, training: Training) -> InstanceModel:
        """The model that `_learned_arrays` came from."""
        frame, target = restored_frame(saved, training.bags.n_features), training.target
        return InstanceModel(self._restored_scorer(saved, frame, n_rows(target)), _sign(target))


def sides_of(dense: DenseBags, target: Target) -> list[Bools]:
    """The bags of the positive class or, among more than two, those of each class."""
    count = len(target.classes)
    return [
        dense.codes == code for code in ([target.classes.positive] if count == 2 else range(count))
    ]


def _sign(target: Target) -> int:
    return -1 if len(target.classes) == 2 and target.classes.positive == 0 else 1
