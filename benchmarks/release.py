"""Checks that the working tree gives the answers and counts of a git revision, and compares speed.

It exits with 1 if anything differs, except FALCON+'s counts, which depend on how it searches. The
times are only reported.
"""

import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.stats import gmean

from engine.runtime.arrays import Floats
from .harness import DISTANCES, Targets, benchmark_set, data_folder, print_table

ROOT = Path(__file__).resolve().parents[1]
SMALL_SET = 1_500_000  # values; on these the methods that compare every pair are run too
SECONDS_PER_TIMING = 1.5
SCORE_ROUNDING = 1e-12  # accuracy, AUC and the like may be summed in another order

Outcome: TypeAlias = dict[str, Any]


class Case(NamedTuple):
    path: str
    method: str
    settings: dict[str, Any]
    protocol: str
    threads: int = 1  # on several, FALCON's counts depend on which thread gets which bag

    def __str__(self) -> str:
        return f"{Path(self.path).stem}, {self.method} {self.settings}, {self.protocol}"


class Runner:
    """A process that runs cases with the milgui in one folder."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._requests, self._replies = process.stdin, process.stdout

    def start(self, case: Case) -> None:
        self._requests.write(f"{json.dumps(case)}\n".encode())
        self._requests.flush()

    def finish(self) -> Outcome:
        try:
            return dict(pickle.load(self._replies))
        except EOFError:
            sys.exit("A run failed, with the error above.")


@contextmanager
def runner_in(folder: Path) -> Iterator[Runner]:
    # -P keeps the script's own folder off the path, where its modules could hide libraries.
    command = [sys.executable, "-P", str(Path(__file__).resolve().with_name("release_runner.py"))]
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder, env=environment
    ) as process:
        yield Runner(process)


def unpack(revision: str, folder: Path) -> None:
    git = subprocess.run(
        ["git", "archive", "--format=zip", revision], cwd=ROOT, capture_output=True
    )
    if git.returncode:
        sys.exit(f"git cannot unpack {revision}: {git.stderr.decode().strip()}")
    zipfile.ZipFile(io.BytesIO(git.stdout)).extractall(folder)


def differences(old: Outcome, new: Outcome, *, counts: bool = True) -> list[str]:
    """The names of what differs. Only the summary scores may differ by rounding."""
    found = [
        name
        for part in (("answers", "counts") if counts else ("answers",))
        for name, value in old[part].items()
        if not np.array_equal(value, new[part].get(name))
    ]
    for name, value in old["scores"].items():
        before, after = np.array(value, float), np.array(new["scores"][name], float)  # None is NaN
        if not np.allclose(before, after, rtol=0, atol=SCORE_ROUNDING, equal_nan=True):
            found.append(name)
    return found


def untimed_cases(path: Path) -> Iterator[Case]:
    for distance in DISTANCES:
        for variant in ("original", "heap", "falcon", "falcon+"):
            yield Case(str(path), variant, {"distance": distance}, "three new bags")
        yield Case(str(path), "falcon+", {"distance": distance}, "leave-one-out")
    yield Case(str(path), "famer", {}, "three new bags")
    if benchmark_set(path.stem).n_values <= SMALL_SET:
        for method in ("nsk", "stk", "migraph", "weka"):
            yield Case(str(path), method, {}, "10-fold")


def timed_cases(path: Path) -> Iterator[Case]:
    for distance in DISTANCES:
        yield Case(str(path), "falcon+", {"distance": distance}, "leave-one-out", -1)
    yield Case(str(path), "famer", {}, "10-fold", -1)


class Comparison:
    def __init__(self, old: Runner, new: Runner) -> None:
        self._runners = (old, new)
        self.different: dict[str, dict[str, list[str]]] = {}  # by path, then by case

    def check(self, case: Case) -> None:
        """Both run at once, which also compiles and warms up what is timed later."""
        for runner in self._runners:
            runner.start(case)
        self._compare(case, [runner.finish() for runner in self._runners])

    def time(self, case: Case) -> tuple[Floats, Floats]:
        """Old and new, each with its best `Result.seconds` and its best whole call of `run`.

        The two take turns, and swap who goes first.
        """
        runs: tuple[list[Outcome], list[Outcome]] = ([], [])
        order, start = [0, 1], perf_counter()
        while not runs[0] or perf_counter() - start < SECONDS_PER_TIMING:
            for side in order:
                self._runners[side].start(case)
                runs[side].append(self._runners[side].finish())
            self._compare(case, [each[-1] for each in runs])
            order.reverse()
        old, new = (np.min([run["seconds"] for run in each], axis=0) for each in runs)
        return old, new

    def _compare(self, case: Case, outcomes: Sequence[Outcome]) -> None:
        if found := differences(*outcomes, counts=case.method != "falcon+"):
            self.different.setdefault(case.path, {})[str(case)] = found


@contextmanager
def compared_with(revision: str) -> Iterator[Comparison]:
    with TemporaryDirectory() as folder:
        unpack(revision, Path(folder))
        with runner_in(Path(folder)) as old, runner_in(ROOT) as new:
            yield Comparison(old, new)


def rows(comparison: Comparison, paths: Sequence[Path]) -> Iterator[list[str]]:
    def cells(ratios: Iterable[Floats]) -> list[str]:
        return [f"{method:.2f} ({whole:.2f})" for method, whole in ratios]

    every_set = []
    for path in paths:
        for case in untimed_cases(path):
            comparison.check(case)
        every_set.append([new / old for old, new in map(comparison.time, timed_cases(path))])
        same = "NO" if str(path) in comparison.different else "yes"
        yield [path.stem, same, *cells(every_set[-1])]
    yield ["Geometric mean", "", *cells(gmean(every_set))]


def main() -> int:
    known = {path.stem: path for path in sorted((data_folder() / "benchmarks").glob("*.npz"))}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("revision", help="a commit, a tag or a branch")
    parser.add_argument("--sets", nargs="+", choices=known, default=known, help="by default, all")
    arguments = parser.parse_args()
    if not known:
        sys.exit(f"There are no sets in {data_folder() / 'benchmarks'}.")
    with compared_with(arguments.revision) as comparison:
        print_table(
            f"Time over that of {arguments.revision}: `Result.seconds` (and all of `run`)",
            ["Set", "Same", "FALCON+ min, leave-one-out", "FALCON+ max", "FAMER, 10-fold"],
            rows(comparison, [known[name] for name in arguments.sets]),
        )
    for cases in comparison.different.values():
        for case, names in cases.items():
            print(f"- {case} differs in: {', '.join(names)}")
    targets = Targets()
    targets.require("the same answers, scores and counts in every case", not comparison.different)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
