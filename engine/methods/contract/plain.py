"""All that a method does, without scikit-learn: `_learn` and `_answer` inside, `fit` outside.

Importing scikit-learn takes longer than most runs of Citation KNN, which needs none of it. So that
method is a `PlainClassifier` while a job runs. What users get is always a `BagClassifier`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Generic, Self, TypeVar

import numpy as np

from engine.data.absent import Absent
from engine.data.bags import BagSet, as_bags
from engine.data.balanced_splits import BalancedSplits
from engine.data.features import matched_features
from engine.data.scaling import Scaler
from engine.data.splits import Splits, pairs_between_bags, places_by_number
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import DataError
from engine.runtime.limits import check_forecast
from engine.runtime.monitor import Monitor
from engine.runtime.parameters import Parameter
from engine.runtime.tasks import run_tasks
from engine.runtime.threads import Workers
from engine.targets.answers import Answers, in_bag_order
from engine.targets.classes.positive import code_of
from engine.targets.classes.target import ClassTarget
from engine.targets.target import Outputs, Target
from .capabilities import SavesState, ScoresInstances, SharesFolds
from .cross_validation import Fold, fold_by_fold, settling
from .explanations import (
    AS_A_BAG_OF_ONE,
    InstanceRule,
)
from .parameters import SEED, check_jobs
from .saved_arrays import SavedArrays, State, scaler_arrays, state_of
from .training import Training

Model = TypeVar("Model")


class PlainClassifier(ABC, Generic[Model]):
    """A method fills in `_learn` and `_answer`, and may offer any of the `capabilities`."""

    parameters: tuple[Parameter, ...] = ()  # set by `with_settings`
    scaling: str = "none"
    positive_label: Any
    n_jobs: int | None
    random_state: Any
    _scaler: Scaler
    _unscaled: BagSet
    _target_type: type[Target] = ClassTarget  # see `_for_targets`
    _memory_check = True  # as in `Job`

    # What a method gives.

    @abstractmethod
    def _learn(self, training: Training) -> Model:
        """A model of the training bags. It leaves `self` as it is."""

    @abstractmethod
    def _answer(self, model: Model, bags: BagSet, outputs: Outputs, workers: Workers) -> Answers:
        """Classify scaled bags, each regardless of the others."""

    @property
    def instance_rule(self) -> InstanceRule:
        """How `instance_scores` are worked out: a `sentence`, and whether they add up."""
        return AS_A_BAG_OF_ONE

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        """An estimate, erring high, of the peak bytes beyond the data as it is stored now.

        It is for one fold that trains on `n_training` of these bags and classifies the rest.
        """
        return 4 * 8 * bags.n_values + 64 * len(bags) * bags.n_features

    def _memory_for_separate_folds(self, bags: BagSet) -> int:
        """The bytes beyond `memory_needed`, where folds that it could share are fitted singly."""
        return 0

    def _memory_per_answer(self, tried: Sequence[Mapping[str, Any]]) -> int:
        """The bytes, erring high, for each classified bag and class while it tries these settings.

        Unlike `memory_needed`, they add up over folds and repeats.
        """
        return 64

    def _settings_at_size(self, bags: BagSet, n_training: int) -> dict[str, Any]:
        """What its automatic settings come to on so many bags, where a sample's would differ."""
        return {}

    def _pairs_to_classify(self, training: BagSet, new: BagSet) -> int:
        """The pairs of instances that stand for the work of a fitted model on new bags."""
        return training.n_instances * new.n_instances

    def _scaler_for(
        self, bags: BagSet, monitor: Monitor | None, *, will_fill: bool = False
    ) -> Scaler:
        """What is done to bags before `_learn` and `_answer` see them."""
        return Scaler.fit(bags, self.scaling, monitor, will_fill=will_fill)

    # What users call.

    def fit(self, X: Any, y: Any = None, *, monitor: Monitor | None = None) -> Self:
        """Learn from labelled bags.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays
            The bags, each instances x features, dense or sparse.
        y : array-like, optional
            A label per bag: numbers or text. By default, a `BagSet`'s own labels.
        monitor : Monitor, optional
            Lets another thread watch or stop the work.

        Returns
        -------
        self
        """
        bags, target = self._checked(X, y)
        training = self._training_on(bags, target, monitor)
        return self._keep(self._learn(training), training, bags)

    def classify(self, X: Any, *, monitor: Monitor | None = None) -> Answers:
        """Predictions, probabilities and scores, from one pass.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays
            Bags with the features of the training bags.
        monitor : Monitor, optional
            Lets another thread watch or stop the work.

        Returns
        -------
        Answers
            With `predictions`, and bags x classes of `probabilities` and `scores`.
        """
        bags = self._prepared(X, monitor)
        return self._answer(self._model, bags, self._outputs, self._workers(monitor))

    def predict(self, X: Any) -> Array:
        """The label of each bag.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays

        Returns
        -------
        ndarray of shape (n_bags,)
        """
        return self.classify(X).predictions

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes, or the softmax of the decision values: uncalibrated.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays

        Returns
        -------
        ndarray of shape (n_bags, n_classes)
            The columns are in the order of `classes_`.
        """
        return self.classify(X).probabilities

    def instance_scores(
        self, X: Any, label: Any = None, *, monitor: Monitor | None = None
    ) -> list[Floats]:
        """How much each instance speaks for a class. `instance_rule` says how that is worked out.

        Parameters
        ----------
        X : BagSet or list of 2-D arrays
        label : label, optional
            By default the positive one if that is known, or else each bag's predicted one.
        monitor : Monitor, optional
            Lets another thread watch or stop the work.

        Returns
        -------
        list of ndarray
            An array per bag.
        """
        bags, workers = self._prepared(X, monitor), self._workers(monitor)
        codes = self._scored_classes(bags, label, workers)
        if isinstance(self, ScoresInstances):
            scores = self._instance_terms(self._model, bags, codes, workers)
        else:
            rows = np.arange(bags.n_instances)
            singles = BagSet(bags.store, np.arange(len(rows) + 1), rows)
            answers = self._answer(self._model, singles, self._outputs, workers)
            ranking = answers.scores if answers.votes is None else answers.probabilities
            scores = ranking[rows, np.repeat(codes, bags.sizes)]
        return np.split(scores, bags.offsets[1:-1])

    def leave_one_out(self, X: Any, y: Any = None, *, monitor: Monitor | None = None) -> Answers:
        """Classify each bag from all the others. It needs no `fit`.

        Parameters
        ----------
        X, y, monitor
            As for `fit`.

        Returns
        -------
        Answers
            As from `classify`.
        """
        bags, target = self._checked(X, y)
        splits = Splits.leave_one_out(len(bags))
        return self._answer_folds(bags, target, splits, monitor or Monitor(traced=False))[0]

    # What jobs call.

    def set_params(self, **settings: Any) -> Self:
        """A `BagClassifier` has scikit-learn's own in place of this, which checks the names."""
        for name, value in settings.items():
            setattr(self, name, value)
        return self

    def _require_memory(self, bags: BagSet, doing: str, advice: str) -> None:
        """Refuses to learn from all these bags if that is forecast not to fit."""
        if self._memory_check:
            check_forecast(self.memory_needed(bags, len(bags)), doing, advice)

    def _for_targets(self, target_type: type[Target]) -> Self:
        """A copy that reads its labels as this kind, and predicts those."""
        estimator = copy(self)
        estimator._target_type = target_type
        return estimator

    def _answer_folds(
        self,
        bags: BagSet,
        target: Target,
        splits: Splits,
        monitor: Monitor,
        scheduler: str | None = None,
    ) -> list[Answers]:
        """The answers about `splits.queries`, per repeat."""
        if not self._answers_at_once(bags, splits):
            answer = partial(_without_the_model, self)
            return fold_by_fold(answer, bags, target, splits, monitor, scheduler)[0]
        assert isinstance(self, SharesFolds)
        work = partial(_together, self, bags, target, splits)
        [repeats] = run_tasks(work, [None], monitor, scheduler)
        return repeats

    def _answers_at_once(self, bags: BagSet, splits: Splits) -> bool:
        """Whether one computation answers all these folds."""
        can_share = isinstance(self, SharesFolds) and self._shares_folds(bags, splits)
        return can_share and not (splits.has_given_parts or splits.withholds_labels)

    def _answer_fold(self, fold: Fold, monitor: Monitor) -> tuple[Answers, Self]:
        """The answers, with a column for every class of the run, and the model that gave them."""
        monitor.check()
        seen, new = fold.training, fold.held_out
        with settling(pairs_between_bags(seen.sizes) + seen.n_instances * new.n_instances, monitor):
            fitted = self._for_repeat(fold.repeat)._fitted_to(seen, fold.target, monitor, True)
            monitor.check()
            answers = fitted.classify(new, monitor=monitor)
        return answers.over(fold.target.outputs.values), fitted

    def _for_repeat(self, repeat: int) -> Self:
        """A copy with the seed of one repeat of a run."""
        estimator = copy(self)
        estimator.random_state = self._seed() + repeat
        return estimator

    def _fitted_to(
        self, bags: BagSet, target: Target, monitor: Monitor, watched: bool = False
    ) -> Self:
        """A fitted copy. The bags are checked already, and may lack some of the run's classes."""
        training = replace(self._training_on(bags, target.narrowed(), monitor), watched=watched)
        return copy(self)._keep(self._learn(training), training, bags)

    def _saved_state(self, monitor: Monitor | None = None) -> State:
        """All that this fitted estimator needs to predict."""
        assert isinstance(self, SavesState)
        if self._adopted is not None:
            return dict(self._adopted)
        self._scaler = self._scaler.with_fill(self._unscaled, monitor)
        return state_of(self._learned_arrays(self._model) | scaler_arrays(self._scaler, "scaler"))

    def _load_state(self, bags: BagSet, state: State, monitor: Monitor) -> Self:
        """In place of `fit`, take a `_saved_state`. No value of `bags` is read."""
        assert isinstance(self, SavesState)
        bags, target = self._checked(bags, None)
        saved = SavedArrays(state)
        scaler = self._restored_scaler(saved.take_scaler("scaler", bags.n_features))
        blank = replace(
            bags, store=Absent(bags.store.shape, "A model must save all that it needs.")
        )
        training = Training(blank, target, scaler, self._seed(), self._workers(monitor))
        return self._keep(self._restore(saved, training), training, bags, state)

    def _pairs_for_new_bags(self, new: BagSet) -> int:
        """`_pairs_to_classify` of this fitted estimator."""
        return self._pairs_to_classify(self._unscaled, new)

    def _restored_scaler(self, scaler: Scaler) -> Scaler:
        """For a method whose `_scaler_for` gives a subclass."""
        return scaler

    def _training_on(self, bags: BagSet, target: Target, monitor: Monitor | None) -> Training:
        scaler, workers = self._scaler_for(bags, monitor), self._workers(monitor)
        return Training(scaler.apply(bags), target, scaler, self._seed(), workers)

    def _keep(
        self, model: Model, training: Training, bags: BagSet, adopted: State | None = None
    ) -> Self:
        """Called once the model is complete, so that a stopped `fit` changes nothing."""
        outputs = training.target.outputs
        self._model, self._adopted = model, adopted
        self._outputs, self._scaler = outputs, training.scaler
        self._unscaled = bags  # new bags with missing values are filled from these
        self.classes_ = outputs.values
        self.positive_label_ = outputs.values[outputs.positive]
        self.n_features_in_ = bags.n_features
        return self

    def _checked(self, X: Any, y: Any) -> tuple[BagSet, Target]:
        for parameter in self.parameters:
            parameter.check(getattr(self, parameter.name))
        check_jobs(self.n_jobs)
        if not isinstance(self.random_state, np.random.RandomState | None):
            SEED.check(self.random_state)
        bags = as_bags(X)
        target = self._target_type.of(bags.labels if y is None else y, self.positive_label)
        if len(target) != len(bags):
            raise DataError(f"There are {len(target)} labels for {len(bags)} bags.")
        return bags, target

    def _prepared(self, X: Any, monitor: Monitor | None = None) -> BagSet:
        """New bags with the training bags' features, order and scaling."""
        if not hasattr(self, "classes_"):  # scikit-learn's check is slow beside one small bag
            from sklearn.utils.validation import check_is_fitted

            check_is_fitted(self)
        bags = matched_features(as_bags(X), self._unscaled.feature_names, self.n_features_in_)
        if bags.has_missing and self._scaler.fill is None:
            return self._scaler.with_fill(self._unscaled, monitor).apply_to_new(bags)
        return self._scaler.apply_to_new(bags)

    def _scored_classes(self, bags: BagSet, label: Any, workers: Workers) -> Ints:
        """Per prepared bag, the class that its instances' scores are to speak for."""
        if label is not None:
            return np.full(len(bags), code_of(label, self.classes_.tolist(), "label"))
        if self._outputs.has_known_positive:
            return np.full(len(bags), self._outputs.positive)
        return self._answer(self._model, bags, self._outputs, workers).leading

    def _workers(self, monitor: Monitor | None) -> Workers:
        return Workers.of(self.n_jobs, monitor)

    def _seed(self) -> int:
        """`random_state` as a number, whichever of scikit-learn's forms it has."""
        if isinstance(self.random_state, np.random.RandomState | None):
            from sklearn.utils import check_random_state

            return int(check_random_state(self.random_state).randint(2**31 - 1))
        return int(self.random_state)


def _together(
    estimator: SharesFolds,
    bags: BagSet,
    target: Target,
    splits: Splits,
    name: None,
    monitor: Monitor,
    advance: object,
) -> list[Answers]:
    if not isinstance(splits, BalancedSplits):
        return estimator._answer_together(bags, target, splits, monitor)
    partitions, answering = splits.as_partitions()
    answers = estimator._answer_together(bags, target, partitions, monitor)
    return [
        in_bag_order([(rows, answers[each[rows[0]]].rows(rows)) for rows in places_by_number(each)])
        for each in answering
    ]


def _without_the_model(
    estimator: PlainClassifier[Any], fold: Fold, monitor: Monitor
) -> tuple[Answers, None]:
    return estimator._answer_fold(fold, monitor)[0], None
