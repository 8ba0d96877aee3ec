"""FAMER's own settings."""

from engine.runtime.parameters import Parameter

GAMMA = Parameter(
    "gamma",
    "Gamma (γ)",
    "Two instances have a similarity of 1 if they share a bin, and else of exp(-γ). With a "
    "normalised kernel, a large γ compares only the shapes of the bags' histograms, and above 8 "
    "little changes. Without normalising, γ only rescales the cost.",
    float,
    10.0,
    flags=("--gamma",),
    minimum=1e-6,
    maximum=1000,
)
N_HASHES = Parameter(
    "n_hashes",
    "Hashes (M)",
    "Each hash sorts the instances into bins. More give steadier answers and take longer.",
    int,
    1024,
    flags=("--hashes",),
    minimum=1,
    maximum=65536,
)
N_BITS = Parameter(
    "n_bits",
    "Bits per hash",
    "Each bit doubles the bins of a hash, so that only closer instances share one. Automatic is "
    "4 for stripes and 6 for the other families.",
    int,
    None,
    flags=("--bits",),
    minimum=1,
    maximum=12,
)
HASH_FAMILY = Parameter(
    "family",
    "Hash family",
    "How a bit is made. Stripes: alternating bands across a random direction. Thresholds: a "
    "random feature against one of its training values. Hyperplanes: the side of a random plane "
    "through the mean. Mixed: half stripes, half thresholds.",
    str,
    "mixed",
    flags=("--family",),
    choices=(
        ("mixed", "Mixed"),
        ("stripes", "Stripes (p-stable)"),
        ("thresholds", "Thresholds"),
        ("hyperplanes", "Hyperplanes"),
    ),
)
WIDTH = Parameter(
    "width",
    "Band size",
    "The width of the bands that stripe hashes cut the space into, as a multiple of the typical "
    "distance between two training instances. Wider bands put more instances in a bin.",
    float,
    2.0,
    flags=("--width",),
    minimum=0.01,
    maximum=1000,
)
WEIGHTED = Parameter(
    "weighted",
    "Weight bins",
    "Gives more weight to bins whose training instances come mostly from one class.",
    bool,
    True,
    flags=("--weighted",),
)
SMOOTHING = Parameter(
    "smoothing",
    "Smoothing (ε)",
    "Added to each class's count in a bin, so that a bin with few instances does not look pure.",
    float,
    1.0,
    flags=("--smoothing",),
    minimum=1e-6,
    maximum=1e6,
)
WEIGHT_FLOOR = Parameter(
    "weight_floor",
    "Least bin weight",
    "The weight of a bin that says nothing about the class. With two classes, a pure bin weighs "
    "up to 0.69 more.",
    float,
    0.05,
    flags=("--weight-floor",),
    minimum=0,
    maximum=100,
)
FEW_BAGS, MOST_KERNEL_BAGS = 1000, 4000
MOST_KERNEL_HISTOGRAM_BYTES = 2**30
SOLVER = Parameter(
    "solver",
    "Solver",
    "Both fit the same SVM. Kernel compares every two training bags; linear needs no such matrix, "
    f"and so suits many bags. Automatic is kernel up to {FEW_BAGS:,} training bags, linear beyond "
    f"{MOST_KERNEL_BAGS:,}, and in between the one that should be faster.",
    str,
    "auto",
    flags=("--solver",),
    choices=(("auto", "Automatic"), ("kernel", "Kernel"), ("linear", "Linear")),
)
