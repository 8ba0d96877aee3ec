"""The settings of Citation KNN."""

from engine.methods.contract.parameters import Parameter, scaling_parameter

REFERENCES = Parameter(
    "references",
    "References (R)",
    "The R training bags nearest to a bag vote on its label. Ties are included; 0 is none.",
    int,
    2,
    flags=("-R", "--references"),
    minimum=0,
)
CITERS = Parameter(
    "citers",
    "Citers (C)",
    "A training bag also votes if the bag in question is among its own C nearest. "
    "Ties are included; 0 is none.",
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
    "every other, and 0° from its like.",
    str,
    "euclidean",
    flags=("--metric",),
    choices=(("euclidean", "Euclidean"), ("cosine", "Cosine")),
)
SCALING = scaling_parameter("none", " With any scaling, leave-one-out starts afresh for every bag.")
LANDMARK_DENSITY = Parameter(
    "landmark_density",
    "Instances sampled",
    "FALCON measures a few sample instances of each bag, its landmarks, to tell which others it "
    "can skip. This is their share; the paper uses 0.1. More let it skip more, but cost more to "
    "set up. The answers stay the same.",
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
