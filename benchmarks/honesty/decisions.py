"""Whether thresholds and calibration keep their promises."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from benchmarks.harness import Targets, benchmark_set, geometric_mean, print_table
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, KFold, NewBags
from engine.evaluation.running import run
from .cohorts import cohort, scores_of

CALIBRATED_SETS = ("protein", "musk1", "elephant", "fox", "tiger", "mutagenesis1")


def thresholds(draws: int, targets: Targets) -> None:
    random = np.random.default_rng(1)
    means: list[float] = []

    def sensitivity(validates: bool, calibrate: bool) -> float:
        data = cohort(random, 400, 1)
        order = np.arange(400) % 200  # within each class
        parts = np.where(order < 50, "train", np.where(validates & (order < 75), "val", "test"))
        job = Job(data, "pooled", {}, GivenSplits(parts), calibrate=calibrate)
        return scores_of(run(replace(job, threshold="sensitivity=0.9"))).sensitivity or 0.0

    def rows() -> Iterator[list[str]]:
        for validates, name in (
            (False, "Folds inside 100 training bags"),
            (True, "50 validation bags"),
        ):
            found = [[sensitivity(validates, on) for _ in range(draws)] for on in (False, True)]
            means.extend(map(fmean, found))
            yield [name, *(f"{fmean(each):.1%} ± {100 * np.std(each):.1f}" for each in found)]

    header = ["Chosen on", "Uncalibrated", "Calibrated"]
    print_table("Sensitivity on new bags, of a threshold for 90%", header, rows())
    targets.goal("every mean is from 85% to 95%", 0.85 <= min(means) <= max(means) <= 0.95)


def few_positives(draws: int, targets: Targets) -> None:
    random, found = np.random.default_rng(2), []
    new = NewBags(cohort(random, 400, 1))
    for _ in range(draws):
        job = Job(
            cohort(random, 40, 1, share=0.25), "pooled", {}, new, threshold="sensitivity=0.99"
        )
        found.append(scores_of(run(job)).sensitivity or 0.0)
    mean = fmean(found)
    targets.goal(f"a sensitivity of 99%, from ten positive bags, gives {mean:.1%}", mean > 0.97)


def calibration(targets: Targets) -> None:
    ratios = []

    def rows() -> Iterator[list[str]]:
        for name in CALIBRATED_SETS:
            row = [name]
            for method in ("famer", "pooled"):
                job = Job(benchmark_set(name), method, protocol=KFold(10))
                plain, fitted = (
                    scores_of(run(replace(job, calibrate=on))).brier for on in (False, True)
                )
                ratios.append(fitted / plain)
                row.append(f"{plain:.4f} → {fitted:.4f}")
            yield row

    title = "The Brier score before and after calibration, 10-fold"
    print_table(title, ["Set", "FAMER", "Pooled"], rows())
    targets.goal("calibration lowers FAMER's on protein", ratios[0] < 1)
    mean = geometric_mean(ratios)
    targets.goal(f"calibration lowers it on average: to {mean:.2f} times as much", mean < 1)
