"""Time and peak memory on large generated data. Each run has a process of its own.

python -m benchmarks.large_data [million] [many] [slides] [growth] [text]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np

from milgui import Job, KFold, LeaveOneOut, load
from .apart import Measured, apart, measured_run
from .by_sample import baseline_seconds, brute_votes
from .generated import Recipe
from .harness import DISTANCES, Targets, data_folder, outside_baseline, print_table

GB = 10**9
MILLION = Recipe(10_000, 100, 64)
MANY = Recipe(100_000, 5, 32)
SLIDES = Recipe(200, 5_000, 1_024, "float32")
BOTH = ("falcon+", "famer")
COLUMNS = ("Seconds", "Forecast", "Peak, GB", "Forecast beyond the data", "Accuracy")
CHECKED_BAGS = 8


def million(targets: Targets) -> None:
    baseline, rows = outside_baseline("blas_baseline"), []
    if baseline is None:
        sys.exit("This needs tools/blas_baseline.py beside the data: see docs/benchmarks.md.")
    data, allowed = MILLION.in_memory(), 3 * MILLION.n_bytes + GB
    for distance in DISTANCES:
        theirs = baseline_seconds(baseline, data, distance)
        ours = apart(_leave_one_out, MILLION, distance)
        checked = np.random.default_rng(0).choice(len(data), CHECKED_BAGS, replace=False)
        right = brute_votes(data, checked, distance, references=2, citers=4)
        agrees = ours.votes is not None and np.array_equal(ours.votes[checked], right)
        rows.append((distance, f"{theirs:,.0f}", f"{theirs / ours.seconds:.0f}×", *_cells(ours)))
        targets.goal(f"{distance}: 25 times the baseline", theirs >= 25 * ours.seconds)
        targets.goal(f"{distance}: within {allowed / GB:.2f} GB", ours.peak <= allowed)
        targets.require(f"{distance}: brute force agrees on {CHECKED_BAGS} bags", agrees)
    title = f"FALCON+ leave-one-out, {MILLION}"
    print_table(title, ("Distance", "Baseline, s", "Speed-up", *COLUMNS), rows)


def many(targets: Targets) -> None:
    runs = {method: apart(_by_default, MANY, method) for method in BOTH}
    _show(f"Default settings, {MANY}", runs, 3 * GB, targets)


def slides(targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as folder:
        SLIDES.write_slides(Path(folder))
        runs = {"famer": apart(_from_file, Path(folder), "famer", 5)}
    _show(f"5-fold from .h5 files, {SLIDES} in float32", runs, 2 * GB, targets)


def growth(targets: Targets) -> None:
    recipes = [Recipe(scale * 1_000, 100, 64) for scale in (1, 3, 10)]
    rows = (
        (
            method,
            str(recipe),
            f"{recipe.n_bytes / GB:.2f}",
            *_cells(apart(_by_default, recipe, method)),
        )
        for method in BOTH
        for recipe in recipes
    )
    print_table("Growth, default settings", ("Method", "Size", "Data, GB", *COLUMNS), rows)


def text(targets: Targets) -> None:
    path = data_folder() / "formats" / "sparse" / "trec1.data"
    runs = {method: apart(_from_file, path, method, 10) for method in BOTH}
    _show("trec1, default settings", runs, GB, targets)


def _leave_one_out(recipe: Recipe, distance: str) -> Measured:
    return measured_run(Job(recipe.in_memory(), "falcon+", {"distance": distance}, LeaveOneOut()))


def _by_default(recipe: Recipe, method: str) -> Measured:
    return measured_run(Job(recipe.in_memory(), method))


def _from_file(path: Path, method: str, folds: int) -> Measured:
    start = perf_counter()
    data = load(path)
    print(f"Loaded {data} in {perf_counter() - start:.1f} s", flush=True)
    return measured_run(Job(data, method, protocol=KFold(folds)))


def _cells(run: Measured) -> tuple[str, ...]:
    estimate = "–" if run.estimated_seconds is None else f"{run.estimated_seconds:.0f}"
    return (
        f"{run.seconds:.1f}",
        estimate,
        f"{run.peak / GB:.2f}",
        f"{run.estimated_bytes / GB:.2f}",
        f"{run.accuracy:.1%}",
    )


def _show(title: str, runs: dict[str, Measured], allowed: int, targets: Targets) -> None:
    print_table(title, ("Method", *COLUMNS), ((name, *_cells(run)) for name, run in runs.items()))
    for name, run in runs.items():
        targets.goal(f"{name}: under {allowed / GB:.0f} GB", run.peak < allowed)


PARTS: dict[str, Callable[[Targets], None]] = {
    part.__name__: part for part in (million, many, slides, growth, text)
}

if __name__ == "__main__":
    targets = Targets()
    for name in sys.argv[1:] or PARTS:
        PARTS[name](targets)
    sys.exit(targets.exit_code)
