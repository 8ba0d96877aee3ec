"""FALCON+ against matrix products: warm, with its index built inside the time on every call."""

import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from milgui import BagSet, CitationKNN, Job, KFold, LeaveOneOut, run
from . import brute_force
from .harness import (
    DISTANCES,
    PAPER_SETS,
    Targets,
    benchmark_set,
    best_times,
    geometric_mean,
    outside_baseline,
    print_table,
)

Rows = Iterator[list[Any]]


def _ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 0.01 else 1}f}"


def _leave_one_out(data: BagSet, distance: str, n_jobs: int = -1) -> Any:
    return CitationKNN(distance=distance, n_jobs=n_jobs).leave_one_out(data, data.labels)


def _noise() -> BagSet:
    values = np.random.default_rng(0).normal(size=(10_000, 256))
    return BagSet.from_arrays(values, np.arange(0, 10_001, 20), np.arange(500) % 2, name="noise")


def against_baselines(title: str, sets: list[BagSet]) -> list[list[float]]:
    """The speed-ups over each baseline there is: the outside one first."""
    outside = outside_baseline("blas_baseline")
    names = ["BLAS baseline", "Our baseline"][outside is None :]
    speed_ups: list[list[float]] = [[] for _ in names]

    def rows() -> Rows:
        for data in sets:
            for distance in DISTANCES:
                rivals = [partial(brute_force.leave_one_out, data, distance)]
                if outside:
                    arrays = (data.matrix, data.offsets, data.labels)
                    rivals.insert(0, partial(outside.leave_one_out, *arrays, distance))
                *theirs, ours = best_times(*rivals, partial(_leave_one_out, data, distance))
                for ratios, seconds in zip(speed_ups, theirs, strict=True):
                    ratios.append(seconds / ours)
                times = map(_ms, (*theirs, ours))
                yield [data.name, distance, *times, *(f"{ratios[-1]:.1f}" for ratios in speed_ups)]
        means = (f"{geometric_mean(ratios):.1f}" for ratios in speed_ups)
        yield ["Geometric mean", *[""] * (len(names) + 2), *means]

    header = [*(f"{name}, ms" for name in (*names, "FALCON+")), *(f"× {name}" for name in names)]
    print_table(title, ["Set", "Distance", *header], rows())
    return speed_ups


def one_new_bag(sets: list[BagSet]) -> float:
    """Eight evenly spread bags are held out of the fit, then classified one call each."""
    ratios = []

    def rows() -> Rows:
        for data in sets:
            held_out = np.linspace(0, len(data) - 1, 8).astype(int)
            training = data[np.setdiff1d(np.arange(len(data)), held_out)]
            bags = [data[index] for index in held_out]
            for distance in DISTANCES:
                knn = CitationKNN(distance=distance).fit(training)
                product, ours = np.mean(
                    [
                        best_times(
                            partial(np.matmul, bag, training.matrix.T),
                            partial(knn.predict, [bag]),
                            budget=0.3,
                        )
                        for bag in bags
                    ],
                    axis=0,
                )
                ratios.append(product / ours)
                yield [data.name, distance, _ms(product), _ms(ours), f"{ratios[-1]:.1f}"]

    header = ["Set", "Distance", "One product, ms", "predict, ms", "Speed-up"]
    print_table("One new bag after fit", header, rows())
    return geometric_mean(ratios)


def sharing(sets: list[BagSet]) -> None:
    def sweep(data: BagSet, distance: str) -> Any:
        return CitationKNN(distance=distance).sweep(data).accuracy

    def rows() -> Rows:
        for data in sets:
            for distance in DISTANCES:
                single, swept = best_times(
                    partial(_leave_one_out, data, distance),
                    partial(sweep, data, distance),
                    budget=1,
                )
                once, folded = (
                    min(
                        run(Job(data, "falcon+", {"distance": distance}, protocol)).seconds
                        for _ in range(9)
                    )
                    for protocol in (LeaveOneOut(), KFold(10))
                )
                yield [data.name, distance, f"{swept / single:.1f}", f"{folded / once:.1f}"]

    header = ["Set", "Distance", "Accuracy for all R and C up to 10", "10-fold"]
    print_table("Cost in units of one leave-one-out", header, rows())


def all_tied(n_bags: int = 20_000) -> float:
    """Peak bytes per pair of bags, when they all share one instance."""
    values = np.random.default_rng(0).normal(size=(3 * n_bags, 8))
    values[::3] = 0
    data = BagSet.from_arrays(values, np.arange(0, len(values) + 1, 3), np.arange(n_bags) % 2)
    _leave_one_out(data[:1000], "min")  # compiles
    tracemalloc.start()
    start = perf_counter()
    votes = _leave_one_out(data, "min").votes
    seconds, peak = perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (votes.sum(axis=1) == 2 * (n_bags - 1)).all()
    print(f"{n_bags:,} bags that all tie: {seconds:.2f} s, peak {peak / 1e6:.0f} MB\n")
    return peak / n_bags**2


def main() -> int:
    sets = [benchmark_set(name) for name in PAPER_SETS]
    main_ratios = against_baselines("Leave-one-out, R=2, C=4", sets)
    hard_ratios = against_baselines(
        "Data that defeats bounds", [benchmark_set("elephant"), _noise()]
    )
    new_bag = one_new_bag(sets)
    sharing(sets)
    bytes_per_pair = all_tied()
    targets, mean = Targets(), geometric_mean(main_ratios[0])
    targets.goal(f"at least 40 times the baseline in geometric mean ({mean:.1f})", mean >= 40)
    targets.goal(
        f"at least 12 times on each ({min(main_ratios[0]):.1f})", min(main_ratios[0]) >= 12
    )
    targets.goal(
        f"at least 0.8 times on hard data ({min(hard_ratios[0]):.1f})", min(hard_ratios[0]) >= 0.8
    )
    if len(main_ratios) == 2:
        lead = min(np.divide(main_ratios[0] + hard_ratios[0], main_ratios[1] + hard_ratios[1]))
        targets.goal(f"our baseline is never slower than the other ({lead:.2f})", lead >= 1)
    targets.goal(
        f"one new bag takes less than one product ({new_bag:.1f} times faster)", new_bag > 1
    )
    targets.goal("tied bags need no table of pairs", bytes_per_pair < 1)
    largest = max(sets, key=lambda data: data.n_instances)
    for distance in DISTANCES:
        one, two = best_times(
            *(partial(_leave_one_out, largest, distance, jobs) for jobs in (1, 2))
        )
        targets.goal(
            f"two threads: at least 1.6 times one on {largest.name}, {distance} ({one / two:.2f})",
            one / two >= 1.6,
        )
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
