"""FALCON+ against the last release and against matrix products, side by side.

All are warm and start from a loaded set. The index is built inside the time on every call.
"""

import sys
import tracemalloc
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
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
    data_folder,
    geometric_mean,
    outside_baseline,
    print_table,
)
from .release import Case, Comparison, compared_with
from .release_runner import ESTIMATOR

RELEASE = "1a30f87"
SETS = (*PAPER_SETS, "musk1", "elephant", "tiger")
OVER_RELEASE, OVER_BASELINE = 1.7, 5  # the goals: in geometric mean, and on each
_BASELINE_SECONDS = 0.5  # it is repeated until these have passed

Rows = Iterator[list[Any]]


def _ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 0.01 else 1}f}"


def _leave_one_out(data: BagSet, distance: str, n_jobs: int = -1) -> Any:
    return CitationKNN(distance=distance, n_jobs=n_jobs).leave_one_out(data, data.labels)


def _noise() -> BagSet:
    values = np.random.default_rng(0).normal(size=(10_000, 256))
    return BagSet.from_arrays(values, np.arange(0, 10_001, 20), np.arange(500) % 2, name="noise")


def _baseline(data: BagSet, distance: str) -> Callable[[], Any]:
    """Every pair by float64 matrix products: the outside BLAS baseline, or else our own."""
    if outside := outside_baseline("blas_baseline"):
        return partial(outside.leave_one_out, data.matrix, data.offsets, data.labels, distance)
    return partial(brute_force.leave_one_out, data, distance)


def _baseline_seconds(data: BagSet, distance: str) -> float:
    """The best time. A call that takes seconds is made only once."""
    _baseline(data[:8], distance)()  # warms up
    baseline, times = _baseline(data, distance), list[float]()
    while sum(times) < _BASELINE_SECONDS:
        start = perf_counter()
        baseline()
        times.append(perf_counter() - start)
    return min(times)


def against_the_release(comparison: Comparison, names: Sequence[str], targets: Targets) -> None:
    """A first `run` also looks for copies of bags, which the release did not do."""
    over_release, over_baseline = [], {}

    def rows() -> Rows:
        for name in names:
            data, path = benchmark_set(name), str(data_folder() / "benchmarks" / f"{name}.npz")
            for distance in DISTANCES:
                case = Case(path, "falcon+", {"distance": distance}, ESTIMATOR, -1)
                as_a_job = case._replace(protocol="leave-one-out")
                comparison.check(as_a_job)
                (old, _), (new, _) = comparison.time(case)
                (_, old_run), (_, new_run) = comparison.time(as_a_job)
                baseline = _baseline_seconds(data, distance)
                over_release.append(old / new)
                over_baseline[f"{name} {distance}"] = baseline / new
                times, runs = map(_ms, (baseline, old, new)), map(_ms, (old_run, new_run))
                yield [name, distance, *times, f"{baseline / new:.1f}", f"{old / new:.2f}", *runs]
        means = (geometric_mean(each) for each in (over_baseline.values(), over_release))
        yield ["Geometric mean", *[""] * 4, *(f"{mean:.2f}" for mean in means), "", ""]

    baseline = "BLAS baseline" if outside_baseline("blas_baseline") else "Our baseline"
    header = [f"{each}, ms" for each in (baseline, RELEASE, "FALCON+")]
    header += [f"× {baseline}", f"× {RELEASE}", f"{RELEASE}'s first run, ms", "First run, ms"]
    print_table("Leave-one-out, R=2, C=4", ["Set", "Distance", *header], rows())
    targets.require(f"the same answers as {RELEASE}", not comparison.different)
    mean = geometric_mean(over_release)
    goal = f"{OVER_RELEASE} times as fast as {RELEASE} in geometric mean ({mean:.2f})"
    targets.goal(goal, mean >= OVER_RELEASE)
    under = [f"{case}: {each:.1f}" for case, each in over_baseline.items() if each < OVER_BASELINE]
    shown = ", ".join(under) or f"at least {min(over_baseline.values()):.1f}"
    targets.goal(f"none under {OVER_BASELINE} times the baseline ({shown})", not under)


def on_noise() -> float:
    """The least speed-up over the baseline, on data that no few directions describe."""
    data, ratios = _noise(), []

    def rows() -> Rows:
        for distance in DISTANCES:
            times = best_times(_baseline(data, distance), partial(_leave_one_out, data, distance))
            ratios.append(times[0] / times[1])
            yield [distance, *map(_ms, times), f"{ratios[-1]:.1f}"]

    print_table("Gaussian noise", ["Distance", "Baseline, ms", "FALCON+, ms", "Speed-up"], rows())
    return min(ratios)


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


def other_uses(sets: list[BagSet], targets: Targets) -> None:
    noise, new_bag = on_noise(), one_new_bag(sets)
    sharing(sets)
    bytes_per_pair = all_tied()
    targets.goal(f"faster than the baseline on noise ({noise:.1f} times)", noise > 1)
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


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, help="by default, all")
    parser.add_argument(
        "--more", action="store_true", help="also noise, new bags, sweeps, ties and threads"
    )
    arguments, targets = parser.parse_args(), Targets()
    with compared_with(RELEASE) as comparison:
        against_the_release(comparison, arguments.sets, targets)
    if arguments.more:
        other_uses([benchmark_set(name) for name in PAPER_SETS], targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
