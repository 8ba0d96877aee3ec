"""What the benchmarks share: the real data sets, side-by-side timing and Markdown tables."""

import importlib
import math
import os
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter
from types import ModuleType
from typing import Any

import numpy as np

from engine.data.bags import BagSet

PAPER_SETS = ("musk2", "breast_cancer", "web2", "harddrive", "protein", "corel_african")
DISTANCES = ("min", "max")


def data_folder() -> Path:
    folder = os.environ.get("MILGUI_TEST_DATA")
    if not folder:
        sys.exit("Set MILGUI_TEST_DATA to the folder of real data sets: see docs/benchmarks.md.")
    return Path(folder).resolve()


def benchmark_set(name: str) -> BagSet:
    with np.load(data_folder() / "benchmarks" / f"{name}.npz") as file:
        return BagSet.from_arrays(file["X"], file["offsets"], file["y"], name=name)


def outside_baseline(name: str) -> ModuleType | None:
    """A module from the `tools` folder beside the data, if there is one."""
    tools = data_folder().parent / "tools"
    if not (tools / f"{name}.py").is_file():
        return None
    sys.path.append(str(tools))
    return importlib.import_module(name)


def best_times(
    *rivals: Callable[[], Any], budget: float = 3.0, least_rounds: int = 3
) -> list[float]:
    """Each rival's best time in seconds, warm. They take turns, so drift hits all alike."""
    for rival in rivals:
        rival()
    best = [math.inf] * len(rivals)
    rounds, start = 0, perf_counter()
    while rounds < least_rounds or (rounds < 30 and perf_counter() - start < budget):
        for index, rival in enumerate(rivals):
            before = perf_counter()
            rival()
            best[index] = min(best[index], perf_counter() - before)
        rounds += 1
    return best


def geometric_mean(ratios: Iterable[float]) -> float:
    return statistics.geometric_mean(ratios)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Prints each row as it comes."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


class Targets:
    """Prints whether each is met. Only a wrong answer makes `exit_code` 1."""

    def __init__(self) -> None:
        self.exit_code = 0

    def goal(self, description: str, met: bool) -> None:
        """A speed, a size or a score that is hoped for."""
        print(f"- {'Met' if met else 'MISSED'}: {description}", flush=True)

    def require(self, description: str, holds: bool) -> None:
        """Something about the answers that must be true."""
        print(f"- {'Right' if holds else 'WRONG'}: {description}", flush=True)
        self.exit_code |= not holds
