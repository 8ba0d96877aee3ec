"""A full method: it has settings, a tuning grid, and models that can be saved."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import milgui

Floats = NDArray[np.float64]

POWER = milgui.Parameter(
    "power",
    "Power",
    "Differences between features are raised to this power.",
    float,
    2.0,
    flags=("--centre-power",),
    minimum=0.1,
)


def maxima(bags: milgui.BagSet) -> Floats:
    """A row per bag: the highest value of each feature."""
    return np.array([bag.max(axis=0) for bag in bags], np.float64)


@dataclass
class Centres:
    """What the method learns."""

    centres: Floats  # a row per class
    power: float

    def decide(self, bags: milgui.BagSet, workers: Any) -> Floats:
        """A column per class, higher if nearer. Two classes have only that of the second."""
        distances = (np.abs(maxima(bags)[:, None] - self.centres) ** self.power).mean(axis=2)
        if len(self.centres) == 2:
            return np.asarray(distances[:, :1] - distances[:, 1:])
        return np.asarray(-distances)


@milgui.with_settings
class NearestCentre(milgui.DecisionClassifier[Centres]):
    """Predicts the class whose bags have, on average, the most similar maxima."""

    _: KW_ONLY
    power: float = milgui.setting(POWER)
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    def _learn(self, training: milgui.Training) -> Centres:
        vectors, codes = maxima(training.bags), training.target.codes
        centres = [vectors[codes == code].mean(axis=0) for code in np.unique(codes)]
        return Centres(np.array(centres), self.power)

    def _learned_arrays(self, model: Centres) -> dict[str, Floats]:
        return {"centres": model.centres}

    def _restore(self, saved: milgui.SavedArrays, training: milgui.Training) -> Centres:
        shape = len(training.target.classes), training.bags.n_features
        return Centres(saved.take("centres", *shape), self.power)


NEAREST_CENTRE = milgui.Method(
    name="nearest-centre",
    label="Nearest centre",
    help="Compares a bag's highest feature values with each class's average.",
    use="As an example of a plug-in.",
    family="Examples",
    estimator=NearestCentre,
    parameters=NearestCentre.parameters,
    tuning=milgui.Tuning(lambda settings, bags: {"power": (1.0, 2.0)}),
)
