"""The FAMER authors' accuracy tables, and how often FAMER finds the key instance.

python -m benchmarks.kernel_accuracy [--repeats 10] [--jobs -1] [--no-grid]
"""

import argparse
import sys
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.protocols import KFold
from engine.evaluation.running import run
from engine.evaluation.tuning.grid import default_axes
from engine.evaluation.tuning.tasks import outcomes
from engine.exports.report import settings_text
from engine.methods.contract.method import Candidate, cells
from engine.methods.contract.trials import Trials
from engine.methods.famer.estimator import FAMER
from engine.methods.shared.settings import COSTS
from engine.runtime.arrays import Array, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.tasks import ignore_progress
from engine.targets.classes.task import Classification
from milgui.samples import load_sample
from .harness import Targets, benchmark_set, print_table
from .rivals import FIVE
from .rivals import PUBLISHED as ON_THE_FIVE

SETS = (*FIVE, "protein")
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "FAMER": ("famer", {}),
    "NSK": ("nsk", {}),
    "NSK linear": ("nsk", {"kernel": "linear"}),
    "STK": ("stk", {}),
    "miGraph": ("migraph", {}),
}
# Accuracy on the five, then protein's true-positive and true-negative rates.
PUBLISHED = {
    "FAMER": (*ON_THE_FIVE["famer"], 70.1, 70.9),
    "NSK": (*ON_THE_FIVE["nsk"], 69.0, 72.6),
    "NSK linear": (*ON_THE_FIVE["nsk:kernel=linear"], np.nan, np.nan),
    "STK": (*ON_THE_FIVE["stk"], 58.1, 66.1),
    "miGraph": (*ON_THE_FIVE["migraph"], 64.1, 69.7),
}

# The grids: 48 settings for FAMER, 16 for NSK, miGraph and STK, and 4 for linear NSK.
FAMER_HASHES = (
    ("mixed", None, 2.0),
    ("stripes", 4, 1.0),
    ("stripes", 4, 4.0),
    ("thresholds", 4, 2.0),
    ("thresholds", 6, 2.0),
    ("hyperplanes", 6, 2.0),
)
FAMER_GAMMAS = (0.01, 10.0)


def figures(name: str, truth: Ints, predicted: Array) -> tuple[float, ...]:
    """In percent, over all repeats: the accuracy, or for protein the two rates."""
    right = predicted == truth
    if name == "protein":
        return 100 * right[:, truth == 1].mean(), 100 * right[:, truth == 0].mean()
    return (100 * right.mean(),)


def with_defaults(label: str, data: BagSet, repeats: int, jobs: int) -> tuple[float, ...]:
    result = run(Job(data, *METHODS[label], KFold(10, repeats), n_jobs=jobs))
    return figures(data.name, result.truth, np.array([each.codes for each in result.repeats]))


def grid_of(label: str, data: BagSet) -> list[Candidate]:
    if label != "FAMER":
        return cells(default_axes(Job(data, *METHODS[label])))
    return [
        {"family": family, "n_bits": bits, "width": width, **rest}
        for family, bits, width in FAMER_HASHES
        for rest in cells({"gamma": FAMER_GAMMAS, "cost": COSTS})
    ]


def best_of_grid(
    label: str, data: BagSet, repeats: int, jobs: int
) -> tuple[str, tuple[float, ...]]:
    plan, grid = KFold(10, repeats).plan(data, Classification(), 0, Monitor()), grid_of(label, data)
    estimator = Job(data, *METHODS[label], n_jobs=jobs).estimator()
    trials = Trials(estimator, grid, data, plan.target, plan.splits, 0, Monitor(), ignore_progress)
    scored = {
        settings_text(grid[number]): figures(data.name, plan.target.codes, np.array(codes))
        for number, codes in outcomes(trials, None, lambda answers: answers.codes)
    }
    return max(scored.items(), key=lambda item: sum(item[1]))


def key_instances_found(repeats: int, jobs: int) -> tuple[float, float]:
    """In held-out positive digit bags: percent whose top instance is a target, and chance."""
    data = load_sample("digits")
    assert data.instance_labels is not None
    targets = np.split(data.instance_labels, data.offsets[1:-1])
    plan = KFold(10, repeats).plan(data, Classification(), 0, Monitor())
    hits, chances = [], []
    for repeat, training, held_out in plan.splits.each_fold():
        positive = held_out[plan.target.codes[held_out] == plan.target.classes.positive]
        famer = FAMER(random_state=repeat, n_jobs=jobs).fit(data[training])
        for bag, scores in zip(positive, famer.instance_scores(data[positive]), strict=True):
            hits.append(targets[bag][scores.argmax()])
            chances.append(targets[bag].mean())
    return 100 * float(np.mean(hits)), 100 * float(np.mean(chances))


def row(label: str, source: str, values: tuple[float, ...]) -> list[str]:
    cells = (*values[:5], fmean(values[:5]), *values[5:], fmean(values[5:]))
    return [label, source, *("" if np.isnan(cell) else f"{cell:.1f}" for cell in cells)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--no-grid", action="store_true")
    options = parser.parse_args()
    effort = options.repeats, options.jobs
    sets = [benchmark_set(name) for name in SETS]
    defaults: dict[str, tuple[float, ...]] = {}
    chosen: list[list[str]] = []

    def rows() -> Iterator[list[str]]:
        for label in METHODS:
            yield row(label, "published", PUBLISHED[label])
            defaults[label] = sum((with_defaults(label, data, *effort) for data in sets), ())
            yield row(label, "default", defaults[label])
            if not options.no_grid:
                best = [best_of_grid(label, data, *effort) for data in sets]
                chosen.append([label, *(name for name, _ in best)])
                yield row(label, "best of grid (optimistic)", sum((each for _, each in best), ()))

    header = ["Kernel", "Setting", *FIVE, "Mean", "protein TP", "protein TN", "Mean"]
    print_table(f"{options.repeats} x 10-fold accuracy, %", header, rows())
    if chosen:
        print_table("The best setting of each grid", ["Kernel", *SETS], chosen)
    five, protein = np.mean(defaults["FAMER"][:5]), np.mean(defaults["FAMER"][5:])
    found, chance = key_instances_found(*effort)
    targets = Targets()
    targets.goal(f"FAMER's mean over the five is {five:.2f}%; at least 81.5%", bool(five >= 81.5))
    targets.goal(f"its mean protein rate is {protein:.2f}%; at least 70.5%", bool(protein >= 70.5))
    targets.goal(
        f"its top instance is the target digit in {found:.1f}% of held-out positive bags "
        f"(chance: {chance:.1f}%); at least 80%",
        found >= 80,
    )
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
