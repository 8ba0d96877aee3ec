"""A new process, from start to exit on Musk2, against a revision: its first run, and later ones.

python -m benchmarks.cold_start [REVISION]     also times dist/milgui, if it has been built
"""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from time import perf_counter
from typing import NamedTuple

from .harness import Targets, print_table
from .release import ROOT, unpack
from .standalone import PROGRAM

# The command line's default job, then the one that the window starts with.
DEFAULT_RUNS = ("evaluate sample:musk2", "classify sample:musk2 --hold-out 0 --method falcon")
RELEASED, CACHED_ROUNDS = "1a30f87", 5
CACHED, AFTER_BOOTSTRAP = "Cached", "First, after the bootstrap script"
GOALS = {CACHED: 2, AFTER_BOOTSTRAP: 3}
MILGUI = [sys.executable, "-m", "milgui"]


class Seconds(NamedTuple):
    wall: float
    processor: float  # of all its threads and processes; 0 on Windows

    def __str__(self) -> str:
        return f"{self.wall:.2f} ({self.processor:.2f})"


def _timed(command: list[str], tree: Path, cache: Path, *, may_fail: bool = False) -> Seconds:
    environment = {**os.environ, "MILGUI_CACHE_DIR": str(cache), "PYTHONPATH": str(tree)}
    before, start = os.times(), perf_counter()
    done = subprocess.run(
        command, cwd=tree, env=environment, check=not may_fail, capture_output=True
    )
    wall, after = perf_counter() - start, os.times()
    if done.returncode:
        print(f"{command[-1]} failed. Run packaging/list_first_runs.py.", file=sys.stderr)
    user = after.children_user - before.children_user
    return Seconds(wall, user + after.children_system - before.children_system)


def _cases(job: str, old: Path, filled: Path, scratch: Path) -> dict[str, tuple[Seconds, Seconds]]:
    """The revision's time and ours. `filled` is the cache that the bootstrap script leaves."""

    def empty() -> Path:
        return Path(mkdtemp(dir=scratch))

    command, old_cache, cache = [*MILGUI, *job.split()], empty(), empty()
    shutil.copytree(filled, cache, dirs_exist_ok=True)
    old_first, first = _timed(command, old, old_cache), _timed(command, ROOT, cache)
    rounds = [
        (_timed(command, old, old_cache), _timed(command, ROOT, cache))
        for _ in range(CACHED_ROUNDS)
    ]
    cases = {
        CACHED: (min(theirs for theirs, _ in rounds), min(ours for _, ours in rounds)),
        AFTER_BOOTSTRAP: (old_first, first),
        "First, after pip alone": (old_first, _timed(command, ROOT, empty())),
    }
    if PROGRAM.is_file():
        cases["First, standalone"] = old_first, _timed([str(PROGRAM), *job.split()], ROOT, empty())
    return cases


def main() -> int:
    revision = sys.argv[1] if sys.argv[1:] else RELEASED
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        old, filled = scratch / "old", scratch / "filled"
        unpack(revision, old)
        for package in ("engine", "milgui"):  # as an installation has it
            compileall.compile_dir(old / package, quiet=1)
        script = ROOT / "packaging" / "compile_first_runs.py"
        compiling = _timed([sys.executable, "-P", str(script)], ROOT, filled, may_fail=True)
        found = {job: _cases(job, old, filled, scratch) for job in DEFAULT_RUNS}
    print_table(
        "Seconds from start to exit (and of processor time)",
        ["Command", "Run", revision, "Now", "Speed-up"],
        (
            [f"`milgui {job}`", case, str(theirs), str(ours), f"{theirs.wall / ours.wall:.1f}"]
            for job, cases in found.items()
            for case, (theirs, ours) in cases.items()
        ),
    )
    print(f"The bootstrap script compiles for {compiling} seconds.\n")
    targets = Targets()
    for case, goal in GOALS.items():
        least = min(each[case][0].wall / each[case][1].wall for each in found.values())
        targets.goal(f"{case.lower()}: {goal} times as fast ({least:.1f})", least >= goal)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
