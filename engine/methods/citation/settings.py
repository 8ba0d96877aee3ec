"""The settings of Citation KNN."""

from engine.methods.contract.parameters import scaling_parameter
from engine.runtime.parameters import Parameter

REFERENCES = Parameter(
    "references",
    "References (R)",
    "The R training bags nearest to a bag vote on its label. Ties count too. 0 turns this off.",
    int,
    2,
    flags=("-R", "--references"),
    minimum=0,
)
CITERS = Parameter(
    "citers",
    "Citers (C)",
    "A training bag also votes on a bag that is among its own C nearest neighbours. "
    "Ties count too. 0 turns this off.",
    int,
    4,
    flags=("-C", "--citers"),
    minimum=0,
)
DISTANCE = Parameter(
    "distance",
    "Distance",
    "How far apart two bags are. Minimal Hausdorff: their closest pair of instances. Maximal "
    "Hausdorff: the farthest that an instance of one lies from the other bag.",
    str,
    "min",
    flags=("--distance",),
    choices=(("min", "Minimal Hausdorff"), ("max", "Maximal Hausdorff")),
)
METRIC = Parameter(
    "metric",
    "Metric",
    "How far apart two instances are. Euclidean: in a straight line. Cosine: by their angle alone, "
    "as is usual for embeddings. An instance of all zeros has no angle, and counts as 60° from "
    "every other, and 0° from another of all zeros.",
    str,
    "euclidean",
    flags=("--metric",),
    choices=(("euclidean", "Euclidean"), ("cosine", "Cosine")),
)
SCALING = scaling_parameter("none", " With any scaling, leave-one-out starts afresh for every bag.")
LANDMARK_DENSITY = Parameter(
    "landmark_density",
    "Instances sampled",
    "The share of each bag's instances that FALCON uses as landmarks, to bound the distances of "
    "the others. The paper uses 0.1. More landmarks skip more distances, but take longer to "
    "choose. The answers stay the same.",
    float,
    0.1,
    flags=("--landmark-density",),
    minimum=0.001,
    maximum=1,
    changes_answers=False,
)
VARIANT = Parameter(
    "variant",
    "The variant",
    "How the answers are computed. All give identical answers, and falcon+ is the fastest.",
    str,
    "falcon+",
    choices=(
        ("original", "Original"),
        ("heap", "Heap"),
        ("falcon", "FALCON"),
        ("falcon+", "FALCON+"),
    ),
    changes_answers=False,
)
