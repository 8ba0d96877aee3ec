"""R² on simulated and measured molecules, beside bag means with an SVR.

python -m benchmarks.regression [--all]
"""

import sys
from statistics import fmean

import numpy as np

from engine.methods.registry import METHODS
from engine.targets.target import TargetKind
from milgui import Job, KFold, load, run
from .harness import Targets, data_folder, print_table

WANTED = {"lj_160_166_1": 0.93, "lj_80_166_1": 0.86, "abl1_fragments": 0.70}
FOLDS = KFold(5, 3)


def main(targets: Targets, methods: list[str]) -> None:
    from sklearn.metrics import r2_score
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    rows = []
    for name, wanted in WANTED.items():
        data = load(data_folder() / "regression" / f"{name}.npz")
        results = [run(Job(data, method, {}, FOLDS)) for method in methods]
        means, labels = np.array([bag.mean(axis=0) for bag in data]), results[0].numbers
        svr = make_pipeline(StandardScaler(), SVR(C=10, epsilon=0.1 * labels.std()))
        plain = fmean(
            r2_score(labels, cross_val_predict(svr, means, labels, cv=PredefinedSplit(folds)))
            for folds in results[0].folds
        )
        ours = [getattr(each.scores, "r2", 0.0) for each in results]
        rows.append((name, *(f"{r2:.3f}" for r2 in (*ours, plain))))
        targets.goal(f"{name}: auto's R² is at least {wanted}", ours[0] >= wanted)
    titles = [METHODS[method].label for method in methods]
    print_table(f"R², {FOLDS}", ("Set", *titles, "Bag means and an SVR"), rows)


if __name__ == "__main__":
    able = [name for name, each in METHODS.items() if TargetKind.NUMBERS in each.targets]
    main(targets := Targets(), list(dict.fromkeys(["auto", *able * ("--all" in sys.argv)])))
    sys.exit(targets.exit_code)
