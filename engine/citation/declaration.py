"""The Citation KNN variants and their settings."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ..method import Method
from ..parameters import Parameter, scaling_parameter

if TYPE_CHECKING:
    from ..estimator import BagClassifier

COMMON_PARAMETERS = (
    Parameter(
        "distance",
        "Distance",
        "How far apart two bags are. Minimal Hausdorff: their closest pair of instances. Maximal "
        "Hausdorff: the farthest that an instance of one lies from the other bag.",
        str,
        "min",
        flags=("--distance",),
        choices=(("min", "Minimal Hausdorff"), ("max", "Maximal Hausdorff")),
    ),
    Parameter(
        "references",
        "References (R)",
        "The R training bags nearest to a bag vote on its label. Ties are included; 0 is none.",
        int,
        2,
        flags=("-R", "--references"),
        minimum=0,
    ),
    Parameter(
        "citers",
        "Citers (C)",
        "A training bag also votes if the bag in question is among its own C nearest. "
        "Ties are included; 0 is none.",
        int,
        4,
        flags=("-C", "--citers"),
        minimum=0,
    ),
    scaling_parameter("none"),
)

LANDMARK_DENSITY = Parameter(
    "landmark_density",
    "Landmark density",
    "The share of each bag's instances that become landmarks; the paper uses 0.1. More give "
    "tighter bounds but cost more to set up. The answers stay the same.",
    float,
    0.1,
    flags=("--landmark-density",),
    minimum=0.001,
    maximum=1,
)


def _estimator(variant: str, **settings: Any) -> BagClassifier:
    from .estimator import CitationKNN

    return CitationKNN(variant=variant, **settings)


def _variant(name: str, label: str, summary: str, *extra: Parameter) -> Method:
    parameters = (*COMMON_PARAMETERS, *extra)
    return Method(
        name, label, summary, "Citation KNN", parameters, partial(_estimator, name), exact=True
    )


CITATION_METHODS = (
    _variant("original", "Original", "Computes the distance between every two instances."),
    _variant("heap", "Heap", "Stops asking whether a bag is a citer once the answer must be no."),
    _variant(
        "falcon",
        "FALCON",
        "Adds to the heap seven filters that skip distances by the triangle inequality.",
        LANDMARK_DENSITY,
    ),
    _variant(
        "falcon+",
        "FALCON+",
        "The fastest: one search around each bag, with cheap bounds in place of most distances.",
    ),
)

VARIANT = Parameter(
    "variant",
    "The variant",
    "How the answers are computed.",
    str,
    CITATION_METHODS[-1].name,
    choices=tuple((method.name, method.label) for method in CITATION_METHODS),
)
