"""Opening files against pandas' own `read_csv` on the same numbers."""

import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.bags import BagSet
from engine.formats import load, save
from .harness import Targets, best_times, data_folder, print_table

BAG_SIZE, FEATURES = 100, 100
BYTES_PER_VALUE = 9.4  # six decimals, a comma, and a sign on half of them


def generated(folder: Path, megabytes: float) -> tuple[Path, Path]:
    """A relational ARFF file of about this size, and its numbers alone as CSV."""
    n_bags = max(round(megabytes * 1e6 / BYTES_PER_VALUE / BAG_SIZE / FEATURES), 2)
    values = np.random.default_rng(0).normal(size=(n_bags * BAG_SIZE, FEATURES)).round(6)
    offsets = np.arange(n_bags + 1) * BAG_SIZE
    arff, csv = folder / "generated.arff", folder / "generated.csv"
    save(BagSet.from_arrays(values, offsets, np.arange(n_bags) % 2), arff)
    pd.DataFrame(values).to_csv(csv, index=False)
    if not np.array_equal(load(arff).matrix, pd.read_csv(csv).to_numpy()):
        sys.exit("The two files do not hold the same numbers.")
    return arff, csv


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100, help="size of the ARFF file")
    megabytes = parser.parse_args().megabytes
    harddrive = data_folder() / "formats" / "table" / "harddrive.csv.gz"
    outcomes = []

    def rows(cases: list[tuple[Path, Path, float]]) -> Iterator[list[str]]:
        for path, table, limit in cases:
            ours, theirs = best_times(partial(load, path), partial(pd.read_csv, table))
            outcomes.append((f"{path.name} within {limit:g} times pandas", ours <= limit * theirs))
            size = path.stat().st_size / 1e6
            yield [path.name, f"{size:.1f}", f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"]

    with tempfile.TemporaryDirectory() as folder:
        cases = [(harddrive, harddrive, 1.5), (*generated(Path(folder), megabytes), 3.0)]
        print_table(
            "Opening files", ["File", "MB", "load (s)", "read_csv (s)", "Ratio"], rows(cases)
        )
    targets = Targets()
    for description, met in outcomes:
        targets.goal(description, met)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
