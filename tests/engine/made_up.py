"""Small seeded bags with awkward names."""

import numpy as np
from scipy.sparse import csr_array

from engine.methods.registry import METHODS
from milgui import BagSet

NAMES = ["=1+1", "<b>x</b>", "-a;@b", "é\"'$(x)", "007"]


def made_up(n_bags=36, classes=("no", "yes"), seed=0, sparse=False, gaps=False, **details):
    random = np.random.RandomState(seed)
    codes = np.arange(n_bags) % len(classes)
    bags = [random.normal(size=(random.randint(2, 6), 5)) * [1, 2, 3, 4, 5] for _ in codes]
    for bag, code in zip(bags, codes, strict=True):
        bag[0, code] += 4 * (code + 1)
        if gaps:
            bag[-1, 4] = np.nan
    if sparse:
        bags = [csr_array(np.where(np.abs(bag) < 1, 0, bag)) for bag in bags]
    ids = [*NAMES, *(f"bag {number}" for number in range(n_bags))][:n_bags]
    labels = details.pop("labels", np.array(classes)[codes])
    return BagSet.from_bags(bags, labels, ids=ids, allow_missing=gaps, **details)


def assert_same_answers(ours, theirs):
    for first, second in zip(ours.repeats, theirs.repeats, strict=True):
        for name in ("classes", "codes", "probabilities", "scores", "votes"):
            assert np.array_equal(getattr(first, name), getattr(second, name)), name


CHEAP = {"epochs": 3, "n_networks": 2, "n_hashes": 64, "n_starts": 2, "n_draws": 2, "rounds": 3}


def quick(method):
    """Settings for tests in which it does not matter how well a method learns."""
    return {
        each.name: CHEAP[each.name] for each in METHODS[method].parameters if each.name in CHEAP
    }


def auc_within_folds(truth, scores, folds):
    """By scikit-learn: each fold's AUC, weighted by its pairs. With many classes, their mean."""
    from sklearn.metrics import roc_auc_score

    def of_class(code):
        sides = [(truth[folds == fold] == code, scores[folds == fold, code]) for fold in set(folds)]
        pairs = [members.sum() * (~members).sum() for members, _ in sides]
        return np.average([roc_auc_score(*each) for each in sides], weights=pairs)

    return np.mean([of_class(code) for code in range(scores.shape[1] == 2, scores.shape[1])])
