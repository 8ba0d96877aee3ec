"""Runs anyone's scikit-learn estimator over lists of bags as one of our methods."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline

from engine.data.bags import BagSet
from engine.data.scaling import Scaler
from engine.runtime.arrays import Array, Floats
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from engine.targets.answers import Answers
from engine.targets.classes.target import Classes
from engine.targets.target import Outputs, TargetKind
from .contract.estimator import BagClassifier
from .contract.method import JOB_ARGUMENTS, Method
from .contract.training import Training

FAMILY = "Your own"
_PLAIN = bool | int | float | str | None


def method_of(estimator: Any, name: str | None = None) -> tuple[Method, dict[str, Any]]:
    """Its declaration, and its settings: those of its arguments that are numbers, words or None."""
    kind, arguments = type(estimator), _arguments(estimator)
    settings = {
        key: value
        for key, value in arguments.items()
        if isinstance(value, _PLAIN) and key not in JOB_ARGUMENTS
    }
    defaults = {key: each.default for key, each in inspect.signature(kind).parameters.items()}
    label = kind.__name__
    if name is None:
        name = f"{kind.__module__}:{kind.__qualname__}"
        # Two pipelines are of one class, and need different names in a study.
        if parts := {k: repr(v) for k, v in arguments.items() if _is_part(k, v, defaults)}:
            mark = f" #{joblib.hash(parts)[:4]}"
            name, label = name + mark, label + mark
    parameters = tuple(
        Parameter(key, key, f"An argument of {label}.", object, _plain_or(defaults, key, value))
        for key, value in settings.items()
    )
    method = Method(
        name=name,
        label=label,
        help=(kind.__doc__ or f"The estimator {name}.").strip().splitlines()[0],
        family=FAMILY,
        estimator=partial(OutsideEstimator, _unfitted(estimator), parameters),
        parameters=parameters,
        targets=_targets(estimator),
    )
    return method, settings


class OutsideEstimator(BagClassifier[Any]):
    """Gives the estimator its bags as a list of dense arrays, with missing values filled."""

    def __init__(self, prototype: Any, parameters: tuple[Parameter, ...], /, **given: Any) -> None:
        self._prototype, self.parameters = prototype, parameters
        self.positive_label, self.n_jobs, self.random_state = None, -1, 0
        self.set_params(**{each.name: each.default for each in parameters} | given)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = (*(each.name for each in self.parameters), *JOB_ARGUMENTS)
        return {name: getattr(self, name) for name in names}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        return f"OutsideEstimator({self._prototype!r})"

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        return 2 * 8 * bags.n_instances * bags.n_features

    def _scaler_for(
        self, bags: BagSet, monitor: Monitor | None, *, will_fill: bool = False
    ) -> Scaler:
        """A setting called `scaling` belongs to the estimator, so nothing is scaled here."""
        return Scaler.fit(bags, "none", monitor, will_fill=will_fill)

    def _learn(self, training: Training) -> Any:
        if not training.target.varies:  # which most estimators refuse
            return _Constant(training.target.labels[0])
        with self._failures_named():
            model = _unfitted(self._prototype)
            changes = {each.name: getattr(self, each.name) for each in self.parameters}
            for key, value in _arguments(model).items():
                if key.rpartition("__")[2] == "random_state" and value is None:
                    changes[key] = training.seed
            if changes:
                model.set_params(**changes)
            model.fit(_as_list(training.bags), training.target.labels)
        return model

    def _answer(self, model: Any, bags: BagSet, outputs: Outputs, workers: Workers) -> Answers:
        workers.monitor.check()
        with self._failures_named():
            listed = _as_list(bags)
            predicted = np.asarray(model.predict(listed)).reshape(len(bags))
            if isinstance(outputs, Classes):
                return _class_answers(model, listed, predicted, outputs)
            return outputs.answers(_finite(predicted).reshape(len(bags), -1))

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            name = type(self._prototype).__name__
            raise MilError(f"{name} failed: {type(error).__name__}: {error}") from error


class _Constant:
    def __init__(self, label: Any) -> None:
        self._label = label

    def predict(self, bags: list[Array]) -> Array:
        return np.full(len(bags), self._label)


def _class_answers(model: Any, bags: list[Array], predicted: Array, classes: Classes) -> Answers:
    """It ranks by `decision_function`, or else by `predict_proba`, or else by the predictions."""
    code_of = {label: code for code, label in enumerate(classes.values.tolist())}
    if unknown := set(predicted.tolist()) - code_of.keys():
        raise ValueError(f"it predicted {unknown.pop()!r}, which is none of the labels")
    codes = np.array([code_of[label] for label in predicted.tolist()], np.int64)
    columns = np.argsort(getattr(model, "classes_", classes.values))
    shares = scores = np.eye(len(classes))[codes]
    if hasattr(model, "decision_function"):
        values = _finite(model.decision_function(bags)).reshape(len(bags), -1)
        if values.shape[1] == 1:  # for the second of the estimator's own classes
            values = np.hstack([-values, values])
        values = values[:, columns]
        from_values = classes.answers(values[:, 1:] if len(classes) == 2 else values)
        shares, scores = from_values.probabilities, values
    if hasattr(model, "predict_proba"):
        shares = _finite(model.predict_proba(bags)).reshape(len(bags), len(classes))[:, columns]
        scores = scores if hasattr(model, "decision_function") else shares
    return Answers(classes.values, codes, shares, scores)


def _finite(values: Any) -> Floats:
    numbers = np.asarray(values, np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError("it gave a value that is infinite or no number")
    return numbers


def _as_list(bags: BagSet) -> list[Array]:
    """Copies, which the estimator may change."""
    return [np.array(bag) for bag in bags]


def _arguments(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params()) if hasattr(estimator, "get_params") else {}


def _unfitted(estimator: Any) -> Any:
    return clone(estimator) if hasattr(estimator, "get_params") else deepcopy(estimator)


def _is_part(key: str, value: Any, defaults: dict[str, Any]) -> bool:
    """Whether it is an argument that no setting stands for, and that is not as usual."""
    return key in defaults and not isinstance(value, _PLAIN) and repr(value) != repr(defaults[key])


def _plain_or(defaults: dict[str, Any], key: str, value: Any) -> Any:
    return defaults[key] if key in defaults and isinstance(defaults[key], _PLAIN) else value


def _targets(estimator: Any) -> tuple[TargetKind, ...]:
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if isinstance(last, RegressorMixin):
        return (TargetKind.NUMBERS,)
    if isinstance(last, ClassifierMixin):
        return (TargetKind.CLASSES,)
    return TargetKind.CLASSES, TargetKind.NUMBERS
