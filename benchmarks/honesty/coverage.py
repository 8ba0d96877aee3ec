"""On labels with a signal: how often the 95% interval covers the true AUC."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from benchmarks.harness import Targets, print_table
from engine.evaluation.job import Job
from engine.evaluation.protocols import KFold
from engine.evaluation.running import run
from engine.storage.model import train
from .cohorts import cohort, scores_of

# Patients, slides of each, and the share of positive patients.
COHORTS = ((60, 1, 0.5), (200, 1, 0.2), (30, 4, 0.5), (150, 4, 0.5))


def with_signal(draws: int, targets: Targets) -> None:
    """A test set's truth is its model's AUC, and that of 5 folds is their mean over the draws."""
    random, shares = np.random.default_rng(0), []
    model = train(Job(cohort(random, 100, 1), "pooled"))
    truth = scores_of(model.classify(cohort(random, 100_000, 1))).auc or 0.0

    def rows() -> Iterator[list[object]]:
        for patients, slides, share in COHORTS:
            tested, validated, aucs = [], [], []
            for seed in range(draws):
                bags = cohort(random, patients, slides, share)
                tested.append(model.classify(bags).intervals["auc"])
                result = run(Job(bags, "pooled", protocol=KFold(5), seed=seed, n_jobs=1))
                validated.append(result.intervals["auc"])
                aucs.append(scores_of(result).auc or 0.0)
            found = [
                fmean(low <= true <= high for low, high in intervals)
                for intervals, true in ((tested, truth), (validated, fmean(aucs)))
            ]
            shares.extend(found)
            yield [patients, slides, f"{share:.0%}", *(f"{each:.1%}" for each in found)]

    header = ["Patients", "Slides each", "Positive", "As a test set", "In 5 folds"]
    print_table(f"How often the 95% interval covers a true AUC near {truth:.2f}", header, rows())
    targets.goal("every coverage is at least 93%", min(shares) >= 0.93)
