"""Nested-tuned FAMER and Citation KNN on the five classic sets, beside their defaults.

python -m benchmarks.tuning [--repeats 5] [--jobs -1] [--others]
"""

import argparse
import sys
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from engine.evaluation.job import Job
from engine.evaluation.protocols import KFold
from engine.evaluation.running import run
from .harness import Targets, benchmark_set, print_table
from .rivals import FIVE, PUBLISHED

TARGET = 83.5
OTHERS = ("protein", "breast_cancer", "mutagenesis1", "birds")  # had no part in choosing the grid
TUNED_FAMER = "FAMER, nested tuning"
ENTRIES: dict[str, tuple[str, dict[str, Any], bool]] = {
    TUNED_FAMER: ("famer", {}, True),
    "FAMER, default": ("famer", {}, False),
    "Citation KNN, nested tuning": ("falcon+", {}, True),
    "Citation KNN, z-scores, nested tuning": ("falcon+", {"scaling": "zscore"}, True),
    "Citation KNN, default": ("falcon+", {}, False),
}


def on_other_sets(protocol: KFold, n_jobs: int) -> None:
    def cells(tune: bool) -> Iterator[str]:
        for data in map(benchmark_set, OTHERS):
            scores = run(Job(data, "famer", {}, protocol, n_jobs=n_jobs, tune=tune)).class_scores
            assert scores is not None
            yield f"{100 * scores.accuracy:.1f} / {100 * scores.balanced_accuracy:.1f}"

    rows = ([label, *cells(label != "Default")] for label in ("Default", "Nested tuning"))
    print_table(f"{protocol} accuracy / balanced accuracy, %", ["FAMER", *OTHERS], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--others", action="store_true", help="only FAMER, on other sets")
    options = parser.parse_args()
    if options.others:
        on_other_sets(KFold(10, options.repeats), options.jobs)
        return 0
    sets, protocol = [benchmark_set(name) for name in FIVE], KFold(10, options.repeats)
    means: dict[str, float] = {}

    def rows() -> Iterator[list[str]]:
        talk = PUBLISHED["FAMER"][: len(FIVE)]
        yield ["FAMER, published", *(f"{each:.1f}" for each in (*talk, fmean(talk)))]
        for label, (method, settings, tune) in ENTRIES.items():
            cells, accuracies = [], []
            for data in sets:
                job = Job(data, method, settings, protocol, n_jobs=options.jobs, tune=tune)
                scores = run(job).class_scores
                assert scores is not None
                assert scores.spread is not None
                accuracies.append(100 * scores.accuracy)
                cells.append(f"{accuracies[-1]:.1f} ± {100 * scores.spread.accuracy:.1f}")
            means[label] = fmean(accuracies)
            yield [label, *cells, f"{means[label]:.2f}"]

    print_table(f"{protocol} accuracy, %", ["Method", *FIVE, "Mean"], rows())
    targets, mean = Targets(), means[TUNED_FAMER]
    targets.goal(f"nested-tuned FAMER's mean is {mean:.2f}%; at least {TARGET}%", mean >= TARGET)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
