"""Is the time left right within a factor of two, once a tenth of a run is over?

    python -m benchmarks.time_left [--cpu] [WORD ...]

Each run is watched as the status bar watches it. `--cpu` uses one thread and the process's CPU
time, for a busy machine. Words choose the runs whose names hold them all.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np

from engine.runtime import time_left
from engine.runtime.arrays import Floats
from milgui import Counter, HoldOut, Job, KFold, LeaveOneOut, Monitor, NewBags, run
from .harness import Targets, benchmark_set, print_table

MOMENTS = (0.1, 0.25, 0.5, 0.75)  # shares of the run's time
_TICK_SECONDS = 0.01


def jobs() -> Iterator[tuple[str, Job]]:
    harddrive, protein, corel = map(benchmark_set, ("harddrive", "protein", "corel20"))
    for data in (protein, harddrive):
        for method in ("heap", "falcon"):
            for protocol in (LeaveOneOut(), KFold(10)):
                yield f"{data.name}, {method}, {protocol}", Job(data, method, {}, protocol)
    yield "harddrive, falcon, max", Job(harddrive, "falcon", {"distance": "max"}, KFold(10))
    yield "protein, original", Job(protein, "original", {}, LeaveOneOut())
    known, new = harddrive[np.arange(len(harddrive)) % 20 > 0], harddrive[::20]
    for method in ("heap", "falcon"):
        yield f"harddrive, {method}, hold-out", Job(harddrive, method, {}, HoldOut(7))
        yield f"harddrive, {method}, new bags", Job(known, method, {}, NewBags(new))
        yield f"corel20, {method}, leave-one-out", Job(corel, method, {}, LeaveOneOut())
        yield f"corel20, {method}, 5 repeats", Job(corel, method, {}, KFold(10, 5))
    scaled = {"scaling": "zscore"}
    for method in ("falcon", "falcon+"):
        yield f"protein, {method}, scaled", Job(protein, method, scaled, KFold(10))
    yield "harddrive, falcon+, calibrated", Job(harddrive, "falcon+", {}, KFold(10), calibrate=True)
    yield "protein, falcon+, tuned", Job(protein, "falcon+", {}, KFold(10), tune=True)
    for method in ("weka", "nsk", "famer"):
        yield f"protein, {method}", Job(protein, method, {}, KFold(10))
    yield "musk2, miles", Job(benchmark_set("musk2"), "miles", {}, KFold(10))


def watch(job: Job, clock: Callable[[], float]) -> tuple[Floats, bool]:
    """Rows of seconds, progress and estimate, and whether no count was ever out of order."""
    monitor, start, rows, in_order = Monitor(), clock(), [], True
    estimate = time_left.TimeLeft(monitor, start)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(run, job, monitor)
        while not wait([outcome], _TICK_SECONDS).done:
            now, work = clock(), monitor.snapshot()
            rows.append((now - start, work.progress, estimate.update(now) or np.nan))
            in_order &= work[Counter.SETTLED] >= work[Counter.UNAVOIDED]
    in_order &= outcome.result().work.progress == 1
    return np.array(rows), in_order and bool((np.diff(np.array(rows)[:, 1]) >= 0).all())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    time_left.LEAST_SECONDS = 0  # so that runs of a few seconds can stand for long ones
    warnings.simplefilter("ignore", UserWarning)  # about scores, which are not the subject
    wrong, out_of_order = [], []

    def rows() -> Iterator[list[str]]:
        for name, job in jobs():
            if not all(word in name for word in arguments.words):
                continue
            job = replace(job, n_jobs=1) if arguments.cpu else job
            few = job.data[:: len(job.data) // 24]
            run(replace(job, data=few, protocol=KFold(2)))  # compiles
            watched, in_order = watch(job, clock)
            total = watched[-1, 0]
            at = np.searchsorted(watched[:, 0], np.multiply(MOMENTS, total))
            seconds, progress, left = watched[at].T
            ratios = left / (total - seconds)
            if not 0.5 <= ratios[0] <= 2:
                wrong.append(name)
            if not in_order:
                out_of_order.append(name)
            cells = (
                f"{ratio:.2f} ({done:.0%})" for ratio, done in zip(ratios, progress, strict=True)
            )
            yield [name, f"{total:.1f}", *cells]

    header = ("Run", "Seconds", *(f"After {moment:.0%}" for moment in MOMENTS))
    print_table("Estimated ÷ true time left (and the progress)", header, rows())
    targets = Targets()
    targets.goal(f"within a factor of two after a tenth {wrong or ''}", not wrong)
    targets.goal(
        f"progress covers the computed pairs and never falls {out_of_order or ''}", not out_of_order
    )
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
