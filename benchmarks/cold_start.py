"""A new process, from start to exit on Musk2: with an empty compile cache, then a full one."""

import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from .harness import Targets, print_table

# The command line's default job, then the one that the window starts with.
DEFAULT_RUNS = ("evaluate sample:musk2", "classify sample:musk2 --hold-out 0 --method falcon")


def _seconds(job: str, cache: str) -> float:
    start, environment = perf_counter(), {**os.environ, "MILGUI_CACHE_DIR": cache}
    command = [sys.executable, "-m", "milgui", *job.split()]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return perf_counter() - start


def main() -> int:
    first, cached = [], []

    def rows() -> Iterator[list[Any]]:
        for job in DEFAULT_RUNS:
            with TemporaryDirectory() as cache:
                first.append(_seconds(job, cache))
                cached.append(sorted(_seconds(job, cache) for _ in range(9))[4])
            yield [f"`milgui {job}`", f"{first[-1]:.1f}", f"{cached[-1]:.2f}"]

    print_table("Seconds from start to exit", ["Run", "First ever", "Cached, median of 9"], rows())
    targets = Targets()
    targets.check("the first run takes under 30 s", max(first) < 30)
    targets.check("later ones take under 2 s", max(cached) < 2)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
