"""A new process, from start to answers on Musk2: with an empty compile cache, then a full one."""

import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from .harness import Targets, print_table

DEFAULT_RUNS = {
    "Python and command line: falcon+, 10-fold": "m.Job(m.load_sample('musk2'))",
    "Window: falcon, one bag held out": "m.Job(m.load_sample('musk2'), 'falcon', {}, m.HoldOut())",
}


def _seconds(job: str, cache: str) -> float:
    start = perf_counter()
    command = [sys.executable, "-c", f"import milgui as m; m.run({job})"]
    subprocess.run(command, env={**os.environ, "MILGUI_CACHE_DIR": cache}, check=True)
    return perf_counter() - start


def main() -> int:
    first, cached = [], []

    def rows() -> Iterator[list[Any]]:
        for title, job in DEFAULT_RUNS.items():
            with TemporaryDirectory() as cache:
                first.append(_seconds(job, cache))
                cached.append(sorted(_seconds(job, cache) for _ in range(5))[2])
            yield [title, f"{first[-1]:.1f}", f"{cached[-1]:.2f}"]

    print_table(
        "Seconds from start to answers", ["Run", "First ever", "Cached, median of 5"], rows()
    )
    targets = Targets()
    targets.check("the first run takes under 30 s", max(first) < 30)
    targets.check("later ones take under 2 s", max(cached) < 2)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
