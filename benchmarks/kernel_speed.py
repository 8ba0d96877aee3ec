"""FAMER against the pairwise set kernel by matrix products, and how its time grows, on every core.

python -m benchmarks.kernel_speed [baseline] [bags] [instances] [solvers] [eight_bits]

Without a name, it runs the first three.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from engine.data.bags import BagSet
from engine.methods.famer.estimator import FAMER
from engine.methods.shared import grids
from engine.runtime.arrays import Floats
from milgui import MILES, NSK, STK, Job, MiGraph, MInD, Result, run
from .generated import Recipe
from .harness import Targets, benchmark_set, best_times, outside_baseline, print_table

SPEED_UPS = {"musk2": 6.8, "protein": 19.7}  # in the FAMER authors' talk
ESTIMATORS = (FAMER, NSK, STK, MiGraph)
FEWER_BAGS, MORE_BAGS = Recipe(10_000, 5, 32), Recipe(100_000, 5, 32)
INSTANCES_PER_BAG = (10, 100, 1000, 10_000)
MOST_GROWTH = 12  # of the time, for ten times the data


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f}"


def against_baseline(targets: Targets) -> None:
    baseline, rows, speed_ups = outside_baseline("nsk_baseline"), [], {}
    if baseline is None:
        print("- Not measured: the speed-ups, since there is no tools/nsk_baseline.py")
        return
    for name, least in SPEED_UPS.items():
        data = benchmark_set(name)
        pairwise = partial(baseline.kernel_matrix, np.array(data.matrix), data.offsets)
        famer, *others = (partial(estimator().fit, data) for estimator in ESTIMATORS)
        theirs, ours = best_times(pairwise, famer, budget=8)
        speed_ups[name] = theirs / ours
        times = map(milliseconds, (theirs, ours, *best_times(*others, budget=0)))
        rows.append([name, *times, f"{speed_ups[name]:.1f}", least])
    print_table(
        "Fit with the default settings, ms (the baseline computes only the kernel matrix)",
        ["Set", "Baseline", "FAMER", "NSK", "STK", "miGraph", "FAMER's speed-up", "In the talk"],
        rows,
    )
    for name, speed_up in speed_ups.items():
        least = SPEED_UPS[name]
        targets.goal(f"{name}: {speed_up:.1f} times faster; at least {least:g}", speed_up >= least)


def with_more_bags(targets: Targets) -> None:
    """The smaller set runs before and after the larger, and its better time counts."""
    fewer, more = (Job(recipe.in_memory(), "famer") for recipe in (FEWER_BAGS, MORE_BAGS))
    before, large, after = run(fewer), run(more), run(fewer)
    small = min(before, after, key=lambda result: result.seconds)
    print_table(
        "FAMER with the default settings, 10-fold",
        ["Bags × instances × features", "Seconds", "Accuracy"],
        [
            (recipe, f"{result.seconds:.1f}", f"{_accuracy(result):.1%}")
            for recipe, result in ((FEWER_BAGS, small), (MORE_BAGS, large))
        ],
    )
    _judge_growth("bags", large.seconds / small.seconds, targets)


def with_more_instances(targets: Targets) -> None:
    times = best_times(*(partial(FAMER().fit, generated(size)) for size in INSTANCES_PER_BAG))
    growth = np.divide(times[1:], times[:-1])
    factors = ["", *(f"{factor:.1f}" for factor in growth)]
    print_table(
        "FAMER's fit on 100 generated bags of 32 features",
        ["Instances per bag", "ms", "Times the row above"],
        zip(INSTANCES_PER_BAG, map(milliseconds, times), factors, strict=True),
    )
    _judge_growth("instances", float(growth.max()), targets)


def _accuracy(result: Result) -> float:
    return float((result.repeats[0].codes == result.truth).mean())


def _judge_growth(of_what: str, growth: float, targets: Targets) -> None:
    targets.goal(
        f"ten times the {of_what} take {growth:.1f} times as long; at most {MOST_GROWTH}",
        growth <= MOST_GROWTH,
    )


def generated(instances_per_bag: int, n_bags: int = 100, n_features: int = 32) -> BagSet:
    labels = np.arange(n_bags) % 2
    instances = np.random.default_rng(0).normal(size=(n_bags, instances_per_bag, n_features))
    instances[labels == 1, : instances_per_bag // 5] += 1
    offsets = np.arange(n_bags + 1) * instances_per_bag
    return BagSet.from_arrays(instances.reshape(-1, n_features), offsets, labels)


def in_eight_bits(differences: list[float]) -> Iterator[list[str]]:
    """Trains on two thirds of the bags, and classifies the rest."""
    generated_sets = outside_baseline("generated_sets")
    for name in ("embeddings", "tight_clusters") if generated_sets else ():
        data = BagSet.from_arrays(*getattr(generated_sets, name)(120))
        for estimator in (NSK, MiGraph, MInD, MILES):
            values: dict[float, Floats] = {}

            def decide(
                most_moved: float,
                estimator: Any = estimator,
                data: BagSet = data,
                values: Any = values,
            ) -> None:
                with patch.object(grids, "MOST_MOVED", most_moved):
                    values[most_moved] = estimator().fit(data[:80]).decision_function(data[80:])

            rivals = (partial(decide, each) for each in (0, grids.MOST_MOVED))
            plain, fast = best_times(*rivals, budget=0, least_rounds=1)
            differences.append(float(np.ptp(list(values.values()), axis=0).max()))
            times = map(milliseconds, (plain, fast))
            yield [
                name,
                estimator.__name__,
                *times,
                f"{plain / fast:.1f}",
                f"{differences[-1]:.4f}",
            ]


def at_solver_changes() -> Iterator[list[str]]:
    for n_bags, size in ((1000, 3), (4000, 3), (1000, 100), (4000, 100)):
        data = Recipe(n_bags, size, 64).in_memory()
        rivals = (partial(FAMER(solver=solver).fit, data) for solver in ("kernel", "linear"))
        times = (f"{each:.2f}" for each in best_times(*rivals, budget=0, least_rounds=1))
        yield [f"{n_bags:,} × {size}", *times, FAMER()._solver_for(data, n_bags)]


def solvers(targets: Targets) -> None:
    print_table(
        "FAMER's solvers, seconds", ["Bags", "Kernel", "Linear", "auto takes"], at_solver_changes()
    )


def eight_bits(targets: Targets) -> None:
    differences: list[float] = []
    print_table(
        "In 8 bits: 80 training bags and 40 new ones, of 100 × 768",
        [
            "Set",
            "Method",
            "float32, ms",
            "8 bits, ms",
            "Speed-up",
            "Largest change of a decision value",
        ],
        in_eight_bits(differences),
    )
    if differences:
        targets.require("8 bits change no decision value by over 0.05", max(differences) <= 0.05)


PARTS: dict[str, Callable[[Targets], None]] = {
    "baseline": against_baseline,
    "bags": with_more_bags,
    "instances": with_more_instances,
    "solvers": solvers,
    "eight_bits": eight_bits,
}

if __name__ == "__main__":
    names, targets = sys.argv[1:] or list(PARTS)[:3], Targets()
    if not set(names) <= set(PARTS):
        sys.exit(__doc__)
    for name in names:
        PARTS[name](targets)
    sys.exit(targets.exit_code)
