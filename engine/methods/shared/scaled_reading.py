"""The base of the methods that shift and divide instances as they read them, which saves a copy."""

from engine.data.bags import BagSet
from engine.data.scaling import Scaler
from engine.methods.contract.estimator import SplitModel, SplittingClassifier
from engine.runtime.monitor import Monitor
from engine.runtime.threads import thread_count
from .memory import FoldSize, Kept


class ScalesAsItReads(SplittingClassifier[SplitModel]):
    def _scaler_for(
        self, bags: BagSet, monitor: Monitor | None, *, will_fill: bool = False
    ) -> Scaler:
        """Only clipping is done beforehand. The other scalings are applied by the method."""
        scaling = self.scaling if self.scaling == "clipped" else "none"
        return Scaler.fit(bags, scaling, monitor, will_fill=will_fill)

    def _memory_kept(self, bags: BagSet, n_training: int) -> Kept:
        """The part of `memory_needed` that a member of `auto` holds while others work."""
        return Kept(0)

    def _size(self, bags: BagSet, n_training: int) -> FoldSize:
        threads, clipped = thread_count(self.n_jobs), self.scaling == "clipped"
        return FoldSize(bags, n_training, threads, clipped, self._target_type)
