"""On labels that are noise: the AUC is 0.5, no method wins, and intervals cover the truth."""

from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np

from benchmarks.harness import Targets, print_table
from engine.data.bags import BagSet
from engine.evaluation.comparison import paired_test
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, KFold, LeaveOneOut, NewBags, Protocol
from engine.evaluation.result import Result
from engine.evaluation.running import run
from engine.targets.paired import SIGNIFICANCE
from .cohorts import cohort, scores_of

METHODS = ("falcon+", "stk")
SIZES = ((60, 1), (30, 3))  # patients, and slides of each
SHARE = 0.4  # of the patients are positive

# Makes a protocol for so many patients with so many slides each.
Design = Callable[[np.random.Generator, int, int], Protocol]


def _in_parts(*parts: str) -> Design:
    """The patients take these parts in turn."""
    return lambda _, patients, slides: GivenSplits(np.repeat(np.resize(parts, patients), slides))


DESIGNS: dict[str, Design] = {
    "10-fold": lambda *_: KFold(10),
    "3 × 5-fold": lambda *_: KFold(5, 3),
    "Leave-one-out": lambda *_: LeaveOneOut(),
    "Given folds": _in_parts("0", "1", "2"),
    "Given test set": _in_parts("train", "test"),
    "New bags": lambda random, n, slides: NewBags(cohort(random, n, slides, SHARE, 0, n)),
}


def _runs(data: BagSet, protocol: Protocol, seed: int) -> list[Result]:
    return [run(Job(data, method, protocol=protocol, seed=seed, n_jobs=1)) for method in METHODS]


def _differs(first: Result, second: Result, score: str) -> bool:
    tested = paired_test(first, second, score)
    return tested is not None and tested.p_value < SIGNIFICANCE


def _covers(result: Result, score: str) -> bool:
    low, high = result.intervals[score]
    return low <= 0.5 <= high


def protocols(draws: int, targets: Targets) -> None:
    aucs: list[float] = []
    covered: list[float] = []
    differences: list[float] = []

    def row(name: str, patients: int, slides: int) -> list[str]:
        random, found = np.random.default_rng(0), []
        for seed in range(draws):
            data = cohort(random, patients, slides, SHARE, signal=0)
            runs = _runs(data, DESIGNS[name](random, patients, slides), seed)
            found.append(
                [scores_of(each).auc for each in runs]
                + [_covers(each, score) for score in ("auc", "balanced_accuracy") for each in runs]
                + [_differs(runs[0], runs[1], score) for score in ("auc", "balanced_accuracy")]
            )
        means = np.mean(np.array(found, float), axis=0).tolist()
        aucs.extend(means[:2])
        covered.extend(means[2:6])
        differences.extend(means[6:])
        figures = [f"{value:.3f}" for value in means[:2]] + [f"{value:.1%}" for value in means[2:]]
        return [name, f"{patients} × {slides}", *map(", ".join, np.reshape(figures, (4, 2)))]

    header = ["Protocol", "Patients × slides", "Mean AUC", "AUC covered", "Balanced covered"]
    print_table(
        f"Without signal, by {' and by '.join(METHODS)}",
        [*header, "False differences in AUC, balanced accuracy"],
        (row(name, *size) for name in DESIGNS for size in SIZES),
    )
    targets.goal("every mean AUC is from 0.47 to 0.53", 0.47 <= min(aucs) <= max(aucs) <= 0.53)
    targets.goal("false differences are at most 7%", max(differences) <= 0.07)
    targets.goal("every coverage is from 93% to 98%", 0.93 <= min(covered) <= max(covered) <= 0.98)


def few_groups(draws: int, targets: Targets) -> None:
    """Half the patients are positive, so that no method gains by naming the commoner class."""
    rates: list[float] = []

    def rows() -> Iterator[list[str]]:
        for name, patients, design in (
            ("Five test patients", 30, lambda random: NewBags(cohort(random, 5, 8, 0.5, 0, 30))),
            ("10 × 5-fold of 8 patients", 8, lambda _: KFold(5, 10)),
            ("Leave-one-out of 8 patients", 8, lambda _: LeaveOneOut()),
        ):
            random, found = np.random.default_rng(1), []
            for seed in range(draws):
                runs = _runs(cohort(random, patients, 4, signal=0), design(random), seed)
                found.append([_differs(runs[0], runs[1], score) for score in ("auc", "accuracy")])
            rates.extend(means := [fmean(each) for each in zip(*found, strict=True)])
            yield [name, *(f"{each:.1%}" for each in means)]

    print_table("False differences with few groups", ["Protocol", "AUC", "Accuracy"], rows())
    targets.goal("they are at most 7%", max(rates) <= 0.07)
