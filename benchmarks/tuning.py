"""Nested-tuned FAMER and Citation KNN on the slides' five sets, beside their defaults.

python -m benchmarks.tuning [--repeats 5] [--jobs -1]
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
from .kernel_accuracy import FIVE, SLIDES

TARGET = 83.5
TUNED_FAMER = "FAMER, nested tuning"
ENTRIES: dict[str, tuple[str, dict[str, Any], bool]] = {
    TUNED_FAMER: ("famer", {}, True),
    "FAMER, default": ("famer", {}, False),
    "Citation KNN, nested tuning": ("falcon+", {}, True),
    "Citation KNN, z-scores, nested tuning": ("falcon+", {"scaling": "zscore"}, True),
    "Citation KNN, default": ("falcon+", {}, False),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    sets, protocol = [benchmark_set(name) for name in FIVE], KFold(10, options.repeats)
    means: dict[str, float] = {}

    def rows() -> Iterator[list[str]]:
        slides = SLIDES["FAMER"][: len(FIVE)]
        yield ["FAMER, the slides", *(f"{each:.1f}" for each in (*slides, fmean(slides)))]
        for label, (method, settings, tune) in ENTRIES.items():
            cells, accuracies = [], []
            for data in sets:
                job = Job(data, method, settings, protocol, n_jobs=options.jobs, tune=tune)
                scores = run(job).scores
                assert scores is not None
                assert scores.spread is not None
                accuracies.append(100 * scores.accuracy)
                cells.append(f"{accuracies[-1]:.1f} ± {100 * scores.spread.accuracy:.1f}")
            means[label] = fmean(accuracies)
            yield [label, *cells, f"{means[label]:.2f}"]

    print_table(f"{protocol} accuracy, %", ["Method", *FIVE, "Mean"], rows())
    targets, mean = Targets(), means[TUNED_FAMER]
    targets.check(f"nested-tuned FAMER's mean is {mean:.2f}%; at least {TARGET}%", mean >= TARGET)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
