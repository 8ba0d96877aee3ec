"""Finds the `Method` that a user means: by a name, by MODULE:CLASS, or by an estimator."""

import os
import sys
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from .contract.method import ANY_TARGET, JOB_ARGUMENTS, Method
from .registry import METHODS, method_named


class Resolved(NamedTuple):
    """A method, and what the estimator that stood for it was set to."""

    method: Method
    settings: Mapping[str, Any] = {}
    seed: int = 0
    positive_label: Any = None
    task: str | None = None


def resolve_method(given: Any, known: Method | None = None) -> Resolved:
    """MODULE:CLASS imports code, so never pass a name from a file: see `stored_method`."""
    if isinstance(given, Method):
        return Resolved(given)
    if not isinstance(given, str):
        return _of_estimator(given)
    if known is not None and known.name == given:
        return Resolved(known)
    if given in METHODS or ":" not in given:
        return Resolved(method_named(given))
    return _of_estimator(_imported(given), given)


def stored_method(name: str, settings: Mapping[str, Any], package: str = "") -> Method:
    """The method that a file names. If it is not installed, a stand-in that describes its runs."""
    if name in METHODS:
        return METHODS[name]
    if ":" in name:
        problem = f"Opening a file imports no code. To run {name} again, choose it as the method."
    else:
        problem = f"The method {name} is not installed. It comes with {package or 'a plug-in'}."

    def refuse(**settings: Any) -> Any:
        raise SettingsError(problem, "method")

    return Method(
        name=name,
        label=name.rpartition(":")[2],
        help=problem,
        family="Not at hand",
        estimator=refuse,
        parameters=tuple(Parameter(each, each, "", object, None) for each in settings),
        targets=ANY_TARGET,
        is_available=False,
        package=package,
    )


def package_of(method: Method) -> str:
    """The package that a plug-in's method comes with. Empty for any other."""
    return method.package or METHODS.package_of(method.name)


def _imported(name: str) -> Any:
    """From an installed package, or from a file in the working folder as `python -m` would."""
    sys.path.append(folder := os.getcwd())  # noqa: PTH109  # last, so that it hides nothing
    try:
        return resolve_name(name)
    except Exception as error:  # importing runs someone else's code
        message = f"{name} cannot be imported: {type(error).__name__}: {error}"
        raise SettingsError(message, "method") from error
    finally:
        sys.path.remove(folder)


def _of_estimator(given: Any, name: str | None = None) -> Resolved:
    from .outside import method_of
    from .regressor import BagRegressor

    if isinstance(given, Method):
        return Resolved(given)
    estimator = _made(given) if isinstance(given, type) else given
    if not all(callable(getattr(estimator, each, None)) for each in ("fit", "predict")):
        message = f"The method must be a name, or an estimator with fit and predict, not {given!r}."
        raise SettingsError(message, "method")
    if type(estimator) is BagRegressor:
        method, settings = method_named(estimator.method), estimator.settings or {}
        return Resolved(method, settings, _seed_of(estimator), task=estimator._task)
    for method in METHODS.all():
        if _is_made_by(estimator, method):
            settings = {each.name: getattr(estimator, each.name) for each in method.parameters}
            return Resolved(method, settings, _seed_of(estimator), estimator.positive_label)
    return Resolved(*method_of(estimator, name))


def _made(kind: type) -> Any:
    try:
        return kind()
    except TypeError as error:
        message = f"{kind.__name__} needs a default for each of its arguments: {error}"
        raise SettingsError(message, "method") from error


def _is_made_by(estimator: Any, method: Method) -> bool:
    """Methods can share a class, and differ in an argument that is none of their settings."""
    usual = method.estimator()
    if type(estimator) is not type(usual):
        return False
    fixed = usual.get_params().keys() - {*JOB_ARGUMENTS, *(each.name for each in method.parameters)}
    return all(getattr(estimator, name) == getattr(usual, name) for name in fixed)


def _seed_of(estimator: Any) -> int:
    return estimator.random_state if isinstance(estimator.random_state, int) else 0
