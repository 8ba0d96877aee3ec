"""Methods that give the least that the contract asks for. They stand for future ones."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from engine.methods.contract.estimator import DecisionClassifier
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Tuning
from engine.methods.contract.parameters import scaling_parameter
from engine.runtime.parameters import Parameter

POWER = Parameter("power", "Power", "Of the distance.", float, 1.0, flags=("--power",), minimum=0.1)


def maxima(bags):
    return np.array([bag.max(axis=0) for bag in bags], float)


@dataclass
class Centres:
    centres: np.ndarray
    power: float

    def decide(self, bags, workers):
        gaps = (np.abs(maxima(bags)[:, None] - self.centres) ** self.power).sum(axis=2)
        return gaps[:, :1] - gaps[:, 1:] if len(self.centres) == 2 else -gaps


@with_settings
class Unsaveable(DecisionClassifier):
    """The class whose bags' maxima are nearest."""

    _: KW_ONLY
    power: float = setting(POWER)
    scaling: str = setting(scaling_parameter("zscore"))
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    def _learn(self, training):
        vectors, codes = maxima(training.bags), training.target.codes
        centres = [vectors[codes == code].mean(axis=0) for code in np.unique(codes)]
        return Centres(np.array(centres), self.power)


class NearestCentre(Unsaveable):
    def _learned_arrays(self, model):
        return {"centres": model.centres}

    def _restore(self, saved, training):
        shape = len(training.target.classes), training.bags.n_features
        return Centres(saved.take("centres", *shape), self.power)


TRIAL = Method(
    name="trial",
    label="Trial",
    help="Gives only a fit, decision values and its learned state.",
    family="Trials",
    estimator=NearestCentre,
    parameters=NearestCentre.parameters,
    tuning=Tuning(lambda settings, bags: {"power": (1.0, 2.0)}),
)
