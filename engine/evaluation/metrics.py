"""Scores predictions against the true labels."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from ..answers import Answers
from ..arrays import Floats, Ints
from ..labels import Classes
from .result import Scores


def score(truth: Ints, repeats: Sequence[Answers], classes: Classes) -> Scores | None:
    known = truth >= 0
    if not known.any():
        return None
    truth = truth[known]
    confusions = np.zeros((len(repeats), len(classes), len(classes)), np.int64)
    for confusion, answers in zip(confusions, repeats, strict=True):
        np.add.at(confusion, (truth, answers.codes[known]), 1)
    present, sizes = np.unique(truth, return_counts=True)
    hits = confusions[:, present, present]
    auc = None
    if len(present) > 1:
        # With more than two classes, the mean of each class against the rest.
        ranked = [classes.positive] if len(classes) == 2 else present.tolist()
        auc = float(np.mean([_auc(truth, each.scores[known], ranked) for each in repeats]))
    accuracy = hits.sum() / (len(truth) * len(repeats))
    return Scores(float(accuracy), float((hits / sizes).mean()), auc, confusions[0])


def _auc(truth: Ints, scores: Floats, codes: list[int]) -> float:
    return float(np.mean([roc_auc_score(truth == code, scores[:, code]) for code in codes]))
