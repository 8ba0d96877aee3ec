"""Made-up patients with slides, of which the truth is known."""

import numpy as np

from engine.data.bags import BagSet
from engine.evaluation.result import Result
from engine.targets.classes.scores import Scores

TILES, FEATURES = 6, 4


def cohort(
    random: np.random.Generator,
    patients: int,
    slides: int,
    share: float = 0.5,
    signal: float = 1.5,
    first_patient: int = 0,
) -> BagSet:
    """A positive slide has one tile shifted by `signal`. A patient's slides share most noise."""
    groups = np.repeat(np.arange(patients), slides)
    labels = (np.arange(patients) < share * patients)[groups].astype(int)
    tiles = random.normal(0, 0.5, (len(groups), TILES, FEATURES))
    tiles += random.normal(0, 1, (patients, 1, FEATURES))[groups]
    tiles[:, 0, 0] += signal * labels
    offsets = np.arange(len(groups) + 1) * TILES
    named = groups + first_patient if slides > 1 else None
    return BagSet.from_arrays(tiles.reshape(-1, FEATURES), offsets, labels, groups=named)


def scores_of(result: Result) -> Scores:
    assert result.class_scores is not None
    return result.class_scores
