"""Makes an estimator's arguments, their checks and their help from its declared settings."""

import inspect
import textwrap
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

from engine.runtime.parameters import Parameter

T = TypeVar("T")
_COMMON = {
    "positive_label": "label, default=None\n    The class that scores speak for, and that a tie "
    "goes against. By default it is the one that\n    the words point to, as in `Job`; else 1, "
    "true, yes or positive; else the last in sorted order.",
    "n_jobs": "int or None, default=-1\n    The number of threads: -1 is every core, None is one.",
    "random_state": "int, RandomState or None, default=0\n    Fixes every random choice.",
}
_ATTRIBUTES = """Attributes
----------
classes_ : ndarray
    The labels, sorted. They are the columns of `predict_proba`.
positive_label_ : label
    The positive class that was used.
n_features_in_ : int
    The number of features of each instance.
"""


def setting(parameter: Parameter) -> Any:
    """Declare an argument of a class that is made `with_settings`.

    Parameters
    ----------
    parameter : Parameter

    Returns
    -------
    field
        A dataclass field, with the parameter's default.
    """
    return field(default=parameter.default, metadata={"parameter": parameter})


@dataclass_transform(eq_default=False)
def with_settings(estimator: type[T]) -> type[T]:
    """Give an estimator its `__init__`, its `parameters` and the help on its arguments.

    Parameters
    ----------
    estimator : class
        A `BagClassifier` whose settings are declared by `setting`.

    Returns
    -------
    class
        The same one.
    """
    made: Any = dataclass(eq=False, repr=False)(estimator)
    found = {each.name: each.metadata.get("parameter") for each in fields(made)}
    declared = {name: found[name] for name in (*estimator.__annotations__, *found) if name in found}
    made.parameters = tuple(filter(None, declared.values()))
    entries = [
        f"{name} : {_described(each) if each else _COMMON[name]}" for name, each in declared.items()
    ]
    sections = "\n".join(["Parameters", "----------", *entries, "", _ATTRIBUTES])
    text = inspect.cleandoc(estimator.__doc__ or "")
    before, heading, after = text.partition("References\n---")
    made.__doc__ = f"{before.rstrip()}\n\n{sections}\n{heading}{after}"
    return estimator


def _described(parameter: Parameter) -> str:
    kind = parameter.kind.__name__ + (" or None" if parameter.default is None else "")
    text = parameter.help
    if parameter.choices:
        kind = "{" + ", ".join(repr(value) for value, _ in parameter.choices) + "}"
    elif parameter.kind is not bool:
        text += f" It is {parameter.allowed()}{', or None for automatic' * kind.endswith('None')}."
    lines = textwrap.fill(text, 88, initial_indent="    ", subsequent_indent="    ")
    return f"{kind}, default={parameter.default!r}\n{lines}"
