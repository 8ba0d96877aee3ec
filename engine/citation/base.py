"""What Citation KNN's two estimators share."""

from typing import Any

from ..arrays import Ints
from ..estimator import BagClassifier
from ..monitor import Monitor
from ..threads import thread_count
from .plus.route import Crew


class ClassifierByVotes(BagClassifier):
    def votes(self, X: Any) -> Ints:
        """Each bag's references and citers in each of `classes_`."""
        votes = self.classify(X).votes
        assert votes is not None
        return votes

    def _crew(self, monitor: Monitor) -> Crew:
        return Crew(thread_count(self.n_jobs), monitor)
