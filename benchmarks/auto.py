"""`auto` and the methods that it draws on: accuracy, time and Stop.

python -m benchmarks.auto [classic] [references] [rare] [others] [speed] [stop]
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from time import perf_counter, sleep
from types import ModuleType

import numpy as np

from engine.data.scaling import SCALINGS
from engine.inspection.inspector import Inspector
from engine.methods.registry import METHODS
from engine.targets.classes.scores import Scores
from milgui import BagSet, Cancelled, Job, KFold, Monitor, Result, load, load_sample, run
from .harness import Targets, benchmark_set, data_folder, outside_baseline, print_table
from .release import ROOT, unpack

FIVE = ("musk1", "musk2", "elephant", "fox", "tiger")
OTHERS = ("protein", "birds", "breast_cancer", "mutagenesis1", "corel_african")
RIVALS = (
    *("falcon+", "famer", "nsk", "stk", "migraph", "pooled", "mind", "miles", "mifv"),
    *("misvm-instance", "misvm-bag", "attention"),
)
# Accuracy on the five. Those in MEASURED are from other programs on our first repeat's folds.
PUBLISHED = {
    "mind": (89.3, 88.8, 85.7, 65.1, 81.9),
    "miles": (86.3, 87.7, None, None, None),
    "mifv": (90.9, 88.4, 85.2, 62.1, 81.3),
    "misvm-instance": (87.4, 83.6, 82.2, 58.2, 78.4),
    "misvm-bag": (77.9, 84.3, 81.4, 57.8, 84.0),
    "attention": (90.0, 86.3, 85.7, 60.3, 84.5),
}
MEASURED = {
    ("misvm-instance", "musk1"): 85.9,
    ("misvm-bag", "musk1"): 87.0,
    ("misvm-bag", "elephant"): 80.0,
    ("miles", "musk1"): 90.2,
    ("miles", "elephant"): 85.5,
    ("mifv", "musk1"): 92.4,
    ("mifv", "elephant"): 84.5,
}
RELEASE = "1a30f87"
# It runs under either version, so it uses only public names. The first run compiles.
TIMED_RUN = """
import sys, time, numpy, milgui
with numpy.load(sys.argv[1]) as file:
    data = milgui.BagSet.from_arrays(file["X"], file["offsets"], file["y"])
milgui.instance_scores(milgui.run(milgui.Job(data[::3], "auto", {}, milgui.KFold(2))))
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    result = milgui.run(milgui.Job(data[:], "auto", {}, milgui.KFold(5)))
    middle = time.perf_counter()
    milgui.instance_scores(result)
    print(time.perf_counter() - start, middle - start, result.scores.auc)
"""
FEW_BAGS = 100  # a set with fewer gets several repeats, since one bag is a point of AUC or more


def classic(targets: Targets) -> None:
    scores = [_scores(run(Job(benchmark_set(name), "auto", {}, KFold(10, 10)))) for name in FIVE]
    mean = fmean(each.accuracy for each in scores)
    cells = [f"{100 * e.accuracy:.1f} ± {100 * e.spread.accuracy:.1f}" for e in scores if e.spread]
    print_table("Accuracy, 10 × 10-fold", (*FIVE, "Mean"), [(*cells, f"{100 * mean:.2f}")])
    targets.goal("a mean above the 85.2% that FAMER's authors report", mean > 0.852)


def references(targets: Targets) -> None:
    rows = []
    for method, published in PUBLISHED.items():
        results = [run(Job(benchmark_set(name), method, {}, KFold(10, 3))) for name in FIVE]
        ours = [100 * _scores(each).accuracy for each in results]
        pairs = [(a, b) for a, b in zip(ours, published, strict=True) if b]
        gap = fmean(a - b for a, b in pairs)
        cells = [f"{a:.1f} ({b or '–'})" for a, b in zip(ours, published, strict=True)]
        rows.append((METHODS[method].label, *cells, f"{gap:+.1f}"))
        targets.goal(f"{method}: its mean is at most 3 points below the published one", gap >= -3)
        for name, result in zip(FIVE, results, strict=True):
            if theirs := MEASURED.get((method, name)):
                first = 100 * np.mean(result.answers.codes == result.truth)
                words = f"{method} on {name}: {first:.1f} beside another program's {theirs}"
                targets.goal(words, first >= theirs - 3)
    print_table("Accuracy, 3 × 10-fold (and as published)", ("Method", *FIVE, "Mean gap"), rows)


def rare(targets: Targets) -> None:
    X, offsets, y, witnesses = _generators().rare_witnesses()
    sets = {
        "rare_witnesses": BagSet.from_arrays(X, offsets, y, instance_labels=witnesses.astype(int)),
        "slides": load_sample("slides"),
        "newsgroups": load(data_folder() / "formats" / "table" / "with-instance-labels.txt"),
    }
    for name, result in _against_the_best(sets, targets).items():
        instances = Inspector(result).key_instances(result.bags, Monitor()).auc or 0
        print(f"- {name}: the instances' AUC is {100 * instances:.1f}")
        if name != "newsgroups":
            worst = min(instances, _scores(result).auc or 0)
            targets.goal(f"{name}: an AUC of 95 for bags and instances", worst >= 0.95)


def others(targets: Targets) -> None:
    sets = {name: benchmark_set(name) for name in OTHERS}
    sets["trec1"] = load(data_folder() / "formats" / "sparse" / "trec1.data")
    _against_the_best(sets, targets)


def _against_the_best(sets: Mapping[str, BagSet], targets: Targets) -> dict[str, Result]:
    """Every rival runs under every scaling. The best is picked on the bags that score it."""
    rows, results = [], {}
    for name, data in sets.items():
        folds = KFold(5, 5 if len(data) < FEW_BAGS and data.n_instances < 5000 else 1)
        results[name] = run(Job(data, "auto", {}, folds))
        rivals = {
            (method, scaling): _scores(run(Job(data, method, {"scaling": scaling}, folds)))
            for method in RIVALS
            for scaling in SCALINGS
        }
        best = max(rivals, key=lambda key: rivals[key].auc or 0)
        scores = (_scores(results[name]), rivals[best], rivals["famer", "zscore"])
        ours, theirs, famer = (
            f"{100 * (e.auc or 0):.1f} ({100 * e.balanced_accuracy:.1f})" for e in scores
        )
        rows.append((name, ours, theirs, f"{METHODS[best[0]].label}, {best[1]}", famer))
        gap = 100 * ((scores[1].auc or 0) - (scores[0].auc or 0))
        targets.goal(f"{name}: auto's AUC is {gap:.1f} behind the best, and may be 2", gap <= 2)
    header = ("Set", "auto", "The best rival", "Which is", "Default FAMER")
    print_table("AUC (and balanced accuracy), 5-fold", header, rows)
    return results


def speed(targets: Targets) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        release, generated = Path(temporary) / "release", Path(temporary) / "embeddings.npz"
        unpack(RELEASE, release)
        X, offsets, y = _generators().embeddings(120, 1000)
        np.savez(generated, X=X, offsets=offsets, y=y)
        for path, rounds in ((data_folder() / "benchmarks" / "musk2.npz", 3), (generated, 1)):
            old, new = (_timed_run(folder, path, rounds) for folder in (release, ROOT))
            cells = (f"{each[0]:.1f} ({each[1]:.1f}), {each[2]:.3f}" for each in (old, new))
            rows.append((path.stem, *cells, f"{old[0] / new[0]:.1f}"))
            targets.goal(f"{path.stem}: 3 times as fast as {RELEASE}", old[0] >= 3 * new[0])
    title = "5-fold with instance scores: seconds (the run alone), AUC"
    print_table(title, ("Set", RELEASE, "Now", "Times as fast"), rows)


def _timed_run(folder: Path, data: Path, rounds: int) -> list[float]:
    """The quickest round of `TIMED_RUN`, with the milgui in a folder."""
    command = [sys.executable, "-c", TIMED_RUN, str(data), str(rounds)]
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    lines = subprocess.check_output(command, cwd=folder, env=environment, text=True).splitlines()
    return min([float(word) for word in line.split()] for line in lines)


def _generators() -> ModuleType:
    generators = outside_baseline("generated_sets")
    if generators is None:
        sys.exit("This needs tools/generated_sets.py beside the data: see docs/benchmarks.md.")
    return generators


def stop(targets: Targets) -> None:
    job = Job(benchmark_set("musk2"), "auto")
    run(job)
    slowest = _slowest_stop(job, np.linspace(0.05, 1.2, 24).tolist())
    targets.goal(
        f"the slowest Stop takes {1000 * slowest:.0f} ms, and may take 200", slowest <= 0.2
    )


def _slowest_stop(job: Job, delays: list[float]) -> float:
    """From the request until the run has ended, after each delay."""

    def work(monitor: Monitor) -> None:
        with suppress(Cancelled):
            run(job, monitor)

    waits = []
    for delay in delays:
        thread = threading.Thread(target=work, args=(monitor := Monitor(),))
        thread.start()
        sleep(delay)
        start = perf_counter()
        monitor.cancel()
        thread.join()
        waits.append(perf_counter() - start)
    return max(waits)


def _scores(result: Result) -> Scores:
    assert result.class_scores is not None
    return result.class_scores


PARTS: dict[str, Callable[[Targets], None]] = {
    part.__name__: part for part in (classic, references, rare, others, speed, stop)
}

if __name__ == "__main__":
    targets = Targets()
    for name in sys.argv[1:] or PARTS:
        PARTS[name](targets)
    sys.exit(targets.exit_code)
