"""`BagRegressor`: any method that takes numbers, as a scikit-learn regressor."""

from collections.abc import Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.targets.numbers.target import NumberTarget
from engine.targets.target import TargetKind
from .registry import AUTO_METHOD, method_named, require_target


class BagRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts a number for each bag, such as a molecule's activity.

    Parameters
    ----------
    method : str, default="auto"
        A name that `milgui evaluate --method` takes, but for mi-SVM, MI-SVM and Weka's.
    settings : dict, optional
        Arguments of the method's estimator.
    n_jobs : int or None, default=-1
        The number of threads: -1 is every core, None is one.
    random_state : int, RandomState or None, default=0
        Fixes every random choice.

    Attributes
    ----------
    n_features_in_ : int
        The number of features of each instance.

    References
    ----------
    S. Ray and D. Page, "Multiple Instance Regression", International Conference on Machine
    Learning, 2001, for the problem. Each method's own estimator names its paper.

    Examples
    --------
    >>> from milgui import BagRegressor, load_sample
    >>> bags = load_sample("musk1")
    >>> widest = [bag[:, 0].max() for bag in bags]
    >>> model = BagRegressor("pooled").fit(bags[::2], widest[::2])
    >>> model.score(bags[1::2], widest[1::2]) > 0.3
    True
    """

    _task = "regression"  # of a job that is given this estimator

    def __init__(
        self,
        method: str = AUTO_METHOD,
        settings: Mapping[str, Any] | None = None,
        *,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.method, self.settings = method, settings
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: Any, y: Any = None, *, monitor: Monitor | None = None) -> Self:
        """Learn from bags with a number each.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays
        y : array-like, optional
            By default, a `BagSet`'s own labels.
        monitor : Monitor, optional
            Lets another thread watch or stop the work.

        Returns
        -------
        self
        """
        require_target(method := method_named(self.method), TargetKind.NUMBERS)
        estimator = method.estimator(
            **method.complete(self.settings or {}),
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        )
        self._estimator = estimator._for_targets(NumberTarget).fit(X, y, monitor=monitor)
        self.n_features_in_ = self._estimator.n_features_in_
        return self

    def predict(self, X: Any) -> Floats:
        """The number of each bag.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays

        Returns
        -------
        ndarray of shape (n_bags,)
        """
        check_is_fitted(self)
        predicted: Floats = self._estimator.predict(X)
        return predicted

    def instance_scores(self, X: Any) -> list[Floats]:
        """How much each instance speaks for a higher number, by the method's own rule.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays

        Returns
        -------
        list of ndarray
            An array per bag.
        """
        check_is_fitted(self)
        return list(self._estimator.instance_scores(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
