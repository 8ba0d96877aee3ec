"""The Citation KNN variants in the list of methods."""

from engine.methods.contract.method import ANY_TARGET, Axes, LazyEstimator, Method, Reports, Tuning
from engine.methods.shared.settings import use_famer
from engine.runtime.parameters import Parameter
from . import settings
from .plain import PlainCitationKNN

_ESTIMATOR = f"{__package__}.estimator:CitationKNN"
_FASTEST = "falcon+"
_GRID: Axes = {"distance": ("min", "max"), "references": (*range(11),), "citers": (*range(11),)}
_COMMON = (
    settings.DISTANCE,
    settings.REFERENCES,
    settings.CITERS,
    settings.METRIC,
    settings.SCALING,
)


def _variant(name: str, summary: str, use: str, reports: Reports, *extra: Parameter) -> Method:
    return Method(
        name=name,
        label=dict(settings.VARIANT.choices)[name],
        help=summary,
        use=use,
        family="Citation KNN",
        estimator=LazyEstimator(_ESTIMATOR, PlainCitationKNN, {"variant": name}),
        parameters=(*_COMMON, *extra),
        main_settings=len(_COMMON),
        tuning=Tuning(lambda *_: dict(_GRID), leaves_one_out=True),
        advice=use_famer
        if name == _FASTEST
        else lambda _: "use FALCON+, which gives the same answers",
        reports=Reports.DISTANCES | Reports.AVOIDED | reports,
        targets=ANY_TARGET,
        fastest_twin=_FASTEST,
    )


ORIGINAL = _variant(
    "original",
    "Calculates the distance between every two instances.",
    "To see the work that the other variants save.",
    Reports.NOTHING,
)
HEAP = _variant(
    "heap",
    "Gives the same answers as Original, but stops testing a bag once it cannot be a citer.",
    "To watch early stops on one held-out bag.",
    Reports.CITER_TESTS,
)
FALCON = _variant(
    "falcon",
    "Gives the same answers as Original, but skips distances that cannot change the vote.",
    "To watch the paper’s conditions on one held-out bag.",
    Reports.CITER_TESTS | Reports.FILTERS,
    settings.LANDMARK_DENSITY,
)
FALCON_PLUS = _variant(
    _FASTEST,
    "Gives the same answers as Original, and is the fastest: estimates replace most distances.",
    "To classify bags by the most similar training bags.",
    Reports.SEARCHES,
)
