"""Time and peak memory on large generated data. Each run has a process of its own.

python -m benchmarks.large_data
python -m benchmarks.large_data brute_force     FALCON+ against it on a million instances, instead
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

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
FOLDS = 5
COLUMNS = ("Seconds", "Forecast", "Peak, GB", "Forecast beyond the data", "Accuracy")
CHECKED_BAGS = 8


def against_brute_force(targets: Targets) -> None:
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


def sizes_and_forecasts(targets: Targets) -> None:
    verdicts: list[tuple[str, bool]] = []

    def rows() -> Iterator[tuple[str, ...]]:
        for data, method, run, allowed in _runs():
            within = f"{method} on {data}: within {allowed / GB:.1f} GB"
            verdicts.append((within, run.peak <= allowed))
            yield data, method, *_cells(run)

    print_table(f"Default settings, {FOLDS}-fold", ("Data", "Method", *COLUMNS), rows())
    for verdict in verdicts:
        targets.goal(*verdict)


def _runs() -> Iterator[tuple[str, str, Measured, int]]:
    """The data, the method, what was measured, and the most bytes that it should take."""
    for recipe in (MILLION, MANY):
        for method in BOTH:
            yield str(recipe), method, apart(_from_recipe, recipe, method), 3 * GB
    with tempfile.TemporaryDirectory() as folder:
        SLIDES.write_slides(Path(folder))
        yield f"{SLIDES} in .h5 files", "famer", apart(_from_file, Path(folder), "famer"), 2 * GB
    text = data_folder() / "formats" / "sparse" / "trec1.data"
    for method in BOTH:
        yield "trec1, sparse", method, apart(_from_file, text, method), GB


def _leave_one_out(recipe: Recipe, distance: str) -> Measured:
    return measured_run(Job(recipe.in_memory(), "falcon+", {"distance": distance}, LeaveOneOut()))


def _from_recipe(recipe: Recipe, method: str) -> Measured:
    return measured_run(Job(recipe.in_memory(), method, protocol=KFold(FOLDS)))


def _from_file(path: Path, method: str) -> Measured:
    return measured_run(Job(load(path), method, protocol=KFold(FOLDS)))


def _cells(run: Measured) -> tuple[str, ...]:
    estimate = "–" if run.estimated_seconds is None else f"{run.estimated_seconds:.0f}"
    return (
        f"{run.seconds:.1f}",
        estimate,
        f"{run.peak / GB:.2f}",
        f"{run.estimated_bytes / GB:.2f}",
        f"{run.accuracy:.1%}",
    )


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["brute_force"]):
        sys.exit(__doc__)
    targets = Targets()
    (against_brute_force if sys.argv[1:] else sizes_and_forecasts)(targets)
    sys.exit(targets.exit_code)
