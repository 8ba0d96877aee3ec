import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from engine.data.folds import stratified_splits


@pytest.mark.filterwarnings("ignore:The least populated class", "ignore:The number of unique")
def test_a_seed_gives_the_folds_that_it_gives_in_scikit_learn():
    random = np.random.default_rng(0)
    for seed in range(60):
        shares = random.dirichlet(np.ones(random.integers(1, 7)))
        codes = 3 * random.choice(len(shares), random.integers(12, 90), p=shares)
        n_folds = int(random.integers(2, np.bincount(codes).max() + 1))
        for repeat, folds in enumerate(stratified_splits(codes, None, n_folds, 2, seed).folds):
            theirs = StratifiedKFold(n_folds, shuffle=True, random_state=seed + repeat)
            for fold, (_, held_out) in enumerate(theirs.split(codes, codes)):
                assert np.flatnonzero(folds == fold).tolist() == held_out.tolist()
