"""The settings of a job that belong to no method."""

from dataclasses import replace

from engine.evaluation.decisions.thresholds import BALANCED, FIXED, SENSITIVITY, SPECIFICITY, USUAL
from engine.methods.contract import parameters
from engine.runtime.monitor import MAX_THREADS
from engine.runtime.parameters import Parameter

SEED = replace(parameters.SEED, label="Seed")
THREADS = Parameter(
    "n_jobs",
    "Threads",
    "Automatic uses every core. The answers stay the same.",
    int,
    None,
    minimum=1,
    maximum=MAX_THREADS,
)
POSITIVE = Parameter(
    "positive",
    "Positive class",
    "Of two classes, the one being looked for. Scores are for it; a tied vote goes to the other. "
    "While none is chosen, the evidence shown is for each bag's predicted class.",
    str,
    None,
)
GENERAL_OPTIONS = (SEED, THREADS)
TUNE = Parameter(
    "tune",
    "Tune inside each fold",
    "Nested cross-validation: each fold's settings are chosen from its training bags alone, in "
    "place of those in the form.",
    bool,
    False,
)
THRESHOLD = Parameter(
    "threshold",
    "Threshold",
    "The least score at which a bag is predicted to be positive. Automatic is the method's own. "
    "Unless it is fixed, it is chosen on the validation bags, or else inside the training bags.",
    str,
    None,
    choices=(
        (BALANCED, "Balanced"),
        (SENSITIVITY, "For a sensitivity"),
        (SPECIFICITY, "For a specificity"),
        (FIXED, "Fixed"),
    ),
)
WANTED_SHARE = Parameter(
    "wanted_share",
    "Wanted (%)",
    "Sensitivity is the share of positive bags that are found. Specificity is the share of the "
    "other bags that are cleared.",
    float,
    90.0,
    minimum=0,
    maximum=100,
)
FIXED_THRESHOLD = Parameter(
    "fixed_threshold",
    "Fixed at",
    "A score from 0 to 1, or with calibration a probability.",
    float,
    USUAL,
    minimum=0,
    maximum=1,
)
SCHEDULER = Parameter(
    "scheduler",
    "Dask scheduler",
    "The address of a Dask cluster, such as tcp://host:8786. The bags are sent there, and its "
    "workers share the folds, except in a race. Empty means this computer.",
    str,
    None,
)
