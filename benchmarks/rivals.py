"""The FAMER authors' accuracy table from one `milgui study`, and FAMER's threshold on protein.

python -m benchmarks.rivals [--repeats 10]
"""

import argparse
import json
import subprocess
import sys
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from .harness import Targets, data_folder, print_table

FIVE = ("musk1", "musk2", "elephant", "fox", "tiger")
# Accuracy on the five, as in the authors' talk. It has some methods on Musk alone.
PUBLISHED: dict[str, tuple[float, ...]] = {
    "famer": (91.3, 93.3, 87.5, 67.0, 87.0),
    "nsk": (88.0, 89.3, 84.3, 60.3, 84.2),
    "nsk:kernel=linear": (86.1, 82.4, 79.0, 55.5, 77.3),
    "stk": (91.6, 86.3, 83.5, 63.0, 79.0),
    "migraph-edges": (90.0, 90.0, 85.1, 61.2, 81.9),
    "migraph": (88.9, 90.3, 86.8, 61.6, 86.0),
    "mgacc": (90.1, 90.4),
    "ppmm": (95.6, 81.2, 82.4, 60.3, 80.2),
    "misvm-bag": (77.9, 84.3, 81.4, 59.4, 84.0),
    "misvm-instance": (87.4, 83.6, 82.0, 58.2, 78.9),
    "misssvm": (87.6, 80.0),
    "dd": (88.0, 84.0),
    "emdd": (84.8, 84.9, 78.3, 56.1, 72.1),
    "apr": (92.4, 89.2),
    "mibox": (91.2, 90.3),
}
MOST_POINTS, MOST_MINUTES = 4, 60


def study(sets: tuple[str, ...], methods: str, repeats: int) -> dict[str, Any]:
    """By the command, with no finished cells to start from."""
    files = [data_folder() / "benchmarks" / f"{name}.npz" for name in sets]
    with TemporaryDirectory() as folder:
        words = ["--methods", methods, "--cv", "10", "--repeats", str(repeats), "--folder", folder]
        command = [sys.executable, "-m", "milgui", "study", *map(str, files), *words, "--json"]
        found: dict[str, Any] = json.loads(subprocess.check_output(command))
    return found


def accuracy_table(repeats: int, targets: Targets) -> None:
    start = perf_counter()
    found = study(FIVE, ",".join(PUBLISHED), repeats)
    minutes, rows, gaps = (perf_counter() - start) / 60, [], {}
    for method, published in PUBLISHED.items():
        cells = [cell for cell in found["cells"] if cell["method"] == method]
        ours = [100 * cell["accuracy"] for cell in cells]
        texts = [
            f"{100 * cell['accuracy']:.1f} ± {100 * cell['spread']['accuracy']:.1f}"
            + "".join(f" ({theirs})" for theirs in published[place : place + 1])
            for place, cell in enumerate(cells)
        ]
        gaps[method] = fmean(ours[: len(published)]) - fmean(published)
        record = found["tests"]["records"].get(method, {})
        rows.append(
            (
                cells[0]["title"],
                *texts,
                f"{fmean(ours):.1f}",
                f"{gaps[method]:+.1f}",
                f"{found['ranks'][method]:.1f}",
                "/".join(map(str, record.values())),
                f"{sum(cell['seconds'] for cell in cells):.0f}",
            )
        )
    header = ("Method", *FIVE, "Mean", "Gap", "Rank", "W/T/L", "Seconds")
    print_table(f"{repeats} × 10-fold accuracy, % (and as published)", header, rows)
    print(found["tests"]["overall"]["summary"])
    targets.goal(f"it took {minutes:.1f} minutes; under {MOST_MINUTES}", minutes < MOST_MINUTES)
    for method, gap in gaps.items():
        words = f"{method}: its mean is {gap:+.2f} from the published one; within {MOST_POINTS}"
        targets.goal(words, abs(gap) <= MOST_POINTS)


def protein(repeats: int) -> None:
    cells = study(("protein",), "famer,famer:threshold=balanced", repeats)["cells"]
    names = ("sensitivity", "specificity", "balanced_accuracy")
    rows = [
        (cell["title"], *(f"{100 * cell[n]:.1f} ± {100 * cell['spread'][n]:.1f}" for n in names))
        for cell in cells
    ]
    print_table(f"protein, {repeats} × 10-fold, %", ("Method", *names), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    repeats, targets = parser.parse_args().repeats, Targets()
    accuracy_table(repeats, targets)
    protein(repeats)
    sys.exit(targets.exit_code)
