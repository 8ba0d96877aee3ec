"""Fills the user's cache with the code of the usual first runs, and writes the .pyc files.

The bootstrap script runs this after installing. Whatever it leaves out is compiled on first use.
"""

import compileall
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from engine.runtime.compiled.ahead import helper_command
from engine.runtime.compiled.cache_folders import cache_folder
from engine.runtime.threads import thread_count
from milgui.locations import resource

ROOT = Path(__file__).resolve().parents[1]
LISTING = resource("first_runs.json")
# The listing's other runs would double the wait, and many users never need them.
USUAL_RUNS = ("falcon", "falcon+", "famer", "auto", "eight-bit", "material")
_MOST_PROCESSES = 4  # each takes up to half a gigabyte


def main() -> int:
    for package in ("engine", "milgui"):
        compileall.compile_dir(ROOT / package, quiet=2)
    if cache_folder() is None:
        return 1
    with ThreadPoolExecutor(min(thread_count(-1), _MOST_PROCESSES)) as pool:
        return int(any(list(pool.map(_compile, USUAL_RUNS))))


def _compile(run: str) -> int:
    """In a process of its own, since numba compiles on one core."""
    command = helper_command(LISTING, [run])
    return subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    sys.exit(main())
