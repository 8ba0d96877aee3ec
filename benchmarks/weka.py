"""`--weka` beside Weka's own CitationKNN, or EM-DD beside its MIEMDD, on one train-and-test split.

python -m benchmarks.weka [--emdd] [--set musk2] [--jar /usr/share/java/weka.jar] [--rounds 2]

Both sides time only training and classifying: not starting up, compiling or reading the files.
It needs Debian's packages `weka` and `default-jdk-headless`.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.evaluation.protocols import KFold
from engine.formats import save
from engine.methods.citation.weka import WekaCitationKNN
from engine.methods.classic.emdd import EMDD
from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.targets.classes.task import Classification
from .harness import Targets, benchmark_set, best_times, print_table

REFERENCES, CITERS, RANK = 2, 4, 1
TIMER = Path(__file__).with_name("WekaTimer.java")


def by_weka(
    jar: Path, training: BagSet, test: BagSet, rounds: int, *classifier: object
) -> tuple[float, Floats]:
    """Its best time, and its class distributions."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("training.arff", "test.arff")]
        save(training, files[0])
        save(test, files[1])
        words = ["java", "-cp", jar, TIMER, *files, rounds, *classifier]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"Weka did not run. Is a JDK installed?\n{done.stderr}")
    seconds, *rows = done.stdout.splitlines()
    return float(seconds), np.array([row.split() for row in rows], float)


def by_milgui(training: BagSet, test: BagSet, n_jobs: int) -> Floats:
    return WekaCitationKNN(REFERENCES, CITERS, RANK, n_jobs).fit(training).predict_proba(test)


def compare_emdd(training: BagSet, test: BagSet, jar: Path, rounds: int) -> int:
    """Each side has its default settings."""
    theirs, _ = by_weka(jar, training, test, rounds, "MIEMDD")
    [ours] = best_times(lambda: EMDD().fit(training).predict(test))
    print(f"EM-DD on {training.name}: Weka takes {theirs:.3g} s, and milgui {ours:.3g} s.")
    targets = Targets()
    targets.goal(f"{theirs / ours:.0f} times faster than Weka; at least 20", theirs >= 20 * ours)
    return targets.exit_code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emdd", action="store_true")
    parser.add_argument("--set", default="musk2")
    parser.add_argument("--jar", type=Path, default=Path("/usr/share/java/weka.jar"))
    parser.add_argument("--rounds", type=int, default=2, help="of Weka; the best counts")
    options = parser.parse_args()
    if not options.jar.is_file() or not shutil.which("java"):
        sys.exit("Weka is missing: apt-get install weka default-jdk-headless")
    data = benchmark_set(options.set)
    _, seen, held_out = next(
        KFold(10).plan(data, Classification(), 0, Monitor()).splits.each_fold()
    )
    training, test = data[seen], data[held_out]
    if options.emdd:
        return compare_emdd(training, test, options.jar, options.rounds)

    theirs, distributions = by_weka(
        options.jar,
        training,
        test,
        options.rounds,
        "CitationKNN",
        "-R",
        REFERENCES,
        "-C",
        CITERS,
        "-H",
        RANK,
    )
    one, every = best_times(*(partial(by_milgui, training, test, jobs) for jobs in (1, -1)))
    times = {"Weka": theirs, "milgui, one thread": one, "milgui, every core": every}
    print_table(
        f"{options.set}: {len(training)} training and {len(test)} test bags, "
        f"-R {REFERENCES} -C {CITERS} -H {RANK}",
        ["Program", "Seconds", "Times faster"],
        ([name, f"{each:.3g}", f"{theirs / each:.1f}"] for name, each in times.items()),
    )
    # Weka's scaling drifts from query to query, so later bags may differ.
    same = np.asarray(np.abs(distributions - by_milgui(training, test, -1)).max(axis=1) <= 1e-12)
    print(f"{same.sum()} of {len(same)} class distributions agree to 1e-12.\n")
    targets = Targets()
    targets.require("the first test bag gets Weka's distribution", bool(same[0]))
    targets.goal(f"{theirs / every:.0f} times faster than Weka; at least 50", theirs >= 50 * every)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
