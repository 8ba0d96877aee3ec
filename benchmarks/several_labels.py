"""One run on several labels, beside a run for each of them: the mean AUC, and the time.

python -m benchmarks.several_labels [METHOD ...]
"""

import sys
import time
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from engine.data.label_sets import label_names, label_values
from milgui import BagSet, Job, KFold, label_sets, load, run
from .harness import Targets, data_folder, print_table

METHODS = ("auto", "falcon+", "famer", "nsk", "mind", "pooled")
MUST_HOLD = ("auto", "falcon+")
MOST_LOSS, MOST_SHARE = 0.01, 1 / 3


class Measured(NamedTuple):
    auc: float
    seconds: float
    cpu_seconds: float


def birds() -> BagSet:
    path = data_folder() / "formats" / "arff" / "birds-multilabel.arff"
    after_the_bag = path.read_text("utf-8").partition("@end")[2].partition("@data")[0]
    names = [line.split()[1] for line in after_the_bag.splitlines() if line.startswith("@attr")]
    return load(path, label=",".join(names))


def rare_witnesses(n_bags: int = 200, n_labels: int = 12, seed: int = 0) -> BagSet:
    """Of a bag's 20 to 60 instances, one or two show each of its labels."""
    random, n_features = np.random.default_rng(seed), 32
    values = random.random((n_bags, n_labels)) < np.geomspace(0.06, 0.4, n_labels)
    signs = random.normal(size=(n_labels, n_features))
    signs *= 6 / np.linalg.norm(signs, axis=1, keepdims=True)
    bags = [random.normal(size=(random.integers(20, 61), n_features)) for _ in range(n_bags)]
    for bag, own in zip(bags, values, strict=True):
        shown = np.repeat(np.flatnonzero(own), random.integers(1, 3, own.sum()))
        bag[: len(shown)] += signs[shown]
    return BagSet.from_bags(bags, label_sets(values), name="rare witnesses")


def measured(sets: list[BagSet], method: str, protocol: KFold) -> Measured:
    """The times are those of the runs, without loading or the intervals."""
    wall, cpu = time.perf_counter(), time.process_time()
    results = [run(Job(each, method, protocol=protocol)) for each in sets]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return Measured(fmean(getattr(each.scores, "auc", np.nan) for each in results), wall, cpu)


def main(targets: Targets, methods: list[str]) -> None:
    # The birds are so few that one set of folds moves the mean AUC by more than 0.01.
    for data, protocol in ((birds(), KFold(10, 5)), (rare_witnesses(), KFold(5))):
        columns = label_values(data.labels, label_names(data.labels)).T
        # A label with fewer than two bags has no AUC.
        apart, rows = [replace(data, labels=each) for each in columns if each.sum() > 1], []
        for method in methods:
            for each in (data, apart[0]):  # so that no compiling is timed
                run(Job(each, method, protocol=KFold(2)))
            one, many = measured([data], method, protocol), measured(apart, method, protocol)
            shares = one.seconds / many.seconds, one.cpu_seconds / many.cpu_seconds
            figures = (one.auc, many.auc, one.seconds, many.seconds, *shares)
            rows.append((method, *(f"{each:.3f}" for each in figures)))
            if method in MUST_HOLD:
                about = f"{data.name}, {method}"
                targets.goal(f"{about}: the AUC is within 0.01", one.auc >= many.auc - MOST_LOSS)
                targets.goal(f"{about}: it takes a third of the time", shares[0] <= MOST_SHARE)
        header = ("Method", "AUC, one run", "AUC, apart", "Seconds, one run", "Seconds, apart")
        title = f"{data.name}: {len(apart)} labels, {protocol}"
        print_table(title, (*header, "Share of time", "Share of CPU time"), rows)


if __name__ == "__main__":
    main(targets := Targets(), sys.argv[1:] or list(METHODS))
    sys.exit(targets.exit_code)
