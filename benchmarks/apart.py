"""Runs a job in a new process, so that its peak memory is its own."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from engine.evaluation.forecast.estimate import forecast
from engine.runtime.arrays import Ints
from milgui import Job, run

T = TypeVar("T")


class Measured(NamedTuple):
    seconds: float  # without compiling
    peak: int  # resident bytes of the whole process, with the data and the libraries
    estimated_seconds: float | None
    estimated_bytes: int
    accuracy: float
    votes: Ints | None


def apart(work: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def measured_run(job: Job) -> Measured:
    expected, result = forecast(job), run(job)
    [answers] = result.repeats
    accuracy = float((answers.codes == result.truth).mean())
    return Measured(
        result.seconds, peak_memory(), expected.seconds, expected.memory, accuracy, answers.votes
    )


def peak_memory() -> int:
    if sys.platform != "linux":
        sys.exit("Peak memory is measured on Linux only.")
    # Not getrusage, whose figure a new process inherits from its parent.
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
