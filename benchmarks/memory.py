"""Compares each forecast of memory with the peak of the run, on one split of generated data.

    python -m benchmarks.memory [--methods auto,famer] [--shapes many,wide]

Where the peak is over 100 MB, the forecast should be one to two times the peak. The peak is what
tracemalloc sees, which includes every NumPy array. Compiled code allocates nothing.
"""

import tracemalloc
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.evaluation.fold_models import FoldModels
from engine.evaluation.memory_check import require_memory
from engine.evaluation.planning import plan_of
from milgui import GivenSplits, Job, Monitor, SettingsError, load, run
from .generated import Recipe

NOTABLE_BYTES = 10**8
_LOADING_SECONDS = 0.5
METHODS = "auto,pooled,famer"


class Use(NamedTuple):
    forecast: int
    peak: int

    @property
    def ratio(self) -> float:
        return self.forecast / self.peak

    @property
    def is_well_forecast(self) -> bool:
        return self.peak <= self.forecast <= 2 * max(self.peak, NOTABLE_BYTES)


def one_split(data: BagSet, method: str) -> Job:
    """It tests on a fifth of the bags."""
    parts = np.where(np.arange(len(data)) % 5 == 4, "test", "train")
    return Job(data, method, protocol=GivenSplits(parts))


def use_of(job: Job) -> Use:
    """The models that a run keeps for inspection only take memory that is left over."""
    expected = require_memory(job, plan_of(job, Monitor()))
    with patch.object(FoldModels, "keep"):
        while True:
            tracemalloc.start()
            try:
                compiling, peak = run(job).compile_seconds, tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
            if compiling < _LOADING_SECONDS:  # the compiler takes memory too
                return Use(expected, peak)


def with_classes(data: BagSet, count: int) -> BagSet:
    ranks = _signal(data).argsort().argsort()
    return replace(data, labels=ranks * count // len(data))


def with_numbers(data: BagSet) -> BagSet:
    return replace(data, labels=_signal(data))


def _signal(data: BagSet) -> np.ndarray:
    return np.add.reduceat(data.matrix[:, 0], data.offsets[:-1]) / data.sizes


def words(n_bags: int, bag_size: int, n_words: int, per_instance: int = 40) -> BagSet:
    """Counts of words, some of them far more common than others."""
    rows = np.repeat(np.arange(n_bags * bag_size), per_instance)
    columns = (n_words * np.random.default_rng(0).random(len(rows)) ** 3).astype(np.int64)
    counts = csr_array((np.ones(len(rows)), (rows, columns)), (n_bags * bag_size, n_words))
    return BagSet.from_arrays(counts, np.arange(n_bags + 1) * bag_size, np.arange(n_bags) % 2)


def on_disk(recipe: Recipe, folder: Path) -> BagSet:
    recipe.write_slides(folder)
    return load(folder, labels=folder / "labels.csv", stream=True)


# Each takes an empty folder.
SHAPES: dict[str, Callable[[Path], BagSet]] = {
    "some": lambda _: Recipe(3000, 3, 32, "float32").in_memory(),
    "many": lambda _: Recipe(20_000, 10, 32, "float32").in_memory(),
    "wide": lambda _: Recipe(50, 1000, 1024, "float32").in_memory(),
    "disk": lambda folder: on_disk(Recipe(30, 2000, 768, "float32"), folder),
    "sparse": lambda _: words(300, 10, 20_000),
    "classes": lambda _: with_classes(Recipe(2500, 3, 32).in_memory(), 6),
    "numbers": lambda _: with_numbers(Recipe(2500, 3, 32).in_memory()),
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--methods", default=METHODS)
    parser.add_argument("--shapes", default=",".join(SHAPES))
    arguments = parser.parse_args()
    print(f"{'Shape':8} {'Method':15} {'Forecast, MB':>12} {'Peak, MB':>9} {'Ratio':>6}")
    for shape in arguments.shapes.split(","):
        with TemporaryDirectory() as folder:
            data = SHAPES[shape](Path(folder))
            for method in arguments.methods.split(","):
                try:
                    job = one_split(data, method)
                except SettingsError:  # it does not predict this kind of label
                    continue
                run(one_split(data[:15], method))  # loads code, which is slow while tracing
                use = use_of(job)
                figures = f"{use.forecast / 1e6:12.0f} {use.peak / 1e6:9.0f} {use.ratio:6.2f}"
                remark = "" if use.is_well_forecast else "  outside 1 to 2"
                print(f"{shape:8} {method:15} {figures}{remark}", flush=True)


if __name__ == "__main__":
    main()
