"""A new process, from start to exit on Musk2: with an empty compile cache, then a full one.

python -m benchmarks.cold_start [REVISION]     also times dist/milgui, if it has been built
"""

import compileall
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from .harness import Targets, print_table
from .release import ROOT, unpack
from .standalone import PROGRAM

# The command line's default job, then the one that the window starts with.
DEFAULT_RUNS = ("evaluate sample:musk2", "classify sample:musk2 --hold-out 0 --method falcon")
RELEASED, ROUNDS = "e8704ab", 2


def _first_and_next(program: list[str], folder: Path, job: str) -> list[float]:
    times = []
    with TemporaryDirectory() as cache:
        for _ in range(2):
            start, environment = perf_counter(), {**os.environ, "MILGUI_CACHE_DIR": cache}
            command = [*program, *job.split()]
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            times.append(perf_counter() - start)
    return times


def main() -> int:
    revision, ratios = sys.argv[1] if sys.argv[1:] else RELEASED, []

    def rows(old: Path) -> Iterator[list[Any]]:
        ours = [sys.executable, "-m", "milgui"]
        rivals = [(ours, old), (ours, ROOT), *[([str(PROGRAM)], ROOT)] * PROGRAM.is_file()]
        for job in DEFAULT_RUNS:
            rounds = [[_first_and_next(*each, job) for each in rivals] for _ in range(ROUNDS)]
            first, *others = (min(cold for cold, _ in each) for each in zip(*rounds, strict=True))
            ratios.append([other / first for other in others])
            cells = [f"{other:.1f} ({other / first:.2f})" for other in others]
            cached = min(each[1][1] for each in rounds)
            yield [f"`milgui {job}`", f"{first:.1f}", *[*cells, ""][:2], f"{cached:.1f}"]

    with TemporaryDirectory() as folder:
        unpack(revision, Path(folder))
        for tree in (Path(folder), ROOT):  # as an installation has it
            for package in ("engine", "milgui"):
                compileall.compile_dir(tree / package, quiet=1)
        header = ["Run", f"First, {revision}", "First", "First, standalone", "Cached"]
        print_table("Seconds from start to exit", header, rows(Path(folder)))
    targets = Targets()
    for limit, kind, found in zip(
        (0.5, 0.25), ("a first run", "the standalone app"), zip(*ratios, strict=True), strict=False
    ):
        targets.goal(
            f"{kind} takes at most {limit} of the time ({max(found):.2f})", max(found) <= limit
        )
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
