"""Every method that the window, the command line and jobs know."""

import copyreg
from typing import Any

from engine.plugins import Registry, failures
from engine.runtime.errors import SettingsError
from engine.targets.target import TargetKind
from .contract.method import Method

# Where each is declared, in the order of the window's list.
_DECLARATIONS = {
    "auto": "auto.estimator:METHOD",
    "original": "citation.declaration:ORIGINAL",
    "heap": "citation.declaration:HEAP",
    "falcon": "citation.declaration:FALCON",
    "falcon+": "citation.declaration:FALCON_PLUS",
    "nsk": "nsk:METHOD",
    "stk": "stk:METHOD",
    "migraph": "migraph:METHOD",
    "famer": "famer.declaration:METHOD",
    "pooled": "pooled:METHOD",
    "mind": "mind:METHOD",
    "miles": "miles:METHOD",
    "mifv": "mifv:METHOD",
    "misvm-instance": "misvm_instance:METHOD",
    "misvm-bag": "misvm_bag:METHOD",
    "attention": "attention.estimator:METHOD",
    "misssvm": "classic.misssvm:METHOD",
    "dd": "classic.dd:METHOD",
    "emdd": "classic.emdd:METHOD",
    "apr": "classic.apr:METHOD",
    "migraph-edges": "classic.migraph_edges:METHOD",
    "ppmm": "classic.ppmm:METHOD",
    "mibox": "classic.mibox:METHOD",
    "mgacc": "classic.mgacc:METHOD",
    "weka": "citation.weka:METHOD",
}
DEFAULT_METHOD = "falcon+"
FIRST_METHOD = "falcon"  # the window's: on one held-out bag, it fills every live plot
AUTO_METHOD = "auto"  # offered for new data, and after a run that found nothing
WEKA_METHOD = "weka"  # what --weka and the Weka menu item choose
_OTHER_WAYS = {
    TargetKind.NUMBERS: "; or make classes of the labels by a threshold, as --label-above does"
}


# Looking one of ours up loads numba and, except for Citation KNN, scikit-learn.
METHODS = Registry[Method](
    "method", {name: f"{__package__}.{place}" for name, place in _DECLARATIONS.items()}
)


def method_named(name: str) -> Method:
    if name not in METHODS:
        message = f"The method must be one of {', '.join(METHODS)} or MODULE:CLASS, not {name!r}."
        raise SettingsError(" ".join([message, *failures()]), "method")
    return METHODS[name]


def _pickled(method: Method) -> Any:
    """A method of ours is pickled as its name, since its declaration may hold lambdas."""
    if METHODS.is_ours(method.name) and METHODS[method.name] is method:
        return method_named, (method.name,)
    return method.__reduce_ex__(2)


copyreg.pickle(Method, _pickled)


def require_target(method: Method, kind: TargetKind) -> None:
    if kind not in method.targets:
        able = ", ".join(each.name for each in METHODS.all() if kind in each.targets)
        raise SettingsError(
            f"{method.title} predicts {' or '.join(method.targets)}, not {kind}. Choose one of "
            f"{able}{_OTHER_WAYS.get(kind, '')}.",
            "method",
        )


def families() -> dict[str, list[Method]]:
    """The methods under their headings."""
    found: dict[str, list[Method]] = {}
    for method in METHODS.all():
        found.setdefault(method.family, []).append(method)
    return found


def rivals_of(method: Method) -> list[Method]:
    """Those that a race runs, this one among them."""
    return families()[method.family] if METHODS.get(method.name) is method else [method]
