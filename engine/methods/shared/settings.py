"""The settings, grids and advice that the SVM methods share."""

from dataclasses import replace

from engine.data.bags import BagSet
from engine.methods.contract.method import Axes, Settings
from engine.methods.contract.parameters import scaling_parameter
from engine.runtime.parameters import Parameter

KERNEL_FAMILY = "Kernel SVM"
COST = Parameter(
    "cost",
    "Cost",
    "The SVM's penalty C for a misclassified training bag. A higher cost fits the training bags "
    "more closely, and a lower one gives a smoother model.",
    float,
    10.0,
    flags=("--cost",),
    minimum=1e-6,
    maximum=1e6,
)
BALANCED = Parameter(
    "balanced",
    "Balance classes",
    "Makes a rare class count as much as a common one.",
    bool,
    True,
    flags=("--balanced",),
)
NORMALIZE = Parameter(
    "normalize",
    "Normalise kernel",
    "Gives every bag the same similarity to itself and the kernel a variance of 1, so that one "
    "cost suits all data. Off gives the kernel exactly as published.",
    bool,
    True,
    flags=("--normalize",),
)
SCALING = scaling_parameter("zscore")
CLIPPED = scaling_parameter("clipped")
RBF_GAMMA = Parameter(
    "gamma",
    "Gamma (γ)",
    "Two instances at distance d have the similarity exp(-γ d²). A larger γ makes only close "
    "instances count. Automatic is 1 / features.",
    float,
    None,
    flags=("--gamma",),
    minimum=1e-12,
    maximum=1e12,
)
RELATIVE_GAMMA = replace(
    RBF_GAMMA,
    help="Two instances at distance d have the similarity exp(-γ d²). A larger γ makes only "
    "close instances count. Automatic is 1 / the total variance of the scaled features.",
)
COSTS = (0.1, 1.0, 10.0, 100.0)


def rbf_grid(settings: Settings, bags: BagSet) -> Axes:
    gammas = tuple(factor / bags.n_features for factor in (0.25, 1, 4, 16))
    return {"gamma": gammas, "cost": COSTS}


def use_famer(settings: Settings) -> str:
    return "use FAMER, which reads the data in pieces"
