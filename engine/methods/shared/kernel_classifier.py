"""The base of the methods that fit an SVM to a kernel between bags."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import at_hand
from engine.methods.contract.estimator import SplitModel
from engine.methods.contract.fields import setting
from engine.methods.contract.live import KERNEL, KernelPicture, shown_bags
from engine.methods.contract.saved_arrays import Learned
from engine.methods.contract.training import Training
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import Monitor
from . import settings
from .inner_folds import InnerFolds, Tried
from .memory import Kept
from .scaled_reading import ScalesAsItReads
from .svm import Machine, SvmSettings, fold_decisions, normalized


@dataclass(eq=False, repr=False, kw_only=True)
class KernelClassifier(ScalesAsItReads[SplitModel]):
    cost: float = setting(settings.COST)
    balanced: bool = setting(settings.BALANCED)
    normalize: bool = setting(settings.NORMALIZE)
    scaling: str = setting(settings.SCALING)
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    @abstractmethod
    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], SplitModel]]:
        """The kernel between the training bags, and what makes a model of the SVM fitted to it."""

    def _learn(self, training: Training) -> SplitModel:
        kernel, model_of = self._kernel(replace(training, bags=at_hand(training.bags)))
        if training.watched:
            shown = shown_bags(training.target.as_classes().codes)
            self._show(kernel[np.ix_(shown, shown)], shown, training)
        return model_of(
            Machine.fit(kernel, training.target, self._svm_settings(), training.workers)
        )

    def _try_on(self, training: Training, folds: InnerFolds) -> Tried:
        """For `auto`: the folds and the model share one kernel, which must have seen no label."""
        kernel, model_of = self._kernel(training)
        svm, workers = self._svm_settings(), training.workers
        among, target = kernel[np.ix_(folds.bags, folds.bags)], training.target[folds.bags]
        return Tried(
            [fold_decisions(among, target, sides, svm, workers) for sides in folds.sides()],
            lambda: model_of(Machine.fit(kernel, training.target, svm, workers)),
        )

    def _memory_kept(self, bags: BagSet, n_training: int) -> Kept:
        return Kept(8 * n_training**2)

    def _learned_arrays(self, model: Any) -> Learned:
        """The SVM's solution, and all else that `_restore` needs."""
        return dict(model.arrays())

    def bag_matrix(self, bags: BagSet, monitor: Monitor) -> Floats:
        """The kernel between labelled bags, as `fit` would compute it. It needs no `fit`."""
        doing = f"A kernel matrix of {len(bags):,} bags"
        self._require_memory(bags, doing, "Export it for fewer bags.")
        monitor.report("Computing the kernel")
        bags, target = self._checked(bags, None)
        kernel, _ = self._kernel(self._training_on(at_hand(bags), target, monitor))
        return normalized(kernel) if self.normalize else kernel

    def _svm_settings(self) -> SvmSettings:
        """Those of its settings that only the SVM uses."""
        return SvmSettings(self.cost, self.balanced, self.normalize)

    def _show(self, kernel: Floats, shown: Ints, training: Training) -> None:
        """Posts the kernel between some of the training bags."""
        picture = KernelPicture(
            normalized(kernel) if self.normalize else kernel,
            training.bags.ids[shown],
            training.target.class_names()[shown],
            len(training.bags),
        )
        training.workers.monitor.post(KERNEL, picture)
